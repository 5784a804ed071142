"""A forecaster: its schema, its method, and the history that it goes on from."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

import models.forecast.paper
import models.forecast.pooled  # noqa: F401  (the recipes register themselves as stored)
from formats.names import bind, listing
from formats.problems import Notice, Refusal
from formats.table import Table, quote
from models.arrays import Floats, Ints
from models.conformal import check_probability
from models.forecast.base import FEW
from models.forecast.distribution import Distribution
from models.forecast.history import NEVER, History
from models.forecast.method import Method
from models.forecast.panel import Origins, spans
from models.forecast.schema import SeriesSchema
from models.forecast.tested import Tested, later_origins
from models.question import Answer, Question, quantile_column, threshold_column
from models.stored import stored
from models.values.cells import Unreadable
from models.values.labels import label_key

MOST_EXTRAS = 100
MOST_NUMBERS = 100_000_000  # in one answer
LISTED = 100  # series named in a description


@stored("forecaster")
@dataclass(frozen=True)
class Forecaster:
    schema: SeriesSchema
    method: Method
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

    def forecast(
        self, history: Table | None, question: Question, series: list[dict[str, Any]] | None = None
    ) -> Answer:
        """Go on from the stored history, or from `history` laid over it. `series` picks some by their keys."""
        level, horizon = self._checked(question)
        past, places, notices = self.past, np.arange(len(self.past.keys)), []
        if history is not None:
            past, places, notices = self.read(history)
        chosen, panel = self._chosen(past, series), past.panel
        if len(chosen) * horizon * (8 + len(question.quantiles) + len(question.thresholds)) > MOST_NUMBERS:
            message = (
                f"The answer would hold over {MOST_NUMBERS:,} numbers. Ask for fewer series or steps at once."
            )
            raise Refusal("too_many_outputs", message)
        origins = Origins(chosen, panel.lengths[chosen])
        self._require_drivers(past, origins, horizon)
        results: dict[str, Floats] = {}
        counts = np.zeros(len(chosen))
        for batch in self.method.batches(panel, origins):
            inputs, own = self.method.inputs(panel, origins[batch]), chosen[batch]
            believed = self.method.distribution(*inputs, places[own], panel.signed[own])
            counts[batch] = believed.outlook.traits.count[:, 0]
            for name, values in _results(believed, level, question).items():
                if name not in results:
                    results[name] = np.empty((len(chosen), horizon))
                results[name][batch] = values[:, :horizon]
        steps = np.full(len(chosen), horizon)
        columns = self._labels(past, chosen, panel.last_ticks[chosen] + 1, steps)
        columns["step"] = spans(np.ones_like(steps), steps)
        columns |= {name: values.ravel() for name, values in results.items()}
        return Answer(columns, level, warnings=notices + self.simple_notices(past, chosen, counts, places))

    def evaluate(self, table: Table, level: float | None = None) -> Tested:
        """Roll the origin through the values that come after the stored history."""
        level, _ = self._checked(Question(level=level))
        past, places, notices = self.read(table)
        origins, base, panel, parts = self.later_origins(past, places), self.method.base, past.panel, []
        for batch in self.method.batches(panel, origins):
            some = origins[batch]
            signed = np.append(self.past.panel.signed, False)[places[some.series]]
            believed = self.method.distribution(*self.method.inputs(panel, some), places[some.series], signed)
            parts.append(Tested.of(panel, some, believed, level, base.season, base.width))
        return Tested.join(parts, notices)

    def history(self, series: list[dict[str, Any]] | None = None, last: int = NEVER) -> dict[str, Any]:
        """The `last` stored values of each series as columns, with NaN in gaps."""
        chosen, panel = self._chosen(self.past, series), self.past.panel
        counts = np.minimum(panel.lengths[chosen], last)
        skipped = panel.lengths[chosen] - counts
        columns = self._labels(self.past, chosen, panel.first_ticks[chosen] + skipped, counts)
        return columns | {self.schema.target: panel.values[spans(panel.offsets[chosen] + skipped, counts)]}

    def describe(self) -> dict[str, Any]:
        schema, method, panel = self.schema, self.method, self.past.panel
        ends = (
            (int(panel.first_ticks.argmin()), panel.first_ticks),
            (int(panel.last_ticks.argmax()), panel.last_ticks),
        )
        first, last = (self.past.time(schema, at, int(ticks[at])) for at, ticks in ends)
        return {
            "level": self.level,
            "horizon": self.horizon,
            **method.recipe.describe(),
            "frequency": schema.calendar.name,
            "seasons": list(method.base.periods),
            "floor": "auto"
            if method.floor is None
            else method.floor
            if math.isfinite(method.floor)
            else None,
            "cap": method.cap if math.isfinite(method.cap) else None,
            "calibration_rows": self.calibration_rows,
            "history": {"series": len(panel), "keys": self.keys(LISTED), "first": first, "last": last},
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
        past, places = self.past.overlaid(rows, self.schema, self.method.base.width, self.horizon)
        if (early := past.panel.last_ticks < self._seen_until(places)).any():
            at = int(early.argmax())
            end = past.time(self.schema, at, int(past.panel.last_ticks[at]))
            found = f"The history given for {self.schema.name(past.keys[at])} ends at {end}, before the stored one."
            notices.append(Notice("earlier_history", f"{found} The later stored values are not used."))
        return past, places, notices + past.gap_notices(self.schema)

    def later_origins(self, past: History, places: Ints) -> Origins:
        origins = later_origins(past.panel, self._seen_until(places), self.horizon)
        if not len(origins):
            at = int(self.past.panel.last_ticks.argmax())
            end = self.past.time(self.schema, at, int(self.past.panel.last_ticks[at]))
            message = f"There is nothing to judge: give the values that follow the stored history, which ends at {end}."
            raise Refusal("no_later_values", message, self.schema.target)
        return origins

    def simple_notices(self, past: History, chosen: Ints, counts: Floats, places: Ints) -> list[Notice]:
        """Warnings for the series that get less than the full method."""
        needed = max(FEW + 1, self.method.base.season + 1)
        kinds = {
            "short_series": (np.flatnonzero(counts < needed), f"has fewer than {needed} values"),
            "no_own_model": (
                self.method.recipe.lacks(places[chosen]),
                "has no model of its own from training",
            ),
        }
        notices = []
        for code, (found, reason) in kinds.items():
            if len(found):
                others = f", like {len(found) - 1:,} more" * (len(found) > 1)
                name = self.schema.name(past.keys[chosen[found[0]]])
                message = f"{name[0].upper()}{name[1:]} {reason}{others}, so its forecast is a simple one."
                notices.append(Notice(code, message))
        return notices

    def _seen_until(self, places: Ints) -> Ints:
        return np.where(
            places < 0, -NEVER, self.past.panel.first_ticks[places] + self.past.panel.lengths[places] - 1
        )

    def _checked(self, question: Question) -> tuple[float, int]:
        level = self.level if question.level is None else question.level
        horizon = self.horizon if question.horizon is None else question.horizon
        check_probability(level)
        if not 1 <= horizon <= self.horizon:
            found = f"This model forecasts 1 to {self.horizon} steps ahead, but got a horizon of {horizon}."
            raise Refusal("bad_horizon", found + f" Train it with --horizon {horizon}." * (horizon > 0))
        if len(question.quantiles) + len(question.thresholds) > MOST_EXTRAS:
            raise Refusal(
                "too_many_outputs", f"Ask for at most {MOST_EXTRAS} quantiles and thresholds at once."
            )
        for probability in question.quantiles:
            check_probability(probability, "quantile")
        for value in question.thresholds:
            if not math.isfinite(value):
                raise Refusal("bad_threshold", f"A threshold is a finite number, but got {value}.")
        return level, horizon

    def _chosen(self, past: History, series: list[dict[str, Any]] | None) -> Ints:
        if series is None:
            return np.arange(len(past.keys))
        names, chosen = self.schema.series, {}
        for given in series or [{"": ""}]:
            bound = bind(Table({name: [value] for name, value in given.items()}), names)
            if not len(bound) == len(given) == len(names):
                wanted = (
                    f"an object with the keys {listing(names)}"
                    if names
                    else "an empty object: there is only one"
                )
                raise Refusal("bad_series", f"Name one series or more, each by {wanted}.")
            key = tuple(given[bound[name]] for name in names)
            try:
                at = past.find(tuple(map(label_key, key)))
            except Unreadable as problem:
                raise Refusal("bad_series", f"A series' key {problem.args[1]}") from None
            if at < 0:
                raise Refusal(
                    "unknown_series", f"There is no history for {self.schema.name(key)}. Send its values."
                )
            chosen[at] = None
        return np.array(list(chosen))

    def _require_drivers(self, past: History, origins: Origins, horizon: int) -> None:
        if (
            self.schema.drivers
            and (missing := np.isnan(past.panel.drivers_at(origins.series, origins.lengths, horizon))).any()
        ):
            row, step, term = map(int, np.unravel_index(missing.argmax(), missing.shape))
            name = [driver.column.name for driver in self.schema.drivers for _ in range(driver.terms)][term]
            at = int(origins.series[row])
            when = past.time(self.schema, at, int(past.panel.last_ticks[at]) + 1 + step)
            found = f"Column {quote(name)} has no value for {when}, step {step + 1} of {self.schema.name(past.keys[at])}."
            advice = f"Add a row for each future time, with {listing(self.schema.known)} and no {quote(self.schema.target)}."
            raise Refusal("missing_future", f"{found} {advice}", name)

    def _labels(self, past: History, chosen: Ints, first_ticks: Ints, counts: Ints) -> dict[str, Any]:
        """The series and time columns of `counts` rows for each series."""
        columns: dict[str, Any] = {
            name: np.repeat(
                np.array([past.keys[at][part] for at in chosen.tolist()], object), counts
            ).tolist()
            for part, name in enumerate(self.schema.series)
        }
        times = self.schema.calendar.times(spans(first_ticks, counts), np.repeat(past.phases[chosen], counts))
        return columns | {self.schema.time: times}

    def _example(self) -> dict[str, Any]:
        example: dict[str, Any] = {"horizon": min(self.horizon, 3), "level": self.level}
        if self.schema.drivers:
            labels = self._labels(
                self.past, np.array([0]), self.past.panel.last_ticks[:1] + 1, np.array([example["horizon"]])
            )
            usual = {driver.column.name: driver.column.example() for driver in self.schema.drivers}
            rows = zip(*labels.values(), strict=True)
            return example | {"instances": [dict(zip(labels, row, strict=True)) | usual for row in rows]}
        return example | ({"series": self.keys(1)} if self.schema.series else {})


def _results(believed: Distribution, level: float, question: Question) -> dict[str, Floats]:
    results = dict(
        zip(("estimate", "lower", "upper"), (believed.estimate, *believed.bounds(level)), strict=True)
    )
    if question.total:
        results |= zip(("total_estimate", "total_lower", "total_upper"), believed.total(level), strict=True)
    results |= {
        quantile_column(probability): believed.quantile(probability) for probability in question.quantiles
    }
    return results | {threshold_column(value): believed.chance_above(value) for value in question.thresholds}
