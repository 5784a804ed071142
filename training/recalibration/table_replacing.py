"""A table model with the scores of fresh rows alone, which is split conformal prediction."""

from dataclasses import replace
from typing import Any

import numpy as np

from giveortake.errors import Refusal
from giveortake.models.bundle.file import Bundle
from giveortake.models.conformal.dependence import at_least, dependence
from giveortake.models.evaluation.stored import HeldOutDependence
from giveortake.models.table.intervals.local import LocalCalibration
from giveortake.models.table.model import TableModel
from giveortake.training.recalibration.fresh_rows import FreshRows
from giveortake.training.table.evaluation import (
    Examiner,
    cluster_coverage,
    describe_segments,
)
from giveortake.training.table.folds import make_folds
from giveortake.training.table.held_out import HeldOut
from giveortake.training.table.intervals.local import scores_by_part, weigh_parts


def with_new_scores(model: TableModel, fresh: FreshRows) -> TableModel:
    methods, scores = [], {}
    for old in model.intervals:
        seen = fresh.rows, fresh.profiles[old.name], fresh.truth
        methods.append(method := old.towards(*seen, 1.0).calibrated(*seen))
        scores[old.name] = method.score(*seen)
    local = None
    if model.local and model.local.rule:
        pooled = {m.name: m.scores for m in methods}
        parts = weigh_parts(scores_by_part(scores, fresh.segments), pooled, model.level)
        local = LocalCalibration(model.local.rule, parts)
    return replace(model, intervals=tuple(methods), local=local, batches=())


def measure_anew(model: TableModel, fresh: FreshRows, old: Bundle, lost: list[int]) -> dict[str, Any]:
    """As in training, each fold is judged by bounds from the other folds' scores.

    The `lost` clusters keep their old figures, which `evaluate` holds them to.
    """
    groups, count, rows = fresh.labels.get("group"), len(fresh.truth), fresh.rows
    if groups is not None and len(np.unique(groups)) < 4:
        found = f"The bundle is for new groups, and these rows have only {len(np.unique(groups))}"
        raise Refusal("too_few_groups", f"{found}. Give rows of at least 4 groups.")
    smearing, signals = model.regressor.smearing, model.regressor.committee.weighing.signals
    folds = make_folds(count, groups, None, fast=True)
    held = HeldOut(rows, fresh.truth, folds, smearing.warp, signals, smearing.floor, smearing.cap)
    fitted = [(method, fresh.profiles[method.name]) for method in model.intervals]
    examiner = Examiner(held, fitted, np.arange(count), model.level, fresh.segments)
    tested, outcomes = examiner.tested, examiner.outcomes(model.recommended)

    def cluster(entry: dict[str, Any]) -> dict[str, Any]:
        own = rows.cluster[tested] == entry["cluster"]
        return entry | {
            "mean_error": float(np.abs(outcomes.errors[own]).mean()) if own.any() else None,
            **cluster_coverage(own, outcomes.covered, outcomes.upper - outcomes.lower),
        }

    labels, trained = {role: codes[tested] for role, codes in fresh.labels.items()}, old.evaluation
    together = HeldOutDependence(
        held_out_by=["row" if groups is None else "group"],
        dependence=at_least(dependence(outcomes.covered, labels), trained["dependence"]),
        error_dependence=at_least(dependence(outcomes.errors, labels), trained.get("error_dependence", {})),
    )
    return {name: value for name, value in trained.items() if name != "calibration_worth"} | {
        "recalibrated_on": count,
        **examiner.figures(model.level, together),
        "clusters": [entry if entry["cluster"] in lost else cluster(entry) for entry in trained["clusters"]],
        **describe_segments(model.local.rule if model.local else None, fresh.segments[tested], outcomes),
        **together,
    }
