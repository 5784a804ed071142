"""Under --time, a number for each moment, such as the level that its rows share or the doubt about that."""

from dataclasses import dataclass

import numpy as np

from giveortake.models.arrays import Floats
from giveortake.models.bundle.stored import stored


@stored("time_curve")
@dataclass(frozen=True)
class TimeCurve:
    """A broken line on the warped scale, which is flat past its ends."""

    feature: int  # that holds the time
    times: Floats  # rising
    values: Floats

    def apply(self, features: Floats) -> Floats:
        """A missing time gets 0. As a level, that is an average training row's."""
        values: Floats = np.interp(features[:, self.feature], self.times, self.values)
        values[np.isnan(values)] = 0
        return values
