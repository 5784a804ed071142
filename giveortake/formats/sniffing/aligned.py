"""Columns that are separated by spaces, as weather services and consoles print them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from giveortake.formats.sniffing.shape import Shape, is_marked, is_value, is_word

Span = tuple[int, int]

MAX_NAME_WORDS = 3

_TOKEN = re.compile(r'"[^"]*"|\S+')
# One value with spaces in it: thousands, or a date and a time of day.
_ONE_VALUE = re.compile(r"\W?\d{1,3}( \d{3})+([.,]\d+)?( \W)?|\S+ \d\d?:\d\d\S*( \S+)?")


@dataclass(frozen=True)
class SpacedColumns:
    header_line: int
    # Where each column stands in a line. Empty if the columns do not line up.
    spans: list[Span]
    shape: Shape

    def to_tabs(self, block: bytes, is_first: bool) -> bytes:
        """The same lines, with tabs between their cells. Notes are left in one piece."""
        lines = block.decode().replace("\r\n", "\n").replace("\r", "\n").expandtabs().split("\n")
        header = self.header_line if is_first else -1
        for number in range(max(header, 0), len(lines)):
            line = _uncommented(lines[number]) if number == header else lines[number]
            cells = _split(line, self.spans)
            if number == header or self._is_row(line, cells):
                lines[number] = "\t".join(cells)
        return "\n".join(lines).encode()

    def _is_row(self, line: str, cells: list[str]) -> bool:
        if not line.strip() or is_marked(line):
            return False
        # A word that runs from the first column into the second is part of a note.
        if len(self.spans) > 1 and re.fullmatch(r"\S{3,}", line[self.spans[0][1] - 1 : self.spans[1][0] + 1]):
            return False
        fits = len(_TOKEN.findall(line)) == self.shape.width and (not self.spans or "  " in line)
        starts_like_one = is_value(cells[0]) or cells[0] in self.shape.column(0)
        return starts_like_one or (fits and 0 not in self.shape.valued) or is_value(cells[-1])


def find_spaced_columns(lines: Sequence[str]) -> SpacedColumns | None:
    """The columns of these first lines, unless they are better read as one column with spaces in it."""
    lines = [line.rstrip().expandtabs() for line in lines]
    tokens = [_TOKEN.findall(line) for line in lines]
    shape = Shape.of(tokens)
    rows = [at for at, row in enumerate(tokens) if len(row) == shape.width and not is_marked(lines[at])]
    rows = [at for at in rows if shape.agrees(tokens[at])]
    if shape.width < 2 or not shape.valued or not rows or all(_ONE_VALUE.fullmatch(lines[at]) for at in rows):
        return None
    padded = any("  " in lines[at] or '"' in lines[at] for at in rows)
    spans = _spans([lines[at] for at in rows], shape) if padded else []
    width = len(spans) or shape.width
    above = [at for at in range(rows[0]) if any(map(is_word, tokens[at]))]
    # The first rows may have more words in a cell than most, but they have all their values.
    above = [at for at in above if sum(map(is_value, tokens[at])) < len(shape.valued)] or above
    if not above or not (padded or len(shape.valued) > 1):
        return None

    def fit(at: int) -> tuple[bool, int, int, bool, int]:
        """Units stand below names that line up, but titles above names that do not."""
        line = _uncommented(lines[at])
        names, lined_up = _split(line, spans), "  " in line.strip()
        named = sum(map(bool, names)) if len(names) == width else 0
        return (
            not any(map(is_value, names[-1:])),
            named,
            -abs(len(_TOKEN.findall(line)) - named),
            lined_up,
            -at if lined_up else at,
        )

    header = max(above[-5:], key=fit)
    names = _split(_uncommented(lines[header]), spans)
    if len(names) != width or len(tokens[header]) > MAX_NAME_WORDS * width:
        return None
    return SpacedColumns(header, _join_unnamed(spans, names), shape)


def _uncommented(line: str) -> str:
    return re.sub(r"^(\s*)[#%](?=\s)", r"\1 ", line)


def _spans(lines: list[str], shape: Shape) -> list[Span]:
    """Words that overlap from line to line are one column of text. If values do, nothing lines up."""
    columns = zip(*([token.span() for token in _TOKEN.finditer(line)] for line in lines), strict=True)
    spans: list[Span] = []
    for at, column in enumerate(columns):
        start, stop = min(start for start, _ in column), max(stop for _, stop in column)
        if spans and start <= spans[-1][1]:
            if at in shape.valued or at - 1 in shape.valued:
                return []
            start = spans.pop()[0]
        spans.append((start, stop))
    return spans


def _join_unnamed(spans: list[Span], names: list[str]) -> list[Span]:
    """Two columns one space apart under one name, such as a date and its time, are one."""
    joined, named = spans[:1], bool(names[0])
    for span, name in zip(spans[1:], names[1:], strict=False):
        if span[0] == joined[-1][1] + 1 and not (named and name):
            joined[-1], named = (joined[-1][0], span[1]), named or bool(name)
        else:
            joined, named = [*joined, span], bool(name)
    return joined


def _split(line: str, spans: list[Span]) -> list[str]:
    """Each word goes to the column that it overlaps most, so a cell may be empty or hold spaces."""
    if not spans:
        return _TOKEN.findall(line)
    cells, at, end = [""] * len(spans), 0, -2
    for token in _TOKEN.finditer(line):
        # A long text goes on until it reaches the next column.
        least = 1 if token.start() == end + 1 else -len(line)
        while at + 1 < len(spans) and _overlap(token, spans[at + 1]) >= max(
            _overlap(token, spans[at]), least
        ):
            at += 1
        cells[at], end = f"{cells[at]} {token[0]}".lstrip(), token.end()
    return cells


def _overlap(token: re.Match[str], span: Span) -> int:
    """The characters that they share, or minus the distance between them."""
    return min(token.end(), span[1]) - max(token.start(), span[0])
