"""The summary of a comparison."""

from giveortake.api.summaries.evaluation import bias_cell, signed_percent
from giveortake.api.summaries.layout import Block, Grid, figure
from giveortake.models.evaluation.results import Comparison, Difference


def comparison_blocks(result: Comparison) -> list[Block]:
    old, new, score, rmse = result.old, result.new, result.interval_score, result.rmse
    rows = [
        ["Interval score", figure(score.old), figure(score.new), *_change(score)],
        ["RMSE", figure(rmse.old), figure(rmse.new), *_change(rmse)],
        ["Coverage", f"{old.coverage:.1%}", f"{new.coverage:.1%}", *_change(result.coverage, in_points=True)],
        ["Mean width", figure(old.width), figure(new.width), "", ""],
        ["Bias", bias_cell(old, old), bias_cell(new, old), "", ""],
    ]
    above = f"Level {result.level:g}, on {result.rows:,} rows:"
    return [
        result.finding,
        Grid(["Figure", "Old", "New", "Change (95% range)", "Finding"], rows, above=above),
    ]


def _change(difference: Difference, in_points: bool = False) -> list[str]:
    change = signed_percent(difference.change)
    if difference.change_low is not None:
        change += f" ({signed_percent(difference.change_low)} to {signed_percent(difference.change_high)})"
    if in_points:
        change = change.replace("%", " points", 1).replace("%", "")
    if difference.worse:
        return [change, "worse"]
    return [change, "better" if difference.better else ""]
