"""The ways that people write a number: signs, brackets, thousands marks, currencies and units."""

import re
from typing import NamedTuple

PERCENT = "%"
# The unit of a time of day or a duration such as 14:30, which is read in hours.
CLOCK = "h:mm"

_CODES = "usd eur gbp jpy cny chf cad aud nzd inr brl mxn sek nok dkk pln czk huf zar rub krw sgd hkd aed"
_SAME_CURRENCY = {"usd": "$", "us$": "$", "eur": "€", "gbp": "£", "jpy": "¥", "cny": "¥", "inr": "₹"}
_CURRENCY = re.compile(
    rf"[a-z]{{0,2}}[$€£¥₹₩₽₺₪₫฿₦₱]|{_CODES.replace(' ', '|')}|(kr|rs|rp|fr)\.?|rm|zł|kč|円|元"
)
_UNIT = re.compile(r"[%‰°]|°? ?[^\W\d_]{1,12}([ /.]{1,2}[^\W\d_]{1,8})?[23.]?")
MAGNITUDES = {"k": 3, "m": 6, "mn": 6, "million": 6, "b": 9, "bn": 9, "billion": 9}

_PARTS = re.compile(r"(\D*?)([.,]?\d(?:[\d.,]|[ '](?=\d))*)(?:e([-+]?\d{1,4}))?(\D.*)?", re.A)
_CLOCK = re.compile(r"(\d{1,4}):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))? ?(?:([ap])\.?m\.?)?", re.A)
_DAYS_AND_CLOCK = re.compile(r"(-?\d{1,6}) ?(?:days?|d),? \+?(\d\d?:\d\d(?::[\d.]+)?)", re.A)
_AMOUNT = r"(?:(\d{1,9}(?:\.\d+)?) ?(?:%s),? ?)?"
_UNITS = ("days?|d", "hours?|hrs?|h", "minutes?|mins?|m", "seconds?|secs?|s")
# ISO 8601's P2DT3H10M, in which an M before the T would be months; and 2d 3h 10m.
_ISO_DURATION = re.compile(rf"(-?)p{_AMOUNT % 'd'}(?:t{''.join(_AMOUNT % unit for unit in 'hms')})?", re.A)
_WORDED_DURATION = re.compile("(-?)" + "".join(_AMOUNT % unit for unit in _UNITS), re.A)
HOURS_IN = {
    "day": 24,
    "d": 24,
    "hour": 1,
    "hr": 1,
    "h": 1,
    "minute": 1 / 60,
    "min": 1 / 60,
    "m": 1 / 60,
    "s": 1 / 3600,
}
# What statistics offices put after a figure that is provisional, estimated, revised or a break in the series.
FLAG = re.compile(r"(?<=\d) (?:[bdepru]{1,3}|\([a-z]\))$(?<!eur)(?<!rub)|(?<=^:) [a-z@]{1,3}$")
_TWO_YEARS = re.compile(r"(?:fy ?)?((?:1[89]|2[01])\d\d) ?[-/] ?(\d\d|\d{4})", re.A)
# The dash in CHF 200.- stands for no cents.
_NO_CENTS = re.compile(r"(?<=\d[.,])--?(?!\d)")
_EITHER = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
# Each pattern of digits, with the decimal mark that it proves.
_DIGITS = (
    (re.compile(r"\d+|\d{1,3}([ ']\d{3})+"), ""),
    (re.compile(r"(\d*|\d{1,3}([ ',]\d{3})+|\d\d?(,\d\d)+,\d{3})\.\d*"), "."),
    (re.compile(r"(\d*|\d{1,3}([ '.]\d{3})+),\d+"), ","),
    (re.compile(r"[1-9]\d{0,2}(,\d{3})+|\d\d?(,\d\d)+,\d{3}"), "."),
    (re.compile(r"[1-9]\d{0,2}(\.\d{3})+"), ","),
)
MAX_CHARACTERS = 80


class Spelled(NamedTuple):
    """A written number. `1,234` is 1.234 here, with 1234 as `grouped` and no proven decimal mark."""

    value: float
    unit: str = ""
    decimal: str = ""
    marks: str = ""
    grouped: float | None = None


def spell(text: str) -> Spelled | None:
    """Take tidied text apart, or return None if it is no number."""
    if len(text) > MAX_CHARACTERS:
        return None
    if (hours := clock_hours(text) if ":" in text else None) is not None:
        return Spelled(hours, CLOCK)
    if (hours := duration_hours(text)) is not None:
        return Spelled(hours, CLOCK)
    if year := first_of_two_years(text):
        return Spelled(year)
    # A mark after a figure points to a footnote.
    text = text.rstrip("*#†")
    parts = _PARTS.fullmatch(_NO_CENTS.sub("00", text) if "-" in text else text)
    affixes = parts and _affixes(parts[1], parts[4] or "")
    if not parts or not affixes:
        return None
    digits, (sign, unit, power) = parts[2], affixes
    power += int(parts[3] or 0)
    marks = "".join(mark for mark in ".," if mark in digits)
    if _EITHER.fullmatch(digits) and not parts[3]:
        whole = digits.replace(marks, "")
        return Spelled(float(f"{sign}{whole}e{power - 3}"), unit, "", marks, float(f"{sign}{whole}e{power}"))
    for pattern, decimal in _DIGITS:
        if pattern.fullmatch(digits):
            plain = digits.replace(" ", "").replace("'", "").replace("," if decimal == "." else ".", "")
            return Spelled(float(f"{sign}{plain.replace(',', '.')}e{power}"), unit, decimal, marks)
    return None


def _affixes(before: str, after: str) -> tuple[str, str, int] | None:
    """The sign, the unit and the power of ten that stand around the digits."""
    signs = 0
    if "(" in before and ")" in after:
        before, after, signs = before.replace("(", "", 1), after.replace(")", "", 1), 1
    if "-" in before:
        before, signs = before.replace("-", "", 1), signs + 1
    elif "+" in before:
        before = before.replace("+", "", 1)
    if after.startswith("-") and (len(after) == 1 or after[1] == " "):
        after, signs = after[1:], signs + 1
    elif after.endswith("-"):
        after, signs = after[:-1], signs + 1
    before, after, sign = before.strip(), after.strip(), "-" if signs else ""
    if signs > 1 or (before and not is_currency(before)):
        return None
    if before:
        if after and after not in MAGNITUDES and not is_currency(after):
            return None
        return sign, _SAME_CURRENCY.get(before, before), MAGNITUDES.get(after, 0)
    if after and not is_currency(after) and not _UNIT.fullmatch(after):
        return None
    return sign, _SAME_CURRENCY.get(after, singular(after)), 0


def is_currency(unit: str) -> bool:
    return _CURRENCY.fullmatch(unit) is not None


def singular(unit: str) -> str:
    return unit.removesuffix("s") if len(unit) > 2 else unit


def first_of_two_years(text: str) -> int | None:
    """2019 for a fiscal or school year such as 2019-20, 2019/2020 or FY2019/20."""
    match = _TWO_YEARS.fullmatch(text)
    return int(match[1]) if match and str(int(match[1]) + 1).endswith(match[2]) else None


def duration_hours(text: str) -> float | None:
    """Durations as pandas, databases and ISO 8601 write them. One amount, such as 5 min, is not one."""
    if match := _DAYS_AND_CLOCK.fullmatch(text):
        hours = clock_hours(match[2])
        return None if hours is None else 24 * int(match[1]) + hours
    iso = _ISO_DURATION.fullmatch(text)
    if not (match := iso or _WORDED_DURATION.fullmatch(text)):
        return None
    sign, *amounts = match.groups()
    seconds = [float(each) * size for each, size in zip(amounts, (86_400, 3600, 60, 1), strict=True) if each]
    if len(seconds) < (1 if iso else 2):
        return None
    return (-sum(seconds) if sign else sum(seconds)) / 3600


def clock_hours(text: str) -> float | None:
    match = _CLOCK.fullmatch(text)
    if not match or (match[4] and not 1 <= int(match[1]) <= 12):
        return None
    hour = int(match[1]) % 12 + (12 if match[4] == "p" else 0) if match[4] else int(match[1])
    return (hour * 3600 + int(match[2]) * 60 + float(match[3] or 0)) / 3600
