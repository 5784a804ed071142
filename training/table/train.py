"""Train a table into a bundle: schema, committee, difficulty, clusters, interval methods, evaluation."""

from dataclasses import dataclass, replace

import numpy as np

from giveortake.errors import Notice, Refusal
from giveortake.formats.names import find_column
from giveortake.formats.table import Table, quote
from giveortake.models.arrays import Flags, Floats, Ints
from giveortake.models.bundle.file import Bundle
from giveortake.models.conformal.ranks import rank, rows_needed
from giveortake.models.table.fingerprints import Fingerprints
from giveortake.models.table.model import TableModel
from giveortake.training.progress import Progress
from giveortake.training.settings import TableSettings
from giveortake.training.table.clusters import choose_clusters
from giveortake.training.table.committee import adopt_prediction, fit_committee
from giveortake.training.table.copies import find_copies, no_copies
from giveortake.training.table.data import Data
from giveortake.training.table.effects.plan import needs_effects
from giveortake.training.table.encoder import REACH
from giveortake.training.table.estimate.stages import fit_stages
from giveortake.training.table.estimate.strays import rates_without_strays
from giveortake.training.table.evaluation import (
    Examiner,
    HeldOutOutcomes,
    describe_clusters,
    describe_segments,
    measure_dependence,
    recommend,
)
from giveortake.training.table.explanation.paths import with_explainer
from giveortake.training.table.folds import FEWEST_ROWS, Folds, make_folds
from giveortake.training.table.held_out import HeldOut
from giveortake.training.table.intervals import FITS
from giveortake.training.table.intervals.local import read_segments
from giveortake.training.table.leaks import in_sample_notices
from giveortake.training.table.schema import Understood, infer_schema
from giveortake.training.table.sums.fit import HeldOutRows, with_sums

__all__ = ["TableSettings", "TrainedTable", "fit_table", "train_table"]

# A target this many times further out than the usual large error draws a warning.
STRAY = 50
# More conformal scores than this would cost bundle size, and calibrate no better.
MOST_SCORES = 50_000
# The settings that name columns.
ROLES = (
    "target",
    "ignore",
    "categorical",
    "numeric",
    "text",
    "exposure",
    "group",
    "time",
    "weight",
    "prediction",
)


@dataclass(frozen=True)
class TrainedTable:
    bundle: Bundle
    tested: HeldOutOutcomes
    notices: list[Notice]


def train_table(table: Table, settings: TableSettings, progress: Progress | None = None) -> Bundle:
    return fit_table(table, settings, progress).bundle


def fit_table(table: Table, settings: TableSettings, progress: Progress | None = None) -> TrainedTable:
    progress = progress or (lambda stage, done: None)
    understood = infer_schema(table, **{role: getattr(settings, role) for role in ROLES})
    schema, notices, count = understood.schema, list(understood.notices), len(understood.target)
    floor, cap = _limits(understood.target, schema.target, settings, notices)
    rule, segments = read_segments(table, settings)

    order = np.random.default_rng(settings.seed).permutation(count)
    data, truth = _arrange(understood, order, table, settings), understood.target[order]
    groups, times, coordinates = data.groups, data.times, _cluster_features(table, data, settings)
    # A row and its copy share their group and their time anyway.
    copies = find_copies(data.features, truth) if groups is None and times is None else no_copies(count)
    if copies.count:
        message = f"{copies.count:,} rows repeat another row. Coverage is calibrated for rows that are new."
        notices.append(Notice("copies", message))
    if copies.groups is not None:
        data = replace(data, groups=copies.groups)
    folds = make_folds(count, data.groups, times, settings.fast, needs_effects(data))
    places = understood.rows[order]
    del understood
    _check_size(count, folds, copies.fresh, settings)

    if settings.prediction:
        notices += in_sample_notices(data, settings)
        crossed = adopt_prediction(data, folds)
    else:
        crossed = fit_committee(data, folds, settings, progress)
    progress("Calibrating", 0.85)
    stages = fit_stages(
        data, crossed, folds.take(crossed.rows), truth[crossed.rows], (floor, cap), settings.fast
    )
    held = stages.held
    notices += _stray_target(held, table, places[crossed.rows], schema.target)
    clusters, held, search = choose_clusters(held, held.signals + coordinates, settings)
    fitted = [result for fit in FITS if (result := fit(held, settings))]

    progress("Evaluating", 0.97)
    calibration = held.folds.checked[copies.fresh[crossed.rows[held.folds.checked]]][:MOST_SCORES]
    segments = segments[places[crossed.rows]]
    examiner = Examiner(held, fitted, calibration, settings.level, segments)
    at = calibration[examiner.tested]
    bounds = {method.name: examiner.bounds(method.name, settings.level) for method, _ in fitted}
    tested = HeldOutOutcomes(
        places[crossed.rows[at]], held.truth[at], held.served.estimate[at], held.rows.cluster[at], bounds
    )
    recommended = recommend(
        tested, settings.level, None if held.folds.periods is None else held.folds.periods[at]
    )
    together = measure_dependence(schema, table, settings, tested, recommended)
    visible = [at for at, feature in enumerate(schema.features) if not feature.vocabulary]
    shown = [schema.features[at] for at in visible]
    evaluation = {
        "rows": count,
        "level": settings.level,
        **together,
        **examiner.figures(settings.level, together),
        "features": [feature.name for feature in shown],
        "clusters": describe_clusters(
            held, data.features[:, visible][crossed.rows], shown, tested, recommended
        ),
        "cluster_search": search,
        **describe_segments(rule, segments[at], tested.outcomes(recommended)),
    }
    regressor = stages.estimator(clusters, data, folds)
    intervals = tuple(
        m.calibrated(examiner.held.rows, profile, examiner.held.truth) for m, profile in examiner.fitted
    )
    seen = Fingerprints.of(data.features, truth)
    model = TableModel(
        schema,
        regressor,
        intervals,
        settings.level,
        recommended,
        seen,
        _horizon(data),
        local=examiner.local_calibration(rule),
    )
    lower, upper = tested.bounds[recommended]
    rows = crossed.rows[at]
    own_groups = None if groups is None else groups[rows]
    held_rows = HeldOutRows(data.features[rows], tested.truth, tested.estimate, upper - lower, own_groups)
    model = with_sums(with_explainer(model, data.features), held_rows, settings.group)
    return TrainedTable(Bundle(model, settings.describe(), evaluation), tested, notices)


def _arrange(understood: Understood, order: Ints, table: Table, settings: TableSettings) -> Data:
    """The rows to fit on, in this order."""
    schema, features = understood.schema, understood.features[order]
    weights = np.ones(len(order)) if understood.weights is None else understood.weights[order]
    target, exposures = understood.target[order], np.ones(len(order))
    kept = np.flatnonzero([not feature.vocabulary for feature in schema.features])
    if schema.exposure and not schema.required:
        at = schema.first_features[schema.exposure]
        exposures, kept = features[:, at], kept[kept != at]
    # A typo must not move the other rows' estimates. Calibration still sees it as it is.
    target = rates_without_strays(target, exposures) if len(order) >= FEWEST_ROWS else target / exposures
    weights = weights * exposures
    groups = None if understood.groups is None else understood.groups[order]
    times = None if understood.times is None else understood.times[order]
    time = schema.first_features.get(find_column(table, settings.time), -1) if settings.time else -1
    return Data(schema, features, kept, target, weights / weights.mean(), groups, times, time)


def _stray_target(held: HeldOut, table: Table, places: Ints, name: str) -> list[Notice]:
    sizes = np.abs(held.truth - held.rows.estimate)
    worst = int(sizes.argmax())
    if sizes[worst] <= STRAY * max(
        np.quantile(sizes, 0.95, method="lower"), np.ptp(np.delete(held.truth, worst)) / 10
    ):
        return []
    place = f"Column {quote(name)}, {table.place(int(places[worst]))}"
    found = f"{place}: {held.truth[worst]:.6g} is far from all others"
    return [
        Notice("stray_target", f'{found}. If it stands for "unknown", empty the cell and train again.', name)
    ]


def _limits(target: Floats, name: str, settings: TableSettings, notices: list[Notice]) -> tuple[float, float]:
    cap = np.inf if settings.cap is None else settings.cap
    floor = settings.floor
    if floor is None:
        floor = 0.0 if target.min() >= 0 and cap > 0 else -np.inf
        if floor == 0:
            message = (
                f"{quote(name)} is never negative, so no estimate or bound will be. --floor none allows them."
            )
            notices.append(Notice("floor", message, name))
    if beyond := np.count_nonzero((target < floor) | (target > cap)):
        message = f"{beyond:,} values of {quote(name)} lie outside the floor and cap, and cannot be covered."
        notices.append(Notice("outside_limits", message, name))
    return float(floor), float(cap)


def _cluster_features(table: Table, data: Data, settings: TableSettings) -> Ints:
    """The inputs that --cluster-on names; else all but the time, which only moves on."""
    columns = [data.schema.features[j].column for j in data.kept]
    chosen = [find_column(table, name) for name in settings.cluster_on]
    for name in chosen:
        if name not in columns:
            raise Refusal("bad_option", f"--cluster-on takes features, and {quote(name)} is not one.", name)
    time = settings.time and find_column(table, settings.time)
    return np.flatnonzero([name in chosen if chosen else name != time for name in columns])


def _horizon(data: Data) -> tuple[int, float] | None:
    """The --time feature, and its value past which the encoder no longer follows a trend."""
    if data.time_feature < 0:
        return None
    times = data.features[:, data.time_feature]
    return data.time_feature, float(times.max() + REACH * np.ptp(times))


def _check_size(count: int, folds: Folds, fresh: Flags, settings: TableSettings) -> None:
    """Refuse before the work, not after it."""
    calibration = folds if settings.prediction else folds.take(folds.checked)
    if count < FEWEST_ROWS:
        needed = max(FEWEST_ROWS, rows_needed(settings.level))
        message = f"Training needs at least {needed} rows with a target, and there are {count:,}."
        raise Refusal("too_few_rows", f"{message} Add rows.")
    if not len(folds.checked) or not calibration.take(calibration.checked).splits:
        message = "Too few rows have earlier rows, from other groups, to learn from and be calibrated on."
        raise Refusal("too_few_rows", f"{message} Give more groups and times, or drop --group or --time.")
    rank(min(len(calibration.checked), int(fresh.sum())), settings.level)
    if not 1 <= (settings.clusters or 1) <= (most := min(len(folds.checked), 1000)):
        raise Refusal(
            "bad_option", f"--clusters takes 1 to {most:,} for this table, but got {settings.clusters:,}."
        )
