"""Holidays, kinds of series and past drivers, and the explanation of what each did."""

import sys
from datetime import date, timedelta

import holidays
import numpy as np
import pytest

from giveortake.errors import Refusal
from giveortake.formats.table import Table

DAYS = [date(2020, 1, 1) + timedelta(day) for day in range(1560)]
EASTERS = [date(2020, 4, 12), date(2021, 4, 4), date(2022, 4, 17), date(2023, 4, 9), date(2024, 3, 31)]
TRAINED = DAYS.index(date(2024, 3, 25))


def lift(day):
    """Shut on Good Friday, busy the day before, and slow on Easter Monday."""
    return {-3: 1.6, -2: 0.0, 1: 0.5}.get(min(((day - each).days for each in EASTERS), key=abs), 1.0)


@pytest.fixture(scope="module")
def shops(series):
    noise = np.random.default_rng(0).lognormal(0, 0.04, (2, TRAINED))
    sales = np.array([[100], [300]]) * [lift(day) for day in DAYS[:TRAINED]] * noise
    table = Table({"sku": ["a"] * TRAINED + ["b"] * TRAINED, "month": DAYS[:TRAINED] * 2, "y": sales.ravel()})
    return series.train(table, 10, holidays="de-by")


def test_a_moving_feast_and_the_days_around_it_are_learned(series, shops, monkeypatch):
    monkeypatch.setitem(sys.modules, "holidays", None)  # The bundle must not need the package.
    answer, expected = series.ask(shops, explain=True), np.array([lift(day) for day in DAYS[TRAINED:][:10]])
    np.testing.assert_allclose(answer["estimate"], [100 * expected, 300 * expected], rtol=0.08)
    np.testing.assert_allclose(answer["why_holidays"][0], answer["estimate"][0] - 100, atol=4)
    np.testing.assert_allclose(answer["why_level"][0], 100, rtol=0.04)
    np.testing.assert_allclose(
        sum(answer[f"why_{part}"] for part in ("level", "season", "holidays")), answer["estimate"], atol=1e-9
    )


def test_a_file_of_holidays_moves_weeks(series, tmp_path):
    (tmp_path / "feasts.csv").write_text("name,date\n" + "".join(f"Easter,{day}\n" for day in EASTERS))
    weeks = DAYS[5 : TRAINED - 7 : 7]
    sales = [200.0 if week + timedelta(6) in EASTERS else 100.0 for week in weeks]
    table = Table({"month": weeks, "y": sales + np.random.default_rng(0).normal(0, 3, len(weeks))})
    trained = series.train(table, 4, holidays=str(tmp_path / "feasts.csv"))
    np.testing.assert_allclose(series.ask(trained)["estimate"][0], [100, 200, 100, 100], rtol=0.1)
    later = series.ask(trained, Table({"month": ["2024-12-23"], "y": [100.0]}))
    assert "end with 2024-12-31" in later["warnings"]["holidays_ended"]


@pytest.mark.parametrize(
    ("source", "words"), [("ZZ", "no country"), ("DE-ZZ", "BY"), ("no/file.csv", "neither a file")]
)
def test_unknown_holidays_are_refused(series, values, source, words):
    with pytest.raises(Refusal, match=words):
        series.train(values[:1], holidays=source)


def test_a_closed_holiday_without_rows_is_zero_and_needs_no_plan(series):
    shut = {day for day, name in holidays.US(years=range(2020, 2024)).items() if name.startswith("Thanks")}
    days = [day for day in DAYS if day.weekday() < 5 and day not in shut and day <= date(2023, 11, 24)]
    rng = np.random.default_rng(0)
    sales = np.where([day < date(2023, 11, 20) for day in days], rng.normal(50, 1, len(days)), np.nan)
    table = Table({"month": days, "y": sales, "rain": rng.random(len(days))})
    answer = series.ask(series.train(table, 5, known=("rain",)), total=True)
    np.testing.assert_allclose(answer["estimate"][0], [50, 50, 50, 0, 50], rtol=0.03)


def test_a_new_product_borrows_the_season_of_its_kind(series):
    rng, kinds = np.random.default_rng(0), np.arange(20) % 2
    season = 1 + 0.4 * np.sin(2 * np.pi * np.arange(60) / 12 + np.pi * kinds[:, None])
    sales = rng.lognormal(4, 0.5, (20, 1)) * season * rng.lognormal(0, 0.04, (20, 60))
    labels = np.repeat(np.array(["sun", "snow"])[kinds], 48).reshape(20, -1)
    trained = series.train(series.table(sales[:, :48], kind=labels), 12, static=("kind",))
    fresh = series.table(sales[:2, 45:48], start=45, kind=labels[:2, :3])
    fresh.columns["sku"] = ["new sun"] * 3 + ["new tyre"] * 3
    assert np.abs(series.ask(trained, fresh)["median"] / sales[:2, 48:] - 1).mean() < 0.06
    assert series.ask(trained, by=("kind",))["kind"][:, 0].tolist() == ["sun", "snow"]
    fresh.columns["kind"][0] = "snow"
    with pytest.raises(Refusal, match="has both"):
        series.ask(trained, fresh)


def test_a_past_driver_foretells_as_far_as_its_lag(series):
    rng = np.random.default_rng(0)
    visits = rng.normal(0, 1, (20, 86))
    sales = 100 + 10 * visits[:, :-2] + rng.normal(0, 1, (20, 84))  # two steps after the visits
    table = series.table(sales[:, :80], visits=visits[:, 2:82])
    answer = series.ask(series.train(table, 4, past=("visits",), season=(1,)), explain=True)
    error, width = (
        np.abs(answer["estimate"] - sales[:, 80:]).mean(axis=0),
        (answer["upper"] - answer["lower"]).mean(axis=0),
    )
    assert (error[:2] < 2).all() and (width[2:] > 3 * width[0]).all()
    assert np.corrcoef(answer["why_visits"][:, 0], visits[:, 80])[0, 1] > 0.95


def test_a_driver_acts_in_a_curve_by_the_hour_and_after_its_own_step(series):
    rng, hours = np.random.default_rng(0), np.arange(1224)
    heat = 18 + 6 * np.sin(hours / 37) + np.convolve(rng.normal(0, 1.5, 1229), np.ones(6), "valid")
    cooling = np.maximum(np.append(18, heat[:-1]) / 2 + heat / 2 - 20, 0) * (hours % 24 >= 9)
    load = 100 + 5 * cooling + rng.normal(0, 1, 1224)
    times = (np.datetime64("2024-06-01T00") + hours).astype("datetime64[s]").astype(str).tolist()
    trained = series.train(
        Table({"month": times, "y": np.where(hours < 1200, load, np.nan), "heat": heat}), 24, known=("heat",)
    )
    assert trained.bundle.evaluation["rmse"] < 0.4 * np.std(load)


def test_a_price_that_never_varied_is_flagged_and_not_followed(series):
    rng = np.random.default_rng(0)
    price = np.append(rng.choice([9.99, 10.0], 60), [7.99, 12.99])
    table = series.table([[*rng.normal(100, 1, 60), np.nan, np.nan]], price=[price])
    answer = series.ask(series.train(table, 2, known=("price",)))
    np.testing.assert_allclose(answer["estimate"], 100, atol=2)
    assert "9.99 to 10" in answer["warnings"]["out_of_range"]
