"""Deciding, from a whole column, the rule by which its numbers or times are read from then on."""

import re
from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np

from giveortake.errors import Notice, Refusal
from giveortake.formats.table import Column, Table, quote
from giveortake.models.arrays import Floats
from giveortake.models.inputs.cells import MISSING, NO_VALUE, Errors, Unreadable, distinct, is_text, tidy
from giveortake.models.inputs.dates import DAY, Moment, from_number, unpack
from giveortake.models.inputs.labels import YES_NO
from giveortake.models.inputs.numbers import FEW_CELLS, TWO_READINGS, NumberRule, cast_text, plain_numbers
from giveortake.models.inputs.spelling import (
    CLOCK,
    FLAG,
    HOURS_IN,
    MAGNITUDES,
    PERCENT,
    Spelled,
    is_currency,
    spell,
)
from giveortake.models.inputs.times import TimeRule, iso_times, to_moment

_SHORT_DATE = re.compile(r"(\d\d)[-/.](?:0\d|1[0-2])[-/.]([0-2]\d|3[01])(?!\d)", re.A)
_DATE_WORDS = {"date", "datetime", "timestamp", "dt", "ds", "datum", "fecha", "dob"}
TIME_WORDS = _DATE_WORDS | {"time", "ts", "at", "epoch", "created", "updated", "day", "month", "period"}
_PLACEHOLDERS = NO_VALUE - MISSING - {"none"}


def words_of(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+|#", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def infer_numbers(table: Table, name: str, notices: list[Notice]) -> tuple[NumberRule, Floats]:
    """The rule for a column that must hold numbers, and its values. Any other cell is refused."""
    rule, values = number_rule(table, name, notices, None)
    return with_sizes(rule, values), values


def number_rule(table: Table, name: str, notices: list[Notice], errors: Errors) -> tuple[NumberRule, Floats]:
    """The marks and the unit that the column's text shows, and the values as read by them."""
    column = table.columns[name]
    if is_text(column) and table.decimal != "," and not _may_be_grouped(column, table.decimal):
        values, rest = cast_text(column)
        if not len(rest):
            return NumberRule(), values
    texts, flags = _without_flags(_spellings(column), name, notices)
    spelled = {text: number for text in texts if (number := spell(text))}
    decimals = Counter[str]()
    for text, number in spelled.items():
        decimals[number.decimal] += texts[text]
    del decimals[""]
    decimal = max(decimals, key=decimals.__getitem__, default="") or _guess_decimal(
        table, name, spelled, notices
    )
    marks = "".join(mark for mark in ".," if any(mark in number.marks for number in spelled.values()))
    yes_no = any(text in YES_NO for text in texts) and all(
        number.value in (0, 1) for number in spelled.values()
    )
    rule = NumberRule(decimal, marks, _unit(spelled, texts), yes_no, flags=flags)
    rule = _with_clock(_with_magnitudes(rule, name, spelled, notices), name, spelled, notices)
    if placeholder := next((text for text in texts if text in _PLACEHOLDERS), None):
        message = f"Column {quote(name)}: took {quote(placeholder)} as a missing value."
        notices.append(Notice("words_as_missing", message, name))
    # The column has settled its own marks, whatever the rest of the file shows.
    table = replace(table, decimal="")
    values = rule.read(table, name, errors)
    if rule.unit == PERCENT and (np.abs(values) < 1).any():
        # The sizes show whether a number without the sign is a share among percentages.
        values = with_sizes(rule, values).read(table, name, errors)
    return rule, values


def _without_flags(texts: Counter[str], name: str, notices: list[Notice]) -> tuple[Counter[str], bool]:
    """Letters after some of the values are flags, if those are of the same size as the others."""
    flagged = [text for text in texts if FLAG.search(text)]
    if not flagged or sum(texts[text] for text in flagged) > texts.total() / 2:
        return texts, False
    bare = Counter[str]()
    for text, count in texts.items():
        bare[FLAG.sub("", text)] += count
    others = [number for text in texts.keys() - flagged if (number := spell(text))]
    # Among millions, or beside 55 k, the b of 1.2 b is billions.
    sizes = [abs(number.value) for text in flagged if (number := spell(FLAG.sub("", text)))]
    largest = max((abs(number.grouped or number.value) for number in others), default=0)
    if any(number.unit for number in others) or (
        flagged[0].endswith(" b") and largest > 1000 * max(sizes, default=largest)
    ):
        return texts, False
    message = f"Column {quote(name)}: took the letters of {quote(flagged[0])} as a flag, and ignored them."
    notices.append(Notice("number_format", message, name))
    return bare, True


def _may_be_grouped(column: Column, decimal: str) -> bool:
    """Whether every point in the first cells could be a thousands mark, and is worth a closer look."""
    cells = column[:FEW_CELLS].drop_nulls()
    either = cells.str.contains(TWO_READINGS % ".")
    proven = (cells.str.contains(".", literal=True) & ~either).any()
    return bool(either.any() and not proven and (decimal != "." or not either.all()))


def _guess_decimal(table: Table, name: str, spelled: dict[str, Spelled], notices: list[Notice]) -> str:
    """The decimal mark of a column in which no cell proves one."""
    doubtful = next(((text, n) for text, n in spelled.items() if n.grouped is not None), None)
    if doubtful is None:
        return table.decimal if table.decimal and spelled else "."
    text, number = doubtful
    # Money seldom has three decimals, and 738 beside 10.645 has lost only a thousands mark.
    amounts = any(
        is_currency(n.unit) or (not n.marks and 100 <= abs(n.value) < 1000) for n in spelled.values()
    )
    decimal = table.decimal or ("," if amounts and number.marks == "." else ".")
    if amounts or (number.marks, table.decimal) != (".", "."):
        reading, other = number.value, number.grouped
        if number.marks != decimal:
            reading, other = other or 0.0, reading
        found = f"Column {quote(name)}: read {quote(text)} as {reading:.10g}, and the others like it."
        fix = "remove the thousands marks" if number.marks == decimal else "write a fourth decimal"
        notices.append(Notice("number_format", f"{found} If it means {other:.10g}, {fix}.", name))
    return decimal


def _with_magnitudes(
    rule: NumberRule, name: str, spelled: dict[str, Spelled], notices: list[Notice]
) -> NumberRule:
    """Letters that differ from cell to cell, as in 950, 55k and 8.7M, are sizes and not a unit."""
    units = {number.unit for number in spelled.values()}
    if len(units) < 2 or not units <= {"", *MAGNITUDES}:
        return rule
    text, number = next((text, number) for text, number in spelled.items() if number.unit)
    # Beside numbers of its own size, 5m is five metres.
    if units == {"", "m"} and max(abs(n.grouped or n.value) for n in spelled.values() if not n.unit) < 10_000:
        meaning = "a unit, not millions"
    else:
        rule, meaning = replace(rule, unit="", magnitudes=True), f"{10 ** MAGNITUDES[number.unit]:,} times"
    message = f"Column {quote(name)}: took the {quote(number.unit)} of {quote(text)} as {meaning}."
    notices.append(Notice("number_format", message, name))
    return rule


def _with_clock(
    rule: NumberRule, name: str, spelled: dict[str, Spelled], notices: list[Notice]
) -> NumberRule:
    """58:20 beside 1:01:40 is minutes and seconds, but 14:30 beside 14:30:15 is a time of day."""
    clocks = {text: number.value for text, number in spelled.items() if number.unit == CLOCK}
    short = [text for text in clocks if text.count(":") == 1]
    if not short:
        return rule
    longest = max(short, key=clocks.__getitem__)
    if len(short) == len(clocks):
        return replace(rule, short_clock="either") if clocks[longest] > 24 else rule
    minutes = 24 < clocks[longest] < 60 and all(clocks[text] >= 1 for text in clocks.keys() - short)
    found = f"read {quote(longest)} as {'minutes and seconds' if minutes else 'hours and minutes'}"
    notices.append(Notice("number_format", f"Column {quote(name)}: {found}. If not, write h:mm:ss.", name))
    return replace(rule, short_clock="m:ss") if minutes else rule


def _unit(spelled: dict[str, Spelled], counts: Counter[str]) -> str:
    units = Counter[str]()
    for text, number in spelled.items():
        units[number.unit] += counts[text]
    if CLOCK in units and units.keys() <= {"", CLOCK, *HOURS_IN}:
        return CLOCK
    unit = max((unit for unit in units if unit), key=units.__getitem__, default="")
    # A word after a few numbers, as in "5 approx", is not the column's unit.
    return "" if unit[-1:].isalpha() and units[unit] < units.total() / 4 else unit


def _spellings(column: Column) -> Counter[str]:
    """The column's tidied text, with counts. Of cells that differ only in digits, one stands for all."""
    if is_text(column):
        import polars as pl

        shape = pl.col("text").str.replace_many(dict.fromkeys("23456789", "1")).alias("shape")
        shapes = column.drop_nulls().to_frame("text").group_by(shape, maintain_order=True)
        pairs = shapes.agg(pl.col("text").max(), pl.len()).select("text", "len").rows()
    elif plain_numbers(column) is None:
        values, rows = distinct(column)
        pairs = list(zip(values, np.bincount(rows).tolist(), strict=True))
    else:
        pairs = []
    texts = Counter[str]()
    for value, count in pairs:
        if value is not None and type(value) is not float:
            texts[tidy(str(value))] += count
    return texts


def with_sizes(rule: NumberRule, values: Floats) -> NumberRule:
    """Add what tells a likely reading of `1,234` from an unlikely one."""
    sample = values[:: len(values) // 5000 + 1]
    whole = not (sample % 1 > 0).any() and not (np.abs(values - np.rint(values)) > 0).any()
    sizes = np.sort(np.abs(sample[np.abs(sample) > 0]))
    low, high = float(np.fmin.reduce(values)), float(np.fmax.reduce(values))
    flags = whole and not rule.unit and (low, high) == (0, 1)
    rule = replace(rule, whole=whole, yes_no=rule.yes_no or flags)
    if not len(sizes):
        return rule
    small, middle = float(sizes[len(sizes) // 50]), float(sizes[len(sizes) // 2])
    return replace(rule, small=small, middle=middle, large=max(-low, high))


def infer_times(table: Table, name: str, notices: list[Notice]) -> tuple[TimeRule, Floats]:
    """The rule for a column that must hold times, and its values. Plain numbers are allowed, as steps."""
    column = table.columns[name]
    sample = distinct(column[:: len(column) // 50 + 1])[0]
    if not any(moment_or_none(value) and not spell(tidy(str(value))) for value in sample):
        steps, errors = TimeRule(calendar=False), dict[int, Refusal]()
        numbers = steps.read(table, name, errors)
        if errors and len(errors) <= len(table) / 2:
            raise errors[min(errors)]
        if not errors and not are_dates(name, numbers, declared=True):
            return steps, numbers
    rule = time_rule(table, name, notices)
    return rule, rule.read(table, name)


def time_rule(table: Table, name: str, notices: list[Notice]) -> TimeRule:
    column = table.columns[name]
    iso = iso_times(column)
    values, _ = distinct(column if iso is None else column[iso.rest])
    if iso is None and _are_packed(values):
        return TimeRule(packed=True)
    moments = [(value, moment) for value in values if (moment := moment_or_none(value))]
    if table.day_first is None:
        _refuse_year_first(name, [str(value).strip() for value, _ in moments])
    zoned = any(moment.offset is not None for _, moment in moments) or (iso is not None and iso.zoned)
    return TimeRule(True, _day_first(table, name, moments, notices), zoned)


def _are_packed(values: list[Any]) -> bool:
    """One epoch time in a hundred also reads as the digits of a date, so all of several must."""
    count = 0
    for value in values:
        if (text := tidy(str(value))) in NO_VALUE:
            continue
        if not re.fullmatch(r"\d{4,14}(\.\d+)?", text, re.A) or unpack(float(text)) is None:
            return False
        count += 1
    return count > 2


def _refuse_year_first(name: str, texts: list[str]) -> None:
    """In 24/06/15, the end that varies less over the column is likelier to be the year."""
    if not texts or not all(map(_SHORT_DATE.match, texts)):
        return
    first, last = ({int(text[at : at + 2]) for text in texts} for at in (0, 6))
    monthly = first <= {1, 28, 29, 30, 31}
    if (
        not monthly
        and len(last) > 1
        and max(last) - min(last) >= max(first) - min(first)
        and len(last) >= len(first)
    ):
        found = f"Column {quote(name)}: {quote(texts[0])} may have the year first, which is not read."
        fix = (
            "Write years in four digits. If the year is last, pass --dates day-first or --dates month-first."
        )
        raise Refusal("ambiguous_date", f"{found} {fix}", name)


def are_dates(name: str, numbers: Floats, declared: bool = False) -> bool:
    """Whether numbers are dates, such as 20240331 or serials. `declared` says that they are times."""
    words = set(words_of(name))
    amount = re.search(r"\b(per|by|to date)\b", " ".join(words_of(name)))
    if not declared and (amount or not words & TIME_WORDS):
        return False
    forms, values = set(), np.unique(numbers[~np.isnan(numbers)]).tolist()
    if _are_packed(values):
        return True
    for number in values:
        found = from_number(number)
        forms.add(found[0] if found else None)
        if found is None or len(forms) > 1:
            return False
    if forms == {"spreadsheet"}:
        return bool(words & (TIME_WORDS if declared else _DATE_WORDS)) and not are_quarters(np.array(values))
    return bool(forms) and forms != {"year"}


def are_quarters(numbers: Floats) -> bool:
    """Whether numbers are years with their quarters, written 20241 or 2024.1."""
    years, quarters = np.divmod((np.unique(numbers) * (10 if numbers[0] < 10_000 else 1)).round(6), 10)
    return bool(1800 <= years[0] < years[-1] <= 2200) and set(quarters) == {1, 2, 3, 4}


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
