"""Training as a rolling-origin backtest. Origins come in rounds, and before each round everything that
learns is refitted on the values up to its first origin. The model that is kept is one more refit."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from joblib import Parallel

from giveortake.models.arrays import Ints
from giveortake.models.conformal.ranks import rows_needed
from giveortake.models.forecast.held_out import HeldOutForecasts
from giveortake.models.forecast.inputs import Inputs
from giveortake.models.forecast.mean_distribution import MeanDistribution
from giveortake.models.forecast.pipeline import Pipeline
from giveortake.models.forecast.series.history import NEVER, History
from giveortake.models.forecast.series.panel import Origins
from giveortake.parallel.local import delayed
from giveortake.training.forecast.cases import Cases, with_lost_sales
from giveortake.training.forecast.effects import with_effects
from giveortake.training.forecast.intervals.calibration import calibrate, fit_mean_scores, fit_naive_share
from giveortake.training.forecast.intervals.correlations import ForecastErrors, fit_correlations
from giveortake.training.forecast.intervals.counts import CountCases, fit_counts
from giveortake.training.forecast.origins import choose_cutoffs, choose_origins
from giveortake.training.forecast.paper import fit_paper
from giveortake.training.forecast.pooled import fit_pooled
from giveortake.training.forecast.settings import ForecastSettings
from giveortake.training.forecast.shared.effects import SharedFitter
from giveortake.training.forecast.shared.lags import fit_lag_share
from giveortake.training.progress import Progress

ROUNDS = {"pooled": 6, "paper": 3}


@dataclass(frozen=True)
class Backtest:
    method: Pipeline
    cases: Cases | None
    tested: list[HeldOutForecasts]  # of the rounds that had enough behind them for an interval
    findings: dict[str, Any]  # the recipe's own


@dataclass
class BacktestRecord:
    """What forecasts from past origins leave behind, batch by batch."""

    cases: list[Cases] = field(default_factory=list)
    tested: list[HeldOutForecasts] = field(default_factory=list)
    counts: list[CountCases] = field(default_factory=list)
    errors: list[ForecastErrors] = field(default_factory=list)

    def add(
        self, method: Pipeline, history: History, origins: Origins, places: Ints, level: float, round: int
    ) -> None:
        """`places` are the series' places in training."""
        panel, waiting = history.panel, deque[Origins]()

        def tasks() -> Iterator[Inputs]:
            for inputs in method.inputs(history, places, origins):
                waiting.append(origins[inputs.rows])
                yield inputs

        # Whether a series is ever negative is not known at an origin, so only its window counts.
        for distribution in Parallel(prefer="threads", return_as="generator")(
            map(delayed(method.distribution), tasks())
        ):
            some = waiting.popleft()
            truth, ticks = method.truth(panel, some), some.ticks(panel)
            sales = panel.values_at(some.series, some.lengths, truth.shape[1])
            wanted = with_lost_sales(distribution, truth, sales, some.series, ticks)
            self.cases.append(Cases.of(distribution, wanted, some.series, ticks, round))
            if method.steps.fewest >= rows_needed(level):
                self.tested.append(HeldOutForecasts.of(panel, some, truth, distribution, level, method.base))
            if method.steps.fewest and len(panel) > 1 and isinstance(distribution, MeanDistribution):
                self.errors.append(ForecastErrors.of(distribution, truth, some.series, ticks))
            if (demand := distribution.outlook.demand) is not None:
                sold = np.where(distribution.outlook.closed, np.nan, wanted)[demand.rows] / demand.grain
                self.counts.append(CountCases(demand, sold, ticks[demand.rows], some.series[demand.rows]))


def run_backtest(
    history: History, blank: Pipeline, steps_per_year: int, settings: ForecastSettings, progress: Progress
) -> Backtest:
    """`blank` has learned nothing yet."""
    panel, everything = history.panel, np.arange(len(history.panel))
    origins = choose_origins(panel, blank.base, steps_per_year, np.random.default_rng(settings.seed))
    ticks = origins.ticks(panel)
    cutoffs = [*choose_cutoffs(ticks, ROUNDS[settings.recipe]).tolist(), NEVER]
    fitter = None if blank.shared is None else SharedFitter(blank.shared, history, blank.base, settings.seed)
    record, cases, findings, trusts = BacktestRecord(), None, dict[str, Any](), np.zeros(len(cutoffs))
    for round, cutoff in enumerate(cutoffs):
        final = cutoff == NEVER
        progress("Fitting on everything" if final else "Backtesting", round / (len(cutoffs) + 1))
        end = NEVER if final else cutoffs[round + 1]
        coming = origins[(ticks >= cutoff) & (ticks < end)]
        method = blank
        if fitter is not None:
            method = with_effects(replace(blank, shared=fitter.fit(cutoff, final)), history, cutoff)
        if cases is not None:
            known = cases if final else cases[cases.tick <= cutoff]
            steps, totals = calibrate(known, settings.horizon)
            counts = fit_counts(record.counts, cutoff, steps.score_size)
            method = replace(
                method,
                steps=steps,
                totals=totals,
                counts=counts,
                mean_scores=fit_mean_scores(known, steps.spread),
            )
            if settings.recipe == "pooled":
                committee = fit_pooled(known, trusts, final, settings.seed)
                method = replace(
                    method,
                    recipe=committee,
                    naive_share=fit_naive_share(known),
                    lag_share=fit_lag_share(known),
                )
                trusts[round] = committee.trust
        if settings.recipe == "paper" and (round or final):
            series = everything if final else np.unique(coming.series)
            paper, table = fit_paper(
                panel, series, cutoff, method.base.width, method.base.season, final, settings.seed
            )
            method, findings = replace(method, recipe=paper), {"paper": table}
        if not final:
            record.add(method, history, coming, everything, settings.level, round)
            cases = Cases.join(record.cases)
            record.cases = [cases]
    correlations = fit_correlations(record.errors, history.descriptions, settings.horizon)
    return Backtest(replace(method, correlations=correlations), cases, record.tested, findings)


def forecast_from(
    method: Pipeline, history: History, origins: Origins, places: Ints, level: float, round: int
) -> tuple[Cases, list[HeldOutForecasts]]:
    """BacktestRecord forecasts from these origins. `places` are the series' places in training."""
    record = BacktestRecord()
    record.add(method, history, origins, places, level, round)
    return Cases.join(record.cases), record.tested
