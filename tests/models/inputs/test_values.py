"""Numbers, times and labels, in the ways that they are written."""

import datetime
import math
from decimal import Decimal

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from giveortake.errors import Refusal
from giveortake.formats.table import Table
from giveortake.models.inputs.cells import Unreadable
from giveortake.models.inputs.labels import label_key
from giveortake.models.inputs.numbers import FEW_CELLS, NumberRule
from giveortake.models.inputs.times import TimeRule, iso_times
from giveortake.training.inputs.number_rules import infer_numbers
from giveortake.training.inputs.time_rules import infer_times

NUMBERS = {
    1234.5: [
        "1,234.5",
        "1.234,5",
        "1234,50",
        "1 234,5",
        "1\u202f234,5",
        "1'234.50",
        " 1.2345E3 ",
        "+1234.5",
        Decimal("1234.5"),
    ],
    -1234.5: [
        "(1,234.50)",
        "1234.5-",
        "\u22121234.5",
        "-$1,234.50",
        "$-1234.5",
        "($1,234.50)",
        "$ (1,234.50)",
        "-1.234,50 €",
    ],
    1234567: ["1,234,567", "1.234.567", "12,34,567", "USD 1,234,567", "R$ 1.234.567,00", "$1.234567M"],
    12: ["12%", "12 %", "\uff11\uff12", "12.", 12, 12.0],
    0.125: ["0,125", ".125", "0.125"],
    0: ["$ -"],
    1200: ["CHF 1'200.-", "1200,-", "1.200,- €", "1,200.--"],
}


def utc(*parts):
    return datetime.datetime(*parts, tzinfo=datetime.UTC).timestamp()


def read(rule, cells, name="x", **dialect):
    return rule.read(Table({name: cells}, **dialect), name).tolist()


def trained(cells, name="x", **dialect):
    return infer_numbers(Table({name: pl.Series(cells)}, **dialect), name, [])


@pytest.mark.parametrize("number", NUMBERS)
def test_number_with_one_reading_gets_it(number):
    assert read(NumberRule(), NUMBERS[number]) == [number] * len(NUMBERS[number])


def test_missing_values():
    cells = [None, "", " ", "NA", "NaN", "null", "N/A", "#DIV/0!", "?", "-", math.nan]
    assert np.isnan(read(NumberRule(), cells)).all()


@pytest.mark.parametrize(
    "cell",
    ["ten", "about 5", "5k", "1,2,3", "1.2.3", "12 34", "1_000", "0x10", "3+", "--5", "(-5)", "10-20", True],
)
def test_other_text_is_not_a_number(cell):
    with pytest.raises(Refusal, match=r'Column "x", row 1: ".*" is not a number\. Leave the cell empty'):
        read(NumberRule(), [1, cell])


@pytest.mark.parametrize(
    ("training", "cell", "number"),
    [
        (["1,234", "987", "12,500"], "2,500", 2500),
        (["1,234", "0,5", "12,25"], "2,500", 2.5),
        (["1.234", "987", "1.200.500"], "2.500", 2500),
        (["1.234", "0.5"], "2.500", 2.5),
        (["3750", "4100"], "2,500", 2500),
        (["3.75", "4.1"], "2,500", 2.5),
        (["3,75", "4,1"], "2.500", 2.5),
        (["3750,5", "4100"], "2.500", 2500),
        (["0.1", "0.35"], "12%", 0.12),
        (["10", "35"], "12%", 12),
        (["$5", "$6"], "7 USD", 7),
        (["5 kg", "6kg"], "7 KG", 7),
        (["09:30", "14:00"], "2:15 PM", 14.25),
        (["0", "1"], "TRUE", 1),
        (["0.01", "1.49"], "45%", 0.45),
        (["0.5", "4.5"], "3.2%", 3.2),
        (["55k", "45000"], "55k", 55_000),
        (["8.7M", "45.2K"], "8.7M", 8_700_000),
        (["5m", "7"], "6m", 6),
        (["58:20", "1:01:40"], "30:00", 0.5),
        (["14:30", "14:30:15"], "14:30", 14.5),
        (["738", "10.645"], "1.390", 1390),
        (["56.121 €", "1.052 €"], "1.390 €", 1390),
    ],
)
def test_doubtful_number_is_read_by_what_training_showed(training, cell, number):
    rule, _ = trained(training)
    assert read(rule, [cell]) == read(rule, pl.Series([cell])) == [number]


def test_file_with_decimal_commas_settles_its_points():
    assert trained(["1.234", "987"], decimal=",")[1].tolist() == [1234, 987]
    assert read(trained(["1200", "987"])[0], pl.Series(["1.234"]), decimal=",") == [1234]


def test_rule_and_file_that_disagree_are_refused():
    rule, _ = trained(["1,234", "1.5", "2.5"])
    with pytest.raises(Refusal, match=r"could be 2\.5 or 2500"):
        read(rule, ["2,500"], decimal=",")


@pytest.mark.parametrize(
    ("training", "cell", "decimal", "message"),
    [
        (["9,5", "7.155,82"], "12.125", ".", "could be 12.125 or 12125"),
        (["26,5", "8922"], "3.125", ".", "could be 3.125 or 3125"),
        (["1,5", "2.100,5"], "2,250", ".", "could be 2.25 or 2250"),
        (["0.5", "8000.5"], "1.250", ",", "Write 1,2500 or 1250"),
        (["0.01", "1.49"], "2%", "", "could be 0.02 or 2"),
        (["58:20", "3:13"], "1:02:03", "", "may be h:mm or m:ss"),
    ],
)
def test_value_with_two_readings_is_refused(training, cell, decimal, message):
    with pytest.raises(Refusal, match=message):
        read(trained(training)[0], pl.Series([cell] * (FEW_CELLS + 1)), decimal=decimal)


def test_another_unit_is_refused():
    with pytest.raises(Refusal, match='"7 lb" is not in "kg"'):
        read(trained(["5 kg", "6 kg"])[0], ["7 lb"])
    with pytest.raises(Refusal, match=r'row 2: "€7" is not in "\$"'):
        trained(["$5", "$6", "€7"])
    assert read(NumberRule(), ["7 kg"], name="mass (kg)") == [7]


def one_by_one(parse, cell):
    try:
        return parse(cell)
    except Unreadable:
        return math.nan


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.lists(
        st.lists(st.sampled_from([*"015.,-$% e", "250", ",250", ".250"]), max_size=5).map("".join),
        min_size=40,
    ),
    st.builds(
        NumberRule,
        decimal=st.sampled_from(".,"),
        marks=st.sampled_from(["", ",", ".,"]),
        unit=st.sampled_from(["", "$", "%"]),
        large=st.sampled_from([1.0, 100.0, 1e6]),
    ),
    st.sampled_from(["", ".", ","]),
)
def test_whole_column_of_numbers_reads_as_its_cells_do(cells, rule, mark):
    table = Table({"x": pl.Series(cells * FEW_CELLS)}, decimal=mark)
    expected = [one_by_one(lambda cell: rule.parse(cell, "x", mark), cell) for cell in cells]
    np.testing.assert_array_equal(rule.read(table.take(range(1000)), "x", {})[: len(cells)], expected)


TIMES = {
    utc(2024, 3, 31): [
        "2024-03-31",
        "2024/3/31",
        "31/03/2024",
        "3/31/2024",
        "31.03.2024",
        "31.3.24",
        "31-Mar-24",
        "31 March 2024",
        "Sunday, March 31st, 2024",
        "31MAR2024",
        "31. März 2024",
        "2024年3月31日",
        "20240331",
        20240331,
        45382,
        "45382",
        1711843200,
        1711843200000,
        datetime.date(2024, 3, 31),
        "2024-03-31 00:00:00",
        "2024-03-31/2024-04-06",
    ],
    utc(2024, 4, 1): [
        "2024-04",
        "2024-4",
        "Apr 2024",
        "april 2024",
        "Apr-24",
        "04/2024",
        "2024M04",
        202404,
        "2024Q2",
        "Q2 2024",
        "2024-Q2",
        "2Q2024",
        "2024-W14",
        "01.04.2024",
    ],
    utc(2024, 1, 1): ["2024", 2024, 2024.0, "FY2024"],
    utc(2024, 3, 31, 1, 30): [
        "2024-03-31T01:30:00Z",
        "2024-03-31 01:30",
        "2024-03-31T03:30:00+02:00",
        "2024-03-31T07:00+0530",
        "2024-03-30T21:30:00-04:00",
        "3/31/2024 1:30 AM",
        "Sun, 31 Mar 2024 01:30:00 GMT",
        "2024-03-31 01:30:00 UTC",
        "20240331T013000Z",
        "2024/03/30 08:30:00 PM EST",
        "31-Mar-24 01.30.00.000000 AM",
        "31Mar2024:01:30:00",
        "31.03.2024 01:30 Uhr",
        datetime.datetime(2024, 3, 31, 2, 30, tzinfo=datetime.timezone(datetime.timedelta(hours=1))),
    ],
}


@pytest.mark.parametrize("seconds", TIMES)
def test_instant_is_the_same_however_it_is_written(seconds):
    assert read(TimeRule(), TIMES[seconds]) == [seconds] * len(TIMES[seconds])


@pytest.mark.parametrize(
    "cell", ["soon", "2023-02-29", "31/31/2024", "2024-13", "2024Q5", "Mar 5", "2024-01-01 25:00", 7]
)
def test_other_text_is_not_a_date(cell):
    with pytest.raises(Refusal, match="is not a date"):
        read(TimeRule(), [cell])


@pytest.mark.parametrize(
    ("evidence", "seconds"), [("25/12/2024", utc(2025, 4, 3)), ("12/25/2024", utc(2025, 3, 4))]
)
def test_day_and_month_are_read_as_in_training(evidence, seconds):
    rule, _ = infer_times(Table({"x": ["01/02/2024", evidence]}), "x", [])
    assert read(rule, ["03/04/2025"]) == [seconds]
    with pytest.raises(Refusal, match="as this column's dates do"):
        read(rule, ["13/04/2025", "04/13/2025"])


def test_day_and_month_that_could_be_swapped_are_refused_until_the_user_says():
    with pytest.raises(Refusal, match="--dates day-first"):
        infer_times(Table({"x": ["03/04/2025", "05/06/2025"]}), "x", [])
    assert read(TimeRule(), ["03/04/2025"], day_first=True) == [utc(2025, 4, 3)]


def test_short_dates_that_may_have_the_year_first_are_refused():
    with pytest.raises(Refusal, match="may have the year first"):
        infer_times(Table({"x": ["24/06/15", "23/11/16", "24/01/02"]}), "x", [])
    assert infer_times(Table({"x": ["15/06/24", "02/01/23"]}), "x", [])[1][0] == utc(2024, 6, 15)


def test_first_of_each_month_is_taken_as_monthly_with_a_notice():
    notices, months = [], [(2023 + at // 12, at % 12 + 1) for at in range(18)]
    _, seconds = infer_times(Table({"x": [f"01/{month:02}/{year}" for year, month in months]}), "x", notices)
    assert seconds.tolist() == [utc(*month, 1) for month in months]
    assert "--dates month-first" in notices[0].message


@pytest.mark.parametrize("cells", [["1990", "1991"], [1, 2], ["20001", "20002"]])
def test_years_and_plain_integers_stay_numbers(cells):
    rule, values = infer_times(Table({"step": cells}), "step", [])
    assert not rule.calendar
    assert values.tolist() == list(map(float, cells))


@pytest.mark.parametrize(
    "first",
    [
        "2024-03-31",
        "2024-03-31 01:30",
        "2024-03-31T01:30Z",
        "2024-03-31 01:30:00",
        "2024-03-31T01:30:00.25+02:00",
    ],
)
def test_whole_column_of_times_reads_as_its_cells_do(first):
    odd = [
        "2023-02-29",
        "24-03-31",
        "2024-3-1",
        "2024-03-31 01:30:60",
        "2024-03-31T01:30:00Z",
        None,
        "31 Mar 2024",
    ]
    cells = [first, *odd] * FEW_CELLS
    assert 0 not in iso_times(pl.Series(cells)).rest
    values = TimeRule().read(Table({"x": pl.Series(cells)}), "x", {})
    np.testing.assert_array_equal(values, [one_by_one(TimeRule().parse, cell) for cell in cells])


def test_typed_times_in_any_zone_are_instants():
    times = pl.Series([datetime.datetime(2024, 3, 31, 1, 30)] * (FEW_CELLS + 1)).dt.replace_time_zone("UTC")
    for column in (times.dt.convert_time_zone("Europe/Berlin"), times[:1].dt.cast_time_unit("ns")):
        assert set(read(TimeRule(), column)) == {utc(2024, 3, 31, 1, 30)}


@pytest.mark.parametrize(
    "same",
    [[3, 3.0, "3", " 3.00"], [True, "TRUE", "true"], ["São Paulo", "sa\u0303o\xa0 PAULO."], [2.5, "2,5"]],
)
def test_spellings_of_a_label_match(same):
    assert len(set(map(label_key, same))) == 1


def test_different_labels_do_not_match():
    labels = ["01234", "1234", "10", "100", "1.5", "1.50", "15", "a+", "a-", 2**60, 2**60 + 1]
    assert len(set(map(label_key, labels))) == len(labels)
