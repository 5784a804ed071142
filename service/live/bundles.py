"""What the store needs to know of a bundle, of either kind."""

from giveortake.models.bundle.file import Bundle
from giveortake.models.conformal.dependence import design_effect
from giveortake.models.correction.correction import Correction
from giveortake.models.forecast.model import Forecaster
from giveortake.models.inputs.contract import InputColumn
from giveortake.models.table.model import TableModel
from giveortake.service.contract.answers import AppliedCorrection


def recorded_columns(bundle: Bundle) -> dict[str, InputColumn | None]:
    """By name, with the model's column where it has one. A column that it has no use for is never recorded.

    A table's are its features, and the columns that training gave a role, such as its group or weight.
    A forecast's are its series and time.
    """
    if isinstance(bundle.model, Forecaster):
        return dict.fromkeys((*bundle.model.schema.series, bundle.model.schema.time))
    schema = bundle.model_as(TableModel).schema
    roles = (value for name, value in bundle.settings.items() if name != "target" and isinstance(value, str))
    features: dict[str, InputColumn | None] = {column.name: column for column in schema.columns}
    return features | {name: None for name in roles if name in schema.unused and name not in features}


def held_out_design_effect(bundle: Bundle) -> float:
    """How many of training's held-out rows were worth one independent row."""
    held_out = bundle.evaluation
    return float(held_out.get("design_effect") or design_effect(held_out.get("dependence", {})))


def described(correction: Correction | None) -> AppliedCorrection | None:
    if correction is None:
        return None
    return AppliedCorrection(
        round(correction.shift, 3) + 0.0, round(correction.stretch, 3), correction.outcomes
    )
