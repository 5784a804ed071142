"""Gathering what a forecast may see at each origin: the window before it, and its surroundings."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from giveortake.models.arrays import Flags, Floats, Ints
from giveortake.models.forecast.base.forecast import Base
from giveortake.models.forecast.base.surroundings import Surroundings
from giveortake.models.forecast.base.windows import mean, where_known
from giveortake.models.forecast.series.calendar import gains_after
from giveortake.models.forecast.series.drivers import driver_columns
from giveortake.models.forecast.series.history import History
from giveortake.models.forecast.series.panel import Origins, Panel
from giveortake.models.forecast.shared.effects import PlaceEffects, SharedEffects
from giveortake.models.forecast.shared.places import Places

# Shared effects are worked out for about this many places at a time.
PLACES = 60_000
# A driver with more terms than this has no slopes of its own in each series.
MOST_OWN_TERMS = 3


@dataclass(frozen=True)
class Inputs:
    """For a batch of origins."""

    rows: Ints  # their places among all the origins
    trained: Ints  # their series' places in training, or -1
    windows: Floats  # (origins, width): all of the target that a forecast is ever given
    drivers: Floats  # (origins, width + horizon, terms): those that a series has slopes of its own for
    around: Surroundings | None


def own_columns(shared: SharedEffects) -> list[int]:
    """The driver terms that each series has its own slope for. It has one more, for the lift of events."""
    columns = (each for driver, each in driver_columns(shared.drivers) if driver.terms <= MOST_OWN_TERMS)
    return [column for each in columns for column in range(each.start, each.stop)]


def plain_inputs(
    base: Base, clock_steps: tuple[tuple[int, int], ...], panel: Panel, trained: Ints, origins: Origins
) -> Iterator[Inputs]:
    for rows in origins.batches(base.width, base.horizon, panel.drivers.shape[1]):
        cells, inside, width = _cells(base, clock_steps, panel, origins[rows])
        windows = np.where(inside[:, :width], panel.values[cells[:, :width]], np.nan)
        drivers = np.where(inside[:, :, None], panel.drivers[cells], np.nan)
        yield Inputs(rows, trained[origins.series[rows]], windows, drivers, None)


def shared_inputs(
    base: Base, shared: SharedEffects, history: History, trained: Ints, origins: Origins
) -> Iterator[Inputs]:
    columns = own_columns(shared)
    for among, places, local in stretches(shared, history, trained, origins, base.width, base.horizon):
        effects, panel = shared.at(places), places.panel
        terms = np.column_stack([panel.drivers[:, columns], effects.events])
        for rows in local.batches(base.width, base.horizon, len(columns)):
            cells, inside, width = _cells(base, shared.calendar.clock_steps, panel, local[rows])
            windows = np.where(inside[:, :width], panel.values[cells[:, :width]], np.nan)
            drivers = np.where(inside[:, :, None], terms[cells], np.nan)
            around = _surroundings(shared, effects, panel, cells, inside, windows)
            yield Inputs(among[rows], places.trained[local.series[rows]], windows, drivers, around)


def stretches(
    shared: SharedEffects, history: History, trained: Ints, origins: Origins, width: int, horizon: int
) -> Iterator[tuple[Ints, Places, Origins]]:
    """Some of the origins at a time: their rows, the places that they read, and the origins within those."""
    series, members = np.unique(origins.series, return_inverse=True)
    starts, ends = np.full(len(series), np.iinfo(np.int64).max), np.zeros(len(series), np.int64)
    np.minimum.at(starts, members, np.maximum(origins.lengths - width - shared.lookback, 0))
    np.maximum.at(ends, members, origins.lengths + horizon)
    chunks = np.cumsum(ends - starts) // PLACES
    for chunk in np.unique(chunks):
        own, rows = np.flatnonzero(chunks == chunk), np.flatnonzero(chunks[members] == chunk)
        chosen = series[own]
        kinds = shared.kinds.of([history.descriptions[at] for at in chosen.tolist()])
        panel = history.panel.cut(chosen, starts[own], ends[own])
        places = Places(panel, shared.calendar, history.phases[chosen], trained[chosen], kinds)
        yield rows, places, Origins(members[rows] - own[0], origins.lengths[rows] - starts[members[rows]])


def _cells(
    base: Base, clock_steps: tuple[tuple[int, int], ...], panel: Panel, origins: Origins
) -> tuple[Ints, Flags, int]:
    """The cells of each window and its horizon, which of them exist, and the windows' width.

    Before a change of the clock the past is shifted, so that a cycle back is the same local time.
    """
    width = min(base.width, int(origins.lengths.max()))
    places = np.broadcast_to(np.arange(-width, base.horizon), (len(origins), width + base.horizon)).copy()
    if clock_steps:
        latest = origins.ticks(panel)[:, None]
        ticks = latest + 1 + places[:, :width]
        shifts = (gains_after(ticks, clock_steps) - gains_after(latest, clock_steps)).astype(np.int64)
        places[:, :width] = np.clip(places[:, :width] + shifts, -width, -1)
    return *panel.cells(origins.series, origins.lengths[:, None] + places), width


def _surroundings(
    shared: SharedEffects, effects: PlaceEffects, panel: Panel, cells: Ints, inside: Flags, windows: Floats
) -> Surroundings:
    width, lift = windows.shape[1], effects.lift[cells]
    past, coming = cells[:, :width], cells[:, width:]
    lift[:, -1] -= effects.ahead[cells[:, -1]]  # No driver is known past the horizon.
    variance = np.zeros(coming.shape[1])
    if shared.past is not None:
        drivers = np.where(inside[:, :width, None], panel.drivers[past, shared.past_columns], np.nan)
        lagged, variance = shared.past.lift(drivers, coming.shape[1])
        lift += lagged
    sold_out = (
        inside[:, :width] & (panel.drivers[past, -1] > 0)
        if shared.stockouts
        else np.zeros(past.shape, np.bool_)
    )
    risks = [
        effects.noise[coming],
        mean(where_known(effects.noise[past], windows), 100),
        np.log1p(10 * np.abs(effects.events[coming])),
        np.log1p(10 * np.abs(effects.trees[coming])),
    ]
    seasons = [season[cells] for season in effects.seasons]
    closed, described = effects.closed[cells], effects.described[coming]
    return Surroundings(lift, variance, seasons, closed, sold_out, risks, described, shared.lags)
