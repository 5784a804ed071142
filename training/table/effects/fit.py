"""Fit the planned effects on some rows, and derive those rows' own inputs from the other parts."""

from dataclasses import dataclass, replace

import numpy as np

from giveortake.models.arrays import Flags, Floats, Ints, Singles
from giveortake.models.table.effects.model import QUANTILES, Effects, LevelQuantiles
from giveortake.models.table.effects.neighbours import Neighbours
from giveortake.training.table.data import Data
from giveortake.training.table.effects.parts import PARTS, SERVED
from giveortake.training.table.effects.plan import Plan, spread_targets

BLEND_ROWS = 30_000
# Evidence levels off from this many rows. A fold has fewer rows of every level than the served fit, and where
# all levels are common, the members would take that step for a large one and answer it at random.
ENOUGH_ROWS = 30


def fit_effects(plan: Plan, data: Data, target: Floats) -> tuple[Effects, Floats]:
    """The effects that serve new rows, and the cross-fitted derived columns. `target` is warped."""
    design, parts = plan.blocks.design, data.parts
    entries = design.entries(data.features)
    problem = plan.blocks.problem(entries, parts, data.weights)
    mean = problem.solve(target.astype(np.float32)[:, None], plan.penalties, plan.sweeps)
    spread = problem.solve(spread_targets(problem, mean), plan.spread_penalties, plan.sweeps // 2)
    evidence = np.log1p(problem.counts) - np.log1p(problem.counts / ENOUGH_ROWS)
    coefficients = np.stack([mean.coefficients.T, spread.coefficients.T, evidence.T], axis=2)

    def sort(key: int, values: Floats) -> _Sorted:
        first, end = plan.blocks.ends[key].tolist()
        return _Sorted.of(key, first, end - first, entries.columns[:, key] - first, values)

    by_target = [sort(key, target) for key in plan.quantile_keys]
    by_position = [(sort(key, data.features[:, j]), j) for key, j in plan.runs]

    def effects_of(fit: int) -> Effects:
        seen = parts.sees[parts.labels, fit] > 0
        residuals = mean.residuals[:, fit]
        return Effects(
            design,
            np.ascontiguousarray(coefficients[fit]),
            np.array([mean.intercepts[fit], spread.intercepts[fit]]),
            plan.parts,
            plan.marked,
            tuple(each.quantiles(seen) for each in by_target),
            tuple(each.neighbours(seen, j, target, residuals) for each, j in by_position),
            np.zeros(1),
        )

    served = effects_of(SERVED)
    derived = np.empty((len(target), served.width))
    for part in range(PARTS):
        if len(rows := np.flatnonzero(parts.labels == part)):
            derived[rows] = effects_of(part).unblended(data.features[rows], entries.take(rows))
    served = replace(
        served, blend=_blend(derived[:BLEND_ROWS, served.blended], target, data.weights * data.informed)
    )
    derived[:, 0] = served.baseline(derived)
    return served, derived


@dataclass(frozen=True)
class _Sorted:
    """The rows that have a value, in the order of their level and then of that value."""

    key: int
    first_level: int
    count: int
    rows: Ints
    levels: Ints
    values: Floats
    unit: float

    @classmethod
    def of(cls, key: int, first_level: int, count: int, levels: np.ndarray, values: Floats) -> "_Sorted":
        # Tied rows stay in their random order.
        rows = np.lexsort((values, levels))
        rows = rows[~np.isnan(values[rows])]
        steps = np.diff(values[rows])
        steps = steps[(np.diff(levels[rows]) == 0) & (steps > 0)]
        unit = float(np.median(steps)) if len(steps) else 1.0
        return cls(key, first_level, count, rows, levels[rows].astype(np.int64), values[rows], unit)

    def quantiles(self, seen: Flags) -> LevelQuantiles:
        kept = seen[self.rows]
        counts = np.bincount(self.levels[kept], minlength=self.count)[:, None]
        places = np.cumsum(counts)[:, None] - counts + (counts - 1) * np.array(QUANTILES)
        # The outer ones are values that occurred, so that a bound can land on a common one.
        places[:, 0], places[:, 2] = np.floor(places[:, 0]), np.ceil(places[:, 2])
        values = np.append(self.values[kept], 0.0)
        found = np.where(counts > 0, np.interp(places, np.arange(len(values)), values), np.nan)
        return LevelQuantiles(self.key, self.first_level, found.astype(np.float32))

    def neighbours(self, seen: Flags, feature: int, target: Floats, residuals: Singles) -> Neighbours:
        kept = seen[self.rows]
        rows, starts = (
            self.rows[kept],
            np.append(0, np.cumsum(np.bincount(self.levels[kept], minlength=self.count))),
        )
        targets = target[rows].astype(np.float32)
        return Neighbours(
            self.key,
            feature,
            self.unit,
            self.first_level,
            starts,
            self.values[kept],
            targets,
            residuals[rows],
        )


def _blend(columns: Floats, target: Floats, weights: Floats) -> Floats:
    """An intercept and slopes by Huber's loss, drawn towards the additive prediction as it is."""
    design, target = np.column_stack([np.ones(len(columns)), columns]), target[: len(columns)]
    prior: Floats = np.eye(design.shape[1])[1]
    blend = prior
    for _ in range(4):
        sizes = np.abs(target - design @ blend)
        reach = 2 * sizes.mean() + 1e-12
        pulled = design.T * (weights[: len(target)] * reach / np.maximum(sizes, reach))
        penalty = (10 * reach**2 + 1e-9) * np.eye(len(prior))
        blend = prior + np.linalg.solve(pulled @ design + penalty, pulled @ (target - design @ prior))
    return blend
