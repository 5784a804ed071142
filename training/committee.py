"""Cross-fit the members, weigh them on their out-of-fold predictions, and fit them on all rows."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from joblib import Parallel, delayed
from scipy.optimize import nnls

from models.arrays import Floats, Ints, Singles
from models.committee import FIRST_MEMBER, Committee, Member, Weighing, are_votes
from models.encoder import Encoder
from models.networks import Networks
from models.target import Warp
from training.encoder import fit_encoder
from training.folds import MOST_HELD_OUT, Folds, Split
from training.members import PLANS
from training.members.contract import Fit, Pilot
from training.sample import Sample
from training.settings import TableSettings
from training.target import choose_warp, fit_warp, network_centres

Progress = Callable[[str, float], None]

PILOT_HELD_OUT, PILOT_MOST_ROWS = 500, 30_000
# A member with less weight than this does not repay what it costs to store and score.
LEAST_WEIGHT = 0.04
# Members may leave the target's range by this share of it.
REACH = 0.15
# From here, a row's pull on its own estimate is too small to matter.
ROWS_PER_WEIGHT = 15


@dataclass(frozen=True)
class Data:
    """The training rows, in random order."""

    features: Floats
    levels: Ints
    target: Floats
    weights: Floats

    def sample(self, rows: Ints, warp: Warp) -> tuple[Encoder, Sample]:
        rows = rows[self.weights[rows] > 0] if self.weights[rows].any() else rows
        weights = (
            self.weights[rows] / self.weights[rows].mean() if self.weights[rows].any() else np.ones(len(rows))
        )
        target = warp.apply(self.target[rows])
        features = self.features if len(rows) == len(self.features) else self.features[rows]
        encoder, inputs = fit_encoder(features, self.levels, target, weights)
        return encoder, Sample(inputs, target, weights, len(self.levels))

    def pilot_fold(self, split: Split, warp: Warp) -> tuple[Sample, Sample]:
        fitting, held = split[0][:PILOT_MOST_ROWS], split[1][: PILOT_MOST_ROWS // 4]
        encoder, sample = self.sample(fitting, warp)
        weights = self.weights[held] + 1e-9 * self.weights.mean()
        return sample, Sample(
            encoder.apply(self.features[held]), warp.apply(self.target[held]), weights, sample.features
        )


@dataclass(frozen=True)
class CrossFitted:
    """The final committee, and what its out-of-fold stand-ins said of the held-out `rows`."""

    encoder: Encoder
    committee: Committee
    warp: Warp
    rows: Ints
    centre: Floats
    spread: Floats
    clues: Singles


def fit_committee(data: Data, folds: Folds, settings: TableSettings, progress: Progress) -> CrossFitted:
    splits, everything = folds.splits, np.arange(len(data.target))
    # The last splits have the most to learn from, when time orders them.
    pilots = splits[::-1][: min(-(-PILOT_HELD_OUT // len(splits[-1][1])), 2 if settings.fast else 4)]
    plain = fit_warp(data.target, 1.0)
    plain_folds = [data.pilot_fold(split, plain) for split in pilots]
    truth = np.concatenate(
        [data.target[held[: len(sample)]] for (_, held), (_, sample) in zip(pilots, plain_folds, strict=True)]
    )
    warp = choose_warp(
        data.target, truth, lambda warp: network_centres(plain_folds, plain, warp, settings.seed)
    )
    pilot = Pilot(
        [data.pilot_fold(split, warp) for split in pilots], len(everything), settings.fast, settings.seed
    )

    progress("Sizing the members", 0.03)
    # A process takes a second to start, which only the larger jobs repay.
    with Parallel(
        return_as="generator", prefer="threads" if settings.fast and len(everything) < 10**5 else None
    ) as run:
        plans = list(run(delayed(plan)(pilot) for plan in PLANS.values()))
        fits = {name: fit for name, fit in zip(PLANS, plans, strict=True) if fit}
        tasks = [delayed(_fit_members)(data, everything, warp, fits, settings.seed)]
        tasks += [delayed(_held_out)(data, split, warp, fits, settings.seed) for split in splits]
        results = []
        progress("Fitting the members", 0.15)
        for result in run(tasks):
            results.append(result)
            progress("Fitting the members", 0.15 + 0.7 * len(results) / len(tasks))
    final, *by_split = results
    encoder, members = final.encoder, final.members

    rows, order = folds.checked, np.argsort(np.concatenate([held for _, held in splits]))
    outputs = {name: np.vstack([part[name] for _, part, _ in by_split])[order] for name in fits}
    # Flags and indicators differ between the folds' encoders, and do not depend on the target.
    inputs = encoder.apply(data.features[rows])
    categories = np.flatnonzero(data.levels)
    inputs[:, categories] = np.vstack([own[:, categories] for own, _, _ in by_split])[order]
    target, weights = warp.apply(data.target[rows]), data.weights[rows]

    even = _weighing(members, outputs, warp.apply(data.target))
    means = _means(even, np.hstack(list(outputs.values())))
    kept = member_weights(means, target, weights) >= LEAST_WEIGHT
    kept[0] = True
    members = {name: member for (name, member), keep in zip(members.items(), kept, strict=True) if keep}
    means, joined = means[:, kept], np.hstack([outputs[name] for name in members])
    shares = member_weights(means, target, weights)
    faint = max(0.1 * float(np.mean(np.abs(target - means @ shares))), 1e-6)
    weighing = replace(_weighing(members, outputs, warp.apply(data.target)), weights=shares, faint=faint)

    def weigh(fitting: Ints, held: Ints) -> Floats:
        own = replace(weighing, weights=member_weights(means[fitting], target[fitting], weights[fitting]))
        return np.column_stack(own.apply(joined[held], inputs[held]))

    weighed = folds.take(rows).cross_fit(weigh, len(rows))
    committee = Committee(tuple(members), tuple(members.values()), weighing)
    # How far a few networks land apart is partly luck, so each fold's spread is put on the final scale.
    luck = np.concatenate([usual for _, _, usual in by_split])[order] / final.spread
    centre, spread = weighed[:, 0].copy(), weighed[:, 1] / luck
    # Where they land apart is luck too. Networks that cannot have followed single rows speak for themselves.
    networks = members["networks"]
    assert isinstance(networks, Networks)
    if (
        not (settings.group or settings.time)
        and len(everything) >= ROWS_PER_WEIGHT * networks.weights.shape[1]
    ):
        spread = networks.predict(inputs).std(1)
    return CrossFitted(
        encoder, committee, warp, rows, centre, spread, weighed[:, 2:].astype(np.float32, order="C")
    )


def adopt_prediction(data: Data, folds: Folds) -> CrossFitted:
    """Feature 0 stands in for the committee. It is out of sample already, so every row is held out."""
    own = data.features[:, :1]
    warp = choose_warp(data.target, data.target, lambda warp: warp.apply(own[:, 0]))
    rows = np.arange(len(own)) if len(own) <= MOST_HELD_OUT else folds.checked
    # Categories are ordered by the prediction, which keeps the true values out of the clues.
    encoder, _ = replace(data, target=own[:, 0], weights=np.ones(len(own))).sample(np.arange(len(own)), warp)
    weighing = Weighing(np.array([[0, 1, 0]]), np.ones(1), -1e30, 1e30, 1.0)
    weighed = weighing.apply(warp.apply(own[rows]), encoder.apply(data.features[rows]))
    return CrossFitted(encoder, Committee((), (), weighing), warp, rows, *weighed)


def member_weights(means: Floats, target: Floats, weights: Floats) -> Floats:
    """Non-negative least squares, drawn towards equal weights as far as the rows leave them in doubt."""
    root, count = np.sqrt(weights / (weights.mean() or 1)), means.shape[1]
    design, y = means * root[:, None], target * root
    pull = 3 * nnls(design, y)[1] / np.sqrt(len(y)) + 1e-9
    shares: Floats = nnls(
        np.vstack([design, pull * np.eye(count)]), np.append(y, np.full(count, pull / count))
    )[0]
    return shares


@dataclass(frozen=True)
class Fitted:
    encoder: Encoder
    members: dict[str, Member]
    spread: float  # the networks' usual one, on the rows that they were fitted to


def _fit_members(data: Data, rows: Ints, warp: Warp, fits: dict[str, Fit], seed: int) -> Fitted:
    encoder, sample = data.sample(rows, warp)
    members = {name: fit(sample, seed) for name, fit in fits.items()}
    spread = np.median(members["networks"].predict(sample.inputs[:PILOT_MOST_ROWS]).std(1))
    return Fitted(encoder, members, max(float(spread), 1e-30))


def _held_out(
    data: Data, split: Split, warp: Warp, fits: dict[str, Fit], seed: int
) -> tuple[Singles, dict[str, Floats], Floats]:
    """The held-out rows' inputs and outputs, and their fold's usual spread."""
    fitted = _fit_members(data, split[0], warp, fits, seed)
    inputs = fitted.encoder.apply(data.features[split[1]])
    outputs = {name: member.predict(inputs) for name, member in fitted.members.items()}
    return inputs, outputs, np.full(len(inputs), fitted.spread)


def _weighing(members: dict[str, Member], outputs: dict[str, Floats], target: Floats) -> Weighing:
    """With no weights yet."""
    counts = [outputs[name].shape[1] for name in members]
    layout = np.column_stack(
        [np.cumsum(counts) - counts, counts, [are_votes(member) for member in members.values()]]
    )
    margin = REACH * np.ptp(target)
    return Weighing(
        layout, np.zeros(len(members)), float(target.min() - margin), float(target.max() + margin), 1.0
    )


def _means(unweighted: Weighing, outputs: Floats) -> Floats:
    """(rows, members). With no weights the centre is 0, so a member's offset from it is its mean."""
    _, _, clues = unweighted.apply(outputs, np.empty((len(outputs), 0), np.float32))
    return clues[:, FIRST_MEMBER::3].astype(np.float64)
