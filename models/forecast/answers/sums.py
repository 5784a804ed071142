"""Sums over series. Their estimates add up, and their spread follows how the series err together."""

from collections.abc import Callable
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from giveortake.errors import Refusal
from giveortake.formats.names import fold, listing
from giveortake.formats.table import quote
from giveortake.models.arrays import Floats, Ints
from giveortake.models.forecast.answers.explanation import LEVEL
from giveortake.models.forecast.calibration import Correlations
from giveortake.models.forecast.distribution import Distribution
from giveortake.models.forecast.mean_distribution import MeanDistribution, consistent_totals
from giveortake.models.forecast.pipeline import Pipeline
from giveortake.models.forecast.series.panel import Origins
from giveortake.models.forecast.series.schema import Key
from giveortake.models.forecast.series.selection import Selection
from giveortake.models.inputs.labels import label_key
from giveortake.models.query import Query, quantile_column, threshold_column

# The chance of a value above a threshold is read between the quantiles at these probabilities.
GRID = (0.001, 0.005, 0.02, 0.05, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.95, 0.98, 0.995, 0.999)

Columns = dict[str, Floats]


@dataclass(frozen=True)
class Sums:
    chosen: Selection
    origins: Origins  # all at the same time
    names: list[str]  # of the columns summed by
    labels: list[Key]  # of each sum
    groups: Ints  # each chosen series' sum
    correlations: Correlations
    agreed: list[int]  # the columns of the descriptions in which the series of a sum agree
    grid: tuple[float, ...]
    query: Query
    level: float
    # Live correction changes the terms. It adds how far the estimate "moved", and the "doubt" of that move.
    correct: Callable[[Distribution, Columns], Columns] | None = None

    @property
    def probabilities(self) -> tuple[float, ...]:
        """Of the quantiles that are added up."""
        return tuple({0.5, *self.query.quantiles, *self.grid})

    @staticmethod
    def of(method: Pipeline, chosen: Selection, query: Query, level: float) -> "Sums":
        if method.correlations is None:
            raise Refusal(
                "needs_training",
                "This bundle does not hold how its series err together. Train it again to sum them.",
            )
        columns = (*chosen.schema.series, *chosen.schema.static)
        by = list(dict.fromkeys(_column(name, columns) for name in query.by))
        described = [chosen.history.descriptions[at] for at in chosen.series.tolist()]
        keys = [tuple(label_key(each[column]) for column in by) for each in described]
        labels = {
            key: tuple(each[column] for column in by) for key, each in zip(keys, described, strict=True)
        }
        numbers = {key: number for number, key in enumerate(labels)}
        agreed = [
            column
            for column in range(len(columns))
            if len({(key, each[column]) for key, each in zip(keys, described, strict=True)}) == len(labels)
        ]
        supported = [
            p for p in GRID if min(p, 1 - p) * (method.steps.fewest + 1) >= 1 or not method.steps.fewest
        ]
        return Sums(
            chosen,
            chosen.aligned_origins(max(method.base.horizon, method.base.season)),
            [columns[column] for column in by],
            list(labels.values()),
            np.array([numbers[key] for key in keys]),
            method.correlations,
            agreed,
            tuple(supported) if query.thresholds else (),
            query,
            level,
        )

    def terms(self, distribution: Distribution) -> Columns:
        """What each series adds to its sum."""
        assert isinstance(distribution, MeanDistribution)
        ones = np.ones(distribution.estimate.shape)
        terms = {
            "estimate": distribution.estimate,
            "deviation": distribution.deviation,
            "variance": distribution.deviation**2,
        }
        terms["lower"], terms["upper"] = distribution.bounds(self.level)
        terms |= {quantile_column(p): distribution.quantile(p) for p in self.probabilities}
        terms |= {
            "fractional": ones * ~distribution.whole,
            "floor": ones * np.minimum(distribution.floor, distribution.estimate),
        }
        terms["cap"] = ones * distribution.cap
        if self.query.total:
            terms["total_estimate"], terms["total_lower"], terms["total_upper"] = distribution.total(
                self.level
            )
            terms |= {
                "total_deviation": distribution.total_deviation,
                "total_variance": distribution.total_deviation**2,
            }
            terms |= {
                f"total_{quantile_column(p)}": distribution.total_quantile(p) for p in self.query.quantiles
            }
        return terms if self.correct is None else self.correct(distribution, terms)

    def results(self, sums: Columns) -> Columns:
        """From the sums of the `terms`. Below, `kind` is "" for single steps and "total_" for totals."""
        results = self._bounded(sums, "")
        results["median"] = np.clip(
            self._finished(sums, "", quantile_column(0.5), 0.5), results["lower"], results["upper"]
        )
        if self.query.total:
            results |= self._bounded(sums, "total_")
        for kind in ("", "total_") if self.query.total else ("",):
            results |= {
                kind + quantile_column(p): self._finished(sums, kind, quantile_column(p), p)
                for p in self.query.quantiles
            }
        results |= {threshold_column(x): self._chance_above(sums, x) for x in self.query.thresholds}
        results |= {name: values for name, values in sums.items() if name.startswith("why_")}
        if self.correct and self.query.explain:
            results[LEVEL] = results[LEVEL] + sums["moved"]
        return results

    def label_columns(self, horizon: int) -> dict[str, list[object]]:
        schema, history, first = self.chosen.schema, self.chosen.history, self.origins[np.array([0])]
        ticks = first.ticks(history.panel) + 1 + np.arange(horizon)
        times = schema.calendar.times(ticks, np.repeat(history.phases[first.series], horizon))
        columns: dict[str, list[object]] = {
            name: [label[at] for label in self.labels for _ in range(horizon)]
            for at, name in enumerate(self.names)
        }
        return columns | {schema.time: times * len(self.labels)}

    def _bounded(self, sums: Columns, kind: str) -> Columns:
        estimate, whole = sums[f"{kind}estimate"], sums["fractional"] == 0
        lower = self._finished(sums, kind, "lower", (1 - self.level) / 2)
        upper = self._finished(sums, kind, "upper", (1 + self.level) / 2)
        return {
            f"{kind}estimate": estimate,
            f"{kind}lower": np.minimum(lower, np.where(whole, np.floor(estimate), estimate)),
            f"{kind}upper": np.maximum(upper, np.where(whole, np.ceil(estimate), estimate)),
        }

    def _finished(self, sums: Columns, kind: str, name: str, probability: float) -> Floats:
        values = self._quantile(sums, kind, name, probability)
        floor, cap = (np.cumsum(sums[limit], axis=1) if kind else sums[limit] for limit in ("floor", "cap"))
        values = np.clip(np.where(sums["fractional"] == 0, np.round(values), values), floor, cap)
        if not kind:
            return values
        closed = (sums["deviation"] == 0) & (sums["estimate"] == 0)
        return consistent_totals(values, self._finished(sums, "", name, probability), closed, sums["floor"])

    def _quantile(self, sums: Columns, kind: str, name: str, probability: float) -> Floats:
        """Series that erred as one would have the sum of their quantiles. The more their errors cancel,
        the narrower the sum's distribution, and the nearer it is to Student's."""
        mean, deviation, variance = (sums[kind + each] for each in ("estimate", "deviation", "variance"))
        of_totals = int(bool(kind))
        correlation = self.correlations.of(self.agreed)[of_totals, : mean.shape[1]]
        together = variance + correlation * (deviation**2 - variance)
        # The sum's deviation over the sum of the deviations: 1 if no error cancels.
        share = np.sqrt(np.divide(together, deviation**2, np.ones_like(mean), where=deviation**2 > 0))
        normal = NormalDist().inv_cdf(probability)
        # The first term of the Cornish-Fisher expansion, with the backtest's degrees of freedom.
        student = normal * (1 + (normal**2 + 1) / (4 * self.correlations.worth))
        symmetric = student * np.sqrt(self.correlations.inflation[of_totals]) * deviation
        distance = share * (share * (sums[kind + name] - mean) + (1 - share) * symmetric)
        if self.correct:  # A series' own quantiles allow for the doubt, as far as errors do not cancel.
            square = (
                distance * abs(distance) + normal * abs(normal) * (1 - share**2) * sums[f"{kind}doubt"] ** 2
            )
            distance = np.sign(square) * np.sqrt(abs(square))
        quantile: Floats = mean + distance
        return quantile

    def _chance_above(self, sums: Columns, value: float) -> Floats:
        quantiles = np.array([self._quantile(sums, "", quantile_column(p), p) for p in self.grid])
        edges = np.where(sums["fractional"] == 0, np.floor(value) + 0.5, value)
        rises = np.maximum(np.diff(quantiles, axis=0), 1e-300)
        with np.errstate(over="ignore"):
            passed = np.clip((edges - quantiles[:-1]) / rises, 0, 1)
        chances = np.where(
            sums["deviation"] > 0,
            1 - self.grid[0] - np.tensordot(np.diff(self.grid), passed, 1),
            sums["estimate"] > value,
        )
        return np.where(value < sums["floor"], 1.0, np.where(value >= sums["cap"], 0.0, chances))


def _column(name: str, columns: tuple[str, ...]) -> int:
    for spelt in (str, fold):
        if spelt(name) in (spellings := list(map(spelt, columns))):
            return spellings.index(spelt(name))
    choices = f"It can be summed by {listing(columns)}." if columns else "It has only one series."
    raise Refusal(
        "bad_option",
        f"{quote(name)} is neither a --series nor a --static column of this model. {choices}",
        name,
    )
