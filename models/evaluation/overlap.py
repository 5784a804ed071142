"""What forecasts are worth as evidence, given that they overlap in time and share shocks across series."""

from dataclasses import dataclass

import numpy as np

from giveortake.models.arrays import Floats, Ints
from giveortake.models.conformal.dependence import correlation, mean_peers
from giveortake.models.evaluation.outcomes import Outcomes
from giveortake.models.evaluation.stored import Backtest
from giveortake.models.forecast.held_out import HeldOutForecasts


def outcomes_of(forecasts: HeldOutForecasts) -> Outcomes:
    return Outcomes(forecasts.truth, forecasts.estimate, forecasts.lower, forecasts.upper)


@dataclass(frozen=True)
class Overlap:
    """Design effects: how many of the forecasts are worth one independent one."""

    by_step: Floats  # from the overlap of windows alone, for step 1 onwards; 1 where a step has no rows
    own: float  # the same, for all the steps together
    within: float  # or more, where some series are harder than the rest and miss again and again
    across: float  # between series at one moment

    @classmethod
    def of(
        cls,
        forecasts: HeldOutForecasts,
        rows: Ints | slice = slice(None),
        trained: Backtest | None = None,
    ) -> "Overlap":
        """Forecasts of h steps share their errors with all that start fewer than h steps away. So a series
        has one independent forecast for every h origins, and all steps together no more than their mean.

        A few moments cannot show how far series miss together, so the `trained` evaluation sets the least.
        """
        series, origin, step = forecasts.series[rows], forecasts.origin[rows], forecasts.step[rows]
        truth, counts = forecasts.truth[rows], np.bincount(step)[1:]
        covered = (forecasts.lower[rows] <= truth) & (truth <= forecasts.upper[rows])
        first = np.flatnonzero(np.diff(series, prepend=-1))
        spans = np.maximum.reduceat(origin, first) - np.minimum.reduceat(origin, first) + 1
        lengths, repeats = np.unique(spans, return_counts=True)
        worth = np.array([np.ceil(lengths / ahead) @ repeats for ahead in range(1, len(counts) + 1)])
        by_step = np.maximum(counts / worth, 1)
        own = steps_together(counts, by_step)
        within = max(own, 1 + correlation(covered, series) * mean_peers(series))
        moments = origin * len(counts) + step
        least = trained.get("series_correlation", 0.0) if trained else 0.0
        together = max(correlation(covered, moments), least)
        return cls(by_step, own, within, 1 + together * mean_peers(moments))

    @property
    def overall(self) -> float:
        return self.within * self.across


def steps_together(counts: Floats | Ints, by_step: Floats | Ints) -> float:
    """The design effect of all steps, from each one's rows and design effect, if they all err together."""
    return float(np.sum(np.sqrt(counts * by_step)) ** 2 / counts.sum())


def series_correlation(forecasts: HeldOutForecasts) -> float:
    """Between the misses of two series, at one origin and step."""
    moments = forecasts.origin * forecasts.step.max() + forecasts.step
    return correlation(outcomes_of(forecasts).covered, moments)


def backtest_overlap(trained: Backtest, series: int) -> float | None:
    """The design effect between the series of a backtest, if its evaluation says."""
    together = trained.get("series_correlation")
    return None if together is None else 1 + together * (series - 1)


def mean_design_effect(forecasts: HeldOutForecasts, values: Floats, rows: Ints) -> tuple[float, float]:
    """The design effect and degrees of freedom of the mean of `values`, one for each of these rows.

    All series may share a shock, and a shock stays in every forecast that was made before it. So the evidence
    is the stretches of time, each as long as the mean step, and their totals show how much they differ.
    """
    step, variance = forecasts.step[rows], float(values.var())
    times = forecasts.origin[rows] + step
    span = int(np.ptp(times)) + 1
    count = min(int(span / step.mean()), len(np.unique(forecasts.origin[rows])))
    if count < 2 or not variance:
        return 1.0, float(max(count - 1, 0))
    stretches = (times - times.min()) * count // span
    shares, totals = np.bincount(stretches) / len(rows), np.bincount(stretches, values - values.mean())
    if np.count_nonzero(shares) < 2:
        return 1.0, 0.0
    # Neighbouring stretches share some forecasts' shocks, so their totals move together.
    spread = totals @ totals + max(2 * float(totals[1:] @ totals[:-1]), 0)
    measured = spread / (1 - shares @ shares) / (variance * len(rows))
    return float(measured), float(np.count_nonzero(shares) - 1)
