"""One JSON object a line on standard error. Nothing that a client sent goes into one, but its request id."""

import faulthandler
import logging
import os
import traceback
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

import msgspec

STANDARD_ERROR = 2
_descriptor = STANDARD_ERROR


def log(level: str, event: str, **fields: Any) -> None:
    line = msgspec.json.encode({"time": datetime.now(UTC), "level": level, "event": event, **fields})
    # One write, so that workers' lines never interleave. A full log disk must not fail requests.
    with suppress(OSError):
        os.write(_descriptor, line + b"\n")


def reserve_standard_error() -> None:
    """From now on only the log, and the stack of a crash, reach standard error.

    Libraries print there too, and may quote a request: polars does when a damaged file makes it panic.
    """
    global _descriptor
    _descriptor = os.dup(STANDARD_ERROR)
    faulthandler.enable(_descriptor)
    discard = os.open(os.devnull, os.O_WRONLY)
    os.dup2(discard, STANDARD_ERROR)
    os.close(discard)


def printable(text: object) -> str:
    """A file's name can hold bytes that are not text, which JSON cannot carry."""
    return str(text).encode(errors="replace").decode()


def trace(error: BaseException) -> dict[str, Any]:
    """Where an exception came from, without its message, which may quote a feature's value."""
    frames = traceback.extract_tb(error.__traceback__)
    return {"exception": type(error).__name__, "trace": [f"{f.filename}:{f.lineno} {f.name}" for f in frames]}


def log_warning(message: object, category: type[Warning], filename: str, lineno: int, *_: Any) -> None:
    """In place of `warnings.showwarning`, and like `trace` without the message."""
    log("warning", "python_warning", category=category.__name__, at=f"{filename}:{lineno}")


class JsonHandler(logging.Handler):
    """Puts the records of gunicorn and other libraries into the same form."""

    def emit(self, record: logging.LogRecord) -> None:
        error = record.exc_info[1] if record.exc_info else None
        fields = trace(error) if error else {}
        # Only gunicorn is known to log nothing of a request. Other records go without their arguments.
        message = record.getMessage() if record.name == "gunicorn.error" else record.msg
        log(record.levelname.lower(), "server", message=printable(message), **fields)
