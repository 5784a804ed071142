"""A distribution whose estimate is its mean, and which becomes one of counts as demand thins out."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from giveortake.models.arrays import Flags, Floats
from giveortake.models.forecast.base.forecast import FEW
from giveortake.models.forecast.base.windows import ramp
from giveortake.models.forecast.counts import CountModel, Counts, shape_features
from giveortake.models.forecast.distribution import Distribution

# A mean is taken over the scores' means between these probabilities, which are finer in the tails.
EDGES = np.array([0, 0.01, 0.025, 0.05, 0.1, 0.2, 0.35, 0.65, 0.8, 0.9, 0.95, 0.975, 0.99, 1])
# The scores are pooled over series. So that the spikes of others do not lift a mean, an error counts up to
# this many spreads, or up to the series' own largest swing if that is more.
SURE_REACH = 3.0


def consistent_totals(totals: Floats, of_steps: Floats, closed: Flags, floor: Floats) -> Floats:
    """A quantile of running totals starts at that of the first step. A closed step adds nothing to it, and
    a total of sales never falls."""
    totals = np.hstack([of_steps[:, :1], totals[:, 1:]])
    last_open = np.maximum.accumulate(np.where(closed, 0, np.arange(totals.shape[1])), axis=1)
    totals = np.take_along_axis(totals, last_open, axis=1)
    return np.where(floor >= 0, np.maximum.accumulate(totals, axis=1), totals)


@dataclass(frozen=True)
class MeanDistribution(Distribution):
    mean_scores: Floats  # one between each two of EDGES
    count_model: CountModel
    centre_is_mean: bool

    @cached_property
    def estimate(self) -> Floats:
        if self.centre_is_mean:
            mean = self.outlook.scaling.to_values(self.centre)
        else:
            mean = self._with_counts(self._moments[0], lambda: self._count_means)
        return np.where(self.outlook.closed, 0.0, self._limited(mean))

    @cached_property
    def deviation(self) -> Floats:
        """The standard deviation of each step."""
        deviation = self._with_counts(self._moments[1], lambda: self._counts.deviation)
        return np.where(self.outlook.closed, 0.0, deviation)

    @cached_property
    def total_deviation(self) -> Floats:
        return self._with_counts(self.total_scale, lambda: self._total_counts.deviation)

    def features(self) -> Floats:
        return np.dstack([super().features(), np.log1p(np.abs(self.lag_gap))])

    def bounds(self, level: float) -> tuple[Floats, Floats]:
        lower, upper = (
            self._finished(self._with_quantile(bound, lambda: self._counts, probability))
            for bound, probability in zip(
                self._central(level), ((1 - level) / 2, (1 + level) / 2), strict=True
            )
        )
        return self._around(self.estimate, lower, upper)

    def quantile(self, probability: float) -> Floats:
        return self._finished(
            self._with_quantile(super().quantile(probability), lambda: self._counts, probability)
        )

    def chance_above(self, value: float) -> Floats:
        edge = np.where(self.whole, np.floor(value) + 0.5, value)
        chances, demand = self._chance_past(edge), self.outlook.demand
        if demand is not None:
            with np.errstate(over="ignore"):
                of_counts = self._counts.above(value / demand.grain)
            of_counts = np.where(self._count_means > 0, of_counts, value < 0)
            chances[demand.rows] += self._count_share * (of_counts - chances[demand.rows])
        chances = np.where(value < self.floor, 1.0, np.where(value >= self.cap, 0.0, chances))
        return np.where(self.outlook.closed, value < 0, chances)

    def total(self, level: float) -> tuple[Floats, Floats, Floats]:
        probabilities = (1 - level) / 2, (1 + level) / 2
        lower, upper = map(
            self._finished_total, self._central_totals(level), probabilities, self.bounds(level)
        )
        return self.total_estimate, *self._around(self.total_estimate, lower, upper)

    def total_quantile(self, probability: float) -> Floats:
        return self._finished_total(
            super().total_quantile(probability), probability, self.quantile(probability)
        )

    @cached_property
    def _moments(self) -> tuple[Floats, Floats]:
        """The mean and the deviation, before counts are blended in.

        A shock or a very short past widens the distribution, and must not move its mean.
        """
        to_values, weights = self.outlook.scaling.to_values, np.diff(EDGES)
        centre = to_values(self.centre)
        reach = np.maximum(self.outlook.swing, SURE_REACH * self.usual_scale)
        errors = np.clip(self.mean_scores[:, None, None] * self.usual_scale, -reach, reach)
        offsets = self._limited(to_values(self.centre + errors)) - centre
        mean = np.tensordot(weights, offsets, 1)
        deviation = np.sqrt(np.tensordot(weights, (offsets - mean) ** 2, 1))
        if (skew := self.outlook.skew) is not None:
            own_mean = self._limited(to_values(self.outlook.centre + skew.gap))
            mean = mean + skew.weight * (1 - self.naive_share) * (own_mean - centre - mean)
        widening = np.divide(self.scale, self.usual_scale, np.ones_like(mean), where=self.usual_scale > 0)
        return centre + mean * ramp(self.outlook.traits.count, FEW - 1, 2 * FEW), deviation * widening

    @cached_property
    def _count_means(self) -> Floats:
        assert self.outlook.demand is not None
        return np.where(
            self.outlook.closed[self.outlook.demand.rows], 0.0, self.count_model.means(self.outlook.demand)
        )

    @cached_property
    def _counts(self) -> Counts:
        return self._counts_of(self._count_means, total=False)

    @cached_property
    def _total_counts(self) -> Counts:
        return self._counts_of(np.cumsum(self._count_means, axis=1), total=True)

    def _counts_of(self, means: Floats, total: bool) -> Counts:
        demand, model = self.outlook.demand, self.count_model
        assert demand is not None
        stretch = self.steps.score_size / model.score_size if model.score_size else 1.0
        return (model.totals if total else model.steps).around(
            means, demand.lump, shape_features(demand, means), stretch
        )

    @property
    def _count_share(self) -> Floats:
        assert self.outlook.demand is not None
        return self.outlook.traits.intermittent[self.outlook.demand.rows]

    def _with_counts(self, smooth: Floats, in_grains: Callable[[], Floats]) -> Floats:
        """A figure of the smooth distribution, moved to the counts' as far as demand is intermittent."""
        if (demand := self.outlook.demand) is None:
            return smooth
        blended, share = smooth.copy(), self._count_share
        blended[demand.rows] = (1 - share) * smooth[demand.rows] + share * in_grains() * demand.grain
        return blended

    def _with_quantile(self, smooth: Floats, counts: Callable[[], Counts], probability: float) -> Floats:
        return self._with_counts(smooth, lambda: counts().quantile(probability))

    @property
    def whole(self) -> Flags:
        """Which series are counts: whole numbers that cannot be negative."""
        return self.outlook.traits.whole & (self.floor >= 0) & (self.outlook.traits.unit < 2**52)

    def _finished(self, values: Floats) -> Floats:
        return np.where(
            self.outlook.closed, 0.0, self._limited(np.where(self.whole, np.round(values), values))
        )

    def _finished_total(self, smooth: Floats, probability: float, of_steps: Floats) -> Floats:
        totals = self._with_quantile(smooth, lambda: self._total_counts, probability)
        totals = self._limited_total(np.where(self.whole, np.round(totals), totals))
        return consistent_totals(totals, of_steps, self.outlook.closed, self.floor)

    def _around(self, estimate: Floats, lower: Floats, upper: Floats) -> tuple[Floats, Floats]:
        """Bounds contain the estimate. Those of counts step out to a whole number for it."""
        below = np.where(
            self.whole, np.maximum(np.floor(estimate), np.minimum(self.floor, estimate)), estimate
        )
        above = np.where(self.whole & (np.ceil(estimate) <= self.cap), np.ceil(estimate), estimate)
        return np.minimum(lower, below), np.maximum(upper, above)

    def _at(self, scores: Floats) -> Floats:
        return self._limited(self.outlook.scaling.to_values(self.centre + scores * self.scale))

    def _needs_scores(self) -> Flags:
        return super()._needs_scores() & ~self.outlook.traits.sparse
