"""Zeros that say nothing about demand: before a launch, at closed times, and the odd one out."""

import numpy as np

from giveortake.models.arrays import Flags, Floats
from giveortake.models.forecast.base.seasons import Cycles
from giveortake.models.forecast.base.windows import are_whole, quantile, ramp

# Zeros are put down to a cause when ordinary demand would give them with less than this chance.
UNLIKELY = 1e-3
# A phase is closed if it was zero in all of this many cycles, or in all that there are.
CYCLES = 26
# Zeros are ordinary demand above the first of these shares of all values, and strays below the second.
STRAY_SHARES = (0.2, 0.1)


def without_idle_zeros(windows: Floats, periods: tuple[float, ...], horizon: int) -> tuple[Floats, Flags]:
    """The windows with gaps in place of such zeros, and which of the coming steps are closed."""
    closed = np.zeros((len(windows), horizon), np.bool_)
    rows = np.flatnonzero((windows <= 0).any(axis=1) & (windows > 0).any(axis=1))
    if not len(rows):
        return windows, closed
    own = _from_launch(windows[rows])
    for period in (int(period) for period in periods if period.is_integer()):
        phases = _closed_phases(own, period)
        own = np.where(phases[:, np.arange(-own.shape[1], 0) % period] & (own == 0), np.nan, own)
        closed[rows] |= phases[:, np.arange(horizon) % period]
    windows = windows.copy()
    windows[rows] = _without_strays(own)
    return windows, closed


def _from_launch(windows: Floats) -> Floats:
    """Leading zeros go if the later values would hardly give such a run (a beta-binomial chance)."""
    selling = (windows != 0) & ~np.isnan(windows)
    before = np.cumsum(selling, axis=1) == 0
    run = (before & (windows == 0)).sum(axis=1)
    zeros, sales = (windows == 0).sum(axis=1) - run, selling.sum(axis=1) - 1
    log_factorial = np.append(0, np.cumsum(np.log(np.arange(1, windows.shape[1] + 2))))
    chance = log_factorial[zeros + run] - log_factorial[zeros]
    chance -= log_factorial[zeros + sales + run + 1] - log_factorial[zeros + sales + 1]
    return np.where(before & (chance < np.log(UNLIKELY))[:, None], np.nan, windows)


def _closed_phases(windows: Floats, period: int) -> Flags:
    """(origins, phases). They are held against the quietest open phase, so that slow hours stay open."""
    recent = windows[:, -CYCLES * period :]
    values, known = Cycles.of(recent.shape[1], period).fold(recent)
    counts, sales = known.sum(axis=1), (values != 0).sum(axis=1)
    shares = np.where(sales > 0, (counts - sales) / np.maximum(counts, 1), 0.0)
    usual = 1 / (2 + (counts * (sales > 0)).sum(axis=1, keepdims=True))
    quietest = np.maximum(shares.max(axis=1, keepdims=True), usual)
    closed: Flags = (sales == 0) & (counts >= 2) & (quietest**counts < UNLIKELY)
    return closed


def _without_strays(windows: Floats) -> Floats:
    """A rare zero or return, far below all other values, is a stock-out or a slip in the records.

    Where that is uncertain, only some become gaps, the oldest first. Two or more in a row at the origin stay.
    """
    empty, positive = windows <= 0, np.where(windows > 0, windows, np.nan)
    share = empty.sum(axis=1, keepdims=True) / (~np.isnan(windows)).sum(axis=1, keepdims=True)
    low = quantile(positive, 0.02)
    apart = low / quantile(positive, 0.5)
    stray = ramp(share, *STRAY_SHARES) * np.where(are_whole(windows), ramp(low, 2, 6), 1.0)
    stray = stray * np.where(windows < 0, ramp(apart, 0.2, 0.35), ramp(apart, 0.03, 0.12))
    last_run = empty & (np.cumsum(windows[:, ::-1] > 0, axis=1)[:, ::-1] == 0)
    rank = (np.cumsum(empty, axis=1) - 0.5) / np.maximum(empty.sum(axis=1, keepdims=True), 1)
    stands = last_run & (last_run.sum(axis=1, keepdims=True) > 1)
    return np.where(empty & ~stands & (rank < stray), np.nan, windows)
