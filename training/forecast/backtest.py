"""Training as a rolling-origin backtest. Origins come in rounds, and before each round everything that
learns is refitted on the values up to its first origin. The model that is kept is one more refit."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from joblib import Parallel

from giveortake.models.arrays import Floats, Ints
from giveortake.models.conformal.ranks import rows_needed
from giveortake.models.forecast.distribution import Distribution
from giveortake.models.forecast.held_out import HeldOutForecasts
from giveortake.models.forecast.pipeline import Pipeline
from giveortake.models.forecast.series.history import NEVER
from giveortake.models.forecast.series.panel import Origins, Panel
from giveortake.parallel.local import delayed
from giveortake.training.forecast.calibration import calibrate
from giveortake.training.forecast.cases import Cases
from giveortake.training.forecast.effects import with_effects
from giveortake.training.forecast.origins import choose_cutoffs, choose_origins
from giveortake.training.forecast.paper import fit_paper
from giveortake.training.forecast.pooled import fit_pooled
from giveortake.training.forecast.settings import ForecastSettings
from giveortake.training.progress import Progress

ROUNDS = {"pooled": 6, "paper": 3}


@dataclass(frozen=True)
class Backtest:
    method: Pipeline
    cases: Cases | None
    tested: list[HeldOutForecasts]  # of the rounds that had enough behind them for an interval
    findings: dict[str, Any]  # the recipe's own


def run_backtest(panel: Panel, method: Pipeline, settings: ForecastSettings, progress: Progress) -> Backtest:
    """`method` has learned nothing yet."""
    origins = choose_origins(panel, method.base, np.random.default_rng(settings.seed))
    ticks = origins.ticks(panel)
    cutoffs = [*choose_cutoffs(ticks, ROUNDS[settings.recipe]).tolist(), NEVER]
    blank, cases, findings = method, None, dict[str, Any]()
    tested: list[HeldOutForecasts] = []
    trusts = np.zeros(len(cutoffs))
    for round, cutoff in enumerate(cutoffs):
        final = cutoff == NEVER
        progress("Fitting on everything" if final else "Backtesting", round / (len(cutoffs) + 1))
        coming = origins[(ticks >= cutoff) & (ticks < cutoffs[round + 1 - final])]
        method = replace(blank, base=with_effects(blank.base, panel, cutoff))
        if cases is not None:
            known = cases if final else cases[cases.tick <= cutoff]
            steps, totals = calibrate(known, settings.horizon)
            method = replace(method, steps=steps, totals=totals)
            if settings.recipe == "pooled":
                committee = fit_pooled(known, trusts, final, settings.seed)
                method, trusts[round] = replace(method, recipe=committee), committee.trust
        if settings.recipe == "paper" and (round or final):
            series = np.arange(len(panel)) if final else np.unique(coming.series)
            paper, table = fit_paper(
                panel, series, cutoff, method.base.width, method.base.season, final, settings.seed
            )
            method, findings = replace(method, recipe=paper), {"paper": table}
        if not final:
            made, judged = forecast_from(method, panel, coming, np.arange(len(panel)), settings.level, round)
            cases, tested = Cases.join([cases, made] if cases else [made]), tested + judged
    return Backtest(method, cases, tested, findings)


def forecast_from(
    method: Pipeline, panel: Panel, origins: Origins, places: Ints, level: float, round: int
) -> tuple[Cases, list[HeldOutForecasts]]:
    """`places` are the series' places in training."""
    batches = [origins[batch] for batch in method.batches(panel, origins)]
    tasks = (delayed(_believe)(method, *method.inputs(panel, some), places[some.series]) for some in batches)
    cases, tested, base = [], [], method.base
    for believed, some in zip(Parallel(prefer="threads", return_as="generator")(tasks), batches, strict=True):
        truth = panel.values_at(some.series, some.lengths, base.horizon)
        cases.append(Cases.of(believed, truth, some.series, some.ticks(panel), round))
        if method.steps.fewest >= rows_needed(level):
            tested.append(HeldOutForecasts.of(panel, some, believed, level, base))
    return Cases.join(cases), tested


def _believe(method: Pipeline, windows: Floats, drivers: Floats, series: Ints) -> Distribution:
    # Whether a series is ever negative is not known at an origin, so only its window counts.
    return method.distribution(windows, drivers, series, np.zeros(len(series), np.bool_))
