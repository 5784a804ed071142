"""Fit every member in every fold, and on all rows, in parallel."""

from dataclasses import dataclass

import numpy as np
from joblib import Parallel

from giveortake.models.arrays import Floats, Ints, Singles
from giveortake.models.learners.networks import Networks
from giveortake.models.table.committee import Member
from giveortake.models.table.encoder import Encoder
from giveortake.models.table.target import Warp
from giveortake.parallel.local import delayed
from giveortake.training.progress import Progress
from giveortake.training.settings import TableSettings
from giveortake.training.table.encoder import fit_encoder
from giveortake.training.table.folds import Split
from giveortake.training.table.members import PLANS
from giveortake.training.table.members.contract import Fit, Pilot
from giveortake.training.table.sample import Sample
from giveortake.training.table.target import choose_warp, fit_warp, network_centres

PILOT_HELD_OUT, PILOT_MOST_ROWS = 500, 30_000
# A process takes a second to start, which fast effort repays only from here.
PROCESS_ROWS = 100_000


@dataclass(frozen=True)
class Data:
    """The training rows, in random order."""

    features: Floats
    levels: Ints
    target: Floats
    weights: Floats

    def sample(self, rows: Ints, warp: Warp) -> tuple[Encoder, Sample]:
        weights = self.weights[rows] / self.weights[rows].mean()
        target = warp.apply(self.target[rows])
        features = self.features if len(rows) == len(self.features) else self.features[rows]
        encoder, inputs = fit_encoder(features, self.levels, target, weights)
        return encoder, Sample(inputs, target, weights, len(self.levels))

    def pilot_fold(self, split: Split, warp: Warp) -> tuple[Sample, Sample]:
        fitting, held = split
        encoder, sample = self.sample(fitting, warp)
        weights = self.weights[held]
        return sample, Sample(
            encoder.apply(self.features[held]), warp.apply(self.target[held]), weights, sample.features
        )


@dataclass(frozen=True)
class FoldFit:
    """One fit of every member, and what it said of the rows that it held out."""

    encoder: Encoder
    members: dict[str, Member]
    inputs: Singles
    outputs: dict[str, Floats]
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
) -> tuple[Warp, FoldFit, list[FoldFit]]:
    """The target's warp, the fit on all rows, and each split's."""
    progress("Sizing the members", 0.03)
    warp, pilot = _pilot(data, splits, settings)
    whole = np.arange(len(data.target)), np.arange(0)
    prefer = "threads" if settings.fast and pilot.rows < PROCESS_ROWS else None
    with Parallel(return_as="generator", prefer=prefer) as run:
        plans = list(run(delayed(plan)(pilot) for plan in PLANS.values()))
        fits = {name: fit for name, fit in zip(PLANS, plans, strict=True) if fit}
        progress("Fitting the members", 0.15)
        results = []
        for fitted in run(
            delayed(_fit)(data, split, warp, fits, settings.seed) for split in (whole, *splits)
        ):
            results.append(fitted)
            progress("Fitting the members", 0.15 + 0.7 * len(results) / (1 + len(splits)))
    return warp, results[0], results[1:]


def _pilot(data: Data, splits: list[Split], settings: TableSettings) -> tuple[Warp, Pilot]:
    count = min(-(-PILOT_HELD_OUT // len(splits[-1][1])), 2 if settings.fast else 4)
    # The last splits have the most to learn from, when time orders them.
    pilots = [
        (fitting[:PILOT_MOST_ROWS], held[: PILOT_MOST_ROWS // 4]) for fitting, held in splits[::-1][:count]
    ]
    plain = fit_warp(data.target, 1.0)
    folds = [data.pilot_fold(split, plain) for split in pilots]
    truth = data.target[np.concatenate([held for _, held in pilots])]
    warp = choose_warp(data.target, truth, lambda warp: network_centres(folds, plain, warp, settings.seed))
    if warp != plain:
        folds = [data.pilot_fold(split, warp) for split in pilots]
    return warp, Pilot(folds, len(data.target), settings.fast, settings.seed)


def _fit(data: Data, split: Split, warp: Warp, fits: dict[str, Fit], seed: int) -> FoldFit:
    encoder, sample = data.sample(split[0], warp)
    members = {name: fit(sample, seed) for name, fit in fits.items()}
    inputs = encoder.apply(data.features[split[1]])
    outputs = {name: member.predict(inputs) for name, member in members.items()}
    common = slice(PILOT_MOST_ROWS)
    votes = members["networks"].predict(encoder.apply(data.features[common]))
    error = np.mean(data.weights[common] * np.abs(votes.mean(1) - warp.apply(data.target[common])))
    return FoldFit(
        encoder, members, inputs, outputs, max(float(np.median(votes.std(1))), 1e-30), float(error)
    )
