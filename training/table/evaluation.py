"""Measure each method on held-out rows, with bounds that those rows neither fitted nor calibrated."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from giveortake.formats.names import bind
from giveortake.formats.table import Table
from giveortake.models.arrays import Flags, Floats, Ints
from giveortake.models.conformal.dependence import dependence, design_effect
from giveortake.models.conformal.segments import UNSEEN, SegmentRule, rows_by_code
from giveortake.models.evaluation.labelled import read_roles
from giveortake.models.evaluation.outcomes import Outcomes
from giveortake.models.evaluation.scores import Z95, IntervalSummary, interval_scores, summarise
from giveortake.models.evaluation.stored import ClusterCoverage, HeldOutDependence, HeldOutFigures
from giveortake.models.table.intervals import Adaptive
from giveortake.models.table.intervals.contract import IntervalMethod, RowEstimates
from giveortake.models.table.intervals.local import LocalCalibration, LocalMethods, Methods, PartScores
from giveortake.models.table.intervals.profile import add_doubt
from giveortake.models.table.schema import Feature, Schema
from giveortake.training.settings import TableSettings
from giveortake.training.table.held_out import HeldOut
from giveortake.training.table.intervals.local import scores_by_part, weigh_parts

CURVE_LEVELS = (0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)
# In standard errors. On tables of 300 rows, following every lead cost 2% of interval score on new rows.
CLEAR_LEAD = 1.5


@dataclass(frozen=True)
class HeldOutOutcomes:
    """The held-out rows: their indices in the training table, and what each method said of them."""

    rows: Ints
    truth: Floats
    estimate: Floats
    cluster: Ints
    bounds: dict[str, tuple[Floats, Floats]]

    def outcomes(self, method: str) -> Outcomes:
        return Outcomes(self.truth, self.estimate, *self.bounds[method])


class Examiner:
    """Each fold's bounds come from the scores of the other folds, or of the earlier ones under --time.

    `calibration` are the held-out rows to use. `parts` gives each held-out row's part, if parts have their
    own scores.
    """

    def __init__(
        self,
        held: HeldOut,
        fitted: Sequence[tuple[IntervalMethod, Floats]],
        calibration: Ints,
        level: float,
        parts: Ints,
    ) -> None:
        self.held, self.level, self.parts = held.take(calibration), level, parts[calibration]
        self.fitted = [(method, profile[calibration]) for method, profile in fitted]
        self.served = self.held.served
        self.profiles = {m.name: _with_doubt(m, profile, self.served) for m, profile in self.fitted}
        self.scores = {
            m.name: m.score(self.held.rows, profile, self.held.truth) for m, profile in self.fitted
        }
        self.tested = np.concatenate([rows for _, rows in self.held.folds.splits])
        self.truth = self.held.truth[self.tested]
        # For each fold and part: its rows' indices, those rows, and the methods that answer for them.
        self.pieces: list[tuple[Ints, RowEstimates, Methods]] = []
        for fitting, rows in self.held.folds.splits:
            pooled = {
                m.name: replace(m, scores=np.sort(self.scores[m.name][fitting])) for m, _ in self.fitted
            }
            local = LocalMethods(LocalCalibration(None, self._own_scores(fitting)), pooled)
            for at in rows_by_code(self.parts[rows]):
                own = rows[at]
                self.pieces.append((own, self.served.take(own), local.of(int(self.parts[own[0]]))))

    def local_calibration(self, rule: SegmentRule | None) -> LocalCalibration | None:
        """From all of the rows."""
        return LocalCalibration(rule, self._own_scores(np.arange(len(self.parts)))) if rule else None

    def bounds(self, name: str, level: float) -> tuple[Floats, Floats]:
        """A fold with too few scores for the level gets the highest that it has."""
        lower, upper = np.empty((2, len(self.parts)))
        for at, rows, methods in self.pieces:
            count = len(methods[name].scores)
            lower[at], upper[at] = methods[name].bounds(
                rows, self.profiles[name][at], min(level, count / (count + 1))
            )
        return lower[self.tested], upper[self.tested]

    def outcomes(self, name: str) -> Outcomes:
        return Outcomes(self.truth, self.served.estimate[self.tested], *self.bounds(name, self.level))

    def _own_scores(self, rows: Ints) -> dict[int, PartScores]:
        if np.all(self.parts == UNSEEN):
            return {}
        scores = {name: values[rows] for name, values in self.scores.items()}
        pooled = {name: np.sort(values) for name, values in scores.items()}
        return weigh_parts(scores_by_part(scores, self.parts[rows]), pooled, self.level)

    def figures(self, level: float, together: HeldOutDependence) -> HeldOutFigures:
        estimate = self.served.estimate[self.tested]
        totals = Outcomes(self.truth, estimate, estimate, estimate).totals(level)
        reach = Z95 * totals.error_spread * np.sqrt(totals.rows * design_effect(together["error_dependence"]))
        sizes, effect = np.sort(np.abs(self.truth - estimate)), design_effect(together["dependence"])
        levels = [each for each in CURVE_LEVELS if (1 - each) * len(self.truth) >= 2]
        return {
            "rmse": float(np.sqrt(np.mean(sizes**2))),
            "mae": float(np.mean(sizes)),
            "error_spread": float(np.sqrt(np.mean(np.minimum(sizes, sizes[-2:].min()) ** 2))),
            "bias": totals.bias(),
            "bias_low": totals.bias(totals.error + float(reach)),
            "bias_high": totals.bias(totals.error - float(reach)),
            "methods": {name: self._summary(name, level, effect) for name in self.scores},
            "by_level": {
                name: [{"level": each, **self._summary(name, each)} for each in levels]
                for name in self.scores
            },
        }

    def _summary(self, name: str, level: float, effect: float = 1.0) -> IntervalSummary:
        return summarise(self.truth, *self.bounds(name, level), level, effect)


def _with_doubt(method: IntervalMethod, profile: Floats, rows: RowEstimates) -> Floats:
    """The other methods add a row's doubt when they make its bounds."""
    if rows.doubt is not None and isinstance(method, Adaptive):
        profile = profile.copy()
        add_doubt(profile, rows.doubt, rows.scale + method.grain)
    return profile


def measure_dependence(
    schema: Schema, table: Table, settings: TableSettings, held_out: HeldOutOutcomes, method: str
) -> HeldOutDependence:
    """`table` is the training table."""
    roles = {role: name for role, name in (("group", settings.group), ("time", settings.time)) if name}
    columns = {name: table.columns[name] for name in bind(table, list(roles.values())).values()}
    rows = replace(table, columns=columns, absent={}).take(held_out.rows)
    labels, outcomes = read_roles(schema, rows, settings.group, settings.time)[0], held_out.outcomes(method)
    return HeldOutDependence(
        held_out_by=list(roles) or ["row"],
        dependence=dependence(outcomes.covered, labels),
        error_dependence=dependence(outcomes.errors, labels),
    )


def recommend(tested: HeldOutOutcomes, level: float, together: Ints | None = None) -> str:
    """The method with the lowest interval score. A lead within its noise is a tie, won by `adaptive`.
    Rows with one number in `together` count as one draw of that noise."""
    scores = {name: interval_scores(tested.truth, *ends, level) for name, ends in tested.bounds.items()}
    best = min(scores, key=lambda name: scores[name].mean())
    lead = scores[Adaptive.name] - scores[best]
    draws = lead - lead.mean() if together is None else np.bincount(together, lead - lead.mean())
    return best if lead.sum() > CLEAR_LEAD * np.linalg.norm(draws) else Adaptive.name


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


def describe_segments(rule: SegmentRule | None, segments: Ints, outcomes: Outcomes) -> dict[str, Any]:
    """The held-out coverage of each --calibrate-by segment, as a part of a bundle's evaluation."""
    if rule is None:
        return {}
    covered, widths = outcomes.covered, outcomes.upper - outcomes.lower
    return {
        "segments": [
            {
                "column": rule.column,
                "value": rule.values[segments[rows[0]]],
                "rows": len(rows),
                "covered": int(covered[rows].sum()),
                "coverage": float(covered[rows].mean()),
                "width": float(widths[rows].mean()),
            }
            for rows in rows_by_code(segments)
            if segments[rows[0]] != UNSEEN
        ]
    }


def cluster_coverage(own: Flags, covered: Flags, widths: Floats) -> ClusterCoverage:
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
