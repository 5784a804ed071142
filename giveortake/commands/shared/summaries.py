"""A table model's schema and evaluation, as plain text for the terminal."""

from collections.abc import Sequence
from typing import Any

from giveortake.commands.shared.console import printable


def figure(value: float | None) -> str:
    if value is None:
        return ""
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e15 else f"{value:.4g}"


def aligned(header: Sequence[str], rows: Sequence[Sequence[str]], text_columns: int = 1) -> str:
    """The first `text_columns` are set left, and the rest right."""
    lines = [[printable(cell).replace("\n", " ") for cell in line] for line in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join(
        "  ".join(
            cell.ljust(width) if at < text_columns else cell.rjust(width)
            for at, (cell, width) in enumerate(zip(line, widths, strict=True))
        ).rstrip()
        for line in lines
    )


def columns_table(schema: dict[str, Any]) -> str:
    def values(column: dict[str, Any]) -> str:
        if "categories" in column:
            more: int = column["levels"] - 4
            return ", ".join(label[:20] for label in column["categories"][:4]) + f" and {more:,} more" * (
                more > 0
            )
        ends = [column[end] for end in ("min", "max") if end in column]
        return " to ".join(end if isinstance(end, str) else figure(end) for end in ends)

    return aligned(
        ["Column", "Type", "Values"], [[c["name"], c["type"], values(c)] for c in schema["columns"]], 3
    )


def methods_table(evaluation: dict[str, Any], recommended: str) -> str:
    rows = [
        [
            name + " *" * (name == recommended),
            f"{method['coverage']:.1%} ({method['coverage_low']:.1%} to {method['coverage_high']:.1%})",
            *(figure(method[key]) for key in ("width", "interval_score", "cost")),
        ]
        for name, method in evaluation["methods"].items()
    ]
    tested, split = evaluation["methods"][recommended]["rows"], " and ".join(evaluation["held_out_by"])
    return (
        f"Level {evaluation['level']:g}, on {tested:,} rows held out by {split}:\n"
        f"{aligned(['Method', 'Coverage (95% range)', 'Mean width', 'Interval score', 'Cost'], rows)}\n"
        "* Recommended: in training, no other interval score was lower by more than noise."
    )
