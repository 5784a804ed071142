"""With an exposure, the committee estimates a rate. The estimate and its interval are of the total."""

from dataclasses import dataclass

import numpy as np

from giveortake.models.arrays import Floats, Singles
from giveortake.models.bundle.stored import stored
from giveortake.models.table.committee import CENTRE, FIRST_HINGE, HINGES
from giveortake.models.table.error_scale import LogLinear
from giveortake.models.table.intervals.contract import RowEstimates
from giveortake.models.table.target import Warp

# Errors grow with the root of the exposure if events are independent, and with the exposure itself if the
# rate is what is uncertain. Outside the exposures of training, the wider of the two is taken.
BELOW_POWER, ABOVE_POWER = 0.5, 1.0


@stored("exposure")
@dataclass(frozen=True)
class Exposure:
    feature: int
    low: float  # in training
    high: float
    warp: Warp  # of the totals
    scale: LogLinear

    def totals(self, rates: RowEstimates, exposures: Floats) -> RowEstimates:
        exposures = np.nan_to_num(exposures, nan=self.high)  # a row with an error has none
        tested = exposures.clip(self.low, self.high)
        estimate, centre = rates.estimate * exposures, self.warp.apply(rates.estimate * tested)
        clues = total_features(rates, centre, np.log(tested / self.high))
        scale = self.scale.apply(clues)
        if (exposures != tested).any():
            ratio = np.maximum(exposures / tested, 1e-12)
            growth = np.where(ratio < 1, ratio**BELOW_POWER, ratio**ABOVE_POWER)
            scale *= growth * self.warp.slope(estimate) / self.warp.slope(rates.estimate * tested)
            centre = self.warp.apply(estimate)
        return RowEstimates(estimate, rates.variance * exposures**2, rates.cluster, centre, scale, clues)

    def total_doubts(self, doubts: Floats, totals: Floats, features: Floats, rate_warp: Warp) -> Floats:
        """Standard deviations of the warped rates, as those of the warped totals."""
        exposures = np.maximum(np.nan_to_num(features[:, self.feature], nan=self.high), 1e-12 * self.high)
        raised = exposures * rate_warp.undo(rate_warp.apply(totals / exposures) + doubts)
        return self.warp.apply(raised) - self.warp.apply(totals)


def total_features(rates: RowEstimates, centres: Floats, log_exposures: Floats) -> Singles:
    """The rates' error features with the totals' centres in place of theirs, and three more."""
    more = np.column_stack([log_exposures, rates.centre, np.log(rates.scale)])
    clues = np.concatenate([rates.clues, more], axis=1, dtype=np.float32)
    clues[:, CENTRE] = centres
    clues[:, FIRST_HINGE : FIRST_HINGE + len(HINGES)] = np.maximum(centres[:, None] - HINGES, 0)
    return clues
