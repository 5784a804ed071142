"""Exponential smoothing without an optimiser: a fixed grid of Kalman filters, averaged by their likelihood.

Each filter sees a wandering level, a damped slope and a fading swing, plus noise.
"""

from dataclasses import dataclass
from functools import lru_cache
from itertools import product

import numpy as np

from giveortake.models.arrays import Floats
from giveortake.models.forecast.base.windows import TINY
from giveortake.models.jit import kernel

LEVEL, DRIFT, DAMPED, REVERTING = range(4)
# In mean absolute errors: what lies further out moves the states only half as much.
OUTLIER = 2.5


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
    beliefs: Floats  # (families, origins, 1), summing to 1
    rate: Floats  # (origins, 1): the level family's smoothing rate

    @property
    def level(self) -> Floats:
        """(origins, 1): at the origin."""
        return self.paths[LEVEL, :, :1]


def smooth(windows: Floats, horizon: int, intermittent: Floats) -> Smoothed:
    """Errors count by their size, and outliers are tamed. Where zeros are the rule, that would forecast
    zero for ever, so `intermittent` windows count squares instead."""
    reach = OUTLIER / np.maximum(1 - intermittent[:, 0], TINY**2)
    level, slope, swing, doubt, slope_doubt, sizes, squares, log_spread, count = run_filters(
        np.ascontiguousarray(windows), GRID[1:], reach
    )
    scale = intermittent * squares + (1 - intermittent) * np.pi / 2 * sizes**2
    fit = -(count * np.log(scale + TINY**2) + log_spread) / 2
    likelihood = np.exp(np.maximum(fit - fit.max(axis=1, keepdims=True), -600))
    weights = FAMILIES[:, None] * likelihood
    totals = weights.sum(axis=2, keepdims=True)
    weights /= totals
    beliefs = totals / FAMILIES.sum(axis=1)[:, None, None]

    growth, fading, shocks = _responses(horizon)
    paths = (
        (weights * level).sum(axis=2, keepdims=True) + (weights * slope) @ growth + (weights * swing) @ fading
    )
    scaled = weights * scale
    variances = (
        scaled @ shocks + (scaled * doubt).sum(axis=2, keepdims=True) + (scaled * slope_doubt) @ growth**2
    )
    rate = (weights[LEVEL] * (doubt + GRID[2]) / (doubt + 1)).sum(axis=1, keepdims=True)
    return Smoothed(paths, variances, beliefs / beliefs.sum(axis=0), rate)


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
    """(9, origins, filters): the last states and their doubt, then what the likelihood is made of."""
    width, size = windows.shape[1], grid.shape[1]
    out = np.zeros((9, len(windows), size))
    # Separate arrays, so that the compiler can run the filters side by side. aa to cc are covariances.
    a, b, c = np.empty(size), np.empty(size), np.empty(size)
    aa, ab, ac = np.empty(size), np.empty(size), np.empty(size)
    bb, bc, cc = np.empty(size), np.empty(size), np.empty(size)
    sizes, squares, spread = np.empty(size), np.empty(size), np.empty(size)
    for row in range(len(windows)):
        first, count = 0, 0
        while first < width - 1 and np.isnan(windows[row, first]):
            first += 1
        for g in range(size):
            swing = grid[5, g] / (1 - grid[6, g] ** 2)
            a[g], aa[g], ac[g], bb[g], cc[g] = (
                windows[row, first],
                grid[0, g] + swing,
                -swing,
                grid[4, g],
                swing,
            )
            b[g] = c[g] = ab[g] = bc[g] = sizes[g] = squares[g] = 0.0
            spread[g] = 1.0
        for t in range(first + 1, width):
            known = 0.0 if np.isnan(windows[row, t]) else 1.0
            value = windows[row, t] if known else 0.0
            limit = reach[row] / count if count > 5 else np.inf
            for g in range(size):
                p, q = grid[3, g], grid[6, g]
                level, slope, swing = a[g] + b[g], p * b[g], q * c[g]
                paa = aa[g] + 2 * ab[g] + bb[g] + grid[1, g]
                pab = p * (ab[g] + bb[g])
                pac = q * (ac[g] + bc[g])
                pbb, pbc, pcc = p * p * bb[g] + grid[2, g], p * q * bc[g], q * q * cc[g] + grid[5, g]
                u, v, w = paa + pac, pab + pbc, pac + pcc
                variance = u + w + grid[0, g]
                gain, error = known / variance, value - level - swing
                miss, most = abs(error) * np.sqrt(gain), limit * (sizes[g] + 1e-9)
                error *= gain * (1.0 if miss <= most else 0.5 + 0.5 * most / miss)
                sizes[g] += miss
                squares[g] += miss * miss
                spread[g] *= variance * known + 1 - known
                a[g], b[g], c[g] = level + u * error, slope + v * error, swing + w * error
                aa[g], ab[g], ac[g] = paa - u * u * gain, pab - u * v * gain, pac - u * w * gain
                bb[g], bc[g], cc[g] = pbb - v * v * gain, pbc - v * w * gain, pcc - w * w * gain
            count += int(known)
            if (width - 1 - t) % 16 == 0:  # a logarithm is slow, so it takes 16 variances at once
                for g in range(size):
                    out[7, row, g] += np.log(spread[g])
                    spread[g] = 1.0
        for g in range(size):
            out[0, row, g], out[1, row, g], out[2, row, g] = a[g], b[g], c[g]
            out[3, row, g], out[4, row, g] = aa[g] + 2 * ac[g] + cc[g], bb[g]
            out[5, row, g], out[6, row, g] = sizes[g] / max(count, 1), squares[g] / max(count, 1)
            out[8, row, g] = count
    return out
