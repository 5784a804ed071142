"""The summary of an evaluation."""

from typing import Any

from giveortake.api.summaries.layout import Block, Grid, evenly_spaced, figure

MOST_LINES = 24
HEADER = ["Rows", "Coverage", "Mean width"]


def evaluation_blocks(result: dict[str, Any]) -> list[Block]:
    blocks: list[Block] = [result["verdict"]]
    part, parts = ("step", result["by_step"]) if "by_step" in result else ("cluster", result["clusters"])
    if part == "step":
        shown = [parts[at] for at in evenly_spaced(len(parts))]
        lines = [
            _line(str(each["step"]), each, figure(each["mae"]), figure(each["naive_mae"])) for each in shown
        ]
        blocks.append(Grid(["Step", *HEADER, "Mean error", "Naive error"], lines))
    else:
        lines = [
            _line(f"{name} *" if name == result["method"] else name, each, figure(each["interval_score"]))
            for name, each in result["methods"].items()
        ]
        blocks.append(
            Grid(["Method", *HEADER, "Interval score"], lines, below="* Recommended, and the one tested.")
        )
    if lost := [each for each in parts if each["lost"]][:MOST_LINES]:
        lines = [_line(str(each[part]), each, f"{each['held_out_coverage']:.1%}") for each in lost]
        blocks.append(Grid([f"Lost in {part}", *HEADER, "Coverage before"], lines))
    if result["lost"]:
        blocks.append(
            f"{result['above']:,} true values lie above their interval, and {result['below']:,} below. "
            "`recalibrate` restores the level; training again may also narrow the intervals."
        )
    return blocks


def _line(label: str, part: dict[str, Any], *more: str) -> list[str]:
    return [label, f"{part['rows']:,}", f"{part['coverage']:.1%}", figure(part["width"]), *more]
