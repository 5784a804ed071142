"""Where a request is computed, by how much work it is, so that a small one never waits for a large one.

Work is counted in values read and written. A request starts in the queue that its body's size suggests.
If it turns out to be more work than that queue takes, it starts again in one that does.
"""

import ctypes
import math
from collections.abc import Callable
from contextvars import copy_context
from dataclasses import dataclass
from typing import Any, TypeVar

from gevent.threadpool import ThreadPool

Result = TypeVar("Result")

# Up to here, a few milliseconds, a request may stay on the event loop: a thread costs more than it saves.
LOOP_WORK = 10_000
# The most work that each queue takes, and its threads. One thread for each of the last two bounds memory.
QUEUES = ((50_000, 4), (1_000_000, 1), (math.inf, 1))


class _NeedsLargerQueue(Exception):
    def __init__(self, work: float) -> None:
        self.work = work


@dataclass(slots=True)
class Turn:
    """One request's place in the queues."""

    queues: "WorkQueues"
    capacity: float = LOOP_WORK

    def run(self, job: Callable[[], Result], work: float, may_use_loop: bool = False) -> Result:
        """`job` may be started more than once, so it must change nothing before its last `require`."""
        while True:
            try:
                if may_use_loop and work <= LOOP_WORK:
                    return job()
                self.capacity, pool = self.queues.taking(work)
                return _run_on_thread(pool, job, is_large=self.capacity == math.inf)
            except _NeedsLargerQueue as needed:
                work = needed.work

    def require(self, work: float) -> None:
        """Say how much work the job is, before doing it."""
        if work > self.capacity:
            raise _NeedsLargerQueue(work)

    def leave_loop(self) -> None:
        """Call before anything that may block, such as polars or a database."""
        self.require(LOOP_WORK + 1)


class WorkQueues:
    """One worker's native threads. They keep the event loop free for probes and transfers."""

    def __init__(self) -> None:
        self._pools = [(capacity, ThreadPool(threads)) for capacity, threads in QUEUES]

    def taking(self, work: float) -> tuple[float, ThreadPool]:
        """The first queue that takes this much work: its capacity, and its threads."""
        return next((capacity, pool) for capacity, pool in self._pools if work <= capacity)


def _release_memory() -> None:
    """glibc keeps what a large job freed, and the next job, which may use another allocator, adds to it."""
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)


def _run_on_thread(pool: ThreadPool, job: Callable[[], Result], is_large: bool) -> Result:
    """Wait for a thread and for the job, which can still see Flask's request."""
    result: Result
    result, error = pool.apply(copy_context().run, (_result_or_error, job, is_large))
    if error:
        try:
            raise error
        finally:
            del error  # Its traceback holds this frame, and with it the whole batch.
    return result


def _result_or_error(job: Callable[[], Any], is_large: bool) -> tuple[Any, BaseException | None]:
    """gevent would print what a thread raises, and a refusal quotes the user's values."""
    try:
        return job(), None
    except Exception as error:
        return None, error
    except BaseException as panic:  # What polars raises when its Rust code fails.
        return None, RuntimeError(type(panic).__name__).with_traceback(panic.__traceback__)
    finally:
        if is_large:
            _release_memory()
