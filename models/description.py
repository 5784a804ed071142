"""What models say about themselves, as JSON values: for `inspect`, reports and `/models/{name}`."""

from typing import Literal, NotRequired, TypedDict


class ColumnDescription(TypedDict):
    name: str
    type: Literal["number", "date", "boolean", "category", "text"]
    min: NotRequired[float | str]
    max: NotRequired[float | str]
    unit: NotRequired[str]
    levels: NotRequired[int]
    categories: NotRequired[list[str]]  # the first hundred
    terms: NotRequired[int]


class MethodDescription(TypedDict, total=False):
    # The adaptive method's.
    trees: int
    target_step: float | None
    # The paper's parameters, which the symmetric methods have.
    bias: float
    slack: float
    mean_half_width: float
    mean_error: float
    variance_scale: float
    half_widths: list[float]


class TableSchemaDescription(TypedDict):
    target: str
    columns: list[ColumnDescription]
    unused: list[str]


class SeriesSchemaDescription(TypedDict):
    target: str
    time: str
    series: list[str]
    known: list[ColumnDescription]
    past: list[ColumnDescription]
    static: list[str]
    stockout: str | None
    gaps: str


class HistoryDescription(TypedDict):
    series: int
    keys: list[dict[str, str]]  # the first hundred
    first: str
    last: str


class RecipeDescription(TypedDict):
    recipe: str
    series_with_models: NotRequired[int]
    networks: NotRequired[int]
    trees: NotRequired[int]
    trust: NotRequired[float]


class ModelDescription(TypedDict):
    level: float
    floor: float | Literal["auto"] | None
    cap: float | None
    calibration_rows: int
    example: dict[str, object]  # the body of a request that it answers


class TableDescription(ModelDescription):
    method: str
    methods: dict[str, MethodDescription]
    committee: dict[str, float]
    clusters: int
    target_power: float
    notes: list[str]
    schema: TableSchemaDescription


class ForecastDescription(ModelDescription, RecipeDescription):
    horizon: int
    frequency: str
    seasons: list[float]
    holidays: str | None
    history: HistoryDescription
    schema: SeriesSchemaDescription
