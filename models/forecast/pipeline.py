"""From the past of a series to its future, in the same way for training, evaluation and requests."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from giveortake.models.arrays import Flags, Floats, Ints
from giveortake.models.bundle.stored import stored
from giveortake.models.forecast.base.forecast import Base
from giveortake.models.forecast.calibration import Calibration, Correlations
from giveortake.models.forecast.counts import CountModel
from giveortake.models.forecast.distribution import Distribution
from giveortake.models.forecast.inputs import Inputs, plain_inputs, shared_inputs
from giveortake.models.forecast.mean_distribution import MeanDistribution
from giveortake.models.forecast.recipes.contract import Recipe
from giveortake.models.forecast.series.history import History
from giveortake.models.forecast.series.panel import Origins, Panel
from giveortake.models.forecast.shared.effects import SharedEffects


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
    shared: SharedEffects | None = None
    naive_share: float = 0.0  # the weight of the seasonal naive forecast, where backtests favoured it
    # Bundles of format 1 have none of these three. Their estimate is the centre on the model's scale.
    mean_scores: Floats | None = None
    counts: CountModel | None = None
    correlations: Correlations | None = None
    lag_share: float = 0.0  # the weight of the lag trees' forecast

    @property
    def memory(self) -> int:
        """How many places before an origin a forecast reads."""
        return self.base.width + (0 if self.shared is None else self.shared.lookback)

    def inputs(self, history: History, trained: Ints, origins: Origins) -> Iterator[Inputs]:
        """In batches. `trained` has each series' place in training, or -1."""
        if self.shared is None:
            return plain_inputs(self.base, self.clock_steps, history.panel, trained, origins)
        return shared_inputs(self.base, self.shared, history, trained, origins)

    def distribution(self, inputs: Inputs, signed: Flags | bool = False) -> Distribution:
        """`signed` says which of the series were negative before their window."""
        outlook = self.base.outlook(inputs.windows, inputs.drivers, inputs.around)
        negative = signed | (inputs.windows < 0).any(axis=1)
        floor = (
            np.where(negative | (self.cap <= 0), -np.inf, 0.0)
            if self.floor is None
            else np.full(len(inputs.rows), self.floor)
        )
        correction = self.recipe.correction(outlook, inputs.windows, inputs.trained)
        shares = self.naive_share, self.lag_share
        common = outlook, correction, floor[:, None], self.cap, self.steps, self.totals, *shares
        if self.mean_scores is None or self.counts is None:
            return Distribution(*common)
        return MeanDistribution(*common, self.mean_scores, self.counts, self.recipe.gives_means)

    def truth(self, panel: Panel, origins: Origins) -> Floats:
        """(origins, steps): the values that followed, with NaN where they did not show demand."""
        truth = panel.values_at(origins.series, origins.lengths, self.base.horizon)
        if self.shared is not None and self.shared.stockouts:
            truth[panel.drivers_at(origins.series, origins.lengths, self.base.horizon)[:, :, -1] > 0] = np.nan
        return truth
