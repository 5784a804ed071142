"""A forecaster: its schema, its method, and the history that it goes on from."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, ClassVar

import numpy as np

import giveortake.models.forecast.recipes.paper
import giveortake.models.forecast.recipes.pooled  # noqa: F401  (the recipes register themselves as stored)
from giveortake.errors import Notice, Refusal
from giveortake.formats.names import fold
from giveortake.formats.table import Table, quote
from giveortake.models.arrays import Ints
from giveortake.models.bundle.stored import stored
from giveortake.models.conformal.batches import Batch
from giveortake.models.conformal.ranks import check_probability
from giveortake.models.contract import Model
from giveortake.models.description import ForecastDescription
from giveortake.models.forecast.answers.job import ForecastJob
from giveortake.models.forecast.answers.sums import Sums
from giveortake.models.forecast.base.forecast import FEW
from giveortake.models.forecast.held_out import HeldOutForecasts, later_origins
from giveortake.models.forecast.pipeline import Pipeline
from giveortake.models.forecast.series.history import NEVER, History
from giveortake.models.forecast.series.panel import Origins, spans
from giveortake.models.forecast.series.plan import starting_plan
from giveortake.models.forecast.series.schema import Key, SeriesSchema
from giveortake.models.forecast.series.selection import Selection
from giveortake.models.forecast.shared.holidays import Holidays
from giveortake.models.forecast.sizes import evaluation_size
from giveortake.models.inputs.dates import DAY
from giveortake.models.query import Answer, Query
from giveortake.models.sizing import announce

MOST_NUMBERS = 50_000_000  # in one answer
LISTED = 100  # series named in a description


@stored("forecaster")
@dataclass(frozen=True)
class Forecaster(Model):
    kind: ClassVar[str] = "forecast"
    verb: ClassVar[str] = "forecast"
    reads_row_by_row: ClassVar[bool] = False

    schema: SeriesSchema
    method: Pipeline
    past: History
    level: float
    # Whether all series run up to one present. Bundles of format 1 take each series by itself.
    shares_present: bool = False
    batches: tuple[Batch, ...] = ()  # what recalibration mixed the scores from

    @property
    def horizon(self) -> int:
        return self.method.base.horizon

    @property
    def calibration_rows(self) -> int:
        """Of the step that has the fewest."""
        return self.method.steps.fewest

    def keys(self, limit: int | None = None) -> list[dict[str, str]]:
        return [dict(zip(self.schema.series, key, strict=True)) for key in self.past.keys[:limit]]

    @property
    def target(self) -> str:
        return self.schema.target

    def calibration_worth(self, evaluation: dict[str, Any]) -> float:
        # A window of one horizon holds about two forecasts of the mean step.
        return float(evaluation["calibration_windows"] * 2 * self.horizon / (self.horizon + 1))

    def answers(self, table: Table | None, query: Query) -> Iterator[Answer]:
        return iter(self.prepare(table, query))

    def example(self) -> tuple[Table | None, Query]:
        body = self._example()
        history = Table.from_records(body["instances"]) if "instances" in body else None
        return history, Query(horizon=body["horizon"], series=body.get("series"))

    def forecast(
        self, history: Table | None, query: Query, series: list[dict[str, Any]] | None = None
    ) -> Answer:
        """The whole answer at once. `series` picks some by key."""
        first, *others = self.prepare(history, query if series is None else replace(query, series=series))
        for name, column in first.columns.items() if others else ():
            parts: list[Any] = [column, *(answer.columns[name] for answer in others)]
            first.columns[name] = list(chain(*parts)) if isinstance(column, list) else np.concatenate(parts)
        return first

    def prepare(self, history: Table | None, query: Query) -> ForecastJob:
        """Check a request and size its answer, without the work. `history` is laid over the stored one."""
        level, horizon = self._checked(query)
        past, places, notices = self.past, np.arange(len(self.past.keys)), list[Notice]()
        summed = query.sum or bool(query.by)
        if history is not None:  # A sum must not shrink because one of its series has no fresh row.
            past, places, notices = self.read(history, all_series=summed)
        chosen, base = Selection.of(self.schema, past, query.series), self.method.base
        if self.shares_present:
            running, ended = chosen.without_ended(max(self.horizon, base.season))
            if not _names_each(query.series, self.schema):
                chosen, notices = running, notices + ended
        sums = Sums.of(self.method, chosen, query, level) if summed else None
        job = ForecastJob(self.method, chosen, places, query, level, horizon, sums, notices)
        announce(job.size)
        if job.rows * job.columns > MOST_NUMBERS:
            message = f"The answer would hold over {MOST_NUMBERS:,} values. Ask for fewer series or steps."
            raise Refusal("too_many_outputs", message)
        origins = chosen.origins if sums is None else sums.origins
        if self.schema.drivers:
            self._require_drivers(chosen, origins, places, horizon)
            said = {(notice.code, notice.column) for notice in notices}
            notices += [
                each
                for each in chosen.range_notices(origins, horizon)
                if (each.code, each.column) not in said
            ]
        notices += self.fallback_notices(chosen, places) + self._holiday_notices(past, origins, horizon)
        return job

    def evaluate(self, table: Table, level: float | None = None) -> HeldOutForecasts:
        """Roll the origin through the values that come after the stored history."""
        level, _ = self._checked(Query(level=level))
        past, places, notices = self.read(table)
        origins, method, parts = self.later_origins(past, places), self.method, []
        judged = np.minimum(past.panel.lengths[origins.series] - origins.lengths, self.horizon).sum()
        announce(evaluation_size(len(origins), method.memory, self.horizon, int(judged)))
        signed = (places >= 0) & self.past.panel.signed[places]
        for inputs in method.inputs(past, places, origins):
            some = origins[inputs.rows]
            distribution, truth = (
                method.distribution(inputs, signed[some.series]),
                method.truth(past.panel, some),
            )
            parts.append(HeldOutForecasts.of(past.panel, some, truth, distribution, level, method.base))
        return HeldOutForecasts.join(parts, notices)

    def with_history(self, table: Table) -> "Forecaster":
        """The same model, with these values taken into the history of all its series."""
        history = self.read(table, keep_all=True)[0]
        return replace(self, past=replace(history, panel=history.panel.tail(self.method.memory)))

    def history(self, series: list[dict[str, Any]] | None = None, last: int = NEVER) -> dict[str, Any]:
        """The `last` stored values of each series as columns, with NaN in gaps."""
        chosen, panel = Selection.of(self.schema, self.past, series), self.past.panel
        counts = np.minimum(chosen.origins.lengths, last)
        starts = chosen.origins.lengths - counts
        values = panel.values[spans(panel.offsets[chosen.series] + starts, counts)]
        return chosen.labels(starts, counts) | {self.schema.target: values}

    def describe(self) -> ForecastDescription:
        schema, method, panel = self.schema, self.method, self.past.panel
        first = self.past.time(schema, int(panel.first_ticks.argmin()), panel.first_ticks.min())
        floor = None if method.floor == -math.inf else method.floor
        return {
            "level": self.level,
            "horizon": self.horizon,
            **method.recipe.describe(),
            "frequency": schema.calendar.name,
            "seasons": list(method.base.periods),
            "holidays": None if self._holidays is None else self._holidays.source,
            "floor": "auto" if method.floor is None else floor,
            "cap": method.cap if math.isfinite(method.cap) else None,
            "calibration_rows": self.calibration_rows,
            "history": {"series": len(panel), "keys": self.keys(LISTED), "first": first, "last": self._end()},
            "schema": {
                "target": schema.target,
                "time": schema.time,
                "series": list(schema.series),
                "known": [each.column.describe() for each in schema.drivers],
                "past": [each.column.describe() for each in schema.past],
                "static": list(schema.static),
                "stockout": schema.stockout,
                "gaps": schema.gaps,
            },
            "example": self._example(),
        }

    def read(
        self, table: Table, keep_all: bool = False, all_series: bool = False
    ) -> tuple[History, Ints, list[Notice]]:
        """The table laid over the stored history, and each of its series' stored place or -1.

        `all_series` keeps those that the table lacks, unless it looks back to an earlier time. `keep_all`
        always does, and also keeps the stored values after the table's.
        """
        notices = list(table.notices)
        rows = self.schema.read(table, self.past.phase_of, notices)
        latest = rows.ticks[~np.isnan(rows.values)].max(initial=-NEVER)
        if self.shares_present and self.schema.gaps == "zero" and latest > self.past.panel.last_ticks.max():
            rows = self.past.with_all(rows).run_on()[0]  # A series without a newer row has sold nothing.
        elif keep_all or (all_series and not self._looks_back(rows.keys, latest)):
            rows = self.past.with_all(rows)
        past, places = self.past.overlaid(rows, self.schema, self.method.memory, self.horizon, keep_all)
        if (early := past.panel.last_ticks < self.seen_until(places)).any():
            at = int(early.argmax())
            name = self.schema.name(past.keys[at])
            end = past.time(self.schema, at, past.panel.last_ticks[at])
            found = f"The history given for {name} ends at {end}, before the stored one."
            notices.append(Notice("earlier_history", f"{found} The later stored values are not used."))
        return past, places, notices + past.gap_notices(self.schema)

    def later_origins(self, past: History, places: Ints, back: int = 0) -> Origins:
        """Origins for the values after the stored history. They start `back` steps before its end."""
        seen = self.seen_until(places)
        origins = later_origins(past.panel, seen, self.horizon)
        if not len(origins):
            found = f"There is nothing to judge. Give values after the history, which ends at {self._end()}"
            if np.any((places >= 0) & (past.panel.last_ticks > seen + self.horizon)):
                found += f", and start within {self.horizon} steps of it. Recalibrating moves that end on"
            raise Refusal("no_later_values", f"{found}.", self.schema.target)
        if not back:
            return origins
        has_later = np.isin(np.arange(len(seen)), origins.series)
        return later_origins(past.panel, seen - back * has_later, self.horizon)

    def fallback_notices(self, chosen: Selection, places: Ints) -> list[Notice]:
        panel, needed = chosen.history.panel, max(FEW, self.method.base.season) + 1
        counts = np.add.reduceat(~np.isnan(panel.values), panel.offsets[:-1])[chosen.series]
        short, lacking = np.flatnonzero(counts < needed), self.method.recipe.lacks(places[chosen.series])
        outcome = (
            "leans on the other series" if self.method.shared and len(self.past.keys) > 1 else "is simple"
        )
        return [
            *chosen.fallback_notices("short_series", short, f"has fewer than {needed} values", outcome),
            *chosen.fallback_notices("no_own_model", lacking, "has no model of its own from training"),
        ]

    @property
    def _holidays(self) -> Holidays | None:
        return None if self.method.shared is None else self.method.shared.holidays

    def _holiday_notices(self, past: History, origins: Origins, horizon: int) -> list[Notice]:
        if self._holidays is None:
            return []
        last = self.schema.calendar.local_seconds(
            origins.ticks(past.panel) + horizon, past.phases[origins.series]
        ).max()
        if last // DAY <= self._holidays.last_day:
            return []
        end = np.datetime64(self._holidays.last_day, "D")
        found = f"The holidays of {quote(self._holidays.source)} end with {end}."
        return [
            Notice("holidays_ended", f"{found} Later days count as ordinary. Train again with a longer list.")
        ]

    def _require_drivers(self, chosen: Selection, origins: Origins, places: Ints, horizon: int) -> None:
        """A closed step needs none."""
        missing, shared = chosen.missing_drivers(origins, horizon), self.method.shared
        if missing.any() and shared is not None and shared.closures is not None:
            for inputs in self.method.inputs(chosen.history, places, origins):
                closed = self.method.base.clean(inputs.windows, inputs.around).closed
                missing[inputs.rows] &= ~closed[:, :horizon, None]
        if missing.any():
            chosen.refuse_missing(origins, missing)

    def _looks_back(self, keys: list[Key], latest: int) -> bool:
        """Whether fresh values, up to the tick `latest`, end before the stored ones of their series."""
        return bool(-NEVER < latest < self.seen_until(np.array([self.past.find(key) for key in keys])).max())

    def _end(self) -> str:
        ticks = self.past.panel.last_ticks
        return self.past.time(self.schema, int(ticks.argmax()), ticks.max())

    def seen_until(self, places: Ints) -> Ints:
        """The last stored tick of the series at these places."""
        return np.where(places < 0, -NEVER, self.past.panel.last_ticks[places])

    def _checked(self, query: Query) -> tuple[float, int]:
        level = self.level if query.level is None else query.level
        horizon = self.horizon if query.horizon is None else query.horizon
        check_probability(level)
        if not 1 <= horizon <= self.horizon:
            found = f"This model forecasts 1 to {self.horizon} steps ahead, but got a horizon of {horizon}."
            raise Refusal(
                "bad_horizon", f"{found} Train it with --horizon {horizon}." if horizon > 0 else found
            )
        query.check_extras()
        for probability in query.quantiles:
            check_probability(probability, "quantile")
        return level, horizon

    def _example(self) -> dict[str, Any]:
        steps = min(self.horizon, 3)
        example: dict[str, Any] = {"horizon": steps, "level": self.level}
        if not self.schema.drivers:
            return example | ({"series": self.keys(1)} if self.schema.series else {})
        latest = int(self.past.panel.last_ticks.argmax())
        first = Selection(self.schema, self.past, np.array([latest]))
        labels = first.labels(first.origins.lengths, np.array([steps]))
        columns = labels | starting_plan(self.schema, self.past, latest, steps).drivers
        return example | {
            "instances": [{name: column[step] for name, column in columns.items()} for step in range(steps)]
        }


def _names_each(keys: list[dict[str, Any]] | None, schema: SeriesSchema) -> bool:
    """Whether a request names its series one by one, as against all of them or all of a kind."""
    return keys is not None and all(set(map(fold, key)) >= set(map(fold, schema.series)) for key in keys)
