"""Understanding a table of series that has its date in parts, or a column for each period."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from giveortake.errors import Notice, Refusal
from giveortake.formats.names import bind, find_column, fold, listing, suggest
from giveortake.formats.table import Table, as_list, quote
from giveortake.models.inputs.cells import distinct, tidy
from giveortake.models.inputs.labels import label_key, read_labels
from giveortake.models.inputs.reshaping import Reshaping, period_of, without_flag_rows
from giveortake.models.inputs.spelling import first_of_two_years
from giveortake.training.inputs.kinds import likely_kind

# From the longest part to the shortest, with the usual names of its column.
_PART_NAMES = {
    "year": "year yr yyyy yy jahr année annee an año ano anio anno jaar rok år",
    "quarter": "quarter qtr q quartal trimestre kwartaal",
    "month": "month mon mo mm monat mois mes mês mese maand miesiąc måned månad",
    "week": "week wk woche kw semaine semana settimana",
    "day of year": "dayofyear doy yday",
    "date": "date datum fecha data",
    "day": "day dy dd dayofmonth tag jour día dia giorno dag dzień",
    "hour": "hour hr hh stunde heure hora ora uur",
    "minute": "minute minuto",
}
_ROLES = {name: role for role, names in _PART_NAMES.items() for name in names.split()}
# The letters before a number, as in M01 or Q1.
_PREFIX_ROLES = _ROLES | {"m": "month", "w": "week"}
_NEXT = {"": "year", "year": "month", "month": "day", "day": "hour", "date": "hour", "hour": "minute"}
_DATES = ("date", "year, month, day", "year, day of year")
_WHOLE_TIMES = {
    *("year, quarter", "year, month", "year, week"),
    *(date + clock for date in _DATES for clock in ("", ", hour", ", hour, minute")),
}
# Fewer columns named like times than this do not suggest a column for each period.
SUGGESTIVE_COLUMNS = 3
# The parts of a time stand among this many first columns.
FIRST_COLUMNS = 10


def to_long_form(
    table: Table, target: str, times: Sequence[str], series: Sequence[str], wide: bool, notices: list[Notice]
) -> tuple[Table, Reshaping | None, tuple[str, ...]]:
    """The table with one time column and one of values, how to reshape others like it, and its keys."""
    if not wide:
        _explain_layout(table, target, times, series)
        if len(times) == 1:
            return table, None, tuple(series)
    reshaping = _wide_layout(table, target, times) if wide else _parts(table, target, times)
    if wide:
        table = without_flag_rows(table, reshaping.periods(table))
    if wide and not series and not reshaping.parts and len(table) > 1:
        series = _key_columns(table, reshaping)
        notices.append(Notice("series_columns", f"Each row is a series, named by {listing(series)}."))
    return reshaping.apply(table), reshaping, tuple(series)


def _parts(table: Table, target: str, times: Sequence[str], periods: Sequence[str] = ()) -> Reshaping:
    """`periods` are the names of a wide table's columns, which give one more part."""
    names = [find_column(table, name) for name in times]
    roles: list[str] = []
    for name in names:
        roles.append(_role(name, distinct(table.columns[name])[0][:400], roles[-1] if roles else ""))
    last = [_role("", periods, roles[-1])] if periods else []
    roles += last
    found = ", ".join(sorted(filter(None, roles), key=list(_PART_NAMES).index))
    if found not in _WHOLE_TIMES or "" in roles:
        given = f"The columns {listing(names)} do not make a time" + (
            f": they seem to hold {found}." if found else "."
        )
        forms = "year, then quarter, month or week; or year, month, day, hour and minute; or date and hour"
        raise Refusal("bad_option", f"{given} Give --time once for each part: {forms}.", names[0])
    taken = bind(table, ["time"]) or fold(target) == "time"
    return Reshaping("_".join(names + last) if taken else "time", target, tuple(names), tuple(roles))


def _role(name: str, cells: Sequence[object], previous: str) -> str:
    """By the cells where they show it, else by the name, else by the part before."""
    texts = [label_key(cell) for cell in cells if cell is not None]
    kinds = Counter(period[:2] if (period := period_of(text)) else ("", "") for text in texts)
    kind, prefix = max(kinds, key=kinds.__getitem__, default=("", ""))
    if kind == "time":
        return "year" if all(len(text) == 4 or first_of_two_years(text) for text in texts) else "date"
    if kind != "step":
        return kind
    role = (
        _PREFIX_ROLES.get(prefix)
        or _ROLES.get(fold(name))
        or next(filter(None, map(_ROLES.get, re.split(r"[\W_]+", tidy(name)))), "")
    )
    numbers = {int(re.sub(r"\D", "", text)) for text in texts if period_of(text) and text[-1].isdigit()}
    if previous == "year" and role in ("", "day") and max(numbers) > 53:
        return "day of year"
    if previous == "year" and not role and max(numbers) != 12:
        return "quarter" if max(numbers) == 4 else "week" if max(numbers) >= 52 else ""
    return "day" if role == "date" else role or _NEXT.get(previous, "")


def _wide_layout(table: Table, target: str, times: Sequence[str]) -> Reshaping:
    kind, prefix, count = _period_names(table, target)
    if count < 2:
        found = f"The columns are {listing(table.columns)}."
        raise Refusal(
            "bad_option", f"With --wide, columns must be named like times, such as 2024-03. {found}"
        )
    if bind(table, [target]):
        message = (
            f"With --wide, --target names a new column, but {quote(target)} exists. Choose another name."
        )
        raise Refusal("bad_option", message, target)
    layout = Reshaping(times[0], target, wide=kind, prefix=prefix)
    periods = layout.periods(table)
    _refuse_several_measures(table, layout, periods)
    if len(times) == 1 and not bind(table, times):
        if kind not in ("time", "step"):
            part = "dates" if kind == "hour" else "years"
            raise Refusal(
                "bad_option", f"Each column is one {kind}, so --time must name the column of {part}."
            )
        return layout
    if kind == "time":
        message = (
            f"With --wide, --time names a new column, but {quote(times[0])} exists. Choose another name."
        )
        raise Refusal("bad_option", message, times[0])
    return replace(_parts(table, target, times, list(periods)), wide=kind, prefix=prefix)


def _period_names(table: Table, target: str) -> tuple[str, str, int]:
    """The commonest kind of time among the names, or the target's own; its prefix; and how many have it."""
    kinds = Counter(period[:2] for period in map(period_of, table.columns) if period)
    kind = max(kinds, key=lambda each: (each[1] == fold(target), kinds[each]), default=("", ""))
    return *kind, kinds[kind]


def _refuse_several_measures(table: Table, layout: Reshaping, periods: dict[str, str]) -> None:
    """Such as sales_2019 beside cost_2019, unless the target names one of them."""
    found, times = filter(None, map(period_of, table.columns)), set(periods.values())
    counts = Counter(prefix for _, prefix, time in found if prefix and time in times)
    measures = [prefix for prefix, count in counts.items() if count > len(periods) / 2]
    if len(measures) > 1 and layout.prefix != fold(layout.target):
        message = f"Each period has columns of {listing(measures)}. Name one of those with --target."
        raise Refusal("bad_option", message, layout.target)


def _key_columns(table: Table, reshaping: Reshaping) -> tuple[str, ...]:
    """The first column that tells all rows apart, or else the fewest first ones that do."""
    periods = reshaping.periods(table)
    others = [name for name in table.columns if name not in periods]
    # Numbers after the periods are sums and averages of them.
    first = list(table.columns).index(next(iter(periods)))
    others = [n for at, n in enumerate(others) if at < first or likely_kind(table, n, []) == "label"]
    others = [name for name in others if read_labels(table, name, frozenset({""}))[0].min() >= 0]
    varied = [name for name in others if _count_distinct(table, [name]) > 1]
    for names in [*([name] for name in varied), *(varied[:count] for count in range(2, len(varied) + 1))]:
        if _count_distinct(table, names) == len(table):
            return tuple(names)
    raise Refusal("duplicate_time", "No columns tell the rows apart. Give each series one row, and a name.")


def _count_distinct(table: Table, names: Sequence[str]) -> int:
    keys = np.zeros(len(table), np.int64)
    for name in names:
        codes = distinct(table.columns[name])[1]
        keys = np.unique(keys * (codes.max() + 1) + codes, return_inverse=True)[1]
    return int(keys.max()) + 1


def _part_columns(table: Table, target: str) -> dict[str, str]:
    """The column that seems to hold each part of a time, by its name or by its first cells."""
    parts: dict[str, str] = {}
    for name in list(table.columns)[:FIRST_COLUMNS]:
        texts = [tidy(str(cell)).removesuffix(".0") for cell in as_list(table.columns[name][:20])]
        if all(re.fullmatch(r"(18|19|20)\d\d", text) for text in texts) and name != target:
            parts.setdefault("year", name)
        elif len(kinds := {(period_of(text) or ("", ""))[:2] for text in texts}) == 1:
            kind, prefix = kinds.pop()
            parts.setdefault(_PREFIX_ROLES.get(prefix, kind), name)
    parts = {role: name for role, name in parts.items() if role in _PART_NAMES}
    return parts | {_ROLES[fold(name)]: name for name in table.columns if fold(name) in _ROLES}


def _explain_layout(table: Table, target: str, times: Sequence[str], series: Sequence[str]) -> None:
    """Refuse a table whose layout needs an option that was not given, and name that option."""
    named = bind(table, [target, *times, *series])
    parts = _part_columns(table, target)
    kind, prefix, count = _period_names(table, target)
    # Names such as x1, x2 and x3 are no sign of periods, if the time column is there.
    are_features = prefix and prefix not in _PREFIX_ROLES and times[0] in named
    if target not in named and count >= SUGGESTIVE_COLUMNS and not are_features:
        first, *_, last = Reshaping("", "", wide=kind, prefix=prefix).periods(table)
        found = f"There is no column {quote(target)}. This table has a column for each period"
        outer = parts.get("date" if kind == "hour" else "year", next(iter(table.columns)))
        is_whole = kind == "time" or (kind == "step" and "year" not in parts)
        advice = "Pass --wide." if is_whole else f"Pass --wide --time {quote(outer)}."
        raise Refusal("missing_column", f"{found}, {quote(first)} to {quote(last)}. {advice}", target)
    given = [named[name] for name in times if name in named]
    ordered = [role for role in _PART_NAMES if role in parts]
    choices = [form.split(", ") for form in _WHOLE_TIMES if set(form.split(", ")) <= set(ordered)]
    best = max(choices, key=lambda form: (ordered.index(form[-1]), -len(form), form), default=[])
    columns = [parts[role] for role in best]
    if not given and len(times) == 1 and suggest(times[0], table.columns.keys() - columns):
        return  # likelier a slip of the pen
    if len(columns) <= max(len(given), 1) or not set(given) <= set(columns) or not len(table):
        return
    keys = [named[name] for name in series if name in named]
    if given and set(columns) & set(keys):
        return
    if not given or _count_distinct(table, keys + given) < _count_distinct(table, keys + columns):
        options = " ".join(f"--time {quote(name)}" for name in columns)
        found = f"This table has its date in parts: {listing(columns)}."
        raise Refusal("duplicate_time" if given else "missing_column", f"{found} Pass {options}.", times[0])
