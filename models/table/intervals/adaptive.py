"""Asymmetric bounds, quantiles and threshold chances, from a learned distribution of each row's error."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from giveortake.models.arrays import Floats
from giveortake.models.bundle.stored import stored
from giveortake.models.conformal.ranks import central_scores, quantile_score
from giveortake.models.description import MethodDescription
from giveortake.models.jit import kernel
from giveortake.models.learners.trees import Trees
from giveortake.models.table.intervals.contract import IntervalMethod, RowEstimates
from giveortake.models.table.intervals.discrete_target import DiscreteTarget, settle
from giveortake.models.table.intervals.point_mass import PointMass
from giveortake.models.table.intervals.profile import KNOTS, SHARES, add_doubt, from_references, references
from giveortake.models.table.target import Warp, unwarp

# Past this normal score, a profile rules a value out, however far past it lies.
FAR_SCORE = 6.0


@stored("adaptive")
@dataclass(frozen=True)
class Adaptive(IntervalMethod):
    """A score is the normal score at which a row's profile reaches its error, so one rank serves all rows."""

    name = "adaptive"

    trees: Trees  # clues to the error's quantiles, in units of the row's scale plus `grain`
    grain: float
    warp: Warp
    support: DiscreteTarget
    piles: tuple[PointMass, ...] = ()
    anchors: tuple[int, ...] = ()

    def __post_init__(self) -> None:
        if self.trees.values.shape[1] not in (len(KNOTS), len(KNOTS) + 2 * SHARES):
            raise ValueError(f"Expected {len(KNOTS)} quantiles in a leaf, got {self.trees.values.shape[1]}.")

    def profile(self, rows: RowEstimates) -> Floats:
        profile = self.trees.predict(rows.clues)
        if profile.shape[1] > len(KNOTS):
            profile = from_references(profile, references(rows, self.grain, self.anchors))
        if rows.doubt is not None:
            add_doubt(profile, rows.doubt, rows.scale + self.grain)
        return profile

    def errors(self, rows: RowEstimates, truth: Floats) -> Floats:
        """In the profile's units, with ties spread out."""
        rng, support = np.random.default_rng(len(truth)), self.support
        errors = self._scaled(rows, truth + support.step * support.jitter * rng.uniform(-1, 1, len(truth)))
        if support.step:
            return errors
        outwards = (truth >= support.highest).astype(np.float64) - (truth <= support.lowest)
        return errors + outwards * np.abs(rng.normal(size=len(truth)))

    def score(self, rows: RowEstimates, profile: Floats, truth: Floats) -> Floats:
        return normal_scores(profile, self.errors(rows, truth))

    def calibrated(self, rows: RowEstimates, profile: Floats, truth: Floats) -> Self:
        method = replace(self, support=self.support.admitting(truth))
        piles = tuple(
            PointMass.calibrated(side, method._pile_signs(rows, profile, side), truth == end)
            for side in (-1, 1)
            if np.isfinite(end := method.support.end(side))
        )
        return IntervalMethod.calibrated(replace(method, piles=piles), rows, profile, truth)

    def towards(self, rows: RowEstimates, profile: Floats, truth: Floats, share: float) -> Self:
        method = replace(self, support=self.support.admitting(truth))
        piles = tuple(
            pile.towards(method._pile_signs(rows, profile, pile.side), truth == end, share)
            for pile in self.piles
            if np.isfinite(end := method.support.end(pile.side))
        )
        return replace(method, piles=piles)

    def bounds(self, rows: RowEstimates, profile: Floats, level: float) -> tuple[Floats, Floats]:
        low, high = central_scores(self.scores, level)
        return _bounds(profile, low, high, rows.estimate, rows.centre, rows.scale, *self._terms)

    def quantile(self, rows: RowEstimates, profile: Floats, probability: float) -> Floats:
        score = quantile_score(self.scores, probability)
        values = _values(profile, score, 0.0, rows.centre, rows.scale, *self._terms)
        for pile in self.piles:
            tail = probability if pile.side < 0 else 1 - probability
            landed = pile.chance(self._pile_signs(rows, profile, pile.side)) >= tail
            values[landed] = min(max(self.support.end(pile.side), self.floor), self.cap)
        return values

    def chance_above(self, rows: RowEstimates, profile: Floats, value: float) -> Floats:
        count, size, support = len(self.scores), len(profile), self.support
        if value < min(max(self.floor, support.lowest), self.cap):
            return np.ones(size)
        if value >= min(self.cap, support.highest):
            return np.zeros(size)
        below = np.searchsorted(self.scores, self._scores_at(rows, profile, support.edge(value)), "right")
        chances: Floats = (count - below + 0.5) / (count + 1)
        for pile in self.piles[::-1]:
            landed = pile.chance(self._pile_signs(rows, profile, pile.side))
            chances = np.maximum(chances, landed) if pile.side > 0 else np.minimum(chances, 1 - landed)
        return chances

    def describe(self, level: float) -> MethodDescription:
        return {"trees": len(self.trees.roots), "target_step": self.support.step or None}

    def _scores_at(self, rows: RowEstimates, profile: Floats, value: float) -> Floats:
        with np.errstate(over="ignore"):
            return normal_scores(profile, self._scaled(rows, np.array([value])))

    def _pile_signs(self, rows: RowEstimates, profile: Floats, side: int) -> Floats:
        edges = self._scores_at(rows, profile, self.support.end(side) - side * self.support.step / 2)
        return np.column_stack([edges.clip(-FAR_SCORE, FAR_SCORE), rows.centre, np.log(rows.scale)])

    def _scaled(self, rows: RowEstimates, values: Floats) -> Floats:
        return (self.warp.apply(values) - rows.centre) / (rows.scale + self.grain)

    @cached_property
    def _terms(self) -> tuple[float, Floats, Floats, float, float]:
        return self.grain, self.warp.terms, self.support.terms, self.floor, self.cap


@kernel
def normal_scores(profile: Floats, errors: Floats) -> Floats:
    """Linear between the knots and beyond them. The inverse of `_values`."""
    out = np.empty(len(errors))
    for row in range(len(errors)):
        k = 0
        while k < len(KNOTS) - 2 and errors[row] > profile[row, k + 1]:
            k += 1
        share = (errors[row] - profile[row, k]) / max(profile[row, k + 1] - profile[row, k], 1e-12)
        out[row] = KNOTS[k] + share * (KNOTS[k + 1] - KNOTS[k])
    return out


@kernel
def _values(
    profile: Floats,
    score: float,
    inwards: float,
    centres: Floats,
    scales: Floats,
    grain: float,
    warp: Floats,
    support: Floats,
    floor: float,
    cap: float,
) -> Floats:
    k = 0
    while k < len(KNOTS) - 2 and score > KNOTS[k + 1]:
        k += 1
    share, out = (score - KNOTS[k]) / (KNOTS[k + 1] - KNOTS[k]), np.empty(len(centres))
    for row in range(len(centres)):
        error = profile[row, k] + share * (profile[row, k + 1] - profile[row, k])
        value = settle(unwarp(centres[row] + error * (scales[row] + grain), warp), inwards, support)
        out[row] = min(max(value, floor), cap)
    return out


@kernel
def _bounds(
    profile: Floats, low: float, high: float, estimate: Floats, centres: Floats, scales: Floats, *terms: Any
) -> tuple[Floats, Floats]:
    lower, upper = (
        _values(profile, low, 1.0, centres, scales, *terms),
        _values(profile, high, -1.0, centres, scales, *terms),
    )
    for row in range(len(estimate)):
        lower[row], upper[row] = min(lower[row], estimate[row]), max(upper[row], estimate[row])
    return lower, upper
