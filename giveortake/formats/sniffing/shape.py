"""What the rows of a table have in common, by which they are told from the notes around them."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import filterfalse

Row = Sequence[str]

SAMPLE_ROWS = 24
# A number or a date in digits. 2015=100 is a unit.
_VALUE = re.compile(r"(?!.*[=;|\t])[\W\d]*\d[\W\dTZeE]*")
# No value: nothing but marks, a usual word for it, or a spreadsheet's error.
_NOTHING = re.compile(r"[-.*?_:/\u2013\u2014\u2026]*|na|nan|null|none|n[/.]a\.?|#\S+[!?A]", re.I)
# How a note begins: a comment or footnote mark, a ruled line, or a usual heading.
_NOTE = re.compile(
    r"[#*%/]+\s+\S|#\S+( [^\W\d]\S*){2}|#+$|##|\*+\)|©|\(c\)|[_=-]{4}|```|\(\d+ rows|[(\[]?\d[)\]] +[^\W\d]"
    r"|(sources?|(foot)?notes?|quelle|fuente|fonte) ?:"
    r"|(generated|exported|printed|copyright)\b( ?:| (on|at|by|from|with)\b|.{0,80}[\d©])",
    re.I,
)
_LETTERS, _DIGIT = re.compile(r"[^\W\d_]+"), re.compile(r"\d")


def filled(row: Row) -> int:
    return sum(map(bool, map(str.strip, row)))


def is_value(cell: str) -> bool:
    return _VALUE.fullmatch(cell.strip()[:40]) is not None


def is_word(cell: str) -> bool:
    return not is_value(cell) and not _NOTHING.fullmatch(cell.strip())


def is_marked(cell: str) -> bool:
    return _NOTE.match(cell.strip()) is not None


def pattern(cell: str) -> str:
    """`12 May 2024` gives `99 a 9999`."""
    return _DIGIT.sub("9", _LETTERS.sub("a", cell.strip()[:200]))


def _holds_values(cells: Sequence[str]) -> bool:
    values = sum(map(is_value, cells))
    return values > 0 and (2 * values >= len(cells) or values >= sum(map(is_word, cells)))


@dataclass(frozen=True)
class Shape:
    # The usual number of cells in a row.
    width: int
    # The positions of the columns that hold numbers or dates.
    valued: tuple[int, ...]
    # Whether cells start with a space. If they do not, a separator followed by one is punctuation.
    spaced: bool
    sample: Sequence[Row]

    @staticmethod
    def of(rows: Sequence[Row]) -> "Shape":
        """The shape that most of these rows have, whatever stands before and after them."""
        used = [row for row in rows if filled(row)]
        used = [row for row in used if not is_marked(row[0])] or used
        has_values = [any(map(is_value, row)) for row in used]
        # Notes are short and have no values, so many of them must not outvote a few rows.
        votes = Counter[int]()
        for row, has in zip(used, has_values, strict=True):
            votes[len(row)] += min(filled(row), 2) * (3 if has else 1)
        width = max(votes, key=lambda cells: (votes[cells], cells), default=1)
        fitting = [at for at, row in enumerate(used) if len(row) == width]
        fitting = [at for at in fitting if filled(used[at]) > 1] or fitting
        halves = fitting[: len(fitting) // 2], fitting[len(fitting) // 2 :]
        if any(2 * sum(has_values[at] for at in half) >= len(half) > 0 for half in halves):
            fitting = [at for at in fitting if has_values[at]]
        sample = [used[at] for at in fitting[:: len(fitting) // SAMPLE_ROWS + 1]]
        valued = tuple(
            position for position, cells in enumerate(zip(*sample, strict=True)) if _holds_values(cells)
        )
        spaced = 2 * sum(any(cell[:1] == " " for cell in row[1:]) for row in sample) > len(sample)
        shape = Shape(width, valued, spaced, sample)
        return replace(shape, sample=list(filter(shape.agrees, sample)) or sample)

    def only(self, positions: Sequence[int]) -> "Shape":
        """The shape of these columns alone."""
        valued = set(self.valued)
        return Shape(
            len(positions),
            tuple(new for new, old in enumerate(positions) if old in valued),
            self.spaced,
            [[row[at] if at < len(row) else "" for at in positions] for row in self.sample],
        )

    def agrees(self, row: Row) -> bool:
        """Whether the row has values, and no words, where the table has values."""
        if not self.valued:
            return len(row) == self.width and filled(row) >= min(2, self.width)
        cells = [row[at] for at in self.valued if at < len(row)]
        others = list(filterfalse(is_value, cells))
        return len(others) < len(cells) and not any(map(is_word, others))

    def is_prose(self, row: Row) -> bool:
        """Whether the row is a sentence that was split at its commas."""
        later = [cell for cell in row[1:] if cell.strip()]
        return not self.spaced and bool(later) and all(cell[0] == " " for cell in later) and is_word(row[0])

    def column(self, position: int) -> list[str]:
        return [row[position].strip() for row in self.sample if position < len(row)]

    def resembles(self, position: int, cell: str) -> bool:
        return pattern(cell) in map(pattern, self.column(position))
