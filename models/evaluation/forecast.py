"""Evaluate a forecaster on the values that came after its history: overall, by step and by segment."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import msgspec
import numpy as np

from giveortake.formats.names import find_column, fold
from giveortake.formats.reading import concatenate
from giveortake.formats.table import Table
from giveortake.models.arrays import Floats, Ints
from giveortake.models.bundle.file import Bundle
from giveortake.models.conformal.dependence import FEWEST_PERIODS, DesignEffects
from giveortake.models.conformal.segments import rows_by_code
from giveortake.models.evaluation.alarm import PARTS_ALARM, Expectation, Sample, conclude
from giveortake.models.evaluation.contract import Evaluated
from giveortake.models.evaluation.coverage import ExpectedCoverage
from giveortake.models.evaluation.overlap import Overlap, mean_design_effect, outcomes_of
from giveortake.models.evaluation.results import ForecastEvaluation, StepResult, fields_of
from giveortake.models.evaluation.segments import Segmentation, sample_segments
from giveortake.models.evaluation.stored import backtest_of
from giveortake.models.evaluation.verdict import named_parts, untested_parts
from giveortake.models.forecast.held_out import HeldOutForecasts
from giveortake.models.forecast.model import Forecaster
from giveortake.models.forecast.series.panel import spans
from giveortake.models.forecast.series.schema import Key
from giveortake.models.forecast.series.selection import Selection


@dataclass(frozen=True)
class EvaluatedForecast(Evaluated):
    result: ForecastEvaluation
    forecasts: HeldOutForecasts
    keys: Sequence[Key]  # of the series that `forecasts` number

    def design_effect(self, values: Floats, rows: Ints) -> tuple[float, float]:
        effect, degrees = mean_design_effect(self.forecasts, values, rows)
        series = self.forecasts.series[rows]
        if degrees + 1 >= FEWEST_PERIODS or (count := len(np.unique(series))) < FEWEST_PERIODS:
            return max(effect, float(self.forecasts.step[rows].max())), degrees  # A value counts once.
        # The totals of the series, each of its own size, show how far the mean can be trusted.
        totals, variance = np.bincount(series, values - values.mean()), float(values.var())
        between = float(totals @ totals) * count / (count - 1) / (variance * len(rows)) if variance else 1.0
        return max(between, 1.0), count - 1

    def shared_rows(self, other: Evaluated) -> tuple[Ints, Ints]:
        assert isinstance(other, EvaluatedForecast)
        own, theirs, places = self.forecasts, other.forecasts, {key: at for at, key in enumerate(other.keys)}
        series = np.array([places.get(key, -1) for key in self.keys])[own.series]
        return matching_rows([series, own.origin, own.step], [theirs.series, theirs.origin, theirs.step])


def evaluate_forecast(
    bundle: Bundle, data: Table | Iterable[Table], level: float, by: Sequence[str]
) -> EvaluatedForecast:
    model, table = bundle.model_as(Forecaster), data if isinstance(data, Table) else concatenate(list(data))
    known = _model_columns(bundle, table, by)
    forecasts, keys = model.evaluate(known, level), model.read(known)[0].keys
    overlap, outcomes = Overlap.of(forecasts, trained=backtest_of(bundle)), outcomes_of(forecasts)
    errors = outcomes.errors

    def effects(rows: Ints) -> DesignEffects:
        here = Overlap.of(forecasts, rows, backtest_of(bundle))
        measured, degrees = mean_design_effect(forecasts, errors[rows], rows)
        return DesignEffects(here.overall, max(measured, here.own), degrees)

    worth = bundle.calibration_worth / overlap.across
    steps = measure_steps(forecasts, overlap, level)
    if level == model.level:
        steps = _test_steps(steps, bundle, overlap, worth)
    overall = conclude(
        Expectation.of(bundle, level, worth),
        Sample.of(outcomes, level, effects(np.arange(len(errors)))),
        sample_segments(outcomes, level, _segmentations(model, table, forecasts, keys, by), effects),
        [*forecasts.warnings, *untested_parts("step", level, model.level)],
        named_parts("step", [each.step for each in steps if each.lost]),
    )
    result = ForecastEvaluation(**fields_of(overall), series=len(np.unique(forecasts.series)), by_step=steps)
    return EvaluatedForecast(result, known, outcomes, forecasts, keys)


def caught_up(bundle: Bundle, other: Bundle) -> Bundle:
    """With the values that another forecaster of the same series has after its own history."""
    model, rival = bundle.model_as(Forecaster), other.model_as(Forecaster)
    own, theirs, panel = model.schema, rival.schema, rival.past.panel
    same_keys = list(map(fold, own.series)) == list(map(fold, theirs.series))
    if not same_keys or own.calendar.name != theirs.calendar.name:
        return bundle
    seen_until = model.seen_until(np.array([model.past.find(key) for key in rival.past.keys]))
    counts = np.clip(panel.last_ticks - seen_until, 0, panel.lengths)
    if not counts.any():
        return bundle
    starts = panel.lengths - counts
    labels = Selection.of(theirs, rival.past).labels(starts, counts).values()
    values = panel.values[spans(panel.offsets[:-1] + starts, counts)]
    columns = dict(zip((*own.series, own.time, own.target), (*labels, values), strict=True))
    return replace(bundle, model=model.with_history(Table(columns)))


def measure_steps(forecasts: HeldOutForecasts, overlap: Overlap, level: float) -> list[StepResult]:
    outcomes, steps = outcomes_of(forecasts), []
    for rows in rows_by_code(forecasts.step):
        step = int(forecasts.step[rows[0]])
        figures = outcomes.take(rows).measure(level, float(overlap.by_step[step - 1]) * overlap.across)
        naive = float(np.mean(np.abs(forecasts.truth[rows] - forecasts.naive[rows])))
        steps.append(StepResult(**fields_of(figures), step=step, naive_mae=naive))
    return steps


def _test_steps(steps: list[StepResult], bundle: Bundle, overlap: Overlap, worth: float) -> list[StepResult]:
    backtested = {entry["step"]: entry["coverage"] for entry in backtest_of(bundle)["by_step"]}
    # Near steps have the most independent forecasts, so they get the most of the false alarms.
    false_alarm = PARTS_ALARM / sum(1 / each.step for each in steps)

    def tested(own: StepResult, before: float) -> StepResult:
        # The kept bounds were calibrated after the backtest, so a surplus in it does not carry over.
        expected = ExpectedCoverage.around(min(before, bundle.model.level), 1 + worth)
        effect = overlap.by_step[own.step - 1] * overlap.across
        test = expected.test(own.covered, own.rows, false_alarm / own.step, effect)
        return msgspec.structs.replace(own, held_out_coverage=before, p_value=test.p_value, lost=test.failed)

    return [tested(each, backtested[each.step]) if each.step in backtested else each for each in steps]


def _model_columns(bundle: Bundle, table: Table, by: Sequence[str]) -> Table:
    """Without the `by` columns that the model would warn of as unknown to it."""
    settings = [value if isinstance(value, list | tuple) else [value] for value in bundle.settings.values()]
    used = {fold(name) for names in settings for name in names if isinstance(name, str)}
    unused = {find_column(table, name) for name in by if fold(name) not in used}
    return replace(
        table, columns={name: cells for name, cells in table.columns.items() if name not in unused}
    )


def _segmentations(
    model: Forecaster, table: Table, forecasts: HeldOutForecasts, keys: Sequence[Key], by: Sequence[str]
) -> dict[str, Segmentation]:
    """A forecast's segment is that of the row with its true value, or else that of its series."""
    if not by:
        return {}
    given = model.schema.read(table, model.past.phase_of, [])
    places = {key: at for at, key in enumerate(given.keys)}
    series = np.array([places.get(key, -1) for key in keys])[forecasts.series]
    found, rows = matching_rows([series, forecasts.origin + forecasts.step], [given.series, given.ticks])
    key_columns, segmentations = [fold(name) for name in model.schema.series], {}
    for name in by:
        if fold(name) in key_columns:
            labels = Table({name: [key[key_columns.index(fold(name))] for key in keys]})
            segmentations[name] = Segmentation.read(labels, name).take(forecasts.series)
        else:
            read = Segmentation.read(table, find_column(table, name))
            codes = np.full(len(series), len(read.values) - 1)
            codes[found] = read.codes[rows]
            segmentations[name] = Segmentation(codes, read.values)
    return segmentations


def matching_rows(left: list[Ints], right: list[Ints]) -> tuple[Ints, Ints]:
    """The indices of the pairs of rows that are equal in every column. No two rows of `right` are equal."""
    codes = np.zeros(len(left[0]) + len(right[0]), np.int64)
    for columns in zip(left, right, strict=True):
        values = np.concatenate(columns)
        codes = np.unique(codes * (np.ptp(values) + 1) + values - values.min(), return_inverse=True)[1]
    places = np.full(codes.max() + 1, -1)
    places[codes[len(left[0]) :]] = np.arange(len(right[0]))
    matches = places[codes[: len(left[0])]]
    return np.flatnonzero(matches >= 0), matches[matches >= 0]
