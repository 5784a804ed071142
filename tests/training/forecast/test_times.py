"""However times are written and whatever their frequency, the forecast follows the calendar."""

from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pytest

from giveortake.errors import Refusal
from giveortake.formats.table import Table

MONTH_ENDS = [date(2019 + (i + 1) // 12, (i + 1) % 12 + 1, 1) - timedelta(1) for i in range(60)]


def lone(series, times, season=12, horizon=3, **settings):
    values = series.seasonal(1, len(times), season)[0]
    return series.train(Table({"month": list(times), "y": values}), horizon, **settings)


def codes(trained):
    return {notice.code: notice.message for notice in trained.notices}


def every(start, count, keep=lambda time: True, **step):
    return [time for time in (start + i * timedelta(**step) for i in range(count)) if keep(time)]


@pytest.mark.parametrize(
    ("times", "following"),
    [
        ([f"{day:%b %Y}" for day in MONTH_ENDS], ["2024-01-01", "2024-02-01", "2024-03-01"]),
        ([f"{day:%d/%m/%Y}" for day in MONTH_ENDS], ["2024-01-31", "2024-02-29", "2024-03-31"]),
        ([int(f"{day:%Y%m}") for day in MONTH_ENDS], ["2024-01-01", "2024-02-01", "2024-03-01"]),
        ([day.replace(day=15) for day in MONTH_ENDS], ["2024-01-15", "2024-02-15", "2024-03-15"]),
        (list(range(1, 61)), [61, 62, 63]),
    ],
)
def test_every_spelling_in_any_order_gives_the_same_forecast(series, times, following):
    values, order = series.seasonal(1, 60)[0], np.random.default_rng(0).permutation(60)
    clean = series.ask(lone(series, [f"{day:%Y-%m}" for day in MONTH_ENDS]))
    answer = series.ask(series.train(Table({"month": times, "y": values}).take(order), 3))
    assert answer["month"][0].tolist() == following
    for name in ("estimate", "lower", "upper"):
        np.testing.assert_allclose(answer[name], clean[name], rtol=1e-9)


def test_a_day_and_month_that_could_be_swapped_draw_a_message(series):
    trained = lone(series, [f"01/{day:%m/%Y}" for day in MONTH_ENDS])
    assert "could be swapped" in codes(trained)["date_order"]
    assert series.ask(trained)["month"][0, 1] == "2024-02-01"


def weekday(time):
    return time.weekday() < 5


@pytest.mark.parametrize(
    ("times", "frequency", "seasons", "following"),
    [
        (range(1990, 2024), "in steps of 1", [], [2024, 2025]),
        ([f"{year}-06-30" for year in range(1990, 2024)], "yearly", [], ["2024-06-30", "2025-06-30"]),
        ([f"{2015 + i // 4}Q{i % 4 + 1}" for i in range(35)], "quarterly", [4], ["2023-10-01", "2024-01-01"]),
        (every(date(2022, 1, 2), 104, days=7), "weekly", [365.25 / 7], ["2023-12-31", "2024-01-07"]),
        (every(date(2022, 1, 3), 40, days=28), "every 28 days", [365.25 / 28], ["2025-01-27", "2025-02-24"]),
        (every(date(2024, 1, 1), 59, days=1), "daily", [7], ["2024-02-29", "2024-03-01"]),
        (every(date(2022, 1, 1), 730, days=1), "daily", [7, 365.25], ["2024-01-01", "2024-01-02"]),
        (every(date(2024, 1, 1), 60, weekday, days=1), "business-day", [5], ["2024-03-01", "2024-03-04"]),
        (
            every(datetime(2024, 1, 1), 503, hours=1),
            "hourly",
            [24, 168],
            ["2024-01-21T23:00:00", "2024-01-22T00:00:00"],
        ),
        (
            every(datetime(2024, 1, 1), 504, lambda time: weekday(time) and 9 <= time.hour < 17, hours=1),
            "hourly, 40 steps a week",
            [8, 40],
            ["2024-01-22T09:00:00", "2024-01-22T10:00:00"],
        ),
    ],
)
def test_frequency_and_season_are_inferred(series, times, frequency, seasons, following):
    trained = lone(series, times, horizon=2)
    described = trained.bundle.model.describe()
    assert (described["frequency"], described["seasons"]) == (frequency, pytest.approx(seasons))
    assert series.ask(trained)["month"][0].tolist() == following
    assert "gaps" not in codes(trained)


@pytest.mark.parametrize("season", [4, 7, 24])
def test_the_season_of_numbered_steps_is_read_from_the_values(series, season):
    assert lone(series, range(150), season).bundle.model.describe()["seasons"] == [season]


def test_a_given_season_overrides_the_calendars(series):
    table = series.table(series.seasonal(1, 60))
    for given, used in (((1,), []), ((6,), [6])):
        assert series.train(table, season=given).bundle.model.describe()["seasons"] == used


@pytest.mark.parametrize(
    ("hours", "following"), [(1, "2024-11-01T08:00:00+01:00"), (24, "2024-11-02T00:00:00+01:00")]
)
def test_daylight_saving_makes_no_gap_and_no_duplicate(series, hours, following):
    berlin = ZoneInfo("Europe/Berlin")
    if hours == 1:
        times = [time.astimezone(berlin) for time in every(datetime(2024, 10, 24, tzinfo=UTC), 199, hours=1)]
    else:
        times = every(datetime(2024, 9, 1, tzinfo=berlin), 62, days=1)
    local = lone(series, [time.isoformat() for time in times])
    in_utc = lone(series, [time.astimezone(UTC).isoformat() for time in times])
    assert "gaps" not in codes(local) | codes(in_utc)
    assert series.ask(local)["month"][0, 0] == following
    assert datetime.fromisoformat(series.ask(in_utc)["month"][0, 0]) == datetime.fromisoformat(following)
    np.testing.assert_allclose(series.ask(in_utc)["upper"], series.ask(local)["upper"])


def test_weekly_series_keep_their_own_weekdays(series):
    days = every(date(2024, 1, 1), 30, days=7) + every(date(2024, 1, 6), 30, days=7)
    table = Table({"sku": ["a"] * 30 + ["b"] * 30, "month": days, "y": series.seasonal(1, 60)[0]})
    assert series.ask(series.train(table, 1))["month"].tolist() == [["2024-07-29"], ["2024-08-03"]]


def test_a_duplicate_time_is_refused_by_series_and_time(series):
    table = series.table(series.seasonal(2, 30))
    table.columns["month"][35] = "2015-03"
    with pytest.raises(Refusal, match='row 35: series "s001" has "2015-03" already, at row 32') as refusal:
        series.train(table)
    assert refusal.value.code == "duplicate_time"


@pytest.mark.parametrize(
    ("times", "code"),
    [
        ([*every(date(2024, 1, 1), 60, days=7), date(2024, 3, 7)], "irregular_time"),
        ([*every(date(2024, 1, 1), 60, days=1), date(2204, 3, 1)], "irregular_time"),
        ([*every(datetime(2024, 1, 1), 60, seconds=1), datetime(2124, 1, 1)], "too_many_gaps"),
        ([*range(60), 1e300], "irregular_time"),
        ([*every(date(2024, 1, 1), 60, days=1), None], "missing_value"),
        (["2024-01"], "too_short"),
    ],
)
def test_times_that_fit_no_calendar_are_refused(series, times, code):
    with pytest.raises(Refusal) as refusal:
        lone(series, times)
    assert refusal.value.code == code


def test_gaps_keep_later_values_on_their_dates(series):
    clean = 100 + 30 * (np.arange(84) % 12 == 11) + np.random.default_rng(0).normal(0, 1, 84)
    holed = clean.copy()
    holed[70:73] = np.nan
    empty = series.train(series.table([holed]), 12)
    absent = series.train(series.table([holed]).take(np.flatnonzero(np.isfinite(holed))), 12)
    assert "3 gaps in 1 series, first 2020-11-01" in codes(absent)["gaps"]
    answer = series.ask(absent)
    assert answer["month"][0, answer["estimate"].argmax()] == "2022-12-01"
    assert answer["estimate"].max() == pytest.approx(130, abs=4)
    np.testing.assert_array_equal(answer["upper"], series.ask(empty)["upper"])


def test_gaps_zero_equals_writing_the_zeros_out(series):
    sales = np.random.default_rng(0).poisson(0.6, (8, 60)).astype(float)
    sales[:, 0], sales[0, -1], sales[1, -4:] = 1, 2, 0
    table = series.table(sales)
    omitted = series.train(table.take(np.flatnonzero(sales.ravel())), gaps="zero")
    assert "trailing_zeros" in codes(omitted)
    for name in ("month", "estimate", "upper"):
        np.testing.assert_array_equal(series.ask(omitted)[name], series.ask(series.train(table))[name])


def berlin_hours(start):
    return [time.astimezone(ZoneInfo("Europe/Berlin")) for time in every(start, 40 * 24, hours=1)]


@pytest.mark.parametrize("start", [datetime(2024, 2, 24, tzinfo=UTC), datetime(2024, 9, 21, tzinfo=UTC)])
@pytest.mark.parametrize("clock", [ZoneInfo("Europe/Berlin"), UTC])
def test_a_daily_peak_keeps_to_its_own_clock_after_daylight_saving(series, start, clock):
    times = berlin_hours(start)
    values = np.random.default_rng(0).normal([10 + 50 * (t.astimezone(clock).hour == 8) for t in times])
    answer = series.ask(series.train(Table({"month": [t.isoformat() for t in times], "y": values}), 24))
    hours = np.array([datetime.fromisoformat(time).astimezone(clock).hour for time in answer["month"][0]])
    np.testing.assert_allclose(answer["estimate"][0], 10 + 50 * (hours == 8), atol=3)


@pytest.mark.parametrize("hours", [range(24), range(7, 15)])
@pytest.mark.parametrize("days_known", [-1, 2])
def test_a_change_of_the_clock_after_training_moves_the_daily_peak(series, hours, days_known):
    """Training sees the change of March. The next is on 27 October, 238 days after its start."""
    berlin = ZoneInfo("Europe/Berlin")
    times = [time.astimezone(berlin) for time in every(datetime(2024, 3, 3, tzinfo=UTC), 24 * 240, hours=1)]
    times = [time for time in times[: 24 * (238 + days_known)] if time.hour in hours]
    values = np.random.default_rng(0).normal([10 + 50 * (time.hour == 8) for time in times])
    table, cut = Table({"month": [time.isoformat() for time in times], "y": values}), 50 * len(hours)
    trained = series.train(table.take(np.arange(cut)), 2 * len(hours))
    answer = series.ask(trained, table.take(np.arange(cut, len(times))))
    local = np.array([datetime.fromisoformat(time).astimezone(berlin).hour for time in answer["month"][0]])
    assert set(local) == set(hours)
    np.testing.assert_allclose(answer["estimate"][0], 10 + 50 * (local == 8), atol=5)


def test_opening_hours_follow_daylight_saving(series):
    times = [time for time in berlin_hours(datetime(2024, 2, 24, tzinfo=UTC)) if 9 <= time.hour < 17]
    trained = lone(series, [time.isoformat() for time in times])
    assert "gaps" not in codes(trained)
    assert series.ask(trained)["month"][0, 0] == "2024-04-04T09:00:00+02:00"
    assert list(map(datetime.fromisoformat, trained.bundle.model.history()["month"])) == times


@pytest.mark.parametrize("form", ["{}{}", "{}.{}"])
def test_quarter_numbers_are_not_taken_for_plain_numbers(series, form):
    with pytest.raises(Refusal, match="2024Q1"):
        lone(series, [form.format(2010 + at // 4, at % 4 + 1) for at in range(40)])


def test_week_numbers_are_not_taken_for_plain_numbers(series):
    weeks = [day.isocalendar() for day in every(date(2023, 1, 2), 104, days=7)]
    with pytest.raises(Refusal, match="2024-W14"):
        lone(series, [100 * week.year + week.week for week in weeks])
    assert series.ask(lone(series, [f"{w.year}-W{w.week:02}" for w in weeks]))["month"][0, 0] == "2024-12-30"


def business_day(day, roll):
    return np.busday_offset(day, 0, roll).item()


MONTH_STARTS = [day.replace(day=1) for day in MONTH_ENDS]


@pytest.mark.parametrize(
    "times",
    [
        [day for day in MONTH_STARTS if 5 <= day.month <= 9],
        [day for day in MONTH_STARTS if day.month in (11, 12, 1, 2)],
        [business_day(day, "backward") for day in MONTH_ENDS[:52]],
        [business_day(day, "backward") for day in MONTH_ENDS[2::3]],
        [business_day(day, "forward") for day in MONTH_STARTS[:55]],
        [np.busday_offset(day, 0, "forward", "Fri").item() for day in MONTH_STARTS],
        [np.busday_offset(day, 0, "backward", "Sun").item() for day in MONTH_ENDS],
        [day.replace(day=at) for day in MONTH_STARTS[:20] for at in (1, 15)],
        [business_day(each, "backward") for day in MONTH_ENDS[:20] for each in (day.replace(day=15), day)],
        every(date(2022, 1, 3), 40, days=14),
    ],
)
def test_the_forecast_goes_on_in_the_calendar_that_the_data_follows(series, times):
    trained = lone(series, times[:-4], horizon=4)
    assert series.ask(trained)["month"][0].tolist() == list(map(str, times[-4:]))
    assert "gaps" not in codes(trained)


def test_an_hour_that_the_clock_repeats_gets_its_mean(series):
    times = [time.replace(tzinfo=None) for time in berlin_hours(datetime(2024, 10, 24, tzinfo=UTC))[:120]]
    values = np.random.default_rng(0).normal(100, 1, 120)
    history = series.train(Table({"month": times, "y": values}), 3).bundle.model.history()
    twice = times.index(datetime(2024, 10, 27, 2))
    assert history["y"][twice] == pytest.approx(values[twice : twice + 2].mean())
    assert history["month"][-1] == times[-1].isoformat()
