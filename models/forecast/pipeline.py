"""From the past of a series to its future: the one road that training, evaluation and requests all take."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from giveortake.models.arrays import Flags, Floats, Ints
from giveortake.models.bundle.stored import stored
from giveortake.models.forecast.base.forecast import Base
from giveortake.models.forecast.calibration import Calibration
from giveortake.models.forecast.distribution import Distribution
from giveortake.models.forecast.recipes.contract import Recipe
from giveortake.models.forecast.series.panel import Origins, Panel


@stored("forecast_method")
@dataclass(frozen=True)
class Pipeline:
    base: Base
    recipe: Recipe
    steps: Calibration
    totals: Calibration
    floor: float | None = None  # None is 0 for a series that has never been negative
    cap: float = math.inf
    clock_steps: tuple[tuple[int, int], ...] = ()  # the calendar's

    def distribution(self, windows: Floats, drivers: Floats, series: Ints, signed: Flags) -> Distribution:
        """`series` are places in training, and `signed` says which were negative before their window."""
        outlook = self.base.outlook(windows, drivers)
        signed = signed | (windows < 0).any(axis=1)
        floor = (
            np.where(signed | (self.cap <= 0), -np.inf, 0.0)
            if self.floor is None
            else np.full(len(series), self.floor)
        )
        correction = self.recipe.correction(outlook, windows, series)
        return Distribution(outlook, correction, floor[:, None], self.cap, self.steps, self.totals)

    def batches(self, panel: Panel, origins: Origins) -> Iterator[Ints]:
        return origins.batches(self.base.width, self.base.horizon, panel.drivers.shape[1])

    def inputs(self, panel: Panel, origins: Origins) -> tuple[Floats, Floats]:
        """Before a change of the clock the past is shifted, so that a cycle back is the same local time."""
        windows, drivers = origins.inputs(panel, self.base.width, self.base.horizon)
        if not self.clock_steps:
            return windows, drivers
        width, latest = windows.shape[1], origins.ticks(panel)[:, None]
        places, rows = np.arange(width), np.arange(len(origins))[:, None]
        ticks = latest - places[::-1]
        shifts = sum(steps * ((ticks < tick) & (tick <= latest)) for tick, steps in self.clock_steps)
        sources = np.clip(places + shifts, 0, width - 1)
        drivers[:, :width] = drivers[rows, sources]
        return windows[rows, sources], drivers
