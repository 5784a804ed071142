"""The sixteen ridge fits, against the exact solution."""

import numpy as np
import pytest
from scipy.sparse import csc_array

from giveortake.training.learners import sparse_ridge
from giveortake.training.table.effects.parts import SERVED, make_parts

ROWS, COMMON, RARE, PENALTY = 6000, 3, 600, 2.0


@pytest.mark.parametrize(("first_rows", "allowed"), [(ROWS, 0.01), (ROWS // 4, 0.1)])
def test_fits_match_the_exact_ridge_even_when_common_columns_settle_early(monkeypatch, first_rows, allowed):
    """A rare level's mean from a quarter of its rows would be off by about 0.6."""
    monkeypatch.setattr(sparse_ridge, "FIRST_ROWS", first_rows)
    monkeypatch.setattr(sparse_ridge, "SETTLED_ROWS", 100)
    rng, parts = np.random.default_rng(0), make_parts(ROWS, None, None)
    design = np.hstack(
        [np.eye(size, dtype=np.float32)[rng.integers(size, size=ROWS)] for size in (COMMON, RARE)]
    )
    target = (design @ rng.normal(size=COMMON + RARE) + rng.normal(size=ROWS)).astype(np.float32)
    blocks, ones = np.array([[0, COMMON], [COMMON, COMMON + RARE]]), np.ones(ROWS, np.float32)
    problem = sparse_ridge.Problem(
        csc_array(design), blocks, ones[: COMMON + RARE], parts.labels, parts.sees, ones
    )
    residuals = problem.solve(target[:, None], np.full(2, PENALTY), sweeps=8).residuals
    for fit in (0, SERVED):
        seen = parts.labels != fit
        own, centred = design[seen], target - target[seen].mean()
        exact = np.linalg.solve(own.T @ own + PENALTY * np.eye(COMMON + RARE), own.T @ centred[seen])
        assert np.sqrt(np.mean((residuals[:, fit] - (centred - design @ exact)) ** 2)) < allowed
