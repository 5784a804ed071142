"""What an evaluation finds. Python, the JSON output and the OpenAPI schema all come from these."""

from collections.abc import Callable, ItemsView, Iterator, KeysView, Mapping, ValuesView
from typing import Annotated, Any

import msgspec
from msgspec import Meta

from giveortake.errors import Notice, for_caller, reworded


class Record(msgspec.Struct, frozen=True):
    """`record.name` is the typed field, and `record["name"]` is the same as a JSON value."""

    def to_dict(self) -> dict[str, Any]:
        """All the fields, as JSON values."""
        return dict(msgspec.to_builtins(self))

    def __getitem__(self, name: str) -> Any:
        if name not in self.__struct_fields__:
            raise KeyError(name)
        return msgspec.to_builtins(getattr(self, name))

    def __iter__(self) -> Iterator[str]:
        return iter(self.__struct_fields__)

    def __len__(self) -> int:
        return len(self.__struct_fields__)

    def get(self, name: str, default: Any = None) -> Any:
        return self[name] if name in self.__struct_fields__ else default

    def keys(self) -> KeysView[str]:
        return dict.fromkeys(self).keys()

    def values(self) -> ValuesView[Any]:
        return self.to_dict().values()

    def items(self) -> ItemsView[str, Any]:
        return self.to_dict().items()


Mapping.register(Record)

fields_of = msgspec.structs.asdict


class Figures(Record, frozen=True):
    """How estimates and intervals did on some rows."""

    rows: int
    covered: Annotated[int, Meta(description="Rows whose true value lies inside their interval.")]
    coverage: float
    coverage_low: Annotated[float, Meta(description="With coverage_high, the 95% range of the coverage.")]
    coverage_high: float
    below: Annotated[int, Meta(description="Rows whose true value lies below their interval.")]
    above: int
    width: Annotated[float, Meta(description="The mean of upper minus lower.")]
    give_or_take: Annotated[float, Meta(description="The typical half-width.")]
    interval_score: Annotated[float, Meta(description="Width plus a charge for misses. Lower is better.")]
    cost: Annotated[float, Meta(description="The mean squared distance of a miss from its interval.")]
    mean_signed_error: Annotated[float, Meta(description="Of the true value minus the estimate.")]
    mae: float
    rmse: float
    bias: Annotated[
        float | None,
        Meta(
            description="-0.1 if the estimates add up to 10% less than the true values. "
            "Null if those are all 0, or mostly cancel: see mean_signed_error."
        ),
    ]


class CheckedFigures(Figures, frozen=True):
    """Figures, with the tests of their coverage and their bias."""

    p_value: Annotated[float, Meta(description="The chance of so low a coverage from a sound model.")]
    bias_low: Annotated[float | None, Meta(description="With bias_high, the 95% range of the bias.")]
    bias_high: float | None
    bias_p_value: Annotated[float, Meta(description="The chance of so large a bias from a sound model.")]
    biased: Annotated[bool, Meta(description="The bias is larger than chance can explain.")]
    undercovered: Annotated[bool, Meta(description="The coverage is lower than chance can explain.")]
    lost: Annotated[bool, Meta(description="The alarm: undercovered or biased, as a whole or in any part.")]
    design_effect: Annotated[float, Meta(description="This many rows are worth one independent row.")]


class Segment(CheckedFigures, frozen=True):
    """The rows that share one value of a column."""

    column: str
    value: Annotated[str | None, Meta(description="Null for the rows where it is missing.")]


class ClusterResult(Record, frozen=True):
    """One cluster, tested against its own coverage in training."""

    cluster: int
    rows: int
    covered: int
    coverage: float
    width: float
    held_out_coverage: float | None = None
    p_value: float | None = None
    lost: bool = False


class StepResult(Figures, frozen=True):
    """The forecasts of one step ahead, tested against their coverage in the backtest."""

    step: int
    naive_mae: Annotated[float, Meta(description="Of repeating the last season.")]
    held_out_coverage: float | None = None
    p_value: float | None = None
    lost: bool = False


class Evaluation(CheckedFigures, frozen=True):
    """How a model did on rows with their true values, and whether to raise the alarm."""

    level: float
    finding: Annotated[str, Meta(description="The result, in a sentence or two.")]
    verdict: Annotated[str, Meta(description="The finding, with the figures.")]
    alarm_below: Annotated[float, Meta(description="The coverage that fails; 0 if the rows are too few.")]
    false_alarm_rate: Annotated[float, Meta(description="The most often that a sound model is called lost.")]
    calibration_rows: int
    segments: Annotated[list[Segment], Meta(description="One for each value of each `by` column.")]
    warnings: list[Notice]


class TableEvaluation(Evaluation, frozen=True):
    """The evaluation of a table model. The figures at the top are of its recommended method."""

    method: str
    methods: dict[str, Figures]
    clusters: list[ClusterResult]
    unfamiliar: Annotated[int, Meta(description="Rows that are unlike any in training.")]


class ForecastEvaluation(Evaluation, frozen=True):
    """The evaluation of a forecaster. A row is one forecast: of one series, from one origin, at one step."""

    series: int
    by_step: list[StepResult]


class Difference(Record, frozen=True):
    """One figure of two models on the same rows."""

    old: float
    new: float
    change: Annotated[
        float | None,
        Meta(description="A share of the old figure, or null if that is 0. For coverage, new - old."),
    ]
    change_low: Annotated[float | None, Meta(description="With change_high, the 95% range of the change.")]
    change_high: float | None
    p_value: Annotated[
        float, Meta(description="The chance of so bad a change, if it is truly within tolerance.")
    ]
    worse: bool
    better: bool


class Comparison(Record, frozen=True):
    """A paired test of a new model against an old one."""

    worse: Annotated[bool, Meta(description="The new model is worse in at least one figure, beyond chance.")]
    better: Annotated[bool, Meta(description="It is better in at least one figure, and worse in none.")]
    finding: str
    level: float
    rows: Annotated[int, Meta(description="The rows, or forecasts, that both models answered.")]
    interval_score: Difference
    rmse: Difference
    coverage: Difference
    old: Figures
    new: Figures
    tolerance: Annotated[
        float, Meta(description="A score or error within this share of the old one is equal.")
    ]
    false_alarm_rate: Annotated[
        float, Meta(description="The most often that an equal model is called worse.")
    ]
    warnings: list[Notice]


def worded_fields(
    result: Evaluation | Comparison, wording: Callable[[str], str] = for_caller
) -> dict[str, Any]:
    """Its fields, with the warnings in the words of the interface that shows them."""
    return fields_of(result) | {"warnings": reworded(result.warnings, wording)}
