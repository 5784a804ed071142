"""Fit the encoder: tame skewed numbers, fill gaps, and order categories by their mean target."""

import numpy as np

from giveortake.models.arrays import Floats, Ints, Singles
from giveortake.models.table.encoder import (
    CENTRE,
    FIRST_SLOT,
    IS_MISSING,
    LOOKUP,
    MISSING_SLOT,
    NUMBER,
    SCALE,
    SKEWED_NUMBER,
    UNSEEN_SLOT,
    Encoder,
)

# Networks may extrapolate this share of the training range past each end; further out, a number is held.
REACH = 0.25
SKEW = 1.5
# A flag or an indicator needs this many rows on its rarer side.
FLAG_ROWS = 8
INDICATORS_PER_FEATURE, INDICATORS = 12, 96
# From this many categories, a row's own target would show in its category's mean.
CROSS_FIT_LEVELS, CROSS_FIT_FOLDS = 8, 10
PLAIN = (0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 1.0)


def fit_encoder(features: Floats, levels: Ints, target: Floats, weights: Floats) -> tuple[Encoder, Singles]:
    """The encoder, and the training rows' inputs, in which no row's category mean has seen its own target."""
    plan, shapes, lookups = [], [], [np.zeros(FIRST_SLOT)]
    flags, indicators, cross_fitted = [], [], {}

    def add(source: int, kind: int, shape: tuple[float, ...] = PLAIN, lookup: Floats | None = None) -> None:
        plan.append(
            (source, kind, 0, 0) if lookup is None else (source, kind, sum(map(len, lookups)), len(lookup))
        )
        shapes.append(shape)
        lookups.extend([] if lookup is None else [lookup])

    for j, column in enumerate(features.T):
        gaps = np.isnan(column)
        if not levels[j]:
            add(j, *_number_shape(column[~gaps]))
            flags += [j] * int(min(gaps.sum(), (~gaps).sum()) >= FLAG_ROWS)
            continue
        size = int(levels[j]) + FIRST_SLOT
        slots = np.where(gaps, MISSING_SLOT, np.where(column < 0, UNSEEN_SLOT, column + FIRST_SLOT)).astype(
            np.int64
        )
        add(j, LOOKUP, lookup=_category_means(slots, size, target, weights))
        counts = np.bincount(slots, minlength=size)
        if np.count_nonzero(counts) >= CROSS_FIT_LEVELS:
            cross_fitted[j] = _cross_fitted_means(slots, size, target, weights)
        if np.count_nonzero(counts) > 2:
            common = np.argsort(-counts, kind="stable")[:INDICATORS_PER_FEATURE]
            rarer_side = np.minimum(counts, len(slots) - counts)
            indicators += [
                (-rarer_side[slot], j, slot, size) for slot in common if rarer_side[slot] >= FLAG_ROWS
            ]
    for j in flags:
        add(j, IS_MISSING)
    for _, j, slot, size in sorted(indicators)[:INDICATORS]:
        add(j, LOOKUP, lookup=(np.arange(size) == slot).astype(np.float64))

    rough = Encoder(np.array(plan), np.array(shapes), np.concatenate(lookups))
    inputs = rough.apply(features)
    for j, means in cross_fitted.items():
        inputs[:, j] = means
    centre, scale = inputs.mean(0, dtype=np.float64), inputs.std(0, dtype=np.float64)
    # Flags keep their size: a rare one, standardised, would swamp the rest.
    scale[features.shape[1] :] = 0.5
    scale[scale < 1e-6] = 1
    final = rough.shapes.copy()
    final[:, CENTRE] += centre * final[:, SCALE]
    final[:, SCALE] *= scale
    inputs -= centre.astype(np.float32)
    inputs /= scale.astype(np.float32)
    return Encoder(rough.plan, final, rough.lookups), inputs


def skewness(values: Floats) -> float:
    spread = values.std()
    scaled = (values - values.mean()) / spread if spread else np.zeros(1)
    return float(np.mean(scaled * scaled * scaled))


def _number_shape(values: Floats) -> tuple[int, tuple[float, ...]]:
    if not len(values) or np.ptp(values) == 0:
        return NUMBER, PLAIN
    low, first, median, third, high = np.quantile(values, [0, 0.25, 0.5, 0.75, 1])
    margin = REACH * (high - low)
    unit = (values - median) / (high - low)
    # A typical distance from the median, even when most rows are tied on it.
    typical = third - first or np.median(np.abs(values[values != median] - median))
    if abs(skewness(unit)) < SKEW and np.abs(unit).max() < 8 * unit.std():
        return NUMBER, (low - margin, high + margin, median, 0, 1, median, high - low)
    if low >= median - 3 * typical:  # one long tail: close to a logarithm
        return SKEWED_NUMBER, (low - REACH * typical / 4, high + margin, median, low, typical / 4, 0, 1)
    return SKEWED_NUMBER, (low - margin, high + margin, median, median, typical, 0, 1)


def _category_means(slots: Ints, size: int, target: Floats, weights: Floats) -> Floats:
    """Each category's mean, drawn towards the overall mean by its noise. The target has unit variance."""
    weights = weights / max(weights.mean(), 1e-300)
    overall = np.mean(weights * target)
    mass, sums = np.bincount(slots, weights, size), np.bincount(slots, weights * (target - overall), size)
    present = mass > 0
    between = (np.sum(sums[present] ** 2 / mass[present]) - present.sum()) / len(target)
    between = float(np.clip(between, 0.02, 0.9))
    means: Floats = overall + sums / (mass + (1 - between) / between)
    return means


def _cross_fitted_means(slots: Ints, size: int, target: Floats, weights: Floats) -> Floats:
    folds = np.random.default_rng(0).permutation(len(slots)) % CROSS_FIT_FOLDS
    means = np.empty(len(slots))
    for fold in range(CROSS_FIT_FOLDS):
        held = folds == fold
        means[held] = _category_means(slots[~held], size, target[~held], weights[~held])[slots[held]]
    return means
