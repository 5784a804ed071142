"""Statistics of windows: (origins, width) arrays that end at each origin, with NaN for what is unknown."""

import numpy as np

from giveortake.models.arrays import Flags, Floats
from giveortake.models.jit import kernel

TINY = 1e-12


@kernel
def _moments(windows: Floats, last: int, memory: float) -> Floats:
    out = np.zeros((5, len(windows), 1))
    width = windows.shape[1]
    for row in range(len(windows)):
        weight, total, times, squares, values, products = 1.0, 0.0, 0.0, 0.0, 0.0, 0.0
        for age in range(min(last, width)):
            value = windows[row, width - 1 - age]
            if not np.isnan(value):
                total += weight
                times -= weight * age
                squares += weight * age * age
                values += weight * value
                products -= weight * age * value
            weight *= memory
        if total > 0:
            out[0, row, 0], out[1, row, 0] = total, times / total
            out[2, row, 0], out[3, row, 0], out[4, row, 0] = squares / total, values / total, products / total
    return out


def mean(windows: Floats, last: int | None = None) -> Floats:
    """(origins, 1): the mean of the `last` places, or 0 where none is known."""
    means: Floats = _moments(np.ascontiguousarray(windows), last or windows.shape[1], 1.0)[3]
    return means


def line(windows: Floats, last: int | None = None, memory: float = 1.0) -> tuple[Floats, Floats]:
    """The least-squares line's value at the origin, and its slope. A place weighs `memory` ** its age."""
    _, time, square, value, product = _moments(
        np.ascontiguousarray(windows), last or windows.shape[1], memory
    )
    slope = (product - time * value) / np.maximum(square - time**2, 1e-3)
    return value - slope * time, slope


@kernel
def moving_mean(windows: Floats, span: int) -> Floats:
    """The centred mean over `span` places, cut short at the ends. An even span counts its two ends half."""
    width = windows.shape[1]
    out, sums, counts = np.empty(windows.shape), np.zeros(width + 1), np.zeros(width + 1)
    for row in range(len(windows)):
        for t in range(width):
            known = not np.isnan(windows[row, t])
            sums[t + 1], counts[t + 1] = sums[t] + (windows[row, t] if known else 0.0), counts[t] + known
        for t in range(width):
            a, b = max(t - span // 2, 0), min(t + (span - 1) // 2 + 1, width)
            c, d = max(t - (span - 1) // 2, 0), min(t + span // 2 + 1, width)
            count = counts[b] - counts[a] + counts[d] - counts[c]
            out[row, t] = (sums[b] - sums[a] + sums[d] - sums[c]) / max(count, 1.0)
    return out


def known_or_zero(values: Floats) -> Floats:
    return np.where(np.isnan(values), 0.0, values)


def last_known(windows: Floats) -> Floats:
    """(origins, 1): each window's latest value."""
    back = np.argmax(~np.isnan(windows[:, ::-1]), axis=1, keepdims=True)
    return np.take_along_axis(windows, windows.shape[1] - 1 - back, axis=1)


def where_known(values: Floats, windows: Floats) -> Floats:
    """`values`, with NaN where the window has none."""
    return np.where(np.isnan(windows), np.nan, values)


def are_whole(windows: Floats) -> Flags:
    """(origins, 1)."""
    whole: Flags = ~np.any(np.floor(windows) < windows, axis=1, keepdims=True)
    return whole


def quantile(windows: Floats, share: float) -> Floats:
    """(origins, 1): the known value that this share of them lies below, or NaN."""
    places = ((~np.isnan(windows)).sum(axis=1, keepdims=True) * share).astype(np.int64)
    return np.take_along_axis(np.sort(windows), places, axis=1)  # NaN sorts last


def ramp(values: Floats, start: float, end: float) -> Floats:
    """0 at `start` and before it, 1 at `end` and past it, and a straight line between."""
    return np.clip((values - start) / (end - start), 0.0, 1.0)


def seasonal_naive(windows: Floats, season: int, horizon: int) -> Floats:
    """(origins, steps): the last season again, and the latest value where that has none."""
    places = windows.shape[1] - season + np.arange(horizon) % season
    repeated = np.where(places >= 0, windows[:, np.maximum(places, 0)], np.nan)
    return np.where(np.isnan(repeated), last_known(windows), repeated)
