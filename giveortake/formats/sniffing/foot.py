"""Where a table ends: after the last row that agrees with the others, if what follows reads as notes."""

import numpy as np

from giveortake.errors import Notice
from giveortake.formats.sniffing.shape import Row, Shape, filled, is_marked, is_value, is_word, pattern
from giveortake.formats.table import Table, as_list, empty_rows, quote

MAX_NOTE_ROWS = 1000
# Fewer words than this may be a label, in a row that was cut short.
SENTENCE_WORDS = 3
# It takes this many rows to show how long a column's labels get.
TELLING_ROWS = 8


def without_foot(table: Table, shape: Shape) -> Table:
    """The last batch of a file or sheet, without the notes and empty rows at its end."""
    size = len(table)
    if not size or _is_data(_cells(table, size - 1), size - 1 in table.faults, shape):
        return table
    empty = np.zeros(size, bool)
    empty[empty_rows(table)] = True
    empty[list(table.faults)] = False
    tail: list[tuple[int, list[str]]] = []
    for row in np.flatnonzero(~empty)[::-1][: MAX_NOTE_ROWS + 1].tolist():
        cells = _cells(table, row)
        if len(tail) == MAX_NOTE_ROWS or _is_data(cells, row in table.faults, shape):
            break
        tail.append((row, cells))
    stop, notices = size, []
    for row, cells in reversed(tail):
        set_apart = row > 0 and (bool(empty[row - 1]) or table.number(row) > table.number(row - 1) + 1)
        if _opens_notes(cells, row in table.faults, set_apart, shape):
            text = next((cell for cell in cells if cell.strip()), "")
            message = f"Skipped the notes at the foot, from {table.place(row)}: {quote(text)}."
            stop, notices = row, [Notice("note_rows", message)]
            break
    # In a table of one column, an empty last cell is a missing value.
    while stop and empty[stop - 1] and (notices or shape.width > 1):
        stop -= 1
    if stop == size:
        return table
    kept = table.take(range(stop))
    kept.notices += notices or [empty_row_notice(table.place(stop))]
    return kept


def empty_row_notice(place: str) -> Notice:
    return Notice("empty_rows", f"Skipped {place}, which has no values, and any others like it.")


def _cells(table: Table, row: int) -> list[str]:
    cells = (as_list(column[row : row + 1])[0] for column in table.columns.values())
    return ["" if cell is None else str(cell) for cell in cells]


def _is_data(cells: Row, ragged: bool, shape: Shape) -> bool:
    """Whether this is a row of the table, even a damaged one."""
    first = cells[0]
    if _has_mark(first, shape) and (filled(cells) == 1 or shape.is_prose(cells)):
        return False
    if not ragged and shape.agrees(cells) and not shape.is_prose(cells):
        return True
    if not first.strip() or not shape.resembles(0, first):
        return False
    mostly_filled = not ragged and filled(cells) > max(2, shape.width / 2) and not shape.is_prose(cells)
    return 0 in shape.valued or first.strip() in shape.column(0) or mostly_filled


def _opens_notes(cells: Row, ragged: bool, set_apart: bool, shape: Shape) -> bool:
    """A line that does not agree may be a damaged row, so it takes more than that to be a note."""
    position, text = next(((at, cell.strip()) for at, cell in enumerate(cells) if cell.strip()), (0, ""))
    if _has_mark(text, shape):
        return True
    if shape.width == 1 or not is_word(text):
        return False
    is_sentence = len(text.split()) >= SENTENCE_WORDS
    if shape.is_prose(cells):
        return set_apart or is_sentence or position in shape.valued
    if text.endswith(":") and not shape.resembles(position, text):
        return True
    if filled(cells) > 1:
        # A label and its text, such as "Updated,in May", where the table has values.
        unlike = 0 in shape.valued and not any(map(str.isdigit, text))
        is_sparse = ragged or filled(cells) <= shape.width / 2
        has_value = any(is_value(cells[at]) and shape.resembles(at, cells[at]) for at in shape.valued)
        return set_apart and (unlike or is_sparse) and not has_value
    if position in shape.valued:
        return ragged or set_apart or is_sentence
    if shape.resembles(position, text):
        return False
    if (
        is_sentence
        and "9" not in pattern(text)
        and all("9" in pattern(cell) for cell in shape.column(position))
    ):
        return True  # among dates in words, or codes
    longest = max((len(cell.split()) for cell in shape.column(position)), default=0)
    # Rio de Janeiro is a city among cities of one word, even if its other cells are empty.
    is_long = len(text.split()) > 2 * longest + 2
    is_labelled = text.split()[0].endswith(":") and not any(":" in cell for cell in shape.column(position))
    if len(shape.sample) >= TELLING_ROWS and is_sentence and (is_long or is_labelled):
        return True
    return (is_sentence and ragged) or (set_apart and (is_sentence or ragged))


def _has_mark(text: str, shape: Shape) -> bool:
    return is_marked(text) and not any(map(is_marked, shape.column(0)))
