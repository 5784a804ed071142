"""Reading a column of times by the rule stored for it."""

import datetime
import math
import re
from dataclasses import dataclass
from decimal import Decimal
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from giveortake.formats.table import Column, Table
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
from giveortake.models.inputs.dates import Moment, from_number, moment_of, parse_moment, unpack
from giveortake.models.inputs.numbers import FEW_CELLS, NumberRule

_NUMBER = re.compile(r"\d+|\d{4}\.0|\d{5,}\.\d+", re.A)
_DECIMAL = re.compile(r"\d+\.?\d*", re.A)
_ISO = r"^[1-9][0-9]{3}-[0-9]{2}-[0-9]{2}"
_CLOCK = r"[0-9]{2}:[0-5][0-9]"
# A pattern that admits only what `parse` reads the same way, and the format for it.
_ISO_FORMS = [(rf"{_ISO}$", "%Y-%m-%d")] + [
    (f"{_ISO}{gap}{_CLOCK}{seconds}{zone}$", f"%Y-%m-%d{gap}%H:%M{seconds_code}{code}")
    for gap in "T "
    for seconds, seconds_code in ((r":[0-5][0-9](\.[0-9]{1,6})?", ":%S%.f"), ("", ""))
    for zone, code in (("", ""), ("(Z|[-+][01][0-9]:[0-5][0-9])", "%#z"))
]
_NO_DATE = NO_VALUE | {"0000-00-00", "0000-00-00 00:00:00"}


@stored("time_rule")
@dataclass(frozen=True)
class TimeRule:
    # False for plain numbers, such as years or steps, which are read as they stand.
    calendar: bool = True
    # How training wrote 03/04/2025, if it had such dates.
    day_first: bool | None = None
    # Whether training's times had UTC offsets.
    zoned: bool = False
    # Whether numbers are the digits of a time, as in 2024033114, and not seconds since 1970.
    packed: bool = False

    def read(self, table: Table, name: str, errors: Errors = None) -> Floats:
        """(n,) seconds since 1970 in UTC, with NaN for a missing value. No offset means UTC."""
        if not self.calendar:
            return NumberRule(whole=True).read(table, name, errors)
        parse = partial(self.parse, day_first=table.day_first)
        if (iso := iso_times(table.columns[name])) is None:
            return convert(table, name, parse, errors)
        iso.seconds[iso.rest] = convert(table, name, parse, errors, iso.rest)
        return iso.seconds

    def offsets(self, table: Table, name: str) -> Floats:
        """(n,) seconds by which each time's own clock is ahead of UTC, with NaN where none was written."""

        iso = iso_times(table.columns[name])
        if iso is not None and not iso.zoned and not len(iso.rest):
            return np.full(len(table), np.nan)

        def offset(value: Any) -> float:
            moment = to_moment(value, self.packed) if self.calendar else None
            return math.nan if moment is None or moment.offset is None else moment.offset

        return convert(table, name, offset, {})

    def parse(self, value: Any, day_first: bool | None = None) -> float:
        """`day_first` is what the user says of this input, which overrides the rule."""
        moment = to_moment(value, self.packed)
        if moment is None:
            return math.nan
        day_first = self.day_first if day_first is None else day_first
        one, other = moment.day_first, moment.month_first
        if day_first is not None:
            seconds = one if day_first else other
        elif one is None or other is None or one == other:
            seconds = other if one is None else one
        else:
            fix = "Write dates like 2025-04-03, or pass --dates day-first or --dates month-first."
            raise Unreadable("ambiguous_date", f"could have the day or the month first. {fix}")
        if seconds is None:
            order = "day" if day_first else "month"
            reason = f"does not have the {order} first, as this column's dates do. Write it like 2025-04-23."
            raise Unreadable("not_a_date", reason)
        return seconds - (moment.offset or 0.0)


class IsoTimes(NamedTuple):
    seconds: Floats
    zoned: bool
    # The rows that are written some other way.
    rest: Ints


def iso_times(column: Column) -> IsoTimes | None:
    """The quick way for a long column that is typed as times, or that starts with one in ISO 8601."""
    if not is_polars(column) or column.count() <= FEW_CELLS:
        return None
    import polars as pl

    if is_text(column):
        first = column.drop_nulls()[0]
        if (form := next((form for form in _ISO_FORMS if re.match(form[0], first)), None)) is None:
            return None
        times = column.str.to_datetime(form[1], time_unit="us", strict=False)
        times = times.set(~column.str.contains(form[0]).fill_null(False), None)
    elif column.dtype in (pl.Date, pl.Datetime):
        times = column.cast(pl.Datetime("us")) if column.dtype == pl.Date else column
        times = times.set(~times.dt.year().is_between(1, 9999).fill_null(False), None)
    else:
        return None
    rest = (times.is_null() & column.is_not_null()).arg_true().to_numpy().astype(np.int64)
    return IsoTimes(times.dt.epoch("us").to_numpy() / 1e6, times.dtype.time_zone is not None, rest)


def to_moment(value: Any, packed: bool = False) -> Moment | None:
    """Any cell as a moment, or None if it is missing."""
    moment = None
    if isinstance(value, str):
        text = tidy(value)
        if text in _NO_DATE:
            return None
        if len(text) < 25 and (_DECIMAL if packed else _NUMBER).fullmatch(text):
            value = float(text)
        else:
            moment = parse_moment(text)
    elif value is None or value != value:
        return None
    elif isinstance(value, datetime.date):
        return moment_of(value)
    check_single(value)
    if isinstance(value, int | float | Decimal) and -1e19 < value < 1e19:
        if packed:
            moment = unpack(float(value))
        elif found := from_number(float(value)):
            moment = found[1]
    if moment is None:
        raise Unreadable("not_a_date", "is not a date. Write it like 2025-04-23, or leave the cell empty.")
    return moment
