"""Parquet and Arrow as pandas, pyarrow and lakehouses write them."""

import datetime
import decimal
import gzip
import io
import json
import uuid

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from giveortake.errors import Refusal
from giveortake.formats import read_table, write_tables
from giveortake.formats.table import as_list
from giveortake.models.inputs.times import TimeRule

FORMS = ("parquet", "stream", "file")


def saved(table, form, batch_rows=2):
    table = pa.Table.from_pandas(table) if isinstance(table, pd.DataFrame) else table
    sink = io.BytesIO()
    if form == "parquet":
        pq.write_table(table, sink)
    else:
        with (pa.ipc.new_stream if form == "stream" else pa.ipc.new_file)(sink, table.schema) as writer:
            writer.write_table(table, batch_rows)
    return sink.getvalue()


def cells(source, **options):
    return {name: as_list(column) for name, column in read_table(source, **options).columns.items()}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    ("index", "added"),
    [
        (pd.Index([7, 2, 5]), {}),
        (pd.RangeIndex(3), {}),
        (pd.MultiIndex.from_arrays([[1, 1, 2], list("abc")], names=[None, "k"]), {"k": list("abc")}),
        (pd.RangeIndex(1960, 1975, 5, name="year"), {"year": [1960, 1965, 1970]}),
        (pd.period_range("2024-01", periods=3, freq="M"), {"index": ["2024-01", "2024-02", "2024-03"]}),
        (pd.date_range("2024", periods=3), {"index": [datetime.datetime(2024, 1, day) for day in (1, 2, 3)]}),
    ],
)
def test_pandas_index_is_a_column_only_if_it_has_a_name_or_holds_times(form, index, added):
    assert cells(saved(pd.DataFrame({"y": [4, 5, 6]}, index), form)) == {"y": [4, 5, 6], **added}


@pytest.mark.filterwarnings("ignore:Period")
@pytest.mark.parametrize("frequency", ["Y", "Q", "M", "2M", "W", "W-WED", "B", "D", "h", "min", "s"])
def test_periods_start_when_pandas_says(frequency):
    periods = pd.period_range("1969-12-25", periods=9, freq=frequency).insert(2, pd.NaT)
    table = read_table(saved(pd.DataFrame({"t": periods, "y": 1}), "parquet"))
    starts = pd.to_datetime(TimeRule().read(table, "t"), unit="s")
    assert starts.tolist() == periods.start_time.tolist()


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("zone", ["+05:30", "-03:30"])
def test_time_zone_of_part_of_an_hour_keeps_its_instant_and_clock(form, zone):
    times = pa.array([0, None, 86_400], pa.timestamp("s", zone))
    expected = [time and time.isoformat() for time in times.to_pylist()]
    assert cells(saved(pa.table({"t": times}), form)) == {"t": expected}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("zone", ["UTC", "+05:30"])
@pytest.mark.parametrize("rows", [3, 60, 500, 3000])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_file_on_disk_is_read_whatever_its_size(tmp_path, form, zone, rows, pack):
    table = pa.table({"n": range(rows), "t": pa.array(range(rows), pa.timestamp("s", zone))})
    (tmp_path / "file").write_bytes(pack(saved(table, form, rows)))
    assert cells(tmp_path / "file")["n"] == list(range(rows))


RARE = {
    "decimal256": pa.array([decimal.Decimal(1)] * 3, pa.decimal256(50, 2)),
    "list view": pa.array([["a" * 20], [], None], pa.list_view(pa.string())),
    "interval": pa.array([(1, 2, 3)] * 3, pa.month_day_nano_interval()),
    "run lengths": pa.RunEndEncodedArray.from_arrays([3], pa.array(["a"])),
    "union": pa.UnionArray.from_sparse(
        pa.array([0, 1, 0], pa.int8()), [pa.array([1, 2, 3]), pa.array(["a" * 20] * 3, pa.string_view())]
    ),
}


@pytest.mark.parametrize(
    ("form", "kind"), [(f, k) for f in FORMS for k in list(RARE)[: 2 if f == "parquet" else None]]
)
def test_column_of_a_rare_type_leaves_the_others_readable(form, kind):
    texts = ["x" * 30, None, "z"]
    table = pa.table({"a": pa.array(texts, pa.string_view()), "rare": RARE[kind], "b": texts, "c": [1, 2, 3]})
    read = cells(saved(table, form))
    assert (read["a"], read["b"], read["c"]) == (texts, texts, [1, 2, 3])


@pytest.mark.parametrize("form", FORMS)
def test_uuids_and_json_come_back_as_text(form):
    ids = [uuid.UUID(int=1), uuid.uuid5(uuid.NAMESPACE_DNS, "a")]
    columns = {
        "id": pa.array([each.bytes for each in ids], pa.uuid()),
        "doc": pa.array(["{}", None], pa.json_()),
    }
    write_tables([read_table(saved(pa.table(columns), form))], sink := io.BytesIO())
    assert sink.getvalue().decode() == f"id,doc\n{ids[0]},{{}}\n{ids[1]},\n"


def test_only_the_chosen_columns_are_read():
    file = saved(pa.table({"a": [1], "^b$": [2], "c": [3]}), "parquet")
    assert cells(file, columns=lambda names: ["c", "^b$"]) == {"^b$": [2], "c": [3]}


def delta_table(folder, *commits):
    (folder / "_delta_log").mkdir()
    for number in (1, 2):
        pl.DataFrame({"n": [number]}).write_parquet(folder / f"part {number}.parquet")
    for version, actions in enumerate(commits):
        (folder / "_delta_log" / f"{version:020}.json").write_text("\n".join(map(json.dumps, actions)))
    return folder


ONE, TWO = {"path": "part%201.parquet"}, {"path": "part%202.parquet"}


def test_delta_table_is_read_at_its_latest_version(tmp_path):
    assert cells(delta_table(tmp_path, [{"add": ONE}], [{"remove": ONE}, {"add": TWO}])) == {"n": [2]}


@pytest.mark.parametrize(
    "action",
    [
        {"add": {**TWO, "deletionVector": {"cardinality": 1}}},
        {"metaData": {"configuration": {"delta.columnMapping.mode": "name"}}},
        {"add": {"path": "gone.parquet"}},
    ],
)
def test_delta_table_that_needs_more_than_whole_files_is_refused(tmp_path, action):
    with pytest.raises(Refusal, match="is a Delta Lake table"):
        cells(delta_table(tmp_path, [{"add": ONE}, action]))


@pytest.mark.parametrize("sign", ["metadata/v1.metadata.json", ".hoodie/hoodie.properties"])
def test_other_lakehouse_tables_are_refused(tmp_path, sign):
    for path in (tmp_path / sign, tmp_path / "data" / "a.parquet"):
        path.parent.mkdir()
        pl.DataFrame({"n": [1]}).write_parquet(path)
    with pytest.raises(Refusal, match="Export its current version"):
        cells(tmp_path / "data")
