"""A joblib backend that runs tasks on a Dask cluster, and survives the loss of a worker."""

import pickle
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from importlib.metadata import distributions, version
from typing import Any
from uuid import uuid4
from weakref import WeakSet

import joblib

from giveortake.errors import Refusal

try:
    import cloudpickle
    import dask
    from distributed import Client, KilledWorker
except ImportError as error:
    raise Refusal("no_dask", '--dask needs Dask. In the source folder, run: pip install ".[dask]"') from error

CONNECT_SECONDS = 10
# An adaptive cluster starts its first worker only once there is a task.
FIRST_WORKER_SECONDS = 120


class Backend(joblib.ParallelBackendBase):  # type: ignore[misc]
    """joblib's own Dask backend scatters data, which then dies with its worker, and can wait for ever.

    Here a task carries its own data, so Dask can run it again anywhere, and every outcome is reported.
    """

    supports_retrieve_callback = True

    def __init__(self, client: Client) -> None:
        super().__init__()
        self.client, self.release = client, version("giveortake")
        self.running: WeakSet[Any] = WeakSet()

    def effective_n_jobs(self, n_jobs: int | None) -> int:
        if not self.client.nthreads():
            try:
                self.client.submit(int, pure=False).result(FIRST_WORKER_SECONDS)
            except TimeoutError:
                message = f"The Dask cluster had no worker for {FIRST_WORKER_SECONDS} seconds. Start one."
                raise Refusal("no_workers", message) from None
        # With one job, joblib would run the tasks here instead.
        return max(2, sum(self.client.nthreads().values()))

    def abort_everything(self, ensure_ready: bool = True) -> None:
        with suppress(OSError):
            self.client.cancel(list(self.running))

    def submit(self, func: Any, callback: Callable[[Any], None]) -> Any:
        # A local function and plain bytes, so that the scheduler needs nothing of ours.
        def run(calls: bytes, release: str) -> list[Any] | None:
            if release not in [found.version for found in distributions(name="giveortake")]:
                return None
            return list(pickle.loads(calls)())

        calls = cloudpickle.dumps(func)
        future = self.client.submit(run, calls, self.release, key=f"giveortake-{uuid4().hex}")
        self.running.add(future)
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
