"""Under --time, the level that all rows of one moment share: as it was in training, and as it is forecast."""

from dataclasses import dataclass

import numpy as np

from giveortake.models.arrays import Floats
from giveortake.models.bundle.stored import stored


@stored("table_trend")
@dataclass(frozen=True)
class Trend:
    """A broken line on the warped scale, which is flat past its ends."""

    feature: int  # that holds the time
    times: Floats  # rising
    levels: Floats

    def apply(self, features: Floats) -> Floats:
        """A missing time gets the level 0, which is that of an average training row."""
        levels: Floats = np.interp(features[:, self.feature], self.times, self.levels)
        levels[np.isnan(levels)] = 0
        return levels
