"""A job says how large it is before it does the work, so that a caller with limited means can refuse it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass


@dataclass(frozen=True)
class JobSize:
    """`subject` completes "The request has ...". The figures are estimates, but for `answer_rows`."""

    subject: str
    values: int  # read or computed
    memory: int = 0  # bytes held at once
    answer_rows: int = 0
    answer_text: int = 0  # bytes of the user's own text that the answer repeats


_check: ContextVar[Callable[[JobSize], None] | None] = ContextVar("check", default=None)


def announce(size: JobSize) -> None:
    """Raises whatever the check of `checking_sizes` does. Outside such a block it does nothing."""
    if check := _check.get():
        check(size)


@contextmanager
def checking_sizes(check: Callable[[JobSize], None]) -> Iterator[None]:
    token = _check.set(check)
    try:
        yield
    finally:
        _check.reset(token)
