"""Where the table stands in a file: the same table comes back, or a refusal, and never another table."""

import csv
import datetime
import io
import random
import zipfile

import pandas as pd
import pytest
import xlsxwriter

from giveortake.errors import Refusal
from giveortake.formats import read_batches, read_table
from giveortake.formats.reading import concatenate
from giveortake.formats.sniffing import text
from giveortake.formats.table import as_list

MONTHS = [[f"2019-{month:02}-01", f"{95 + month}.5"] for month in range(1, 13)]
BODY = "".join(f"{t},{y}\n" for t, y in MONTHS)


def rows_of(table):
    cells = zip(*map(as_list, table.columns.values()), strict=True)
    return [list(table.columns), *(["" if cell is None else cell for cell in row] for row in cells)]


def learned(content):
    return rows_of(read_table(content.encode() if isinstance(content, str) else content))


def scored(content):
    return concatenate(list(read_batches(content.encode() if isinstance(content, str) else content)))


AROUND = {
    "comments with commas": ("# a note\n# Sites: north, south, east\n#\n# one, two\nt,y\n", ""),
    "comments as wide as the table": ("# Sites: north, south\n# Units: ppm, dry air\nt,y\n", ""),
    "many comments": ("# Station 7, since 1958\n" * 90 + "t,y\n", ""),
    "comments without a space": ("#10. Dry air at the inlet\n" * 90 + "t,y\n", "#End of the file\n"),
    "title with a comma": ("Prices, by month\nt,y\n", ""),
    "details": ("Title,Prices\nSource,Office\nt,y\n", ""),
    "table of details": ("From,To,Height\n2001-01-01,2024-01-01,20.5\n\nt,y\n", ""),
    "details with a value": ("Series,Euro\nUnit:,EUR\nMultiplier:,1\nt,y\n", ""),
    "footnotes": ("t,y\n", "__________\n(c) Statistics office\ncreated: 2024-01-05 / 10:00:00\n"),
    "footnotes with commas": ("t,y\n", "\nFigures are rounded, and may change, 2024\n1,Provisional\n"),
    "copyright": ("t,y\n", "© Office, 2024\n"),
    "legend": ("t,y\n", ",\nSpecial value,\n:,not available\n"),
}


@pytest.mark.parametrize("way", AROUND)
def test_notes_around_a_table_are_skipped(way):
    head, foot = AROUND[way]
    assert learned(head + BODY + foot) == rows_of(scored(head + BODY + foot)) == [["t", "y"], *MONTHS]


@pytest.mark.parametrize(
    "captions",
    [
        '"Code","012345678"\n"Period",""\n',
        "Code,012345678\n",
        "# in euros\n",
        ",-\n",
        "Unit,%\nBase,2015\nNotes\n",
    ],
)
def test_metadata_under_the_names_is_not_learned_from(captions):
    assert learned(f"Title,Price index\n{captions}{BODY}") == [["Title", "Price index"], *MONTHS]


@pytest.mark.parametrize("units", [",EUR", ",$", ",2015=100"])
def test_units_under_the_names_get_no_answer(units):
    assert rows_of(scored(f"t,y\n{units}\n{BODY}")) == [["t", "y"], *MONTHS]


@pytest.mark.parametrize("bad", ["unknown,96.5", "2019-01-01,unknown", "Janury 2019,96.5"])
@pytest.mark.parametrize("at", [0, 6, 12])
@pytest.mark.parametrize("gap", ["", "\n"])
def test_damaged_row_is_never_taken_for_a_note(bad, at, gap):
    lines = BODY.splitlines()
    lines.insert(at, gap + bad)
    expected = [*MONTHS[:at], bad.split(","), *MONTHS[at:]]
    assert learned("t,y\n" + "\n".join(lines) + "\n") == [["t", "y"], *expected]


@pytest.mark.parametrize("end", ["", "\n"])
@pytest.mark.parametrize(
    "content", [f"t,y\n{BODY}2020-0", "city,a,b\nLyon,1,2\nGraz,3,4\nNew Yo", "a,b,c\n1,2,x\n3,4,y\n5,6"]
)
def test_line_cut_short_at_the_very_end_is_a_fault(content, end):
    with pytest.raises(Refusal, match="Is it cut short"):
        learned(content + end)


def test_empty_cells_may_be_absent_from_the_end_of_rows():
    content = "t,y,note\n2018-12-01,95.5,strike\n" + BODY
    assert learned(content) == [
        ["t", "y", "note"],
        ["2018-12-01", "95.5", "strike"],
        *([*r, ""] for r in MONTHS),
    ]


@pytest.mark.parametrize(
    "content", ["a,b,c\n" + "1,2,3\n1,2,3\n1,3\n" * 9, "t,y,note\n2018-12-01,1,x\n2018-11-01,strike\n" + BODY]
)
def test_short_row_that_may_have_lost_another_cell_is_refused(content):
    with pytest.raises(Refusal, match="has 2 cells"):
        learned(content)


def sheet(rows, **options):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, options) as book:
        page = book.add_worksheet()
        for number, row in enumerate(rows):
            for position, cell in enumerate(row):
                style = book.add_format({"num_format": "hh:mm"}) if isinstance(cell, datetime.time) else None
                page.write(number, position, cell, style)
    return file.getvalue()


@pytest.mark.parametrize(
    "content",
    ["x,c\n,\n1,a\n,\n2,b\n,\n,\n", sheet([["x", "c"], [], ["1", "a"], [], ["2", "b"]])],
    ids=["csv", "xlsx"],
)
def test_empty_row_between_rows_keeps_its_place(content):
    assert rows_of(scored(content)) == [["x", "c"], ["", ""], ["1", "a"], ["", ""], ["2", "b"]]
    assert learned(content) == [["x", "c"], ["1", "a"], ["2", "b"]]


def test_empty_rows_that_fill_whole_blocks_at_the_end_are_skipped(monkeypatch):
    monkeypatch.setattr(text, "BLOCK_BYTES", 256)
    assert len(scored("t,y\n" + BODY * 5 + ",\n" * 999)) == 60


@pytest.mark.parametrize("justify", ["left", "right"])
def test_columns_lined_up_by_spaces_keep_empty_cells_and_spaces(justify):
    rows = [["city", "when", "unit price", "n"]]
    rows += [[city, f"2024-01-0{n} 10:00", f"{n}00000000.5", str(n)] for n, city in enumerate("ABCDEF", 1)]
    rows[2][0], rows[3][2] = "New York", ""
    pad = str.ljust if justify == "left" else str.rjust
    lines = ["  ".join(pad(cell, 16) for cell in row) for row in rows]
    assert learned("Prices by city\n\n" + "\n".join(lines) + "\n\nFigures are rounded.\n") == rows


@pytest.mark.parametrize("header", ["t y", "# t y", "Monthly means\nt y"])
def test_columns_separated_by_single_spaces(header):
    assert learned(f"{header}\n" + BODY.replace(",", " ")) == [["t", "y"], *MONTHS]


def test_what_pandas_prints_is_read():
    frame = pd.DataFrame({"t": [t for t, _ in MONTHS], "y": [y for _, y in MONTHS]})
    assert learned(frame.to_string(index=False)) == [["t", "y"], *MONTHS]


@pytest.mark.parametrize(
    "cells", [["1 234", "2 500"], ["2024-01-01 10:00", "2024-01-01 11:00"], ["5 kg", "7 kg"]]
)
def test_one_column_with_spaces_stays_one(cells):
    assert learned("my column\n" + "\n".join(cells)) == [["my column"], *([cell] for cell in cells)]


def edited(book, old, new):
    with zipfile.ZipFile(io.BytesIO(book)) as source, zipfile.ZipFile(file := io.BytesIO(), "w") as copy:
        assert old in source.read("xl/worksheets/sheet1.xml")
        for name in source.namelist():
            copy.writestr(name, source.read(name).replace(old, new))
    return file.getvalue()


NUMBERS = sheet([["a", "b"], [1, 2], [3, 777], [5, 6]])


@pytest.mark.parametrize("error", ["#SPILL!", "#CALC!", "#DIV/0!", "#GETTING_DATA"])
def test_error_in_a_sheet_is_a_missing_value(error):
    book = edited(NUMBERS, b"><v>777</v>", b' t="e"><f>A1:A3</f><v>%s</v>' % error.encode())
    assert learned(book) == [["a", "b"], [1, 2], [3, ""], [5, 6]]


@pytest.mark.parametrize("value", [b"<v />", b"<v></v>", b""])
def test_formula_without_a_saved_value_is_refused_by_name(value):
    with pytest.raises(Refusal, match='Column "b", row 3: the formula has no saved value'):
        learned(edited(NUMBERS, b"<v>777</v>", b"<f>1+1</f>" + value))


def test_formula_that_gives_empty_text_is_a_missing_value():
    assert learned(edited(NUMBERS, b"><v>777</v>", b' t="str"><f>""</f><v></v>'))[2] == [3, ""]


def test_time_of_day_in_a_workbook_of_1904_is_a_time():
    assert learned(sheet([["at"], [datetime.time(14, 30)]], date_1904=True)) == [["at"], ["14:30"]]


def test_notes_under_a_sheet_leave_its_types_alone():
    rows = [["day", "y"], *([datetime.date(2024, 1, day).isoformat(), day] for day in range(1, 6))]
    assert learned(sheet([*rows, [], ["Source: the office"], ["Updated", "in May"]])) == rows


TITLES = [
    "Monthly report", "# Sites: north, south", "# one, two, three, four", "Prices, by region", "",
    "Exported:{0}2024-01-05", "Source: office; table 7", "% version 2", "#", "Table 3.1 Sales 2019 to 2023",
]  # fmt: skip
FOOTNOTES = [
    "__________", "(c) Statistics office", "created: 2024-01-05 / 10:00:00", "Source: office, 2024", "",
    "* Provisional, and may change", "1) Estimated", "Figures may not add up to totals", "Note: a; b; c",
]  # fmt: skip
COLUMNS = {
    "month": lambda rng, row: f"{2000 + row // 12}-{row % 12 + 1:02}",
    "day": lambda rng, row: f"{row % 28 + 1} Mar 2024",
    "id": lambda rng, row: str(row + 1),
    "amount": lambda rng, row: rng.choice([f"{rng.gauss(0, 900):.2f}"] * 8 + ["", "***"]),
    "price": lambda rng, row: f"{rng.uniform(0, 99):.1f}".replace(".", ","),
    "city": lambda rng, row: rng.choice(["Köln", "New York", "Lyon", "Washington, D.C.", "Notes Hill"]),
    "remark": lambda rng, row: rng.choice(["", "", "", "late", "sent back to the shop"]),
}


def wrapped_table(rng):
    """A table's rows, and a file that holds them among notes."""
    names = rng.sample(sorted(COLUMNS), rng.randint(2, 5))
    names += [] if {"month", "id", "price"} & set(names) else ["id"]
    rows = [names, *([COLUMNS[name](rng, row) for name in names] for row in range(rng.randint(8, 60)))]
    separator, end, file = rng.choice(",;\t|"), rng.choice(["\n", "\r\n"]), io.StringIO()
    quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    writer = csv.writer(file, delimiter=separator, lineterminator=end, quoting=quoting)
    # A note that is padded to a whole row cannot be told from a row of free text.
    padded = rng.random() < 0.3 and names[0] != "remark"

    def write_notes(choices):
        for note in rng.choices(choices, k=rng.randint(0, 4)):
            if padded:
                writer.writerow([note.format(" ")] + [""] * (len(names) - 1))
            else:
                file.write(note.format(separator) + end)

    write_notes(TITLES)
    for row in rows:
        writer.writerow(row)
        file.write(end if rng.random() < 0.03 else "")
    write_notes(FOOTNOTES)
    return rows, file.getvalue().encode(rng.choice(["utf-8", "utf-8-sig", "utf-16"]))


def test_wrapped_table_comes_back_the_same_or_is_refused():
    rng, refused, tries = random.Random(0), 0, 400
    for _ in range(tries):
        rows, content = wrapped_table(rng)
        try:
            assert learned(content) == rows, content
        except Refusal:
            refused += 1
            continue
        assert rows_of(scored(content)) == rows, content
    assert refused < 0.03 * tries


def test_every_row_keeps_its_place_whatever_is_wrong_with_it(monkeypatch):
    rng = random.Random(0)
    damage = [",,", "{0}", "{0},1", "{0},1,a,extra", "{0},word,a", "# a remark", "{0},,", "x,z,c"]
    for _ in range(150):
        monkeypatch.setattr(text, "BLOCK_BYTES", rng.choice([300, 1 << 20]))
        lines = [rng.choice([rng.choice(damage), *["{0},2.5,a"] * 4]).format(row) for row in range(60)]
        lines = [*["0,1.5,b"] * 5, *lines, "60,1.5,b"]
        table = scored("x,z,c\n" + "\n".join(lines) + "\n")
        assert [cell or "" for cell in table.columns["x"]] == [line.split(",")[0] for line in lines]


@pytest.mark.parametrize("form", ["csv", "xlsx"])
@pytest.mark.parametrize(
    ("head", "names"),
    [
        ("Month,Men,Men,Women,Women\n,n,rate,n,rate", "Month,Men n,Men rate,Women n,Women rate"),
        (",Men,,Women,\nMonth,n,rate,n,rate", "Month,Men n,Men rate,Women n,Women rate"),
        (",open,close\n,EUR,EUR\nDate,,", "Date,open,close"),
        (",open,close\nUnit,EUR,USD", "column 1,open,close"),
        ("t,a,flag,b,flag,c,flag", "t,a,a flag,b,b flag,c,c flag"),
    ],
)
def test_names_may_be_spread_over_rows_or_told_apart_by_their_groups(form, head, names):
    body = [[t, *[y] * names.count(",")] for t, y in MONTHS]
    rows = [line.split(",") for line in head.splitlines()] + body
    content = sheet(rows) if form == "xlsx" else "\n".join(map(",".join, rows))
    assert learned(content) == [names.split(","), *body]


@pytest.mark.parametrize("head", ["t,y,y", "t,y,y\n,kg,kg", "a,y,b,y", "y,y,y,y"])
def test_names_that_nothing_tells_apart_are_refused(head):
    with pytest.raises(Refusal, match='both named "y"'):
        learned(head + "\n" + (",".join("1" * len(head.split()[0].split(","))) + "\n") * 9)


@pytest.mark.parametrize(
    "content",
    [
        "kind\nToys\nGames\nPrinted books\n",
        "kind,x\nToys,1\nGames,2\nExported goods,\n",
        "city,x,z\n" + "Lyon,1,2\nGraz,3,4\n" * 9 + "Rio de Janeiro,,\n",
        "x,z,c\n,unsure,red\n" + "1,2,blue\n" * 9,
        "% change,c\n,red\n" + "1,blue\n" * 9,
        ",x,z\nAda,,\n" + "Bob,1,2\n" * 9,
    ],
)
def test_first_or_last_row_without_values_is_still_a_row(content):
    assert rows_of(scored(content))[1:] == [line.split(",") for line in content.splitlines()[1:]]


def test_lined_up_text_may_have_any_number_of_words():
    places = ["Alice Springs Post Office", "Yunta", "Port Lincoln", "Ki Ki", "Adelaide Airport", "Eudunda"]
    rows = [["Site", "Name", "Lat", "Start", "Years"]]
    rows += [
        [f"{17000 + n}", place, f"-26.1{n}", "Jan 1939", f"3{n}.5"] for n, place in enumerate(places * 3)
    ]
    lines = ["{:>7} {:28} {:8} {:8} {:>6}".format(*row) for row in rows]
    assert learned("\n".join(["Rainfall stations", *lines, "", "1641 stations", ""])) == rows
