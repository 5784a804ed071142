"""Recalibrating a table model."""

from dataclasses import replace

from giveortake.errors import Notice
from giveortake.formats.table import Table
from giveortake.models.bundle.file import Bundle
from giveortake.models.conformal.dependence import design_effect
from giveortake.models.evaluation.alarm import OVERALL_ALARM, PARTS_ALARM, Expectation, expected_errors
from giveortake.models.evaluation.outcomes import Outcomes
from giveortake.models.evaluation.stored import Recalibration
from giveortake.models.evaluation.table import RowDependence, check_clusters
from giveortake.models.evaluation.verdict import named_parts
from giveortake.models.table.fingerprints import Fingerprints
from giveortake.models.table.model import TableModel
from giveortake.training.recalibration.contract import Options, performance
from giveortake.training.recalibration.fresh_rows import FreshRows, read_fresh
from giveortake.training.recalibration.table_mixing import Mixer
from giveortake.training.recalibration.table_replacing import measure_anew, with_new_scores
from giveortake.training.table.sums.fit import HeldOutRows, with_sums

# Rows that were all given before keep this share of their worth, since a batch cannot be worth nothing.
LEAST_NEW = 1e-3


def recalibrate(bundle: Bundle, table: Table, options: Options) -> tuple[Bundle, list[Notice]]:
    old, fresh, notices = read_fresh(bundle, table, options.allow_seen)
    before = fresh.outcomes(bundle.model_as(TableModel))
    together = RowDependence.of(bundle, before, fresh.labels)
    worth = len(fresh.truth) / design_effect(together.coverage)
    given = Fingerprints.of(fresh.features, fresh.truth)
    if options.replace:
        model, weight, changed, moved = with_new_scores(old, fresh), 1.0, False, 1.0
        lost = _lost_clusters(bundle, model, fresh, together)
        evaluation = measure_anew(model, fresh, bundle, lost)
        notices += _still_lost(lost)
    else:
        if old.recalibrated_on:
            worth *= max(1 - _share_repeated(old.recalibrated_on, fresh, notices), LEAST_NEW)
            given = old.recalibrated_on.joined(given)
        mixer = Mixer(old, bundle.calibration_worth, fresh, worth)
        apart = old.local.clusters if old.local else []
        mixed = mixer.mix(apart)
        # Wider intervals for all rows do little for a cluster that alone has changed.
        lost = _lost_clusters(bundle, mixed.model, fresh, together)
        if not _lost_overall(bundle, before, together):
            lost += _lost_clusters(bundle, old, fresh, together)
        if set(lost) - set(apart):
            mixed = mixer.mix(sorted({*apart, *lost}))
        model, weight, changed, moved = mixed.model, mixed.weight, mixed.changed, mixed.moved
        evaluation = bundle.evaluation | {"calibration_worth": mixed.worth}
    after = fresh.outcomes(model)
    if moved > 0.5 or model.sum_errors is None:
        model = _with_new_sums(model, fresh, after, bundle.settings["group"], options.replace)
    record = Recalibration(
        rows=len(fresh.truth),
        worth=worth,
        old_worth=bundle.calibration_worth,
        weight=weight,
        replaced=options.replace,
        changed=changed,
        own_clusters=model.local.clusters if model.local else [],
        before=performance(before, old.level),
        after=performance(after, old.level),
    )
    # The estimates stay as they were, and so does what is known of their mean error.
    evaluation |= {"error_worth": expected_errors(bundle).worth, "recalibration": record}
    return Bundle(replace(model, recalibrated_on=given), bundle.settings, evaluation, bundle.id), notices


def _share_repeated(earlier: Fingerprints, fresh: FreshRows, notices: list[Notice]) -> float:
    if share := earlier.share_seen(fresh.features, fresh.truth):
        found = f"About {share:.0%} of these rows were in an earlier recalibration"
        notices.append(Notice("rows_repeated", f"{found}, so these count only as much as the rest."))
    return share


def _lost_overall(bundle: Bundle, outcomes: Outcomes, together: RowDependence) -> bool:
    expected = Expectation.of(bundle, bundle.model.level, bundle.calibration_worth).coverage
    covered, effect = outcomes.covered, design_effect(together.coverage)
    return expected.test(int(covered.sum()), len(covered), OVERALL_ALARM, effect).failed


def _lost_clusters(bundle: Bundle, model: TableModel, fresh: FreshRows, together: RowDependence) -> list[int]:
    """Those that fail `evaluate`'s test on the fresh rows, with this model's bounds."""
    outcomes, members = fresh.outcomes(model), fresh.rows.cluster
    clusters = check_clusters(
        replace(bundle, model=model), outcomes, members, model.level, together, PARTS_ALARM
    )
    return [each.cluster for each in clusters if each.lost]


def _still_lost(clusters: list[int]) -> list[Notice]:
    if not clusters:
        return []
    found = f"Coverage stays lost in {named_parts('cluster', clusters)}, as all rows share the new scores"
    return [Notice("clusters_lost", f"{found}. To mend that, leave out --replace.")]


def _with_new_sums(
    model: TableModel, fresh: FreshRows, after: Outcomes, group: str | None, replaced: bool
) -> TableModel:
    width = after.upper - after.lower
    rows = HeldOutRows(fresh.features, fresh.truth, after.estimate, width, fresh.labels.get("group"))
    old, model = model.sum_errors, with_sums(model, rows, group)
    if replaced or not (old and model.sum_errors and model.horizon):
        return model
    # A short stretch of time cannot show how periods differ, so that stays as training measured it.
    correlation = max(old.correlation, model.sum_errors.correlation)
    return replace(model, sum_errors=replace(model.sum_errors, times=old.times, correlation=correlation))
