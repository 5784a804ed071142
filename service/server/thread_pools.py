"""Native threads for computation, so that the event loop stays free for probes and small requests."""

from collections.abc import Callable
from contextvars import copy_context
from typing import Any, TypeVar

from gevent.threadpool import ThreadPool

Result = TypeVar("Result")


class WorkerThreads:
    def __init__(self, threads: int) -> None:
        self._pool = ThreadPool(threads)

    def run(self, job: Callable[[], Result]) -> Result:
        """Wait for a thread and for the job, which can still see Flask's request."""
        result, error = self._pool.apply(copy_context().run, (_attempt, job))
        if error:
            try:
                raise error
            finally:
                del error  # Its traceback holds this frame, and with it the whole batch.
        return result  # type: ignore[no-any-return]


def _attempt(job: Callable[[], Any]) -> tuple[Any, BaseException | None]:
    """gevent prints what a thread raises, and a refusal quotes the user's values."""
    try:
        return job(), None
    except Exception as error:
        return None, error
    except BaseException as panic:  # What polars raises when its Rust code fails.
        return None, RuntimeError(type(panic).__name__).with_traceback(panic.__traceback__)


# Large batches queue for one thread, which bounds memory. They never delay the small ones.
SHORT, LONG = WorkerThreads(4), WorkerThreads(1)
