"""Deciding, from a whole column, whether it holds times, and the rule by which they are read from then on."""

import re
from typing import Any

import numpy as np

from giveortake.errors import Notice, Refusal
from giveortake.formats.table import Table, quote
from giveortake.models.arrays import Floats
from giveortake.models.inputs.cells import NO_VALUE, Unreadable, distinct, tidy
from giveortake.models.inputs.dates import DAY, Moment, from_number, unpack
from giveortake.models.inputs.spelling import spell
from giveortake.models.inputs.times import TimeRule, iso_times, to_moment

_SHORT_DATE = re.compile(r"(\d\d)[-/.](?:0\d|1[0-2])[-/.]([0-2]\d|3[01])(?!\d)", re.A)
_DATE_WORDS = {"date", "datetime", "timestamp", "dt", "ds", "datum", "fecha", "dob"}
TIME_WORDS = _DATE_WORDS | {"time", "ts", "at", "epoch", "created", "updated", "day", "month", "period"}


def words_of(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+|#", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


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
    """Whether all are dates in bare digits. Three are needed, since 1 epoch time in 100 looks like one."""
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
