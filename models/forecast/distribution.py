"""The distribution of each step after some origins, and the answers that follow from it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from giveortake.errors import Refusal
from giveortake.models.arrays import Flags, Floats, Ints
from giveortake.models.conformal.ranks import central_scores, quantile_score
from giveortake.models.forecast.base.forecast import Outlook
from giveortake.models.forecast.base.windows import TINY
from giveortake.models.forecast.calibration import Calibration

# A sale is never ruled out: it keeps this share of the series' mean rate.
LEAST_RATE = 0.05
# The lag trees cannot extrapolate, so they move a forecast by this many expected errors at most.
LAG_REACH = 4.0


@dataclass(frozen=True)
class Distribution:
    """The backtest's scores around a centre, which is the estimate. Results are (origins, steps)."""

    outlook: Outlook
    correction: Floats  # the recipe's, in expected errors
    floor: Floats  # (origins, 1)
    cap: float
    steps: Calibration
    totals: Calibration
    naive_share: float
    lag_share: float

    @cached_property
    def lag_gap(self) -> Floats:
        """How far the lag trees' forecast lies above the corrected one, in expected errors."""
        outlook = self.outlook
        gap = (outlook.lag_forecast - outlook.centre) / np.maximum(outlook.error, TINY) - self.correction
        return outlook.lag_weight * np.clip(gap, -LAG_REACH, LAG_REACH)

    @cached_property
    def centre(self) -> Floats:
        corrected = (
            self.outlook.centre + (self.correction + self.lag_share * self.lag_gap) * self.outlook.error
        )
        if not self.naive_share:
            return corrected
        return corrected + self.naive_share * (1 - self.outlook.traits.intermittent) * (
            self.outlook.naive - corrected
        )

    @cached_property
    def estimate(self) -> Floats:
        return self._limited(self.outlook.scaling.to_values(self.centre))

    @cached_property
    def total_estimate(self) -> Floats:
        return np.cumsum(self.estimate, axis=1)

    def features(self) -> Floats:
        """What the spread of a step's error is judged from."""
        size = np.log1p(np.abs(self.correction))[:, :, None]
        return np.concatenate([self.outlook.context, self.outlook.risks, size], axis=2)

    @cached_property
    def usual_scale(self) -> Floats:
        return self.outlook.error * self.steps.spread.factor(self.features())

    @cached_property
    def scale(self) -> Floats:
        return np.where(self.outlook.closed, 0.0, np.maximum(self.usual_scale, self.outlook.shock))

    def bounds(self, level: float) -> tuple[Floats, Floats]:
        lower, upper = self._central(level)
        return np.minimum(lower, self.estimate), np.maximum(upper, self.estimate)

    def quantile(self, probability: float) -> Floats:
        return self._at(self._quantile_scores(self.steps, probability))

    def chance_above(self, value: float) -> Floats:
        chances = self._chance_past(
            np.where(value >= 0, np.maximum(value, self.outlook.traits.grain / 2), value)
        )
        chances = np.where(self.scale > 0, chances, self.estimate > value)
        if value >= 0:
            chances = np.minimum(chances, self._chance_of_any)
        return np.where(value < self.floor, 1.0, np.where(value >= self.cap, 0.0, chances))

    def _central(self, level: float) -> tuple[Floats, Floats]:
        below, above = self._scores(self.steps, lambda scores: central_scores(scores, level))
        return self._at(below), self._at(above)

    def _chance_past(self, edge: Floats) -> Floats:
        """The share of the scores that lead to more than `edge`."""
        bands = self._bands(self.steps)
        with np.errstate(over="ignore"):
            needed = (self.outlook.scaling.to_model(edge) - self.centre) / np.maximum(self.scale, TINY)
        chances = np.empty(needed.shape)
        for band in np.unique(bands).tolist():
            scores = self.steps.scores[band]
            above = len(scores) - np.searchsorted(scores, needed[bands == band], "right")
            chances[bands == band] = (above + 0.5) / (len(scores) + 1)
        return np.where(self.scale > 0, chances, self.estimate > edge)

    @cached_property
    def _chance_of_any(self) -> Floats:
        """Pooled scores smear the point mass at zero. Where zero is within an error of the estimate,
        the series' own share of zeros caps the chance of more, as if sales followed the estimate."""
        traits = self.outlook.traits
        lumpy = traits.sparse & (traits.grain > 0) & (self.estimate < self.scale * traits.unit)
        return np.where(lumpy, 1 - traits.zeros ** np.maximum(self.estimate / traits.unit, LEAST_RATE), 1.0)

    def total_errors(self, counted: Floats | float = 1.0) -> tuple[Floats, Floats]:
        """The expected error of the running total over the `counted` steps, and features for its spread.

        The part of a step's variance that has built up since step 1 persists, so it adds up in full.
        """
        to_values, error = self.outlook.scaling.to_values, self.outlook.error + TINY
        sizes = (to_values(self.centre + self.scale) - to_values(self.centre - self.scale)) / 2 * counted
        first = np.take_along_axis(error, self.outlook.closed.argmin(axis=1, keepdims=True), axis=1)
        lasting = np.clip(1 - 0.8 * (first / error) ** 2, 0, 1)
        lasting_part = np.cumsum(sizes * np.sqrt(lasting), axis=1)
        expected = np.sqrt(np.cumsum(sizes**2 * (1 - lasting), axis=1) + lasting_part**2)
        step = np.broadcast_to(np.log(np.arange(1, sizes.shape[1] + 1)), sizes.shape)
        features = np.dstack([step, lasting, step * self.outlook.context[:, :, 1]])
        return expected, features

    @cached_property
    def total_scale(self) -> Floats:
        expected, features = self.total_errors()
        return expected * self.totals.spread.factor(features)

    def total(self, level: float) -> tuple[Floats, Floats, Floats]:
        """The running total, with bounds calibrated on the errors of running totals."""
        estimate, (lower, upper) = self.total_estimate, self._central_totals(level)
        lower, upper = np.minimum(lower, estimate), np.maximum(upper, estimate)
        lower[:, 0], upper[:, 0] = (bound[:, 0] for bound in self.bounds(level))
        return estimate, lower, upper

    def total_quantile(self, probability: float) -> Floats:
        return self._total_at(self._quantile_scores(self.totals, probability))

    def _central_totals(self, level: float) -> tuple[Floats, Floats]:
        below, above = self._scores(self.totals, lambda scores: central_scores(scores, level))
        return self._total_at(below), self._total_at(above)

    def _total_at(self, scores: Floats) -> Floats:
        return self._limited_total(self.total_estimate + scores * self.total_scale)

    def _limited_total(self, totals: Floats) -> Floats:
        count = np.maximum(np.cumsum(~self.outlook.closed, axis=1), 1)
        return np.minimum(np.maximum(totals, self.floor * count), self.cap * count)

    def _quantile_scores(self, calibration: Calibration, probability: float) -> Floats:
        both = self._scores(calibration, lambda scores: (quantile_score(scores, probability),) * 2)
        scores: Floats = both[0]
        return scores

    def _needs_scores(self) -> Flags:
        return self.outlook.error > 0

    def _bands(self, calibration: Calibration) -> Ints:
        bands: Ints = calibration.bands[self.outlook.traits.sparse[:, 0].astype(np.int64)]
        return bands

    def _scores(self, calibration: Calibration, pick: Callable[[Floats], tuple[float, float]]) -> Floats:
        """(2, origins, steps). A constant needs no scores, so it is answered even where there are none."""
        bands, picked = self._bands(calibration), np.zeros((2, len(calibration.scores)))
        for band in np.unique(bands[self._needs_scores()]).tolist():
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
