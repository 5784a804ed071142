"""The shape of each JSON answer. The routes build these structs, and the OpenAPI schemas come from them."""

from typing import Annotated, Any

from msgspec import UNSET, Meta, Struct, UnsetType, to_builtins

from giveortake.errors import Notice
from giveortake.models.evaluation.results import Comparison, ForecastEvaluation, TableEvaluation

ModelName = Annotated[str, Meta(description="The stem of the bundle's file.")]
ModelId = Annotated[str, Meta(description="Changes whenever the bundle does.")]
Kind = Annotated[str, Meta(extra_json_schema={"enum": ["table", "forecast"]})]
FlatRows = Annotated[list[dict[str, Any]], Meta(description="The flat form, one object a row.")]
FlatColumns = Annotated[dict[str, list[Any]], Meta(description="The flat form, one list a column.")]


def with_more_keys(answer: Struct, more: dict[str, Any]) -> dict[str, Any]:
    """For the answers whose further keys depend on the model or the request."""
    known: dict[str, Any] = to_builtins(answer, enc_hook=str)
    return known | {name: value for name, value in more.items() if name not in known}


class ModelLabel(Struct):
    """The model that answered."""

    name: ModelName
    id: ModelId


class AppliedCorrection(Struct):
    """How outcomes have changed this answer from the bundle's own."""

    shift: Annotated[float, Meta(description="In standard deviations of a typical row's error.")]
    stretch: Annotated[float, Meta(description="The factor on the width.")]
    outcomes: Annotated[int, Meta(description="How many it was learned from.")]

    def as_text(self) -> str:
        return f"shift={self.shift}, stretch={self.stretch}, outcomes={self.outcomes}"


# A row's structs hold no cycle, and leaving them out of garbage collection makes them much cheaper.
class Bounds(Struct, gc=False):
    """One method's interval."""

    lower: float | None
    upper: float | None


class Quantile(Struct, gc=False):
    """The value that the truth stays under with this probability."""

    probability: float
    value: float | None


class Threshold(Struct, gc=False):
    """The probability that the truth is above this value."""

    value: float
    probability: float | None


class Prediction(Struct, gc=False):
    """One row's answer, beside any kept columns and why_ and width_ shares. Its results are null only if it
    has an error. A sum is in the flat form, and has no cluster, unfamiliar or intervals."""

    estimate: Annotated[float | None, Meta(description="The mean.")]
    lower: float | None
    upper: float | None
    cluster: int | UnsetType | None = UNSET
    unfamiliar: Annotated[bool | None, Meta(description="The row is unlike any in training.")] | UnsetType = (
        UNSET
    )
    intervals: Annotated[dict[str, Bounds], Meta(description="By method.")] | UnsetType = UNSET
    quantiles: tuple[Quantile, ...] | UnsetType = UNSET
    thresholds: tuple[Threshold, ...] | UnsetType = UNSET
    error: (
        Annotated[str | None, Meta(description="With on_error=flag, why it has no results.")] | UnsetType
    ) = UNSET


class PredictAnswer(Struct, kw_only=True):
    """Has predictions in answer to instances, and otherwise columns."""

    model: ModelLabel
    level: float
    method: Annotated[str | None, Meta(description="The method that lower and upper repeat.")]
    predictions: list[Prediction] | UnsetType = UNSET
    columns: FlatColumns | UnsetType = UNSET
    warnings: list[Notice]
    correction: AppliedCorrection | UnsetType = UNSET


class ForecastAnswer(Struct):
    """A forecast has the series and time columns, then step, estimate, lower and upper."""

    model: ModelLabel
    level: float
    forecasts: FlatRows
    warnings: list[Notice]
    correction: AppliedCorrection | UnsetType = UNSET


class TableEvaluationAnswer(TableEvaluation, frozen=True):
    model: ModelLabel


class ForecastEvaluationAnswer(ForecastEvaluation, frozen=True):
    model: ModelLabel


class ComparisonAnswer(Comparison, frozen=True):
    model: ModelLabel
    candidate: ModelLabel


class InvocationsAnswer(Struct):
    predictions: FlatRows


class ModelSummary(ModelLabel):
    kind: Kind
    level: float
    default: Annotated[bool, Meta(description="It answers the short route of its kind.")]


class Models(Struct):
    models: list[ModelSummary]


class ModelDescription(ModelLabel):
    """Further keys depend on the model's kind, as in `giveortake inspect --json`."""

    kind: Kind
    parent: Annotated[str | None, Meta(description="The id that it was recalibrated from.")]
    settings: dict[str, Any]
    evaluation: dict[str, Any]
    example: Annotated[dict[str, Any], Meta(description="A request that this model answers.")]


class Live(Struct):
    live: bool


class Ready(Struct):
    ready: bool


class ServerMetadata(Struct):
    name: str
    version: str
    extensions: list[str]


class ModelReady(Struct):
    name: ModelName
    ready: bool


class Tensor(Struct):
    """Its values are in data, or else follow the JSON as parameters.binary_data_size bytes."""

    name: str
    datatype: str
    shape: list[int]
    parameters: dict[str, int] | UnsetType = UNSET
    data: list[Any] | UnsetType = UNSET


class ModelMetadata(Struct):
    name: ModelName
    versions: list[ModelId]
    platform: str
    inputs: list[Tensor]
    outputs: list[Tensor]


class InferParameters(Struct):
    level: float
    method: str | None
    warnings: str
    correction: str | UnsetType = UNSET


class InferAnswer(Struct, kw_only=True):
    model_name: ModelName
    model_version: ModelId
    id: str | UnsetType = UNSET
    parameters: InferParameters
    outputs: list[Tensor]


class Problem(Struct):
    """A problem document (RFC 9457)."""

    title: str
    status: int
    code: Annotated[str, Meta(description="Stable from release to release.")]
    detail: Annotated[str, Meta(description="What was found, and what to do.")]
    row: Annotated[int, Meta(description="An index from 0, or a text file's line from 1.")] | UnsetType = (
        UNSET
    )
    column: str | UnsetType = UNSET
    error: Annotated[str, Meta(description="Under /v2, the detail again.")] | UnsetType = UNSET
    request_id: str | UnsetType = UNSET
