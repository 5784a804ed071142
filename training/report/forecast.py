"""The report on a forecaster, after training or after an evaluation."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from giveortake.models.bundle.file import Bundle
from giveortake.models.evaluation.forecast import EvaluatedForecast, measure_steps
from giveortake.models.evaluation.overlap import Overlap, outcomes_of
from giveortake.models.evaluation.results import StepResult
from giveortake.models.evaluation.verdict import named_parts
from giveortake.models.forecast.held_out import HeldOutForecasts
from giveortake.models.forecast.model import Forecaster
from giveortake.models.forecast.series.history import History
from giveortake.training.report import forecast_charts
from giveortake.training.report.forecast_series import drawn_series, series_name
from giveortake.training.report.page import Finding, Overall, write_page
from giveortake.training.report.slices import Cut, Slice, Slicer, evaluated_segments, least_covered_first
from giveortake.training.report.weak_spots import NOTABLE_WIDTH, flag_weak, name_weak

if TYPE_CHECKING:
    from giveortake.training.forecast.train import TrainedForecaster

# Past these, a random sample of the series stands for all.
MOST_SERIES, MOST_ROWS = 5000, 500_000
SHOWN_SERIES = 12
# An error of this many times the naive forecast's is called out.
CLEARLY_WORSE = 1.1


def write_training_report(path: Path, trained: "TrainedForecaster", source: Path | None = None) -> None:
    model, held_out = trained.bundle.model_as(Forecaster), trained.tested
    if held_out is None or not len(held_out.step):
        drawn = drawn_series(model, model.past, None, model.level)
        write_page(
            path, trained.bundle, Overall(model.level, None, 1.0, trained.notices, source), drawn=drawn
        )
        return
    overlap = Overlap.of(held_out)
    figures = outcomes_of(held_out).measure(model.level, overlap.overall)
    overall = Overall(model.level, figures, overlap.overall, trained.notices, source)
    _write(path, trained.bundle, overall, held_out, measure_steps(held_out, overlap, model.level), model.past)


def write_evaluation_report(
    path: Path, bundle: Bundle, evaluated: EvaluatedForecast, source: Path | None = None
) -> None:
    result, past = evaluated.result, bundle.model_as(Forecaster).read(evaluated.table)[0]
    _write(path, bundle, Overall.evaluated(result, source), evaluated.forecasts, result.by_step, past)


def _write(
    path: Path,
    bundle: Bundle,
    overall: Overall,
    held_out: HeldOutForecasts,
    steps: list[StepResult],
    past: History,
) -> None:
    model, level, sample = bundle.model_as(Forecaster), overall.level, _sample(held_out)
    places, members = np.unique(sample.series, return_inverse=True)
    by_series = []
    if len(past.keys) > 1:
        # A series' errors stay on one side for long, so its bias is shown but not tested.
        slicer = Slicer(outcomes_of(sample), level, Overlap.of(sample).own, None)
        slices = slicer.slices(members, [series_name(past, at) for at in places])
        by_series = [Cut(", ".join(model.schema.series), slices, least_covered_first, SHOWN_SERIES)]
        flag_weak(by_series)
    segments = evaluated_segments(overall.evaluation)
    own, naive = (
        np.bincount(members, np.abs(sample.truth - each)) for each in (sample.estimate, sample.naive)
    )
    ratios = [error / other if other else None for error, other in zip(own, naive, strict=True)]
    against_naive = {each: ratio for cut in by_series for each, ratio in zip(cut.slices, ratios, strict=True)}
    naive_mae = float(np.abs(held_out.truth - held_out.naive).mean())
    write_page(
        path,
        bundle,
        overall,
        warnings=_worse_than_naive(float(np.abs(held_out.truth - held_out.estimate).mean()), naive_mae),
        weak=_lost_steps(steps) + name_weak([*segments, *by_series], level, "forecasts"),
        remarks=_beaten_by_naive(against_naive) + _widening(steps),
        naive_mae=naive_mae,
        series=len(np.unique(held_out.series)),
        beaten=int(np.count_nonzero(own < naive)),
        against_naive=against_naive,
        by_series=by_series,
        segments=segments,
        steps=steps,
        coverage_chart=forecast_charts.coverage_by_step(steps, level),
        error_chart=forecast_charts.error_by_step(steps),
        drawn=drawn_series(model, past, sample, level),
    )


def _sample(held_out: HeldOutForecasts) -> HeldOutForecasts:
    """Whole series, so that each can still be drawn."""
    places, counts = np.unique(held_out.series, return_counts=True)
    order = np.random.default_rng(0).permutation(len(places))[:MOST_SERIES]
    kept = places[order[: 1 + np.searchsorted(np.cumsum(counts[order]), MOST_ROWS)]]
    return held_out if len(kept) == len(places) else held_out.take(np.isin(held_out.series, kept))


def _worse_than_naive(mae: float, naive_mae: float) -> list[Finding]:
    if not naive_mae or mae <= CLEARLY_WORSE * naive_mae:
        return []
    text = f"The estimates' error is {mae / naive_mae:.1f} times that of repeating the last season."
    return [Finding("The naive forecast did better", text, "steps")]


def _beaten_by_naive(ratios: dict[Slice, float | None]) -> list[Finding]:
    """`ratios` are each series' error over its naive forecast's. No test is made, so this is no flag."""
    worse = {each: ratio for each, ratio in ratios.items() if ratio and ratio > CLEARLY_WORSE}
    if not worse:
        return []
    # The worst is the one that most forecasts show, so that a single odd value does not make it so.
    worst = max(worse, key=lambda each: (1 - 1 / worse[each]) * each.rows**0.5)
    worst.anchor = worst.anchor or "beaten"
    text = (
        f"The naive forecast did better. In {worst.label}, the error was {worse[worst]:.1f} times as large."
    )
    return [Finding(f"In {len(worse):,} of {len(ratios):,} series", text, worst.anchor)]


def _lost_steps(steps: list[StepResult]) -> list[Finding]:
    if not (lost := [each for each in steps if each.lost]):
        return []
    text = f"As few as {min(each.coverage for each in lost):.0%} of true values fell inside their interval."
    return [Finding(f"At {named_parts('step', [each.step for each in lost])}", text, "steps")]


def _widening(steps: list[StepResult]) -> list[Finding]:
    first, widest = steps[0], max(steps, key=lambda each: each.width)
    if not first.width or widest.width < NOTABLE_WIDTH * first.width:
        return []
    times = widest.width / first.width
    text = f"It is least sure here: the intervals are {times:.1f} times as wide as at step {first.step}."
    return [Finding(f"At step {widest.step}", text, "steps")]
