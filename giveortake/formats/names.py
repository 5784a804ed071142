"""Finding a column by name, whatever its case, padding or word separators."""

import difflib
import re
import unicodedata
from collections.abc import Collection, Iterable

from giveortake.errors import Refusal
from giveortake.formats.table import Column, Table, quote

LISTED = 12
_SEPARATORS = re.compile(r"^#\s+(?=\w)|^'(?=[-+=@])|[\s_.\ufeff\u200b]+|(?<=\w)-(?=\w)")


def fold(name: str) -> str:
    """`Unit Price`, `unit_price` and `unitPrice` fold to the same text. So do `# t` and `t`."""
    return _SEPARATORS.sub("", unicodedata.normalize("NFKC", name).casefold())


def bind(table: Table, names: Collection[str], others: Collection[str] = ()) -> dict[str, str]:
    """The table's own spelling of each name that it has. A column named in `others` is taken already."""
    bound = {name: name for name in names if name in table.columns}
    if len(bound) == len(names):
        return bound
    spare: dict[str, list[str]] = {}
    for given in table.columns:
        if given not in bound and given not in others:
            spare.setdefault(fold(given), []).append(given)
    for name in names:
        if name not in bound and (matches := spare.pop(fold(name), None)):
            if len(matches) > 1:
                message = f"Columns {listing(matches)} could each be {quote(name)}. Remove or rename one."
                raise Refusal("duplicate_column", message, name)
            bound[name] = matches[0]
    return bound


def find_column(table: Table, name: str) -> str:
    """The table's own spelling of `name`, or a refusal that offers the nearest one."""
    if found := bind(table, [name]):
        return found[name]
    hint = suggest(name, table.columns) or f" The columns are {listing(table.columns)}."
    raise Refusal("missing_column", f"There is no column {quote(name)}.{hint}", name)


def select(table: Table, names: Iterable[str]) -> dict[str, Column]:
    """These columns exactly as they were given, under the names that were asked for."""
    return {name: table.columns[find_column(table, name)] for name in names}


def suggest(name: str, candidates: Iterable[str]) -> str:
    folded = {fold(candidate[:100]): candidate for candidate in candidates}
    near = difflib.get_close_matches(fold(name[:100]), folded, n=1, cutoff=0.65)
    return f" Did you mean {quote(folded[near[0]])}?" if near else ""


def listing(names: Collection[str]) -> str:
    shown = ", ".join(quote(name) for name, _ in zip(names, range(LISTED), strict=False))
    return f"{shown} and {len(names) - LISTED:,} more" if len(names) > LISTED else shown or "none"
