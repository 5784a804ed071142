"""Rows that must not be learned from: empty ones, units under the names, and totals."""

import re
from itertools import pairwise
from typing import Any

from giveortake.errors import Notice
from giveortake.formats.sniffing.foot import empty_row_notice
from giveortake.formats.sniffing.shape import Row, Shape, is_marked, is_value, is_word
from giveortake.formats.table import Table, as_list, empty_rows, quote

_TOTAL = re.compile(
    r"((grand|sub|overall|gesamt|eind)[ -]?)?"
    r"(totals?|sum|average|summe|gesamt|insgesamt|(?<=gesamt)ergebnis|totale|totaal|totalt|suma|合計|合计|总计)"
    r"( g[eé]n[eé]ral| geral| complessivo)?\s*(:|\(.*\))?",
    re.I,
)
_SUBTOTAL = re.compile(r"sub[ -]?total|sous-total|zwischensumme", re.I)
# Excel names a subtotal after the group above it.
_GROUP_TOTALS = ("{} total", "total {}", "{} subtotal", "{} ergebnis", "{} summe", "{} totale", "totaal {}")
# Statistics offices put this many rows of codes, units and release dates under the names.
MAX_CAPTION_ROWS = 20
LAST_ROWS = 8
SAMPLE_ROWS = 40


def trim(table: Table) -> Table:
    table = _without_subtotals(_without_empty_rows(table))
    start, stop = _first_data_row(table), len(table)
    notices = [_caption_notice(table, start)] if start else []
    label = None
    for row in range(stop - 1, max(start + 2, stop - LAST_ROWS) - 1, -1):
        cells = {name: text for name in table.columns if (text := _text(table.cell(name, row)))}
        if row in table.faults:
            break
        if found := _foot_label(table, row, cells):
            stop, label = row, found
        # A lone remark goes only if a total or a note stands above it.
        elif not (len(cells) == 1 < len(table.columns) and is_word(*cells.values())):
            break
    if label:
        message = (
            f"Left out {_rows(table, stop, len(table))} ({quote(label)}): totals and notes are not data."
        )
        notices.append(Notice("total_row", message))
    if not notices:
        return table
    kept = table.take(range(start, stop))
    kept.notices += notices
    return kept


def without_units(table: Table, shape: Shape) -> Table:
    """For rows that each need an answer: only a first row that cannot be a damaged one is left out.

    It has no value, leaves the first column blank, and has words only where the others have numbers.
    """
    if len(table) < 2 or len(table.columns) < 2 or _text(table.cell(next(iter(table.columns)), 0)):
        return table
    cells = [_text(table.cell(name, 0)) for name in table.columns]
    words = {position for position, cell in enumerate(cells) if is_word(cell)}
    if any(map(is_value, cells)) or not words or words - set(shape.valued) or not _first_data_row(table):
        return table
    kept = table.take(range(1, len(table)))
    kept.notices.append(_caption_notice(table, 1))
    return kept


def _caption_notice(table: Table, count: int) -> Notice:
    message = f"Left out {_rows(table, 0, count)} under the column names: units or captions are not data."
    return Notice("caption_rows", message)


def _without_empty_rows(table: Table) -> Table:
    empty = set(empty_rows(table)) - table.faults.keys() if len(table.columns) > 1 else set()
    if not empty or len(empty) == len(table):
        return table
    kept = table.take([row for row in range(len(table)) if row not in empty])
    kept.notices = [notice for notice in kept.notices if notice.code != "empty_rows"]
    kept.notices.append(empty_row_notice(table.place(min(empty))))
    return kept


def _without_subtotals(table: Table) -> Table:
    """A table with subtotals ends in one, so only a column whose foot shows one is searched."""
    rows: set[int] = set()
    for column in table.columns.values():
        if _subtotals(as_list(column[-LAST_ROWS:])):
            rows.update(_subtotals(as_list(column)))
    if not rows:
        return table
    kept = table.take([row for row in range(len(table)) if row not in rows])
    message = (
        f"Left out {len(rows):,} rows of subtotals, first {table.place(min(rows))}: totals are not data."
    )
    kept.notices.append(Notice("subtotal_rows", message))
    return kept


def _subtotals(cells: list[Any]) -> list[int]:
    texts = [(row, text) for row, cell in enumerate(cells) if (text := _text(cell).casefold())]
    return [
        row
        for (_, above), (row, text) in pairwise(texts)
        if _SUBTOTAL.fullmatch(text) or any(text == form.format(above) for form in _GROUP_TOTALS)
    ]


def _rows(table: Table, start: int, stop: int) -> str:
    return table.place(start) + (f" to {table.number(stop - 1)}" if stop - start > 1 else "")


def _first_data_row(table: Table) -> int:
    """Captions have words, and nothing like the values below, in the columns of numbers and dates."""
    heads = (
        map(_text, as_list(column[: MAX_CAPTION_ROWS + SAMPLE_ROWS])) for column in table.columns.values()
    )
    rows = list(zip(*heads, strict=True))
    if not rows or not (any(map(is_word, rows[0])) or _is_only_marks(rows[0])):
        return 0
    valued = Shape.of(rows)
    first = next((at for at, row in enumerate(rows[: MAX_CAPTION_ROWS + 1]) if valued.agrees(row)), 0)
    if not first or len(rows) - first < 3:
        return 0
    shape, start = Shape.of(rows[first:]), 0
    for at, row in enumerate(rows[:first]):
        words = [position for position in shape.valued if is_word(row[position])]
        values = [position for position in shape.valued if is_value(row[position])]
        labels = (position for position, cell in enumerate(row) if cell and position not in shape.valued)
        if any(row[position] in shape.column(position) for position in labels):
            break
        # One word among numbers may be a mistake in a row of data, which is for training to point out.
        is_unlike = len(shape.valued) > 1 and words and not any(shape.resembles(p, row[p]) for p in values)
        is_note = (is_marked(row[0]) or row[0].endswith(":")) and not shape.resembles(0, row[0])
        if is_note or _is_only_marks(row) or (is_unlike and (not values or words[0] == 0)):
            start = at + 1
        elif len(values) > 1 or (values and words[:1] != [0]):
            break
    return start


def _is_only_marks(row: Row) -> bool:
    """Such as a rule under the names, or units like $ and %."""
    return any(row) and not any(character.isalnum() for cell in row for character in cell)


def _foot_label(table: Table, row: int, cells: dict[str, str]) -> str | None:
    """The text that marks this row as a total or a note, if it is one."""
    name, label = next(iter(cells.items()), ("", ""))
    if len(cells) == 1 < len(table.columns) and is_marked(label):
        return label
    if not _TOTAL.fullmatch(label):
        return None
    # A label that also stands among the data is a category.
    return None if label in map(_text, as_list(table.columns[name][: row - LAST_ROWS // 2])) else label


def _text(cell: Any) -> str:
    return "" if cell is None else str(cell).strip()
