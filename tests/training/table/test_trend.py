"""Under --time, later rows get the level at which the target now runs."""

import numpy as np
import polars as pl
import pytest

import giveortake as got
from tests.tables import ask, bounds, coverage, train

# Training ends at 1.
PATHS = {
    "steady": lambda t: t,
    "levels off": lambda t: np.minimum(t / 0.8, 1),
    "saturates": lambda t: 1 / (1 + np.exp(-12 * (t - 0.55))),
    "turns": lambda t: 1 - np.abs(t / 0.8 - 1),
    "steps": lambda t: 1.0 * (t > 0.7),
}


def sales(level, with_shops, rows=1500):
    """Past rows, later ones, and the later ones' true means."""
    rng = np.random.default_rng(0)
    day, x, shop = rng.integers(115, size=rows), rng.normal(size=rows), rng.integers(20, size=rows)
    means = level(day / 100) * np.exp(0.2 * x + with_shops * shop / 20)
    columns = {"day": day.astype(float), "x": x, "y": means * (1 + 0.08 * rng.normal(size=rows))}
    if with_shops:
        columns["shop"] = np.char.add("shop ", shop.astype(str))
    old, new = ({name: v[part].tolist() for name, v in columns.items()} for part in (day < 100, day >= 100))
    return old, new, means[day >= 100]


@pytest.mark.parametrize("shape", PATHS)
@pytest.mark.parametrize(("start", "change", "with_shops"), [(100, -70, True), (30, 70, False)])
def test_later_estimates_add_up_however_the_level_has_moved(shape, start, change, with_shops):
    """Staying at the last level would be off by 21% after the steady fall."""
    old, new, means = sales(lambda t: start + change * PATHS[shape](t), with_shops)
    answer = ask(train(old, time="day"), new)
    assert answer["estimate"].sum() == pytest.approx(means.sum(), rel=0.08)
    assert coverage(answer, new["y"]) > 0.7  # one draw, whose rows all share the error of one forecast


def test_a_second_column_that_tells_the_time_does_not_hide_the_trend():
    old, new, means = sales(lambda t: 100 - 70 * PATHS["steps"](t), with_shops=True)
    for columns in (old, new):
        columns["week"] = np.array(columns["day"]) // 7
    assert ask(train(old, time="day"), new)["estimate"].sum() == pytest.approx(means.sum(), rel=0.08)


def test_opposite_trends_of_two_kinds_are_both_followed():
    rng = np.random.default_rng(0)
    day, sign = rng.uniform(0, 100, 1500), rng.choice([-1, 1], 1500)
    old = {"day": day, "kind": [f"k{each}" for each in sign], "y": sign * day + 3 * rng.normal(size=1500)}
    answer = ask(train(old, time="day"), {"day": [110.0, 110.0], "kind": ["k-1", "k1"]})
    assert np.all(answer["estimate"] * [-1, 1] > 100)


def test_a_rate_that_wanders_is_less_sure_further_ahead():
    rng = np.random.default_rng(0)
    day, years = np.repeat(np.arange(100.0), 12), rng.uniform(0.2, 1, 1200)
    rate = 100 + 2 * rng.normal(size=100).cumsum()[day.astype(int)] + rng.normal(size=1200)
    bundle = train({"day": day, "years": years, "y": rate * years}, time="day", exposure="years")
    lower, upper = bounds(ask(bundle, {"day": [100.0, 119.0], "years": [0.5, 0.5]}))
    # After n steps, the rate's standard deviation is the root of 4n + 1.
    np.testing.assert_allclose(upper - lower, 0.5 * 3.29 * np.sqrt([5, 81]), rtol=0.45)


def days_with_shocks(rng, slope):
    """Sixty days of 25 rows, whose shocks are as large as a row's own noise."""
    day, x = np.repeat(np.arange(60), 25), rng.random(1500)
    y = 5 * x + slope * day + rng.normal(size=60)[day] + rng.normal(size=1500)
    return {"day": day.astype(float), "x": x, "y": y}


@pytest.mark.parametrize(("slope", "allowed"), [(0.0, 0.3), (0.1, 1.2)])
def test_later_days_follow_a_trend_but_not_the_last_shocks(slope, allowed):
    """Sixty shocks leave their mean unsure by 0.13. A model blind to the trend would err by 3.5."""
    rng, later = np.random.default_rng(0), {"day": np.full(100, 65.0), "x": np.linspace(0, 1, 100)}
    means = [ask(train(days_with_shocks(rng, slope), time="day"), later)["estimate"].mean() for _ in range(6)]
    assert np.sqrt(np.mean((np.array(means) - 2.5 - 65 * slope) ** 2)) < allowed


@pytest.mark.parametrize("days", [4, 14, 200])
@pytest.mark.parametrize("kind", ["constant", "exact", "zeros"])
def test_any_table_with_a_time_gets_finite_answers(days, kind):
    rng = np.random.default_rng(0)
    day = np.arange(200) % days * 1.0
    y = {"constant": np.ones(200), "exact": day, "zeros": (rng.random(200) < 0.1) * rng.lognormal(size=200)}[
        kind
    ]
    columns = {"day": day, "late": np.where(day > days / 2, day, np.nan)}
    later = {"day": [days + 0.0, 1e9, None], "late": [1.0, None, 1.0]}
    answer = ask(train(columns | {"y": y}, time="day"), later)
    assert np.isfinite([answer["estimate"], *bounds(answer)]).all()


def half_widths_of_sums(seed, step, exposure=None):
    """Of the mean rate of 500 rows, 6 and 24 days ahead. The level takes a step of this size each day."""
    rng, day = np.random.default_rng(seed), np.repeat(np.arange(100), 12)
    years = rng.uniform(0.2, 1, 1200) if exposure else np.full(1200, 0.5)
    rate = 100 + step * rng.normal(size=100).cumsum()[day] + 2 * rng.normal(size=1200)
    past = pl.DataFrame({"day": day, "x": rng.random(1200), "years": years, "y": rate * years})
    model = got.train(past, "y", time="day", exposure=exposure, effort="fast", jobs=1)
    later = pl.DataFrame({"day": np.repeat([105, 123], 500), "x": rng.random(1000), "years": 0.5})
    sums = model.predict(later, by="day")
    return (sums["upper"] - sums["lower"]).to_numpy() / 2 / 250


@pytest.mark.filterwarnings("ignore::giveortake.GiveOrTakeWarning")
@pytest.mark.parametrize("exposure", [None, "years"])
def test_the_rows_of_a_sum_share_the_doubt_about_a_level_that_wanders(exposure):
    """The level's variance grows by 18 squared steps. So few periods have about t's quantile of 2."""
    near, far = np.transpose([half_widths_of_sums(seed, 0.3, exposure) for seed in range(5)])
    assert np.median(np.sqrt(far**2 - near**2)) == pytest.approx(2 * 0.3 * np.sqrt(18), rel=0.3)


@pytest.mark.filterwarnings("ignore::giveortake.GiveOrTakeWarning")
def test_sums_are_hardly_wider_further_ahead_where_the_level_stands_still():
    near, far = half_widths_of_sums(0, step=0)
    assert far == pytest.approx(near, rel=0.2)
