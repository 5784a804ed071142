"""Where the table stands among the first rows of a sheet or a text file, and what its columns are called."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import pairwise, zip_longest

from giveortake.errors import Notice, Refusal
from giveortake.formats.table import check_width, quote

Row = Sequence[str]

HEAD_ROWS = 200
MAX_TITLE_ROWS = 40

NOTE = re.compile(
    r"(sources?|notes?|generated|exported|printed|copyright)\b|[#*©]\W*\w+\W+\w|```|\(\d+ rows", re.I
)
_VALUE = re.compile(r"[\W\d]*\d[\W\dTZeE]*|na|nan|null|n/a", re.I)
_DECIMAL_COMMA = re.compile(
    r"-?((\d+|\d{1,3}([. \xa0\u202f]\d{3})+),(\d\d?|\d{4,})|(0|\d{4,}|\d+\.\d{3}),\d{3})"
)
_DECIMAL_POINT = re.compile(r"-?([\d,]+\.(\d\d?|\d{4,})|(0|\d{4,}|\d+,\d{3})\.\d{3}|\d+,\d{3},\d{3})")
_CHOICES = re.compile(r"[1-9]\d?(,[1-9]\d?)*", re.A)


def filled(row: Row) -> int:
    return sum(map(bool, map(str.strip, row)))


def is_word(cell: str) -> bool:
    text = cell.strip()
    return bool(text) and not _VALUE.fullmatch(text[:40])


def find_header(rows: Sequence[Row]) -> int:
    """The index of the row of names: the first that spans the table, below any titles and export details."""
    used = [index for index, row in enumerate(rows) if filled(row)]
    if not used:
        return 0
    usual = Counter(len(rows[index]) for index in used[len(used) // 2 :]).most_common(1)[0][0]
    spans = {index: _span(rows[index], usual) for index in used}
    widest = max(spans[index] for index in used if len(rows[index]) <= usual)
    header = next((index for index in used if spans[index] > widest / 2), used[0])
    valued = 0
    # A later row of words may be the better one: below the names of groups, or below "Source: ...".
    for index, below in pairwise(used[used.index(header) + 1 : MAX_TITLE_ROWS]):
        names = [cell for cell in rows[index] if cell.strip()]
        labelled = rows[header][0].rstrip().endswith(":")
        if not all(map(is_word, names)):
            valued += 1
            if valued > 1 and spans[header] >= widest and not labelled and is_header(rows[header]):
                break
            continue
        valued = 0
        set_apart = labelled or index - 1 not in spans
        over_values = any(cell.strip() and not is_word(cell) for cell in rows[below])
        wider = spans[header] < spans[index] <= usual and (over_values or set_apart)
        restarts = (
            spans[index] == widest
            and set_apart
            and over_values
            and _are_details(rows[header:index], rows[below])
        )
        if (wider or restarts) and len(rows[index]) >= usual - 1 and len(set(names)) == len(names):
            header = index
    return header


def _are_details(above: Sequence[Row], data: Row) -> bool:
    """Whether rows as wide as the table are export details, and not its names and first rows."""
    first, *others = filter(filled, above)
    if first[0].rstrip().endswith(":") or not all(is_word(cell) for cell in first if cell.strip()):
        return True
    shapes = [list(map(is_word, row)) for row in others]
    return filled(first) <= 2 and bool(shapes) and list(map(is_word, data)) not in shapes


def _span(row: Row, usual: int) -> int:
    """How many columns a row would name. A comment names none, and an index column needs no name."""
    if row[0].startswith("#") and len(row) != usual and NOTE.match(row[0]):
        return 0
    return len(row) if filled(row[1:]) == len(row) - 1 else filled(row)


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
    """Names hold a word, or are the positions that pandas writes for unnamed columns."""
    cells = [cell.strip() for cell in row if cell.strip()]
    return any(map(is_word, cells)) or cells == [str(position) for position in range(max(len(cells), 2))]


def no_header(row: Row, place: str) -> Refusal:
    found = f"{place.capitalize()} holds values ({quote(', '.join(row[:4]))}), not column names."
    return Refusal("no_header", f"{found} Add a first row that names the columns.")


def title_notices(rows: Sequence[Row], header: int, place: str) -> list[Notice]:
    title = next((cell for row in rows[:header] for cell in row if cell.strip()), None)
    if title is None:
        return []
    return [Notice("title_rows", f"Took {place} as the column names, and skipped {quote(title)} above it.")]


def empty_row_notice(place: str) -> Notice:
    return Notice("empty_rows", f"Skipped {place}, which has no values, and any others like it.")


def decimal_mark(rows: Sequence[Row]) -> str:
    """The mark that most numbers with only one reading have, or "" if none shows it."""
    lead = 0
    for column in zip_longest(*rows, fillvalue=""):
        cells = {cell.strip(" \xa0€$£%") for cell in column if len(cell) < 40} - {""}
        if not are_choices(cells):
            lead += sum(bool(_DECIMAL_COMMA.fullmatch(c)) - bool(_DECIMAL_POINT.fullmatch(c)) for c in cells)
    return "," if lead > 0 else "." if lead else ""


def are_choices(cells: Collection[str]) -> bool:
    """Whether different cells are the ticked boxes of a survey, such as 1 and 1,2 and 1,2,3."""
    if not all(map(_CHOICES.fullmatch, cells)):
        return False
    lists = [list(map(int, cell.split(","))) for cell in cells]
    pairs = [each for each in lists if len(each) == 2]
    rising = all(one < other < 10 for one, other in pairs) and len({other for _, other in pairs}) > 1
    return any(len(each) > 2 for each in lists) or (rising and len(pairs) < len(lists))
