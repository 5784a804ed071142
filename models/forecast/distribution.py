"""What is believed of each step after some origins, and the answers that follow from it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from giveortake.errors import Refusal
from giveortake.models.arrays import Floats, Ints
from giveortake.models.conformal.ranks import central_scores, quantile_score
from giveortake.models.forecast.base.forecast import Outlook
from giveortake.models.forecast.base.windows import TINY
from giveortake.models.forecast.calibration import Calibration

# A sale is never ruled out: it keeps this share of the series' mean rate.
LEAST_RATE = 0.05


@dataclass(frozen=True)
class Distribution:
    """Results are (origins, steps)."""

    outlook: Outlook
    correction: Floats
    floor: Floats  # (origins, 1)
    cap: float
    steps: Calibration
    totals: Calibration

    @cached_property
    def centre(self) -> Floats:
        return self.outlook.centre + self.correction * self.outlook.error

    @cached_property
    def estimate(self) -> Floats:
        return self._limited(self.outlook.scaling.to_values(self.centre))

    def features(self) -> Floats:
        """What the spread of a step's error is judged from."""
        size = np.log1p(np.abs(self.correction))[:, :, None]
        return np.concatenate([self.outlook.context, self.outlook.risks, size], axis=2)

    @cached_property
    def scale(self) -> Floats:
        usual = self.outlook.error * self.steps.spread.factor(self.features())
        return np.maximum(usual, self.outlook.shock)

    def bounds(self, level: float) -> tuple[Floats, Floats]:
        below, above = self._scores(self.steps, lambda scores: central_scores(scores, level))
        return np.minimum(self._at(below), self.estimate), np.maximum(self._at(above), self.estimate)

    def quantile(self, probability: float) -> Floats:
        return self._at(
            self._scores(self.steps, lambda scores: (quantile_score(scores, probability),) * 2)[0]
        )

    def chance_above(self, value: float) -> Floats:
        grain, bands = self.outlook.traits.grain, self._bands(self.steps)
        edge = np.where(value >= 0, np.maximum(value, grain / 2), value)
        with np.errstate(over="ignore"):
            needed = (self.outlook.scaling.to_model(edge) - self.centre) / np.maximum(self.scale, TINY)
        chances = np.empty(needed.shape)
        for band in np.unique(bands).tolist():
            scores = self.steps.scores[band]
            above = len(scores) - np.searchsorted(scores, needed[bands == band], "right")
            chances[bands == band] = (above + 0.5) / (len(scores) + 1)
        chances = np.where(self.scale > 0, chances, self.estimate > value)
        if value >= 0:
            chances = np.minimum(chances, self._chance_of_any)
        return np.where(value < self.floor, 1.0, np.where(value >= self.cap, 0.0, chances))

    @cached_property
    def _chance_of_any(self) -> Floats:
        """Pooled scores smear the pile at zero. Where zero is within an error of the estimate, the series'
        own share of zeros caps the chance of more, as if sales came at a rate that follows the estimate."""
        traits = self.outlook.traits
        lumpy = traits.sparse & (traits.grain > 0) & (self.estimate < self.scale * traits.unit)
        return np.where(lumpy, 1 - traits.zeros ** np.maximum(self.estimate / traits.unit, LEAST_RATE), 1.0)

    def total_errors(self, counted: Floats | float = 1.0) -> tuple[Floats, Floats]:
        """The expected error of the running total over the `counted` steps, and features for its spread.

        The part of a step's variance that has built up since step 1 persists, so it adds up in full.
        """
        to_values, error = self.outlook.scaling.to_values, self.outlook.error + TINY
        sizes = (to_values(self.centre + self.scale) - to_values(self.centre - self.scale)) / 2 * counted
        lasting = np.clip(1 - 0.8 * (error[:, :1] / error) ** 2, 0, 1)
        lasting_part = np.cumsum(sizes * np.sqrt(lasting), axis=1)
        expected = np.sqrt(np.cumsum(sizes**2 * (1 - lasting), axis=1) + lasting_part**2)
        step = np.log(np.arange(1, sizes.shape[1] + 1)) + 0 * sizes
        features = np.dstack([step, lasting, step * self.outlook.context[:, :, 1]])
        return expected, features

    def total(self, level: float) -> tuple[Floats, Floats, Floats]:
        """The running total, with bounds calibrated on the errors of running totals."""
        expected, features = self.total_errors()
        scale = expected * self.totals.spread.factor(features)
        estimate, count = np.cumsum(self.estimate, axis=1), np.arange(1, scale.shape[1] + 1)
        below, above = self._scores(self.totals, lambda scores: central_scores(scores, level))
        lower = np.minimum(np.maximum(estimate + below * scale, self.floor * count), estimate)
        upper = np.maximum(np.minimum(estimate + above * scale, self.cap * count), estimate)
        lower[:, 0], upper[:, 0] = (bound[:, 0] for bound in self.bounds(level))
        return estimate, lower, upper

    def _bands(self, calibration: Calibration) -> Ints:
        bands: Ints = calibration.bands[self.outlook.traits.sparse[:, 0].astype(np.int64)]
        return bands

    def _scores(self, calibration: Calibration, pick: Callable[[Floats], tuple[float, float]]) -> Floats:
        """(2, origins, steps). A constant needs no scores, so it is answered even where there are none."""
        bands, picked = self._bands(calibration), np.zeros((2, len(calibration.scores)))
        for band in np.unique(bands[self.outlook.error > 0]).tolist():
            if not len(calibration.scores[band]):
                found = (
                    "This model was trained on constant series, so it has no errors to size an interval by."
                )
                raise Refusal("unsupported_level", f"{found} Train it again with these values.")
            picked[:, band] = pick(calibration.scores[band])
        return picked[:, bands]

    def _at(self, scores: Floats) -> Floats:
        values = self.outlook.scaling.to_values(self.centre + scores * self.scale)
        # Where zeros occur, a bound of a tenth of the smallest sale would shut all of them out.
        return self._limited(np.where((values > 0) & (values < self.outlook.traits.grain / 2), 0.0, values))

    def _limited(self, values: Floats) -> Floats:
        return np.minimum(np.maximum(values, self.floor), self.cap)
