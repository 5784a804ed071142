"""Backtests never see the future, and do not depend on how the work is spread."""

import numpy as np
import pytest
from joblib import parallel_config

from giveortake.formats.table import Table
from giveortake.training.forecast import paper
from giveortake.training.forecast.origins import MOST_ORIGINS


@pytest.mark.parametrize("recipe", ["pooled", "paper"])
def test_changing_later_values_moves_nothing_at_an_origin(series, monkeypatch, recipe):
    monkeypatch.setattr(paper, "NODES", (2,))
    monkeypatch.setattr(paper, "BACKTEST_NODES", (2,))
    rng, count, last_kept = np.random.default_rng(0), 12 if recipe == "pooled" else 3, 62
    promoted = rng.random((count, 72)) < 0.1
    values = series.seasonal(count, 72) * (1 + promoted)
    changed = np.where(np.arange(72) > last_kept, rng.normal(0, 1e4, values.shape), values)
    # The series end at different times, so a cut counted from each one's end would leak.
    lengths, known = [72, 66, 50] * (count // 3), ("promo",) * (recipe == "pooled")

    def backtest(values):
        ragged = [
            [row[:length] for row, length in zip(each, lengths, strict=True)] for each in (values, promoted)
        ]
        return series.train(series.table(ragged[0], promo=ragged[1]), recipe=recipe, known=known).tested

    before, after = backtest(values), backtest(changed)
    origin = np.datetime64("2015-01").astype(int) + last_kept
    earlier = before.origin <= origin
    assert (before.origin == origin).any() and (before.truth != after.truth)[earlier].any()
    for name in ("estimate", "lower", "upper", "naive", "naive_error"):
        np.testing.assert_allclose(getattr(before, name)[earlier], getattr(after, name)[earlier], rtol=1e-9)
    assert (before.estimate != after.estimate)[~earlier].all()


def test_the_bundle_is_the_same_on_any_number_of_cores(series):
    values = series.seasonal(30, 48)
    with parallel_config(n_jobs=2):
        spread = series.train(values)
    assert spread.bundle.id == series.train(values).bundle.id != series.train(values, seed=1).bundle.id


def test_a_long_series_is_stored_and_backtested_in_part(series):
    values = series.seasonal(1, 200_000, season=24)[0]
    trained = series.train(Table({"month": np.arange(len(values)), "y": values}))
    model = trained.bundle.model
    np.testing.assert_array_equal(model.history()["y"], values[-model.method.base.width :])
    assert trained.bundle.evaluation["origins"] <= MOST_ORIGINS and model.method.base.width < 2000
