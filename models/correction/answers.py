"""Correcting the columns of an answer. It needs nothing of the model but the quantiles that it gave."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from giveortake.formats.table import Column
from giveortake.models.arrays import Floats, Ints
from giveortake.models.correction.chances import chances_above
from giveortake.models.correction.correction import Correction, follow_knots
from giveortake.models.correction.knots import MIDDLE, normal_score
from giveortake.models.jit import kernel
from giveortake.models.query import Answer, Query, kept_names, quantile_column, threshold_column

# A threshold that equals several knots belongs with the highest of them: "above" leaves ties out.
ABOVE_TIES = 10.0


@dataclass(frozen=True)
class Limits:
    """What no answer goes beyond. A floor that training only inferred is not `fixed_floor`."""

    floor: float = -math.inf
    cap: float = math.inf
    fixed_floor: bool = False


def floor_under(correction: Correction, limits: Limits) -> float:
    return -math.inf if correction.goes_negative and not limits.fixed_floor else limits.floor


class RowMoves:
    """How one correction moves the values of some rows."""

    def __init__(self, correction: Correction, knots: Floats, spread: Floats, limits: Limits) -> None:
        self.knots, self.spread, self.moved = knots, spread, correction.moved_knots(knots, spread)
        self.floor, self.cap = floor_under(correction, limits), limits.cap

    def estimate(self, estimate: Floats) -> Floats:
        moved = estimate + (self.moved[:, MIDDLE] - self.knots[:, MIDDLE])
        return np.minimum(np.maximum(moved, np.minimum(estimate, self.floor)), self.cap)

    def interval(self, lower: Floats, upper: Floats, level: float, estimate: Floats) -> tuple[Floats, Floats]:
        """Around the corrected `estimate`."""
        tail = (1 - level) / 2
        return np.minimum(self.quantile(lower, tail), estimate), np.maximum(
            self.quantile(upper, 1 - tail), estimate
        )

    def quantile(self, values: Floats, probability: float) -> Floats:
        return _settled(
            self.follow(values, normal_score(probability)), values, self.knots, self.floor, self.cap
        )

    def follow(self, values: Floats, score: float) -> Floats:
        return follow_knots(values, score, self.knots, self.moved, self.spread)

    def chances(self, before: Mapping[float, Floats], quantiles: Mapping[float, Floats]) -> Floats:
        """(rows, thresholds), from the uncorrected chance above each threshold, and a grid of quantiles."""
        thresholds = np.array(list(before))
        whole = (self.knots == np.rint(self.knots)).all(axis=1)
        edges = np.where(whole[:, None], np.floor(thresholds) + 0.5, thresholds)
        values = [self.follow(each, normal_score(probability)) for probability, each in quantiles.items()]
        values += [self.follow(each.copy(), ABOVE_TIES) for each in edges.T]
        under = [np.full(len(edges), probability) for probability in quantiles]
        under += [1 - chance for chance in before.values()]
        after = chances_above(edges, np.column_stack(values), np.column_stack(under))
        after = np.where(thresholds >= self.cap, 0.0, after)
        after = np.where((thresholds < self.floor) & (self.knots[:, :1] >= self.floor), 1.0, after)
        return np.where(self.spread[:, None] > 0, after, np.column_stack(list(before.values())))


@kernel
def _settled(moved: Floats, before: Floats, knots: Floats, floor: float, cap: float) -> Floats:
    """Within the limits, and whole where the row's own quantiles are. A row under the floor has none."""
    for row in range(len(moved)):
        whole = before[row] == np.rint(before[row])
        for knot in knots[row]:
            whole = whole and knot == np.rint(knot)
        if whole:
            moved[row] = np.rint(moved[row]) + 0.0
        if moved[row] < floor <= min(before[row], knots[row, 0]):
            moved[row] = floor
        if moved[row] > cap:
            moved[row] = cap
    return moved


def corrected_columns(
    answer: Answer, query: Query, moves: RowMoves, quantiles: Mapping[float, Floats]
) -> dict[str, Column]:
    """`quantiles` are the uncorrected ones, with a fine grid of them if the query has thresholds."""
    old, new = answer.columns, dict(answer.columns)
    results = list(old)[len(kept_names(old)) :]
    new["estimate"] = estimate = moves.estimate(old["estimate"])
    for prefix in [f"{method}_" for method in answer.methods] or [""]:
        lower, upper = f"{prefix}lower", f"{prefix}upper"
        new[lower], new[upper] = moves.interval(old[lower], old[upper], answer.level, estimate)
    if answer.methods:
        new["lower"], new["upper"] = new[f"{answer.method}_lower"], new[f"{answer.method}_upper"]
    for probability in query.quantiles:
        new[quantile_column(probability)] = moves.quantile(quantiles[probability], probability)
    if query.thresholds:
        before = {value: old[threshold_column(value)] for value in query.thresholds}
        for value, chances in zip(before, moves.chances(before, quantiles).T, strict=True):
            new[threshold_column(value)] = chances.copy()
    if "median" in results:
        new["median"] = moves.quantile(old["median"], 0.5)
    if query.total:
        new |= _corrected_totals(old, new)
    if query.explain:
        # The first share is a table's base, or a forecast's level.
        base = next(name for name in results if name.startswith("why_"))
        new[base] = old[base] + (estimate - old["estimate"])
        if "width_base" in results:
            new["width_base"] = (
                old["width_base"] + (new["upper"] - new["lower"]) - (old["upper"] - old["lower"])
            )
    return new


def _corrected_totals(old: dict[str, Column], new: dict[str, Column]) -> dict[str, Floats]:
    """A running total moves with its steps, and each side of it stretches as theirs do together."""
    steps = np.asarray(old["step"], np.int64)

    def running(values: Floats) -> Floats:
        return _running_sums(values.astype(np.float64), steps)

    def stretch(bound: str) -> Floats:
        before, after = (running(np.abs(each[bound] - each["estimate"])) for each in (old, new))
        ratio: Floats = np.divide(after, before, out=np.ones_like(after), where=before > 0)
        return ratio

    estimate = old["total_estimate"] + running(new["estimate"] - old["estimate"])
    down, up, totals = stretch("lower"), stretch("upper"), {}
    never_negative = running(new["lower"] < 0) == 0
    for name in old:
        if name.startswith("total_quantile_") or name in ("total_estimate", "total_lower", "total_upper"):
            distance = old[name] - old["total_estimate"]
            moved = estimate + distance * np.where(distance < 0, down, up)
            if name != "total_estimate":
                moved = np.where(running(old[name] % 1) == 0, np.rint(moved), moved)
            totals[name] = np.where(never_negative & (old[name] >= 0), np.maximum(moved, 0), moved)
    totals["total_lower"] = np.minimum(totals["total_lower"], totals["total_estimate"])
    totals["total_upper"] = np.maximum(totals["total_upper"], totals["total_estimate"])
    return totals


@kernel
def _running_sums(values: Floats, steps: Ints) -> Floats:
    """In place. A series ends where the step stops rising."""
    for row in range(1, len(values)):
        if steps[row] > steps[row - 1]:
            values[row] += values[row - 1]
    return values
