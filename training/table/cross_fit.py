"""Fit every member in every fold, and on all rows, in parallel."""

from dataclasses import dataclass, replace

import numpy as np
from joblib import Parallel

from giveortake.models.arrays import Floats, Ints, Singles
from giveortake.models.learners.networks import Networks
from giveortake.models.table.committee import Member
from giveortake.models.table.encoder import Encoder
from giveortake.models.table.preparation import Preparation, Prepared
from giveortake.models.table.target import Warp
from giveortake.models.table.time_curve import TimeCurve
from giveortake.parallel.local import delayed
from giveortake.training.progress import Progress
from giveortake.training.settings import TableSettings
from giveortake.training.table.data import Data
from giveortake.training.table.effects.fit import fit_effects
from giveortake.training.table.effects.plan import Plan, Planner, needs_effects
from giveortake.training.table.encoder import fit_encoder
from giveortake.training.table.folds import Split
from giveortake.training.table.members import PLANS
from giveortake.training.table.members.contract import Fit, Pilot
from giveortake.training.table.sample import Sample
from giveortake.training.table.target import choose_warp, fit_warp, network_centres
from giveortake.training.table.trend.fit import FittedTrend, fit_trend

PILOT_HELD_OUT, PILOT_MOST_ROWS = 500, 30_000
# A process takes a second to start, which fast effort repays only from here.
PROCESS_ROWS = 100_000
# With effects, the warp is chosen on at most this many rows.
WARP_ROWS = {"fast": 10_000, "standard": 40_000}


@dataclass(frozen=True)
class Learned:
    """Any trend and effects of some rows, and those rows' own cross-fitted derived columns."""

    preparation: Preparation
    derived: Floats | None
    trend_doubt: TimeCurve | None

    def prepare(self, data: Data, rows: Ints | slice) -> Prepared:
        return self.preparation.apply(
            data.features[rows], None if self.derived is None else self.derived[rows]
        )


@dataclass(frozen=True)
class FoldFit:
    """One fit of every member, and what it said of the rows that it held out."""

    encoder: Encoder
    members: dict[str, Member]
    held: Prepared
    categories: Singles  # the held-out rows' inputs that are means of the target
    outputs: dict[str, Floats]
    trend_doubts: Floats | None  # under --time: the standard deviation of each held-out row's forecast
    # The networks' usual spread and error, on the same rows for every fit.
    spread: float
    error: float

    @property
    def networks(self) -> Networks:
        networks = self.members["networks"]
        assert isinstance(networks, Networks)
        return networks


def fit_all(
    data: Data, splits: list[Split], settings: TableSettings, progress: Progress
) -> tuple[Warp, Learned, FoldFit, list[FoldFit]]:
    """The target's warp, the trend, effects and fit of all rows, and each split's fit."""
    progress("Sizing the members", 0.03)
    count = min(-(-PILOT_HELD_OUT // len(splits[-1][1])), 2 if settings.fast else 4)
    # The last splits have the most to learn from, when time orders them.
    pilots = [
        (fitting[:PILOT_MOST_ROWS], held[: PILOT_MOST_ROWS // 4]) for fitting, held in splits[::-1][:count]
    ]
    planner = Planner(data, settings.fast) if needs_effects(data) else None
    warp = _choose_warp(data, planner, pilots, settings)
    fitted_trend = fit_trend(data, warp.apply(data.target))
    effects = planner.plan(_less_trend(data, warp, fitted_trend.level)) if planner else None
    learned = _learn(data, warp, fitted_trend, effects)
    # At fast effort, the members' sizes on a baseline are fixed.
    folds = [] if effects and settings.fast else _pilot_folds(data, learned, pilots, warp)
    pilot = Pilot(folds, len(data.target), settings.fast, settings.seed, effects is not None)
    prefer = "threads" if settings.fast and pilot.rows < PROCESS_ROWS else None
    with Parallel(return_as="generator", prefer=prefer) as run:
        plans = list(run(delayed(plan)(pilot) for plan in PLANS.values()))
        fits = {name: fit for name, fit in zip(PLANS, plans, strict=True) if fit}
        progress("Fitting the members", 0.15)
        results = []
        tasks = (
            delayed(_fit)(data, split, warp, effects, learned, fits, settings.seed)
            for split in (None, *splits)
        )
        for fitted in run(tasks):
            results.append(fitted)
            progress("Fitting the members", 0.15 + 0.7 * len(results) / (1 + len(splits)))
    return warp, learned, results[0], results[1:]


def encode(data: Data, prepared: Prepared, warp: Warp, preparation: Preparation) -> tuple[Encoder, Sample]:
    """The encoder of these rows, and the sample that the members are fitted on."""
    target, weights = _less_trend(data, warp, preparation.trend), data.weights
    encoder, inputs = fit_encoder(prepared.matrix, data.levels, target, weights, data.parts)
    if preparation.effects:
        target = warp.apply(data.target) - prepared.baseline
        weights = weights * data.informed / np.mean(weights * data.informed)
    return encoder, Sample(inputs, target, weights, prepared.matrix.shape[1])


def _choose_warp(data: Data, planner: Planner | None, pilots: list[Split], settings: TableSettings) -> Warp:
    if planner:
        most = WARP_ROWS[settings.effort]
        trial = planner if len(data.target) <= most else Planner(data.head(most), settings.fast)
        truth = trial.data.target

        def centres(warp: Warp) -> Floats:
            rest = _less_trend(trial.data, warp, fit_trend(trial.data, warp.apply(truth)).level)
            return warp.apply(truth) - rest + trial.held_out(rest)

        return choose_warp(data.target, truth, centres)
    plain = fit_warp(data.target, 1.0)
    folds = _pilot_folds(data, _learn(data, plain, FittedTrend(None, None), None), pilots, plain)
    truth = data.target[np.concatenate([held for _, held in pilots])]
    return choose_warp(data.target, truth, lambda warp: network_centres(folds, plain, warp, settings.seed))


def _less_trend(data: Data, warp: Warp, trend: TimeCurve | None) -> Floats:
    target = warp.apply(data.target)
    return target - trend.apply(data.features) if trend else target


def _learn(data: Data, warp: Warp, fitted_trend: FittedTrend, plan: Plan | None) -> Learned:
    trend = fitted_trend.level
    effects, derived = fit_effects(plan, data, _less_trend(data, warp, trend)) if plan else (None, None)
    return Learned(Preparation(data.kept, effects, trend), derived, fitted_trend.doubt)


def _pilot_folds(
    data: Data, learned: Learned, pilots: list[Split], warp: Warp
) -> list[tuple[Sample, Sample]]:
    folds = []
    for fitting, held in pilots:
        encoder, sample = encode(
            data.take(fitting), learned.prepare(data, fitting), warp, learned.preparation
        )
        prepared, target = learned.prepare(data, held), warp.apply(data.target[held])
        target = target - prepared.baseline if len(prepared.baseline) else target
        folds.append(
            (sample, Sample(encoder.apply(prepared.matrix), target, data.weights[held], sample.features))
        )
    return folds


def _fit(
    data: Data,
    split: Split | None,
    warp: Warp,
    plan: Plan | None,
    whole: Learned,
    fits: dict[str, Fit],
    seed: int,
) -> FoldFit:
    """With no split, on all rows."""
    own, rows = (data, np.arange(0)) if split is None else (data.take(split[0]), split[1])
    # A fold's members learn from effects that saw none of its held-out rows.
    learned = whole if split is None else _learn(own, warp, fit_trend(own, warp.apply(own.target)), plan)
    encoder, sample = encode(own, learned.prepare(own, slice(None)), warp, learned.preparation)
    members = {name: fit(sample, seed) for name, fit in fits.items()}
    # They are tested on the effects of all other parts, which know nearly as much as the served ones will.
    # But under --time, they must be tested as far ahead as their own rows leave them.
    held = (
        whole.prepare(data, rows)
        if data.times is None
        else replace(learned, derived=None).prepare(data, rows)
    )
    inputs = encoder.apply(held.matrix)
    outputs = {name: member.predict(inputs) for name, member in members.items()}
    common = slice(PILOT_MOST_ROWS if plan is None else PILOT_HELD_OUT * 10)
    votes = members["networks"].predict(encoder.apply(whole.prepare(data, common).matrix))
    error = np.mean(data.weights[common] * np.abs(votes.mean(1) - warp.apply(data.target[common])))
    spread = max(float(np.median(votes.std(1))), 1e-30)
    doubts = learned.trend_doubt.apply(data.features[rows]) if learned.trend_doubt else None
    return FoldFit(
        encoder, members, held, inputs[:, np.flatnonzero(data.levels)], outputs, doubts, spread, float(error)
    )
