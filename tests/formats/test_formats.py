"""JSON, Parquet, Arrow, workbooks and folders, checked against other libraries."""

import datetime
import io
import json
import zipfile

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

from giveortake.errors import Refusal
from giveortake.formats import read_batches, read_table, result_table, write_tables
from giveortake.formats.codecs import arrow_stream
from giveortake.formats.registry import BY_SUFFIX, FORMATS
from giveortake.formats.table import Table, as_list

ROWS = {"id": ["007", "=1+1", "a,b"], "size": [1.5, None, 0.1 + 0.2]}


def cells(source, **options):
    return {name: as_list(column) for name, column in read_table(source, **options).columns.items()}


def written(tables, suffix):
    sink = io.BytesIO()
    write_tables(tables, sink, BY_SUFFIX[suffix].media_type)
    return sink.getvalue()


def workbook(**sheets):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"default_date_format": "dd/mm/yyyy"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return file.getvalue()


def arrow(table, rows=None, **options):
    sink = io.BytesIO()
    with pa.ipc.new_stream(sink, table.schema, options=pa.ipc.IpcWriteOptions(**options)) as writer:
        writer.write_table(table, rows)
    return sink.getvalue()


@pytest.mark.parametrize("suffix", [each.suffixes[0] for each in FORMATS])
def test_batches_are_written_as_one_file_that_is_recognised_by_content(suffix, monkeypatch):
    monkeypatch.setattr("giveortake.formats.codecs.delimited.WRITTEN_ROWS", 1)
    back = cells(written([Table(ROWS).take([0]), Table(ROWS).take([1, 2])], suffix))
    assert back["id"] == (["007", "'=1+1", "a,b"] if suffix in (".csv", ".tsv") else ROWS["id"])
    assert [size and pytest.approx(float(size), rel=1e-15) for size in back["size"]] == ROWS["size"]


@pytest.mark.parametrize(
    ("suffix", "read"),
    [
        (".parquet", pq.read_table),
        (".arrows", lambda file: pa.ipc.open_stream(file).read_all()),
        (".arrow", lambda file: pa.ipc.open_file(file).read_all()),
    ],
)
def test_pyarrow_reads_flagged_rows_as_empty(suffix, read):
    answer = {"id": ["a", "b"], "estimate": np.array([1.0, np.nan]), "cluster": np.array([3, -1])}
    tables = [
        result_table(answer, {1: "why"}, ["id"]),
        result_table({k: v[:1] for k, v in answer.items()}, {}),
    ]
    assert read(io.BytesIO(written(tables, suffix))).to_pydict() == {
        "id": ["a", "b", "a"],
        "estimate": [1.0, None, 1.0],
        "cluster": [3, None, 3],
        "error": [None, "why", None],
    }


@pytest.mark.parametrize(
    "document",
    [
        '[{"a": 1, "b": "x"}, {"b": "y", "a": 2}]',
        '{"a": 1, "b": "x"}\n\n{"a": 2, "b": "y"}\n',
        '{"instances": [{"a": 1, "b": "x"}, {"a": 2, "b": "y"}], "level": 0.9}',
        '{"columns": {"a": [1, 2], "b": ["x", "y"]}}',
        '{"a": [1, 2], "b": ["x", "y"]}',
        '{"a": {"0": 1, "1": 2}, "b": {"1": "y", "0": "x"}}',
        '{"columns": ["a", "b"], "index": [0, 1], "data": [[1, "x"], [2, "y"]]}',
        '[["a", "b"], [1, "x"], [2, "y"]]',
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_every_shape_of_json_gives_the_same_table(document, encoding):
    assert cells(document.encode(encoding)) == {"a": [1, 2], "b": ["x", "y"]}


@pytest.mark.parametrize(
    ("document", "message"),
    [
        ('{"a": 1}\n{"a": 2,}\n', "from line 2"),
        ('[{"a": 1, "a": 2}]', 'the key "a" is repeated'),
        ('[{"a": 1}, 2]', "Row 1 must be an object"),
        ('{"a": [1, 2], "b": [1]}', 'Column "b" has 1 values, but "a" has 2'),
        ('[{"a": "\\ud800"}]', "half of a Unicode character"),
        ("[" * 100_000, "nested too deeply"),
        (json.dumps([{f"key {n}": 1} for n in range(2000)]), "2,000 different keys"),
        ("[]", "no rows"),
    ],
    ids=lambda text: text[:20],
)
def test_bad_json_is_refused(document, message):
    with pytest.raises(Refusal, match=message):
        cells(document.encode())


def test_workbook_with_notes_titles_and_gaps():
    day = datetime.date(2024, 3, 1)
    data = [
        ["Prices"],
        [],
        [None, "id", "day", "size"],
        [None, 7, day, 0.123456789012],
        [],
        [None, 8, day, "n/a"],
    ]
    table = read_table(workbook(Notes=[["Read me"]], Data=data))
    assert as_list(table.columns["id"]) == [7, 8]
    assert as_list(table.columns["day"]) == [day, day]
    assert float(table.cell("size", 0)) == 0.123456789012
    assert table.place(1) == "row 6"


def test_times_of_day_and_durations_read_as_a_sheet_shows_them():
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["start", "took"])
        sheet.write_column(1, 0, [14.5 / 24, 0, 0.25], book.add_format({"num_format": "hh:mm"}))
        sheet.write_column(1, 1, [1.5, "?", 15 / 86400], book.add_format({"num_format": "[h]:mm"}))
    assert cells(file.getvalue()) == {
        "start": ["14:30", "0:00", "6:00"],
        "took": ["36:00:00", "?", "0:00:15"],
    }


def test_numbers_among_text_stay_numbers_with_all_their_digits():
    mixed = [5.561, "2,5", -5.561, 1.23e-11, 0.1234567890123, "1.250", "007", 7, 0, -1e22]
    assert cells(workbook(Data=[["a"], *([cell] for cell in mixed)])) == {"a": mixed}


def test_sheet_can_be_named():
    book = workbook(Small=[["a"], [1]], Large=[["b"], [1], [2]])
    assert cells(book, sheet="Small") == {"a": [1]}
    with pytest.raises(Refusal, match='The sheets are "Small", "Large"'):
        cells(book, sheet="Big")


def test_workbook_with_a_far_stray_cell_is_refused_before_it_is_loaded():
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "a")
        sheet.write("XFD1048576", 1)
    with pytest.raises(Refusal, match="row 1,048,576 and column XFD"):
        cells(file.getvalue())


def test_formulas_and_long_ids_are_text_in_a_workbook():
    book = written([Table({"=name": ["=1+1"], "id": [2**62 + 1]})], ".xlsx")
    sheet = zipfile.ZipFile(io.BytesIO(book)).read("xl/worksheets/sheet1.xml")
    assert b"<f>" not in sheet
    assert cells(book) == {"=name": ["=1+1"], "id": [str(2**62 + 1)]}


@pytest.mark.parametrize("compression", [None, "zstd"])
def test_arrow_stream_is_read_in_parts_with_its_dictionaries(monkeypatch, compression):
    monkeypatch.setattr(arrow_stream, "PART_BYTES", 100)
    labels = ["x", "y", None, "z"] * 10
    stream = arrow(
        pa.table({"n": range(40), "label": pa.array(labels).dictionary_encode()}), 10, compression=compression
    )
    assert [table.place(0) for table in read_batches(stream)] == ["row 0", "row 10", "row 20", "row 30"]
    assert cells(stream) == {"n": list(range(40)), "label": labels}


def test_arrow_batch_that_inflates_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(arrow_stream, "MAX_BATCH_BYTES", 1 << 20)
    stream = arrow(pa.table({"n": np.zeros(200_000)}), compression="zstd")
    assert len(stream) < 2000
    with pytest.raises(Refusal, match="expands past the limit of 1 MB"):
        cells(stream)


@pytest.mark.parametrize("suffix", [".parquet", ".arrows", ".arrow", ".xlsx"])
def test_file_that_is_cut_short_is_refused(suffix):
    with pytest.raises(Refusal, match="This is not a"):
        cells(written([Table(ROWS)], suffix)[:-30])


def test_folder_is_read_in_natural_order_with_its_partitions(tmp_path):
    (tmp_path / "region=n%20w").mkdir()
    (tmp_path / "_SUCCESS").touch()
    for number in (10, 2):
        pl.DataFrame({"n": [number]}).write_parquet(tmp_path / "region=n%20w" / f"part.{number}.parquet")
    assert cells(tmp_path) == {"n": [2, 10], "region": ["n w", "n w"]}
    assert next(read_batches(tmp_path)).place(0) == 'row 0 of "region=n%20w/part.2.parquet"'
