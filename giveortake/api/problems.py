"""Refusals and notices as Python's own exceptions and warnings."""

import inspect
import warnings
from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

from giveortake.errors import GiveOrTakeError, GiveOrTakeWarning, Notice, Refusal

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

# These only state a default that was applied. A model's summary shows them, and Python does not warn.
INFORMATIONAL = frozenset({"floor"})


def public(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Marks an entry point of the API, which raises every refusal as a `GiveOrTakeError`."""

    @wraps(function)
    def call(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        try:
            return function(*args, **kwargs)
        except Refusal as refusal:
            raise GiveOrTakeError(refusal.code, refusal.message, refusal.column, refusal.row) from None

    return call


def warn(*notices: Notice) -> None:
    """The warnings point at the first line of code outside this package."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").startswith("giveortake."):
        frame, level = frame.f_back, level + 1
    for notice in notices:
        if notice.code not in INFORMATIONAL:
            warnings.warn(GiveOrTakeWarning(notice.code, notice.message, notice.column), stacklevel=level)
