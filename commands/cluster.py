"""joblib's Dask backend, connected to the scheduler that --dask names."""

from collections.abc import Iterator
from contextlib import contextmanager

import joblib

from formats.problems import Refusal

try:
    from distributed import Client
    from joblib._dask import DaskDistributedBackend
except ImportError as error:
    raise Refusal(
        "no_dask", '--dask needs Dask. In the project\'s folder, run: pip install ".[dask]"'
    ) from error

CONNECT_SECONDS = 5
# An adaptive cluster starts its first worker only once there is a task.
FIRST_WORKER_SECONDS = 120


class Recoverable(DaskDistributedBackend):  # type: ignore[misc]
    """Sends data inside its task. joblib would scatter it, and scattered data dies with its worker."""

    def start_call(self) -> None:
        super().start_call()
        self.call_data_futures: dict[object, object] | None = None

    def stop_call(self) -> None:
        self.call_data_futures = {}
        super().stop_call()


@contextmanager
def cluster(address: str) -> Iterator[None]:
    try:
        client = Client(address, timeout=CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        message = f'No Dask scheduler answers at "{address}". Give its address, such as tcp://HOST:8786.'
        raise Refusal("no_scheduler", message) from error
    backend = Recoverable(client=client, wait_for_workers_timeout=FIRST_WORKER_SECONDS)
    with client, joblib.parallel_config(backend=backend, n_jobs=-1):
        yield
