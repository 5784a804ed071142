"""Judge a bundle on rows with their true values: how it did, and whether its coverage is lost."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from formats.problems import Notice
from formats.table import Table
from models.arrays import Flags, Floats, Ints
from models.bundle import Bundle
from models.coverage import FALSE_ALARM, OVERALL_ALARM, PARTS_ALARM, Healthy
from models.dependence import dependence, design_effect
from models.labelled import Labelled, read_labelled
from models.question import Question
from models.scores import summarise, wilson
from models.verdict import percent, verdict

Roles = dict[str, dict[str, float]]

# At most this many rows are looked for among training's.
SEARCHED_ROWS = 30_000


@dataclass(frozen=True)
class Outcomes:
    """Each row's true value, and what was said of it."""

    truth: Floats
    estimate: Floats
    lower: Floats
    upper: Floats

    @property
    def covered(self) -> Flags:
        return (self.lower <= self.truth) & (self.truth <= self.upper)

    def take(self, rows: Ints | Flags) -> "Outcomes":
        return Outcomes(self.truth[rows], self.estimate[rows], self.lower[rows], self.upper[rows])

    def measure(self, level: float, effect: float = 1.0) -> dict[str, Any]:
        """`effect` is the design effect, which widens the range of the coverage."""
        errors, measured = self.truth - self.estimate, summarise(self.truth, self.lower, self.upper, level)
        low, high = wilson(measured["covered"] / effect, measured["rows"] / effect)
        return measured | {
            "coverage_low": low,
            "coverage_high": high,
            "give_or_take": float(np.median(self.upper - self.lower)) / 2,
            "below": int(np.sum(self.truth < self.lower)),
            "above": int(np.sum(self.truth > self.upper)),
            "mean_error": float(np.mean(errors)),
            "mae": float(np.mean(np.abs(errors))),
            "rmse": float(np.sqrt(np.mean(errors**2))),
        }


@dataclass(frozen=True)
class Judged:
    """The JSON-ready `result`, and the rows behind it."""

    result: dict[str, Any]
    table: Table
    outcomes: dict[str, Outcomes]  # by method
    cluster: Ints


def evaluate(bundle: Bundle, table: Table, level: float | None = None) -> dict[str, Any]:
    return judge_table(bundle, table, level).result


def judge_table(bundle: Bundle, table: Table, level: float | None = None) -> Judged:
    model, labelled = bundle.model, read_labelled(bundle, table)
    answer = model.predict(labelled.table, Question(level=level))
    level, columns, notices = answer.level, answer.columns, labelled.notices + answer.warnings
    by_method = {
        name: Outcomes(
            labelled.truth, columns["estimate"], columns[f"{name}_lower"], columns[f"{name}_upper"]
        )
        for name in answer.methods
    }
    outcomes, trained = by_method[answer.method], bundle.evaluation["dependence"]
    roles = _roles(outcomes.covered, labelled, trained)
    effect = min(design_effect(roles), len(labelled.truth))
    methods = {name: each.measure(level, effect) for name, each in by_method.items()}
    measured = methods[answer.method]
    healthy = Healthy.calibrated(model.calibration_rows, level, design_effect(trained))
    overall = healthy.test(measured["covered"], measured["rows"], OVERALL_ALARM, effect)
    clusters = _clusters(bundle, outcomes, columns["cluster"], level, effect)
    if seen := _share_seen(bundle, labelled):
        found = f"About {seen:.0%} of these rows were trained on, so they flatter the bundle"
        notices.append(Notice("rows_seen", f"{found}. Evaluate on rows that it has not seen."))
    if level != model.level:
        message = f"Clusters are tested only at the bundle's own level, {model.level:g}."
        notices.append(Notice("clusters_untested", message))
    result = conclude(level, measured, overall, "cluster", clusters, notices) | {
        "method": answer.method,
        "calibration_rows": model.calibration_rows,
        "design_effect": effect,
        "unfamiliar": int(columns["unfamiliar"].sum()),
        "methods": methods,
        "clusters": clusters,
    }
    return Judged(result, labelled.table, by_method, columns["cluster"])


def conclude(
    level: float,
    measured: dict[str, Any],
    overall: dict[str, Any],
    part: str,
    parts: list[dict[str, Any]],
    notices: list[Notice],
) -> dict[str, Any]:
    """What both kinds of bundle report. `parts` are the clusters or the steps, each with its own test."""
    weak = [str(each[part]) for each in parts if each["lost"]]
    if overall["lost"]:
        finding = "Coverage is lost."
    elif weak:
        more = f" and {len(weak) - 8} more" * (len(weak) > 8)
        finding = f"Coverage is lost in {part}{'s' * (len(weak) > 1)} {', '.join(weak[:8])}{more}."
    elif any(notice.code == "rows_seen" for notice in notices):
        finding = "Rows that were trained on cannot show that coverage holds."
    elif not overall["alarm_below"]:
        finding = "There are too few rows to tell."
    elif measured["coverage_high"] < level:
        finding = f"Coverage is under {percent(level)}, but no further than calibration's own noise explains."
    else:
        finding = "There is no sign of lost coverage."
    return {
        "level": level,
        "verdict": f"{finding} {verdict(level, measured)}",
        "finding": finding,
        **measured,
        **overall,
        "lost": overall["lost"] or bool(weak),
        "false_alarm_rate": FALSE_ALARM,
        "warnings": [asdict(notice) for notice in notices],
    }


def _share_seen(bundle: Bundle, labelled: Labelled) -> float:
    table, truth, model = labelled.table, labelled.truth, bundle.model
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
