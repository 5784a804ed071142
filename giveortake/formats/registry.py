"""The formats. Each is a module with `read(stream, options)` and `write(tables, sink)`, loaded on use."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from importlib import import_module
from typing import IO

from giveortake.formats.options import ReadOptions
from giveortake.formats.table import Table


@dataclass(frozen=True)
class Format:
    name: str
    module: str
    suffixes: tuple[str, ...]
    media_types: tuple[str, ...]
    # What such a file starts with.
    signatures: tuple[bytes, ...] = ()
    write_options: dict[str, object] = field(default_factory=dict, hash=False)

    @property
    def media_type(self) -> str:
        return self.media_types[0]

    def read(self, stream: IO[bytes], options: ReadOptions) -> Iterator[Table]:
        yield from import_module(f"giveortake.formats.codecs.{self.module}").read(stream, options)

    def write(self, tables: Iterable[Table], sink: IO[bytes], raw_text: bool = False) -> None:
        """`raw_text` leaves text that a spreadsheet would run unescaped. Only CSV and TSV escape it."""
        options = self.write_options | ({"raw_text": raw_text} if self.module == "delimited" else {})
        import_module(f"giveortake.formats.codecs.{self.module}").write(tables, sink, **options)


_APACHE = "application/vnd.apache."
_EXCEL = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"

CSV = Format("CSV", "delimited", (".csv", ".txt"), ("text/csv",))
JSON = Format("JSON", "json_records", (".json",), ("application/json",))
PARQUET = Format("Parquet", "parquet", (".parquet", ".pq"), (_APACHE + "parquet",), (b"PAR1",))
FORMATS = (
    CSV,
    Format("TSV", "delimited", (".tsv", ".tab"), ("text/tab-separated-values",), (), {"separator": "\t"}),
    JSON,
    Format(
        "JSON Lines",
        "json_records",
        (".jsonl", ".ndjson"),
        ("application/x-ndjson", "application/jsonlines", "application/jsonl"),
        (),
        {"lines": True},
    ),
    PARQUET,
    Format("Arrow", "arrow_stream", (".arrows",), (_APACHE + "arrow.stream",), (b"\xff\xff\xff\xff",)),
    Format("Arrow", "arrow_file", (".arrow", ".feather", ".ipc"), (_APACHE + "arrow.file",), (b"ARROW1",)),
    Format("Excel", "excel", (".xlsx",), (_EXCEL,), (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")),
)
BY_SUFFIX = {suffix: each for each in FORMATS for suffix in each.suffixes}
BY_MEDIA_TYPE = {media_type: each for each in FORMATS for media_type in each.media_types}
