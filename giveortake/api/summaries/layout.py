"""A summary is a list of paragraphs and grids. It is drawn as plain text, or as HTML in a notebook."""

from collections.abc import Sequence
from dataclasses import dataclass
from html import escape


@dataclass(frozen=True)
class Grid:
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    text_columns: int = 1  # this many are set left, and the rest right
    above: str = ""
    below: str = ""

    def text(self) -> str:
        lines = [[printable(cell).replace("\n", " ") for cell in line] for line in (self.header, *self.rows)]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        aligned = [
            "  ".join(
                cell.ljust(width) if at < self.text_columns else cell.rjust(width)
                for at, (cell, width) in enumerate(zip(line, widths, strict=True))
            ).rstrip()
            for line in lines
        ]
        return "\n".join(filter(None, [self.above, *aligned, self.below]))

    def html(self) -> str:
        def row(cells: Sequence[str], tag: str) -> str:
            sides = ["left" if at < self.text_columns else "right" for at in range(len(cells))]
            return "".join(
                f'<{tag} style="text-align: {side}">{escape(cell)}</{tag}>'
                for side, cell in zip(sides, cells, strict=True)
            )

        body = "".join(f"<tr>{row(cells, 'td')}</tr>" for cells in self.rows)
        table = f"<table><thead><tr>{row(self.header, 'th')}</tr></thead><tbody>{body}</tbody></table>"
        return _paragraph(self.above) + table + _paragraph(self.below)


Block = str | Grid


@dataclass(frozen=True, repr=False)
class Summary:
    """Prints as text, and shows as tables in a notebook."""

    blocks: Sequence[Block]

    def __repr__(self) -> str:
        return printable("\n\n".join(each if isinstance(each, str) else each.text() for each in self.blocks))

    def _repr_html_(self) -> str:
        parts = "".join(_paragraph(each) if isinstance(each, str) else each.html() for each in self.blocks)
        # The classes keep a notebook from typesetting the text between two dollar signs.
        return f'<div class="tex2jax_ignore mathjax_ignore">{parts}</div>'


def figure(value: float | None) -> str:
    if value is None:
        return ""
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e15 else f"{value:.4g}"


def evenly_spaced(count: int, most: int = 24) -> list[int]:
    """About `most` of `count` positions, with the first and the last among them."""
    stride = (count + most - 1) // most
    return [*range(0, count - 1, stride), count - 1]


def printable(text: str) -> str:
    """Text that cannot move the cursor or recolour the terminal."""
    return "".join(c if c.isprintable() or c == "\n" else c.encode("unicode_escape").decode() for c in text)


def _paragraph(text: str) -> str:
    return "<p>" + escape(text).replace("\n", "<br>") + "</p>" if text else ""
