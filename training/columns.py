"""Deciding what one column is: numbers, dates, categories, or nothing to learn from."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from formats.problems import Notice, Refusal
from formats.table import Table, as_list, quote
from models.arrays import Floats
from models.columns import CategoryColumn, DateColumn, InputColumn, NumberColumn, calendar_parts
from models.schema import LARGEST
from models.values.cells import NO_VALUE, distinct, is_polars, tidy
from models.values.dates import DAY
from models.values.labels import read_labels
from models.values.numbers import YES_NO, NumberRule, names_unit, plain_numbers
from models.values.spelling import CLOCK, PERCENT, is_currency, spell
from models.values.times import TimeRule
from training.rules import are_dates, infer_times, moment_or_none, number_rule, with_sizes, words_of

_CODE_WORDS = {
    "id",
    "code",
    "zip",
    "zipcode",
    "postcode",
    "sku",
    "uuid",
    "guid",
    "fips",
    "phone",
    "isbn",
    "ean",
}
_ID_WORDS = _CODE_WORDS | {
    "no",
    "nr",
    "num",
    "number",
    "index",
    "idx",
    "key",
    "row",
    "rownames",
    "unnamed",
    "#",
}
_STEP_WORDS = {"year", "yr", "quarter", "month", "week", "day", "hour", "time", "t", "period", "step", "age"}
# With up to this many different values, numbers mixed with words are a scale such as 1, 2, 3+.
FEW_LABELS = 15
# Past this share of rows with a label of their own, most new rows would bring an unseen one.
MOSTLY_UNIQUE = 2 / 3
SAMPLE_ROWS = 1000


class Fitted(NamedTuple):
    column: InputColumn
    features: list[Floats]


class LeftOut(Exception):
    """The column is no feature. The arguments are a notice's code, and the reason."""


def infer_column(table: Table, name: str, notices: list[Notice]) -> Fitted:
    """Guess a column's type from all of its cells."""
    kind = _likely_kind(table, name)
    if kind == "date":
        return fit_dates(name, *infer_times(table, name, notices))
    if kind == "number" and not _has_leading_zeros(table, name):
        said: list[Notice] = []
        rule, errors = number_rule(table, name, said), dict[int, Refusal]()
        values = rule.read(table, name, errors)
        if errors:
            _allow_labels(table, name, values, errors, notices)
        elif are_dates(name, values):
            return fit_dates(name, *infer_times(table, name, notices))
        elif not _are_codes(name, rule := with_sizes(rule, values), values):
            notices += said
            return fit_numbers(table, name, rule, values)
    return fit_categories(table, name, guessed=True)


def force_numbers(table: Table, name: str, notices: list[Notice]) -> tuple[NumberRule, Floats]:
    """Numbers, with any words among them taken as missing values, now and later."""
    rule, errors = number_rule(table, name, notices), dict[int, Refusal]()
    values = rule.read(table, name, errors)
    if errors:
        cells, row = as_list(table.columns[name]), min(errors)
        rule = replace(rule, missing=tuple(sorted({tidy(str(cells[row])) for row in errors})))
        found = f"{len(errors):,} cells that are not numbers as missing, such as {quote(cells[row])}"
        notices.append(
            Notice("words_as_missing", f"Column {quote(name)}: took {found} ({table.place(row)}).", name)
        )
    return with_sizes(rule, values), values


def fit_numbers(table: Table, name: str, rule: NumberRule, values: Floats, bounded: bool = True) -> Fitted:
    check_size(table, name, values)
    present = _present(values)
    sample = np.sort(present[:: len(present) // 20_000 + 1])
    low, high, typical = float(present.min()), float(present.max()), float(sample[len(sample) // 2])
    return Fitted(NumberColumn(name, rule, low, high, typical, len(present) < len(values), bounded), [values])


def fit_dates(name: str, rule: TimeRule, seconds: Floats, bounded: bool = True) -> Fitted:
    present = _present(seconds)
    first, last = float(present.min()), float(present.max())
    parts = calendar_parts(seconds, first)
    # Within one year, the season is only the trend again.
    useless = {"day of year", "month"} if last - first < 365 * DAY else set()
    if np.nanmax(parts["day"]) == 1 or np.nanmin(parts["day"]) >= 28:
        useless |= {"day of year", "day", "weekday"}
    varied = [
        part for part in parts if part not in useless and np.nanmin(parts[part]) < np.nanmax(parts[part])
    ]
    kept = tuple(dict.fromkeys(["trend", *varied]))
    column = DateColumn(name, rule, kept, first, last, len(present) < len(seconds), bounded)
    return Fitted(column, [parts[part] for part in kept])


def fit_categories(table: Table, name: str, guessed: bool = False) -> Fitted:
    try:
        codes, _, labels = read_labels(table, name)
    except Refusal as refusal:
        raise _advise(refusal, f"Or pass --ignore {quote(name)}.") from None
    values = np.where(codes < 0, np.nan, codes)
    _present(values)
    counts = np.bincount(codes[codes >= 0])
    if guessed and (counts == 1).sum() > max(MOSTLY_UNIQUE * counts.sum(), 5):
        if np.mean([len(label.split()) for label in labels[:SAMPLE_ROWS]]) > 3:
            raise LeftOut("free_text", "it is free text")
        raise LeftOut("identifier", "nearly every row has a value of its own, like an id or a name")
    return Fitted(
        CategoryColumn(name, tuple(labels), int(counts.argmax()), bool((codes < 0).any())), [values]
    )


def check_size(table: Table, name: str, values: Floats) -> None:
    if np.fmax.reduce(values) > LARGEST or np.fmin.reduce(values) < -LARGEST:
        row = int(np.nanargmax(np.abs(values)))
        reason = f"{values[row]:g} is too large to learn from. Use a larger unit, or leave the cell empty."
        raise table.refusal("not_finite", name, row, reason)


def _present(values: Floats) -> Floats:
    missing = np.isnan(values)
    present = values[~missing] if missing.any() else values
    if not len(present):
        raise LeftOut("empty_column", "it has no values")
    if len(present) == len(values) and present.min() == present.max():
        raise LeftOut("constant_column", "it has the same value in every row")
    return present


def _likely_kind(table: Table, name: str) -> str:
    """What the cells of an even sample look like. Every cell is then held to that."""
    column = table.columns[name]
    if plain_numbers(column) is not None:
        return "number"
    column = (
        column.drop_nulls() if is_polars(column) else [cell for cell in as_list(column) if cell is not None]
    )
    values, rows = distinct(column[:: len(column) // SAMPLE_ROWS + 1])
    cells, numbers, dates, flags, words = 0, [], 0, 0, 0
    for value, count in zip(values, np.bincount(rows).tolist(), strict=True):
        if (text := tidy(str(value))) in NO_VALUE:
            continue
        cells += count
        if spell(text):
            numbers.append(count)
        elif moment_or_none(value):
            dates += count
        else:
            flags, words = flags + count * (text in YES_NO), words + 1
    if dates > 0.8 * cells:
        return "date"
    measured = len(numbers) > FEW_LABELS and words <= 5
    if flags and flags + sum(numbers) == cells and len(numbers) <= 2:
        return "number" if {tidy(str(value)) for value in values} - NO_VALUE != {"f"} else "label"
    return "number" if sum(numbers) >= cells / 2 or measured else "label"


def _has_leading_zeros(table: Table, name: str) -> bool:
    """Codes such as 01234."""
    column = table.columns[name]
    if is_polars(column):
        if str(column.dtype) != "String":
            return False
        column = column.filter((column >= "00") & (column < "0:")).unique()
    return any(
        isinstance(cell, str) and cell[:1] == "0" and cell.strip()[1:].isdigit() for cell in as_list(column)
    )


def _are_codes(name: str, rule: NumberRule, values: Floats) -> bool:
    """Whether numbers only name things. Those that name the rows are left out."""
    if rule.unit and rule.unit not in (PERCENT, CLOCK) and not is_currency(rule.unit):
        return not names_unit(name, rule.unit) and len(np.unique(values)) <= FEW_LABELS
    if not rule.whole or rule.unit or rule.yes_no or len(values) < 10:
        return False
    words = words_of(name)
    step = values[1] - values[0]
    if abs(step) == 1 and not _STEP_WORDS.intersection(words) and (np.diff(values) == step).all():
        raise LeftOut("row_number", "it only numbers the rows")
    unnamed = name.startswith("column ") and words == ["column"]
    last = words[-1] if words else ""
    if (last in _ID_WORDS or unnamed or words[:1] == ["id"]) and len(np.unique(values)) == len(values):
        raise LeftOut("identifier", "every row has a number of its own, like an id")
    return last in _CODE_WORDS


def _allow_labels(
    table: Table, name: str, values: Floats, errors: dict[int, Refusal], notices: list[Notice]
) -> None:
    """Numbers mixed with words are labels only if they look like a scale or like codes, and never silently."""
    cells, row = as_list(table.columns[name]), min(errors)
    words = {tidy(str(cells[row])) for row in errors}
    numbers = len(np.unique(values[~np.isnan(values)]))
    scale = numbers + len(words) <= FEW_LABELS and len(errors) >= max(3, len(values) / 50)
    named = bool(_ID_WORDS.intersection(words_of(name)[-1:]))
    varied = len(words) > max(5, numbers / 10) and len(errors) > len(values) / 10
    if errors[row].code in ("not_finite", "nested_value"):
        raise errors[row]
    if not (scale or named or varied):
        options = f"--numeric {quote(name)} to take such cells as missing, or --categorical {quote(name)}"
        raise _advise(errors[row], f"Or pass {options}.")
    found = f"Column {quote(name)}, {table.place(row)}: {quote(cells[row])} is not a number"
    advice = f"Pass --numeric {quote(name)} to take such cells as missing instead."
    notices.append(Notice("mixed_column", f"{found}, so the column is read as labels. {advice}", name))


def _advise(refusal: Refusal, advice: str) -> Refusal:
    return Refusal(refusal.code, f"{refusal.message}\n{advice}", refusal.column, refusal.row)
