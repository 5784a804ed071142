"""The summary of an evaluation."""

from collections.abc import Sequence

from giveortake.api.summaries.layout import Block, Grid, evenly_spaced, figure
from giveortake.models.evaluation.results import (
    ClusterResult,
    Figures,
    ForecastEvaluation,
    Segment,
    StepResult,
    TableEvaluation,
)
from giveortake.models.evaluation.verdict import bias_per_row

MOST_LINES = 24
HEADER = ["Rows", "Coverage", "Mean width"]


def evaluation_blocks(result: TableEvaluation | ForecastEvaluation) -> list[Block]:
    details = _methods(result) if isinstance(result, TableEvaluation) else _steps(result)
    columns = dict.fromkeys(each.column for each in result.segments)
    segments = [
        _segments(name, [each for each in result.segments if each.column == name], result) for name in columns
    ]
    bias = bias_line(result.bias, result.bias_low, result.bias_high) or (
        f"Bias, the estimates against true values that are 0 or mostly cancel: "
        f"{bias_per_row(result.mean_signed_error)}."
    )
    return [f"{result.verdict}\n{bias}", *details, *segments, *_advice(result)]


def signed_percent(share: float | None) -> str:
    return "" if share is None else f"{share:+.1%}"


def bias_cell(part: Figures, whole: Figures) -> str:
    """If all rows together have no share, none of their parts shows one, so that they can be compared."""
    if part.bias is None or whole.bias is None:
        return bias_per_row(part.mean_signed_error)
    return signed_percent(part.bias)


def segment_label(value: str | None) -> str:
    return "(missing)" if value is None else value[:40]


def bias_line(bias: float | None, low: float | None, high: float | None) -> str:
    if bias is None:
        return ""
    span = "" if low is None else f" ({signed_percent(low)} to {signed_percent(high)})"
    return f"Bias, the estimates' total against the true total: {signed_percent(bias)}{span}."


def _methods(result: TableEvaluation) -> list[Block]:
    lines = [
        _line(f"{name} *" if name == result.method else name, each, figure(each.interval_score))
        for name, each in result.methods.items()
    ]
    grid = Grid(["Method", *HEADER, "Interval score"], lines, below="* Recommended, and the one tested.")
    return [grid, *_lost("cluster", {each.cluster: each for each in result.clusters})]


def _steps(result: ForecastEvaluation) -> list[Block]:
    shown = [result.by_step[at] for at in evenly_spaced(len(result.by_step))]
    lines = [_line(str(each.step), each, figure(each.mae), figure(each.naive_mae)) for each in shown]
    grid = Grid(["Step", *HEADER, "Mean error", "Naive error"], lines)
    return [grid, *_lost("step", {each.step: each for each in result.by_step})]


def _lost(name: str, parts: dict[int, ClusterResult | StepResult]) -> list[Block]:
    lines = [_line(str(at), each, f"{each.held_out_coverage:.1%}") for at, each in parts.items() if each.lost]
    return [Grid([f"Lost in {name}", *HEADER, "Coverage before"], lines[:MOST_LINES])] if lines else []


def _segments(column: str, segments: Sequence[Segment], whole: Figures) -> Grid:
    """If they do not all fit, those that raise the alarm and the largest are shown."""
    ranked = sorted(range(len(segments)), key=lambda at: (not segments[at].lost, -segments[at].rows))
    lines = []
    for each in (segments[at] for at in sorted(ranked[:MOST_LINES])):
        alarms = [name for name, on in (("coverage", each.undercovered), ("bias", each.biased)) if on]
        lines.append(_line(segment_label(each.value), each, bias_cell(each, whole), ", ".join(alarms)))
    hidden = len(segments) - len(lines)
    below = f"The full result has {hidden:,} more." if hidden else ""
    return Grid([column, *HEADER, "Bias", "Alarm"], lines, below=below)


def _advice(result: TableEvaluation | ForecastEvaluation) -> list[Block]:
    parts = result.clusters if isinstance(result, TableEvaluation) else result.by_step
    advice: list[str] = []
    if result.undercovered or any(each.lost for each in parts):
        advice.append(
            f"{result.above:,} true values lie above their interval, and {result.below:,} below. "
            "`recalibrate` restores the level; training again may also narrow the intervals."
        )
    elif any(each.undercovered for each in result.segments) and isinstance(result, TableEvaluation):
        advice.append("To hold the level within each value of a column, train again and calibrate by it.")
    if result.biased or any(each.biased for each in result.segments):
        advice.append("Only training again, on rows like these, removes a bias from the estimates.")
    return ["\n".join(advice)] if advice else []


def _line(label: str, part: Figures | ClusterResult, *more: str) -> list[str]:
    return [label, f"{part.rows:,}", f"{part.coverage:.1%}", figure(part.width), *more]
