"""The ways that people write a date, a month, a quarter or an instant."""

import datetime
import re
from functools import lru_cache
from typing import NamedTuple

from giveortake.models.inputs.spelling import clock_hours

DAY = 86_400.0
EPOCH = datetime.datetime(1970, 1, 1)
MAX_CHARACTERS = 60

_MONTH_NAMES = (
    "jan january januar janvier janv enero ene januari janeiro gennaio gen",
    "feb february februar février févr febrero februari fevereiro fev febbraio",
    "mar march märz mär mrz mars marzo maart mrt março marts",
    "apr april avril avr abril abr aprile",
    "may mai mayo mei maio maggio mag maj",
    "jun june juni juin junio junho giugno giu",
    "jul july juli juillet juil julio julho luglio lug",
    "aug august août agosto ago augustus augusti",
    "sep sept september septembre septiembre setembro settembre set",
    "oct october oktober okt octobre octubre outubro out ottobre ott",
    "nov november novembre noviembre novembro",
    "dec december dezember dez décembre déc diciembre dic dezembro dicembre desember des",
)
MONTHS = {name: month for month, names in enumerate(_MONTH_NAMES, 1) for name in names.split()}
_FILLER = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(st|nd|rd|th)\b|\b(of|de|at|fy)\b|^fy|日")
_TOKEN = re.compile(r"[0-9]+|[^\W\d_年月]+|[^-/.,' 年月]")
# An ISO 8601 interval, such as pandas' weekly period, stands for its start.
_INTERVAL = re.compile(r"(\d{4}-\d\d-\d\d[^/]*)/\d{4}-\d\d-\d\d[^/]*")
_COMPACT = re.compile(r"(\d{8})[ :_](\d\d):?(\d\d(:?\d\d)?)", re.A)
_PACKED = re.compile(r"(1[89]|2[01])\d\d(\.\d\d|\d{6}(\d\d){0,2})", re.A)
_QUARTERS = {"q", "qtr", "quarter", "quartal", "k", "kvartal", "kwartaal", "t", "trim", "trimestre"}
# Hours ahead of UTC. CST, IST and BST each name several zones.
_ZONES = {
    "z": 0, "utc": 0, "gmt": 0, "cet": 1, "cest": 2, "mez": 1, "mesz": 2,
    "edt": -4, "est": -5, "cdt": -5, "mdt": -6, "mst": -7, "pdt": -7, "pst": -8,
}  # fmt: skip
# Oracle writes 03.21.00.000000 PM.
_DOTTED_CLOCK = re.compile(r"(?<=\d )(\d\d)\.(\d\d)\.(?=\d\d(\.\d+)? [ap]m)")
_TIME = re.compile(
    r"(.+?)(?:[ t]|(?<=[a-z]\d{4}):|(?<=[a-z]{3}\d\d):)"
    r"(\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[ap]\.?m\.?)?|\d\d? ?[ap]m)"
    rf"(?: uhr)? ?({'|'.join(_ZONES)})? ?(?:([-+])(\d\d?):?([0-5]\d)?)?",
    re.A,
)
# The order of the parts, by the kinds of the tokens: Y four digits, n one or two, M a month's name.
_ORDERS = {
    "Ynn": "ymd", "YMn": "ymd", "nMY": "dmy", "nMn": "dmy", "MnY": "mdy", "Mnn": "mdy",
    "Yn": "ym", "YM": "ym", "nY": "my", "MY": "my", "Mn": "my", "Ymn": "y-m", "Y": "y",
    "Yqn": "y-q", "qnY": "-qy", "nqY": "q-y", "Ynq": "yq-", "qnn": "-qy", "Ywn": "y-w", "wnY": "-wy",
}  # fmt: skip


class Moment(NamedTuple):
    """Seconds since 1970 on the writer's clock, read day first and month first. None is impossible."""

    day_first: float | None
    month_first: float | None
    # Seconds ahead of UTC, if it was written.
    offset: float | None = None
    # Whether the day and the month were both numbers, ahead of the year.
    swappable: bool = False


def moment_of(value: datetime.date) -> Moment:
    if not isinstance(value, datetime.datetime):
        seconds = (value.toordinal() - EPOCH.toordinal()) * DAY
        return Moment(seconds, seconds)
    offset = value.utcoffset()
    seconds = (value.replace(tzinfo=None) - EPOCH).total_seconds()
    return Moment(seconds, seconds, None if offset is None else offset.total_seconds())


def parse_moment(text: str) -> Moment | None:
    """Read tidied text, or return None if it is no date."""
    if len(text) > MAX_CHARACTERS:
        return None
    if interval := _INTERVAL.fullmatch(text):
        text = interval[1]
    elif compact := _COMPACT.fullmatch(text):
        text = f"{compact[1]}t{compact[2]}{compact[3].replace(':', '')}"
    if (text[4:5] == "-" and text[10:11] in "t ") or (text[8:9] == "t" and text[:8].isdigit()):
        try:
            return moment_of(datetime.datetime.fromisoformat(text.upper()))
        except ValueError:
            pass
    timed = _TIME.fullmatch(_DOTTED_CLOCK.sub(r"\1:\2:", text) if "." in text else text)
    if not timed:
        return _parse_day(text)
    day, clock = _parse_day(timed[1]), timed[2].replace(",", ".")
    hours = clock_hours(clock if ":" in clock else f"{clock[:-2].strip()}:00{clock[-2:]}")
    if day is None or hours is None or hours > 24:
        return None
    offset = 3600.0 * _ZONES[timed[3]] if timed[3] else None
    if timed[4]:
        offset = float(f"{timed[4]}1") * (int(timed[5]) * 3600 + int(timed[6] or 0) * 60)
    one, other = (None if start is None else start + round(hours * 3600, 6) for start in day[:2])
    return Moment(one, other, offset, day.swappable)


@lru_cache(maxsize=8192)
def _parse_day(text: str) -> Moment | None:
    tokens = _TOKEN.findall(_FILLER.sub(" ", text))
    kinds = "".join(map(_kind, tokens))
    if kinds == "nnY" or (kinds == "nnn" and len(tokens[2]) == 2):
        one = _seconds("dmy", tokens)
        # Nobody writes the month first with points.
        other = one if "." in text else _seconds("mdy", tokens)
        return None if one is None and other is None else Moment(one, other, None, "." not in text)
    # 2024.5 is a number, and Mar 5 has no year.
    if kinds not in _ORDERS or (kinds == "Yn" and "." in text and len(tokens[1]) < 2):
        return None
    seconds = _seconds(_ORDERS[kinds], tokens)
    return None if seconds is None else Moment(seconds, seconds)


def _kind(token: str) -> str:
    if token.isascii() and token.isdigit():
        return {1: "n", 2: "n", 4: "Y"}.get(len(token), "?")
    if token in _QUARTERS:
        return "q"
    return "M" if token in MONTHS else token if token in ("w", "m") else "?"


def _seconds(order: str, tokens: list[str]) -> float | None:
    parts = dict(zip(order, tokens, strict=True))
    number = {part: MONTHS.get(token) or int(token) for part, token in parts.items() if part != "-"}
    year = number["y"]
    if len(parts["y"]) == 2:
        year += 2000 if year < 50 else 1900
    elif not 1000 <= year <= 9999:
        return None
    try:
        if "w" in number:
            return moment_of(datetime.date.fromisocalendar(year, number["w"], 1)).day_first
        month = 3 * number["q"] - 2 if "q" in number else number.get("m", 1)
        return moment_of(datetime.date(year, month, number.get("d", 1))).day_first
    except ValueError:
        return None


def unpack(number: float) -> Moment | None:
    """2024033114 as an hour, or 2024.03 as a month. One such number may be an epoch or a decimal year."""
    text = f"{number:.2f}".removesuffix(".00")
    if not _PACKED.fullmatch(text) or abs(float(text) - number) > 1e-6:
        return None
    if "." in text:
        return _parse_day(text)
    text = text.ljust(14, "0")
    return parse_moment(f"{text[:4]}-{text[4:6]}-{text[6:8]} {text[8:10]}:{text[10:12]}:{text[12:]}")


def from_number(number: float) -> tuple[str, Moment] | None:
    """A date that was stored as a number, and the name of that form. The forms' ranges do not overlap."""
    if number.is_integer():
        digits = str(int(number))
        if len(digits) in (4, 6, 8) and 1800 <= int(digits[:4]) <= 2200:
            moment = _parse_day(f"{digits[:4]} {digits[4:6]} {digits[6:]}")
            return moment and ({4: "year", 6: "month", 8: "day"}[len(digits)], moment)
    if 10_000 <= number < 80_000:
        seconds = round((number - 25_569) * DAY)  # days since 30 December 1899
        return "spreadsheet", Moment(seconds, seconds)
    for per_second in (1, 10**3, 10**6, 10**9):
        if 10**8 <= number / per_second < 4 * 10**9:
            return "epoch", Moment(number / per_second, number / per_second)
    return None
