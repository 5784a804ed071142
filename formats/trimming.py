"""Rows that must not be learned from: units under the names, and totals and notes at the foot."""

import re
from typing import Any

from formats.layout import NOTE, is_word
from formats.problems import Notice
from formats.table import Table, as_list, quote

_TOTAL = re.compile(
    r"((grand|sub|overall)[ -]?)?(totals?|sum|average|summe|gesamt|totale|totaal|totalt|suma|合計|合计|总计)"
    r"\s*(:|\(.*\))?",
    re.I,
)
# Survey tools put up to two rows of questions and ids under the names.
FIRST_ROWS = 2
LAST_ROWS = 8
SAMPLE_ROWS = 20


def trim(table: Table) -> Table:
    start, stop, notices = _first_data_row(table), len(table), []
    if start:
        message = f"Left out {_rows(table, 0, start)} under the column names: units or captions are not data."
        notices.append(Notice("caption_rows", message))
    label = None
    while stop > max(start + 2, len(table) - LAST_ROWS) and (found := _foot_label(table, stop - 1)):
        stop, label = stop - 1, found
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


def _foot_label(table: Table, row: int) -> str | None:
    """The text that marks this row as a total or a note, if it is one."""
    cells = {name: text for name in table.columns if (text := _text(table.cell(name, row)))}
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
