"""The options and answers of the routes that need a store."""

from datetime import UTC, datetime
from typing import Annotated, Any

from marshmallow import Schema, fields, validate
from msgspec import UNSET, Meta, Struct, UnsetType

from giveortake.errors import Notice
from giveortake.models.bundle.file import Bundle
from giveortake.models.evaluation.results import Figures
from giveortake.service.contract.answers import AppliedCorrection, ModelLabel
from giveortake.service.contract.examples import Body, labelled_rows
from giveortake.service.contract.requests import (
    MOST_SEGMENT_COLUMNS,
    PredictOptions,
    RowOptions,
    _Rows,
    about,
)


class Moment(fields.AwareDateTime):
    """A date, or a time in UTC unless it has an offset."""

    def __init__(self, **more: Any) -> None:
        super().__init__(default_timezone=UTC, **more)

    def _deserialize(self, value: Any, attr: str | None, data: Any, **kwargs: Any) -> datetime:
        # In a query string, the plus of an offset that was not escaped arrives as a space.
        if isinstance(value, str) and "T" in value:
            value = value.replace(" ", "+")
        return super()._deserialize(value, attr, data, **kwargs)


class OutcomeOptions(Schema):
    id = fields.String(**about("For a table: the name of the key column."))
    dates = RowOptions().fields["dates"]


class OutcomesRequest(OutcomeOptions, _Rows):
    pass


class _Since(Schema):
    since = Moment(**about("Only rows served from then on, such as 2027-03-01 or 2027-03-01T12:00:00Z."))


class ExportOptions(_Since):
    until = Moment(**about("Only rows served before then."))
    answers = fields.Boolean(**about("Add what was served, which a table to train on must not have."))
    raw_text = PredictOptions().fields["raw_text"]


class CoverageOptions(_Since):
    by = fields.List(
        fields.String(),
        validate=validate.Length(max=MOST_SEGMENT_COLUMNS),
        **about("Recorded columns, each of whose values is tested apart."),
    )
    period = fields.String(
        validate=validate.OneOf(["minute", "hour", "day", "week"]),
        **about("The periods of over_time. The default suits the span."),
    )


def example_outcomes(bundle: Bundle) -> Body:
    """Its rows have no true value, so that trying it out stores none."""
    rows = [row | {bundle.model.target: None} for row in labelled_rows(bundle)["instances"]]
    if bundle.kind == "forecast":
        return {"instances": rows}
    return {"id": "order", "instances": [{"order": "A-1001", bundle.model.target: None}]}


class OutcomesAnswer(Struct):
    """Each row is matched, unmatched or repeated."""

    model: ModelLabel
    matched: Annotated[int, Meta(description="First outcomes of rows that were served.")]
    unmatched: Annotated[
        int, Meta(description="Nothing was served for these. A forecaster still keeps them.")
    ]
    repeated: Annotated[int, Meta(description="These had an outcome already, and count once.")]
    corrected: Annotated[int, Meta(description="Those of the repeated whose new value replaced the old.")]
    warnings: list[Notice]


class PeriodFigures(Figures, frozen=True):
    """The rows that were served in one period."""

    start: datetime
    level: float


class BundleFigures(Figures, frozen=True):
    """The rows that one bundle served."""

    id: str


class PartFigures(Figures, frozen=True):
    """One cluster or one step, tested against its held-out coverage."""

    cluster: int | UnsetType = UNSET
    step: int | UnsetType = UNSET
    held_out_coverage: float | None = None
    p_value: float | None = None
    lost: bool = False


class Coverage(Struct, kw_only=True):
    """Of the bounds that were really served. With any outcome, it has all the keys of an evaluation too."""

    model: ModelLabel
    served: Annotated[int, Meta(description="Rows recorded, with or without an outcome.")]
    rows: Annotated[int, Meta(description="Rows with an outcome.")] = 0
    covered: int = 0
    coverage: float | None = None
    level: Annotated[float, Meta(description="The mean of the levels that were asked for.")]
    lost: bool = False
    finding: str = "No served row has an outcome yet."
    correction: AppliedCorrection | None
    period: str
    over_time: list[PeriodFigures]
    bundles: list[BundleFigures]
    clusters: list[PartFigures] | UnsetType = UNSET
    by_step: list[PartFigures] | UnsetType = UNSET
    warnings: list[Notice] = []
