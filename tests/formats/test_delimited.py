"""Text files as people, Windows and spreadsheets save them."""

import csv
import gzip
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from giveortake.errors import Refusal
from giveortake.formats import read_batches, read_table
from giveortake.formats.codecs import delimited
from giveortake.formats.sniffing import text
from giveortake.formats.table import as_list

CLEAN = "city,size,price\nKöln,1,10\nLyon,2,20\nGraz,3,30\nFaro,4,40\nGent,5,50\n"
CELLS = {
    "city": ["Köln", "Lyon", "Graz", "Faro", "Gent"],
    "size": ["1", "2", "3", "4", "5"],
    "price": ["10", "20", "30", "40", "50"],
}
HEADER, BODY = CLEAN.split("\n", 1)
SAVED = {
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "windows-1252": CLEAN.encode("cp1252"),
    "gzip": gzip.compress(CLEAN.encode()),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no final newline": CLEAN.rstrip(),
    "title": "Prices, by city\n\n" + CLEAN,
    "padded title": "Prices,,\n,,\n" + CLEAN,
    "export details": "Exported:,2024-01-01\nSource:,the ledger\n" + CLEAN,
    "comments": "# Made on Monday, by hand\n" + CLEAN,
    "group names": "Where,Figures,\n" + CLEAN,
    "separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "empty rows": CLEAN.replace("Lyon", "\n,,\n  \nLyon") + ",,\n\n",
    "padded names": " city , size,price \n" + BODY,
    "spaces after separators": CLEAN.replace(",", ", "),
    "all quoted": "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.splitlines()),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators in rows only": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "empty first column": "".join(f",{line}\n" for line in CLEAN.splitlines()),
    "units": HEADER + "\n,m2,EUR\n" + BODY,
    "survey captions": HEADER
    + '\nWhere?,How big?,How much?\n"{""id"":1}","{""id"":2}","{""id"":3}"\n'
    + BODY,
    "total": CLEAN + "Grand Total,15,150\n",
    "total and source": CLEAN + "Total,15,150\n,,\nSource: the ledger,,\n",
    "doubled carriage returns": CLEAN.replace("\n", "\r\r\n"),
    "german total": CLEAN + "Gesamtergebnis,15,150\n",
    "total and remark": CLEAN + "Total général,15,150\nConfidential,,\n",
    "subtotals": CLEAN.replace("Graz", "Lyon Total,3,30\nGraz") + "Gent Total,12,120\nGrand Total,15,150\n",
    "notes without a final newline": CLEAN + "Source: the ledger\nNote: rounded",
    "row count": CLEAN + "(5 rows)\n",
}


def cells(content):
    table = read_table(content if isinstance(content, bytes) else content.encode())
    return {name: as_list(column) for name, column in table.columns.items()}


@pytest.mark.parametrize("way", SAVED)
def test_saved_file_reads_as_the_clean_one(way):
    assert cells(SAVED[way]) == CELLS


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("a;b\n1,5;2,5\n3,5;4,5\n", {"a": ["1,5", "3,5"], "b": ["2,5", "4,5"]}),
        ("a, kg;b, m\n1,5;2,5\n", {"a, kg": ["1,5"], "b, m": ["2,5"]}),
        ("a\n1,5\n2,5\n", {"a": ["1,5", "2,5"]}),
        ("a\n1\n\n3\n\n", {"a": ["1", None, "3"]}),
        ('a,b\n5" disk,1\n7" disk,2\n', {"a": ['5" disk', '7" disk'], "b": ["1", "2"]}),
        ('a,b\n"two\nlines",1\n', {"a": ["two\nlines"], "b": ["1"]}),
        (",a\n0,x\n1,y\n", {"column 1": ["0", "1"], "a": ["x", "y"]}),
        ("a,b\n\u22121,x\n\u22122,y\n", {"a": ["\u22121", "\u22122"], "b": ["x", "y"]}),
        ("# of rooms,b\n1,2\n3,4\n", {"# of rooms": ["1", "3"], "b": ["2", "4"]}),
        ("a,b\nx,1\ny,2\n\nz,w\nv,3\n", {"a": ["x", "y", "z", "v"], "b": ["1", "2", "w", "3"]}),
        ("Name,Sales\nSource,ONS\n\nmonth,sales\n2024-01,1\n", {"month": ["2024-01"], "sales": ["1"]}),
        ("a,b\n\nx,unknown\ny,2\n", {"a": ["x", "y"], "b": ["unknown", "2"]}),
        ("a,b\nx,1\n\ny,-\nz,2\n", {"a": ["x", "y", "z"], "b": ["1", "-", "2"]}),
        ("item,2019,2020\nx,1,2\n", {"item": ["x"], "2019": ["1"], "2020": ["2"]}),
        ("a,b\nTotal,1\nx,2\ny,3\nTotal,4\n", {"a": ["Total", "x", "y", "Total"], "b": ["1", "2", "3", "4"]}),
    ],
)
def test_awkward_file_keeps_every_cell(content, expected):
    assert cells(content) == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a,b,a\n1,2,3\n", 'Line 1: columns 1 and 3 are both named "a"'),
        ("a,b\n1,2\n3,4,5\n6,7\n", "Line 3 has 3 cells, but there are 2 column names"),
        ("a,b,c\n1,2,3\n\n4,5\n", "Line 4 has 2 cells, but there are 3 column names"),
        ('a,b,c\n"x,y",2,3\n4,5\n', "Line 3 has 2 cells"),
        ('a,b\n1,2\n"x,3\n4,5\n', "Line 3 opens a quote"),
        ('a,b\n"x,3\n4,5\n"y,6\n', "Line 2 opens a quote"),
        ('a\tb\n"Pro\t1\nx\t2\nTV 55"\t3\n', "Line 2 opens a quote that joins 3 lines"),
        ("a,b\nx,1\nNotes pending\ny,2\n", "Line 3 has 1 cell"),
        ("1.5,2\n3.5,4\n", "Line 1 holds values"),
        ("a,b\n", "The table has no rows"),
        ("", "The table has no rows"),
        (bytes(300), "not a table in a known format"),
        (gzip.compress(CLEAN.encode())[:-12], "damaged or cut short"),
    ],
)
def test_broken_file_is_refused_with_its_place(content, message):
    with pytest.raises(Refusal, match=message):
        cells(content)


def test_whatever_is_skipped_is_reported():
    table = read_table(b"Prices\n\na,b\n1,2\n,\n3,4\n5,6\nTotal,12\n")
    assert [notice.code for notice in table.notices] == ["title_rows", "empty_rows", "total_row"]
    assert [table.place(row) for row in range(3)] == ["line 4", "line 6", "line 7"]


def test_batches_keep_totals_and_mark_ragged_rows():
    (table,) = read_batches(b"a,b\n1,2\n3\n5,6\nTotal,8\n")
    assert len(table) == 4
    assert list(table.faults) == [1]


def test_accent_far_down_a_windows_file_is_decoded(monkeypatch):
    monkeypatch.setattr(text, "BLOCK_BYTES", 64)
    assert cells(("a,b\n" + "x,1\n" * 100 + "Köln,2\n").encode("cp1252"))["a"][-1] == "Köln"


def test_irregular_rows_come_in_bounded_batches(monkeypatch):
    monkeypatch.setattr(delimited, "PIECE_LINES", 7)
    tables = list(read_batches(b"a,b\n" + b'1,"x\ny"\n\n' * 20 + b"Source: the ledger\n"))
    assert max(map(len, tables)) <= 7
    assert [table.number(row) for table in tables for row in range(len(table))] == list(range(2, 62, 3))


def test_endless_line_is_refused():
    with pytest.raises(Refusal, match="A line is longer than 16 MB"):
        cells(b"x" * (17 << 20))


CELL = st.text('ab1 ,;"\né', max_size=5)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.lists(st.tuples(CELL, CELL), min_size=1, max_size=12), st.sampled_from(",;\t"), st.integers(40, 200)
)
def test_any_cells_come_back_whatever_the_block_size(rows, separator, block):
    rows = [(str(number), *row) for number, row in enumerate([("x", "y"), *rows])]
    file = io.StringIO()
    csv.writer(file, delimiter=separator).writerows([("n", "a", "b"), *rows])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(text, "BLOCK_BYTES", block)
        tables = list(read_batches(file.getvalue().encode()))
    read = [row for table in tables for row in zip(*map(as_list, table.columns.values()), strict=True)]
    assert read == [tuple(cell or None for cell in row) for row in rows]


@settings(max_examples=250, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(["a", "1", ",", ",", '"', '""', "\n", "\r\n", " "]), min_size=1, max_size=14))
def test_fast_way_agrees_with_the_standard_library(pieces):
    dialect, block = delimited.sniff(b"a,b\n1,2\n"), "".join(pieces).encode()
    if (fast := delimited._read_regular(block, dialect, 1)) is not None:
        plain, _, carried = delimited._read_irregular(block, dialect, 1)
        assert not carried
        assert not plain.faults
        # The two differ only in which quotes they keep of a cell that goes on after its closing one.
        for one, other in zip(fast.columns.values(), plain.columns.values(), strict=True):
            assert [(cell or "").replace('"', "") for cell in one] == [
                (cell or "").replace('"', "") for cell in other
            ]
