"""The evaluation that a bundle stores: what training measured on held-out rows, as JSON values.

A key is `NotRequired` if only some bundles have it. Bundles of format 1 lack most of those.
"""

from typing import NotRequired, TypedDict, cast

from giveortake.models.bundle.file import Bundle
from giveortake.models.conformal.dependence import Roles
from giveortake.models.evaluation.scores import IntervalSummary


class Performance(TypedDict):
    coverage: float
    width: float
    interval_score: float


class Recalibration(TypedDict):
    """`before` and `after` are the old and the new bundle, on the new rows."""

    rows: int
    worth: float  # of the new rows, in independent ones
    old_worth: float
    weight: float  # the new rows' share in the new scores
    replaced: bool
    changed: bool  # whether earlier rows were set aside, since recent ones differ from them
    own_clusters: list[int]
    before: Performance
    after: Performance


class _Common(TypedDict):
    level: float
    recalibration: NotRequired[Recalibration]
    recalibrated_on: NotRequired[int]  # after --replace: the rows that the figures are now of


class HeldOutDependence(TypedDict):
    held_out_by: list[str]
    dependence: Roles  # of being covered
    error_dependence: NotRequired[Roles]


class LevelSummary(IntervalSummary):
    level: float


class HeldOutFigures(TypedDict):
    rmse: float
    mae: float
    # The RMSE, with the largest error cut down to the next, since it may be a typo.
    error_spread: NotRequired[float]
    bias: NotRequired[float | None]
    bias_low: NotRequired[float | None]
    bias_high: NotRequired[float | None]
    methods: dict[str, IntervalSummary]
    by_level: dict[str, list[LevelSummary]]  # by method


class ClusterCoverage(TypedDict):
    rows: int
    covered: int
    width: float | None


class HeldOutCluster(ClusterCoverage):
    cluster: int
    size: int
    estimate: float
    mean_error: float | None
    centre: list[float | str | None]


class ClusterTrial(TypedDict):
    clusters: int
    with_estimate: bool
    interval_score: float


class HeldOutSegment(TypedDict):
    column: str
    value: str | None
    rows: int
    covered: int
    coverage: float
    width: float


class HeldOutTable(_Common, HeldOutDependence, HeldOutFigures):
    rows: int  # that were trained on
    features: list[str]  # the names of the values in a cluster's centre
    clusters: list[HeldOutCluster]
    cluster_search: list[ClusterTrial]
    segments: NotRequired[list[HeldOutSegment]]
    # Recalibration records how many independent rows are behind the bounds, and behind the mean error.
    calibration_worth: NotRequired[float]
    error_worth: NotRequired[float]


class BacktestFigures(TypedDict, total=False):
    """A history that is too short for a backtest has only `rows`, which is 0."""

    rows: int
    covered: int
    coverage: float
    width: float
    interval_score: float
    rmse: float
    bias: float | None
    wape: float | None
    mae: float
    smape: float
    mase: float | None
    naive_rmse: float
    naive_bias: float | None
    naive_wape: float | None
    naive_mae: float
    naive_smape: float
    naive_mase: float | None


class BacktestStep(BacktestFigures):
    step: int


class Backtest(_Common, BacktestFigures):
    calibration_windows: float  # stretches of one horizon in one series
    by_step: list[BacktestStep]
    series: NotRequired[int]
    origins: NotRequired[int]
    series_correlation: NotRequired[float]  # between the misses of two series, at one origin and step
    paper: NotRequired[dict[str, dict[str, dict[str, float | None]]]]  # by rows, member and figure
    notices: list[dict[str, str | None]]


def held_out_of(table_bundle: Bundle) -> HeldOutTable:
    return cast(HeldOutTable, table_bundle.evaluation)


def backtest_of(forecast_bundle: Bundle) -> Backtest:
    return cast(Backtest, forecast_bundle.evaluation)
