"""What training makes of each column, and how the schema then reads new rows."""

import datetime
import math

import numpy as np
import polars as pl
import pytest

from giveortake.errors import Refusal
from giveortake.formats import read_table
from giveortake.formats.table import Table
from giveortake.models.bundle.stored import from_plain, to_plain
from giveortake.training.table.schema import infer_schema

ROWS = 60
RANDOM = np.random.default_rng(0)
TARGET = RANDOM.normal(50, 10, ROWS).round(2).tolist()
SIZES = RANDOM.uniform(1, 9, ROWS).round(2).tolist()
SHUFFLED = RANDOM.permutation(ROWS).tolist()
DAYS = [datetime.date(2023, 1, 1) + datetime.timedelta(13 * day) for day in SHUFFLED]


def cycle(*values):
    return [values[row % len(values)] for row in range(ROWS)]


def understand(columns, **options):
    """As from a CSV file, in which every cell is text."""
    text = {name: [None if cell is None else str(cell) for cell in cells] for name, cells in columns.items()}
    frame = pl.DataFrame({"y": TARGET, "size": SIZES, **text})
    return infer_schema(read_table(frame.write_csv().encode()), target="y", **options)


def types(understood):
    return {column["name"]: column["type"] for column in understood.schema.describe()["columns"]}


def said(understood):
    return [notice.code for notice in understood.notices]


@pytest.mark.parametrize(
    ("name", "cells", "kind", "notices"),
    [
        ("city", cycle("Lyon", "Graz"), "category", []),
        ("member", cycle("Yes", "no", "TRUE", "0", None), "boolean", []),
        ("grade", cycle("F", "N", "T"), "category", []),
        ("opened", DAYS, "date", []),
        ("opened", [day.strftime("%d/%m/%Y") for day in DAYS], "date", []),
        ("order date", [day.strftime("%Y%m%d") for day in DAYS], "date", ["typed_by_name"]),
        ("created_at", [1_700_000_000 + 90_000 * row for row in SHUFFLED], "date", ["typed_by_name"]),
        ("revenue", [f"${size * 1000:,.2f}" for size in SIZES], "number", []),
        ("share", [f"{size}%" for size in SIZES], "number", []),
        ("mileage", [f"{size * 1000:,.0f} km" for size in SIZES], "number", ["number_format"]),
        ("income", [*SIZES[1:], "?"], "number", ["words_as_missing"]),
        ("rooms", [*(row % 20 for row in range(ROWS - 1)), "07"], "number", []),
        ("year", range(1960, 1960 + ROWS), "number", []),
        ("lines of code", [row * 37 for row in SHUFFLED], "number", []),
        ("area", cycle("01234", "20500"), "category", []),
        ("store_id", cycle(11, 12, 57), "category", ["typed_by_name"]),
        ("revenue_year_to_date", [20_000 + 811 * row for row in SHUFFLED], "number", []),
        ("spend per day", [10**8 + 811 * row for row in SHUFFLED], "number", []),
        ("minutes_on_phone", cycle(3, 80, 41), "number", []),
        ("income_by_zip", [20_000 + 811 * row for row in SHUFFLED], "number", []),
        ("sqft", [600 + row + row // 2 for row in SHUFFLED], "number", []),
        ("dose", range(1, ROWS + 1), "number", ["counts_up"]),
        ("ticked", cycle("1", "1,2", "1,2,3"), "category", ["read_as_labels"]),
        ("ticked", cycle("1", "1,2", "2,3"), "category", ["read_as_labels"]),
        ("stars", cycle("1", "1,5", "2,5"), "number", []),
        ("app", cycle("2.3.14", "1.10.11"), "category", ["read_as_labels"]),
        ("opened", cycle("06.15.2024", "11.16.2023"), "category", ["unread_dates"]),
        ("term", cycle("36 months", "60 months"), "category", []),
        ("age band", cycle("18-24", "25-34", "65+"), "category", []),
        ("children", cycle(0, 1, 2, "3+"), "category", ["mixed_column"]),
        ("n", range(1, ROWS + 1), None, ["row_number"]),
        ("Unnamed: 0", [row + row // 4 for row in SHUFFLED], None, ["row_number"]),
        ("CustomerID", [10**17 + 977 * row for row in SHUFFLED], None, ["identifier"]),
        ("reference", [f"INV-{row}" for row in SHUFFLED], None, ["identifier"]),
        ("remarks", [f"the customer called {row} times, twice" for row in SHUFFLED], "text", []),
        ("country", cycle("France"), None, ["constant_column"]),
        ("spare", cycle(None, "NA"), None, ["empty_column"]),
        ("cents", [100 * value for value in TARGET], "number", ["copies_target"]),
    ],
)
def test_column_is_understood(name, cells, kind, notices):
    understood = understand({name: cells})
    assert (types(understood).get(name), said(understood)) == (kind, notices)


def test_word_among_numbers_is_refused_with_its_place_and_the_ways_out():
    columns = {"age": [*SIZES[:12], "n/a yet", *SIZES[13:]]}
    message = 'Column "age", line 14: "n/a yet" is not a number.*--categorical "age", or --numeric "age"'
    with pytest.raises(Refusal, match=message):
        understand(columns)
    assert types(understand(columns, categorical=["age"]))["age"] == "category"
    assert "age" not in types(understand(columns, ignore=["AGE"]))
    forced = understand(columns, numeric=["age"])
    assert np.flatnonzero(np.isnan(forced.features[:, 0])).tolist() == [12]
    assert math.isnan(forced.schema.encode(Table({"age": ["N/A yet"], "size": [2]})).matrix[0, 0])


def test_every_column_with_a_word_among_numbers_is_named_at_once():
    with pytest.raises(Refusal, match=r'"a", line 61: "ask".*\n.*"b", line 2: "tbd"'):
        understand({"a": [*SIZES[1:], "ask"], "b": ["tbd", *SIZES[1:]]})


def test_long_count_is_a_row_number_under_any_name():
    table = Table({"visit": np.arange(200) + 1, "x": np.arange(200) % 3, "y": np.arange(200) % 7})
    assert said(infer_schema(table, target="y")) == ["row_number"]


def test_german_whole_amounts_keep_their_thousands():
    understood = infer_schema(read_table("x;y\n1;738\n5;10.645\n3;56.121 €\n".encode()), target="y")
    assert (understood.target.tolist(), said(understood)) == ([738, 10645, 56121], ["number_format"])


def test_choices_do_not_give_a_file_decimal_commas():
    assert understand({"a": cycle("67,394", "26,789"), "q": cycle("1,2", "1,2,3")}).features[0, 0] == 67394


def test_reading_that_the_file_settles_draws_a_warning():
    schema = understand({"size": cycle("1,5", "2,25")}).schema
    matrix, _, (warning,), _ = schema.encode(read_table(b"size,y\n2.125,1\n"))
    assert (matrix.tolist(), warning.code) == ([[2.125]], "number_format")


@pytest.mark.parametrize(
    ("labels", "later", "codes"),
    [(("1.1", "1.10"), ["1.10", 1.1], [1, 0]), (("1.50", "2"), [1.5], [0]), ((1234, 90210), ["01234"], [0])],
)
def test_zeros_tell_labels_apart_only_where_training_did(labels, later, codes):
    schema = understand({"a": cycle(*labels)}, categorical=["a"], ignore=["size"]).schema
    assert schema.encode(Table({"a": later})).matrix[:, 0].tolist() == codes


def test_word_at_the_end_of_a_long_column_is_found():
    cells = pl.Series([*map(str, np.linspace(0, 1, 5001)), "broken", "1"])
    with pytest.raises(Refusal, match='row 5001: "broken"'):
        infer_schema(Table({"x": cells, "y": np.arange(5003) % 7}), target="y")


def test_rows_without_a_target_are_dropped_and_counted():
    understood = understand({"y": [None, "NA", *TARGET[2:]]})
    assert understood.target.tolist() == TARGET[2:]
    assert understood.features[:, 0].tolist() == SIZES[2:]
    assert understood.notices[0].message == 'Dropped 2 of 60 rows that have no "y", first line 2.'


def test_unlabelled_total_is_not_learned_from():
    understood = understand({"y": [*TARGET[:-1], round(sum(TARGET[:-1]), 2)]})
    assert (understood.target.tolist(), said(understood)) == (TARGET[:-1], ["total_row"])


def test_group_and_weight_are_not_features_and_a_later_time_is_familiar():
    columns = {"patient": cycle("b", "NA", "a"), "w": cycle(1, 2), "day": DAYS}
    understood = understand(columns, group="patient", weight="w", time="day")
    assert types(understood) == {"day": "date", "size": "number"}
    assert understood.groups[:3].tolist() == [1, 2, 0]
    assert understood.weights[:2].tolist() == [1, 2]
    assert np.argsort(understood.times).tolist() == np.argsort(SHUFFLED).tolist()
    later = understood.schema.encode(Table({"day": ["2124-02-29"], "size": [2], "patient": ["c"]}))
    assert (later.unfamiliar.tolist(), later.warnings) == ([False], [])


def test_prediction_is_the_first_feature_and_may_not_be_empty():
    schema = understand({"yhat": TARGET}, prediction="yhat").schema
    assert schema.features[0].name == "yhat"
    with pytest.raises(Refusal, match='Column "yhat", row 0: the cell is empty'):
        schema.encode(Table({"yhat": [None], "size": [2]}))


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({"y": cycle("low", "high")}, {}, 'The target "y" holds text, such as "low" on line 2'),
        ({"y": cycle("NA")}, {}, "empty in every row"),
        ({}, {"ignore": ["sise"]}, 'There is no column "sise". Did you mean "size"'),
        ({}, {"ignore": ["size"]}, 'No column is left to predict "y" from'),
        ({}, {"group": "y"}, "given to both --target and --group"),
        ({"w": cycle(1, -1)}, {"weight": "w"}, 'Column "w", line 3: the weight is -1'),
        ({"g": cycle("a", None)}, {"group": "g"}, "line 3: the cell is empty, but every row needs a group"),
        ({"x": [*SIZES[1:], "1e400"]}, {}, 'line 61: "1e400" is infinite or too large'),
        ({"day": [*DAYS[1:], "TBD"]}, {}, 'line 61: "TBD" is not a date'),
    ],
)
def test_mistake_is_named(columns, options, message):
    with pytest.raises(Refusal, match=message):
        understand(columns, **options)


@pytest.fixture(scope="module")
def schema():
    columns = {
        "area code": cycle("01234", "20500"),
        "member": cycle("yes", "no"),
        "opened": DAYS,
        "rooms": cycle(1, 3),
    }
    return from_plain(to_plain(understand(columns).schema))


ROW = {"area code": "01234", "member": True, "opened": "2024-02-29", "rooms": 3, "size": 2.5}
# 29 February 2024 is a Thursday, the 60th day of its year, and 424 days after the first date.
ENCODED = [0, 1, 424, 60, 2, 29, 3, 3, 2.5]


def encode(schema, *records, **options):
    return schema.encode(Table.from_records(records), **options)


@pytest.mark.parametrize("copies", [1, 300])
@pytest.mark.parametrize(
    "change",
    [
        {},
        {"rooms": 3.0},
        {"rooms": "3"},
        {"member": "TRUE"},
        {"member": 1},
        {"area code": 1234},
        {"opened": "29 Feb 24"},
    ],
)
def test_same_row_in_other_spellings_encodes_the_same(schema, change, copies):
    matrix, unfamiliar, warnings, _ = encode(schema, *[ROW | change] * copies)
    assert matrix.tolist() == [ENCODED] * copies
    assert not unfamiliar.any()
    assert not warnings


def test_columns_bind_by_name_and_extras_draw_a_warning(schema):
    row = {f" {name.upper().replace(' ', '_')}": value for name, value in reversed(ROW.items())}
    matrix, _, warnings, _ = encode(schema, row | {"note": "x", "id": 1, "Y": 3}, keep=("id",))
    assert matrix.tolist() == [ENCODED]
    assert [warning.message for warning in warnings] == ['Ignored "note", which the model does not use.']


def test_absent_feature_is_refused_with_a_near_spelling_and_null_is_missing(schema):
    typo = {name.replace("rooms", "room"): value for name, value in ROW.items()}
    with pytest.raises(Refusal, match=r'Column "rooms" is missing\. Did you mean "room"'):
        encode(schema, typo)
    with pytest.raises(Refusal, match=r'Column "rooms", row 1: the key is missing\. Did you mean "room"'):
        encode(schema, ROW, typo)
    assert np.isnan(encode(schema, dict.fromkeys(ROW)).matrix).all()


@pytest.mark.parametrize(
    "change",
    [{"area code": "99999"}, {"member": "maybe"}, {"size": 500}, {"size": 1e300}, {"opened": "1900-01-01"}],
)
def test_strange_value_is_answered_flagged_and_named(schema, change):
    matrix, unfamiliar, warnings, _ = encode(schema, ROW, ROW | change)
    assert unfamiliar.tolist() == [False, True]
    assert [warning.column for warning in warnings] == list(change)
    assert np.isfinite(matrix.astype(np.float32)).all()


@pytest.mark.parametrize(
    "change",
    [
        {"size": math.inf},
        {"size": "1e400"},
        {"size": 10**400},
        {"size": [1]},
        {"member": {"a": 1}},
        {"opened": 1},
    ],
)
def test_bad_value_is_refused_or_flagged_in_its_place(schema, change):
    with pytest.raises(Refusal) as refusal:
        encode(schema, ROW, ROW | change, ROW)
    assert ([refusal.value.column], refusal.value.row) == (list(change), 1)
    matrix, _, _, errors = encode(schema, ROW, ROW | change, ROW, on_error="flag")
    assert errors == {1: str(refusal.value)}
    assert matrix[[0, 2]].tolist() == [ENCODED, ENCODED]


def test_fraction_where_training_had_percent_signs_is_refused():
    schema = understand({"share": [f"{size}%" for size in SIZES]}).schema
    with pytest.raises(Refusal, match="or 5%, since the column has percent signs"):
        encode(schema, {"share": 0.05, "size": 2})


def test_time_without_the_offset_that_training_had_draws_a_warning():
    schema = understand({"at": [f"{day}T{day.month:02}:00+02:00" for day in DAYS]}).schema
    (warning,) = encode(schema, {"at": "2024-01-01 10:00", "size": 2}).warnings
    assert "has no UTC offset" in warning.message


def test_messages_hold_no_control_characters(schema):
    with pytest.raises(Refusal) as refusal:
        encode(schema, ROW | {"size": "\x1b[2J\nINFO forged" + "x" * 1000})
    assert str(refusal.value).isprintable()
    assert len(str(refusal.value)) < 200
