"""A folder of Parquet files, as Spark, Dask and data warehouses write one table."""

import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

import polars as pl

from giveortake.errors import Notice, Refusal
from giveortake.formats.lakehouse import current_files
from giveortake.formats.names import listing
from giveortake.formats.options import ReadOptions
from giveortake.formats.registry import PARQUET
from giveortake.formats.table import Table, quote

_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"


def read_folder(folder: Path, options: ReadOptions) -> Iterator[Table]:
    """The parts in the order of their names. A subfolder named `region=north` adds that column."""
    files = [path.relative_to(folder) for path in current_files(folder)]
    files = [path for path in files if not any(name.startswith((".", "_")) for name in path.parts)]
    parts = sorted((path for path in files if path.suffix.lower() in PARQUET.suffixes), key=_natural)
    if not parts:
        raise Refusal("no_file", f"The folder {quote(folder, 200)} has no .parquet files. Name a file in it.")
    if others := sorted(map(str, set(files) - set(parts))):
        yield Table({}, notices=[Notice("skipped_files", f"Skipped {listing(others)}: not Parquet.")])
    for part in parts:
        pairs = (name.split("=", 1) for name in part.parts[:-1] if "=" in name)
        partition = {
            unquote(key): None if value == _NULL_PARTITION else unquote(value) for key, value in pairs
        }
        start = 0
        try:
            with (folder / part).open("rb") as stream:
                for table in PARQUET.read(stream, options):
                    table.numbers, table.origin = range(start, start + len(table)), str(part)
                    for name, value in partition.items():
                        table.columns.setdefault(
                            name, pl.repeat(value, len(table), dtype=pl.String, eager=True)
                        )
                    start += len(table)
                    yield table
        except Refusal as refusal:
            raise Refusal(refusal.code, f"{quote(part, 200)}: {refusal}") from None


def _natural(path: Path) -> list[str]:
    """part.2 comes before part.10."""
    return [re.sub(r"\d+", lambda digits: digits[0].zfill(20), name) for name in path.parts]
