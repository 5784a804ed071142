"""Reading a column of numbers by the rule stored for it."""

import datetime
import math
import re
import struct
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import msgspec
import numpy as np

from giveortake.formats.table import Column, Table, quote
from giveortake.models.arrays import Floats, Ints
from giveortake.models.bundle.stored import stored
from giveortake.models.inputs.cells import (
    NO_VALUE,
    Errors,
    Unreadable,
    check_single,
    convert,
    is_polars,
    is_text,
    tidy,
)
from giveortake.models.inputs.labels import YES_NO
from giveortake.models.inputs.spelling import (
    CLOCK,
    FLAG,
    HOURS_IN,
    MAGNITUDES,
    PERCENT,
    Spelled,
    is_currency,
    singular,
    spell,
)

_PLAIN = re.compile(r"[-+]?((\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?|inf|infinity)", re.A)
# A cell such as 1,234 or $1.234, for polars.
TWO_READINGS = r"^[^0-9.,]*[1-9][0-9]{0,2}[%s][0-9]{3}[^0-9.,]*$"
_NUMBERS, _NUMBERS_OR_GAPS = list[float], list[float | None]
# How far beyond the sizes seen in training a reading still counts as likely.
LIKELY_FACTOR = 5.0
# A column that reaches past 1, but not past this, may hold either shares or percentages.
LARGEST_SHARE = 10.0
LARGEST_USUAL_SHARE = 2.0
# Up to here, parsing cells one by one costs less than compiling a pattern for them.
FEW_CELLS = 200


@stored("number_rule")
@dataclass(frozen=True)
class NumberRule:
    """A value with one possible reading gets that reading. The rule settles the others, such as `1,234`."""

    decimal: str = "."
    # Which of "." and "," the training column had.
    marks: str = ""
    unit: str = ""
    yes_no: bool = False
    # Words that the user declared to mean a missing value.
    missing: tuple[str, ...] = ()
    # The usual sizes of the training values, and whether all were whole.
    small: float = 0.0
    large: float = math.inf
    whole: bool = False
    # Whether 55k and 8.7M are thousands and millions.
    magnitudes: bool = False
    # What 58:20 is: "h:mm", "m:ss", or "either" if training had nothing longer to tell by.
    short_clock: str = "h:mm"
    # The median size of the training values, or 0 if it is not known.
    middle: float = 0.0
    # Whether letters after some values, as in "4.5 p", are flags and not a unit.
    flags: bool = False

    def read(self, table: Table, name: str, errors: Errors = None) -> Floats:
        """(n,) numbers, with NaN for a missing value. The array may be read-only."""

        def parse(value: Any) -> float:
            return self.parse(value, name, table.decimal)

        values = self._read_quickly(table, name, parse, errors)
        if self.unit == PERCENT and len(doubtful := np.flatnonzero(self._may_be_share(values))):
            values = np.array(values)
            values[doubtful] = convert(table, name, parse, errors, doubtful)
        return values

    def _read_quickly(self, table: Table, name: str, parse: Callable[[Any], float], errors: Errors) -> Floats:
        column = table.columns[name]
        if not is_text(column):
            plain = plain_numbers(column)
            return convert(table, name, parse, errors) if plain is None or np.isinf(plain).any() else plain
        # Cast what is plain, then what is spelled as usual, and parse only the rest.
        comma = "," in (table.decimal, self.decimal)
        values, rest = (np.full(len(column), np.nan), np.arange(len(column))) if comma else cast_text(column)
        if len(rest) > FEW_CELLS:
            values[rest] = usual = self._cast_usual(
                column[rest], comma, table.decimal not in ("", self.decimal)
            )
            rest = rest[np.isnan(usual)]
        if len(rest):
            values[rest] = convert(table, name, parse, errors, rest)
        return values

    def _cast_usual(self, column: Column, comma: bool, disputed: bool) -> Floats:
        """Cells such as `-$1,234.50` or `1.234,5 €` as numbers, and NaN for any that needs more thought."""
        decimal, group = ",." if comma else ".,"
        unit = self.unit if self.unit in ("$", "€", "£", PERCENT) else ""
        digits = rf"([0-9]{{1,30}}|[1-9][0-9]{{0,2}}([{group}][0-9]{{3}}){{1,9}})([{decimal}][0-9]{{1,30}})?"
        before = "" if unit == PERCENT else f"({re.escape(unit)})?"
        usual = column.str.contains(rf"^-?({before}{digits}|{digits} ?{re.escape(unit)})$")
        for mark in ".,":
            if disputed or not self._knows(mark):
                usual &= ~column.str.contains(TWO_READINGS % mark)
        marks = {group: "", " ": "", decimal: "."} | ({unit: ""} if unit else {})
        numbers = column.str.replace_many(marks).cast(float, strict=False).to_numpy()
        return np.where(usual.fill_null(False).to_numpy(), numbers, np.nan)

    def _knows(self, mark: str) -> bool:
        return mark in self.marks or mark == self.decimal

    def parse(self, value: Any, name: str = "", decimal: str = "") -> float:
        """`decimal` is the mark that the value's file shows, if any."""
        if isinstance(value, str):
            number = self._parse_text(tidy(value), name, decimal)
        elif value is None:
            return math.nan
        elif isinstance(value, bool):
            number = self._parse_text(str(value).lower(), name, decimal)
        elif isinstance(value, int | float | Decimal | np.number):
            number = math.inf if isinstance(value, int) and abs(value) >> 1023 else float(value)
        elif isinstance(value, datetime.timedelta):
            number = value.total_seconds() / 3600
        else:
            check_single(value)
            number = self._parse_text(str(value), name, decimal)
        if math.isinf(number):
            raise Unreadable("not_finite", "is infinite or too large. Leave the cell empty if it is unknown.")
        if self.unit == PERCENT and self._may_be_share(number) and PERCENT not in tidy(str(value)):
            reason = f"could be {number:g}% or {100 * number:g}%, since the column has percent signs."
            raise Unreadable("ambiguous_number", f"{reason} Write one of those.")
        return number

    def _may_be_share(self, number: Any) -> Any:
        """Whether a number among percentages is nearer to the usual ones once it is multiplied by 100."""
        size = abs(number)
        return (size > 0) & (size < min(1, self.middle / 10)) & (100 * size <= self.large * LIKELY_FACTOR)

    def _parse_text(self, text: str, name: str, decimal: str) -> float:
        if self.flags:
            text = FLAG.sub("", text)
        if self.decimal == "." and decimal != "," and _PLAIN.fullmatch(text):
            return float(text)
        if text in NO_VALUE or text in self.missing:
            return math.nan
        if self.yes_no and text in YES_NO:
            return YES_NO[text]
        spelled = spell(text)
        if spelled is None:
            if _PLAIN.fullmatch(text):
                return float(text)
            if is_currency(text.replace("-", "").strip()) and "-" in text:
                return 0.0  # how accounting formats show zero
        elif self._accepts(spelled.unit, name):
            number = spelled.value if spelled.grouped is None else self._settle(spelled, decimal)
            return self._in_unit(number, spelled.unit, text) if spelled.unit else number
        elif self.unit:
            raise Unreadable(
                "wrong_unit", f"is not in {quote(self.unit)}, the column's unit. Convert it first."
            )
        expected = "yes or no" if self.yes_no else "a number"
        raise Unreadable("not_a_number", f"is not {expected}. Leave the cell empty if it is unknown.")

    def _accepts(self, unit: str, name: str) -> bool:
        if self.magnitudes and unit in MAGNITUDES:
            return True
        if self.unit == CLOCK and unit in HOURS_IN:
            return True
        if not unit or self.unit:
            return unit in ("", self.unit)
        return unit == PERCENT or is_currency(unit) or (unit != CLOCK and names_unit(name, unit))

    def _in_unit(self, number: float, unit: str, text: str) -> float:
        """The number on the scale of training's values."""
        if self.magnitudes and unit in MAGNITUDES:
            return _shift(number, MAGNITUDES[unit])
        if self.unit == CLOCK and unit in HOURS_IN:
            return number * HOURS_IN[unit]
        if unit == CLOCK and self.short_clock == "m:ss" and text.count(":") == 1:
            return number / 60
        if unit == CLOCK and self.short_clock == "either" and text.count(":") == 2:
            reason = "has three parts, but training's durations had two, which may be h:mm or m:ss."
            raise Unreadable("ambiguous_number", f"{reason} Write it as they were.")
        # A few large values do not make percentages of a column of shares.
        may_hold_shares = self.large <= LARGEST_SHARE or 0 < self.middle <= LARGEST_USUAL_SHARE
        if unit != PERCENT or self.unit or not may_hold_shares or (self.whole and self.large > 1):
            return number
        share = _shift(number, -2)
        if self.large <= 1 or not number:
            return share
        if self._is_likely(share) != self._is_likely(number):
            return share if self._is_likely(share) else number
        reason = f"could be {share:g} or {number:g}, since training had no percent signs. Write one of those."
        raise Unreadable("ambiguous_number", reason)

    def _settle(self, spelled: Spelled, decimal: str) -> float:
        """Choose between the two readings of `1,234` or `1.234`, which are a thousandfold apart."""
        assert spelled.grouped is not None
        small, large, mark = spelled.value, spelled.grouped, spelled.marks
        if self._knows(mark) and decimal in ("", self.decimal):
            return small if mark == self.decimal else large
        by_file, other = (small, large) if mark == (decimal or ".") else (large, small)
        if self._is_likely(other) and not self._is_likely(by_file):
            if not decimal:
                return other
        elif not self._knows(mark) or (self._is_likely(by_file) and not self._is_likely(other)):
            return by_file
        marks = "commas" if decimal == "," else "points"
        cause = f"this file seems to have decimal {marks}, but training suggests otherwise"
        fix = f"Write {f'{small:.4f}'.replace('.', decimal)} or {large:.0f}."
        raise Unreadable("ambiguous_number", f"could be {small:g} or {large:.0f}: {cause}. {fix}")

    def dispute(self, table: Table, name: str) -> tuple[int, float] | None:
        """The first row whose two readings the rule alone did not settle for this file, and its value."""
        column = table.columns[name]
        agreed = table.decimal == self.decimal and self._knows(".")
        if agreed or not table.decimal or not is_text(column):
            return None
        marks = "." if table.decimal == self.decimal else ".,"
        for row in column.str.contains(TWO_READINGS % marks).arg_true()[:1]:
            with suppress(Unreadable):
                return row, self.parse(column[row], name, table.decimal)
        return None

    def _is_likely(self, number: float) -> bool:
        in_range = self.small / LIKELY_FACTOR <= abs(number) <= self.large * LIKELY_FACTOR
        return in_range and (number.is_integer() or not self.whole)


def _shift(number: float, power: int) -> float:
    return float(Decimal(repr(number)).scaleb(power))


def names_unit(name: str, unit: str) -> bool:
    """Whether a column's name, such as `mass (kg)`, gives this unit."""
    return unit in map(singular, re.split(r"[\s_()\[\],-]+", tidy(name)))


def plain_numbers(column: Column) -> Floats | None:
    """The column as floats, if it is typed as numbers already."""
    if isinstance(column, list):
        # msgspec checks the types in one quick pass, and takes neither text nor booleans.
        with suppress(msgspec.ValidationError, OverflowError):
            return np.frombuffer(struct.pack(f"{len(column)}d", *msgspec.convert(column, _NUMBERS)))
        with suppress(msgspec.ValidationError, OverflowError):
            return np.array(msgspec.convert(column, _NUMBERS_OR_GAPS), np.float64)
        return None
    if is_polars(column):
        return np.asarray(column.cast(float).to_numpy()) if column.dtype.is_numeric() else None
    return np.asarray(column, np.float64) if column.dtype.kind in "fiu" else None


def cast_text(column: Column) -> tuple[Floats, Ints]:
    """The plain numbers in a column of text, and the rows that hold anything else. With none, read-only."""
    cast = column.cast(float, strict=False)
    if cast.null_count() == column.null_count() and not np.isinf(values := cast.to_numpy()).any():
        return values, np.empty(0, np.int64)
    rest = (cast.is_null() & column.is_not_null()) | cast.is_infinite()
    return cast.to_numpy(writable=True), rest.arg_true().to_numpy().astype(np.int64)
