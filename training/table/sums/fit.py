"""Put together what sums need to know of a model's errors."""

from dataclasses import dataclass, replace

import numpy as np

from giveortake.models.arrays import Floats, Ints
from giveortake.models.inputs.columns import DateColumn
from giveortake.models.inputs.dates import DAY
from giveortake.models.table.model import TableModel
from giveortake.models.table.schema import Schema
from giveortake.models.table.sums.errors import (
    UNSEEN_SEGMENT,
    FeatureSegments,
    SharedGroup,
    SharedTime,
    SumErrors,
)
from giveortake.models.table.time_curve import TimeCurve
from giveortake.training.table.explanation.references import in_order, strengths
from giveortake.training.table.sums.own_errors import fit_spread, tabulate_sums
from giveortake.training.table.sums.shared_errors import (
    Partitions,
    codes_of,
    pair_products,
    segment_correlations,
    shared_quantiles,
)

# Segments are kept for this many categories and this many numbers. A number is cut into ranges.
MOST_CATEGORIES, MOST_NUMBERS, RANGES, MOST_VALUES = 8, 6, 8, 32
RANKING_ROWS = 1000
# The held-out times are cut into periods, whose shared error is taken for drift, and those into spans.
PERIODS, SPANS_PER_PERIOD = 7, 4


@dataclass(frozen=True)
class HeldOutRows:
    """Rows that did not inform their own estimates, in random order."""

    features: Floats
    truth: Floats
    estimate: Floats
    width: Floats
    groups: Ints | None


def with_sums(model: TableModel, held: HeldOutRows, group: str | None) -> TableModel:
    """`group` names the column that `held.groups` came from."""
    time = model.horizon[0] if model.horizon else None
    errors = fit_sum_errors(held, model.schema, group, time)
    if held.groups is None and model.sum_errors:
        errors = replace(errors, group=model.sum_errors.group)
    if doubt := model.regressor.trend_doubt:
        errors = replace(errors, counted_trend_doubt=_counted_trend_doubt(doubt, held.features))
    return replace(model, sum_errors=errors)


def _counted_trend_doubt(doubt: TimeCurve, features: Floats) -> float:
    """The trend's doubt as far ahead as these rows were forecast. In training, that was about half a period
    past their fold's rows. In a recalibration, the rows lie past the model's own."""
    times = features[:, doubt.feature]
    half_period = (np.nanmax(times) - np.nanmin(times)) / PERIODS / 2
    in_folds = np.interp(doubt.times[0] + half_period, doubt.times, doubt.values)
    return float(np.fmax(in_folds, doubt.apply(features).mean()))


def fit_sum_errors(held: HeldOutRows, schema: Schema, group: str | None, time: int | None) -> SumErrors:
    """`time` is the feature that holds the rows' times."""
    rows = fit_spread(held.truth, held.estimate, held.width)
    spread, raw = rows.spread(held.estimate, held.width), held.truth - held.estimate
    bias = float(raw.sum() / spread.sum())
    errors, everyone = raw - bias * spread, np.zeros(len(raw), np.int64)

    times = [] if time is None else _time_spans(held.features[:, time], schema, time)
    codes = [codes_of(each.of(held.features)) for each in times]
    if held.groups is not None:
        codes.append(codes_of(held.groups))
    known = Partitions.fit(errors, spread, codes)
    # How far the measured mean error may be from the true one.
    correlation = (spread @ spread + known.covariance(spread, everyone)) / spread.sum() ** 2
    # As in `tabulate_sums`, the largest error counts twice.
    correlation *= 1 + np.max(errors**2) / max(float(errors @ errors), 1e-300)
    times = [replace(each, correlation=float(c)) for each, c in zip(times, known.correlations, strict=False)]
    if times:
        # The mean error of the past is no promise for the future, but its size is a warning.
        drift = times.pop().correlation + _doubt_of_drift(errors, spread, codes[len(times)])
        correlation, bias = max(correlation, bias**2) + drift, 0.0
    shared_group = None
    if group and held.groups is not None:
        company = pair_products(np.ones(len(raw)), codes[-1]) / len(raw)
        shared_group = SharedGroup(group, float(known.correlations[-1]), company)
    return SumErrors(
        rows,
        bias,
        *tabulate_sums(errors, spread, rows.chance_not_zero(held.estimate)),
        float(correlation),
        shared_quantiles(errors, _units(known, spread)),
        tuple(_segments(held, schema, at, errors, spread, known) for at in _segmented(held, schema, time)),
        tuple(each for each in times if each.correlation),
        shared_group,
    )


def _doubt_of_drift(errors: Floats, spread: Floats, periods: Ints) -> float:
    """The standard error of the variance between periods. So few of them can hide much drift."""
    means = np.bincount(periods, errors) / np.bincount(periods, spread)
    return float(np.mean(means**2) * np.sqrt(2 / max(len(means) - 1, 1)))


def _time_spans(times: Floats, schema: Schema, feature: int) -> list[SharedTime]:
    """From the shortest to the longest, which is a period."""
    column = next(c for c in schema.columns if c.name == schema.features[feature].column)
    start, period = float(np.nanmin(times)), float(np.nanmax(times) - np.nanmin(times)) * 1.000001 / PERIODS
    spans = [SharedTime(feature, 0.0, 0.0, 0.0)]
    if isinstance(column, DateColumn) and period > 1 and np.any(times % 1):
        spans.append(SharedTime(feature, -(column.first % DAY) / DAY, 1.0, 0.0))
    return spans + [SharedTime(feature, start, length, 0.0) for length in (period / SPANS_PER_PERIOD, period)]


def _units(known: Partitions, spread: Floats) -> Ints:
    """The sets of rows that count as independent: those that share the most error, or else single rows."""
    units, most = np.arange(len(spread)), spread @ spread
    for codes, correlation in zip(known.codes, known.correlations, strict=True):
        if (variance := correlation * np.sum(np.bincount(codes, spread) ** 2)) > most:
            units, most = codes, variance
    return units


def _segmented(held: HeldOutRows, schema: Schema, time: int | None) -> list[int]:
    """The categories and the numbers that the estimate depends on most."""
    features, estimate = held.features[:RANKING_ROWS], held.estimate[:RANKING_ROWS]
    strength = strengths(in_order(features, schema.features, estimate), estimate[:, None])
    skipped = None if time is None else schema.features[time].column
    ranked = [
        at
        for at in np.argsort(-strength, kind="stable").tolist()
        if not schema.features[at].vocabulary and schema.features[at].column != skipped
    ]
    categories = [at for at in ranked if schema.features[at].levels]
    return (
        categories[:MOST_CATEGORIES] + [at for at in ranked if not schema.features[at].levels][:MOST_NUMBERS]
    )


def _segments(
    held: HeldOutRows, schema: Schema, feature: int, errors: Floats, spread: Floats, known: Partitions
) -> FeatureSegments:
    levels, values = schema.features[feature].levels, held.features[:, feature]
    edges = np.zeros(0) if levels else _edges(values[~np.isnan(values)])
    count = 2 + (levels or len(edges) + 1)
    segments = FeatureSegments(feature, edges, np.zeros(count), np.zeros(count), 0.0)
    codes = segments.of(held.features)
    shares = np.bincount(codes, spread, count) / spread.sum()
    # One more segment, which has no rows, stands for a new category.
    found = segment_correlations(errors, spread, codes, count + 1, known)
    correlations, new = found[:-1], float(found[-1])
    # Different new categories share only the error in the mean of the known ones.
    correlations[UNSEEN_SEGMENT] = min(correlations[UNSEEN_SEGMENT], new * (shares @ shares))
    return replace(segments, shares=shares, correlations=correlations, new_correlation=new)


def _edges(values: Floats) -> Floats:
    """Each range ends at its edge. A number with few values, such as a month, gets a range for each."""
    distinct = np.unique(values)
    if len(distinct) < 2:
        return np.array([np.inf])
    if len(distinct) <= MOST_VALUES:
        return (distinct[:-1] + distinct[1:]) / 2
    return np.unique(np.quantile(values, np.arange(1, RANGES) / RANGES))
