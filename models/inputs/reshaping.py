"""Tables of series in other layouts than one row for each time: a date in parts, or a column per period."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from giveortake.errors import Notice
from giveortake.formats.names import bind, find_column
from giveortake.formats.sniffing.shape import is_word
from giveortake.formats.table import Column, Table, as_list, as_numbers, quote
from giveortake.models.bundle.stored import stored
from giveortake.models.inputs.cells import NO_VALUE, Unreadable, distinct, is_text, tidy
from giveortake.models.inputs.dates import MONTHS, parse_moment
from giveortake.models.inputs.labels import label_key
from giveortake.models.inputs.spelling import clock_hours, first_of_two_years

# What tools put around a period to make it a name: X2019.01, "2019 [YR2019]", F1961.
_DECORATED = re.compile(r"[a-z]{0,2}((?:1[6-9]|2[01])\d\d(?:[-._]\d\d){0,2})(?: \[.*\])?(?:\.0)?")
_NUMBERED = re.compile(r"([^\W\d_]{0,10})[ _]?(\d{1,5})")
_PART = re.compile(r"[^\W\d_]{0,10}[ _]?(\d{1,4})\.?")


@stored("reshaping")
@dataclass(frozen=True)
class Reshaping:
    """Makes the columns `time` and `target` of a long table. A table that has them already is left alone."""

    time: str
    target: str
    # The columns that hold parts of the time, and what each is: "year", "month", "hour" and so on.
    # In a wide table, one more role is that of the names of the value columns.
    parts: tuple[str, ...] = ()
    roles: tuple[str, ...] = ()
    # What the names of the value columns are: "time", "step", or a last part such as "month". Empty if long.
    wide: str = ""
    # The letters before a step's number, as in d_1.
    prefix: str = ""

    def apply(self, table: Table) -> Table:
        """The long form. Each row keeps the place, such as the line, of the row that it came from."""
        periods = self.periods(table) if self.wide and not bind(table, [self.target]) else {}
        if not periods and (self.wide or bind(table, [self.time])):
            return table
        for row in table.faults:
            raise table.fault(row)
        columns = [find_column(table, name) for name in self.parts]
        table, labels = (
            _melt(without_flag_rows(table, periods), periods, self.target) if periods else (table, None)
        )
        parts = [table.columns[name] for name in columns] + ([labels] if periods else [])
        others = {name: cells for name, cells in table.columns.items() if name not in columns}
        times = _join(table, dict(zip(self.roles, parts, strict=True)), columns) if self.parts else labels
        return replace(table, columns=others | {self.time: times})

    def periods(self, table: Table) -> dict[str, str]:
        """The columns that hold values, and the time that each one's name gives."""
        found = {name: period_of(name) for name in table.columns if name not in self.parts}
        return {
            name: each[2] for name, each in found.items() if each and each[:2] == (self.wide, self.prefix)
        }


def period_of(name: str) -> tuple[str, str, str] | None:
    """What kind of time a column's name is, the letters before it if it is a step, and the time as text."""
    text = tidy(name)
    if decorated := _DECORATED.fullmatch(text):
        text = re.sub("[._]", "-", decorated[1])
    if first_of_two_years(text) or parse_moment(text) or re.fullmatch(r"(19|20)\d\d[01]\d([0-3]\d)?", text):
        return "time", "", text.removesuffix(" 00:00:00")
    if text.removesuffix(".") in MONTHS:
        return "month", "", text
    if clock_hours(text) is not None:
        return "hour", "", text
    numbered = _NUMBERED.fullmatch(text)
    return numbered and ("step", numbered[1], numbered[2])


def without_flag_rows(table: Table, periods: Iterable[str]) -> Table:
    """Some offices put a row of letters, such as P for provisional, under each row of values."""
    rows, words = np.arange(len(table)), np.zeros(len(table), np.int64)
    for name in periods:
        cells = Table({name: table.columns[name]}).take(rows).columns[name]
        texts = ["" if cell is None else str(cell) for cell in as_list(cells)]
        words[rows] += np.fromiter(map(is_word, texts), bool)
        rows = rows[[not any(map(str.isdigit, text)) for text in texts]]
        if not len(rows):
            return table
    rows = rows[words[rows] > 1]
    if len(rows) in (0, len(table)):
        return table
    kept = table.take(np.delete(np.arange(len(table)), rows))
    found = f"Left out {table.place(rows[0])}, and any others like it: it has letters for every period"
    kept.notices.append(Notice("caption_rows", f"{found}, and no number."))
    return kept


def _melt(table: Table, periods: dict[str, str], target: str) -> tuple[Table, Column]:
    """A row for each cell that is not empty, and its period. An empty cell counts as a row left out."""
    import polars as pl

    columns = [table.columns[name] for name in periods]
    if all(is_text(each) for each in columns):
        values = pl.concat(columns)
    elif all(
        isinstance(each, pl.Series) and (each.dtype.is_numeric() or not each.count()) for each in columns
    ):
        values = pl.concat([each.cast(pl.Float64) for each in columns]).fill_nan(None)
    else:
        values = [None if cell != cell else cell for each in columns for cell in as_list(each)]
    given = np.array(
        [cell is not None for cell in values] if isinstance(values, list) else values.is_not_null()
    )
    given = given.reshape(len(periods), len(table)).T
    # A row with no values at all keeps one, so that its series is reported and not lost.
    given[~given.any(axis=1), 0] = True
    rows, positions = np.nonzero(given)
    cells = positions * len(table) + rows
    keys = {name: column for name, column in table.columns.items() if name not in periods}
    numbers = np.arange(len(table)) if table.numbers is None else as_numbers(table.numbers)
    long = replace(table, columns=keys, numbers=numbers, absent={}).take(rows)
    long.columns[target] = (
        [values[at] for at in cells.tolist()] if isinstance(values, list) else values[cells]
    )
    return long, pl.Series(list(periods.values()))[positions]


def _join(table: Table, parts: dict[str, Column], names: list[str]) -> Column:
    """The parts as the text of one time, for the rule of times to read."""
    import polars as pl

    texts = {}
    for at, (role, column) in enumerate(parts.items()):
        values, rows = distinct(column)
        written = []
        for code, value in enumerate(values):
            try:
                written.append(_part_text(role, value))
            except Unreadable:
                row, name = int(np.argmax(rows == code)), names[min(at, len(names) - 1)]
                reason = (
                    f"{quote('' if value is None else value)} names no {role}. Correct it, or remove the row."
                )
                raise table.refusal("not_a_date", name, row, reason) from None
        texts[role] = pl.Series(written, dtype=pl.String)[rows]
    if "year" in texts and "month" in texts:
        _refuse_fiscal_year(table, texts["year"], texts["month"], names[0])
    if "date" in texts:
        day = texts["date"]
    elif "week" in texts:
        day = texts["year"] + "-W" + texts["week"]
    elif "day of year" in texts:
        starts = (texts["year"] + "-01-01").str.to_date("%Y-%m-%d").cast(pl.Int32)
        day = (starts + texts["day of year"].cast(pl.Int32) - 1).cast(pl.Date).cast(pl.String)
    else:
        day = texts["year"] + "-" + texts.get("month", texts.get("quarter")) + "-" + texts.get("day", "01")
    if "hour" not in texts:
        return day
    if "minute" in texts:
        return day + " " + texts["hour"].str.head(3) + texts["minute"]
    return day + " " + texts["hour"]


def _refuse_fiscal_year(table: Table, years: Column, months: Column, name: str) -> None:
    """If January follows December under one year, nothing says which of the two that year belongs to."""
    year_steps, month_steps = (np.diff(part.cast(int).to_numpy()) for part in (years, months))
    turns = np.flatnonzero(month_steps == -11)
    in_order = np.count_nonzero(month_steps % 12 == 1) > 0.8 * np.count_nonzero(month_steps)
    starts_later = ((year_steps != 0) & (month_steps == 1)).any()
    if in_order and starts_later and len(turns) and not year_steps[turns].any():
        row = int(turns[0]) + 1
        found = f"January follows December within {years[row]}, as in a fiscal year."
        raise table.refusal("ambiguous_date", name, row, f"{found} Give each month its calendar year.")


_RANGES = {
    "year": (1000, 9999), "quarter": (1, 4), "month": (1, 12), "week": (1, 53), "day": (1, 31),
    "day of year": (1, 366), "hour": (0, 24), "minute": (0, 59),
}  # fmt: skip


def _part_text(role: str, value: Any) -> str:
    """A part as it stands in an ISO date. A quarter becomes its first month."""
    text = label_key(value)
    if role == "date" and text not in NO_VALUE:
        digits = re.fullmatch(r"(\d{4})(\d\d)(\d\d)", text)
        return "-".join(digits.groups()) if digits else text.removesuffix(" 00:00:00")
    if role == "hour" and clock_hours(text) is not None:
        return text if text[1] != ":" else f"0{text}"
    number = MONTHS.get(text.removesuffix(".")) if role == "month" else None
    if number is None and (found := _PART.fullmatch(text)):
        number = int(found[1])
    if number is None or role not in _RANGES or not _RANGES[role][0] <= number <= _RANGES[role][1]:
        raise Unreadable
    if role == "quarter":
        return f"{3 * number - 2:02}"
    return f"{number:02}:00" if role == "hour" else f"{number:02}"
