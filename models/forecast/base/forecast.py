"""The base forecast at an origin, and the features that describe it, from the window before it alone."""

from dataclasses import dataclass

import numpy as np

from giveortake.models.arrays import Flags, Floats, Singles
from giveortake.models.bundle.stored import stored
from giveortake.models.forecast.base.demand import Demand
from giveortake.models.forecast.base.effects import Effects, Evidence, departures
from giveortake.models.forecast.base.features import context_features, lead_features, risk_features, stacked
from giveortake.models.forecast.base.scaling import Scaling, Traits, additive, from_additive
from giveortake.models.forecast.base.seasons import remove_seasons
from giveortake.models.forecast.base.shocks import MOVES, PRECISION, shift_spread, shock_spread
from giveortake.models.forecast.base.skew import Skew
from giveortake.models.forecast.base.smoothing import DAMPED, LEVEL, RECENT, REVERTING, Smoothed, smooth
from giveortake.models.forecast.base.surroundings import Surroundings
from giveortake.models.forecast.base.windows import (
    TINY,
    last_known,
    line,
    mean,
    moving_mean,
    ramp,
    seasonal_naive,
    where_known,
)
from giveortake.models.forecast.base.zeros import without_idle_zeros

# The base forecast's blend: Theta, the damped and the reverting family, and all filters by their likelihood.
BLEND = (0.4, 0.1, 0.05, 0.45)
# Theta follows this share of the long-run slope, which forgets at this rate.
THETA_SHARE, THETA_MEMORY = 0.6, 0.995
# The clearer a slope, the more the likeliest filter replaces the blend: by half at this many one-step errors.
PLAIN_SLOPE = 2.0
# With under FEW values the forecast is the level, and its error is at least GUESS / values of the mean.
FEW, GUESS = 5, 0.4
# The largest effect of the drivers on a positive series, as a logarithm.
MOST_LIFT = 6.0


@dataclass(frozen=True)
class Outlook:
    """Arrays are (origins, steps), on the model's scale. Features add an axis."""

    traits: Traits
    scaling: Scaling
    centre: Floats
    trend: Floats  # the centre without the series' own seasons
    naive: Floats  # the seasonal naive forecast
    lag_forecast: Floats  # the lag trees' forecast
    lag_weight: Floats  # (origins, 1): how far that suits the series, from 0 to 1
    slopes: Floats  # (origins, drivers): the series' own response to them
    error: Floats  # the expected size of the error; 0 for a constant and at a closed time
    shock: Floats  # (origins, 1): the least spread that a recent jump calls for; mostly 0
    swing: Floats  # (origins, 1): the furthest that a recent value lay from their mean
    closed: Flags
    leads: Singles  # features that change sign when the series is turned upside down, in expected errors
    context: Singles  # features that do not
    risks: Singles  # further features, for the size of the error alone
    demand: Demand | None  # for the origins whose demand is at all intermittent
    skew: Skew | None  # None in bundles that were trained without it


@dataclass(frozen=True)
class Cleaned:
    """Windows that hold only values that show demand, and the lift that their surroundings account for."""

    windows: Floats
    traits: Traits
    lift: Floats  # (origins, width + horizon)
    closed: Flags  # (origins, steps)


@stored("base_forecast")
@dataclass(frozen=True)
class Base:
    periods: tuple[float, ...]  # shortest first; empty without a season
    horizon: int
    effects: Effects
    linear: bool = False  # a Box-Cox scale never reaches below zero, so a lower floor rules it out
    gradual: bool = False  # whether idle zeros are set aside and the scale is judged without thresholds
    own_skew: bool = False  # whether a mean follows the skew of the series' own values

    @property
    def season(self) -> int:
        return round(self.periods[0]) if self.periods else 1

    @property
    def width(self) -> int:
        """How much of the past counts: eight of the longest cycle, or three if it is very long."""
        longest = max(self.periods, default=1)
        return int(max(RECENT, 3 * self.horizon, min(8 * longest, max(1500, 3 * longest))))

    def clean(self, windows: Floats, around: Surroundings | None) -> Cleaned:
        width = windows.shape[1]
        lift = np.zeros((len(windows), width + self.horizon))
        closed = np.zeros((len(windows), self.horizon), np.bool_)
        if not self.gradual:
            return Cleaned(windows, Traits.by_thresholds(windows, self.linear), lift, closed)
        if around is not None:
            shown = np.where(around.sold_out | (around.closed[:, :width] & (windows == 0)), np.nan, windows)
            windows = np.where(np.isnan(shown).all(axis=1, keepdims=True), windows, shown)
        windows, closed = without_idle_zeros(windows, self.periods, self.horizon)
        traits = Traits.of(windows, self.linear, self.season)
        if around is not None:
            lift = around.lift_with_seasons(additive(windows, traits.unit, traits.bend), self.periods)
            closed |= around.closed[:, width:]
        return Cleaned(windows, traits, lift, closed)

    def evidence(self, cleaned: Cleaned, drivers: Floats) -> Evidence:
        """`drivers` are departures from their means."""
        width = cleaned.windows.shape[1]
        return Evidence.of(
            cleaned.windows, cleaned.lift[:, :width], drivers[:, :width], cleaned.traits, self.periods
        )

    def outlook(self, values: Floats, drivers: Floats, around: Surroundings | None = None) -> Outlook:
        """`values` is (origins, width), and `drivers` is (origins, width + horizon, drivers)."""
        cleaned, width = self.clean(values, around), values.shape[1]
        windows, traits = cleaned.windows, cleaned.traits
        drivers = departures(windows, drivers)
        lift, lift_variance, slopes = self._lift(cleaned, drivers)
        past = Scaling(traits.unit, traits.bend, lift[:, :width])
        adjusted, patterns = remove_seasons(
            past.to_model(windows), self.periods, self.horizon, traits.intermittent
        )
        seasons = sum((pattern.past for pattern in patterns), np.zeros((1, 1)))
        if around is not None and around.sold_out.any():
            adjusted = _with_lost_demand(
                adjusted, np.where(around.sold_out, past.to_model(values) - seasons, np.nan)
            )
        recent = np.ascontiguousarray(adjusted[:, -max(RECENT, 3 * self.horizon) :])
        recent[:, -1:] = np.where(
            np.isnan(recent).all(axis=1, keepdims=True), last_known(adjusted), recent[:, -1:]
        )
        smoothed = smooth(recent, self.horizon, traits.intermittent)
        trend, members, variance = _trend(recent, smoothed, traits)
        variance += sum(pattern.variance for pattern in patterns) + lift_variance
        error = np.sqrt(variance if around is None else variance + around.variance) + PRECISION

        level = smoothed.level
        span = 13 if self.season > 30 else max(self.season, 4)  # the stretch that counts as lately
        leads = [member - trend for member in members] + lead_features(recent, level, trend, patterns, span)
        context = context_features(smoothed, traits, error)
        risks = risk_features(recent, smoothed, traits, trend, error, patterns, span)
        step, rate, _, noise, *_ = context
        risks += [step * rate, noise**2]
        coming = list(np.arcsinh(drivers[:, width:]).transpose(2, 0, 1))
        if coming or around is not None:
            change = lift[:, width:] - mean(where_known(lift[:, :width], windows), span)
            leads.append(change)
            risks += [np.log1p(np.abs(change) / error), lift_variance / error**2, *coming]
        if around is not None:
            risks += around.risks

        # A steady series stays put even where a driver would move others: its own past outweighs theirs.
        constant = traits.steady & (traits.count >= FEW)
        still = last_known(windows) / traits.unit - 1
        scaling = Scaling(traits.unit, traits.bend, np.where(constant, 0, lift[:, width:]))
        coming_seasons = sum((pattern.future for pattern in patterns), np.zeros((1, 1)))
        centre = np.where(constant, still, trend + coming_seasons)
        shock, demand = shock_spread(recent, level, trend), None
        if self.gradual:
            shock = np.maximum(shock, shift_spread(recent, level))
        if self.gradual and traits.intermittent.any():
            usual = mean(adjusted)
            shapes = past.to_values(usual + seasons), scaling.to_values(usual + coming_seasons)
            demand = Demand.of(windows, *shapes, scaling.to_values(centre), traits)
        skew = None
        if self.own_skew:
            skew = Skew.of(
                recent, smoothed, traits, error, np.zeros(1) if around is None else around.coming_lift
            )
        naive = scaling.to_model(seasonal_naive(values, self.season, self.horizon))
        lag_forecast, lag_weight = _lag_forecast(cleaned, around, scaling, centre)
        leads = [1.5 * np.arcsinh(lead / error / 1.5) for lead in leads]  # Large ones are squashed.
        return Outlook(
            traits=traits,
            scaling=scaling,
            centre=centre,
            trend=np.where(constant, still, trend),
            naive=np.where(constant, still, naive),
            lag_forecast=lag_forecast,
            lag_weight=lag_weight,
            slopes=slopes,
            error=np.where(constant | cleaned.closed, 0, error),
            shock=np.where(constant, 0, shock * (1 - traits.intermittent)),
            swing=np.fmax.reduce(np.abs(recent - mean(recent)), axis=1, keepdims=True),
            closed=cleaned.closed,
            leads=stacked([*leads, np.ones(1), *coming], error),
            context=stacked(context, error),
            risks=stacked(risks, error),
            demand=demand,
            skew=skew,
        )

    def _lift(self, cleaned: Cleaned, drivers: Floats) -> tuple[Floats, Floats, Floats]:
        """The whole lift at each place, its variance at the future ones, and the drivers' own slopes."""
        lift, variance, own = cleaned.lift, np.zeros((1, 1)), np.zeros((len(drivers), 0, 1))
        if drivers.shape[2]:
            own, covariance = self.effects.given(self.evidence(cleaned, drivers), cleaned.traits)
            coming = drivers[:, -self.horizon :]
            lift, variance = lift + (drivers @ own)[:, :, 0], ((coming @ covariance) * coming).sum(axis=2)
        reach = MOST_LIFT / np.maximum(cleaned.traits.bend, TINY)
        return np.clip(lift, -reach, reach), variance, own[:, :, 0]


def _trend(recent: Floats, smoothed: Smoothed, traits: Traits) -> tuple[Floats, list[Floats], Floats]:
    """The blend of Theta and the filters, three of its members, and its variance."""
    steps, level = np.arange(1, smoothed.paths.shape[2] + 1), smoothed.level
    lag = (1 - (1 - smoothed.rate) ** traits.count) / smoothed.rate
    slope = line(recent, memory=THETA_MEMORY)[1]
    theta = level + THETA_SHARE * slope * (steps - 1 + lag)
    likeliest = (smoothed.probabilities * smoothed.paths).sum(axis=0)
    members = [theta, smoothed.paths[DAMPED], smoothed.paths[REVERTING], likeliest]
    few = traits.count < FEW
    likely_variance = (smoothed.probabilities * smoothed.variances).sum(axis=0)
    plain = slope**2 / (slope**2 + PLAIN_SLOPE**2 * likely_variance[:, :1] + PRECISION**2)
    trend = np.where(few, level, plain * likeliest + (1 - plain) * np.tensordot(BLEND, members, 1))
    variance = (likely_variance + smoothed.variances[LEVEL]) / 2
    return trend, members[:3], variance + np.where(few, steps * (GUESS / traits.count) ** 2, 0)


def _lag_forecast(
    cleaned: Cleaned, around: Surroundings | None, scaling: Scaling, centre: Floats
) -> tuple[Floats, Floats]:
    """The trees know nothing of counts, and need a series' own longest cycle."""
    traits = cleaned.traits
    if around is None or around.lags is None:
        return centre, np.zeros(traits.count.shape)
    scaled = around.lags.forecast(
        additive(cleaned.windows, traits.unit, traits.bend), around.lift, around.described
    )
    lag_forecast = scaling.to_model(from_additive(scaled, traits.unit, traits.bend))
    needed = max((26.0, *around.lags.periods))
    weight = (1 - traits.intermittent) * ~traits.steady * ramp(traits.count, needed / 2, needed)
    return np.where(np.isnan(lag_forecast), centre, lag_forecast), weight


def _with_lost_demand(adjusted: Floats, sales: Floats) -> Floats:
    """Demand at a stock-out was at least the `sales`. Unless they were far below the level, it is
    replaced by its expected value above them."""
    local = moving_mean(adjusted, 2 * MOVES + 1)
    noise = np.sqrt(mean((adjusted - local) ** 2)) + PRECISION
    edge = (sales - local) / noise
    beyond = (edge + np.sqrt(edge**2 + 8 / np.pi)) / 2  # close to the mean of a normal value above the edge
    return np.where(edge > -1, local + noise * beyond, adjusted)
