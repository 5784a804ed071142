"""Evaluate a table model on rows with their true values: overall, by cluster and by segment."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from giveortake.errors import Notice
from giveortake.formats.names import bind, find_column
from giveortake.formats.reading import concatenate
from giveortake.formats.table import Table
from giveortake.models.arrays import Floats, Ints
from giveortake.models.bundle.file import Bundle
from giveortake.models.conformal.dependence import (
    FEWEST_PERIODS,
    DesignEffects,
    Role,
    Roles,
    at_least,
    dependence,
    design_effect,
    mean_peers,
)
from giveortake.models.conformal.segments import rows_by_code
from giveortake.models.evaluation.alarm import PARTS_ALARM, Expectation, Sample, conclude
from giveortake.models.evaluation.contract import Evaluated
from giveortake.models.evaluation.coverage import ExpectedCoverage
from giveortake.models.evaluation.labelled import TruthReader, read_roles, role_columns
from giveortake.models.evaluation.outcomes import Outcomes
from giveortake.models.evaluation.results import ClusterResult, TableEvaluation, fields_of
from giveortake.models.evaluation.segments import Segmentation, sample_segments
from giveortake.models.evaluation.stored import held_out_of
from giveortake.models.evaluation.verdict import named_parts, untested_parts
from giveortake.models.query import Query
from giveortake.models.table.intervals.local import cluster_part
from giveortake.models.table.model import TableModel

# At most this many rows of a batch are looked for among training's.
SEARCHED_ROWS = 30_000
# A correlation that training measured counts as this many more groups or periods.
TRAINED_DEGREES = 10


@dataclass(frozen=True)
class RowDependence:
    """Which rows belong together, and how alike their coverage and their errors are."""

    labels: dict[str, Ints]
    coverage: Roles
    errors: Roles
    count: int
    degrees: float

    @classmethod
    def of(cls, bundle: Bundle, outcomes: Outcomes, labels: dict[str, Ints]) -> "RowDependence":
        trained_errors = held_out_of(bundle).get("error_dependence", {})
        coverage = at_least(dependence(outcomes.covered, labels), held_out_of(bundle)["dependence"])
        errors = at_least(dependence(outcomes.errors, labels), trained_errors or coverage)
        declared = {
            role: codes for role, codes in labels.items() if role == "group" or bundle.settings["time"]
        }
        degrees = _units(declared) - 1 + (TRAINED_DEGREES if trained_errors else 0)
        return cls(labels, coverage, errors, len(outcomes.truth), degrees)

    def effects(self, rows: Ints) -> DesignEffects:
        """Of the rows at these indices."""
        peers = {role: found["company"] * len(rows) / self.count for role, found in self.errors.items()}
        peers |= {role: mean_peers(codes[rows]) for role, codes in self.labels.items()}

        def effect(roles: Roles) -> float:
            here = {role: Role(correlation=roles[role]["correlation"], company=peers[role]) for role in roles}
            return min(design_effect(here), float(len(rows)))

        return DesignEffects(effect(self.coverage), effect(self.errors), self.degrees)


def _units(labels: dict[str, Ints]) -> float:
    """The number of groups or of short periods, whichever are fewer."""
    roles = "group", "short_period" if "short_period" in labels else "time"
    return min((len(np.unique(labels[role])) for role in roles if role in labels), default=math.inf)


@dataclass(frozen=True)
class EvaluatedTable(Evaluated):
    result: TableEvaluation
    methods: dict[str, Outcomes]
    cluster: Ints
    labels: dict[str, Ints]

    def design_effect(self, values: Floats, rows: Ints) -> tuple[float, float]:
        labels = {role: codes[rows] for role, codes in self.labels.items()}
        units = min(_units(labels), len(rows))
        degrees = (units if units >= FEWEST_PERIODS else len(rows)) - 1
        return design_effect(dependence(values, labels)), degrees

    def shared_rows(self, other: Evaluated) -> tuple[Ints, Ints]:
        return np.arange(len(self.cluster)), np.arange(len(other.outcomes.truth))


def evaluate_table(
    bundle: Bundle, data: Table | Iterable[Table], level: float, by: Sequence[str]
) -> EvaluatedTable:
    model = bundle.model_as(TableModel)
    group, time = role_columns(bundle, model.schema)
    table, columns, notices = _score(model, data, level, by, [name for name in (group, time) if name])
    labels, unlabelled = read_roles(model.schema, table, group, time)
    methods = {
        name: Outcomes(*(columns[each] for each in ("truth", "estimate", f"{name}_lower", f"{name}_upper")))
        for name in model.methods
    }
    outcomes, cluster = methods[model.recommended], columns["cluster"].astype(np.int64)
    together = RowDependence.of(bundle, outcomes, labels)
    effects = together.effects(np.arange(len(cluster)))
    clusters = check_clusters(bundle, outcomes, cluster, level, together, PARTS_ALARM)
    segmentations = {name: Segmentation.read(table, find_column(table, name)) for name in by}
    exact = ExpectedCoverage.calibrated(
        model.calibration_rows, level, max(model.calibration_rows / bundle.calibration_worth, 1)
    )
    overall = conclude(
        replace(Expectation.of(bundle, level, bundle.calibration_worth), coverage=exact),
        Sample.of(outcomes, level, effects),
        sample_segments(outcomes, level, segmentations, together.effects),
        [*notices, *unlabelled, *untested_parts("cluster", level, model.level)],
        named_parts("cluster", [each.cluster for each in clusters if each.lost]),
    )
    result = TableEvaluation(
        **fields_of(overall),
        method=model.recommended,
        methods={name: each.measure(level, effects.coverage) for name, each in methods.items()},
        clusters=clusters,
        unfamiliar=int(columns["unfamiliar"].sum()),
    )
    return EvaluatedTable(result, table, outcomes, methods, cluster, labels)


def _score(
    model: TableModel, data: Table | Iterable[Table], level: float, by: Sequence[str], roles: list[str]
) -> tuple[Table, dict[str, Floats], list[Notice]]:
    """The rows with a true value, and their answers with a column "truth". Batches keep no features."""
    reader, tables, answers, seen = TruthReader(model.schema), [], [], 0.0
    notices: dict[tuple[str, str | None], Notice] = {}
    for batch in [data] if isinstance(data, Table) else data:
        table, truth = reader.read(batch)
        if not len(truth):
            continue
        kept = [*(find_column(table, name) for name in by), *bind(table, roles).values()]
        encoded = model.schema.encode(table, keep=tuple(kept))
        answer = model.predict(table, Query(level=level), encoded)
        answers.append(answer.columns | {"truth": truth})
        for notice in answer.warnings:
            notices.setdefault((notice.code, notice.column), notice)
        step = len(truth) // SEARCHED_ROWS + 1
        seen += len(truth) * model.seen.share_seen(encoded.matrix[::step], truth[::step])
        if not isinstance(data, Table):
            table = replace(table, columns={name: table.columns[name] for name in kept}, absent={})
        tables.append(table)
    found = [*reader.finish(), *notices.values()]
    if seen:
        share = f"About {seen / (reader.rows - reader.dropped):.0%} of these rows were trained on"
        advice = "Evaluate on rows that it has not seen."
        found.append(Notice("rows_seen", f"{share}, so they flatter the bundle. {advice}"))
    names = [name for name in answers[0] if name not in ("lower", "upper")]
    return (
        concatenate(tables),
        {name: np.concatenate([a.pop(name) for a in answers]) for name in names},
        found,
    )


def check_clusters(
    bundle: Bundle,
    outcomes: Outcomes,
    members: Ints,
    level: float,
    together: RowDependence,
    false_alarm: float,
) -> list[ClusterResult]:
    """The level is for all rows together, so a cluster answers to its own held-out coverage."""
    model, parts, clusters = bundle.model_as(TableModel), rows_by_code(members), []
    own_scores = model.local.parts if model.local else {}
    held_effect = design_effect(held_out_of(bundle)["dependence"])
    for rows in parts:
        cluster, own = int(members[rows[0]]), outcomes.take(rows).totals(level)
        held, coverage = held_out_of(bundle)["clusters"][cluster], own.covered / own.rows
        figures = cluster, own.rows, own.covered, coverage, own.width / own.rows
        if recalibrated := own_scores.get(cluster_part(cluster)):
            before, expected = level, ExpectedCoverage.around(level, recalibrated.rows / held_effect + 1)
        elif level == model.level and held["rows"]:
            before = held["covered"] / held["rows"]
            expected = ExpectedCoverage.measured(held["covered"], held["rows"], held_effect)
        else:
            clusters.append(ClusterResult(*figures))
            continue
        test = expected.test(own.covered, own.rows, false_alarm / len(parts), together.effects(rows).coverage)
        clusters.append(ClusterResult(*figures, before, test.p_value, test.failed and coverage < level))
    return clusters
