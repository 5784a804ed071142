"""joblib's Dask backend, connected to the scheduler that --dask names, and made to survive a lost worker."""

import pickle
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from importlib.metadata import distributions, version
from typing import Any
from uuid import uuid4

import joblib

from giveortake.errors import Refusal

try:
    import cloudpickle
    import dask
    from distributed import Client, KilledWorker
    from joblib._dask import DaskDistributedBackend
except ImportError as error:
    raise Refusal("no_dask", '--dask needs Dask. In the source folder, run: pip install ".[dask]"') from error

CONNECT_SECONDS = 10
# An adaptive cluster starts its first worker only once there is a task.
FIRST_WORKER_SECONDS = 120


class Backend(DaskDistributedBackend):  # type: ignore[misc]
    """joblib scatters data, which then dies with its worker, and waits for ever on a task that Dask gave up.

    Here a task carries its own data, so Dask can run it again anywhere, and every outcome is reported.
    """

    def __init__(self, client: Client) -> None:
        super().__init__(client=client, wait_for_workers_timeout=FIRST_WORKER_SECONDS)
        self.release = version("giveortake")

    def submit(self, func: Any, callback: Callable[[Any], None]) -> Any:
        # A local function and plain bytes, so that the scheduler needs nothing of ours.
        def run(calls: bytes, release: str) -> list[Any] | None:
            if release not in [found.version for found in distributions(name="giveortake")]:
                return None
            return [function(*args, **kwargs) for function, args, kwargs in pickle.loads(calls)]

        calls = cloudpickle.dumps(func.items)
        future = self.client.submit(run, calls, self.release, key=f"giveortake-{uuid4().hex}")
        future.add_done_callback(callback)
        return future

    def retrieve_result_callback(self, out: Any) -> Any:
        try:
            results = out.result()
        except KilledWorker as error:
            message = "Every Dask worker that took one of the tasks died. Give the workers more memory."
            raise Refusal("workers_died", message) from error
        except CancelledError as error:
            raise Refusal("no_scheduler", "The Dask scheduler was lost. Restart it and run again.") from error
        if results is None:
            message = f"A Dask worker does not have giveortake {self.release}. Install it on every worker."
            raise Refusal("wrong_release", message)
        return results


@contextmanager
def cluster(address: str) -> Iterator[None]:
    try:
        client = Client(address, timeout=CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        message = f'No Dask scheduler answers at "{address}". Give its address, such as tcp://HOST:8786.'
        raise Refusal("no_scheduler", message) from error
    large_tasks = dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 TB"})
    with client, large_tasks, joblib.parallel_config(backend=Backend(client), n_jobs=-1):
        yield
