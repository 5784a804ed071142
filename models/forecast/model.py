"""A forecaster: its schema, its method, and the history that it goes on from."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

import giveortake.models.forecast.recipes.paper
import giveortake.models.forecast.recipes.pooled  # noqa: F401  (the recipes register themselves as stored)
from giveortake.errors import Notice, Refusal
from giveortake.formats.table import Table
from giveortake.models.arrays import Floats, Ints
from giveortake.models.bundle.stored import stored
from giveortake.models.conformal.ranks import check_probability
from giveortake.models.contract import Model
from giveortake.models.forecast.base.forecast import FEW
from giveortake.models.forecast.distribution import Distribution
from giveortake.models.forecast.held_out import HeldOutForecasts, later_origins
from giveortake.models.forecast.pipeline import Pipeline
from giveortake.models.forecast.series.history import NEVER, History
from giveortake.models.forecast.series.panel import Origins, spans
from giveortake.models.forecast.series.schema import SeriesSchema
from giveortake.models.forecast.series.selection import Selection
from giveortake.models.query import Answer, Query, quantile_column, threshold_column

MOST_NUMBERS = 50_000_000  # in one answer
LISTED = 100  # series named in a description


@stored("forecaster")
@dataclass(frozen=True)
class Forecaster(Model):
    kind: ClassVar[str] = "forecast"
    verb: ClassVar[str] = "forecast"

    schema: SeriesSchema
    method: Pipeline
    past: History
    level: float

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
        yield self.forecast(table, query, query.series)

    def example(self) -> tuple[Table | None, Query]:
        body = self._example()
        history = Table.from_records(body["instances"]) if "instances" in body else None
        return history, Query(horizon=body["horizon"], series=body.get("series"))

    def forecast(
        self, history: Table | None, query: Query, series: list[dict[str, Any]] | None = None
    ) -> Answer:
        """Go on from the stored history, or from `history` laid over it. `series` picks some by key."""
        level, horizon = self._checked(query)
        past, places, notices = self.past, np.arange(len(self.past.keys)), list[Notice]()
        if history is not None:
            past, places, notices = self.read(history)
        chosen, panel = Selection.of(self.schema, past, series), past.panel
        origins, extras = chosen.origins, len(query.quantiles) + len(query.thresholds)
        if len(origins) * horizon * (8 + extras) > MOST_NUMBERS:
            message = f"The answer would hold over {MOST_NUMBERS:,} values. Ask for fewer series or steps."
            raise Refusal("too_many_outputs", message)
        chosen.require_drivers(horizon)
        results: dict[str, Floats] = defaultdict(lambda: np.empty((len(origins), horizon)))
        counts = np.zeros(len(origins))
        for batch in self.method.batches(panel, origins):
            inputs, own = self.method.inputs(panel, origins[batch]), origins.series[batch]
            believed = self.method.distribution(*inputs, places[own], panel.signed[own])
            counts[batch] = believed.outlook.traits.count[:, 0]
            for name, values in _results(believed, level, query).items():
                results[name][batch] = values[:, :horizon]
        steps = np.full(len(origins), horizon)
        columns = chosen.labels(origins.lengths, steps) | {"step": spans(np.ones_like(steps), steps)}
        columns |= {name: values.ravel() for name, values in results.items()}
        return Answer(columns, level, warnings=notices + self.simple_notices(chosen, counts, places))

    def evaluate(self, table: Table, level: float | None = None) -> HeldOutForecasts:
        """Roll the origin through the values that come after the stored history."""
        level, _ = self._checked(Query(level=level))
        past, places, notices = self.read(table)
        origins, base, panel, parts = self.later_origins(past, places), self.method.base, past.panel, []
        signed = (places >= 0) & self.past.panel.signed[places]
        for batch in self.method.batches(panel, origins):
            some = origins[batch]
            inputs = self.method.inputs(panel, some)
            believed = self.method.distribution(*inputs, places[some.series], signed[some.series])
            parts.append(HeldOutForecasts.of(panel, some, believed, level, base))
        return HeldOutForecasts.join(parts, notices)

    def history(self, series: list[dict[str, Any]] | None = None, last: int = NEVER) -> dict[str, Any]:
        """The `last` stored values of each series as columns, with NaN in gaps."""
        chosen, panel = Selection.of(self.schema, self.past, series), self.past.panel
        counts = np.minimum(chosen.origins.lengths, last)
        starts = chosen.origins.lengths - counts
        values = panel.values[spans(panel.offsets[chosen.series] + starts, counts)]
        return chosen.labels(starts, counts) | {self.schema.target: values}

    def describe(self) -> dict[str, Any]:
        schema, method, panel = self.schema, self.method, self.past.panel
        first = self.past.time(schema, int(panel.first_ticks.argmin()), panel.first_ticks.min())
        floor = None if method.floor == -math.inf else method.floor
        return {
            "level": self.level,
            "horizon": self.horizon,
            **method.recipe.describe(),
            "frequency": schema.calendar.name,
            "seasons": list(method.base.periods),
            "floor": "auto" if method.floor is None else floor,
            "cap": method.cap if math.isfinite(method.cap) else None,
            "calibration_rows": self.calibration_rows,
            "history": {"series": len(panel), "keys": self.keys(LISTED), "first": first, "last": self._end()},
            "schema": {
                "target": schema.target,
                "time": schema.time,
                "series": list(schema.series),
                "known": [{"name": each.column.name, **each.column.describe()} for each in schema.drivers],
                "gaps": schema.gaps,
            },
            "example": self._example(),
        }

    def read(self, table: Table, keep_all: bool = False) -> tuple[History, Ints, list[Notice]]:
        """The table laid over the stored history, and each of its series' stored place or -1."""
        notices = list(table.notices)
        rows = self.schema.read(table, self.past.phase_of, notices)
        rows = self.past.with_all(rows) if keep_all else rows
        past, places = self.past.overlaid(rows, self.schema, self.method.base.width, self.horizon, keep_all)
        if (early := past.panel.last_ticks < self._seen_until(places)).any():
            at = int(early.argmax())
            name = self.schema.name(past.keys[at])
            end = past.time(self.schema, at, past.panel.last_ticks[at])
            found = f"The history given for {name} ends at {end}, before the stored one."
            notices.append(Notice("earlier_history", f"{found} The later stored values are not used."))
        return past, places, notices + past.gap_notices(self.schema)

    def later_origins(self, past: History, places: Ints) -> Origins:
        origins = later_origins(past.panel, self._seen_until(places), self.horizon)
        if not len(origins):
            message = (
                f"There is nothing to judge. Give values after the history, which ends at {self._end()}."
            )
            raise Refusal("no_later_values", message, self.schema.target)
        return origins

    def simple_notices(self, chosen: Selection, counts: Floats, places: Ints) -> list[Notice]:
        """`counts` are the chosen series' values."""
        needed = max(FEW, self.method.base.season) + 1
        short, lacking = np.flatnonzero(counts < needed), self.method.recipe.lacks(places[chosen.series])
        return [
            *chosen.simple_notices("short_series", short, f"has fewer than {needed} values"),
            *chosen.simple_notices("no_own_model", lacking, "has no model of its own from training"),
        ]

    def _end(self) -> str:
        ticks = self.past.panel.last_ticks
        return self.past.time(self.schema, int(ticks.argmax()), ticks.max())

    def _seen_until(self, places: Ints) -> Ints:
        return np.where(places < 0, -NEVER, self.past.panel.last_ticks[places])

    def _checked(self, query: Query) -> tuple[float, int]:
        level = self.level if query.level is None else query.level
        horizon = self.horizon if query.horizon is None else query.horizon
        check_probability(level)
        if not 1 <= horizon <= self.horizon:
            found = f"This model forecasts 1 to {self.horizon} steps ahead, but got a horizon of {horizon}."
            raise Refusal("bad_horizon", found + f" Train it with --horizon {horizon}." * (horizon > 0))
        query.check_extras()
        for probability in query.quantiles:
            check_probability(probability, "quantile")
        return level, horizon

    def _example(self) -> dict[str, Any]:
        steps = min(self.horizon, 3)
        example: dict[str, Any] = {"horizon": steps, "level": self.level}
        if not self.schema.drivers:
            return example | ({"series": self.keys(1)} if self.schema.series else {})
        first = Selection(self.schema, self.past, np.array([0]))
        labels = first.labels(first.origins.lengths, np.array([steps]))
        usual = {driver.column.name: driver.column.example() for driver in self.schema.drivers}
        rows = [{name: column[step] for name, column in labels.items()} | usual for step in range(steps)]
        return example | {"instances": rows}


def _results(believed: Distribution, level: float, query: Query) -> dict[str, Floats]:
    results = {"estimate": believed.estimate}
    results["lower"], results["upper"] = believed.bounds(level)
    if query.total:
        results["total_estimate"], results["total_lower"], results["total_upper"] = believed.total(level)
    results |= {quantile_column(p): believed.quantile(p) for p in query.quantiles}
    return results | {threshold_column(x): believed.chance_above(x) for x in query.thresholds}
