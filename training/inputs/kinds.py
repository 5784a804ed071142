"""The evidence for what a column is: the look of its cells, its name, and how its values repeat."""

import re

import numpy as np

from giveortake.errors import Notice, Refusal
from giveortake.formats.sniffing.layout import are_choices
from giveortake.formats.table import Table, as_list, quote
from giveortake.models.arrays import Floats
from giveortake.models.inputs.cells import NO_VALUE, distinct, is_polars, is_text, tidy
from giveortake.models.inputs.dates import MAX_CHARACTERS
from giveortake.models.inputs.numbers import NumberRule, cast_text, names_unit, plain_numbers
from giveortake.models.inputs.spelling import CLOCK, PERCENT, is_currency, spell
from giveortake.training.inputs.time_rules import TIME_WORDS, moment_or_none, words_of

_CODE_WORDS = {
    "id",
    "code",
    "zip",
    "zipcode",
    "postcode",
    "sku",
    "uuid",
    "guid",
    "fips",
    "phone",
    "isbn",
    "ean",
}
_SERIAL_WORDS = {"no", "nr", "num", "number", "#"}
_ROW_WORDS = {"unnamed", "column", "index", "idx", "key", "row", "rownum", "n", "i", "obs", "seq", "serial"}
# After one of these, a word such as "zip" says what a quantity is of.
_LINKS = {"of", "on", "by", "per", "in"}
_PANDAS_INDEX = re.compile(r"Unnamed: 0(\.\d+)?|__index_level_\d+__|column 1")
_VERSION = re.compile(r"(\d|1[0-2])(\.(\d|[1-9]\d)){2}", re.A)
_DATE_LIKE = re.compile(
    r"(\d\d?[-/.]\d\d?[-/.](19|20)\d\d|(19|20)\d\d[-/.]\d\d?[-/.]\d\d?)\b|.*\d{4}.*\d:\d\d"
)
_JOINED_ID = re.compile(
    r"(user|cust|customer|client|order|product|item|store|case|record|row|resp|emp|hh|p)id"
)
_ORDERED_WORDS = {
    "year",
    "yr",
    "quarter",
    "month",
    "week",
    "day",
    "hour",
    "time",
    "t",
    "period",
    "step",
    "age",
    "rank",
}
# With up to this many different values, numbers mixed with words are a scale such as 1, 2, 3+.
FEW_LABELS = 15
SAMPLE_ROWS = 1000
# A column that counts up over this many rows numbers them. A shorter one may be a dose from 1 to 40.
COUNTED_ROWS = 100


class LeftOut(Exception):
    """The column is no feature. The arguments are a notice's code, and the reason."""


def likely_kind(table: Table, name: str, notices: list[Notice]) -> str:
    """Which of number, date and label an even sample of the cells looks like."""
    column = table.columns[name]
    if not is_text(column) and plain_numbers(column) is not None:
        return "number"
    column = (
        column.drop_nulls() if is_polars(column) else [cell for cell in as_list(column) if cell is not None]
    )
    sample = column[:: len(column) // SAMPLE_ROWS + 1]
    if is_text(sample) and not len(cast_text(sample)[1]):
        return "number"
    values, rows = distinct(sample)
    texts = [text for value in values if (text := tidy(str(value))) not in NO_VALUE]
    if lookalike := _lookalike(name, texts):
        notices.append(Notice("read_as_labels", f"Column {quote(name)}: {lookalike}", name))
        return "label"
    numbers, dates, words = list[int](), list[int](), list[int]()
    for value, count in zip(values, np.bincount(rows).tolist(), strict=True):
        text = tidy(str(value))
        if text not in NO_VALUE:
            is_number = spell(text) or plain_numbers([value]) is not None
            (numbers if is_number else dates if moment_or_none(value) else words).append(count)
    cells = sum(numbers + dates + words)
    if not cells and any("*" in str(value) for value in values):
        return "label"  # ratings, or a flag
    if dates and sum(dates) + sum(numbers) > 0.8 * cells and sum(dates) > 0.3 * cells:
        return "date"
    # Many different numbers are a measurement, however often a few words stand in for it.
    measured = len(numbers) > FEW_LABELS and (len(words) <= 5 or sum(numbers) > cells / 5)
    if sum(numbers) >= cells / 2 or measured:
        return "number"
    dated = [text for text in texts if len(text) <= MAX_CHARACTERS and _DATE_LIKE.match(text)]
    if len(dated) > 0.8 * len(texts) and (unread := [text for text in dated if not moment_or_none(text)]):
        found = f"Column {quote(name)}: {quote(unread[0])} looks like a date, in a form that is not read."
        notices.append(Notice("unread_dates", f"{found} Write it like 2025-04-23 14:30.", name))
    return "label"


def _lookalike(name: str, texts: list[str]) -> str | None:
    """Why cells that could be read as numbers or dates are labels, if they are."""
    if are_choices(texts):
        shown = quote(max(texts, key=len))
        return f"read {shown} as a list of choices. If it is a number, pass --numeric {quote(name)}."
    if texts and all(map(_VERSION.fullmatch, texts)) and not TIME_WORDS.intersection(words_of(name)):
        return f"read {quote(texts[0])} as a version. If it is a date, write the year in four digits."
    return None


def has_leading_zeros(table: Table, name: str) -> bool:
    """Whether the column holds codes such as 01234, and not numbers of which one or two were typed so."""
    column = table.columns[name]
    if is_text(column):
        if not (column < "0:").any():
            return False
        padded = int(column.str.contains(r"^ *0[0-9]+ *$").sum())
        one_width = bool(padded) and column.str.len_bytes().drop_nulls().n_unique() == 1
    elif isinstance(column, list) or plain_numbers(column) is None:
        texts = [cell.strip() for cell in as_list(column) if isinstance(cell, str)]
        padded = sum(text[:1] == "0" and text[1:].isdigit() for text in texts)
        one_width = len(set(map(len, texts))) == 1 and len(texts) > len(column) / 2
    else:
        return False
    return padded > 0 and (one_width or padded > len(column) / 50 or _is_named_code(name))


def are_codes(name: str, rule: NumberRule, values: Floats, notices: list[Notice]) -> bool:
    """Whether numbers only name things. Those that name the rows are left out."""
    if rule.unit and rule.unit not in (PERCENT, CLOCK) and not is_currency(rule.unit):
        return not names_unit(name, rule.unit) and len(np.unique(values)) <= FEW_LABELS
    if not rule.whole or rule.unit or rule.yes_no or len(values) < 10:
        return False
    if _PANDAS_INDEX.fullmatch(name):
        raise LeftOut("row_number", "it is the index that pandas wrote")
    words, span = words_of(name), np.ptp(values) + 1
    serial = _SERIAL_WORDS.intersection(words[-1:]) or (words and _ROW_WORDS.issuperset(words))
    crowded = len(values) <= span <= 2 * len(values)
    if crowded and not _ORDERED_WORDS.intersection(words) and _all_differ(values):
        counts = (np.diff(values) > 0).all() or (span == len(values) and values.min() in (0, 1))
        if serial or _is_named_code(name) or (counts and len(values) >= COUNTED_ROWS):
            raise LeftOut("row_number", "it only numbers the rows")
        if counts:
            message = (
                f"Column {quote(name)} counts up. If it only numbers the rows, pass --ignore {quote(name)}."
            )
            notices.append(Notice("counts_up", message, name))
    if (serial or _is_named_code(name)) and _all_differ(values):
        raise LeftOut("identifier", "every row has a number of its own, and its name is like an id's")
    if named := _is_named_code(name):
        notices.append(named_notice(name, "labels"))
    return named


def is_named_ordered(name: str) -> bool:
    """Whether the name is of something whose order matters, such as a day or an age."""
    return not _ORDERED_WORDS.isdisjoint(words_of(name)) and not _is_named_code(name)


def named_notice(name: str, kind: str) -> Notice:
    found = f"Column {quote(name)}: read its numbers as {kind}, because of its name."
    return Notice("typed_by_name", f"{found} If they are amounts, pass --numeric {quote(name)}.", name)


def allow_labels(
    table: Table, name: str, values: Floats, errors: dict[int, Refusal], notices: list[Notice]
) -> None:
    """Numbers or dates mixed with words are labels only if they look like a scale or codes, and say so."""
    cells, row = as_list(table.columns[name]), min(errors)
    if errors[row].code in ("not_finite", "nested_value", "ambiguous_date", "ambiguous_number"):
        raise errors[row]
    words = {tidy(str(cells[row])) for row in errors}
    read = values[~np.isnan(values)]
    numbers, share = len(np.unique(read)), len(errors) / (len(errors) + len(read))
    scale = numbers + len(words) <= FEW_LABELS and share >= (0.02 if len(errors) >= 3 else 0.25)
    varied = len(words) > max(5, numbers / 10) and share > 0.1
    named = _is_named_code(name) or _SERIAL_WORDS.intersection(words_of(name)[-1:])
    dated = errors[row].code == "not_a_date"
    otherwise = (
        f"--ignore {quote(name)}" if dated else f"--numeric {quote(name)} to take such cells as missing"
    )
    if not (scale or varied or named):
        raise advise(errors[row], f"Or pass --categorical {quote(name)}, or {otherwise}.")
    kind = "date" if dated else "number"
    found = f"Column {quote(name)}, {table.place(row)}: {quote(cells[row])} is not a {kind}"
    notices.append(
        Notice("mixed_column", f"{found}, so the column is read as labels. Or pass {otherwise}.", name)
    )


def advise(refusal: Refusal, advice: str) -> Refusal:
    return Refusal(refusal.code, f"{refusal.message} {advice}", refusal.column, refusal.row)


def _is_named_code(name: str) -> bool:
    words = words_of(name) or [""]
    named = words[-1] in _CODE_WORDS or words[0] == "id" or _JOINED_ID.fullmatch(words[-1]) is not None
    return named and not _LINKS.intersection(words[1:-1])


def _all_differ(values: Floats) -> bool:
    return len(np.unique(values)) == len(values)
