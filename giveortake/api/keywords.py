"""A function's keywords as the settings or the query that they stand for, with their types checked."""

import math
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import fields
from functools import cache
from typing import Any, TypeVar, get_origin, get_type_hints

import msgspec

from giveortake.errors import Refusal
from giveortake.formats.table import quote

Options = TypeVar("Options")
Names = str | Sequence[str]  # one column, or several


def from_keywords(kind: type[Options], keywords: Mapping[str, Any]) -> Options:
    """The dataclass `kind`, from those of the keywords that are its fields. None leaves a field's default."""
    key: Any = kind
    given = {
        name: _plain(value, is_repeatable)
        for name, is_repeatable in _fields(key).items()
        if (value := keywords.get(name)) is not None
    }
    if given.get("floor") == "none":
        given["floor"] = -math.inf
    try:
        return msgspec.convert(given, kind)
    except msgspec.ValidationError as error:
        found = re.fullmatch(r"(.*) - at `\$\.(\w+).*", str(error))
        if not found:
            raise Refusal("bad_option", f"{error}.") from None
        shown = quote(keywords[found[2]])
        raise Refusal("bad_option", f"`{found[2]}` cannot be {shown}. {found[1]}.") from None


def named_columns(*values: Any) -> Iterator[str]:
    """Every text among these settings. The names of the columns that they mention are among them."""
    for value in values:
        if isinstance(value, str):
            yield value
        elif isinstance(value, list | tuple):
            yield from named_columns(*value)


def check_jobs(jobs: int | None) -> None:
    if jobs is not None and (not hasattr(jobs, "__index__") or jobs < 1):
        raise Refusal("bad_option", f"`jobs` is 1 or more, or None for all cores, but got {quote(jobs)}.")


@cache
def _fields(kind: Any) -> dict[str, bool]:
    hints = get_type_hints(kind)
    return {field.name: get_origin(hints[field.name]) is tuple for field in fields(kind)}


def _plain(value: Any, is_repeatable: bool = False) -> Any:
    """numpy's and pandas' values become Python's. One value will do for a repeatable option."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, os.PathLike):
        value = os.fspath(value)
    if isinstance(value, list | tuple | range):
        return [_plain(item) for item in value]
    return [value] if is_repeatable else value
