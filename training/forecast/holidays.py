"""The holidays of a country or region, or of the user's own file."""

import re
import warnings
from collections import Counter
from pathlib import Path

import numpy as np

from giveortake.errors import Notice, Refusal
from giveortake.formats import read_table
from giveortake.formats.names import fold
from giveortake.formats.table import quote
from giveortake.models.forecast.shared.holidays import Holidays
from giveortake.models.inputs.cells import require
from giveortake.models.inputs.dates import DAY
from giveortake.models.inputs.labels import read_labels
from giveortake.training.inputs.time_rules import infer_times

# A bundle keeps a region's holidays for this many years after its history.
YEARS_AHEAD = 30
MOST_NAMES = 50  # with effects of their own; rarer ones count as any day off
DATE_COLUMNS, NAME_COLUMNS = ("date", "ds", "day"), ("name", "holiday", "event")
REGION = re.compile(r"([A-Za-z]{2,3})(?:[-_]([\w ]+))?")
ESTIMATED = re.compile(r" \(estimated\)|, estimated")

Entry = tuple[int, str, bool]  # the day since 1970, the name, and whether it is a day off


def read_holidays(source: str, first_day: int, last_day: int, notices: list[Notice]) -> Holidays:
    """For a history between these days."""
    if (region := REGION.fullmatch(source)) and not Path(source).is_file():
        first, last = (int(str(np.datetime64(day, "D"))[:-6]) for day in (first_day, last_day))
        entries = _of_region(region[1].upper(), region[2], range(first - 1, last + YEARS_AHEAD + 1))
    elif Path(source).is_file():
        entries, source = _of_file(Path(source), notices), Path(source).name
    else:
        found = f"--holidays {quote(source)} is neither a file nor the code of a country or region."
        raise Refusal("bad_option", f"{found} Give a code such as US or DE-BY, or a file of dates.")
    seen = Counter(name for day, name, _ in entries if first_day <= day <= last_day)
    if not seen:
        raise Refusal(
            "bad_option", f"No holiday of {quote(source)} falls within the history, so none can be learned."
        )
    days_off = {name for _, name, public in entries if public}
    names = sorted(seen, key=lambda name: (name not in days_off, -seen[name], name))[:MOST_NAMES]
    days, labels, public = zip(*sorted(set(entries)), strict=True)
    codes = np.array([names.index(label) if label in names else -1 for label in labels])
    year_end = (np.datetime64(days[-1], "D").astype("datetime64[Y]") + 1).astype("datetime64[D]") - 1
    return Holidays(
        source, tuple(names), np.array(days), codes, np.array(public), int(year_end.astype(np.int64))
    )


def _of_region(country: str, region: str | None, years: range) -> list[Entry]:
    import holidays  # Slow to import, and only training with a region needs it.

    regions = holidays.list_supported_countries().get(country)
    if regions is None:
        raise Refusal(
            "bad_option",
            f"--holidays knows no country {quote(country)}. Give its ISO code, such as US or DE.",
        )
    spelt = {each.upper(): each for each in regions}
    if region is not None and region.upper() not in spelt:
        known = f"Its regions are {', '.join(regions)}." if regions else "It has none."
        raise Refusal("bad_option", f"--holidays knows no region {quote(region)} of {country}. {known}")
    subdivision = None if region is None else spelt[region.upper()]
    usual = holidays.country_holidays(country, subdivision)
    # A fixed language, or the names would follow the machine's locale.
    language = "en_US" if "en_US" in usual.supported_languages else usual.default_language
    days_off, entries = set(), []
    for category in sorted(
        set(usual.supported_categories) - {"school"}, key=lambda each: (each != "public", each)
    ):
        with warnings.catch_warnings(action="ignore"):  # Some calendars warn of years that they lack.
            listed = holidays.country_holidays(
                country, subdivision, years, language=language, categories=(category,)
            )
        for date in listed:
            day = int(np.datetime64(date, "D").astype(np.int64))
            if category == "public":
                days_off.add(day)
            if category == "public" or day not in days_off:
                entries += [
                    (day, ESTIMATED.sub("", name), category == "public") for name in listed.get_list(date)
                ]
    return entries


def _of_file(path: Path, notices: list[Notice]) -> list[Entry]:
    """A column of dates, and perhaps one of names. Unless they are called so, they are the first two."""
    table = read_table(path)
    dates = next((name for name in table.columns if fold(name) in DATE_COLUMNS), None)
    named = next(
        (name for name in table.columns if fold(name) in NAME_COLUMNS and len(table.columns) > 1), None
    )
    others = (name for name in table.columns if name not in (dates, named))
    dates, named = dates or next(others), named or next(others, None)
    rule, times = infer_times(table, dates, notices)
    if not rule.calendar or not len(table):
        raise Refusal(
            "bad_option",
            f"Column {quote(dates)} of {path.name} holds no dates. List each holiday as 2025-12-25.",
        )
    offsets = np.nan_to_num(rule.offsets(table, dates)) if rule.zoned else 0.0
    days = ((require(table, dates, times, "a date") + offsets) // DAY).astype(np.int64).tolist()
    if named is None:
        return [(day, "Holiday", True) for day in days]
    codes, _, labels = read_labels(table, named)
    return [
        (day, labels[code] if code >= 0 else "Holiday", True)
        for day, code in zip(days, codes.tolist(), strict=True)
    ]
