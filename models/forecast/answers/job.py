"""A forecast that has been checked and sized, and is worked out as it is read."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from giveortake.errors import Notice
from giveortake.models.arrays import Ints
from giveortake.models.forecast.answers.explanation import Explainer
from giveortake.models.forecast.answers.sums import Columns, Sums
from giveortake.models.forecast.distribution import Distribution
from giveortake.models.forecast.mean_distribution import MeanDistribution
from giveortake.models.forecast.pipeline import Pipeline
from giveortake.models.forecast.series.panel import Origins, spans
from giveortake.models.forecast.series.schema import SeriesSchema
from giveortake.models.forecast.series.selection import Selection
from giveortake.models.forecast.sizes import TEXT_COPIES, forecast_size
from giveortake.models.query import Answer, Query, quantile_column, threshold_column
from giveortake.models.sizing import JobSize

NUMBERS_PER_BATCH = 1_000_000


@dataclass(frozen=True)
class ForecastJob:
    """Iterating gives the answer in batches of series. Sums come as one."""

    method: Pipeline
    chosen: Selection
    trained: Ints  # each series' place in training, or -1
    query: Query
    level: float
    horizon: int
    sums: Sums | None
    warnings: list[Notice]

    @property
    def series(self) -> int:
        """How many are forecast."""
        return len(self.chosen.series)

    @property
    def rows(self) -> int:
        return (self.series if self.sums is None else len(self.sums.labels)) * self.horizon

    @property
    def columns(self) -> int:
        return answer_columns(self.chosen.schema, self.query)

    @property
    def size(self) -> JobSize:
        lengths, method = self._label_lengths, self.method
        text, longest = self.horizon * sum(lengths), self.horizon * max(lengths)
        steps = method.base.horizon
        size = forecast_size(self.series, method.memory, steps, self.columns, self.rows, text, longest)
        if self.sums is None:
            return size
        # Sums are held whole, with several terms for each result.
        terms = 3 * self.columns + 3 * len(self.sums.grid)
        return replace(size, memory=size.memory + 8 * self.rows * terms + TEXT_COPIES * text)

    @cached_property
    def _label_lengths(self) -> list[int]:
        """Of each series or sum in the answer."""
        keys = self.chosen.history.keys
        labels = [keys[at] for at in self.chosen.series.tolist()] if self.sums is None else self.sums.labels
        return [sum(map(len, label)) for label in labels]

    def __iter__(self) -> Iterator[Answer]:
        if self.sums is not None:
            yield self._summed(self.sums)
            return
        for at, rows in enumerate(self._batches()):
            chosen = replace(self.chosen, series=self.chosen.series[rows])
            results = self._work_out(
                chosen.origins, lambda distribution: _results(distribution, self.level, self.query)
            )
            labels = chosen.labels(chosen.origins.lengths, np.full(len(rows), self.horizon))
            yield self._answer(labels, results, [] if at else self.warnings)

    def _summed(self, sums: Sums) -> Answer:
        totals: Columns = defaultdict(lambda: np.zeros((len(sums.labels), self.horizon)))
        for rows in self._batches():
            for name, values in self._work_out(sums.origins[rows], sums.terms).items():
                np.add.at(totals[name], sums.groups[rows], values)
        return self._answer(sums.label_columns(self.horizon), sums.results(totals), self.warnings)

    def _batches(self) -> list[Ints]:
        # A long key is repeated in each row, and takes the room of many numbers.
        width = self.columns + max(self._label_lengths) // 8
        size = max(NUMBERS_PER_BATCH // (self.horizon * width), 1)
        return np.split(np.arange(self.series), range(size, self.series, size))

    def _work_out(self, origins: Origins, columns_of: Callable[[Distribution], Columns]) -> Columns:
        """Each column as (origins, steps)."""
        history, method = self.chosen.history, self.method
        results: Columns = defaultdict(lambda: np.empty((len(origins), self.horizon)))
        explainer = (
            Explainer(method, self.chosen.schema, history, self.trained, origins)
            if self.query.explain
            else None
        )
        for inputs in method.inputs(history, self.trained, origins):
            distribution = method.distribution(inputs, history.panel.signed[origins.series[inputs.rows]])
            columns = columns_of(distribution) | (
                {} if explainer is None else explainer.parts(inputs, distribution)
            )
            for name, values in columns.items():
                results[name][inputs.rows] = values[:, : self.horizon]
        return results

    def _answer(self, labels: dict[str, list[object]], results: Columns, warnings: list[Notice]) -> Answer:
        counts = np.full(len(results["estimate"]), self.horizon)
        steps = {"step": spans(np.ones_like(counts), counts)}
        return Answer(
            {**labels, **steps, **{name: each.ravel() for name, each in results.items()}},
            self.level,
            warnings=warnings,
        )


def answer_columns(schema: SeriesSchema, query: Query) -> int:
    """About how many an answer has."""
    results = (4 + len(query.quantiles)) * (2 if query.total else 1) + len(query.thresholds)
    parts = 3 + len(schema.drivers) + len(schema.past) if query.explain else 0
    return len(schema.series) + 2 + results + parts


def _results(distribution: Distribution, level: float, query: Query) -> Columns:
    results, is_mean = {"estimate": distribution.estimate}, isinstance(distribution, MeanDistribution)
    results["lower"], results["upper"] = distribution.bounds(level)
    if is_mean:
        results["median"] = np.clip(distribution.quantile(0.5), results["lower"], results["upper"])
    if query.total:
        results["total_estimate"], results["total_lower"], results["total_upper"] = distribution.total(level)
    results |= {quantile_column(p): distribution.quantile(p) for p in query.quantiles}
    if query.total and is_mean:
        results |= {f"total_{quantile_column(p)}": distribution.total_quantile(p) for p in query.quantiles}
    return results | {threshold_column(x): distribution.chance_above(x) for x in query.thresholds}
