"""What pandas stores in Parquet and Arrow beside plain columns: its index, and periods."""

import json
import re
from collections.abc import Iterable, Iterator

import numpy as np
import polars as pl

from giveortake.errors import Refusal
from giveortake.formats.table import Table, quote

UNNAMED_INDEX = re.compile(r"__index_level_\d+__|__null_dask_index__")
_WEEK_ENDS = ("SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT")
# The numpy unit that a period of each frequency counts in.
_UNITS = {"Y": "Y", "A": "Y", "M": "M", "D": "D", "h": "h", "H": "h", "min": "m", "T": "m", "S": "s"}


def with_index(tables: Iterable[Table], metadata: str, rows: int | None = None) -> Iterator[Table]:
    """An index with a name is a column. One without is dropped, unless it holds times: that is `index`.

    `rows` is the file's length, if known. A stored range of another length belongs to another table.
    """
    counted = _named_range(metadata)
    if counted and rows not in (None, len(counted[1])):
        counted = None
    start = 0
    for table in tables:
        size = len(table)
        for name in list(filter(UNNAMED_INDEX.fullmatch, table.columns)):
            index = table.columns.pop(name)
            if index.dtype.is_temporal() or _is_period(metadata, name):
                table.columns.setdefault("index", index)
        if counted and len(part := counted[1][start : start + size]) == size:
            table.columns.setdefault(counted[0], pl.Series(np.arange(part.start, part.stop, part.step)))
        start += size
        yield table


def _named_range(metadata: str) -> tuple[str, range] | None:
    """Pandas stores an index that counts in even steps only as its start, stop and step."""
    try:
        (index,) = json.loads(metadata)["index_columns"]
        name, steps = index["name"], range(index["start"], index["stop"], index["step"])
    except (ValueError, TypeError, KeyError, RecursionError):
        return None
    fits = max(abs(steps.start), abs(steps.stop), abs(steps.step)) < 2**61
    return (str(name), steps) if name is not None and fits else None


def _is_period(metadata: str, name: str) -> bool:
    return re.search(rf'"field_name": "{name}"[^}}]*"numpy_type": "period', metadata) is not None


def period_text(ordinals: pl.Series, metadata: str, name: str) -> pl.Series:
    """Periods as text that names the same time as pandas' own. `metadata` is such as {"freq": "Q-DEC"}."""
    frequency = re.search(r'"\d*([A-Za-z]+)(?:-([A-Z]{3}))?"\s*\}', metadata)
    unit, end = frequency.groups() if frequency else ("", None)
    counts = ordinals.fill_null(0).to_numpy()
    if unit == "Q":
        texts = np.char.add(np.char.add((1970 + counts // 4).astype(str), "Q"), (counts % 4 + 1).astype(str))
    elif unit == "W" and end in _WEEK_ENDS:
        texts = (7 * counts + _WEEK_ENDS.index(end) - 10).astype("datetime64[D]").astype(str)
    elif unit == "B":
        texts = ((counts + 3) // 5 * 7 + (counts + 3) % 5 - 3).astype("datetime64[D]").astype(str)
    elif unit in (*_UNITS, "s", "ms", "us", "ns"):
        times = counts.astype(f"datetime64[{_UNITS.get(unit, unit)}]")
        texts = (times.astype("datetime64[m]") if unit in "hH" else times).astype(str)
    else:
        message = f"Column {quote(name)} holds periods of an unknown length. Save them as dates."
        raise Refusal("unreadable", message, name)
    return pl.Series(texts).set(ordinals.is_null(), None)
