"""The columns of a table that are copied into its answer."""

from collections.abc import Iterable

from giveortake.errors import Refusal
from giveortake.formats.names import find_column, fold
from giveortake.formats.table import Column, Table, quote
from giveortake.models.query import Query

RENAMED_PREFIX = "input_"


def kept_columns(table: Table, query: Query, results: Iterable[str]) -> dict[str, Column]:
    """A column that has a result's name is refused if it was asked for by name, and renamed if all were."""
    reserved = {fold(name) for name in results}
    if query.on_error == "flag":
        reserved.add("error")
    names = [find_column(table, name) for name in query.keep]
    taken, kept = reserved | {fold(name) for name in names}, {}
    for name in names:
        new_name = name
        if fold(name) in reserved:
            if not query.keep_all:
                message = f"Column {quote(name)} cannot be kept, because a result has that name. Rename it."
                raise Refusal("reserved_column", message, name)
            while fold(new_name) in taken:
                new_name = RENAMED_PREFIX + new_name
            taken.add(fold(new_name))
        kept[new_name] = table.columns[name]
    return kept
