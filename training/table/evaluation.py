"""Measure each method on rows that neither fitted nor calibrated the bounds that they are tested against."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from giveortake.models.arrays import Flags, Floats, Ints
from giveortake.models.evaluation.scores import interval_scores, summarise
from giveortake.models.table.intervals import Adaptive
from giveortake.models.table.intervals.contract import IntervalMethod
from giveortake.models.table.schema import Feature
from giveortake.training.table.held_out import HeldOut

CURVE_LEVELS = (0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)
# In standard errors. On tables of 300 rows, following every lead cost 2% of interval score on new rows.
CLEAR_LEAD = 1.5


@dataclass(frozen=True)
class HeldOutOutcomes:
    """The tested rows: their indices in the training table, and what each method said of them."""

    rows: Ints
    truth: Floats
    estimate: Floats
    cluster: Ints
    bounds: dict[str, tuple[Floats, Floats]]


class Examiner:
    """Each fold's bounds come from the scores of the other folds, or of the earlier ones under --time."""

    def __init__(
        self, held: HeldOut, fitted: Sequence[tuple[IntervalMethod, Floats]], calibration: Ints
    ) -> None:
        self.held, self.fitted = (
            held.take(calibration),
            [(method, profile[calibration]) for method, profile in fitted],
        )
        splits = self.held.folds.splits
        self.tested = np.concatenate([rows for _, rows in splits])
        self.parts: dict[str, list[Any]] = {}
        parts = [self.held.rows.take(rows) for _, rows in splits]
        for method, profile in self.fitted:
            scores = method.score(self.held.rows, profile, self.held.truth)
            self.parts[method.name] = [
                (replace(method, scores=np.sort(scores[fitting])), part, profile[rows])
                for (fitting, rows), part in zip(splits, parts, strict=True)
            ]
        self.truth = self.held.truth[self.tested]

    def bounds(self, name: str, level: float) -> tuple[Floats, Floats]:
        """A fold with too few scores for the level gets the highest that it has."""
        ends = [
            m.bounds(rows, profile, min(level, len(m.scores) / (len(m.scores) + 1)))
            for m, rows, profile in self.parts[name]
        ]
        lower, upper = np.concatenate(ends, axis=1)
        return lower, upper

    def figures(self, level: float, effect: float = 1.0) -> dict[str, Any]:
        """The part of a bundle's evaluation that is measured on the tested rows."""
        errors = self.truth - self.held.rows.estimate[self.tested]
        levels = [each for each in CURVE_LEVELS if (1 - each) * len(self.truth) >= 2]
        return {
            "rmse": float(np.sqrt(np.mean(errors**2))),
            "mae": float(np.mean(np.abs(errors))),
            "methods": {name: self._summary(name, level, effect) for name in self.parts},
            "by_level": {
                name: [{"level": each, **self._summary(name, each)} for each in levels] for name in self.parts
            },
        }

    def _summary(self, name: str, level: float, effect: float = 1.0) -> dict[str, float]:
        return summarise(self.truth, *self.bounds(name, level), level, effect)


def recommend(tested: HeldOutOutcomes, level: float) -> str:
    """The method with the lowest interval score. A lead within its noise is a tie, won by `adaptive`."""
    scores = {name: interval_scores(tested.truth, *ends, level) for name, ends in tested.bounds.items()}
    best = min(scores, key=lambda name: scores[name].mean())
    lead = scores[Adaptive.name] - scores[best]
    return best if lead.mean() > CLEAR_LEAD * lead.std() / np.sqrt(len(lead)) else Adaptive.name


def describe_clusters(
    held: HeldOut, features: Floats, names: Sequence[Feature], tested: HeldOutOutcomes, method: str
) -> list[dict[str, Any]]:
    """`features` are those of the held-out rows. A centre is a typical row, in the user's units."""
    lower, upper = tested.bounds[method]
    covered = (lower <= tested.truth) & (tested.truth <= upper)
    clusters = []
    for cluster in range(held.rows.cluster.max() + 1):
        own, checked = held.rows.cluster == cluster, tested.cluster == cluster
        columns = features[own].T
        clusters.append(
            {
                "cluster": cluster,
                "size": int(own.sum()),
                "estimate": float(held.rows.estimate[own].mean()),
                "mean_error": float(np.abs(held.truth - held.rows.estimate)[own].mean()),
                **cluster_coverage(checked, covered, upper - lower),
                "centre": [_typical(column, feature) for column, feature in zip(columns, names, strict=True)],
            }
        )
    return clusters


def cluster_coverage(own: Flags, covered: Flags, widths: Floats) -> dict[str, Any]:
    """`own` marks one cluster's rows among the tested ones."""
    width = float(widths[own].mean()) if own.any() else None
    return {"rows": int(own.sum()), "covered": int(covered[own].sum()), "width": width}


def _typical(values: Floats, feature: Feature) -> float | str | None:
    values = values[~np.isnan(values)]
    if not len(values):
        return None
    return (
        feature.labels[np.bincount(values.astype(np.int64)).argmax()]
        if feature.levels
        else float(values.mean())
    )
