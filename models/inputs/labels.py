"""When two cells hold the same label: `3`, `3.0` and `"3"` do, and so do `North` and ` north`."""

import datetime
import re
from decimal import Decimal
from typing import Any

import numpy as np

from giveortake.formats.table import Table, quote
from giveortake.models.arrays import Ints
from giveortake.models.inputs.cells import MISSING, Unreadable, check_single, distinct, tidy

YES_NO = {
    **dict.fromkeys(("1", "true", "t", "yes", "y", "wahr", "vrai", "ja", "oui"), 1.0),
    **dict.fromkeys(("0", "false", "f", "no", "n", "falsch", "faux", "nein", "non"), 0.0),
}
# pandas has no type for dates, and writes them as this time of the day.
MIDNIGHT = " 00:00:00"
_FRACTION = re.compile(r"(-?(?:0|[1-9]\d*))(?:\.(\d+)|,(\d\d?))", re.A)


def label_key(value: Any) -> str:
    """The text by which a label is matched. Leading zeros count, and 1.10 is not 1.1."""
    if not isinstance(value, str):
        if value is None:
            return ""
        check_single(value)
        value = label_text(value)
    text = tidy(value)
    # The apostrophe that kept a spreadsheet from running it.
    if text[:2] in ("'=", "'+", "'-", "'@"):
        text = text[1:]
    if number := _FRACTION.fullmatch(text):
        fraction = number[2] or number[3]
        return f"{number[1]}.{fraction}" if fraction.strip("0") else number[1]
    return text.removesuffix(MIDNIGHT).removesuffix(".") or text


def label_text(value: Any) -> str:
    """A label as it is shown."""
    if isinstance(value, float | Decimal) and abs(float(value)) < 1e16:
        return np.format_float_positional(float(value), trim="-")
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ")
    return str(value).strip()


def read_labels(
    table: Table, name: str, missing: frozenset[str] = MISSING
) -> tuple[Ints, list[str], list[str]]:
    """Each row's code, or -1 for a missing value; then each code's key, and its first spelling.

    Codes follow the order of the keys, so they do not depend on the order of the rows.
    """
    values, rows = distinct(table.columns[name])
    keys, spellings = [], dict[str, str]()
    for at, value in enumerate(values):
        try:
            key = label_key(value)
        except Unreadable as problem:
            row = int(np.argmax(rows == at))
            raise table.refusal(problem.args[0], name, row, f"{quote(value)} {problem.args[1]}") from None
        keys.append(key)
        if key not in missing and key not in spellings:
            spellings[key] = label_text(value)
    codes = {key: code for code, key in enumerate(sorted(spellings))}
    return (
        np.array([codes.get(key, -1) for key in keys], np.int64)[rows],
        list(codes),
        [spellings[k] for k in codes],
    )
