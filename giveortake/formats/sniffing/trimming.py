"""Rows that must not be learned from: units under the names, and totals and notes at the foot."""

import re
from itertools import pairwise
from typing import Any

from giveortake.errors import Notice
from giveortake.formats.sniffing.layout import NOTE, is_word
from giveortake.formats.table import Table, as_list, quote

_TOTAL = re.compile(
    r"((grand|sub|overall|gesamt|eind)[ -]?)?"
    r"(totals?|sum|average|summe|gesamt|insgesamt|(?<=gesamt)ergebnis|totale|totaal|totalt|suma|合計|合计|总计)"
    r"( g[eé]n[eé]ral| geral| complessivo)?\s*(:|\(.*\))?",
    re.I,
)
_SUBTOTAL = re.compile(r"sub[ -]?total|sous-total|zwischensumme", re.I)
# Excel names a subtotal after the group above it.
_GROUP_TOTALS = ("{} total", "total {}", "{} subtotal", "{} ergebnis", "{} summe", "{} totale", "totaal {}")
# Survey tools put up to two rows of questions and ids under the names.
FIRST_ROWS = 2
LAST_ROWS = 8
SAMPLE_ROWS = 20


def trim(table: Table) -> Table:
    table = _without_subtotals(table)
    start, stop, notices = _first_data_row(table), len(table), []
    if start:
        message = f"Left out {_rows(table, 0, start)} under the column names: units or captions are not data."
        notices.append(Notice("caption_rows", message))
    label = None
    for row in range(stop - 1, max(start + 2, stop - LAST_ROWS) - 1, -1):
        cells = {name: text for name in table.columns if (text := _text(table.cell(name, row)))}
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
    """Rows are captions while they have words, and no values, above all the columns of numbers and dates."""
    heads = [[_text(cell) for cell in as_list(column[:SAMPLE_ROWS])] for column in table.columns.values()]
    valued = [
        head
        for head in heads
        if sum(map(_has_value, head[FIRST_ROWS:])) >= 3 and not any(map(is_word, head[FIRST_ROWS:]))
    ]
    if len(valued) < 2:
        return 0
    for row in range(FIRST_ROWS):
        cells = [head[row] for head in valued]
        if any(map(_has_value, cells)) or not any(map(is_word, cells)):
            return row
    return FIRST_ROWS


def _foot_label(table: Table, row: int, cells: dict[str, str]) -> str | None:
    """The text that marks this row as a total or a note, if it is one."""
    name, label = next(iter(cells.items()), ("", ""))
    if len(cells) == 1 < len(table.columns) and NOTE.match(label):
        return label
    if not _TOTAL.fullmatch(label):
        return None
    # A label that also stands among the data is a category.
    return None if label in map(_text, as_list(table.columns[name][: row - LAST_ROWS // 2])) else label


def _has_value(text: str) -> bool:
    return any(map(str.isdigit, text)) and not is_word(text)


def _text(cell: Any) -> str:
    return "" if cell is None else str(cell).strip()
