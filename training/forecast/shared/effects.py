"""Fitting the shared effects on the values up to a cutoff: a regression, events, trees, and then seasons."""

from dataclasses import dataclass, field, replace

import numpy as np

from giveortake.models.arrays import Flags, Floats, Ints
from giveortake.models.forecast.base.forecast import Base
from giveortake.models.forecast.base.lags import LagTrees
from giveortake.models.forecast.base.windows import TINY
from giveortake.models.forecast.series.history import History
from giveortake.models.forecast.shared.effects import Profiles, SharedEffects
from giveortake.models.forecast.shared.events import EventEffects, Family, event_families
from giveortake.models.forecast.shared.features import DAY_OF_YEAR, DriverFeatures
from giveortake.models.forecast.shared.places import Places
from giveortake.training.forecast.shared.closures import fit_closures
from giveortake.training.forecast.shared.events import Occasions, refit_events
from giveortake.training.forecast.shared.lags import fit_lags
from giveortake.training.forecast.shared.past import fit_past
from giveortake.training.forecast.shared.response import Response, means_by, whole_cycle
from giveortake.training.forecast.shared.seasons import fit_seasons
from giveortake.training.forecast.shared.trees import TrackRecord, fit_trees

# Training's cost is bounded by these: places for the regression and the trees, and for the seasons.
MOST_PLACES, MOST_SEASON_PLACES = 120_000, 600_000
# The latest years that count, however few series there are, and however many.
MOST_YEARS, FEWEST_YEARS = 12, 3
# A series' profile comes from this many cycles.
PROFILE_CYCLES = 52
PASSES = 3
# Residuals come in runs and move series together, so this many count as one.
VALUES_AS_ONE = 4
FEWEST_VALUES = 12


@dataclass
class SharedFitter:
    """Fits once for each round of a backtest, and learns from each how far the next may trust its trees."""

    blank: SharedEffects
    history: History
    base: Base
    seed: int
    record: TrackRecord = field(default_factory=TrackRecord)
    latest: tuple[SharedEffects, int] | None = None  # the last fit, and its cutoff
    spare_lags: LagTrees | None = None  # fitted in the last round, and still good for this one

    def __post_init__(self) -> None:
        self.kinds = self.blank.kinds.of(self.history.descriptions)

    def fit(self, cutoff: int, final: bool) -> SharedEffects:
        shared, base = self.blank, self.base
        places = self._sample(cutoff, MOST_PLACES)
        if np.count_nonzero(~np.isnan(places.panel.values)) < FEWEST_VALUES:
            return shared
        families, hidden = event_families(places, shared.drivers, shared.holidays), self._sold_out(places)
        shared = replace(shared, closures=fit_closures(places, families, hidden, whole_cycle(base.periods)))
        response = self._response(shared, places, families)
        if not response.weights(response.filtered(response.values)).any():
            return shared
        shared = replace(shared, profiles=self._profiles(shared, cutoff))
        self._judge_latest(response)
        shared, lift = self._fit_lift(shared, response, families, final)
        self.latest = shared, cutoff
        if len(places.panel) < len(self.history.panel) and self.kinds.max(initial=-1) >= 0 and final:
            places = self._sample(cutoff, MOST_SEASON_PLACES)
            response = self._response(shared, places, event_families(places, shared.drivers, shared.holidays))
            lift = shared.at(places).lift
        left = response.values - lift
        weights = response.weights(response.filtered(left))
        return replace(shared, seasons=fit_seasons(places, left, weights, base.periods, len(shared.kinds)))

    def _fit_lift(
        self, shared: SharedEffects, response: Response, families: list[Family], final: bool
    ) -> tuple[SharedEffects, Floats]:
        assert shared.profiles is not None
        places = response.places
        to_rest, described = shared.profiles.at(places)
        features = DriverFeatures.of(places, shared.drivers, to_rest)
        slopes, events, residuals = _fit_additive(response, features, families, to_rest)
        linear, linear_ahead = features.lifts(slopes)
        of_events, events_ahead = events.lifts(families, to_rest)
        lift, weights = linear + linear_ahead + of_events + events_ahead, response.weights(residuals)
        shared = replace(shared, slopes=slopes, events=events)
        inputs = shared.tree_inputs(places, described + features.for_trees, linear, of_events)
        if np.ptp(places.days) < 1.2 * 365:
            inputs[:, DAY_OF_YEAR] = 0  # Until the year has come round, it only tells single days apart.
        if shared.drivers or places.calendar.step_days <= 1:
            sizes = response.sizes(residuals)[places.series]
            if trees := fit_trees(inputs, residuals, sizes, weights, self.record.trust, final, self.seed):
                shared = replace(shared, trees=trees)
                lift = lift + trees.trust * trees.lift.predict(inputs)[:, 0]
        # The lag trees cost the most, and change little from round to round, so each fit serves two.
        kept, self.spare_lags = None if final else self.spare_lags, None
        if kept is None:
            kept = self.spare_lags = fit_lags(response, lift, inputs, self.base, final, self.seed)
        shared = replace(shared, lags=kept)
        if shared.past_terms:
            drivers = places.panel.drivers[:, shared.past_columns]
            left = response.filtered(response.values - lift)
            shared = replace(
                shared, past=fit_past(response, drivers, left, weights, self.base.horizon, self.base.season)
            )
        return shared, lift

    def _judge_latest(self, response: Response) -> None:
        if self.latest is None or (trees := self.latest[0].trees) is None:
            return
        effects = self.latest[0].at(response.places)
        residuals = response.filtered(response.values - effects.lift + effects.trees)
        later = response.weights(residuals) * (response.places.ticks > self.latest[1])
        self.record.add(response.filtered(effects.trees) / trees.trust, residuals, later)

    def _profiles(self, shared: SharedEffects, cutoff: int) -> Profiles:
        count, week = len(self.history.panel), shared.calendar.steps_per_week
        cycle = week if week in self.base.periods else self.base.season if self.base.season < week else 1
        length = max(min(PROFILE_CYCLES * cycle, MOST_SEASON_PLACES // count), 8 * cycle, 24)
        places = self._stretches(np.arange(count), cutoff, length)
        response = replace(
            Response.of(places, self._sold_out(places), self.base.periods, self.base.linear), cycle=cycle
        )
        swings = response.swings(response.values)
        profiles = np.zeros((count + 1, cycle))
        sizes = np.zeros(count + 1)
        profiles[places.trained] = response.pattern(swings).reshape(-1, cycle)
        sizes[places.trained] = np.log(response.units)
        unseen = np.setdiff1d(np.arange(count + 1), places.trained)
        profiles[unseen] = profiles[places.trained].mean(axis=0)
        sizes[unseen] = np.median(sizes[places.trained])
        unrest, kinds = response.sizes(swings), places.kinds % (len(shared.kinds) + 1)
        by_kind = means_by(kinds.ravel(), np.repeat(unrest, kinds.shape[1]), len(shared.kinds) + 1)
        by_kind[-1] = np.median(unrest)
        to_rest = (
            _to_rest(profiles, shared.calendar.days_per_week)
            if cycle == week > 1
            else np.zeros_like(profiles)
        )
        return Profiles(profiles.astype(np.float32), to_rest.astype(np.float32), sizes, by_kind)

    def _response(self, shared: SharedEffects, places: Places, families: list[Family]) -> Response:
        hidden = self._sold_out(places)
        if shared.closures is not None:
            hidden = hidden | shared.closures.at(places, families)
        return Response.of(places, hidden, self.base.periods, self.base.linear)

    def _sold_out(self, places: Places) -> Flags:
        return places.panel.drivers[:, -1] > 0 if self.blank.stockouts else np.zeros(len(places), np.bool_)

    def _sample(self, cutoff: int, most: int) -> Places:
        panel, step = self.history.panel, self.blank.calendar.step_days
        year = 365 / step if np.isfinite(step) else max(self.base.periods, default=100)
        length = int(
            min(np.clip(most / len(panel), FEWEST_YEARS * year, MOST_YEARS * year), most / min(len(panel), 4))
        )
        order = np.random.default_rng(self.seed).permutation(len(panel))
        sizes = np.clip(cutoff - panel.first_ticks + 1, 0, np.minimum(panel.lengths, length))[order]
        return self._stretches(np.sort(order[np.cumsum(sizes) <= most]), cutoff, length)

    def _stretches(self, series: Ints, cutoff: int, length: int) -> Places:
        """The last `length` places up to the cutoff, of the series that have begun by then."""
        panel = self.history.panel
        series = series[panel.first_ticks[series] <= cutoff]
        ends = np.minimum(panel.lengths[series], cutoff - panel.first_ticks[series] + 1)
        stretches = panel.cut(series, np.maximum(ends - length, 0), ends)
        return Places(stretches, self.blank.calendar, self.history.phases[series], series, self.kinds[series])


def _fit_additive(
    response: Response, features: DriverFeatures, families: list[Family], to_rest: Floats
) -> tuple[Floats, EventEffects, Floats]:
    """The regression's slopes and the events' effects, fitted in turns, and the residuals."""
    residuals = response.filtered(response.values)
    weights, places = response.weights(residuals), response.places
    design = np.array([response.filtered(each) for each in features.linear]).reshape(features.linear.shape)
    gram, slopes = (design * weights) @ design.T, np.zeros(len(design))
    occasions = [Occasions.of(family, places, weights) for family in families]
    events = EventEffects(tuple(np.zeros((2, len(family.thresholds))) for family in families))
    # Labels alone are fitted at first, so that a date cannot take the credit for a holiday or a driver.
    for turn in range(PASSES):
        noise = VALUES_AS_ONE * (weights @ residuals**2) / weights.sum() + TINY
        partial = residuals + slopes @ design
        slopes = np.linalg.solve(
            gram + np.diag(noise / features.prior_variances), design @ (weights * partial)
        )
        residuals = partial - slopes @ design
        count = len(families) if turn else sum(family.source != "date" for family in families)
        refitted = refit_events(
            EventEffects(events.tables[:count]), occasions[:count], places, residuals, to_rest, weights
        )
        events = EventEffects(refitted.tables + events.tables[count:])
        residuals = (
            response.filtered(response.values - sum(events.lifts(families, to_rest))) - slopes @ design
        )
    return slopes, events, residuals


def _to_rest(profiles: Floats, days: int) -> Floats:
    """The day of rest is the one least like the others, over all series."""
    week = profiles.reshape(len(profiles), days, -1)
    apart = ((week - np.median(week, axis=1, keepdims=True)) ** 2).sum(axis=(0, 2))
    to_rest: Floats = (week[:, [apart.argmax()]] - week).reshape(profiles.shape)
    return to_rest
