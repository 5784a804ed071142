"""How a series responds to known drivers: its own regression, drawn towards what they do to all series."""

from dataclasses import dataclass

import numpy as np

from giveortake.models.arrays import Floats
from giveortake.models.bundle.stored import stored
from giveortake.models.forecast.base.scaling import Traits, additive
from giveortake.models.forecast.base.seasons import phase_means
from giveortake.models.forecast.base.windows import TINY, known_or_zero, moving_mean, where_known

# Effects are read from departures from a moving mean of this span, which a trend cannot fake.
SPAN = 13
# The variance of a series' own effect around the shared one, before training has measured it.
PRIOR_VARIANCE = 0.005


def departures(windows: Floats, drivers: Floats) -> Floats:
    """Each driver less its mean beside the window's values. A driver that was not given is at that mean."""
    past = where_known(drivers[:, : windows.shape[1]], windows[:, :, None])
    counts = np.maximum((~np.isnan(past)).sum(axis=1, keepdims=True), 1)
    return known_or_zero(drivers - known_or_zero(past).sum(axis=1, keepdims=True) / counts)


@dataclass(frozen=True)
class Evidence:
    """Per origin, the regression's normal equations, divided by its noise."""

    precision: Floats  # (origins, drivers, drivers): X'X
    moments: Floats  # (origins, drivers): X'y

    @staticmethod
    def of(
        windows: Floats, lift: Floats, drivers: Floats, traits: Traits, periods: tuple[float, ...]
    ) -> "Evidence":
        """Of what the drivers do beyond `lift`. They are (origins, width, drivers), beside the windows."""
        response = (additive(windows, traits.unit, traits.bend) - lift)[:, None]
        both = where_known(np.concatenate([drivers.transpose(0, 2, 1), response], axis=1), response)
        rows = np.ascontiguousarray(both.reshape(-1, windows.shape[1]))
        rows -= moving_mean(rows, SPAN)
        for period in periods:
            rows -= phase_means(rows, period)
        both = np.where(np.isnan(both), 0, rows.reshape(both.shape))
        products = both @ both.transpose(0, 2, 1)
        gram, moments, total = products[:, :-1, :-1], products[:, :-1, -1], products[:, -1, -1]
        rough = np.linalg.solve(gram + 1e-3 * np.eye(gram.shape[1]), moments[:, :, None])[:, :, 0]
        # With few values to spare, a close fit means nothing: the noise is then taken to be all there is.
        spare = np.maximum(traits.count[:, 0] / 2 - gram.shape[1], 0)
        unexplained = np.maximum(total - (rough * moments).sum(axis=1), 0)
        noise = (unexplained + total / traits.count[:, 0]) / (spare + 1) + np.sqrt(TINY)
        return Evidence(gram / noise[:, None, None], moments / noise[:, None])


@stored("driver_effects")
@dataclass(frozen=True)
class Effects:
    """How effects are spread over series: (2, drivers), where they add and where they multiply."""

    means: Floats
    variances: Floats

    @staticmethod
    def unknown(drivers: int) -> "Effects":
        return Effects(np.zeros((2, drivers)), np.full((2, drivers), PRIOR_VARIANCE))

    def given(self, evidence: Evidence, traits: Traits) -> tuple[Floats, Floats]:
        """Each origin's own effects (origins, drivers, 1), and their covariance."""
        kind = (traits.bend[:, 0] > 0).astype(np.int64)
        prior_precision = 1 / self.variances[kind]
        precision = evidence.precision + prior_precision[:, :, None] * np.eye(prior_precision.shape[1])
        covariance = np.asarray(np.linalg.inv(precision), np.float64)
        return covariance @ (evidence.moments + prior_precision * self.means[kind])[:, :, None], covariance
