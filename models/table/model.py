"""A model of a table: from rows to their estimates, intervals and clusters."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, ClassVar

import numpy as np

from giveortake.errors import Notice, Refusal
from giveortake.formats.table import Column, Table, quote
from giveortake.models.arrays import Flags, Floats, Ints
from giveortake.models.bundle.stored import stored
from giveortake.models.conformal.batches import Batch
from giveortake.models.conformal.dependence import design_effect
from giveortake.models.contract import Model
from giveortake.models.description import TableDescription
from giveortake.models.kept import kept_columns
from giveortake.models.query import Answer, Query, quantile_column, threshold_column
from giveortake.models.table.explanation.columns import Explanation
from giveortake.models.table.explanation.explainer import Explainer
from giveortake.models.table.fingerprints import Fingerprints
from giveortake.models.table.intervals import Adaptive
from giveortake.models.table.intervals.contract import IntervalMethod, RowEstimates
from giveortake.models.table.intervals.local import LocalCalibration, LocalMethods, Methods
from giveortake.models.table.regressor import RowEstimator
from giveortake.models.table.schema import Encoded, Schema
from giveortake.models.table.sums.errors import SumErrors
from giveortake.models.table.sums.summands import sum_errors, summands

# Rows scored at a time: what is computed along the way then stays in the processor's cache.
CHUNK = 4096
# Training's scores come from the folds' models, and the served one is fitted anew. That adds the noise of a
# sample of this many rows, but leaves the scores at least this share of their worth.
REFIT_ROWS, LEAST_AFTER_REFIT = 1000, 0.25
# What a row with an error holds, by the kind of its array.
EMPTY = {"f": np.nan, "i": -1, "b": False}


@stored("table_model")
@dataclass(frozen=True)
class TableModel(Model):
    kind: ClassVar[str] = "table"
    verb: ClassVar[str] = "predict"
    reads_row_by_row: ClassVar[bool] = True

    schema: Schema
    regressor: RowEstimator
    intervals: tuple[IntervalMethod, ...]
    level: float
    recommended: str
    seen: Fingerprints
    horizon: tuple[int, float] | None  # under --time: its feature, and how far ahead a trend is followed
    explainer: Explainer | None = None  # None only until training has fitted it
    sum_errors: SumErrors | None = None  # None in a format 1 bundle
    local: LocalCalibration | None = None  # None if all rows share their conformal scores
    batches: tuple[Batch, ...] = ()  # what recalibration mixed those scores from
    recalibrated_on: Fingerprints | None = None

    @cached_property
    def by_name(self) -> dict[str, IntervalMethod]:
        return {method.name: method for method in self.intervals}

    @cached_property
    def local_methods(self) -> LocalMethods:
        return LocalMethods(self.local or LocalCalibration(), self.by_name, self.schema)

    @cached_property
    def methods(self) -> tuple[str, ...]:
        return tuple(self.by_name)

    @cached_property
    def explanation(self) -> Explanation:
        if self.explainer is None:
            raise Refusal(
                "needs_training", "This bundle has no reference rows to explain by. Train it again."
            )
        return Explanation(self.explainer, self.schema)

    @property
    def calibration_rows(self) -> int:
        return len(self.intervals[0].scores)

    @property
    def target(self) -> str:
        return self.schema.target

    def calibration_worth(self, evaluation: dict[str, Any]) -> float:
        if mixed := evaluation.get("calibration_worth"):
            return float(mixed)
        worth = self.calibration_rows / design_effect(evaluation["dependence"])
        if "recalibrated_on" in evaluation or not self.regressor.committee.members:
            return worth
        return max(1 / (1 / worth + 1 / REFIT_ROWS), worth * LEAST_AFTER_REFIT)

    def answers(self, table: Table | None, query: Query) -> Iterator[Answer]:
        if table is None:
            raise Refusal("no_rows", "There are no rows. Give at least one.")
        try:
            yield summands(self, table, query) if query.sum or query.by else self.predict(table, query)
        except Refusal as refusal:
            if refusal.row is None or query.on_error == "flag":
                raise
            message = f"{refusal.message} To answer the other rows, pass --on-error flag."
            raise Refusal(refusal.code, message, refusal.column, refusal.row) from None

    def combine(self, answers: Iterator[Answer], query: Query) -> Iterator[Answer]:
        if not (query.sum or query.by):
            return answers
        from giveortake.models.table.sums.answers import add_up  # Only sums need scipy.

        return iter([add_up(answers, sum_errors(self), query, self.intervals[0].cap)])

    def row_cost(self, query: Query) -> int:
        return self.explanation.row_cost if query.explain else 1

    def example(self) -> tuple[Table, Query]:
        return Table.from_records([self.schema.example()]), Query()

    def predict(self, table: Table, query: Query, encoded: Encoded | None = None) -> Answer:
        """An answer for each row. `encoded` saves reading a table that the caller has read."""
        level = self.level if query.level is None else query.level
        query.check_extras()
        methods = self._chosen(query)
        features, unfamiliar, warnings, errors = encoded or self.schema.encode(
            table, query.on_error, query.keep
        )
        if self.horizon and (late := features[:, self.horizon[0]] > self.horizon[1]).any():
            found = (
                f"{table.place(int(late.argmax())).capitalize()} lies further ahead than training could test"
            )
            column = self.schema.features[self.horizon[0]].column
            warnings.append(
                Notice("far_ahead", f"{found}, and no trend is followed so far. Train again.", column)
            )
        if errors:
            features[list(errors), 0] = 0  # a user's own prediction may not be missing
        segments = self.local.segments(table, warnings) if self.local else None
        if len(features) <= CHUNK:
            columns, distances = self._answer(features, unfamiliar, segments, level, methods, query)
        else:
            chunks = [slice(start, start + CHUNK) for start in range(0, len(features), CHUNK)]
            parts = [
                self._answer(features[at], unfamiliar[at], _some(segments, at), level, methods, query)
                for at in chunks
            ]
            columns = {name: np.concatenate([part[name] for part, _ in parts]) for name in parts[0][0]}
            distances = np.concatenate([part for _, part in parts])
            _repeat_bounds(columns, self._leading(methods))
        if errors:
            for values in (*columns.values(), distances):
                values[list(errors)] = EMPTY[values.dtype.kind]
        stray = self.regressor.clusters.flag_strays(distances, columns["unfamiliar"])
        if stray >= 0:
            found = f"{table.place(stray).capitalize()} combines its values as no training row did."
            warnings.append(Notice("unusual_row", f"{found} Such rows are flagged unfamiliar."))
        if query.keep:
            columns = kept_columns(table, query, columns) | columns
        return Answer(columns, level, self._leading(methods), methods, warnings, errors)

    def estimates_and_bounds(
        self, features: Floats, level: float, method: str, segments: Ints | None = None
    ) -> tuple[Floats, Floats, Floats]:
        """As they are served. By default, segments are read from the features."""
        rows, _ = self.regressor.rows(features)
        if self.local and segments is None:
            segments = self.local_methods.segments_of(features)
        return rows.estimate, *self.bounds(method, rows, self.by_name[method].profile(rows), level, segments)

    def estimates_and_widths(
        self, features: Floats, level: float, method: str, segments: Ints | None = None
    ) -> Floats:
        """(rows, 2): what explanations share out."""
        estimate, lower, upper = self.estimates_and_bounds(features, level, method, segments)
        return np.column_stack([estimate, upper - lower])

    def bounds(
        self, method: str, rows: RowEstimates, profile: Floats, level: float, segments: Ints | None
    ) -> tuple[Floats, Floats]:
        """Each row's, from the scores of its own part if that has any."""
        lower, upper = self.by_name[method].bounds(rows, profile, level)
        if self.local and segments is not None:
            for at, own in self.local_methods.split(segments, rows.cluster):
                lower[at], upper[at] = own[method].bounds(rows.take(at), profile[at], level)
        return lower, upper

    def describe(self) -> TableDescription:
        committee, smearing = self.regressor.committee, self.regressor.smearing
        notes = []
        if not committee.members:
            own = quote(self.schema.features[0].column)
            notes.append(
                f"The estimate is the column {own}. The variance method needs an ensemble, so it is left out."
            )
        return {
            "level": self.level,
            "method": self.recommended,
            "methods": {method.name: method.describe(self.level) for method in self.intervals},
            "committee": dict(zip(committee.names, committee.weighing.weights.tolist(), strict=False)),
            "clusters": self.regressor.clusters.count,
            "target_power": smearing.warp.power,
            "floor": smearing.floor if math.isfinite(smearing.floor) else None,
            "cap": smearing.cap if math.isfinite(smearing.cap) else None,
            "calibration_rows": self.calibration_rows,
            "notes": notes + (self.local.notes() if self.local else []),
            "schema": self.schema.describe(),
            "example": {"instances": [self.schema.example()], "level": self.level},
        }

    def _chosen(self, query: Query) -> tuple[str, ...]:
        for name in query.methods:
            if name not in self.by_name:
                message = f"This model has no method {quote(name)}. It has {', '.join(self.methods)}."
                raise Refusal("unknown_method", message)
        return tuple(dict.fromkeys(query.methods)) if query.methods else self.methods

    def _leading(self, methods: tuple[str, ...]) -> str:
        """The method that `lower` and `upper` repeat."""
        return self.recommended if self.recommended in methods else methods[0]

    def _answer(
        self,
        features: Floats,
        unfamiliar: Flags,
        segments: Ints | None,
        level: float,
        methods: tuple[str, ...],
        query: Query,
    ) -> tuple[dict[str, Column], Floats]:
        """The flat form, and each row's distance from its cluster's centre."""
        rows, distances = self.regressor.rows(features)
        columns: dict[str, Column] = {"estimate": rows.estimate, "lower": None, "upper": None}
        columns["cluster"], columns["unfamiliar"] = rows.cluster, unfamiliar
        needed = (*methods, Adaptive.name) if query.quantiles or query.thresholds else methods
        profiles = {name: self.by_name[name].profile(rows) for name in dict.fromkeys(needed)}
        sized = _sized(self.by_name, rows, profiles, level, methods, query)
        for at, own in () if segments is None else self.local_methods.split(segments, rows.cluster):
            own_profiles = {name: profile[at] for name, profile in profiles.items()}
            for name, values in _sized(own, rows.take(at), own_profiles, level, methods, query).items():
                sized[name][at] = values
        chosen = self._leading(methods)
        columns |= sized
        _repeat_bounds(columns, chosen)
        if query.explain:
            explained = partial(self.estimates_and_widths, level=level, method=chosen)
            served = np.array([columns["estimate"], np.subtract(columns["upper"], columns["lower"])])
            columns |= self.explanation.columns(explained, features, served)
        return columns, distances


def _sized(
    calibrated: Methods,
    rows: RowEstimates,
    profiles: dict[str, Floats],
    level: float,
    methods: tuple[str, ...],
    query: Query,
) -> dict[str, Floats]:
    """The columns that conformal scores decide: bounds, quantiles and chances."""
    columns = {}
    for name in methods:
        columns[f"{name}_lower"], columns[f"{name}_upper"] = calibrated[name].bounds(
            rows, profiles[name], level
        )
    if query.quantiles or query.thresholds:
        adaptive, profile = calibrated[Adaptive.name], profiles[Adaptive.name]
        assert isinstance(adaptive, Adaptive)
        for probability in query.quantiles:
            columns[quantile_column(probability)] = adaptive.quantile(rows, profile, probability)
        for value in query.thresholds:
            columns[threshold_column(value)] = adaptive.chance_above(rows, profile, value)
    return columns


def _repeat_bounds(columns: dict[str, Column], method: str) -> None:
    """As the very same arrays, so that a writer need convert them only once."""
    columns["lower"], columns["upper"] = columns[f"{method}_lower"], columns[f"{method}_upper"]


def _some(segments: Ints | None, at: slice) -> Ints | None:
    return None if segments is None else segments[at]
