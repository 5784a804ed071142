"""Writing a file so that it is either whole or as it was before."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from giveortake.errors import Refusal
from giveortake.formats.registry import BY_SUFFIX
from giveortake.formats.table import quote

_PICKLE_START = b"\x80"


@contextmanager
def atomic(path: str | Path) -> Iterator[IO[bytes]]:
    """A file to write to, which replaces `path` only if the block succeeds."""
    if Path(path).exists() and not Path(path).is_file():
        # A device or a pipe, such as /dev/null, must not be replaced.
        with Path(path).open("wb") as device:
            yield device
        return
    target = Path(path).resolve()
    draft = target.with_name(f".{target.name[:40]}.{secrets.token_hex(4)}.part")
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        if error.filename in (None, str(draft)):
            error.filename = str(path)
        raise
    finally:
        draft.unlink(missing_ok=True)


def check_output(path: str | Path | None, *inputs: str | Path | None) -> None:
    """Refuse, before any work is done, an output that cannot be written or that is one of the inputs."""
    if path is None or str(path) == "-":
        return
    target, shown = Path(path), quote(path, 200)
    if target.is_dir():
        raise Refusal("bad_output", f"{shown} is a folder. Name a file to write.")
    if target.exists() and not target.is_file():
        return
    folder = target.resolve().parent
    if not folder.is_dir():
        raise Refusal("bad_output", f"Cannot write {shown}: its folder does not exist. Create it first.")
    if not os.access(folder, os.W_OK) or (target.exists() and not os.access(target, os.W_OK)):
        raise Refusal("bad_output", f"Cannot write {shown}: permission denied. Choose another place.")
    for given in inputs:
        source = Path("/dev/stdin" if str(given) == "-" else given or "")
        same = source.exists() and target.exists() and source.samefile(target)
        if given is not None and source.is_dir() and folder.is_relative_to(source.resolve()):
            raise Refusal("bad_output", f"{shown} is inside the input folder. Write to another place.")
        if given is not None and (same or source.resolve() == target.resolve()):
            raise Refusal("bad_output", f"{shown} is also an input. Write to another file.")


def check_bundle_output(path: str | Path | None, *inputs: str | Path | None) -> None:
    check_output(path, *inputs)
    _check_kind(path, "bundle", ".joblib", _PICKLE_START)


def check_report_output(path: str | Path | None, *inputs: str | Path | None) -> None:
    check_output(path, *inputs)
    _check_kind(path, "report", ".html", b"<!doctype html")


def _check_kind(path: str | Path | None, kind: str, ending: str, start: bytes) -> None:
    """Refuse a name that promises a table, and an existing file of another kind."""
    if path is None or (target := Path(path)).suffix.lower() == ending:
        return
    fix = f"Name the {kind} with the ending {ending}."
    if target.suffix.lower() in BY_SUFFIX:
        raise Refusal("bad_output", f"{quote(path, 200)} is named like a table, but would be a {kind}. {fix}")
    if target.is_file():
        with target.open("rb") as file:
            if file.read(len(start)).lower() not in (start, b""):
                raise Refusal("bad_output", f"{quote(path, 200)} exists, and is not a {kind}. {fix}")
