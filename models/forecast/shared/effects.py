"""The effects that training learned across series, worked out for every place of some stretches."""

from dataclasses import dataclass

import numpy as np

from giveortake.models.arrays import Flags, Floats, Singles
from giveortake.models.bundle.stored import stored
from giveortake.models.forecast.base.lags import LagTrees
from giveortake.models.forecast.series.calendar import Calendar
from giveortake.models.forecast.series.drivers import Driver
from giveortake.models.forecast.shared.closures import Closures
from giveortake.models.forecast.shared.events import EventEffects, event_families
from giveortake.models.forecast.shared.features import DriverFeatures, lookbacks, tree_inputs
from giveortake.models.forecast.shared.holidays import Holidays
from giveortake.models.forecast.shared.kinds import Kinds, SharedSeason
from giveortake.models.forecast.shared.past import PastEffects
from giveortake.models.forecast.shared.places import Places
from giveortake.models.learners.trees import Trees


@stored("series_profiles")
@dataclass(frozen=True)
class Profiles:
    """What tells series apart. Each array ends with a row for series and kinds that training never saw."""

    week: Singles  # (series + 1, steps of a week): the usual lift at each time of the week
    to_rest: Singles  # the same shape: the lift on the day of rest, such as Sunday, less that of this day
    sizes: Floats  # (series + 1,): the logarithm of the mean
    unrest: Floats  # (kinds + 1,): how much the series of a kind vary

    def at(self, places: Places) -> tuple[Floats, list[Floats]]:
        """For each place, `to_rest`, and the features for the trees."""
        series, phases = places.trained[places.series], places.clock_ticks % self.week.shape[1]
        week, to_rest = (each[series, phases].astype(np.float64) for each in (self.week, self.to_rest))
        return to_rest, [week, to_rest, self.sizes[series], *self.unrest[places.kinds[places.series]].T]


@stored("effect_trees")
@dataclass(frozen=True)
class EffectTrees:
    lift: Trees  # what the regression and the events leave over
    trust: float  # the share of that which later values bore out
    noise: Trees  # the logarithm of the size of what is left, over the series' usual


@dataclass(frozen=True)
class PlaceEffects:
    """Each has an entry for every place."""

    lift: Floats
    ahead: Floats  # the part of the lift that rests on the next step's drivers
    events: Floats  # the part that is due to events
    trees: Floats  # the part that is due to the trees
    noise: Floats
    closed: Flags
    seasons: list[Floats]
    described: Singles  # (places, inputs): what the trees saw


@stored("shared_effects")
@dataclass(frozen=True)
class SharedEffects:
    """With no `profiles` it has learned nothing, and lifts nothing."""

    calendar: Calendar
    drivers: tuple[Driver, ...]
    holidays: Holidays | None
    kinds: Kinds
    past_terms: int  # in the panel's drivers, after the known ones
    stockouts: bool  # whether the panel's last driver marks them
    profiles: Profiles | None = None
    slopes: Floats | None = None
    events: EventEffects | None = None
    trees: EffectTrees | None = None
    closures: Closures | None = None
    seasons: tuple[SharedSeason, ...] = ()
    past: PastEffects | None = None
    lags: LagTrees | None = None

    @property
    def lookback(self) -> int:
        """How many earlier steps a place's features read."""
        return max(lookbacks(self.calendar)[-1], round(1 / self.calendar.step_days)) if self.drivers else 0

    @property
    def past_columns(self) -> slice:
        """Of the past drivers' terms, among the panel's drivers."""
        first = sum(driver.terms for driver in self.drivers)
        return slice(first, first + self.past_terms)

    def at(self, places: Places) -> PlaceEffects:
        none, open_ = np.zeros(len(places)), np.zeros(len(places), np.bool_)
        seasons = [season.at(places.clock_ticks, places.kinds[places.series]) for season in self.seasons]
        inputs = np.zeros((len(places), 0), np.float32)
        if self.profiles is None or self.slopes is None or self.events is None:
            return PlaceEffects(none, none, none, none, none, open_, seasons, inputs)
        to_rest, described = self.profiles.at(places)
        families = event_families(places, self.drivers, self.holidays)
        features = DriverFeatures.of(places, self.drivers, to_rest)
        linear, linear_ahead = features.lifts(self.slopes)
        events, events_ahead = self.events.lifts(families, to_rest)
        trees = noise = none
        if self.trees is not None or self.lags is not None:
            inputs = self.tree_inputs(places, described + features.for_trees, linear, events)
        if self.trees is not None:
            trees = self.trees.trust * self.trees.lift.predict(inputs)[:, 0]
            noise = self.trees.noise.predict(inputs)[:, 0]
        closed = open_ if self.closures is None else self.closures.at(places, families)
        ahead = linear_ahead + events_ahead
        lift = linear + events + trees + ahead
        return PlaceEffects(lift, ahead, events, trees, noise, closed, seasons, inputs)

    def tree_inputs(self, places: Places, features: list[Floats], linear: Floats, events: Floats) -> Singles:
        change = linear - places.rolling_mean(linear, self.lookback // 2) if self.drivers else linear
        return tree_inputs(places, self.holidays, [*features, change, events])
