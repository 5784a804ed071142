"""Coverage, levels and bounds. Truth is simulated, so what a calibrated forecaster must do is known."""

from itertools import pairwise
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import giveortake
from giveortake.errors import Refusal


@pytest.mark.parametrize("level", [0.5, 0.8, 0.95])
def test_steps_and_totals_are_covered_at_the_level(series, trained, values, level):
    answer, truth = series.ask(trained, level=level, total=True), values[:, 60:]
    # Three standard errors, if each of the 200 series were worth two independent forecasts.
    tolerance = 3 * np.sqrt(level * (1 - level) / 400)
    assert series.coverage(answer, truth) == pytest.approx(level, abs=tolerance)
    assert series.coverage(answer, truth.cumsum(axis=1), "total_") == pytest.approx(
        level, abs=1.3 * tolerance
    )


def test_the_forecast_beats_the_seasonal_naive_one(series, trained, values):
    errors = [
        np.abs(np.log(each / values[:, 60:])).mean()
        for each in (series.ask(trained)["estimate"], values[:, 48:54])
    ]
    assert errors[0] < 0.8 * errors[1]
    evaluation = trained.bundle.evaluation
    assert evaluation["mase"] < evaluation["naive_mase"] == pytest.approx(1, abs=0.1)
    assert [step["step"] for step in evaluation["by_step"]] == [1, 2, 3, 4, 5, 6]


def test_a_totals_interval_is_not_the_sum_of_the_bounds(series):
    noise = np.random.default_rng(0).normal(1000, 10, (60, 120))
    answer = series.ask(series.train(noise, 9, season=(1,)), total=True)
    np.testing.assert_allclose(answer["total_estimate"], answer["estimate"].cumsum(axis=1))
    # Nine independent errors add up to a third of the sum of their sizes; the level's doubt adds a little.
    share = (answer["total_upper"] - answer["total_lower"])[:, -1] / (answer["upper"] - answer["lower"]).sum(
        axis=1
    )
    assert 1 / 3 - 0.03 < share.mean() < 0.5


def test_higher_level_contains_lower(series, trained):
    answers = [series.ask(trained, level=level, total=True) for level in (0.01, 0.3, 0.9, 0.901, 0.999)]
    for inner, outer in pairwise(answers):
        np.testing.assert_array_equal(inner["estimate"], outer["estimate"])
        for kind in ("", "total_"):
            order = [
                outer[f"{kind}lower"],
                inner[f"{kind}lower"],
                inner[f"{kind}estimate"],
                inner[f"{kind}upper"],
                outer[f"{kind}upper"],
            ]
            assert np.isfinite(order).all() and (np.diff(order, axis=0) >= 0).all()


def test_quantiles_and_chances_are_calibrated_and_agree(series, trained, values):
    answer = series.ask(trained, quantiles=(0.2,), thresholds=(150.0, -1.0))
    assert np.mean(values[:, 60:] <= answer["quantile_0.2"]) == pytest.approx(0.2, abs=0.06)
    assert answer["above_150"].mean() == pytest.approx(np.mean(values[:, 60:] > 150), abs=0.02)
    assert (answer["above_-1"] == 1).all()
    value = float(answer["quantile_0.2"][3, 2])
    chances = series.ask(trained, thresholds=(value,))[f"above_{value!r}"]
    assert chances[3, 2] == pytest.approx(0.8, abs=0.001)


@pytest.mark.parametrize(
    ("query", "code", "words"),
    [
        ({"level": 90}, "bad_level", "use 0.9"),
        ({"level": -5}, "bad_level", "between 0 and 1"),
        ({"level": 0}, "bad_level", "between 0 and 1"),
        ({"level": 1}, "bad_level", "between 0 and 1"),
        (
            {"level": 0.999999},
            "unsupported_level",
            "needs 999,999 calibration rows.*highest level possible is 0.999",
        ),
        ({"quantiles": (1e-9,)}, "unsupported_quantile", "Ask for one from"),
        ({"thresholds": (float("nan"),)}, "bad_threshold", "finite"),
        ({"horizon": 7}, "bad_horizon", "1 to 6 steps.*--horizon 7"),
        ({"horizon": 0}, "bad_horizon", "1 to 6 steps"),
    ],
)
def test_a_question_that_cannot_be_answered_is_refused(series, trained, query, code, words):
    with pytest.raises(Refusal, match=words) as refusal:
        series.ask(trained, **query)
    assert refusal.value.code == code


def test_training_refuses_a_level_that_the_history_cannot_support(series):
    # Origins after 5, 6 and 7 of 8 values give 3 + 2 + 1 errors, which support 6 / 7.
    with pytest.raises(Refusal, match=r"needs 9 backtest errors, and this history gives 6\..* up to 0\.85"):
        series.train(series.seasonal(1, 8))
    assert "untested_steps" in {
        notice.code for notice in series.train(series.seasonal(1, 8), level=0.85).notices
    }


def test_the_floor_is_judged_for_each_series_and_overridden_alone(series):
    rng = np.random.default_rng(0)
    sales, profit = np.maximum(rng.normal(1, 2, (5, 60)), 0), rng.normal(1, 2, (5, 60))
    both = np.vstack([sales, profit])
    trained = series.train(both)
    assert "5 of 10 series are never negative" in " ".join(notice.message for notice in trained.notices)
    answer = series.ask(trained, total=True)
    assert (answer["lower"][:5] == 0).all() and (answer["total_lower"][:5] >= 0).all()
    assert (answer["lower"][5:] < 0).all()

    capped = series.ask(series.train(both, cap=2.0), thresholds=(2.0,))
    assert capped["upper"].max() == 2 and capped["lower"][:5].min() == 0 and not capped["above_2"].any()
    floored = series.ask(series.train(both, floor=-0.5))
    assert floored["lower"].min() == -0.5 and floored["upper"].max() > 2
    assert series.ask(series.train(both, floor=-np.inf))["lower"][:5].min() < 0


def test_a_falling_series_crosses_zero_only_without_a_floor(series):
    falling = [np.linspace(100, 3, 40) + np.random.default_rng(0).normal(0, 0.5, 40)]
    assert series.ask(series.train(falling))["lower"].min() >= 0
    free = series.ask(series.train(falling, floor=-np.inf))
    assert free["estimate"][0, -1] == pytest.approx(3 - 6 * 97 / 39, abs=3)


KINDS = {
    "80% zeros": lambda rng, shape: (rng.random(shape) < 0.2) * rng.gamma(4, 5, shape),
    "counts": lambda rng, shape: rng.poisson(2, shape).astype(float),
    "negative": lambda rng, shape: rng.normal(-40, 3, shape),
    "around zero": lambda rng, shape: rng.normal(0, 1e-6, shape),
    "heavy tail": lambda rng, shape: 1e12 * rng.lognormal(0, 1.5, shape),
}


@pytest.mark.parametrize("kind", KINDS)
def test_awkward_values_get_a_sensible_covered_forecast(series, kind):
    values = KINDS[kind](np.random.default_rng(0), (80, 66))
    answer = series.ask(series.train(values[:, :60]), total=True)
    assert series.coverage(answer, values[:, 60:]) > 0.86
    assert series.coverage(answer, values[:, 60:].cumsum(axis=1), "total_") > 0.82
    low, high = sorted([np.median(values), values.mean()])
    centre = values.mean() if kind == "80% zeros" else np.clip(answer["estimate"].mean(), low, high)
    assert answer["estimate"].mean() == pytest.approx(centre, abs=0.08 * values.std())


@pytest.mark.parametrize("recipe", ["pooled", "paper"])
def test_a_constant_series_is_forecast_as_the_constant(series, recipe):
    for constant in (0.1, 0.0, -3.3):
        answer = series.ask(
            series.train([np.full(30, constant)], recipe=recipe), total=True, thresholds=(0.0,)
        )
        assert {*answer["estimate"].flat, *answer["lower"].flat, *answer["upper"].flat} == {constant}
        assert (answer["above_0"] == (constant > 0)).all()


def test_very_short_and_constant_series_leave_the_rest_alone(series):
    values = list(series.seasonal(10, 48))
    without, together = series.train(values), series.train([*values, [50.0, 54.0], [7.0]])
    answer = series.ask(together, series=together.bundle.model.keys())
    assert 'Series "s010" has fewer than 13 values, like 1 more' in answer["warnings"]["short_series"]
    assert (answer["estimate"][10] >= 50).all() and (answer["estimate"][10] <= 54).all()
    np.testing.assert_allclose(answer["estimate"][11], 7)
    assert (answer["lower"][10:] < answer["upper"][10:]).all()
    np.testing.assert_allclose(answer["upper"][:10], series.ask(without)["upper"], rtol=1e-9)


def test_lone_series_are_covered_on_average(series):
    values = series.seasonal(25, 66, seed=1)
    covered = [series.coverage(series.ask(series.train([each[:60]])), each[60:]) for each in values]
    assert np.mean(covered) > 0.82


def test_the_chance_of_any_sale_is_the_rate_of_lumpy_demand(series):
    rng = np.random.default_rng(0)
    sales = (rng.random((100, 80)) < 0.15) * np.ceil(rng.gamma(2, 10, (100, 80)))
    assert series.ask(series.train(sales), thresholds=(0,))["above_0"].mean() == pytest.approx(0.15, abs=0.03)


def test_one_calm_spell_does_not_halve_a_lone_series_widths(series):
    turnover = pl.read_csv(Path(giveortake.__file__).parent / "examples" / "turnover.csv")["turnover"]
    trained = series.train([turnover.to_numpy()], 12)
    answer, tested = series.ask(trained), trained.tested
    served = ((answer["upper"] - answer["lower"]) / answer["estimate"]).mean()
    assert served > 0.55 * ((tested.upper - tested.lower) / tested.estimate).mean()
