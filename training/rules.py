"""Deciding, from a whole column, the rule by which its numbers or times are read from then on."""

import re
from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np

from formats.problems import Notice
from formats.table import Column, Table, quote
from models.arrays import Floats
from models.values.cells import NO_VALUE, Unreadable, distinct, is_polars, tidy
from models.values.dates import DAY, Moment, from_number
from models.values.numbers import YES_NO, NumberRule, plain_numbers
from models.values.spelling import Spelled, spell
from models.values.times import TimeRule, to_moment

_DATE_WORDS = {"date", "datetime", "timestamp", "dt", "ds", "datum", "fecha", "dob", "dteday"}
_TIME_WORDS = _DATE_WORDS | {"time", "ts", "at", "epoch", "created", "updated", "day", "month", "period"}


def words_of(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+|#", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def infer_numbers(table: Table, name: str, notices: list[Notice]) -> tuple[NumberRule, Floats]:
    """The rule for a column that must hold numbers, and its values. Any other cell is refused."""
    rule = number_rule(table, name, notices)
    values = rule.read(table, name)
    return with_sizes(rule, values), values


def number_rule(table: Table, name: str, notices: list[Notice]) -> NumberRule:
    """The marks and the unit that the column's text shows."""
    texts = _spelled_cells(table.columns[name], table.decimal_comma)
    if not texts:
        return NumberRule()
    spelled = {text: number for text in texts if (number := spell(text))}
    if not spelled and any(text in YES_NO for text in texts):
        return NumberRule(yes_no=True)
    units, decimals = Counter[str](), Counter[str]()
    for text, number in spelled.items():
        units[number.unit] += texts[text]
        decimals[number.decimal] += texts[text]
    del decimals[""]
    unit = max((unit for unit in units if unit), key=units.__getitem__, default="")
    # A unit on a few cells is a stray word, unless it is a sign.
    if unit.isalpha() and units[unit] < len(table) / 20 + 1:
        unit = ""
    doubtful = {text: number for text, number in spelled.items() if number.grouped is not None}
    marks = "".join(mark for mark in ".," if any(mark in number.marks for number in spelled.values()))
    decimal = max(decimals, key=decimals.__getitem__) if decimals else _guess_decimal(table, name, doubtful)
    rule = NumberRule(
        decimal, marks, unit, yes_no=any(text in YES_NO for text in texts) and _only_flags(spelled)
    )
    if doubtful and not decimals:
        text, number = next(iter(doubtful.items()))
        if (number.marks, decimal) != (".", "."):
            reading = number.value if number.marks == decimal else number.grouped
            message = f"Column {quote(name)}: read {quote(text)} as {reading:.10g}, and the others like it."
            notices.append(Notice("number_format", message, name))
    return rule


def _only_flags(spelled: dict[str, Spelled]) -> bool:
    return all(number.value in (0, 1) for number in spelled.values())


def _guess_decimal(table: Table, name: str, doubtful: dict[str, Spelled]) -> str:
    """The decimal mark of a column in which every mark stands before exactly three digits."""
    if table.decimal_comma:
        return ","
    return "."


def _spelled_cells(column: Column, everything: bool) -> Counter[str]:
    """The tidied text of the cells with their counts, unless all are plain numbers."""
    if plain_numbers(column) is not None:
        return Counter()
    if is_polars(column) and str(column.dtype) == "String" and not everything:
        rest = column.filter(column.cast(float, strict=False).is_null()).drop_nulls().unique()
        if len(rest) < 100 and all(tidy(text) in NO_VALUE for text in rest):
            return Counter()
    values, rows = distinct(column)
    texts = Counter[str]()
    for value, count in zip(values, np.bincount(rows).tolist(), strict=True):
        if value is not None and type(value) not in (int, float):
            texts[tidy(str(value))] += count
    return texts


def with_sizes(rule: NumberRule, values: Floats) -> NumberRule:
    """Add what tells a likely reading of `1,234` from an unlikely one."""
    present = values[~np.isnan(values)]
    sample = np.abs(present[:: len(present) // 20_000 + 1])
    sizes = sample[sample > 0]
    whole = bool((present == np.rint(present)).all())
    if not len(sizes):
        return replace(rule, whole=whole)
    flags = whole and not rule.unit and present.min() == 0 and present.max() == 1
    small, large = float(np.quantile(sizes, 0.02)), float(np.abs(present).max())
    return replace(rule, small=small, large=large, whole=whole, yes_no=rule.yes_no or bool(flags))


def infer_times(table: Table, name: str, notices: list[Notice]) -> tuple[TimeRule, Floats]:
    """The rule for a column that must hold times, and its values. Plain numbers are allowed, as steps."""
    numbers = _as_numbers(table, name)
    if numbers is not None and not are_dates(name, numbers, declared=True):
        return TimeRule(calendar=False), numbers
    values, _ = distinct(table.columns[name])
    moments = [(value, moment) for value in values if (moment := moment_or_none(value))]
    zoned = any(moment.offset is not None for _, moment in moments)
    rule = TimeRule(True, _day_first(table, name, moments, notices), zoned)
    return rule, rule.read(table, name)


def _as_numbers(table: Table, name: str) -> Floats | None:
    column = table.columns[name]
    if any(moment_or_none(value) and not spell(str(value)) for value in distinct(column[:20])[0]):
        return None
    errors: dict[int, Any] = {}
    numbers = NumberRule(whole=True).read(table, name, errors)
    if len(errors) > len(table) / 2:
        return None
    if errors:
        raise errors[min(errors)]
    return numbers


def are_dates(name: str, numbers: Floats, declared: bool = False) -> bool:
    """Whether numbers are dates, such as 20240331 or a spreadsheet's serials. `declared` says they are times."""
    words = set(words_of(name))
    if not declared and not words & _TIME_WORDS:
        return False
    forms = set()
    for number in np.unique(numbers[~np.isnan(numbers)]).tolist():
        found = from_number(number)
        forms.add(found and found[0])
        if found is None or len(forms) > 1:
            return False
    if forms == {"spreadsheet"}:
        return bool(words & (_TIME_WORDS if declared else _DATE_WORDS))
    return bool(forms) and forms != {"year"}


def moment_or_none(value: Any) -> Moment | None:
    try:
        return to_moment(value)
    except Unreadable:
        return None


def _day_first(
    table: Table, name: str, moments: list[tuple[Any, Moment]], notices: list[Notice]
) -> bool | None:
    swappable = [(value, moment) for value, moment in moments if moment.swappable]
    if not swappable or table.day_first is not None:
        return table.day_first if swappable else None
    days = sum(moment.month_first is None for _, moment in swappable)
    months = sum(moment.day_first is None for _, moment in swappable)
    if days or months:
        return days >= months
    # The first of each month for over a year is likelier than the first twelve days of each January.
    for day_first in (True, False):
        seconds = np.array([moment[not day_first] for _, moment in swappable], np.float64)
        dates = (seconds // DAY).astype(np.int64).astype("datetime64[D]")
        if len(np.unique(dates - dates.astype("datetime64[M]"))) == 1 and np.ptp(seconds) >= 365 * DAY:
            at = next((at for at, (_, moment) in enumerate(swappable) if moment[0] != moment[1]), 0)
            other = "month-first" if day_first else "day-first"
            found = f"Column {quote(name)}: day and month could be swapped. Read {quote(swappable[at][0])}"
            notices.append(
                Notice("date_order", f"{found} as {dates[at]}; if not, pass --dates {other}.", name)
            )
            return day_first
    return None
