"""A date in parts, and a column for each period, give what the long table gives."""

import numpy as np
import pandas as pd
import pytest

from giveortake.errors import Refusal
from giveortake.formats import read_table
from giveortake.models.bundle.stored import from_plain, to_plain
from giveortake.training.inputs.layouts import to_long_form
from giveortake.training.inputs.number_rules import infer_numbers
from giveortake.training.inputs.time_rules import infer_times

MONTHS = pd.date_range("2019-01-01", periods=24, freq="MS")
HOURS = pd.date_range("2019-12-30", periods=96, freq="h")
DAYS = pd.date_range("2019-12-01", periods=400)
WEEKS = pd.date_range("2019-12-02", periods=60, freq="7D")


def read(columns):
    return read_table(pd.DataFrame(columns).to_csv(index=False).encode())


def reshaped(table, times, wide=False):
    """Each row's time and value, after the reshaping has been through a bundle."""
    _, reshaping, keys = to_long_form(table, "y", times, (), wide, [])
    long = from_plain(to_plain(reshaping)).apply(table)
    assert reshaping.apply(long) is long
    rule, seconds = infer_times(long, reshaping.time, [])
    when = pd.to_datetime(seconds, unit="s") if rule.calendar else seconds
    return when.tolist(), infer_numbers(long, "y", [])[1].tolist(), keys


@pytest.mark.parametrize(
    ("times", "parts"),
    [
        (MONTHS, {"year": MONTHS.year, "month": MONTHS.month}),
        (MONTHS, {"Monat": MONTHS.month * 1.0, "Jahr": MONTHS.year * 1.0}),
        (MONTHS, {"a": MONTHS.year, "b": MONTHS.strftime("%B")}),
        (MONTHS, {"a": MONTHS.year, "b": MONTHS.month}),
        (MONTHS, {"year": MONTHS.year, "period": MONTHS.strftime("M%m")}),
        (MONTHS[::3], {"year": MONTHS[::3].year, "quarter": MONTHS[::3].quarter}),
        (MONTHS[::3], {"a": MONTHS[::3].year, "b": [f"Q{q}" for q in MONTHS[::3].quarter]}),
        (WEEKS, {"year": WEEKS.strftime("%G"), "week": WEEKS.strftime("%V")}),
        (DAYS, {"YEAR": DAYS.year, "DOY": DAYS.day_of_year}),
        (DAYS, {"day": DAYS.day, "month": DAYS.month, "year": DAYS.year}),
        (HOURS, {"year": HOURS.year, "month": HOURS.month, "day": HOURS.day, "hour": HOURS.hour}),
        (HOURS, {"Date": HOURS.strftime("%d/%m/%Y"), "Time": HOURS.strftime("%H:%M")}),
        (HOURS + pd.Timedelta(hours=1), {"date": HOURS.strftime("%Y%m%d"), "hour ending": HOURS.hour + 1}),
    ],
)
def test_date_in_parts_is_that_date(times, parts):
    table = read({**parts, "y": np.arange(len(times))})
    assert reshaped(table, list(parts)) == (times.tolist(), list(range(len(times))), ())


@pytest.mark.parametrize(
    ("names", "times"),
    [
        (MONTHS.strftime("%Y-%m"), MONTHS),
        (MONTHS.strftime("%b-%y"), MONTHS),
        (MONTHS.strftime("X%Y.%m.%d"), MONTHS),
        (MONTHS.strftime("%Y%m"), MONTHS),
        ([f"{year} [YR{year}]" for year in range(2000, 2024)], np.arange(2000, 2024)),
        ([f"{year}-{year % 100 + 1:02}" for year in range(2000, 2024)], np.arange(2000, 2024)),
        ([f"d_{day}" for day in range(1, 25)], np.arange(1, 25)),
    ],
)
def test_column_for_each_period_becomes_a_row_for_each(names, times):
    values = np.arange(48.0).reshape(2, 24)
    values[1, 0] = np.nan
    table = read(
        {"kind": "tea", "sku": ["A", "B"], **dict(zip(names, values.T, strict=True)), "Total": [1, 2]}
    )
    expected = [*times.tolist(), *times.tolist()[1:]], values[~np.isnan(values)].tolist(), ("sku",)
    assert reshaped(table, ["t"], wide=True) == expected


YEARS_BY_MONTHS = {"Year": [2019, 2020], **{f"{m:%b}": [m.month - 1, m.month + 11] for m in MONTHS[:12]}}


def test_rows_of_years_and_columns_of_months_are_one_series():
    assert reshaped(read(YEARS_BY_MONTHS), ["Year"], wide=True) == (MONTHS.tolist(), list(range(24)), ())


PARTS = {"year": MONTHS.year, "month": MONTHS.month, "y": range(24)}
WIDE = {"sku": ["A"], "2019-01": [1], "2019-02": [2], "2019-03": [3]}


@pytest.mark.parametrize(
    ("columns", "times", "wide", "message"),
    [
        (PARTS, ["year"], False, 'date in parts.* Pass --time "year" --time "month"'),
        (PARTS, ["month"], False, 'Pass --time "year" --time "month"'),
        (PARTS, ["date"], False, 'Pass --time "year" --time "month"'),
        ({"Year": [2019] * 2, "Period": ["Q01", "Q02"], "y": 1}, ["Year"], False, '--time "Period"'),
        ({"Year": [2019] * 2, "Period": ["M01", "M02"], "y": 1}, ["Year"], False, '--time "Period"'),
        ({"Year": [2019], "Q1": 1, "Q2": 2, "Q3": 3}, ["Year"], False, 'Pass --wide --time "Year"'),
        (WIDE, ["t"], False, 'a column for each period, "2019-01" to "2019-03". Pass --wide'),
        (YEARS_BY_MONTHS, ["t"], False, 'Pass --wide --time "Year"'),
        (YEARS_BY_MONTHS, ["t"], True, "--time must name the column of years"),
        (PARTS, ["t"], True, "must be named like times"),
        ({**PARTS, "month": [1, 13] * 12}, ["year", "month"], False, 'line 3: "13" names no month'),
        ({"month": [1, 2], "day": 1, "y": 1}, ["month", "day"], False, "do not make a time"),
        ({**WIDE, "2019-02": ["soon"]}, ["t"], True, 'line 2: "soon" is not a number'),
    ],
)
def test_refusal_names_the_layout_and_its_option(columns, times, wide, message):
    with pytest.raises(Refusal, match=message):
        reshaped(read(columns), times, wide)


@pytest.mark.parametrize("form", ["Q{}", "Q0{}", "T{}", "Qtr {}"])
def test_four_columns_beside_the_year_are_quarters(form):
    table = read({"Year": [2019, 2020], **{form.format(q + 1): [q, q + 4] for q in range(4)}})
    assert reshaped(table, ["Year"], wide=True) == (MONTHS[::3].tolist(), list(range(8)), ())


def test_steps_named_like_quarters_are_all_read():
    table = read({"sku": ["A"], **{f"q{step}": [step] for step in range(1, 13)}})
    assert reshaped(table, ["t"], wide=True)[:2] == (list(range(1, 13)),) * 2


def test_target_chooses_among_the_measures_of_each_period():
    years = range(2000, 2010)
    columns = {"sku": ["A"], **{f"sales_{year}": [9] for year in years}}
    assert reshaped(read(columns | {f"y_{year}": [5] for year in years}), ["t"], wide=True)[1] == [5] * 10
    with pytest.raises(Refusal, match='columns of "sales", "cost"'):
        reshaped(read(columns | {f"cost_{year}": [5] for year in years}), ["t"], wide=True)


def test_rows_of_flags_between_rows_of_values_are_left_out():
    periods = {f"2019-T{quarter}": [quarter, "A", 10 * quarter, "P"] for quarter in (1, 2, 3)}
    table = read({"name": ["North", "Codes", "South", "Codes"], **periods})
    assert reshaped(table, ["t"], wide=True)[1:] == ([1, 2, 3, 10, 20, 30], ("name",))


@pytest.mark.parametrize("first", [4, 7, 10])
def test_months_of_a_fiscal_year_are_not_put_in_the_wrong_calendar_year(first):
    months = np.roll(MONTHS[:12].strftime("%b"), 1 - first)
    with pytest.raises(Refusal, match="January follows December within 2019"):
        reshaped(read({"Year": [2019, 2020], **dict.fromkeys(months, 1)}), ["Year"], wide=True)
    with pytest.raises(Refusal, match="fiscal year"):
        reshaped(read({"year": MONTHS.year, "month": np.tile(months, 2), "y": 1}), ["year", "month"])


@pytest.mark.parametrize(
    "times", [MONTHS[:12].append(MONTHS[:12]), MONTHS[::-1], MONTHS[np.random.default_rng(0).permutation(24)]]
)
def test_calendar_months_are_read_in_any_order(times):
    table = read({"year": times.year, "month": times.month, "y": 1})
    assert reshaped(table, ["year", "month"])[0] == times.tolist()
