"""Values whose meaning takes more than their spelling: shares, fiscal years, durations and codes."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

from giveortake.errors import Refusal
from giveortake.formats.table import Table
from giveortake.training.inputs.number_rules import infer_numbers
from giveortake.training.inputs.time_rules import infer_times
from giveortake.training.table.schema import infer_schema


def column(cells):
    return Table({"x": pl.Series(list(cells))})


def rule_of(cells):
    return infer_numbers(column(cells), "x", [])[0]


def test_percentage_among_shares_is_a_share_despite_a_few_large_values():
    rule = rule_of([*np.linspace(0.001, 1, 400).astype(str), "11", "12"])
    assert rule.parse("80%") == 0.8
    with pytest.raises(Refusal, match=r"could be 0\.02 or 2"):
        rule.read(column(["2%"]), "x")
    assert rule_of(np.linspace(0.5, 99, 400).astype(str)).parse("2%") == 2


@pytest.mark.parametrize(
    "cells", [[0.12], pl.Series([0.12]), pl.Series(["0.12"] * 300)], ids=["json", "typed", "csv"]
)
def test_share_among_percentages_is_refused_in_every_format(cells):
    rule = rule_of(f"{number}%" for number in range(1, 60))
    with pytest.raises(Refusal, match=r"could be 0\.12% or 12%"):
        rule.read(Table({"x": cells}), "x")
    assert rule.read(column(["0.12%", "12", "0"]), "x").tolist() == [0.12, 12, 0]


def test_training_refuses_shares_mixed_with_percentages():
    with pytest.raises(Refusal, match=r"could be 0\.25% or 25%"):
        rule_of(["10%", "20%", "0.25", "30%"])


@pytest.mark.parametrize("form", ["{}-{:02}", "{}/{:02}", "FY{}\u2013{:02}", "{0}-{2}"])
@pytest.mark.parametrize("years", [range(2000, 2012), range(1995, 2024)])
def test_fiscal_years_are_their_first_years(form, years):
    cells = [form.format(year, (year + 1) % 100, year + 1) for year in years]
    rule, times = infer_times(column(cells), "x", [])
    assert (rule.calendar, times.tolist()) == (False, list(years))


def test_months_that_could_be_fiscal_years_stay_months():
    months = pd.period_range("2000-01", "2012-12", freq="M")
    _, times = infer_times(column(months.astype(str)), "x", [])
    assert pd.to_datetime(times, unit="s").tolist() == months.start_time.tolist()


@pytest.mark.parametrize("write", [str, pd.Timedelta.isoformat, lambda span: str(span.to_pytimedelta())])
def test_durations_are_hours(write):
    minutes = [3070, 59, 1440, 0, 100_000] + ([] if write is pd.Timedelta.isoformat else [-90])
    cells = [write(pd.Timedelta(minutes=each)) for each in minutes]
    np.testing.assert_allclose(infer_numbers(column(cells), "x", [])[1] * 60, minutes)


def test_durations_in_words_are_hours():
    assert infer_numbers(column(["1h 30m", "2d 3h", "45 min", "2 days"]), "x", [])[1].tolist() == [
        1.5,
        51,
        0.75,
        48,
    ]


def test_marks_are_missing_among_numbers_but_labels_alone():
    values = infer_numbers(column(["1", "***", ":", "\u2026", "2.5*"]), "x", [])[1]
    np.testing.assert_array_equal(values, [1, np.nan, np.nan, np.nan, 2.5])
    assert kind_of("stars", ["*", "**", "***"] * 9, np.arange(27.0)) == "category"


def kind_of(name, cells, target, **others):
    table = Table({name: pl.Series(cells), "y": target, **others})
    return next(
        each for each in infer_schema(table, target="y").schema.columns if each.name == name
    ).describe()["type"]


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(
    "codes", [np.arange(10_000, 99_999, 601), np.arange(1, 41)], ids=["postcodes", "in turn"]
)
def test_the_target_decides_whether_whole_numbers_are_codes(seed, codes):
    rng = np.random.default_rng(seed)
    at, noise, other = rng.integers(len(codes), size=3000), rng.normal(size=3000), rng.normal(size=3000)
    own_effects, smooth = rng.normal(size=len(codes))[at], np.sin(6 * at / len(codes))
    assert kind_of("PLZ", codes[at], own_effects + noise + 10 * other, other=other) == "category"
    assert kind_of("PLZ", codes[at], smooth + noise) == "number"
    assert kind_of("day", codes[at], own_effects + noise) == "number"
    assert kind_of("PLZ", codes[at], noise) == "number"
    assert kind_of("zip", codes[at], smooth + noise) == "number"
    assert kind_of("zip", codes[at], noise) == "category"


def test_index_that_pandas_wrote_is_left_out_even_with_repeats():
    table = Table({"Unnamed: 0": [*range(20)] * 2, "x": np.arange(40.0) % 7, "y": np.arange(40.0)})
    assert [each.name for each in infer_schema(table, target="y").schema.columns] == ["x"]


def test_flags_after_some_figures_are_no_units():
    values = infer_numbers(column(["3.9 ", "4.1", "4.0", "4.2", "4.4", "7.8 b", "4.5 (p)", ": c"]), "x", [])[
        1
    ]
    np.testing.assert_array_equal(values, [3.9, 4.1, 4, 4.2, 4.4, 7.8, 4.5, np.nan])
    assert infer_numbers(column(["950000", "80000000", "1.2 b"]), "x", [])[1][-1] == 1.2e9


@pytest.mark.parametrize(
    ("form", "step"), [("%Y%m%d%H", "h"), ("%Y%m%d%H%M", "10min"), ("%Y%m%d%H%M%S", "45s"), ("%Y.%m", "MS")]
)
@pytest.mark.parametrize("typed", [str, float])
def test_times_packed_into_digits_are_those_times(form, step, typed):
    times = pd.date_range("2023-12-01", periods=60, freq=step)
    rule, seconds = infer_times(column(map(typed, times.strftime(form))), "x", [])
    assert pd.to_datetime(seconds, unit="s").tolist() == times.tolist()
    assert rule.parse(typed(times[9].strftime(form))) == times[9].timestamp()


def test_epoch_times_and_decimal_years_that_resemble_packed_ones_stay_as_they_are():
    for numbers in (2024033114 + 3600 * np.arange(48), 2000.04 + np.arange(48) / 12):
        np.testing.assert_array_equal(infer_times(column(numbers), "x", [])[1], numbers)


def test_slight_effects_do_not_make_codes_of_a_measurement():
    rng = np.random.default_rng(0)
    humidity, other = rng.integers(21, 101, 20_000), rng.uniform(0, 100, 20_000)
    target = other + rng.normal(size=20_000) + 0.2 * rng.normal(size=101)[humidity]
    assert kind_of("RH", humidity, target, other=other) == "number"
