"""Running the tasks of `joblib.Parallel()` on this machine's cores, or handing them to a Dask cluster.

Every task gets one BLAS and OpenMP thread, so that sums round the same way however many jobs run.
"""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache, partial
from typing import Any

import joblib
from threadpoolctl import ThreadpoolController


@contextmanager
def workers(jobs: int | None = None, dask: str | None = None) -> Iterator[None]:
    """`jobs` of None means every core that this process may use. `dask` is a scheduler's address.

    The process's thread settings are as before when the block ends.
    """
    # Copy-on-write, because numba would compile each kernel again for read-only arrays.
    with _one_thread(), joblib.parallel_config(n_jobs=jobs or -1, mmap_mode="c"):
        if dask is None:
            yield
        else:
            from giveortake.parallel.dask import cluster

            with cluster(dask):
                yield


def delayed(function: Callable[..., Any]) -> Any:
    """Use this in place of `joblib.delayed`: a worker thread or process does not inherit the thread limit."""
    return joblib.delayed(partial(_run_with_one_thread, function))


def _run_with_one_thread(function: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    with _one_thread():
        return function(*args, **kwargs)


def _one_thread() -> Any:
    return _thread_pools(len(sys.modules)).limit(limits=1)


@lru_cache(maxsize=1)
def _thread_pools(imported_modules: int) -> ThreadpoolController:
    """Finding the pools takes milliseconds, so it is repeated only after an import, which may add one."""
    return ThreadpoolController()
