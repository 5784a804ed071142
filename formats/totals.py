"""The rows of totals that reports put under their data, which must not be learned from."""

import re
from typing import Any

from formats.problems import Notice
from formats.table import Table, as_list, quote

_TOTAL = re.compile(
    r"((grand|sub|overall)[ -]?)?(totals?|sum|average|summe|gesamt|totale|totaal|totalt|suma|合計|合计|总计)\s*:?",
    re.I,
)
LAST_ROWS = 3


def without_totals(table: Table) -> Table:
    size = len(table)
    last = range(max(size - LAST_ROWS, 2), size)
    totals = {}
    for row in reversed(last):
        cells = [(name, table.cell(name, row)) for name in table.columns]
        name, label = next(((name, cell) for name, cell in cells if cell not in (None, "")), ("", None))
        # A label that also stands among the data is a category.
        if not _is_total(label) or label in as_list(table.columns[name][: last.start]):
            break
        totals[row] = label
    if not totals:
        return table
    first = min(totals)
    kept = table.take(range(first))
    message = f"Left out {table.place(first)} ({quote(totals[first])}) and any below it: totals are not data."
    kept.notices.append(Notice("total_row", message))
    return kept


def _is_total(cell: Any) -> bool:
    return isinstance(cell, str) and _TOTAL.fullmatch(cell.strip()) is not None
