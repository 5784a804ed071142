"""Exponential smoothing without an optimiser: a fixed grid of Kalman filters, averaged by their likelihood.

Each filter sees a wandering level, a damped slope and a fading swing, plus noise.
"""

from dataclasses import dataclass
from functools import lru_cache
from itertools import product

import numpy as np

from giveortake.models.arrays import Flags, Floats
from giveortake.models.forecast.base.windows import TINY
from giveortake.models.jit import kernel

LEVEL, DRIFT, DAMPED, REVERTING = range(4)
# In mean absolute errors: what lies further out moves the states only half as much.
OUTLIER = 2.5
# The level and trend are read from this many values, or from three horizons.
RECENT = 400


def _grid() -> Floats:
    """Per filter: family, noise, level shocks, slope shocks, damping, first slope, swing shocks, fading."""
    shares = (0.002, 0.01, 0.04, 0.12, 0.3, 0.6, 1.0)
    rows = [(LEVEL, 1 - s, s, 0.0, 0.0, 0.0, 0.0, 0.0) for s in shares]
    rows += [(DRIFT, 1 - s, s, 0, 1, d * (s + 0.02), 0, 0) for s, d in product(shares, (0.03, 1))]
    for s, q, damping in product((0.01, 0.12, 0.5, 1), (0.003, 0.03, 0.3), (0.85, 0.97)):
        shocks = q * (s + 0.02)
        rows.append((DAMPED, 1 - s, s, shocks, damping, shocks / (1 - damping**2), 0, 0))
    for fading, noise, s in product((0.6, 0.87, 0.97), (0, 0.6), (0.002, 0.02, 0.15)):
        rows.append((REVERTING, noise, s, 0, 0, 0, 1 - noise, fading))
    return np.array(rows).T.copy()


GRID = _grid()
FAMILIES = (GRID[0] == np.arange(4)[:, None]).astype(np.float64)  # (families, filters)


@dataclass(frozen=True)
class Smoothed:
    paths: Floats  # (families, origins, steps)
    variances: Floats  # (families, origins, steps)
    probabilities: Floats  # (families, origins, 1), summing to 1
    rate: Floats  # (origins, 1): the level family's smoothing rate

    @property
    def level(self) -> Floats:
        """(origins, 1): at the origin."""
        return self.paths[LEVEL, :, :1]


def smooth(windows: Floats, horizon: int, intermittent: Floats) -> Smoothed:
    """Errors count by their size, and outliers are tamed. Where zeros are the rule, that would forecast
    zero for ever, so `intermittent` windows count squares instead."""
    reach = OUTLIER / np.maximum(1 - intermittent[:, 0], TINY**2)
    level, slope, swing, state_variance, slope_variance, sizes, squares, log_variances, count = run_filters(
        np.ascontiguousarray(windows), GRID[1:], reach
    )
    scale = intermittent * squares + (1 - intermittent) * np.pi / 2 * sizes**2
    fit = -(count * np.log(scale + TINY**2) + log_variances) / 2
    likelihood = np.exp(np.maximum(fit - fit.max(axis=1, keepdims=True), -600))
    weights = FAMILIES[:, None] * likelihood
    totals = weights.sum(axis=2, keepdims=True)
    weights /= totals
    probabilities = totals / FAMILIES.sum(axis=1)[:, None, None]

    growth, fading, shocks = _responses(horizon)
    paths = (
        (weights * level).sum(axis=2, keepdims=True) + (weights * slope) @ growth + (weights * swing) @ fading
    )
    scaled = weights * scale
    variances = (
        scaled @ shocks
        + (scaled * state_variance).sum(axis=2, keepdims=True)
        + (scaled * slope_variance) @ growth**2
    )
    rate = (weights[LEVEL] * (state_variance + GRID[2]) / (state_variance + 1)).sum(axis=1, keepdims=True)
    return Smoothed(paths, variances, probabilities / probabilities.sum(axis=0), rate)


@lru_cache(maxsize=16)
def _responses(horizon: int) -> tuple[Floats, Floats, Floats]:
    """(filters, steps): what a unit slope and swing come to, and the variance of the shocks to come."""
    _, noise, level_shocks, slope_shocks, damping, _, swing_shocks, fading = GRID[:, :, None]
    steps = np.arange(1, horizon + 1)
    growth = np.cumsum(damping ** (steps - 1), axis=1)
    shocks = noise + level_shocks * steps + slope_shocks * (np.cumsum(growth**2, axis=1) - growth**2)
    return growth, fading**steps, shocks + swing_shocks * np.cumsum(fading ** (2 * steps - 2), axis=1)


@kernel
def run_filters(windows: Floats, grid: Floats, reach: Floats) -> Floats:
    """(9, origins, filters): the last level, slope and swing; the variances of their sum and of the slope;
    the mean absolute and squared standardised errors; the sum of log variances; and the count of errors."""
    width, size = windows.shape[1], grid.shape[1]
    out = np.zeros((9, len(windows), size))
    # Gains depend on the gaps alone, so windows without any share one table of them.
    shared, own, has_shared = np.empty((width, 7, size)), np.empty((width, 7, size)), False
    level, slope, swing = np.empty(size), np.empty(size), np.empty(size)
    sizes, squares, product = np.empty(size), np.empty(size), np.empty(size)
    for row in range(len(windows)):
        known = ~np.isnan(windows[row])
        first, count = int(known.argmax()) if known.any() else width - 1, 0
        if not known[first:].all():
            gains = _write_gains(known[first:], grid, own)
        else:
            gains = shared if has_shared else _write_gains(np.ones(width, np.bool_), grid, shared)
            has_shared = True
        level[:], slope[:], swing[:] = windows[row, first], 0.0, 0.0
        sizes[:], squares[:], product[:] = 0.0, 0.0, 1.0
        for t in range(1, width - first):
            value = windows[row, first + t] if known[first + t] else 0.0
            limit = reach[row] / count if count > 5 else np.inf
            for g in range(size):
                a, b, c = level[g] + slope[g], grid[3, g] * slope[g], grid[6, g] * swing[g]
                error = value - a - c
                miss, most = abs(error) * gains[t, 3, g], limit * (sizes[g] + 1e-9)
                error *= 1.0 if miss <= most else 0.5 + 0.5 * most / miss
                level[g] = a + gains[t, 0, g] * error
                slope[g] = b + gains[t, 1, g] * error
                swing[g] = c + gains[t, 2, g] * error
                sizes[g] += miss
                squares[g] += miss * miss
                product[g] *= gains[t, 4, g]
            count += int(known[first + t])
            if (width - first - 1 - t) % 64 == 0:  # A logarithm is slow, so it takes many variances at once.
                for g in range(size):
                    out[7, row, g] += np.log(product[g])
                    product[g] = 1.0
        for g in range(size):
            out[0, row, g], out[1, row, g], out[2, row, g] = level[g], slope[g], swing[g]
            out[3, row, g], out[4, row, g] = gains[width - first - 1, 5, g], gains[width - first - 1, 6, g]
            out[5, row, g], out[6, row, g] = sizes[g] / max(count, 1), squares[g] / max(count, 1)
            out[8, row, g] = count
    return out


@kernel
def _write_gains(known: Flags, grid: Floats, out: Floats) -> Floats:
    """(places, 7, filters): the gains of level, slope and swing; one over the error's deviation; its
    variance; and the variances of level plus swing and of the slope. A gap has no gains."""
    size = grid.shape[1]
    # The covariances of level (a), slope (b) and swing (c). Separate arrays let the compiler vectorise.
    cc = grid[5] / (1 - grid[6] ** 2)
    aa, ab, ac, bb, bc = grid[0] + cc, np.zeros(size), -cc, grid[4].copy(), np.zeros(size)
    for g in range(size):
        out[0, 5, g], out[0, 6, g] = grid[0, g], bb[g]
    for t in range(1, len(known)):
        seen = 1.0 if known[t] else 0.0
        for g in range(size):
            damping, fading = grid[3, g], grid[6, g]
            paa, pab = aa[g] + 2 * ab[g] + bb[g] + grid[1, g], damping * (ab[g] + bb[g])
            pac, pbc = fading * (ac[g] + bc[g]), damping * fading * bc[g]
            pbb, pcc = damping**2 * bb[g] + grid[2, g], fading**2 * cc[g] + grid[5, g]
            u, v, w = paa + pac, pab + pbc, pac + pcc
            variance = u + w + grid[0, g]
            gain = seen / variance
            aa[g], ab[g], ac[g] = paa - u * u * gain, pab - u * v * gain, pac - u * w * gain
            bb[g], bc[g], cc[g] = pbb - v * v * gain, pbc - v * w * gain, pcc - w * w * gain
            out[t, 0, g], out[t, 1, g], out[t, 2, g] = u * gain, v * gain, w * gain
            out[t, 3, g], out[t, 4, g] = np.sqrt(gain), variance * seen + 1 - seen
            out[t, 5, g], out[t, 6, g] = aa[g] + 2 * ac[g] + cc[g], bb[g]
    return out
