"""Excel workbooks. A sheet is read whole."""

import datetime
import io
import math
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from functools import cache, partial
from typing import IO, Any

import fastexcel
import polars as pl

from giveortake.errors import Notice, Refusal
from giveortake.formats.frames import to_frame
from giveortake.formats.names import listing
from giveortake.formats.options import ReadOptions
from giveortake.formats.sniffing import layout
from giveortake.formats.sniffing.foot import without_foot
from giveortake.formats.sniffing.shape import Shape, filled
from giveortake.formats.sniffing.trimming import without_units
from giveortake.formats.table import Column, Table, as_list, quote

MAX_UNZIPPED_BYTES = 512 << 20
MAX_CELLS = 30_000_000
MAX_ROWS = 1_048_576
MAX_CELL_CHARACTERS = 32_767

_ROW = re.compile(rb'<row [^>]*?\br="(\d{1,9})"')
_WIDE_CELL = re.compile(rb'<c r="([A-Z]{2,3})\d')
_FORMULA = rb"<f\b[^<>]*(?:/>|>[^<]*</f>)"
_NEW_ERROR = re.compile(rb'( t="e"[^<>]*>(?:%s)?<v>)#(?!N/A<|DIV/0!<)[^<]*' % _FORMULA)
# A formula that gives empty text is saved with the type "str", and has a value.
_BARE_FORMULA = re.compile(rb'<c( r="\w+")(?![^<>]* t="str")[^<>]*>%s(?:<v ?/>|<v></v>)?</c>' % _FORMULA)
_UNCOMPUTED = "(formula without a value)"
_AS_UNCOMPUTED = rb'<c\1 t="inlineStr"><is><t>%s</t></is></c>' % _UNCOMPUTED.encode()
_INSTANT = re.compile(r"\d{4}-\d\d-\d\d \d\d:")
_BAD_ZIP = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError)


def read(stream: IO[bytes], options: ReadOptions) -> Iterator[Table]:
    try:
        data, uncomputed = _prepare(stream.read())
        book = fastexcel.read_excel(data)
        name, notices = _choose_sheet(book, options.sheet)
        table = _read_sheet(book, name, uncomputed)
    except (fastexcel.FastExcelError, pl.exceptions.PanicException, *_BAD_ZIP) as error:
        cause = str(error).partition("\n")[0][:150]
        message = (
            f"This is not a workbook that can be read ({cause}). Unzip it, or save it again as xlsx or CSV."
        )
        raise Refusal("unreadable", message) from None
    table.notices[:0] = notices
    yield table


def _prepare(data: bytes) -> tuple[bytes, bool]:
    """The workbook as the library can read it, and whether some formula in it has no saved value.

    The library takes such a formula for an empty cell, and fails on errors newer than 2007, such as #SPILL!.
    """
    if not data.startswith(b"PK"):
        return data, False
    edited, uncomputed = {}, 0
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(part.file_size for part in archive.infolist()) > MAX_UNZIPPED_BYTES:
            message = f"The workbook unpacks to over {MAX_UNZIPPED_BYTES >> 20} MB. Save it as CSV."
            raise Refusal("body_too_large", message)
        for part in (name for name in archive.namelist() if "worksheets/" in name):
            _check_size(sheet := archive.read(part))
            sheet, errors = _NEW_ERROR.subn(rb"\1#N/A", sheet) if b't="e"' in sheet else (sheet, 0)
            sheet, formulas = _BARE_FORMULA.subn(_AS_UNCOMPUTED, sheet) if b"<f" in sheet else (sheet, 0)
            if errors or formulas:
                edited[part], uncomputed = sheet, uncomputed + formulas
        if not edited:
            return data, False
        with zipfile.ZipFile(copy := io.BytesIO(), "w") as new:
            for part in dict.fromkeys(archive.namelist()):
                new.writestr(part, edited.get(part) or archive.read(part))
    return copy.getvalue(), uncomputed > 0


def _check_size(sheet: bytes) -> None:
    """The library holds every cell up to the last row and column, so one stray cell can ask for gigabytes."""
    last_row = _ROW.match(sheet, max(sheet.rfind(b"<row "), 0))
    letters = max(set(_WIDE_CELL.findall(sheet)), key=lambda found: (len(found), found), default=b"Z")
    width = sum((letter - ord("@")) * 26**at for at, letter in enumerate(letters[::-1]))
    if last_row and int(last_row[1]) * width > MAX_CELLS:
        found = f"A sheet reaches row {int(last_row[1]):,} and column {letters.decode()}"
        raise Refusal("body_too_large", f"{found}, over {MAX_CELLS:,} cells. Delete any stray cell there.")


def _choose_sheet(book: fastexcel.ExcelReader, wanted: str | None) -> tuple[str, list[Notice]]:
    names = book.sheet_names
    if wanted is not None and wanted not in names:
        raise Refusal("no_sheet", f"There is no sheet {quote(wanted)}. The sheets are {listing(names)}.")
    if wanted is not None or len(names) == 1:
        return wanted or names[0], []
    sheets = (book.load_sheet(name, header_row=None, dtypes="string") for name in names)
    sizes = {each.name: each.width * each.total_height for each in sheets if each.visible == "visible"}
    used = [name for name in sizes if sizes[name]]
    name = max(used, key=sizes.__getitem__, default=names[0])
    message = f"Read the sheet {quote(name)}, the largest of {listing(used)}. Pass --sheet for another."
    return name, [Notice("sheet", message)] if len(used) > 1 else []


def _read_sheet(book: fastexcel.ExcelReader, name: str, uncomputed: bool) -> Table:
    head = book.load_sheet(name, header_row=None, skip_rows=0, n_rows=layout.HEAD_ROWS, dtypes="string")
    rows = [[cell or "" for cell in row] for row in head.to_polars().rows()]
    if not any(map(filled, rows)):
        return Table({})
    shape = Shape.of(rows)
    header, first, index = layout.find_names(rows, shape)
    place = f"row {first + 1}"
    if not layout.is_header(header):
        raise layout.no_header(header, place)
    names = layout.column_names(header, rows[index + 1 :], place)
    if index + 1 == len(rows):
        return Table({})
    load = partial(book.load_sheet, name, header_row=None, skip_rows=index + 1, schema_sample_rows=None)
    clocks = [at for at in names if _are_clocks([row[at] for row in rows[index + 1 :]])]
    frame = load(dtypes=dict.fromkeys(clocks, "string") or None).to_polars()
    # The library gives a column one type, so cells of another take a second reading.
    read_as = cache(lambda dtype: load(dtypes=dtype).to_polars().get_columns())
    columns: dict[str, Column] = {}
    for at, title in names.items():
        column = frame.to_series(at)
        if at in clocks or column.dtype == pl.Duration:
            columns[title] = _clock_text(read_as("duration")[at]).fill_null(read_as("string")[at])
        elif column.dtype == pl.String and column.cast(float, strict=False).count():
            columns[title] = _with_numbers(column, read_as("float")[at], read_as("boolean")[at])
        else:
            columns[title] = _as_shown(column)
    table = Table(columns, range(index + 2, index + 2 + frame.height))
    if uncomputed:
        _refuse_uncomputed(table)
    table.notices = layout.title_notices(rows, first, place)
    heads = zip(*(as_list(column[: layout.HEAD_ROWS]) for column in columns.values()), strict=True)
    table.decimal = layout.decimal_mark([[c if isinstance(c, str) else "" for c in row] for row in heads])
    shape = Shape.of(rows[index + 1 :]).only(list(names))
    return without_foot(without_units(table, shape), shape)


def _refuse_uncomputed(table: Table) -> None:
    for name, column in table.columns.items():
        if _UNCOMPUTED in (cells := as_list(column)):
            reason = "the formula has no saved value. Open the workbook in a spreadsheet and save it again."
            raise table.refusal("unreadable", name, cells.index(_UNCOMPUTED), reason)


def _are_clocks(cells: list[str]) -> bool:
    """The library shows times of day and durations as instants, counted from the workbook's first day."""
    instants = {cell for cell in cells if _INSTANT.match(cell)} - {"1900-01-01 00:00:00"}
    return bool(instants) and (max(instants) < "1901" or all(cell[:10] == "1904-01-01" for cell in instants))


def _clock_text(durations: pl.Series) -> pl.Series:
    """As a CSV file of the sheet would have them: 14:30, or 36:00:15."""
    seconds = (durations.dt.total_milliseconds() / 1000).round().cast(pl.Int64)
    size = seconds.abs()
    text = (size // 3600).cast(pl.String)
    for part in (size // 60 % 60, size % 60)[: 2 if (size % 60 > 0).any() else 1]:
        text += ":" + part.cast(pl.String).str.zfill(2)
    return ("-" + text).zip_with((seconds < 0).fill_null(False), text)


def _with_numbers(texts: pl.Series, numbers: pl.Series, truths: pl.Series) -> Column:
    """Real numbers among text, with all their digits. Text that spells a number has no truth value."""
    real = texts.cast(float, strict=False).is_not_null() & truths.is_not_null()
    if not real.any():
        return texts
    return [
        (int(number) if number.is_integer() else number) if is_real else text
        for text, number, is_real in zip(texts, numbers, real, strict=True)
    ]


def _as_shown(column: pl.Series) -> pl.Series:
    """A workbook has only floats and instants, so give back the integers and dates that its cells show."""
    if column.dtype == pl.Datetime and (column.dt.time() == datetime.time()).all():
        return column.dt.date()
    if column.dtype == pl.Float64 and ((column == column.round()) & (column.abs() < 2**53)).all():
        return column.cast(pl.Int64)
    return column


def write(tables: Iterable[Table], sink: IO[bytes]) -> None:
    import xlsxwriter

    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"constant_memory": True}) as book:
        sheet, count = book.add_worksheet(), 0
        styles: dict[type, Any] = {
            datetime.date: book.add_format({"num_format": "yyyy-mm-dd"}),
            datetime.datetime: book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"}),
        }
        sheet.freeze_panes(1, 0)
        for table in tables:
            if count + len(table) >= MAX_ROWS:
                raise Refusal(
                    "bad_output", f"A sheet holds {MAX_ROWS - 1:,} rows. Write CSV or Parquet instead."
                )
            if not count:
                for position, name in enumerate(table.columns):
                    sheet.set_column(position, position, min(max(len(name) + 2, 12), 40))
                    sheet.write_string(0, position, name)
            for row in to_frame(table, flat=True).iter_rows():
                count += 1
                for position, value in enumerate(row):
                    _write_cell(sheet, count, position, value, styles)
    sink.write(buffer.getbuffer())


def _write_cell(sheet: Any, row: int, position: int, value: Any, styles: dict[type, Any]) -> None:
    """Text is written as text, so that `=1+1` is never a formula."""
    if value is None:
        return
    if isinstance(value, bool):
        sheet.write_boolean(row, position, value)
    # A cell keeps 15 digits, which would round a long id.
    elif (isinstance(value, float) and math.isfinite(value)) or (
        isinstance(value, int) and abs(value) < 10**15
    ):
        sheet.write_number(row, position, value)
    elif type(value) in styles and value.year > 1900 and getattr(value, "tzinfo", None) is None:
        sheet.write_datetime(row, position, value, styles[type(value)])
    elif len(text := str(value)) <= MAX_CELL_CHARACTERS:
        sheet.write_string(row, position, text)
    else:
        raise Refusal("bad_output", f"{quote(text)} is too long for a cell. Write CSV or Parquet instead.")
