"""The one file inside a gzip or zip archive."""

import gzip
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import PurePosixPath
from typing import IO, cast

from giveortake.errors import Refusal
from giveortake.formats.names import listing

GZIP, ZIP = b"\x1f\x8b", b"PK\x03\x04"
# Workbooks are zip archives too, and have one of these.
_WORKBOOK_PARTS = {"[Content_Types].xml", "mimetype"}
_DAMAGE = (gzip.BadGzipFile, zipfile.BadZipFile, EOFError, zlib.error, RuntimeError)


def is_archive(head: bytes, stream: IO[bytes]) -> bool:
    if not head.startswith(ZIP):
        return head.startswith(GZIP)
    start = stream.tell()
    try:
        with zipfile.ZipFile(stream) as archive:
            return _WORKBOOK_PARTS.isdisjoint(archive.namelist())
    except (*_DAMAGE, ValueError):
        return False
    finally:
        stream.seek(start)


@contextmanager
def unpacked(head: bytes, stream: IO[bytes], wanted: str | None) -> Iterator[IO[bytes]]:
    """`wanted` chooses among the files of a zip archive that has several."""
    try:
        if head.startswith(GZIP):
            with gzip.open(stream) as file:
                yield cast(IO[bytes], file)
        else:
            with zipfile.ZipFile(stream) as archive, archive.open(_choose(archive, wanted)) as member:
                yield member
    except _DAMAGE as error:
        raise Refusal("unreadable", f"The archive is locked, damaged or cut short: {error}.") from None


def _choose(archive: zipfile.ZipFile, wanted: str | None) -> str:
    files = [part.filename for part in archive.infolist() if not part.is_dir()]
    # macOS adds hidden files of its own.
    files = [name for name in files if not PurePosixPath(name).name.startswith(".")]
    if len(files) == 1:
        return files[0]
    if wanted not in files:
        raise Refusal("no_sheet", f"The zip archive holds {listing(files)}. Name one of them with --sheet.")
    return wanted
