"""How series err together, from the backtest's forecasts that share an origin."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from giveortake.models.arrays import Floats, Ints
from giveortake.models.forecast.base.windows import TINY
from giveortake.models.forecast.calibration import Correlations
from giveortake.models.forecast.mean_distribution import MeanDistribution
from giveortake.models.forecast.pipeline import Pipeline
from giveortake.models.forecast.series.schema import Key
from giveortake.training.forecast.cases import Cases

MOST_COLUMNS = 5  # each doubles the groupings
LARGEST = 6.0  # an error counts up to this many deviations
# The correlation that is taken without evidence, which counts as this many pairs of forecasts.
PRIOR, PRIOR_PAIRS = 0.3, 20
# With this share of intermittent cases, the others hardly matter to a sum.
MOSTLY_COUNTS = 0.9


@dataclass(frozen=True)
class ForecastErrors:
    """Arrays are (2, origins, steps), for steps and running totals, in the target's units; 0 if unknown."""

    errors: Floats
    deviations: Floats
    series: Ints
    origin: Ints

    @staticmethod
    def of(distribution: MeanDistribution, truth: Floats, series: Ints, origin: Ints) -> "ForecastErrors":
        error = np.where(distribution.outlook.closed, 0.0, truth - distribution.estimate)
        errors = np.array([error, np.cumsum(error, axis=1)])
        deviations = np.where(np.isnan(errors), 0.0, [distribution.deviation, distribution.total_deviation])
        return ForecastErrors(
            np.clip(np.nan_to_num(errors), -LARGEST * deviations, LARGEST * deviations),
            deviations,
            series,
            origin,
        )


def fit_correlations(
    parts: Sequence[ForecastErrors], descriptions: Sequence[Key], horizon: int
) -> Correlations:
    labels = [np.unique(column, return_inverse=True)[1] for column in zip(*descriptions, strict=True)]
    columns = [at for at, codes in enumerate(labels) if 0 < codes.max() < len(codes) - 1][:MOST_COLUMNS]
    within = np.full((2, 2 ** len(columns), horizon), PRIOR)
    if not parts:
        return Correlations(tuple(columns), within, np.ones(2), 1.0)
    errors, deviations = (
        np.concatenate([getattr(part, name) for part in parts], axis=1) for name in ("errors", "deviations")
    )
    series, origin = (
        np.concatenate([getattr(part, name) for part in parts]) for name in ("series", "origin")
    )
    inflation = np.clip(
        ((errors**2).sum(axis=(1, 2)) + TINY**2) / ((deviations**2).sum(axis=(1, 2)) + TINY**2), 0.3, 3
    )
    errors = errors / np.sqrt(inflation)[:, None, None]
    for grouping in range(within.shape[1]):
        groups = np.unique(origin, return_inverse=True)[1]
        for bit, column in enumerate(columns):
            if grouping >> bit & 1:
                finer = groups * len(descriptions) + labels[column][series]
                groups = np.unique(finer, return_inverse=True)[1]
        sizes = np.bincount(groups)
        pairs = float(sizes @ (sizes - 1)) / 2 / horizon
        together, most = (_cross_products(each, groups) for each in (errors, deviations))
        measured = (together + together.mean(axis=1, keepdims=True)) / (
            most + most.mean(axis=1, keepdims=True) + TINY**2
        )
        # Series that agree in more columns count as at least as alike as the wider groups. A short backtest
        # can show errors that cancel, such as one brand's gain from another, and miss those that all share.
        wider = [within[:, grouping & ~(1 << bit)] for bit in range(len(columns)) if grouping >> bit & 1]
        least, prior = (np.max(wider, axis=0),) * 2 if wider else (0.0, PRIOR)
        within[:, grouping] = np.clip(
            (pairs * measured + PRIOR_PAIRS * prior) / (pairs + PRIOR_PAIRS), least, 1
        )
    # Forecasts that overlap share their errors, so a span of one horizon counts as about two origins.
    worth = min(len(np.unique(origin)), 2 * (np.ptp(origin) + 1) / (horizon + 1)) + 1
    return Correlations(tuple(columns), within, inflation, worth)


def with_rescaled_sums(method: Pipeline, before: Pipeline, cases: Cases) -> Pipeline:
    """After `cases` have recalibrated the scores of `before`: sums widen or narrow as those scores did."""
    if method.correlations is None or not before.steps.fewest or not method.steps.fewest:
        return method
    if cases.sparse.sum() >= MOSTLY_COUNTS * len(cases):
        return method  # The deviations of counts follow the scores by themselves.

    def sizes(each: Pipeline) -> Floats:
        kinds = each.steps, each.totals
        return np.array([np.mean([np.abs(k.scores[band]).mean() for band in set(k.bands[0])]) for k in kinds])

    inflation = method.correlations.inflation * ((sizes(method) + TINY) / (sizes(before) + TINY)) ** 2
    return replace(method, correlations=replace(method.correlations, inflation=inflation))


def _cross_products(values: Floats, groups: Ints) -> Floats:
    """(2, steps): the sum over all pairs of different origins in one group."""
    order = np.argsort(groups, kind="stable")
    sums = np.add.reduceat(values[:, order], np.flatnonzero(np.diff(groups[order], prepend=-1)), axis=1)
    products: Floats = (sums**2).sum(axis=1) - (values**2).sum(axis=1)
    return products
