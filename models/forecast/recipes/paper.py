"""Corzo and Hong's recipe: for each series, the mean of a network and a model tree on lags, fed back."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from giveortake.models.arrays import Floats, Ints
from giveortake.models.bundle.stored import stored
from giveortake.models.description import RecipeDescription
from giveortake.models.forecast.base.forecast import Outlook
from giveortake.models.learners.networks import Networks
from giveortake.models.learners.trees import Trees

# Fed their own output, the members can run away. They stay within this share of the past's range outside it.
OVERSHOOT = 0.25


@stored("lag_model")
@dataclass(frozen=True)
class LagModel:
    lags: Ints
    centre: float
    scale: float
    networks: Networks  # each fold's best
    tree: Trees

    def members(self, lagged: Floats) -> Floats:
        """(rows, lags) to (2, rows): the median of the networks, and the tree."""
        inputs = np.ascontiguousarray(np.clip((lagged - self.centre) / self.scale, -1e6, 1e6), np.float32)
        outputs = [np.median(self.networks.predict(inputs), axis=1), self.tree.predict(inputs)[:, 0]]
        return np.array(outputs) * self.scale + self.centre

    def paths(self, windows: Floats, horizon: int) -> Floats:
        """(origins, steps). A lag that falls in a gap is interpolated."""
        low, high = np.nanmin(windows, axis=1), np.nanmax(windows, axis=1)
        low, high = low - OVERSHOOT * (high - low), high + OVERSHOOT * (high - low)
        memory = int(self.lags.max())
        path = np.empty((len(windows), memory + horizon))
        for row, window in enumerate(windows):
            known = np.flatnonzero(~np.isnan(window))
            path[row, :memory] = np.interp(np.arange(-memory, 0), known - len(window), window[known])
        for at in range(memory, memory + horizon):
            path[:, at] = np.clip(self.members(path[:, at - self.lags]), low, high).mean(axis=0)
        return path[:, memory:]


@stored("paper_recipe")
@dataclass(frozen=True)
class Paper:
    gives_means: ClassVar[bool] = True

    models: tuple[LagModel | None, ...]  # one per series; None where it was too short

    def correction(self, outlook: Outlook, windows: Floats, series: Ints) -> Floats:
        paths = np.full(outlook.centre.shape, np.nan)
        for one in np.unique(series).tolist():
            if (model := self._model(one)) is not None:
                paths[series == one] = model.paths(windows[series == one], outlook.error.shape[1])
        moves = outlook.scaling.to_model(paths) - outlook.centre
        return np.divide(
            moves, outlook.error, np.zeros_like(moves), where=(outlook.error > 0) & ~np.isnan(moves)
        )

    def lacks(self, series: Ints) -> Ints:
        return np.flatnonzero([self._model(one) is None for one in series.tolist()])

    def describe(self) -> RecipeDescription:
        return {"recipe": "paper", "series_with_models": sum(model is not None for model in self.models)}

    def _model(self, series: int) -> LagModel | None:
        return self.models[series] if 0 <= series < len(self.models) else None
