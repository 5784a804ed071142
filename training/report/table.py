"""The report on a table model, after training or after an evaluation."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from giveortake.formats.table import Table, quote
from giveortake.models.arrays import Floats, Ints
from giveortake.models.bundle.file import Bundle
from giveortake.models.conformal.dependence import design_effect
from giveortake.models.conformal.ranks import rows_needed
from giveortake.models.evaluation.outcomes import Outcomes
from giveortake.models.evaluation.results import ClusterResult, Figures
from giveortake.models.evaluation.segments import Segmentation
from giveortake.models.evaluation.stored import held_out_of
from giveortake.models.evaluation.table import EvaluatedTable
from giveortake.models.evaluation.verdict import rounded
from giveortake.models.table.model import TableModel
from giveortake.training.report import table_charts
from giveortake.training.report.clusters import calendar_values, cluster_cut, describe_clusters
from giveortake.training.report.effects import effect_of
from giveortake.training.report.importance import Influence, influences
from giveortake.training.report.page import Finding, Overall, write_page
from giveortake.training.report.slices import (
    MISSING,
    Cut,
    Slicer,
    evaluated_segments,
    largest_first,
    segment_cut,
)
from giveortake.training.report.values import Values
from giveortake.training.report.weak_spots import flag_weak, name_weak, name_widest
from giveortake.training.table.evaluation import CURVE_LEVELS

if TYPE_CHECKING:
    from giveortake.training.table.train import TrainedTable

MOST_ROWS, MOST_CELLS = 20_000, 1_500_000
# Columns that are searched for weak slices, that are always shown, and that are shown at most.
SEARCHED_COLUMNS, MAIN_COLUMNS, SHOWN_COLUMNS = 60, 6, 14
# A column is not a main one if it moves the answers by less than this share of what the strongest does.
FAINT = 0.03
# A leak: one column moves the estimate this many times more than the next, and little error is left.
LEAK_LEAD, LEAK_ERROR = 4.0, 0.15


@dataclass(frozen=True)
class Measured:
    """The rows that a report is about. `features` are of the `sample` of them, which is in random order."""

    overall: Overall
    methods: dict[str, Figures]
    outcomes: dict[str, Outcomes]  # by method
    error_effect: float  # the design effect of the mean error
    members: Ints  # each row's cluster
    sample: Ints
    features: Floats


def write_training_report(
    path: Path, trained: "TrainedTable", table: Table, source: Path | None = None
) -> None:
    bundle, held_out = trained.bundle, trained.tested
    model, effect = bundle.model_as(TableModel), design_effect(held_out_of(bundle)["dependence"])
    outcomes = {
        name: Outcomes(held_out.truth, held_out.estimate, *ends) for name, ends in held_out.bounds.items()
    }
    methods = {name: each.measure(model.level, effect) for name, each in outcomes.items()}
    overall = Overall(model.level, methods[model.recommended], effect, trained.notices, source)
    sample = _sample(model, len(held_out.truth))
    features = model.schema.encode(table.take(held_out.rows[sample])).matrix
    error_effect = max(effect, design_effect(held_out_of(bundle).get("error_dependence", {})))
    measured = Measured(overall, methods, outcomes, error_effect, held_out.cluster, sample, features)

    segments = []
    if model.local and model.local.rule:
        column = model.local.rule.column
        segmentation = Segmentation.read(table, column).take(held_out.rows)
        present, codes = np.unique(segmentation.codes, return_inverse=True)
        labels = [segmentation.values[code] or MISSING for code in present]
        slicer = Slicer(outcomes[model.recommended], model.level, effect, error_effect)
        segments = [segment_cut(column, slicer.slices(codes, labels))]
    by_level = {
        name: {point["level"]: point["coverage"] for point in points}
        for name, points in held_out_of(bundle)["by_level"].items()
    }
    curves = table_charts.Curves(by_level, len(held_out.truth) / effect)
    _write(path, bundle, measured, segments, curves)


def write_evaluation_report(
    path: Path, bundle: Bundle, evaluated: EvaluatedTable, source: Path | None = None
) -> None:
    model, result, chosen = bundle.model_as(TableModel), evaluated.result, evaluated.outcomes
    sample = _sample(model, result.rows)
    sampled = evaluated.table.take(sample)
    features = model.schema.encode(sampled).matrix
    segments = model.local.segments(sampled, []) if model.local else None
    error_effect = evaluated.design_effect(chosen.errors, np.arange(result.rows))[0]
    overall = Overall.evaluated(result, source)
    measured = Measured(
        overall, result.methods, evaluated.methods, error_effect, evaluated.cluster, sample, features
    )
    # Chance has a part in the calibration as well as in these rows.
    worth = 1 / (1 / len(sample) + 1 / model.calibration_rows) / result.design_effect
    curves = table_charts.Curves(_coverage_by_level(model, features, segments, chosen.truth[sample]), worth)
    _write(path, bundle, measured, evaluated_segments(result), curves, result.clusters)


def _write(
    path: Path,
    bundle: Bundle,
    measured: Measured,
    segments: list[Cut],
    curves: table_charts.Curves,
    tested_clusters: Sequence[ClusterResult] = (),
) -> None:
    model, overall, features = bundle.model_as(TableModel), measured.overall, measured.features
    level, chosen = overall.level, measured.outcomes[model.recommended]
    sampled, moved = chosen.take(measured.sample), influences(model, features, level)
    main, others = _columns(model, features, moved)
    by_estimate, *cuts = _cuts(measured, sampled, [Values("the estimate", sampled.estimate), *main, *others])
    slicer = Slicer(chosen, level, overall.design_effect, measured.error_effect)
    clusters = cluster_cut(slicer, measured.members, {each.cluster for each in tested_clusters if each.lost})
    cuts = [cut for cut in cuts if cut.name not in {segment.name for segment in segments}]
    # An evaluation has tested its segments itself.
    flag_weak([by_estimate, *cuts, clusters, *([] if overall.evaluation else segments)])
    candidates = [*main, *others, *calendar_values(model, features, main + others)]
    describe_clusters(clusters, candidates, sampled.estimate, measured.members[measured.sample])

    weak = name_weak([*segments, by_estimate, *cuts, clusters], level, "rows")
    usual = [cut for cut in cuts if cut.name in {each.name for each in main}]
    widest = name_widest([*segments, *usual], measured.methods[model.recommended].width)
    linked = [cut for cut in cuts if any(each.anchor for each in cut.slices)]
    shown = list(dict.fromkeys([*linked, *usual, *(cut for cut in cuts if cut.flagged)]))[:SHOWN_COLUMNS]
    write_page(
        path,
        bundle,
        overall,
        warnings=_leak(model, moved, chosen),
        weak=weak,
        remarks=widest,
        naive_rmse=float(chosen.truth.std()),
        methods=measured.methods,
        sampled=len(features),
        segments=segments,
        cuts=[*shown, by_estimate],
        clusters=clusters,
        covered_before={str(each.cluster): each.held_out_coverage for each in tested_clusters},
        influences=moved,
        effects=[effect_of(model, features, each, level) for each in main],
        charts=table_charts.draw_all(
            {name: each.take(measured.sample) for name, each in measured.outcomes.items()},
            model.recommended,
            curves,
            held_out_of(bundle)["cluster_search"],
        ),
    )


def _sample(model: TableModel, rows: int) -> Ints:
    most = min(MOST_ROWS, max(MOST_CELLS // len(model.schema.features), table_charts.DRAWN_ROWS))
    return np.random.default_rng(0).choice(rows, min(rows, most), replace=False)


def _coverage_by_level(
    model: TableModel, features: Floats, segments: Ints | None, truth: Floats
) -> dict[str, table_charts.Curve]:
    rows, curves = model.regressor.rows(features)[0], {}
    most_needed = min(model.calibration_rows, len(truth) / 2)
    levels = [level for level in CURVE_LEVELS if rows_needed(level) <= most_needed]
    for method in model.intervals:
        profile = method.profile(rows)
        bounds = {level: model.bounds(method.name, rows, profile, level, segments) for level in levels}
        curves[method.name] = {
            level: float(Outcomes(truth, rows.estimate, *ends).covered.mean())
            for level, ends in bounds.items()
        }
    return curves


def _columns(
    model: TableModel, features: Floats, moved: list[Influence]
) -> tuple[list[Values], list[Values]]:
    """The main columns, and the others that are searched for weak slices. The strongest come first."""
    schema = model.schema
    # The user's own prediction is the estimate again.
    strength = {each.column: each.estimate + each.width for each in moved if each.column != schema.required}
    names = [column.name for column in schema.columns if column.name != schema.required]
    ranked = sorted(names, key=lambda name: -strength.get(name, 0))[:SEARCHED_COLUMNS]
    faint = FAINT * max(strength.values(), default=0)
    count = sum(strength.get(name, 0) > faint for name in ranked[:MAIN_COLUMNS])
    values = Values.of_columns(schema, features, ranked)
    return values[:count], values[count:]


def _cuts(measured: Measured, sampled: Outcomes, columns: list[Values]) -> list[Cut]:
    # A sample has fewer rows of each group, so they are less alike.
    share = len(measured.sample) / len(measured.members)
    effects = (1 + (effect - 1) * share for effect in (measured.overall.design_effect, measured.error_effect))
    slicer = Slicer(sampled, measured.overall.level, *effects)
    return [
        Cut(each.name, slicer.slices(*each.cut()), largest_first if each.labels else None) for each in columns
    ]


def _leak(model: TableModel, moved: list[Influence], chosen: Outcomes) -> list[Finding]:
    if len(moved) < 2 or not model.regressor.committee.members:
        return []
    error = float(np.mean(np.abs(chosen.errors)))
    if moved[0].estimate <= max(LEAK_LEAD * moved[1].estimate, error / LEAK_ERROR):
        return []
    name = quote(moved[0].column)
    text = (
        f"Shuffling it moves the estimate by {rounded(moved[0].estimate)}, and the mean error is only "
        f"{rounded(error)}. If it is not known when you ask, it is a leak: train again without it."
    )
    return [Finding(f"{name} nearly gives the answer alone", text, "features")]
