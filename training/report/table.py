"""The report on a table model, after training or after an evaluation."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from giveortake.formats.table import Table, quote
from giveortake.models.arrays import Floats, Ints
from giveortake.models.bundle.file import Bundle
from giveortake.models.conformal.dependence import design_effect
from giveortake.models.conformal.ranks import rows_needed
from giveortake.models.evaluation.outcomes import Outcomes
from giveortake.models.evaluation.table import EvaluatedTable
from giveortake.models.evaluation.verdict import held_out_finding, rounded
from giveortake.models.table.encoder import SOURCE
from giveortake.models.table.model import TableModel
from giveortake.training.report import table_charts
from giveortake.training.report.importance import Influence, influences
from giveortake.training.report.page import Finding, short, write_page
from giveortake.training.report.slices import Cut, Slice, flag_weak
from giveortake.training.report.values import Values, traits
from giveortake.training.table.evaluation import CURVE_LEVELS

if TYPE_CHECKING:
    from giveortake.training.table.train import TrainedTable

MOST_ROWS, MOST_CELLS, DRAWN_ROWS = 20_000, 1_500_000, 120
# Columns that are searched for weak slices, that are always shown, and that are shown at most.
SEARCHED_COLUMNS, USUAL_COLUMNS, SHOWN_COLUMNS = 60, 5, 11
SHOWN_CLUSTERS = 64
# A leak: one column moves the estimate this many times more than the next, and little error is left.
LEAK_LEAD, LEAK_ERROR = 4.0, 0.15


def write_training_report(path: Path, trained: "TrainedTable", table: Table) -> None:
    bundle, tested = trained.bundle, trained.tested
    level, effect = bundle.model.level, design_effect(bundle.evaluation["dependence"])
    outcomes = {name: Outcomes(tested.truth, tested.estimate, *ends) for name, ends in tested.bounds.items()}
    methods = {name: each.measure(level, effect) for name, each in outcomes.items()}
    measured = methods[bundle.model_as(TableModel).recommended]
    result = measured.to_dict() | {
        "level": level,
        "finding": held_out_finding(level, measured),
        "design_effect": effect,
        "methods": methods,
        "clusters": bundle.evaluation["clusters"],
        "warnings": [asdict(notice) for notice in trained.notices],
    }
    sample = _sample(bundle.model_as(TableModel), len(tested.truth))
    features = bundle.model_as(TableModel).schema.encode(table.take(tested.rows[sample])).matrix
    curves = bundle.evaluation["by_level"]
    _write(
        path,
        bundle,
        result,
        features,
        _taken(outcomes, sample),
        tested.cluster[sample],
        curves,
        len(tested.truth) / effect,
    )


def write_evaluation_report(path: Path, bundle: Bundle, evaluated: EvaluatedTable) -> None:
    model, sample = bundle.model_as(TableModel), _sample(bundle.model_as(TableModel), len(evaluated.cluster))
    features, outcomes = (
        model.schema.encode(evaluated.table.take(sample)).matrix,
        _taken(evaluated.methods, sample),
    )
    curves = _curves(model, features, outcomes[model.recommended].truth)
    # Chance has a part in the calibration as well as in these rows.
    worth = 1 / (1 / len(sample) + 1 / model.calibration_rows) / evaluated.result.design_effect
    _write(
        path, bundle, evaluated.result.to_dict(), features, outcomes, evaluated.cluster[sample], curves, worth
    )


def _write(
    path: Path,
    bundle: Bundle,
    result: dict[str, Any],
    features: Floats,
    outcomes: dict[str, Outcomes],
    members: Ints,
    curves: dict[str, list[dict[str, float]]],
    worth: float,
) -> None:
    """`result` is of all the rows; the arrays are of a sample in random order. The `curves` rest on `worth`
    independent rows."""
    model, level, effect = bundle.model_as(TableModel), result["level"], result["design_effect"]
    chosen, moved = outcomes[model.recommended], influences(model, features, level)
    # A sample has fewer rows of each group, so they are less alike.
    sampled_effect = 1 + (effect - 1) * len(features) / result["rows"]
    columns = _columns(model, features, moved)
    cuts = [Cut.by(each, chosen, sampled_effect) for each in (Values("estimate", chosen.estimate), *columns)]
    clusters = _clusters(model, result, features, columns[:USUAL_COLUMNS], chosen.estimate, members)
    findings = _leak(model, moved, chosen) + flag_weak([*cuts, clusters], level, result["coverage"])
    shown_cuts = [cut for at, cut in enumerate(cuts) if at <= USUAL_COLUMNS or cut.weak][: SHOWN_COLUMNS + 1]
    notable = sorted(clusters.slices, key=lambda each: (not each.flag, -each.rows))[:SHOWN_CLUSTERS]
    write_page(
        path,
        bundle,
        result,
        findings=findings,
        sampled=len(features),
        cuts=shown_cuts,
        clusters=notable,
        influences=[(short(each.column), each) for each in moved],
        charts=_charts(model, outcomes, curves, worth, bundle.evaluation["cluster_search"]),
    )


def _sample(model: TableModel, rows: int) -> Ints:
    most = min(MOST_ROWS, max(MOST_CELLS // len(model.schema.features), DRAWN_ROWS))
    return np.random.default_rng(0).choice(rows, min(rows, most), replace=False)


def _taken(outcomes: dict[str, Outcomes], rows: Ints) -> dict[str, Outcomes]:
    return {name: each.take(rows) for name, each in outcomes.items()}


def _curves(model: TableModel, features: Floats, truth: Floats) -> dict[str, list[dict[str, float]]]:
    rows, curves = model.regressor.rows(features)[0], {}
    levels = [
        level for level in CURVE_LEVELS if rows_needed(level) <= min(model.calibration_rows, len(truth) / 2)
    ]
    for method in model.intervals:
        profile = method.profile(rows)
        each = (Outcomes(truth, rows.estimate, *method.bounds(rows, profile, level)) for level in levels)
        points = zip(levels, each, strict=True)
        curves[method.name] = [{"level": level, "coverage": own.covered.mean()} for level, own in points]
    return curves


def _columns(model: TableModel, features: Floats, moved: list[Influence]) -> list[Values]:
    """Each column's first feature: the two strongest categories, then by influence."""
    schema, strength = model.schema, {each.column: each.estimate + each.width for each in moved}
    first = {feature.column: at for at, feature in reversed(list(enumerate(schema.features)))}
    first.pop(schema.required or "", None)  # the user's own prediction is the estimate again
    ranked = sorted(first, key=lambda name: (-strength.get(name, 0), not schema.features[first[name]].levels))
    categories = [name for name in ranked if schema.features[first[name]].levels]
    names = dict.fromkeys([*categories[:2], *ranked[:USUAL_COLUMNS], *categories, *ranked])
    return [Values.of(schema, features, first[name]) for name in list(names)[:SEARCHED_COLUMNS]]


def _clusters(
    model: TableModel,
    result: dict[str, Any],
    features: Floats,
    strong: list[Values],
    estimate: Floats,
    members: Ints,
) -> Cut:
    regressor = model.regressor
    inputs = regressor.clusters.columns - regressor.committee.weighing.signals
    sources = np.unique(regressor.encoder.plan[inputs[inputs >= 0], SOURCE])[:SEARCHED_COLUMNS]
    coordinates = [Values.of(model.schema, features, at) for at in sources if at or not model.schema.required]
    candidates, slices = list({each.name: each for each in (*strong, *coordinates)}.values()), []
    described = sorted(result["clusters"], key=lambda entry: (not entry.get("lost"), -entry["rows"]))
    for at, entry in enumerate(entry for entry in described if entry["rows"]):
        own = np.flatnonzero(members == entry["cluster"])
        extra = {
            "number": entry["cluster"],
            "traits": traits(candidates, own) if at < SHOWN_CLUSTERS else [],
            "estimate": Values("", estimate).trait(own)[1] if len(own) else "",
            "held_out": entry.get("held_out_coverage"),
        }
        counts = entry["rows"], entry["covered"], entry["width"], result["design_effect"]
        slices.append(Slice(str(entry["cluster"]), *counts, "lost" if entry.get("lost") else "", extra))
    return Cut("cluster", slices)


def _leak(model: TableModel, moved: list[Influence], chosen: Outcomes) -> list[Finding]:
    if len(moved) < 2 or not model.regressor.committee.members:
        return []
    error = float(np.mean(np.abs(chosen.truth - chosen.estimate)))
    if moved[0].estimate <= max(LEAK_LEAD * moved[1].estimate, error / LEAK_ERROR):
        return []
    name = quote(moved[0].column)
    text = (
        f"Shuffling it moves the estimate by {rounded(moved[0].estimate)}, and the mean error is only "
        f"{rounded(error)}. If it is not known when you ask, it is a leak: train with --ignore {name}."
    )
    return [Finding(f"{name} nearly gives the answer alone", text, "features")]


def _charts(
    model: TableModel,
    outcomes: dict[str, Outcomes],
    curves: dict[str, list[dict[str, float]]],
    worth: float,
    trials: list[dict[str, Any]],
) -> dict[str, Any]:
    drawn = _taken(outcomes, np.argsort(outcomes[model.recommended].estimate[:DRAWN_ROWS]))
    chosen, curve = drawn[model.recommended], curves[model.recommended]
    ends = [end - each.estimate for each in drawn.values() for end in (each.lower, each.upper)]
    low, high = np.quantile(ends, [0.01, 0.99])
    margin = 0.25 * (high - low) or 1.0
    return {
        "drawn": len(chosen.truth),
        "bands": table_charts.bands(chosen),
        "errors": {
            name: table_charts.errors(each, (low - margin, high + margin)) for name, each in drawn.items()
        },
        "levels": len(curve) > 1 and table_charts.levels({model.recommended: curve} | curves, worth),
        "cluster_counts": len(trials) > 1 and table_charts.cluster_counts(trials),
    }
