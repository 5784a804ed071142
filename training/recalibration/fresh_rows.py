"""Reading and checking the rows that a table model is recalibrated on."""

from dataclasses import dataclass, replace

import numpy as np

from giveortake.errors import Notice, Refusal
from giveortake.formats.table import Table, quote
from giveortake.models.arrays import Floats, Ints
from giveortake.models.bundle.file import Bundle
from giveortake.models.conformal.ranks import rows_needed
from giveortake.models.conformal.segments import UNSEEN
from giveortake.models.evaluation.labelled import TruthReader, read_roles, role_columns
from giveortake.models.evaluation.outcomes import Outcomes
from giveortake.models.table.intervals.contract import RowEstimates
from giveortake.models.table.model import TableModel
from giveortake.training.recalibration.weighing import BRIEF_DAYS, MOST_SCORES
from giveortake.training.table.folds import FEWEST_ROWS


@dataclass(frozen=True)
class FreshRows:
    """In random order."""

    features: Floats
    truth: Floats
    rows: RowEstimates
    profiles: dict[str, Floats]  # by method
    segments: Ints
    labels: dict[str, Ints]  # by role

    @property
    def brief(self) -> bool:
        days = self.labels.get("short_period", self.labels.get("time"))
        return days is not None and len(np.unique(days)) < BRIEF_DAYS

    def outcomes(self, model: TableModel) -> Outcomes:
        """Under the recommended method of a model that differs only in its scores."""
        name = model.recommended
        bounds = model.bounds(name, self.rows, self.profiles[name], model.level, self.segments)
        return Outcomes(self.truth, self.rows.estimate, *bounds)


def read_fresh(bundle: Bundle, table: Table, allow_seen: bool) -> tuple[TableModel, FreshRows, list[Notice]]:
    """The model is the bundle's, without a floor that these rows disprove."""
    model = bundle.model_as(TableModel)
    reader = TruthReader(model.schema)
    table, truth = reader.read(table)
    notices = reader.finish()
    roles, unlabelled = read_roles(model.schema, table, *role_columns(bundle, model.schema))
    count, needed = len(truth), max(FEWEST_ROWS, rows_needed(model.level))
    if count < needed:
        found = f"Recalibrating at level {model.level:g} needs {needed:,} rows with true values"
        raise Refusal("too_few_rows", f"{found}, and there are {count:,}. Add rows.")
    encoded = model.schema.encode(table)
    if not allow_seen and (seen := model.seen.share_seen(encoded.matrix, truth)):
        found = f"About {seen:.0%} of these rows were trained on, which would make the intervals too narrow"
        raise Refusal("rows_seen", f"{found}. Give only newer rows, or pass --allow-seen.")
    notices += unlabelled + encoded.warnings
    model = _without_disproved_floor(model, truth, bundle.settings["floor"] is None, notices)
    segments = model.local.segments(table, notices) if model.local else np.full(count, UNSEEN)

    used = np.random.default_rng(bundle.settings["seed"]).permutation(count)[:MOST_SCORES]
    features = encoded.matrix[used]
    rows = model.regressor.rows(features)[0]
    profiles = {method.name: method.profile(rows) for method in model.intervals}
    labels = {role: codes[used] for role, codes in roles.items()}
    return model, FreshRows(features, truth[used], rows, profiles, segments[used], labels), notices


def _without_disproved_floor(
    model: TableModel, truth: Floats, automatic_floor: bool, notices: list[Notice]
) -> TableModel:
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
