"""Fitting one column: as numbers, dates or categories, or not at all."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from giveortake.errors import Notice, Refusal
from giveortake.formats.table import Table, as_list, quote
from giveortake.models.arrays import Floats
from giveortake.models.inputs.cells import tidy
from giveortake.models.inputs.columns import (
    CategoryColumn,
    DateColumn,
    NumberColumn,
    calendar_parts,
)
from giveortake.models.inputs.contract import InputColumn
from giveortake.models.inputs.dates import DAY
from giveortake.models.inputs.labels import YES_NO, read_labels
from giveortake.models.inputs.numbers import NumberRule
from giveortake.models.inputs.times import TimeRule
from giveortake.models.table.schema import LARGEST
from giveortake.training.inputs.kinds import (
    SAMPLE_ROWS,
    LeftOut,
    advise,
    allow_labels,
    are_codes,
    has_leading_zeros,
    likely_kind,
    named_notice,
)
from giveortake.training.inputs.number_rules import number_rule, with_sizes
from giveortake.training.inputs.time_rules import are_dates, time_rule

__all__ = [
    "FittedColumn",
    "LeftOut",
    "check_size",
    "fit_categories",
    "fit_dates",
    "fit_numbers",
    "force_numbers",
    "infer_column",
]

# Past this share of rows with a label of their own, most new rows would bring an unseen one.
MOSTLY_UNIQUE = 2 / 3


class FittedColumn(NamedTuple):
    column: InputColumn
    features: list[Floats]


def infer_column(table: Table, name: str, notices: list[Notice]) -> FittedColumn:
    """Guess a column's type, and hold all of its cells to it."""
    kind, said, errors = likely_kind(table, name, notices), list[Notice](), dict[int, Refusal]()
    if kind == "number":
        rule, values = number_rule(table, name, said, errors)
        rule = with_sizes(rule, values)
        if rule.whole and has_leading_zeros(table, name):
            kind, errors = "label", {}
        elif not errors and are_dates(name, values):
            kind = "date"
            notices.append(named_notice(name, "dates"))
        elif not errors and not are_codes(name, rule, values, notices):
            notices += said
            return fit_numbers(table, name, rule, values)
    if kind == "date":
        dates = time_rule(table, name, notices)
        values = dates.read(table, name, errors)
        if not errors:
            return fit_dates(name, dates, values)
    if errors:
        allow_labels(table, name, values, errors, notices)
    return fit_categories(table, name, guessed=True)


def force_numbers(table: Table, name: str, notices: list[Notice]) -> tuple[NumberRule, Floats]:
    """Numbers, with any words among them taken as missing values, now and later."""
    errors: dict[int, Refusal] = {}
    rule, values = number_rule(table, name, notices, errors)
    for refusal in errors.values():
        if refusal.code in ("not_finite", "nested_value"):
            raise refusal
    if errors:
        cells, row = as_list(table.columns[name]), min(errors)
        rule = replace(rule, missing=tuple(sorted({tidy(str(cells[row])) for row in errors})))
        found = f"Column {quote(name)}, {table.place(row)}: took {quote(cells[row])} as missing"
        notices.append(Notice("words_as_missing", f"{found}, with {len(errors):,} such cells in all.", name))
    return with_sizes(rule, values), values


def fit_numbers(
    table: Table, name: str, rule: NumberRule, values: Floats, bounded: bool = True
) -> FittedColumn:
    present, low, high = _present(values)
    if max(-low, high) > LARGEST:
        check_size(table, name, values)
    sample = np.sort(present[:: len(present) // 20_000 + 1])
    typical = float(sample[len(sample) // 2])
    return FittedColumn(
        NumberColumn(name, rule, low, high, typical, len(present) < len(values), bounded), [values]
    )


def fit_dates(name: str, rule: TimeRule, seconds: Floats, bounded: bool = True) -> FittedColumn:
    present, first, last = _present(seconds)
    parts = calendar_parts(seconds, first)
    # Within one year, the season is only the trend again.
    useless = {"day of year", "month"} if last - first < 365 * DAY else set()
    # Dates that stand for whole months.
    if np.nanmax(parts["day"]) == 1 or np.nanmin(parts["day"]) >= 28:
        useless |= {"day of year", "day", "weekday"}
    varied = [
        part for part in parts if part not in useless and np.nanmin(parts[part]) < np.nanmax(parts[part])
    ]
    kept = tuple(dict.fromkeys(["trend", *varied]))
    column = DateColumn(name, rule, kept, first, last, len(present) < len(seconds), bounded)
    return FittedColumn(column, [parts[part] for part in kept])


def fit_categories(table: Table, name: str, guessed: bool = False) -> FittedColumn:
    try:
        codes, keys, labels = read_labels(table, name)
    except Refusal as refusal:
        raise advise(refusal, f"Or pass --ignore {quote(name)}.") from None
    if boolean := _are_yes_or_no(keys):
        codes, labels = np.array([*(YES_NO[key] for key in keys), -1], np.int64)[codes], ["false", "true"]
    values = np.where(codes < 0, np.nan, codes)
    present, _, _ = _present(values)
    counts = np.bincount(codes + 1)[1:]
    if guessed and (counts == 1).sum() > max(MOSTLY_UNIQUE * len(present), 5):
        if np.mean([len(label.split()) for label in labels[:: len(labels) // SAMPLE_ROWS + 1]]) > 3:
            raise LeftOut("free_text", "it is free text")
        raise LeftOut("identifier", "nearly every row has a value of its own, like an id or a name")
    column = CategoryColumn(name, tuple(labels), int(counts.argmax()), len(present) < len(values), boolean)
    return FittedColumn(column, [values])


def _are_yes_or_no(keys: list[str]) -> bool:
    """Letters count only in their pairs: F and N are two labels, not two ways to say no."""
    letters = {key for key in keys if len(key) == 1 and key.isalpha()}
    paired = letters in ({"t", "f"}, {"y", "n"}, {"y"}, set())
    return paired and all(key in YES_NO for key in keys) and not all(map(str.isdigit, keys))


def check_size(table: Table, name: str, values: Floats) -> None:
    if (huge := np.abs(values) > LARGEST).any():
        row = int(huge.argmax())
        reason = f"{values[row]:g} is too large to learn from. Use a larger unit, or leave the cell empty."
        raise table.refusal("not_finite", name, row, reason)


def _present(values: Floats) -> tuple[Floats, float, float]:
    """The values that are not missing, with the lowest and the highest."""
    missing = np.isnan(values)
    present = values[~missing] if missing.any() else values
    if not len(present):
        raise LeftOut("empty_column", "it has no values")
    low, high = float(present.min()), float(present.max())
    if len(present) == len(values) and low == high:
        raise LeftOut("constant_column", "it has the same value in every row")
    return present, low, high
