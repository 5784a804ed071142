import numpy as np
import pytest

from benchmarks.tables.cluster_paper import TRAIN, Run


def test_each_method_spends_exactly_the_papers_error_budget():
    run = Run(0)
    for name in "baseline", "variance", "cluster":
        lower, upper = run.bounds(name, bias=0.3, slack=2, count=12)[:, TRAIN]
        assert np.sum(upper - lower) / 2 == pytest.approx(run.errors.sum() + 2)
