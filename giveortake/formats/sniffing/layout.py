"""Where the table stands among the first rows of a sheet or a text file, and what its columns are called."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import accumulate, zip_longest

from giveortake.errors import Notice, Refusal
from giveortake.formats.sniffing.shape import Row, Shape, filled, is_marked, is_value, is_word
from giveortake.formats.table import check_width, quote

HEAD_ROWS = 200
# Export details such as "Year:,2024" may agree with the table by chance, but not this many of them.
MAX_DETAIL_ROWS = 20

_PERIOD = re.compile(r"(19|20)\d\d([-/]T?\d+)*( 00:00:00)?|\d\d?[-/.]\d\d?[-/.](19|20)\d\d")
_TIME_NAME = re.compile(r"t|ds|date|time( period)?|period|timestamp|year|quarter|month|week|day", re.I)
_DECIMAL_COMMA = re.compile(
    r"-?((\d+|\d{1,3}([. \xa0\u202f]\d{3})+),(\d\d?|\d{4,})|(0|\d{4,}|\d+\.\d{3}),\d{3})"
)
_DECIMAL_POINT = re.compile(r"-?([\d,]+\.(\d\d?|\d{4,})|(0|\d{4,}|\d+,\d{3})\.\d{3}|\d+,\d{3},\d{3})")
_CHOICES = re.compile(r"[1-9]\d?(,[1-9]\d?)*", re.A)


def find_header(rows: Sequence[Row], shape: Shape) -> int:
    """The index of the row of names. Of the rows above the table's first, it is the best that spans it."""
    spans = {index: _span(row, shape) for index, row in enumerate(rows) if filled(row)}
    widest = max((span for index, span in spans.items() if len(rows[index]) <= shape.width), default=0)
    header, *later = [index for index, span in spans.items() if span > widest / 2] or [min(spans, default=0)]
    passed = agreeing = 0
    for index in later:
        row, current, set_apart = rows[index], rows[header], index - 1 not in spans
        if row == current:
            continue
        is_detail = current[0].rstrip().endswith(":") or (shape.agrees(current) and not _are_names(current))
        if not _are_names(row) or len(row) < shape.width - 1:
            better = False
        elif spans[header] < spans[index] <= shape.width:
            better = set_apart or (bool(shape.valued) and agreeing < 2) or is_detail
        elif spans[index] < widest:
            better = False
        elif not shape.valued:
            better = current[0].rstrip().endswith(":") or (is_marked(current[0]) and shape.is_prose(current))
        else:
            better = is_detail or (not agreeing and _replaces(row, current, set_apart and passed > 0, shape))
        if better:
            header, passed, agreeing = index, 0, 0
            continue
        passed, agreeing = passed + 1, agreeing + _is_table_row(row, shape)
        if passed > 2 * MAX_DETAIL_ROWS or agreeing > (
            MAX_DETAIL_ROWS if is_detail or spans[header] < widest else 0
        ):
            break
    return header


def _is_table_row(row: Row, shape: Shape) -> bool:
    """Details such as "Exported:,2024-01-05" may agree with the table in type, but are labelled or wider."""
    return shape.agrees(row) and len(row) <= shape.width and not row[0].rstrip().endswith(":")


def _replaces(row: Row, current: Row, set_apart: bool, shape: Shape) -> bool:
    """Whether the later of two full rows of words has the names. If not, it has units or captions."""
    is_unfit = shape.is_prose(current) or not 0 <= shape.width - len(current) <= 1
    # Under a name such as "% change", a row that only lacks its values is data.
    if is_unfit or (is_marked(current[0]) and (shape.agrees(row) or _has_words_for_values(row, shape))):
        # A row of years under a row of names is data, unless those names are plainly a note.
        return not shape.agrees(row) or is_marked(current[0])
    if shape.agrees(row) or shape.is_prose(row) or is_marked(row[0]) or _repeated(row):
        return False
    timed = [0 in shape.valued and bool(_TIME_NAME.fullmatch(each[0].strip())) for each in (current, row)]
    return set_apart or timed == [False, True]


def _are_names(row: Row) -> bool:
    """Words, or periods in order, as in a table with a column for each year."""
    cells = [cell.strip() for cell in row if cell.strip()]
    periods = list(filter(is_value, cells))
    if not periods:
        return any(map(is_word, cells))
    return (
        len(set(periods)) == len(periods) > 1
        and all(map(_PERIOD.fullmatch, periods))
        and not is_value(row[0])
    )


def _span(row: Row, shape: Shape) -> int:
    """How many columns a row would name. A comment names none, and an index column needs no name."""
    if is_marked(row[0]) and len(row) != shape.width:
        return 0
    # Beyond an empty column stand notes beside the table.
    if len(row) > shape.width > 1 and not row[shape.width].strip():
        row = row[: shape.width]
    return len(row) if filled(row[1:]) == len(row) - 1 else filled(row)


def _repeated(row: Row) -> bool:
    return len({cell.strip() for cell in row} - {""}) < filled(row)


def _has_words_for_values(row: Row, shape: Shape) -> bool:
    return any(is_word(row[at]) for at in shape.valued if at < len(row))


def find_names(rows: Sequence[Row], shape: Shape) -> tuple[Row, int, int]:
    """The column names, and the first and the last of the rows that they are spread over."""
    first = last = find_header(rows, shape)
    names = header = rows[first]
    for index, row in enumerate(rows[first + 1 :], first + 1):
        if len(row) != len(names) or any(map(is_value, row)) or not _has_words_for_values(row, shape):
            break
        # pandas puts the name of its index in a row of its own.
        fills_gaps = not any(name.strip() and cell.strip() for name, cell in zip(names, row, strict=True))
        if _repeated(names) or fills_gaps:
            names, last = _joined(names, row), index
    if not _repeated(names):
        return names, first, last
    above = rows[first - 1] if first else ()
    has_groups = len(above) == len(header) and filled(above) > 1 and _are_names(above)
    if has_groups and not _repeated(names := _grouped(header, above)):
        return names, first - 1, first
    # A name such as "flag" after each of many columns. One that stands twice is more likely a mistake.
    counts = Counter(map(str.strip, header))
    names = _grouped(header, [name if counts[name.strip()] == 1 else "" for name in header])
    is_pattern = not _repeated(names) and all(count != 2 for name, count in counts.items() if name)
    return names if is_pattern else header, first, first


def _joined(upper: Row, lower: Row) -> Row:
    return [f"{one.strip()} {other.strip()}".strip() for one, other in zip(upper, lower, strict=True)]


def _grouped(names: Row, groups: Row) -> Row:
    """Each repeated name after that of its group, which reaches to the next, as a merged cell does."""
    counts = Counter(filter(None, map(str.strip, names)))
    spread: Iterator[str] = accumulate(groups, lambda last, group: group.strip() or last)
    pairs = zip(spread, names, strict=True)
    return _joined([group if counts[name.strip()] > 1 else "" for group, name in pairs], names)


def column_names(header: Row, body: Sequence[Row], place: str) -> dict[int, str]:
    """The name at each position. A column with neither a name nor values is no column."""
    check_width(len(header))
    names: dict[str, int] = {}
    for position, cell in enumerate(header):
        name = cell.strip()
        if not name and not any(position < len(row) and row[position].strip() for row in body):
            continue
        name = name or f"column {position + 1}"
        if name in names:
            where = f"columns {names[name] + 1} and {position + 1} are both named {quote(name)}"
            raise Refusal("duplicate_column", f"{place.capitalize()}: {where}. Rename or remove one.", name)
        names[name] = position
    return {position: name for name, position in names.items()}


def is_header(row: Row) -> bool:
    """Names hold a word, or are periods, or the positions that pandas writes for unnamed columns."""
    cells = [cell.strip() for cell in row if cell.strip()]
    return (
        any(map(is_word, cells))
        or _are_names(row)
        or cells == [str(position) for position in range(max(len(cells), 2))]
    )


def no_header(row: Row, place: str) -> Refusal:
    found = f"{place.capitalize()} holds values ({quote(', '.join(row[:4]))}), not column names."
    return Refusal("no_header", f"{found} Add a first row that names the columns.")


def title_notices(rows: Sequence[Row], header: int, place: str) -> list[Notice]:
    title = next((cell for row in rows[:header] for cell in row if cell.strip()), None)
    if title is None:
        return []
    return [Notice("title_rows", f"Took {place} as the column names, and skipped {quote(title)} above it.")]


def decimal_mark(rows: Sequence[Row]) -> str:
    """The mark that most numbers with only one reading have, or "" if none shows it."""
    lead = 0
    for column in zip_longest(*rows, fillvalue=""):
        cells = {cell.strip(" \xa0€$£%") for cell in column if len(cell) < 40} - {""}
        if not are_choices(cells):
            lead += sum(1 for cell in cells if "," in cell and _DECIMAL_COMMA.fullmatch(cell))
            lead -= len(list(filter(_DECIMAL_POINT.fullmatch, cells)))
    return "," if lead > 0 else "." if lead else ""


def are_choices(cells: Collection[str]) -> bool:
    """Whether different cells are the ticked boxes of a survey, such as 1 and 1,2 and 1,2,3."""
    if not all(map(_CHOICES.fullmatch, cells)):
        return False
    lists = [list(map(int, cell.split(","))) for cell in cells]
    pairs = [each for each in lists if len(each) == 2]
    rising = all(one < other < 10 for one, other in pairs) and len({other for _, other in pairs}) > 1
    return any(len(each) > 2 for each in lists) or (rising and len(pairs) < len(lists))
