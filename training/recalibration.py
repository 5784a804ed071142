"""New conformal scores from fresh rows. Nothing is refitted, and the evaluation is measured anew."""

from dataclasses import replace
from typing import Any

import numpy as np

from giveortake.errors import Notice, Refusal
from giveortake.formats.table import Table, quote
from giveortake.models.arrays import Floats, Ints
from giveortake.models.bundle.file import Bundle
from giveortake.models.conformal.dependence import dependence
from giveortake.models.conformal.ranks import rows_needed
from giveortake.models.evaluation.labelled import TruthReader, read_roles
from giveortake.models.evaluation.scores import wilson
from giveortake.models.evaluation.verdict import SHORTFALL, percent
from giveortake.models.table.intervals.symmetric import SymmetricMethod
from giveortake.models.table.model import TableModel
from giveortake.training.table.evaluation import Examiner, HeldOutDependence, cluster_coverage
from giveortake.training.table.folds import FEWEST_ROWS, MOST_HELD_OUT, make_folds
from giveortake.training.table.held_out import HeldOut
from giveortake.training.table.sums.fit import HeldOutRows, with_sums


def recalibrate(bundle: Bundle, table: Table, allow_seen: bool = False) -> tuple[Bundle, list[Notice]]:
    new, notices = _table(bundle, table, allow_seen) if bundle.kind == "table" else _forecast(bundle, table)
    level, worth = new.model.level, max(new.calibration_worth, 1)
    low, high = wilson(level * worth, worth)
    if level - low > SHORTFALL:
        found = f"On so few rows, the true coverage may lie from {low:.0%} to {high:.0%}"
        notices.append(Notice("few_rows", f"{found}. More rows would bring it nearer {percent(level)}."))
    return new, notices


def _forecast(bundle: Bundle, table: Table) -> tuple[Bundle, list[Notice]]:
    from giveortake.training.forecast.train import (
        recalibrate_forecast,  # It loads much that a table never needs.
    )

    trained, level = recalibrate_forecast(bundle, table), bundle.model.level
    if (worth := trained.bundle.calibration_worth) < rows_needed(level):
        found = f"These values amount to {int(worth)} independent forecasts"
        advice = "Give more, or run train-forecast on the whole history."
        raise Refusal("too_few_rows", f"{found}, and level {level:g} needs {rows_needed(level)}. {advice}")
    return trained.bundle, trained.notices


def _table(bundle: Bundle, table: Table, allow_seen: bool) -> tuple[Bundle, list[Notice]]:
    model = bundle.model_as(TableModel)
    reader = TruthReader(model.schema)
    table, all_truth = reader.read(table)
    notices = reader.finish()
    roles, unlabelled = read_roles(model.schema, table, bundle.settings["group"], bundle.settings["time"])
    count, needed = len(all_truth), max(FEWEST_ROWS, rows_needed(model.level))
    if count < needed:
        found = f"Recalibrating at level {model.level:g} needs {needed:,} rows with true values"
        raise Refusal("too_few_rows", f"{found}, and there are {count:,}. Add rows.")
    encoded = model.schema.encode(table)
    if not allow_seen and (seen := model.seen.share_seen(encoded.matrix, all_truth)):
        found = f"About {seen:.0%} of these rows were trained on, which would make the intervals too narrow"
        raise Refusal("rows_seen", f"{found}. Give only newer rows, or pass --allow-seen.")
    notices += unlabelled + encoded.warnings
    model = _admitting(model, all_truth, bundle.settings["floor"] is None, notices)

    used = np.random.default_rng(bundle.settings["seed"]).permutation(count)[:MOST_HELD_OUT]
    features, truth = encoded.matrix[used], all_truth[used]
    labels = {role: codes[used] for role, codes in roles.items()}
    model = model.recalibrated(features, truth)
    estimate, width = model.estimates_and_widths(features, model.level, model.recommended).T
    fresh = HeldOutRows(features, truth, estimate, width, labels.get("group"))
    model = with_sums(model, fresh, bundle.settings["group"])
    evaluation = _measure(model, features, truth, labels, bundle.evaluation)
    # A band states its slack as a share of the mean error, which is now that of these rows.
    error = evaluation["mae"]
    bands = (replace(m, mean_error=error) if isinstance(m, SymmetricMethod) else m for m in model.intervals)
    model = replace(model, intervals=tuple(bands))
    return Bundle(model, bundle.settings, evaluation, bundle.id), notices


def _admitting(model: TableModel, truth: Floats, automatic_floor: bool, notices: list[Notice]) -> TableModel:
    """A floor that training only inferred gives way to true values below it. The user's own limits stay."""
    smearing, name = model.regressor.smearing, model.schema.target
    if automatic_floor and truth.min() < smearing.floor:
        found = f"{quote(name)} was never negative in training, and now goes down to {truth.min():.6g}"
        notices.append(
            Notice("floor_removed", f"{found}. Estimates and bounds may now be negative too.", name)
        )
        smearing = replace(smearing, floor=-np.inf)
        intervals = tuple(replace(method, floor=-np.inf) for method in model.intervals)
        model = replace(model, regressor=replace(model.regressor, smearing=smearing), intervals=intervals)
    if beyond := np.count_nonzero((truth < smearing.floor) | (truth > smearing.cap)):
        found = f"{beyond:,} values of {quote(name)} lie outside the bundle's floor and cap"
        advice = "where no interval can cover them. Train again to change those."
        notices.append(Notice("outside_limits", f"{found}, {advice}", name))
    return model


def _measure(
    model: TableModel, features: Floats, truth: Floats, labels: dict[str, Ints], old: dict[str, Any]
) -> dict[str, Any]:
    """As in training, each fold is judged by bounds from the other folds' scores."""
    groups = labels.get("group")
    if groups is not None and len(np.unique(groups)) < 4:
        found = f"The bundle is for new groups, and these rows have only {len(np.unique(groups))}"
        raise Refusal("too_few_groups", f"{found}. Give rows of at least 4 groups.")
    regressor, folds = model.regressor, make_folds(len(truth), groups, None, fast=True)
    rows, smearing = regressor.rows(features)[0], regressor.smearing
    signals = regressor.committee.weighing.signals
    held = HeldOut(rows, truth, folds, smearing.warp, signals, smearing.floor, smearing.cap)
    examiner = Examiner(
        held,
        [(m, m.profile(rows)) for m in model.intervals],
        np.arange(len(truth)),
        model.level,
        np.full(len(truth), -1),
    )
    tested = examiner.tested
    lower, upper = examiner.bounds(model.recommended, model.level)
    covered, errors = (lower <= examiner.truth) & (examiner.truth <= upper), (truth - rows.estimate)[tested]

    def cluster(entry: dict[str, Any]) -> dict[str, Any]:
        own = rows.cluster[tested] == entry["cluster"]
        return entry | {
            "mean_error": float(np.abs(errors[own]).mean()) if own.any() else None,
            **cluster_coverage(own, covered, upper - lower),
        }

    known = {role: codes[tested] for role, codes in labels.items() if codes is not None}
    together = HeldOutDependence(
        held_out_by=["row" if groups is None else "group"],
        dependence=old["dependence"] | dependence(covered, known),
        error_dependence=old.get("error_dependence", {}) | dependence(errors, known),
    )
    return old | {
        "recalibrated_on": len(truth),
        **examiner.figures(model.level, together),
        "clusters": [cluster(entry) for entry in old["clusters"]],
        **together,
    }
