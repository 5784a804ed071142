"""Judge a bundle on rows with their true values: how it did, and whether its coverage is lost."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from giveortake.errors import Notice
from giveortake.formats.table import Table
from giveortake.models.arrays import Flags, Ints
from giveortake.models.bundle.file import Bundle
from giveortake.models.conformal.dependence import dependence, design_effect
from giveortake.models.evaluation.coverage import OVERALL_ALARM, PARTS_ALARM, Healthy
from giveortake.models.evaluation.forecast import JudgedForecast, judge_forecast
from giveortake.models.evaluation.labelled import Labelled, read_labelled
from giveortake.models.evaluation.outcomes import Outcomes, conclude
from giveortake.models.query import Query
from giveortake.models.table.model import TableModel

Roles = dict[str, dict[str, float]]

# At most this many rows are looked for among training's.
SEARCHED_ROWS = 30_000


@dataclass(frozen=True)
class Judged:
    """The JSON-ready `result`, and the rows behind it."""

    result: dict[str, Any]
    table: Table
    outcomes: dict[str, Outcomes]  # by method
    cluster: Ints


def evaluate(bundle: Bundle, table: Table, level: float | None = None) -> dict[str, Any]:
    return judge(bundle, table, level).result


def judge(bundle: Bundle, table: Table, level: float | None = None) -> Judged | JudgedForecast:
    return (judge_table if bundle.kind == "table" else judge_forecast)(bundle, table, level)


def judge_table(bundle: Bundle, table: Table, level: float | None = None) -> Judged:
    model, labelled = bundle.model_as(TableModel), read_labelled(bundle, table)
    answer = model.predict(labelled.table, Query(level=level))
    level, columns, notices = answer.level, answer.columns, labelled.notices + answer.warnings
    by_method = {
        name: Outcomes(
            labelled.truth, columns["estimate"], columns[f"{name}_lower"], columns[f"{name}_upper"]
        )
        for name in answer.methods
    }
    outcomes, trained = by_method[model.recommended], bundle.evaluation["dependence"]
    roles = _roles(outcomes.covered, labelled, trained)
    effect = min(design_effect(roles), len(labelled.truth))
    methods = {name: each.measure(level, effect) for name, each in by_method.items()}
    measured = methods[model.recommended]
    healthy = Healthy.calibrated(model.calibration_rows, level, design_effect(trained))
    overall = healthy.test(measured["covered"], measured["rows"], OVERALL_ALARM, effect)
    clusters = _clusters(bundle, outcomes, columns["cluster"], level, effect)
    if seen := _share_seen(bundle, labelled):
        found = f"About {seen:.0%} of these rows were trained on, so they flatter the bundle"
        notices.append(Notice("rows_seen", f"{found}. Evaluate on rows that it has not seen."))
    result = conclude(bundle, level, measured, overall, "cluster", clusters, notices) | {
        "method": answer.method,
        "design_effect": effect,
        "unfamiliar": int(columns["unfamiliar"].sum()),
        "methods": methods,
        "clusters": clusters,
    }
    return Judged(result, labelled.table, by_method, columns["cluster"])


def _share_seen(bundle: Bundle, labelled: Labelled) -> float:
    table, truth, model = labelled.table, labelled.truth, bundle.model_as(TableModel)
    if (step := len(truth) // SEARCHED_ROWS + 1) > 1:
        table, truth = table.take(np.arange(0, len(truth), step)), truth[::step]
    return float(model.seen.share_seen(model.schema.encode(table).matrix, truth))


def _roles(covered: Flags, labelled: Labelled, trained: Roles) -> Roles:
    """A few groups cannot show how alike their rows are, so training's correlation is the least."""
    roles = trained | dependence(covered, labelled.labels)
    return {
        role: found | {"correlation": max(found["correlation"], trained.get(role, found)["correlation"])}
        for role, found in roles.items()
    }


def _clusters(
    bundle: Bundle, outcomes: Outcomes, members: Ints, level: float, effect: float
) -> list[dict[str, Any]]:
    """Calibration is marginal, so each cluster answers to its own held-out coverage, not to the level."""
    known, clusters = bundle.evaluation["clusters"], []
    held_effect = design_effect(bundle.evaluation["dependence"])
    present = np.unique(members).tolist()
    for cluster in present:
        own, held = outcomes.take(members == cluster), known[cluster]
        rows, covered = len(own.truth), int(own.covered.sum())
        entry = {"cluster": cluster, "rows": rows, "covered": covered, "coverage": covered / rows}
        entry |= {"width": float(np.mean(own.upper - own.lower))}
        entry |= {"held_out_coverage": None, "p_value": None, "lost": False}
        if level == bundle.model.level and held["rows"]:
            healthy = Healthy.measured(held["covered"], held["rows"], held_effect)
            test = healthy.test(covered, rows, PARTS_ALARM / len(present), effect)
            entry |= {"held_out_coverage": held["covered"] / held["rows"], "p_value": test["p_value"]}
            entry["lost"] = test["lost"] and covered / rows < level
        clusters.append(entry)
    return clusters
