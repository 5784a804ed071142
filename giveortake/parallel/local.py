"""Where the tasks of `joblib.Parallel()` run: on this machine's cores, or on a Dask cluster."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")


def limit_threads() -> None:
    """One BLAS and OpenMP thread per task: sums then round the same way whatever --jobs is.

    Libraries read these as they load, and worker processes inherit them.
    """
    os.environ.update(dict.fromkeys(THREAD_VARIABLES, "1"))


@contextmanager
def workers(jobs: int | None = None, dask: str | None = None) -> Iterator[None]:
    """`jobs` of None means every core that this process may use. `dask` is a scheduler's address."""
    import joblib
    from threadpoolctl import threadpool_limits

    limit_threads()
    # Workers start with `python -m`, which would let the user's own files shadow modules.
    os.environ["PYTHONSAFEPATH"] = "1"
    # Copy-on-write, because numba would compile each kernel again for read-only arrays.
    with threadpool_limits(1), joblib.parallel_config(n_jobs=jobs or -1, mmap_mode="c"):
        if dask is None:
            yield
        else:
            from giveortake.parallel.dask import cluster

            with cluster(dask):
                yield
