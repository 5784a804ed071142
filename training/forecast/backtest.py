"""Training as a rolling-origin backtest. Origins come in rounds, and before each round everything that
learns is refitted on the values up to its first origin. The model that is kept is one more refit."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from joblib import Parallel, delayed

from models.arrays import Floats, Ints
from models.conformal import rows_needed
from models.forecast.distribution import Distribution
from models.forecast.history import NEVER
from models.forecast.method import Method
from models.forecast.panel import Origins, Panel
from models.forecast.tested import Tested
from training.forecast.calibration import calibrate
from training.forecast.cases import Cases
from training.forecast.effects import with_effects
from training.forecast.origins import choose_cutoffs, choose_origins
from training.forecast.paper import fit_paper
from training.forecast.pooled import fit_pooled
from training.forecast.settings import ForecastSettings
from training.progress import Progress

ROUNDS = {"pooled": 6, "paper": 3}


@dataclass(frozen=True)
class Backtest:
    method: Method
    cases: Cases | None
    tested: list[Tested]  # of the rounds that had enough behind them for an interval
    findings: dict[str, Any]  # the recipe's own


def run_backtest(panel: Panel, method: Method, settings: ForecastSettings, progress: Progress) -> Backtest:
    """`method` has learned nothing yet."""
    origins = choose_origins(panel, method.base, np.random.default_rng(settings.seed))
    ticks = origins.ticks(panel)
    cutoffs = [*choose_cutoffs(ticks, ROUNDS[settings.recipe]).tolist(), NEVER]
    blank, cases, findings = method, None, dict[str, Any]()
    tested: list[Tested] = []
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
    method: Method, panel: Panel, origins: Origins, places: Ints, level: float, round: int
) -> tuple[Cases, list[Tested]]:
    """`places` are the series' places in training."""
    batches = [origins[batch] for batch in method.batches(panel, origins)]
    tasks = (delayed(_believe)(method, *method.inputs(panel, some), places[some.series]) for some in batches)
    cases, tested, base = [], [], method.base
    for believed, some in zip(Parallel(prefer="threads", return_as="generator")(tasks), batches, strict=True):
        truth = panel.values_at(some.series, some.lengths, base.horizon)
        cases.append(Cases.of(believed, truth, some.series, some.ticks(panel), round))
        if method.steps.fewest >= rows_needed(level):
            tested.append(Tested.of(panel, some, believed, level, base))
    return Cases.join(cases), tested


def _believe(method: Method, windows: Floats, drivers: Floats, series: Ints) -> Distribution:
    # Whether a series is ever negative is not known at an origin, so only its window counts.
    return method.distribution(windows, drivers, series, np.zeros(len(series), np.bool_))
