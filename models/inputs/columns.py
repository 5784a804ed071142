"""The kinds of input column, and the features that each one gives."""

import datetime
import math
import re
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from giveortake.errors import Notice
from giveortake.formats.table import Table, quote
from giveortake.models.arrays import Floats
from giveortake.models.bundle.stored import stored
from giveortake.models.description import ColumnDescription
from giveortake.models.inputs.cells import MISSING, Errors, convert
from giveortake.models.inputs.contract import Feature, InputColumn
from giveortake.models.inputs.dates import DAY, EPOCH
from giveortake.models.inputs.labels import YES_NO, label_key
from giveortake.models.inputs.numbers import NumberRule
from giveortake.models.inputs.spelling import PERCENT
from giveortake.models.inputs.times import TimeRule, to_moment

UNSEEN = -1.0
# A number is unfamiliar once it is outside training's range by this share of that range.
MARGIN = 0.5
# Later dates are the normal case, so only one that is this many days off is taken for a mistake.
DATE_MARGIN = 50 * 365.0
CALENDAR_PARTS = ("trend", "day of year", "month", "day", "weekday", "hour")


@stored("number_column")
@dataclass(frozen=True)
class NumberColumn(InputColumn):
    name: str
    rule: NumberRule
    low: float
    high: float
    typical: float
    had_missing: bool
    # False for the column that orders the rows in time, whose later values are expected.
    bounded: bool = True

    def features(self) -> list[Feature]:
        margin = MARGIN * (self.high - self.low) if self.bounded else math.inf
        return [Feature(self.name, self.name, (), self.low - margin, self.high + margin)]

    def encode(self, table: Table, name: str, errors: Errors) -> list[Floats]:
        return [self.rule.read(table, name, errors)]

    def encode_one(self, value: Any) -> list[float]:
        return [self.rule.parse(value, self.name)]

    @property
    def takes_plain_numbers(self) -> bool:
        return not self.rule.unit

    def doubts(self, table: Table, name: str) -> list[Notice]:
        if disputed := self.rule.dispute(table, name):
            row, number = disputed
            place = f"Column {quote(name)}, {table.place(row)}"
            found = f"{place}: read {quote(table.cell(name, row))} as {number:g}"
            return [Notice("number_format", f"{found}. This file's marks are not those of training.", name)]
        return super().doubts(table, name) if self.rule.unit else []

    def doubt(self, value: Any) -> str | None:
        if self.rule.unit == PERCENT and self.high > 1 and PERCENT not in str(value):
            number = self.rule.parse(value)
            if 0 < abs(number) < 1:
                return f"is read as {number:g}%. If it means {100 * number:g}%, write it so, as training did"
        return None

    def why_unfamiliar(self) -> str:
        return f"is far outside the range in training, {self.low:.6g} to {self.high:.6g}"

    def describe(self) -> ColumnDescription:
        described = ColumnDescription(name=self.name, type="number", min=self.low, max=self.high)
        return described | {"unit": self.rule.unit} if self.rule.unit else described

    def example(self) -> Any:
        if self.rule.unit == PERCENT and 0 < abs(self.typical) < 1:
            return f"{self.typical:.6g}%"
        return int(self.typical) if self.typical.is_integer() and abs(self.typical) < 2**53 else self.typical


@stored("category_column")
@dataclass(frozen=True)
class CategoryColumn(InputColumn):
    unfamiliar_code = "unseen_category"

    name: str
    labels: tuple[str, ...]
    typical: int
    had_missing: bool
    # Whether the labels are "false" and "true", which may be written in any usual way.
    boolean: bool = False
    codes: dict[str, float] = field(init=False, repr=False, compare=False)
    # Whether some label kept its leading zeros. If none did, 01234 is the 1234 of training.
    padded: bool = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        keys = {label_key(label): float(code) for code, label in enumerate(self.labels)}
        # A spreadsheet drops the zeros from 01234 and 2.50, and a database turns "yes" into true.
        aliases = dict(YES_NO) if self.boolean else {}
        for key, code in keys.items():
            if not self.boolean and (alias := _alias(key)):
                aliases[alias] = UNSEEN if alias in aliases else code
        padded = any(key[:1] == "0" and key[1:].isdigit() for key in keys)
        object.__setattr__(self, "padded", padded)
        spelled = {label: float(code) for code, label in enumerate(self.labels)}
        object.__setattr__(self, "codes", aliases | dict.fromkeys(MISSING, math.nan) | keys | spelled)

    def features(self) -> list[Feature]:
        return [Feature(self.name, self.name, self.labels, low=0.0)]

    def encode(self, table: Table, name: str, errors: Errors) -> list[Floats]:
        return [convert(table, name, self._code, errors)]

    def encode_one(self, value: Any) -> list[float]:
        return [self._code(value)]

    def _code(self, value: Any) -> float:
        if type(value) is str and value in self.codes:
            return self.codes[value]
        key = label_key(value)
        if key not in self.codes and key.isdigit() and not self.padded:
            key = key.lstrip("0") or "0"
        return self.codes.get(key, UNSEEN)

    def why_unfamiliar(self) -> str:
        return "was not seen in training"

    def describe(self) -> ColumnDescription:
        if self.boolean:
            return {"name": self.name, "type": "boolean"}
        return {
            "name": self.name,
            "type": "category",
            "levels": len(self.labels),
            "categories": list(self.labels[:100]),
        }

    def example(self) -> Any:
        return bool(self.typical) if self.boolean else self.labels[self.typical]


def _alias(key: str) -> str | None:
    if key.isdigit() and key.startswith("0"):
        return key.lstrip("0") or "0"
    if re.fullmatch(r"-?\d+\.\d+0", key):
        return key.rstrip("0")
    return str(bool(YES_NO[key])).lower() if key in ("yes", "no") else None


@stored("date_column")
@dataclass(frozen=True)
class DateColumn(InputColumn):
    """`first` and `last` are seconds since 1970. The trend counts days from `first`."""

    name: str
    rule: TimeRule
    parts: tuple[str, ...]
    first: float
    last: float
    had_missing: bool
    bounded: bool = True

    def features(self) -> list[Feature]:
        margin = DATE_MARGIN if self.bounded else math.inf
        trend = Feature(self.name, self.name, (), -margin, (self.last - self.first) / DAY + margin)
        return [
            trend if part == "trend" else Feature(f"{self.name} ({part})", self.name) for part in self.parts
        ]

    def encode(self, table: Table, name: str, errors: Errors) -> list[Floats]:
        parts = calendar_parts(self.rule.read(table, name, errors), self.first)
        return [parts[part] for part in self.parts]

    def encode_one(self, value: Any) -> list[float]:
        seconds = self.rule.parse(value)
        if math.isnan(seconds):
            return [math.nan] * len(self.parts)
        day = (EPOCH + datetime.timedelta(days=seconds // DAY)).timetuple()
        values = (
            (seconds - self.first) / DAY,
            day.tm_yday,
            day.tm_mon,
            day.tm_mday,
            day.tm_wday,
            seconds % DAY / 3600,
        )
        return [values[CALENDAR_PARTS.index(part)] for part in self.parts]

    def doubt(self, value: Any) -> str | None:
        moment = to_moment(value, self.rule.packed) if "hour" in self.parts else None
        if moment is None or (moment.offset is not None) == self.rule.zoned:
            return None
        if self.rule.zoned:
            return "has no UTC offset, as training's times had, so it is read as UTC"
        return "has a UTC offset, which training's times had not, so theirs count as UTC"

    def why_unfamiliar(self) -> str:
        return f"is decades away from training's dates, {self._show(self.first)} to {self._show(self.last)}"

    def describe(self) -> ColumnDescription:
        return {
            "name": self.name,
            "type": "date",
            "min": self._show(self.first),
            "max": self._show(self.last),
        }

    def example(self) -> Any:
        return self._show(self.last)

    def _show(self, seconds: float) -> str:
        timed = "hour" in self.parts or self.rule.zoned or seconds % DAY
        text = str(np.datetime64(int(seconds), "s"))
        return (f"{text}Z" if self.rule.zoned else text) if timed else text[:10]


def calendar_parts(seconds: Floats, first: float) -> dict[str, Floats]:
    """Every calendar feature of these instants, in UTC. Monday is 0."""
    missing = np.isnan(seconds)
    count = np.where(missing, 0.0, seconds // DAY).astype(np.int64)
    days = count.astype("datetime64[D]")
    months = days.astype("datetime64[M]")
    values = (
        (seconds - first) / DAY,
        (days - days.astype("datetime64[Y]")).astype(np.int64) + 1,
        months.astype(np.int64) % 12 + 1,
        (days - months).astype(np.int64) + 1,
        (count + 3) % 7,
        seconds % DAY / 3600,
    )
    return {
        part: np.where(missing, np.nan, value) for part, value in zip(CALENDAR_PARTS, values, strict=True)
    }
