"""A distribution of counts: a chance of any sale, and a negative binomial for the units past the first."""

from dataclasses import dataclass

import numpy as np

from giveortake.models.arrays import Floats
from giveortake.models.bundle.stored import stored
from giveortake.models.forecast.base.demand import Demand

# The most that the hints may move a mean or a chance, as a logarithm.
REACH = 4.0
SLIGHT = 1e-6


@dataclass(frozen=True)
class Counts:
    """Arrays have one shape, and count grains."""

    chance: Floats  # of more than zero
    extra: Floats  # the mean of the units past the first
    shape: Floats  # the negative binomial's: the larger, the closer to Poisson

    @property
    def deviation(self) -> Floats:
        within = self.extra + self.extra**2 / self.shape
        return np.sqrt(self.chance * (within + (1 - self.chance) * (1 + self.extra) ** 2))

    def above(self, count: Floats) -> Floats:
        """The chance of more than `count`."""
        from scipy.special import betainc  # Slow to import, and only counts need it.

        whole = np.floor(np.minimum(count, 1e15) + SLIGHT)
        beyond = betainc(np.maximum(whole, 1), self.shape, self.extra / (self.extra + self.shape))
        return np.where(whole < 0, 1.0, self.chance * np.where(whole < 1, 1.0, beyond))

    def quantile(self, probability: float) -> Floats:
        """The least count that is enough with this probability, by bisection."""
        tail = 1 - probability
        # By Cantelli's inequality, the quantile is no higher than this.
        reach = self.chance * (1 + self.extra) + self.deviation * np.sqrt(probability / tail)
        low = np.zeros(reach.size)
        high = np.where(self.chance > tail, np.ceil(np.minimum(reach, 1e15)), 0.0).ravel()
        while len(cells := np.flatnonzero(low < high)):
            middle = (low[cells] + high[cells]) // 2
            some = Counts(*(each.ravel()[cells] for each in (self.chance, self.extra, self.shape)))
            short = some.above(middle) > tail
            low[cells], high[cells] = (
                np.where(short, middle + 1, low[cells]),
                np.where(short, high[cells], middle),
            )
        return high.reshape(reach.shape)


@stored("count_shape")
@dataclass(frozen=True)
class CountShape:
    """How counts of a given mean are spread: log-linear weights on `shape_features`."""

    chance: Floats
    dispersion: Floats

    def around(self, mean: Floats, lump: Floats, features: Floats, stretch: float = 1.0) -> Counts:
        """`stretch` widens the distribution, by about that factor."""
        mean = np.maximum(mean, SLIGHT)
        orders = mean / lump * np.exp(np.clip(features @ self.chance, -REACH, REACH))
        chance = np.minimum(-np.expm1(-orders), mean / (1 + SLIGHT))
        extra = np.maximum(mean / chance - 1, SLIGHT)
        excess = np.exp(np.clip(features @ self.dispersion, -3 * REACH, REACH))
        excess = np.maximum(stretch**2 * excess + (stretch**2 - 1) / np.maximum(extra, 0.1), excess / 10)
        return Counts(chance, extra, 1 / excess)


@stored("count_model")
@dataclass(frozen=True)
class CountModel:
    mean: Floats  # weights on the demand's hints
    steps: CountShape
    totals: CountShape
    revives: bool  # whether training saw a series sell after nothing but zeros
    score_size: float = 0.0  # the scores' mean size at training; if recalibration raises it, counts widen too

    def means(self, demand: Demand) -> Floats:
        """(rows, steps), in grains."""
        means = demand.usual * np.exp(np.clip(demand.hints @ self.mean, -REACH, REACH))
        return np.where(self.revives | (demand.sales > 0), means, 0.0)


def shape_features(demand: Demand, means: Floats) -> Floats:
    """(rows, steps, features), for steps or running totals with these `means`."""
    orders = np.maximum(means, SLIGHT) / demand.lump
    features = [
        np.ones(1),
        np.log1p(orders),
        np.log(np.clip(orders, 0.02, 1)),
        1 - 1 / demand.lump,
        np.log(np.minimum(demand.lump, 20)),
        np.log(demand.dispersion),
        1 / np.sqrt(demand.sales + 1),
        np.log(np.arange(1, means.shape[1] + 1)),
    ]
    return np.stack([np.broadcast_to(each, means.shape) for each in features], axis=2)
