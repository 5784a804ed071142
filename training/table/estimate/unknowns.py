"""Find what the held-out rows were too few to teach: missing values, new and rare categories, far tails."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from giveortake.models.arrays import Floats, Ints
from giveortake.models.inputs.columns import NumberColumn
from giveortake.models.table.regressor import RowEstimator
from giveortake.models.table.tails import Tails
from giveortake.models.table.unknowns import FIRST_LEVEL, LEVELS, MISSING, UNSEEN, Unknowns
from giveortake.training.table.data import Data
from giveortake.training.table.folds import Folds
from giveortake.training.table.held_out import HeldOut
from giveortake.training.table.intervals.adaptive import PILE_SHARE

DRAWS = 20
# From this many rows with a missing value or a new category, the error scale has learned their width.
ENOUGH_ROWS, ENOUGH_LEVELS = 20, 8
RARE_ROWS = 20
# A normal error's variance, in squares of its mean size.
VARIANCE = np.pi / 2

MOST_TAILS, PROBED_ROWS, FEWEST_VALUES = 24, 48, 5
# A feature drives the target if a step into its tail moves the estimate by this share of the mean error.
DRIVES = 0.25
TAIL_ROWS, TAIL_SHARE = 12, 0.0025
# The tail's rows were missed if their errors were this many times their scale, or leaned so clearly one way.
TOO_LARGE, CLEAR_LEAN = 1.5, 3.0
# Where held-out rows favoured the straight line, the interval spans only this share of the other cases.
CAUTION_IF_BORNE_OUT = 0.35
# Usual rows often pass the last one by a little. Within this share of a step, they need no allowance.
MARGIN = 0.05
# The line must cut the squared errors to this share. Its gain has a prior of 1, give or take GAIN_SPREAD.
CLEARLY_BETTER, GAIN_SPREAD = 0.8, 0.5
# The model keeps up with a tail if its squared errors there are under this share of a flat answer's.
KEEPS_UP = 0.1


def fit_unknowns(estimator: RowEstimator, data: Data, folds: Folds, held: HeldOut, rows: Ints) -> Unknowns:
    """`held` holds these `rows` of the data."""
    features, schema, rng = data.features, data.schema, np.random.default_rng(0)
    owners = np.array([schema.first_features[feature.column] for feature in schema.features])
    rules, draws = np.zeros((4, len(owners)), np.int64), np.zeros((2, DRAWS, len(owners)))
    rare, errors = [np.empty(0)], held.warp.apply(held.truth) - held.rows.centre
    middles = (np.arange(DRAWS) + 0.5) / DRAWS
    for j in np.intersect1d(owners, data.kept).tolist():
        column, levels = features[:, j], schema.features[j].levels
        known = np.flatnonzero(~np.isnan(column))
        rules[MISSING, j] = len(column) - len(known) < min(ENOUGH_ROWS, len(column) // 10 + 1)
        known = known[:20_000]
        order = column[known]
        if levels:
            codes = order.astype(np.int64)
            means = np.bincount(codes, data.target[known], levels) / np.maximum(
                np.bincount(codes, None, levels), 1
            )
            order = means[codes]
            if not _new_levels_are_usual(column, folds):
                draws[UNSEEN, :, j] = rng.permutation(np.argsort(means)[(middles * levels).astype(int)])
                rules[[UNSEEN, FIRST_LEVEL, LEVELS], j] = 1, sum(map(len, rare)), levels
                rare.append(_rare_doubts(column, levels, rows, errors, held.rows.scale))
        # Each column's draws span its values, and come in an order of their own.
        drawn = known[np.argsort(order, kind="stable")[(middles * len(known)).astype(int)]]
        block = slice(j, np.searchsorted(owners, j, "right"))
        draws[MISSING, :, block] = features[rng.permutation(drawn), block]
    return Unknowns(rules, owners, draws, np.concatenate(rare), _fit_tails(estimator, data, held, rows))


def _new_levels_are_usual(column: Floats, folds: Folds) -> bool:
    codes = np.nan_to_num(column + 1).astype(np.int64)
    unseen = np.concatenate(
        [
            codes[held][np.bincount(codes[fitting], minlength=codes.max() + 1)[codes[held]] == 0]
            for fitting, held in folds.splits
        ]
    )
    return len(unseen) >= ENOUGH_ROWS and len(np.unique(unseen)) >= ENOUGH_LEVELS


def _rare_doubts(column: Floats, levels: int, rows: Ints, errors: Floats, scales: Floats) -> Floats:
    """What a rare level's own held-out errors show beyond their scale, and the noise in its mean."""
    codes = np.nan_to_num(column + 1).astype(np.int64)
    counts, held = (np.bincount(each, minlength=levels + 1)[1:] for each in (codes, codes[rows]))
    squares, variances = (
        np.bincount(codes[rows], each, levels + 1)[1:] / np.maximum(held, 1)
        for each in (errors**2, VARIANCE * scales**2)
    )
    shown = np.maximum(squares - (1 + 3 / np.sqrt(np.maximum(held, 1))) * variances, 0)
    # On a small table every level has few rows, and the scale has seen what that costs.
    rare = counts < min(RARE_ROWS, len(column) / 50)
    return np.where(rare, np.sqrt(shown + variances / np.maximum(counts, 1) / 2), 0.0)


def _fit_tails(estimator: RowEstimator, data: Data, held: HeldOut, rows: Ints) -> Tails:
    """A tail starts inside the training range if the model fell behind its held-out rows there. Otherwise,
    for a feature that drives the target, it starts where the rows end."""
    shape, truth = (2, data.features.shape[1]), held.truth
    nowhere = np.full(shape, np.inf) * [[-1], [1]]
    limits = _pile(truth, truth.min(), -np.inf), _pile(truth, truth.max(), np.inf)
    steps, gains, trusts, cautions = np.ones((4, *shape))
    tails = Tails(nowhere.copy(), steps, gains, trusts, cautions, np.zeros(shape), *limits)
    least_move = DRIVES * np.mean(np.abs(truth - held.rows.estimate))
    errors = (held.warp.apply(truth) - held.rows.centre) / held.rows.scale
    for j in _numbers(data):
        for side, sign, end, inner, step in _ends(data.features[:, j]):
            probes = np.repeat(data.features[None, :PROBED_ROWS], 2, axis=0)
            probes[:, :, j] = [[inner], [inner - sign * step]]
            near, further_in = estimator.as_given(probes.reshape(-1, shape[1])).estimate.reshape(2, -1)
            drives = abs(np.mean(near - further_in)) > least_move
            beyond = np.flatnonzero(sign * data.features[rows, j] > sign * inner)
            judged = len(beyond) >= TAIL_ROWS // 2
            # A feature that does not drive the target needs more evidence, since there are many such.
            missed = judged and _were_missed(errors[beyond] / (1 if drives else 1.5))
            if missed or (judged and drives and abs(end - inner) > step):
                tails.starts[side, j], tails.steps[side, j] = inner, step
                alone = replace(tails, starts=np.where(np.arange(shape[1]) == j, tails.starts, nowhere))
                near, followed, _, _ = alone.continued(
                    data.features[rows[beyond]], estimator.as_given, held.floor
                )
                gain = _gain(truth[beyond] - near, followed - near)
                better, noise = _judge_continuation(held.take(beyond), near + gain * (followed - near))
                own_misfit = np.sum((truth[beyond] - held.rows.estimate[beyond]) ** 2)
                keeps_up = own_misfit < KEEPS_UP * np.sum((truth[beyond] - near) ** 2)
                if (missed or better) and not keeps_up:
                    tails.gains[side, j], tails.trusts[side, j], tails.noises[side, j] = gain, better, noise
                    tails.cautions[side, j] = CAUTION_IF_BORNE_OUT if better else 1
                    continue
            if drives:
                # The model serves as far as the rows go, and its slope is followed from there.
                tails.starts[side, j], tails.steps[side, j] = (
                    end + sign * MARGIN * step,
                    step + abs(end - inner),
                )
    return tails


def _pile(truth: Floats, end: float, otherwise: float) -> float:
    """The target's `end` if many rows lie on it, since a line is not followed past such a value."""
    return float(end) if np.mean(truth == end) > max(PILE_SHARE, 2 / len(truth)) else otherwise


def _ends(column: Floats) -> Iterator[tuple[int, int, float, float, float]]:
    """For each side: its index and sign, the last value, where the rows thin out, and a step inwards."""
    values = np.sort(column[~np.isnan(column)])
    if len(np.unique(values[:: len(values) // 1000 + 1])) < FEWEST_VALUES:
        return
    count = min(max(TAIL_ROWS, int(TAIL_SHARE * len(values))), len(values) // 10)
    low, middle, high = values[count], (np.median(values) + values.mean()) / 2, values[-1 - count]
    for side, sign, end, inner in (0, -1, values[0], low), (1, 1, values[-1], high):
        # Halfway to the middle; but the short side of a skewed feature needs more to show a slope.
        if step := max(abs(inner - middle) / 2, (high - low) / 20):
            yield side, sign, end, inner, step


def _gain(rises: Floats, expected: Floats) -> float:
    """The slope of the true rises on the expected ones, drawn towards 1 the noisier they are."""
    noise = np.var(rises - expected) / GAIN_SPREAD**2 + 1e-300
    return float(np.clip((rises @ expected + noise) / (expected @ expected + noise), 0.1, 4))


def _judge_continuation(tail: HeldOut, followed: Floats) -> tuple[bool, float]:
    """Whether it beats the model's own estimates, and the noise that the winner leaves beyond its scale."""
    truth, own, warp = tail.truth, tail.rows, tail.warp
    better = np.sum((truth - followed) ** 2) < CLEARLY_BETTER * np.sum((truth - own.estimate) ** 2)
    left = warp.apply(truth) - (warp.apply(followed) if better else own.centre)
    return bool(better), float(np.sqrt(np.mean(left**2 - VARIANCE * own.scale**2).clip(0)))


def _were_missed(errors: Floats) -> bool:
    """`errors` are in units of their scale."""
    chance = 1 / np.sqrt(len(errors))
    return bool(
        np.abs(errors).mean() > max(TOO_LARGE, 1 + 2 * chance)
        or abs(errors.mean()) > max(CLEAR_LEAN * 1.25 * chance, 0.7)
    )


def _numbers(data: Data) -> list[int]:
    """Amounts, not dates or the time, whose later values are the normal case."""
    plain = [column for column in data.schema.columns if isinstance(column, NumberColumn) and column.bounded]
    numbers = np.intersect1d([data.schema.first_features[column.name] for column in plain], data.kept).astype(
        int
    )
    if len(numbers) > MOST_TAILS:
        numbers = numbers[np.argsort(-data.relatedness(numbers), kind="stable")[:MOST_TAILS]]
    chosen: list[int] = numbers.tolist()
    return chosen
