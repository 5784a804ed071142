"""The scale that a series is modelled on, judged from the window before each origin."""

from dataclasses import dataclass

import numpy as np

from giveortake.models.arrays import Flags, Floats
from giveortake.models.forecast.base.windows import are_whole, mean, ramp

# Box-Cox power. Between 0.25 and 0.5, validation error hardly moves. Nearer to a logarithm, the
# mean of a spiky series rests on its few largest errors, and can come out at twice the truth.
POWER = 0.4
# A value under this share of the mean counts towards a straighter scale, and a negative one this many times.
NEAR_ZERO, NEGATIVE_WEIGHT = 0.1, 8.0
# The scale is linear once such values make up this share.
STRAIGHT = 0.8
# Demand passes from smooth to intermittent over these shares of zeros, or these means of whole numbers.
INTERMITTENT_ZEROS, SMALL_COUNTS = (0.1, 0.3), (10.0, 4.0)
# A value is at least this share of the mean when its logarithm is taken.
LEAST_SHARE = 0.05


@dataclass(frozen=True)
class Scaling:
    """A Box-Cox scale of values relative to `unit`, with the drivers' `lift` taken out.

    At a `bend` of 1 it is curved from zero up, and the lift multiplies. As the bend falls, the curve's foot
    moves below zero, until at 0 the scale is linear and the lift adds. Arrays broadcast to (origins, steps).
    """

    unit: Floats
    bend: Floats
    lift: Floats

    def to_model(self, values: Floats) -> Floats:
        above, bend = values / self.unit - 1, np.where(self.bend > 0, self.bend, 1.0)
        bent = (np.maximum(1 + bend * above, 0) * np.exp(-self.bend * self.lift)) ** POWER
        return np.where(self.bend > 0, (bent - 1) / (POWER * bend), above - self.lift)

    def to_values(self, modelled: Floats) -> Floats:
        bend = np.where(self.bend > 0, self.bend, 1.0)
        grown = np.maximum(1 + POWER * bend * modelled, 0) ** (1 / POWER) * np.exp(self.bend * self.lift)
        values: Floats = np.where(self.bend > 0, (grown - (1 - bend)) / bend, modelled + self.lift + 1)
        return values * self.unit


def additive(values: Floats, unit: Floats, bend: Floats) -> Floats:
    """The scale on which lifts add up: logarithms at a `bend` of 1, and plain values at 0."""
    above = values / unit - 1
    logs = np.log(np.maximum(1 + bend * above, LEAST_SHARE)) / np.where(bend > 0, bend, 1.0)
    return np.where(bend > 0, logs, above)


def from_additive(scaled: Floats, unit: Floats, bend: Floats) -> Floats:
    above = np.expm1(np.minimum(bend * scaled, 20)) / np.where(bend > 0, bend, 1.0)
    values: Floats = (np.where(bend > 0, above, scaled) + 1) * unit
    return values


def nearness_to_zero(relative: Floats) -> Floats:
    """How much each value, as a share of the mean size, speaks against a curved scale."""
    return np.clip(1 - relative / NEAR_ZERO, 0, NEGATIVE_WEIGHT)


def bend_for(nearness: Floats) -> Floats:
    """From the mean of `nearness_to_zero`. Rounded, since dividing by a tiny bend would lose precision."""
    bend: Floats = np.round(np.maximum(1 - nearness / STRAIGHT, 0) ** 1.5, 6)
    return bend


@dataclass(frozen=True)
class Traits:
    """What kind of series each window shows. Arrays are (origins, 1)."""

    count: Floats
    unit: Floats
    zeros: Floats  # their share
    bend: Floats
    intermittent: Floats  # from 0 for smooth demand to 1 for small counts and sporadic sales
    steady: Flags  # all its values are the same
    grain: Floats  # with zeros and nothing below, the smallest value above zero; else 0
    whole: Flags  # all its values are whole numbers

    @property
    def sparse(self) -> Flags:
        return self.intermittent >= 1

    @staticmethod
    def of(windows: Floats, linear: bool, season: int) -> "Traits":
        """The scale changes gradually with the values, so that no one value can switch it."""
        count, unit, zeros, steady, grain = _measures(windows)
        bend = np.zeros(unit.shape) if linear else bend_for(mean(nearness_to_zero(windows / unit)))
        whole, negative = are_whole(windows), (windows < 0).sum(axis=1, keepdims=True) / count
        small = np.where(whole & ~steady, ramp(unit, *SMALL_COUNTS), 0.0)
        sporadic = ramp(_surprise_zeros(windows / unit, zeros, season), *INTERMITTENT_ZEROS)
        intermittent = np.maximum(small, sporadic) * ramp(negative, 0.1, 0.03)
        return Traits(count, unit, zeros, bend, intermittent, steady, grain, whole)

    @staticmethod
    def by_thresholds(windows: Floats, linear: bool) -> "Traits":
        """As bundles of format 1 judge it: either curved or linear, and either smooth or intermittent."""
        count, unit, zeros, steady, grain = _measures(windows)
        curved = ~(windows < 0).any(axis=1, keepdims=True) & (zeros <= 0.01) & (not linear)
        sparse = (zeros > 0.3) | ((grain == 1) & (unit < 5))
        bend, intermittent = curved.astype(np.float64), sparse.astype(np.float64)
        return Traits(count, unit, zeros, bend, intermittent, steady, grain, np.zeros_like(steady))


def _measures(windows: Floats) -> tuple[Floats, Floats, Floats, Flags, Floats]:
    count = (~np.isnan(windows)).sum(axis=1, keepdims=True).astype(np.float64)
    lowest, highest = (end.reduce(windows, axis=1, keepdims=True) for end in (np.fmin, np.fmax))
    zeros = (windows == 0).sum(axis=1, keepdims=True) / count
    steady = lowest == highest
    size = np.where(steady, np.abs(lowest), mean(np.abs(windows)))
    smallest = np.where(windows > 0, windows, highest).min(axis=1, keepdims=True)
    return count, np.where(size > 0, size, 1.0), zeros, steady, np.where(lowest == 0, smallest, 0.0)


def _surprise_zeros(relative: Floats, zeros: Floats, season: int) -> Floats:
    """The share of zeros one season after a sale, by its size. Zeros that come every night hardly count."""
    if not zeros.any() or relative.shape[1] <= season:
        return zeros
    earlier, later = relative[:, :-season], relative[:, season:]
    weights = np.where((earlier > 0) & ~np.isnan(later), np.minimum(earlier, 1), 0.0)
    surprises: Floats = (weights * (later == 0)).sum(axis=1, keepdims=True)
    share: Floats = (surprises + 10 * zeros) / (weights.sum(axis=1, keepdims=True) + 10)
    return share
