"""Fit the encoder: tame skewed numbers, fill gaps, and order categories by their mean target."""

import math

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
from giveortake.training.table.effects.parts import PARTS, SERVED, Parts

# Networks may extrapolate this share of the training range past each end; further out, a number is held.
REACH = 0.25
SKEW = 1.5
QUARTERS = np.linspace(0, 1, 5)
# A flag or an indicator needs this many rows on its rarer side.
FLAG_ROWS = 8
INDICATORS_PER_FEATURE, INDICATORS = 12, 96
# From this many categories, a row's own target would show in its category's mean.
CROSS_FIT_LEVELS = 8
# A derived column that hardly varies is not blown up: the served effects know a few more rows than the
# cross-fitted ones, and that small step would look like a large one.
LEAST_DERIVED_SCALE = 0.3
PLAIN = (0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 1.0)
UNCUT = (-np.inf, np.inf, *PLAIN[2:])


def fit_encoder(
    features: Floats, levels: Ints, target: Floats, weights: Floats, parts: Parts
) -> tuple[Encoder, Singles]:
    """The encoder, and the training rows' inputs, in which no row's category mean has seen its own target.
    Columns past those that `levels` describes were derived from effects, and are only standardised."""
    plan, shapes, lookups = [], [], [np.zeros(FIRST_SLOT)]
    flags, indicators, cross_fitted, filled = [], [], {}, FIRST_SLOT

    def add(source: int, kind: int, shape: tuple[float, ...] = PLAIN, lookup: Floats | None = None) -> None:
        nonlocal filled
        plan.append((source, kind, 0, 0) if lookup is None else (source, kind, filled, len(lookup)))
        shapes.append(shape)
        if lookup is not None:
            lookups.append(lookup)
            filled += len(lookup)

    for j, column in enumerate(np.ascontiguousarray(features[:, : len(levels)].T)):
        gaps = np.isnan(column)
        if not levels[j]:
            add(j, *_number_shape(column[~gaps]))
            flags += [j] * int(min(gaps.sum(), (~gaps).sum()) >= FLAG_ROWS)
            continue
        size = int(levels[j]) + FIRST_SLOT
        slots = np.where(gaps, MISSING_SLOT, np.where(column < 0, UNSEEN_SLOT, column + FIRST_SLOT)).astype(
            np.int64
        )
        means = _category_means(slots, size, target, weights, parts)
        add(j, LOOKUP, lookup=means[SERVED])
        counts = np.bincount(slots, minlength=size)
        if np.count_nonzero(counts) >= CROSS_FIT_LEVELS:
            cross_fitted[j] = means[parts.labels, slots]
        if np.count_nonzero(counts) > 2:
            common = np.argsort(-counts, kind="stable")[:INDICATORS_PER_FEATURE]
            rarer_side = np.minimum(counts, len(slots) - counts)
            indicators += [
                (-rarer_side[slot], j, slot, size) for slot in common if rarer_side[slot] >= FLAG_ROWS
            ]
    for j in range(len(levels), features.shape[1]):
        add(j, NUMBER, UNCUT)
    for j in flags:
        add(j, IS_MISSING)
    for _, j, slot, size in sorted(indicators)[:INDICATORS]:
        add(j, LOOKUP, lookup=(np.arange(size) == slot).astype(np.float64))

    rough = Encoder(np.array(plan), np.array(shapes), np.concatenate(lookups))
    inputs = rough.apply(features)
    for j, own in cross_fitted.items():
        inputs[:, j] = own
    centre, scale = inputs.mean(0, dtype=np.float64), inputs.std(0, dtype=np.float64)
    # Flags keep their size: a rare one, standardised, would swamp the rest.
    scale[features.shape[1] :] = 0.5
    derived = slice(len(levels), features.shape[1])
    scale[derived] = np.maximum(scale[derived], LEAST_DERIVED_SCALE)
    scale[scale < 1e-6] = 1
    final = rough.shapes.copy()
    final[:, CENTRE] += centre * final[:, SCALE]
    final[:, SCALE] *= scale
    inputs -= centre.astype(np.float32)
    inputs /= scale.astype(np.float32)
    return Encoder(rough.plan, final, rough.lookups), inputs


def skewness(values: Floats) -> float:
    return _spread_and_skewness(values)[1]


def _spread_and_skewness(values: Floats) -> tuple[float, float]:
    centred = values - values.sum() / len(values)
    spread = math.sqrt(centred @ centred / len(values))
    scaled = centred / (spread or 1.0)
    return spread, float(scaled * scaled @ scaled / len(values))


def _number_shape(values: Floats) -> tuple[int, tuple[float, ...]]:
    """It runs for every column in every fold, so it avoids numpy's slower helpers, such as `quantile`."""
    ordered, last = np.sort(values), len(values) - 1
    if not len(values) or ordered[0] == ordered[-1]:
        return NUMBER, PLAIN
    low, first, median, third, high = np.interp(last * QUARTERS, np.arange(len(values)), ordered).tolist()
    margin = REACH * (high - low)
    spread, skew = _spread_and_skewness((values - median) / (high - low))
    if abs(skew) < SKEW and max(high - median, median - low) / (high - low) < 8 * spread:
        return NUMBER, (low - margin, high + margin, median, 0, 1, median, high - low)
    # A typical distance from the median, even when most rows are tied on it.
    typical = third - first or float(np.median(np.abs(values[values != median] - median)))
    if low >= median - 3 * typical:  # one long tail: close to a logarithm
        return SKEWED_NUMBER, (low - REACH * typical / 4, high + margin, median, low, typical / 4, 0, 1)
    return SKEWED_NUMBER, (low - margin, high + margin, median, median, typical, 0, 1)


def _category_means(slots: Ints, size: int, target: Floats, weights: Floats, parts: Parts) -> Floats:
    """(fits, slots): each category's mean in each fit, drawn towards that fit's overall mean by its noise.
    The target has unit variance."""
    cells = parts.labels * size + slots
    mass, sums = (
        parts.sees.T @ np.bincount(cells, values, PARTS * size).reshape(PARTS, size)
        for values in (weights, weights * target)
    )
    total = np.maximum(mass.sum(1, keepdims=True), 1e-300)
    overall = sums.sum(1, keepdims=True) / total
    sums -= overall * mass
    explained = np.sum(sums**2 / np.maximum(mass, 1e-300) - (mass > 0), axis=1, keepdims=True)
    between = np.clip(explained / total, 0.02, 0.9)
    means: Floats = overall + sums / (mass + (1 - between) / between)
    return means
