"""One JSON object a line on standard error. Nothing that a request's body held goes into one."""

import logging
import os
import sys
import traceback
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

import msgspec


def log(level: str, event: str, **fields: Any) -> None:
    line = msgspec.json.encode({"time": datetime.now(UTC), "level": level, "event": event, **fields})
    # One write, so that workers' lines never interleave. A full log disk must not fail requests.
    with suppress(OSError):
        os.write(sys.stderr.fileno(), line + b"\n")


def printable(text: object) -> str:
    """A file's name can hold bytes that are not text, which JSON cannot carry."""
    return str(text).encode(errors="replace").decode()


def trace(error: BaseException) -> dict[str, Any]:
    """Where an exception came from, without its message, which may quote a feature's value."""
    frames = traceback.extract_tb(error.__traceback__)
    return {"exception": type(error).__name__, "trace": [f"{f.filename}:{f.lineno} {f.name}" for f in frames]}


class JsonHandler(logging.Handler):
    """Puts gunicorn's and other libraries' records into the same form."""

    def emit(self, record: logging.LogRecord) -> None:
        error = record.exc_info[1] if record.exc_info else None
        fields = trace(error) if error else {}
        log(record.levelname.lower(), "server", message=printable(record.getMessage()), **fields)
