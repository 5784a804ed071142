import os

import joblib
import numpy as np
import pytest
from threadpoolctl import threadpool_info

from giveortake.parallel.local import delayed, workers


@pytest.mark.parametrize("jobs", [1, 2])
def test_each_task_has_one_thread_and_writable_arrays(jobs, monkeypatch):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "2")

    def task(array):
        threads = {library["num_threads"] for library in threadpool_info()}
        return threads, array.flags.writeable, os.getpid()

    with workers(jobs):
        answers = joblib.Parallel()(delayed(task)(np.zeros(500_000)) for _ in range(2))
    for threads, writable, process in answers:
        assert threads == {1}
        assert writable
        assert (process == os.getpid()) == (jobs == 1)
