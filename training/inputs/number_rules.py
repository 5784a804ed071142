"""Deciding, from a whole column, the rule by which its numbers are read from then on."""

from collections import Counter
from dataclasses import replace

import numpy as np

from giveortake.errors import Notice
from giveortake.formats.table import Column, Table, quote
from giveortake.models.arrays import Floats
from giveortake.models.inputs.cells import MISSING, NO_VALUE, Errors, distinct, is_text, tidy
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

_PLACEHOLDERS = NO_VALUE - MISSING - {"none"}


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
    # A point is likely a thousands mark in money, and in 10.645 beside whole numbers such as 738.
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
