"""Weighing a forecaster's fresh values against its backtest."""

import numpy as np
import pytest

from giveortake.errors import Refusal
from giveortake.formats.table import Table
from giveortake.models.bundle.file import from_bytes, to_bytes
from giveortake.models.evaluation.evaluate import evaluate
from giveortake.models.query import Query
from giveortake.training.forecast.train import ForecastSettings, fit_forecast
from giveortake.training.recalibration import recalibrate
from tests.sales import SHOPS, forecaster, walks


def weeks(table, first, last):
    return table.take(np.flatnonzero((table.columns["week"] >= first) & (table.columns["week"] <= last)))


def widths(model):
    columns = model.forecast(None, Query()).columns
    return columns["upper"] - columns["lower"]


def test_one_week_goes_into_the_history_and_the_backtest_stays():
    old, week = forecaster().bundle, walks(later=1)
    new = from_bytes(to_bytes(recalibrate(old, week)[0]))
    assert new.describe()["history"]["last"] == "80" and new.parent == old.id
    assert new.evaluation["by_step"] == old.evaluation["by_step"]
    assert new.evaluation["recalibration"]["rows"] == len(SHOPS)
    assert widths(new.model) == pytest.approx(widths(old.model.with_history(week)), rel=0.03)


def test_each_week_sent_once_is_judged_as_the_next_step():
    bundle, later = forecaster().bundle, walks(later=10)
    for week in range(80, 90):
        rows, issued = weeks(later, week, week), bundle.model.forecast(None, Query(horizon=1)).columns
        result = evaluate(bundle, rows)
        assert [step.step for step in result.by_step] == [1]
        assert result.width == pytest.approx(np.mean(issued["upper"] - issued["lower"]))
        bundle, _ = recalibrate(bundle, rows)


@pytest.mark.parametrize("replace", [False, True])
def test_grown_noise_is_taken_in(replace):
    noisy = walks(later=40, noise=4)
    record = recalibrate(forecaster().bundle, noisy, replace=replace)[0].evaluation["recalibration"]
    assert record["before"]["coverage"] < 0.8
    assert record["after"]["coverage"] == pytest.approx(0.9, abs=0.03)


def test_one_value_of_one_series_is_taken_unless_it_is_to_replace_the_backtest():
    value = walks(later=1).take(np.arange(1))
    assert recalibrate(forecaster().bundle, value)[0].evaluation["recalibration"]["weight"] < 0.02
    with pytest.raises(Refusal, match="run train-forecast on the whole history"):
        recalibrate(forecaster().bundle, walks(later=8).take(np.arange(8)), replace=True)


def test_absent_rows_are_zeros_in_new_values_too():
    sold = np.random.default_rng(0).poisson(0.6, (30, 46)).astype(float)
    sold[:, 0] = sold[0] = 1
    part, month = np.nonzero(sold)
    table = Table({"part": part, "week": month, "sold": sold[part, month]})
    settings = ForecastSettings("sold", "week", 2, ("part",), gaps="zero")
    bundle, later = fit_forecast(weeks(table, 0, 43), settings).bundle, weeks(table, 44, 45)
    assert len(set(later.columns["part"])) < 30
    assert [step.rows for step in evaluate(bundle, later).by_step] == [60, 30]
    for model, fresh in (bundle.model, later), (recalibrate(bundle, later)[0].model, None):
        assert list(map(int, model.forecast(fresh, Query()).columns["week"])) == [46, 47] * 30


def test_a_week_beyond_the_horizon_is_refused_with_what_is_missing():
    with pytest.raises(Refusal, match="start within 4 steps of it"):
        evaluate(forecaster().bundle, weeks(walks(later=9), 88, 88))


@pytest.mark.parametrize("replace", [False, True])
def test_sums_widen_as_much_as_their_series(replace):
    old, noisy = forecaster().bundle, walks(later=40, noise=4)
    models = recalibrate(old, noisy, replace=replace)[0].model, old.model.with_history(noisy)

    def growth(kind, **options):
        answers = (model.forecast(None, Query(total=True, **options)).columns for model in models)
        after, before = (np.mean(each[f"{kind}upper"] - each[f"{kind}lower"]) for each in answers)
        return after / before

    for kind in ("", "total_"):
        assert growth(kind) > 1.25
        assert growth(kind, sum=True) == pytest.approx(growth(kind), rel=0.05)
