"""Tables to a file, standard output or any binary stream, batch by batch."""

import sys
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import IO

from giveortake.errors import Refusal
from giveortake.formats.atomic import atomic
from giveortake.formats.registry import BY_MEDIA_TYPE, BY_SUFFIX, CSV, Format
from giveortake.formats.table import Column, Table, quote


def result_table(
    columns: Mapping[str, Column], errors: Mapping[int, str] | None = None, keep: Collection[str] = ()
) -> Table:
    """An answer, ready to write. With `errors`, those rows are emptied and an `error` column says why."""
    if errors is None:
        return Table(dict(columns))
    import polars as pl

    table, rows = Table(dict(columns)), sorted(errors)
    reasons = pl.repeat(None, len(table), dtype=pl.String, eager=True)
    if rows:
        reasons = reasons.scatter(rows, [errors[row] for row in rows])
        for name in columns.keys() - keep:
            table.columns[name] = pl.Series(columns[name]).scatter(rows, None)
    table.columns["error"] = reasons
    return table


def write_tables(
    tables: Iterable[Table], sink: IO[bytes], media_type: str = CSV.media_type, raw_text: bool = False
) -> None:
    """Write one or more tables with the same columns as a single file."""
    BY_MEDIA_TYPE[media_type].write(tables, sink, raw_text)


def save_tables(tables: Iterable[Table], path: str | Path | None, raw_text: bool = False) -> None:
    """Write atomically, in the format that the path's ending names. No path means CSV on standard output."""
    if path is None or str(path) == "-":
        CSV.write(tables, sys.stdout.buffer, raw_text)
        sys.stdout.buffer.flush()
        return
    chosen = output_format(path)
    with atomic(path) as file:
        chosen.write(tables, file, raw_text)


def output_format(path: str | Path | None) -> Format:
    suffix = Path(path or "").suffix.lower()
    if suffix and suffix not in BY_SUFFIX:
        endings = ", ".join(dict.fromkeys(each.suffixes[0] for each in BY_SUFFIX.values()))
        raise Refusal(
            "bad_output", f"Cannot write a {quote(suffix)} file. End the name with one of {endings}."
        )
    return BY_SUFFIX.get(suffix, CSV)
