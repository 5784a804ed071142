"""The seasons that series share: one for all of them, and what each kind adds."""

import numpy as np

from giveortake.models.arrays import Floats, Ints
from giveortake.models.forecast.base.seasons import shrunk_pattern
from giveortake.models.forecast.base.windows import TINY, known_or_zero, where_known
from giveortake.models.forecast.shared.kinds import SharedSeason, phases_of
from giveortake.models.forecast.shared.places import Places
from giveortake.training.forecast.shared.response import means_by

# A pattern's noise is judged by how this many parts of the values disagree.
PARTS = 8


def fit_seasons(
    places: Places, values: Floats, weights: Floats, periods: tuple[float, ...], kinds: int
) -> tuple[SharedSeason, ...]:
    """`values` are on the additive scale, without the effects of drivers and events."""
    seasons, ticks, series = [], places.clock_ticks, places.series
    values, own_kinds = _without_lines(places, values), places.kinds[series]
    for period in periods:
        half, phases = int(period) // 2, phases_of(ticks, period)
        swings = values - places.rolling_mean(values, half, int(period) - 1 - half)
        usable = weights * (np.diff(places.panel.offsets)[series] >= int(period))
        # A year's weather moves all series at once, so parts are cycles where there are several.
        parts = (
            ((ticks.max() - ticks) // period).astype(np.int64) if np.ptp(ticks) >= 1.9 * period else series
        )
        cells = parts % PARTS * int(period) + phases
        overall = _patterns(np.zeros_like(series), 1, cells, swings, usable, int(period))[0]
        swings, by_kind = swings - overall[phases], np.zeros((kinds + 1, int(period)), np.float32)
        for column, members in zip(own_kinds.T, places.kinds.T, strict=True):
            shared = np.flatnonzero(np.bincount(members[members >= 0], minlength=1) > 1)
            if len(shared):
                groups = np.minimum(np.searchsorted(shared, column), len(shared) - 1)
                among = usable * (shared[groups] == column)
                by_kind[shared] = _patterns(groups, len(shared), cells, swings, among, int(period))
                swings = swings - by_kind[column, phases]
        seasons.append(SharedSeason(period, overall, by_kind))
        values = values - seasons[-1].at(ticks, own_kinds)
    return tuple(seasons)


def _patterns(groups: Ints, count: int, cells: Ints, swings: Floats, weights: Floats, phases: int) -> Floats:
    """(groups, phases)."""
    cells, shape = groups * PARTS * phases + cells, (count, PARTS, phases)
    sums, totals = (
        np.bincount(cells, each, count * PARTS * phases).reshape(shape)
        for each in (known_or_zero(swings) * weights, weights)
    )
    known = (totals > 0).astype(np.float64)
    return shrunk_pattern(sums / np.maximum(totals, TINY), known, np.zeros((count, 1)))[:, 0]


def _without_lines(places: Places, values: Floats) -> Floats:
    """With each series' line gone, a moving mean that is cut short at the ends stays about unbiased."""
    series, count = places.series, len(places.panel)
    times = where_known(places.ticks.astype(np.float64), values)
    times -= means_by(series, times, count)[series]
    slopes = means_by(series, times * values, count) / np.maximum(means_by(series, times**2, count), 1)
    return values - slopes[series] * times
