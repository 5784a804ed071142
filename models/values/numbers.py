"""Reading a column of numbers by the rule stored for it."""

import datetime
import math
import re
import struct
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import numpy as np

from formats.table import Column, Table, quote
from models.arrays import Floats
from models.stored import stored
from models.values.cells import NO_VALUE, Errors, Unreadable, check_single, convert, is_polars, tidy
from models.values.spelling import CLOCK, PERCENT, Spelled, is_currency, singular, spell

YES_NO = {
    **dict.fromkeys(("true", "t", "yes", "y", "wahr", "vrai", "ja", "oui"), 1.0),
    **dict.fromkeys(("false", "f", "no", "n", "falsch", "faux", "nein", "non"), 0.0),
}
_PLAIN = re.compile(r"[-+]?((\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?|inf|infinity)", re.A)
_PLAIN_TYPES = {float, int, type(None)}
# How far beyond the sizes seen in training a reading still counts as likely.
LIKELY_FACTOR = 5.0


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

    def read(self, table: Table, name: str, errors: Errors = None) -> Floats:
        """(n,) numbers, with NaN for a missing value. The array may be read-only."""
        column = table.columns[name]

        def parse(value: Any) -> float:
            return self.parse(value, name, table.decimal_comma)

        if is_polars(column) and column.dtype.is_(_string()):
            return self._read_text(table, name, parse, errors)
        values = plain_numbers(column)
        return convert(table, name, parse, errors) if values is None or np.isinf(values).any() else values

    def _read_text(self, table: Table, name: str, parse: Any, errors: Errors) -> Floats:
        """Cast what is plain, and parse only the rest."""
        column = table.columns[name]
        points_in_doubt = table.decimal_comma or self.decimal == ","
        cast = column.cast(float, strict=False)
        if not points_in_doubt and cast.null_count() == column.null_count():
            values: Floats = cast.to_numpy()
            if not np.isinf(values).any():
                return values
        left = (cast.is_null() & column.is_not_null()) | cast.is_infinite()
        if points_in_doubt:
            left = left | column.str.contains(r"\.\d{3}$")
        values = cast.to_numpy(writable=True)
        rows = left.arg_true().to_numpy().astype(np.int64)
        values[rows] = convert(table, name, parse, errors, rows)
        return values

    def parse(self, value: Any, name: str = "", decimal_comma: bool = False) -> float:
        if isinstance(value, str):
            number = self._parse_text(tidy(value), name, decimal_comma)
        elif value is None:
            return math.nan
        elif isinstance(value, bool):
            number = self._parse_text(str(value).lower(), name, decimal_comma)
        elif isinstance(value, int | float | Decimal | np.number):
            number = math.inf if isinstance(value, int) and abs(value) >> 1023 else float(value)
        elif isinstance(value, datetime.timedelta):
            number = value.total_seconds() / 3600
        else:
            check_single(value)
            number = self._parse_text(str(value), name, decimal_comma)
        if math.isinf(number):
            raise Unreadable("not_finite", "is infinite or too large. Leave the cell empty if it is unknown.")
        return number

    def _parse_text(self, text: str, name: str, decimal_comma: bool) -> float:
        if self.decimal == "." and not decimal_comma and _PLAIN.fullmatch(text):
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
            number = spelled.value if spelled.grouped is None else self._settle(spelled, decimal_comma)
            fraction = spelled.unit == PERCENT != self.unit and self.large <= 1
            return float(f"{number!r}e-2") if fraction and "e" not in repr(number) else number
        elif self.unit:
            raise Unreadable(
                "wrong_unit", f"is not in {quote(self.unit)}, the column's unit. Convert it first."
            )
        expected = "yes or no" if self.yes_no else "a number"
        raise Unreadable("not_a_number", f"is not {expected}. Leave the cell empty if it is unknown.")

    def _accepts(self, unit: str, name: str) -> bool:
        if not unit or self.unit:
            return unit in ("", self.unit)
        return unit == PERCENT or is_currency(unit) or (unit != CLOCK and names_unit(name, unit))

    def _settle(self, spelled: Spelled, decimal_comma: bool) -> float:
        """Choose between the two readings of `1,234` or `1.234`, which are a thousandfold apart."""
        assert spelled.grouped is not None
        by_rule = spelled.value if spelled.marks == self.decimal else spelled.grouped
        by_file = spelled.value if spelled.marks == "," else spelled.grouped
        familiar = spelled.marks in self.marks or spelled.marks == self.decimal
        if familiar and (not decimal_comma or by_file == by_rule):
            return by_rule
        likely = [number for number in (spelled.value, spelled.grouped) if self._is_likely(number)]
        if len(likely) == 1:
            return likely[0]
        if not decimal_comma:
            return spelled.value if spelled.marks == "." else spelled.grouped
        if familiar and spelled.marks == ",":
            readings = f"could be {spelled.value:g} or {spelled.grouped:.0f}"
            raise Unreadable(
                "ambiguous_number", f"{readings}: this file has decimal commas, and training had not."
            )
        return by_file

    def _is_likely(self, number: float) -> bool:
        in_range = self.small / LIKELY_FACTOR <= abs(number) <= self.large * LIKELY_FACTOR
        return in_range and (number.is_integer() or not self.whole)


def names_unit(name: str, unit: str) -> bool:
    """Whether a column's name, such as `mass (kg)`, gives this unit."""
    return unit in map(singular, re.split(r"[\s_()\[\],-]+", tidy(name)))


def plain_numbers(column: Column) -> Floats | None:
    """The column as floats, if it is typed as numbers already."""
    if isinstance(column, list):
        kinds = set(map(type, column))
        if not kinds <= _PLAIN_TYPES:
            return None
        try:
            if type(None) in kinds:
                return np.array(column, np.float64)
            return np.frombuffer(struct.pack(f"{len(column)}d", *column))
        except (OverflowError, struct.error):
            return None
    if is_polars(column):
        return np.asarray(column.cast(float).to_numpy()) if column.dtype.is_numeric() else None
    return np.asarray(column, np.float64) if column.dtype.kind in "fiu" else None


def _string() -> Any:
    import polars as pl

    return pl.String
