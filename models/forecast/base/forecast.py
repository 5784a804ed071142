"""The base forecast at an origin, and the features that describe it, from the window before it alone."""

from dataclasses import dataclass

import numpy as np

from giveortake.models.arrays import Floats, Singles
from giveortake.models.bundle.stored import stored
from giveortake.models.forecast.base.effects import Effects, Evidence, departures
from giveortake.models.forecast.base.scaling import POWER, Scaling, Traits
from giveortake.models.forecast.base.seasons import Pattern, remove_seasons
from giveortake.models.forecast.base.smoothing import DAMPED, LEVEL, REVERTING, Smoothed, smooth
from giveortake.models.forecast.base.windows import line, mean

# The base forecast's blend: Theta, the damped and the reverting family, and all filters by their likelihood.
BLEND = (0.4, 0.1, 0.05, 0.45)
# Theta follows this share of the long-run slope, which forgets at this rate.
THETA_SHARE, THETA_MEMORY = 0.6, 0.995
# A slope of this many one-step errors is too plain to hedge against: half of the blend then gives way.
PLAIN_SLOPE = 2.0
# The level and trend are read from this many values, or from three horizons.
RECENT = 400
# With fewer values than this, the forecast is the level, give or take this share over the count.
FEW, GUESS = 5, 0.4
# The largest effect of the drivers on a positive series, as a logarithm.
MOST_LIFT = 6.0
# The smallest error that is expected, as a share of the series' size. It keeps rounding from being scaled up.
PRECISION = 1e-7
# A last value is a shock when it lies further from the forecast than 1.5 large moves: the upper quartile of
# the latest 24. For 4 values after a jump, a fifth of the jump counts as such a distance too.
SHOCK, MOVES, UNSETTLED, AFTERSHOCK = 1.5, 24, 4, 0.2


@dataclass(frozen=True)
class Outlook:
    """Arrays are (origins, steps), on the model's scale. Features add an axis."""

    traits: Traits
    scaling: Scaling
    centre: Floats
    error: Floats  # the expected size of the error; 0 for a constant
    shock: Floats  # (origins, 1): the least spread that a recent jump calls for; mostly 0
    leads: Singles  # features that change sign when the series is turned upside down, in expected errors
    context: Singles  # features that do not
    risks: Singles  # further features, for the size of the error alone


@stored("base_forecast")
@dataclass(frozen=True)
class Base:
    periods: tuple[float, ...]  # shortest first; empty without a season
    horizon: int
    effects: Effects
    linear: bool = False  # a Box-Cox scale never reaches below zero, so a lower floor rules it out

    @property
    def season(self) -> int:
        return round(self.periods[0]) if self.periods else 1

    @property
    def width(self) -> int:
        """How much of the past counts: eight of the longest cycle, or three if it is very long."""
        longest = max(self.periods, default=1)
        return int(max(RECENT, 3 * self.horizon, min(8 * longest, max(1500, 3 * longest))))

    def outlook(self, windows: Floats, drivers: Floats) -> Outlook:
        """`drivers` is (origins, width + horizon, drivers). Each window's last value is known."""
        traits, width = Traits.of(windows, self.linear), windows.shape[1]
        drivers = departures(windows, drivers)
        lift, lift_variance = self._lift(windows, drivers, traits)
        modelled = Scaling(traits.unit, traits.curved, lift[:, :width]).to_model(windows)
        adjusted, patterns = remove_seasons(modelled, self.periods, self.horizon, traits.sparse)
        recent = np.ascontiguousarray(adjusted[:, -max(RECENT, 3 * self.horizon) :])
        smoothed = smooth(recent, self.horizon, traits.sparse)

        steps, level = np.arange(1, self.horizon + 1), smoothed.paths[LEVEL, :, :1]
        lag = (1 - (1 - smoothed.rate) ** traits.count) / smoothed.rate
        slope = line(recent, memory=THETA_MEMORY)[1]
        theta = level + THETA_SHARE * slope * (steps - 1 + lag)
        likeliest = (smoothed.beliefs * smoothed.paths).sum(axis=0)
        members = (theta, smoothed.paths[DAMPED], smoothed.paths[REVERTING], likeliest)
        few = traits.count < FEW
        likely_variance = (smoothed.beliefs * smoothed.variances).sum(axis=0)
        plain = slope**2 / (slope**2 + PLAIN_SLOPE**2 * likely_variance[:, :1] + PRECISION**2)
        trend = np.where(few, level, plain * likeliest + (1 - plain) * np.tensordot(BLEND, members, 1))

        variance = (likely_variance + smoothed.variances[LEVEL]) / 2
        variance += (
            sum(p.variance for p in patterns) + lift_variance + few * steps * (GUESS / traits.count) ** 2
        )
        error = np.sqrt(variance) + PRECISION
        span = 13 if self.season > 30 else max(self.season, 4)  # the stretch that counts as lately
        leads = [member - trend for member in members[:3]] + _leads(recent, level, trend, patterns, span)
        context = _context(smoothed, traits, error)
        risks = _risks(recent, smoothed, traits, trend, error, patterns, span)
        step, rate, _, noise, *_ = context
        risks += [step * rate, noise**2]
        coming = list(np.arcsinh(drivers[:, width:]).transpose(2, 0, 1))
        if coming:
            change = lift[:, width:] - mean(lift[:, :width] + 0 * windows, span)
            leads.append(change)
            risks += [np.log1p(np.abs(change) / error), lift_variance / error**2, *coming]

        # A steady series stays put even where a driver would move others: its own past outweighs theirs.
        constant = traits.steady & ~few
        still = windows[:, -1:] / traits.unit - 1
        return Outlook(
            traits,
            Scaling(traits.unit, traits.curved, np.where(constant, 0, lift[:, width:])),
            np.where(constant, still, trend + sum(p.future for p in patterns)),
            np.where(constant, 0, error),
            np.where(constant | traits.sparse, 0, _shock(recent, level, trend)),
            _stack([1.5 * np.arcsinh(lead / error / 1.5) for lead in leads] + [np.ones(1), *coming], error),
            _stack(context, error),
            _stack(risks, error),
        )

    def _lift(self, windows: Floats, drivers: Floats, traits: Traits) -> tuple[Floats, Floats]:
        """The drivers' effect at each past and future place, and its variance at the future ones."""
        width = windows.shape[1]
        if not drivers.shape[2]:
            return np.zeros(drivers.shape[:2]), np.zeros((1, 1))
        own, covariance = self.effects.given(
            Evidence.of(windows, drivers[:, :width], traits, self.periods), traits
        )
        lift, coming = (drivers @ own)[:, :, 0], drivers[:, width:]
        reach = np.where(traits.curved, MOST_LIFT, np.inf)
        return np.clip(lift, -reach, reach), ((coming @ covariance) * coming).sum(axis=2)


def _shock(recent: Floats, level: Floats, trend: Floats) -> Floats:
    """After a jump the filters stand between the old level and the new, where no later value will be.
    A backtest has too few such origins to learn that from."""
    moves = np.abs(np.diff(recent[:, -MOVES - 1 :], prepend=np.nan))
    quartile = (~np.isnan(moves)).sum(axis=1, keepdims=True) * 3 // 4
    large = np.take_along_axis(np.sort(moves), quartile, axis=1)  # NaN sorts last
    gap = np.minimum(np.abs(recent[:, -1:] - level), np.abs(recent[:, -1:] - trend[:, :1]))
    jump = np.fmax.reduce(moves[:, -UNSETTLED:], axis=1, keepdims=True)
    shock: Floats = np.fmax(np.fmax(gap, AFTERSHOCK * jump) - SHOCK * large, 0)
    return shock


def _leads(recent: Floats, level: Floats, trend: Floats, patterns: list[Pattern], span: int) -> list[Floats]:
    steps, gaps = np.arange(1, trend.shape[1] + 1), recent - level
    at_origin, slope = line(recent)
    return [
        trend - level,
        *(mean(gaps, last) for last in (1, 3, span, 2 * span, 4 * span, None)),
        line(recent, 2 * span)[1] * np.cumsum(0.9**steps),
        at_origin + slope * steps - trend,
        slope * steps,
        *(part for pattern in patterns for part in (pattern.future, *pattern.rivals)),
    ]


def _context(smoothed: Smoothed, traits: Traits, error: Floats) -> list[Floats]:
    """Each is shifted and scaled to lie around -1 to 1."""
    horizon = error.shape[1]
    return [
        np.log(np.arange(1, horizon + 1) / horizon) + 1,
        2 * smoothed.rate - 1,
        np.log(np.minimum(traits.count, RECENT)) - 3.5,
        (np.log(error[:, :1] + 1e-3) + 3) / 2,
        np.log(error / error[:, :1]),
        smoothed.beliefs[REVERTING],
    ]


def _risks(
    recent: Floats,
    smoothed: Smoothed,
    traits: Traits,
    trend: Floats,
    error: Floats,
    patterns: list[Pattern],
    span: int,
) -> list[Floats]:
    moves = np.abs(np.diff(recent, prepend=np.nan))
    usual = mean(moves) + PRECISION
    return [
        *(np.log(mean(moves, last) / usual + 0.1) for last in (span, 3 * span)),
        np.log(usual / error[:, :1] + 0.05),
        np.log(np.sqrt(mean((recent - mean(recent)) ** 2)) / error + 0.1),
        np.log(np.abs(recent[:, -1:] - smoothed.paths[LEVEL, :, :1]) / error + 0.5),
        np.log(np.maximum(1 + POWER * trend, 0.05)),
        np.log(np.sqrt(mean(moves**2)) / usual + 0.1),
        np.log(smoothed.paths.std(axis=0) / error + 0.1),
        smoothed.beliefs[DAMPED],
        8 / traits.count,
        *(np.log(smoothed.variances[family] / error**2 + 1e-3) / 2 for family in (LEVEL, REVERTING)),
        *(part for pattern in patterns for part in (pattern.unrest, pattern.future)),
    ]


def _stack(features: list[Floats], like: Floats) -> Singles:
    out = np.empty((*like.shape, len(features)), np.float32)
    for i, feature in enumerate(features):
        out[:, :, i] = feature
    return out
