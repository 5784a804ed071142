"""The report on a forecaster, after training or after an evaluation."""

from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from giveortake.models.arrays import Floats, Ints
from giveortake.models.bundle.file import Bundle
from giveortake.models.conformal.ranks import rows_needed
from giveortake.models.evaluation.forecast import EvaluatedForecast, measure_steps
from giveortake.models.evaluation.overlap import Overlap, outcomes_of
from giveortake.models.evaluation.verdict import held_out_finding, percent
from giveortake.models.forecast.held_out import HeldOutForecasts
from giveortake.models.forecast.model import Forecaster
from giveortake.models.forecast.series.history import History
from giveortake.models.query import Query
from giveortake.training.report import forecast_charts
from giveortake.training.report.forecast_charts import Trace
from giveortake.training.report.page import Finding, short, write_page
from giveortake.training.report.slices import Cut, flag_weak, least_covered_first

if TYPE_CHECKING:
    from giveortake.training.forecast.train import TrainedForecaster

# Past these, a random sample of the series stands for all.
MOST_SERIES, MOST_ROWS = 5000, 500_000
# Values drawn before a forecast, and one-step intervals drawn.
FEWEST_PAST, MOST_PAST, ONE_STEPS = 36, 200, 80
# More steps than a chart has room for would only make the page large.
DRAWN_STEPS = 500


def write_training_report(path: Path, trained: "TrainedForecaster") -> None:
    model, tested = trained.bundle.model_as(Forecaster), trained.tested
    result: dict[str, Any] = {"level": model.level, "warnings": [asdict(each) for each in trained.notices]}
    if tested is not None and len(tested.step):
        overlap = Overlap.of(tested)
        measured = outcomes_of(tested).measure(model.level, overlap.overall)
        result |= measured.to_dict()
        result |= {"finding": held_out_finding(model.level, measured), "design_effect": overlap.overall}
        result |= {
            "series": len(np.unique(tested.series)),
            "by_step": measure_steps(tested, overlap, model.level),
        }
    _write(path, trained.bundle, result, tested if "rows" in result else None, model.past)


def write_evaluation_report(path: Path, bundle: Bundle, evaluated: EvaluatedForecast) -> None:
    _write(
        path,
        bundle,
        evaluated.result.to_dict(),
        evaluated.forecasts,
        bundle.model_as(Forecaster).read(evaluated.table)[0],
    )


def _write(
    path: Path, bundle: Bundle, result: dict[str, Any], tested: HeldOutForecasts | None, past: History
) -> None:
    model, level = bundle.model_as(Forecaster), result["level"]
    charts: dict[str, Any] = {}
    findings: list[Finding] = []
    chosen, by_series = {0: ""}, None
    if tested is not None:
        tested = _sample(tested)
        places, members = np.unique(tested.series, return_inverse=True)
        if len(past.keys) > 1:
            names = [short(", ".join(past.keys[at])) for at in places]
            effect = Overlap.of(tested).own
            by_series = Cut.of(
                short(", ".join(model.schema.series)),
                members,
                names,
                outcomes_of(tested),
                effect,
                least_covered_first,
            )
            findings = flag_weak([by_series], level, result["coverage"])
        chosen = _choose(tested, places, members)
        charts = _step_charts(tested, result, len(places) > 1)
        findings += _worse_than_naive(tested)
    write_page(
        path,
        bundle,
        result,
        findings=findings,
        charts=charts,
        by_series=by_series,
        drawn=[
            {
                "name": short(", ".join(past.keys[at])),
                "why": why,
                "charts": _draw(model, past, at, tested, level),
            }
            for at, why in chosen.items()
        ],
    )


def _sample(tested: HeldOutForecasts) -> HeldOutForecasts:
    """Whole series, so that each can still be drawn."""
    places, counts = np.unique(tested.series, return_counts=True)
    order = np.random.default_rng(0).permutation(len(places))[:MOST_SERIES]
    kept = places[order[: 1 + np.searchsorted(np.cumsum(counts[order]), MOST_ROWS)]]
    return (
        tested if len(kept) == len(places) else _taken(tested, np.flatnonzero(np.isin(tested.series, kept)))
    )


def _taken(tested: HeldOutForecasts, rows: Ints) -> HeldOutForecasts:
    arrays: dict[str, Any] = {
        name: each[rows] for name, each in vars(tested).items() if isinstance(each, np.ndarray)
    }
    return replace(tested, **arrays)


def _choose(tested: HeldOutForecasts, places: Ints, members: Ints) -> dict[int, str]:
    """The series to draw, and why. The worst is among them, so that the pictures do not flatter."""
    if len(places) == 1:
        return {int(places[0]): ""}
    counts, covered = np.bincount(members), np.bincount(members, outcomes_of(tested).covered)
    by_size = np.argsort(np.bincount(members, np.abs(tested.truth)) / counts)
    # The added rows keep a series with a single miss from being the worst.
    coverage = (covered + 4) / (counts + 5)
    picks = [(by_size[-1], "the largest"), (by_size[len(by_size) // 2 - 1], "of middling size")]
    return {int(places[at]): why for at, why in [*picks, (coverage.argmin(), "among the least covered")]}


def _draw(
    model: Forecaster, past: History, at: int, tested: HeldOutForecasts | None, level: float
) -> dict[str, Any]:
    """Up to two charts of one series, by title."""
    panel, label, charts = past.panel, partial(past.time, model.schema, at), {}
    before = int(np.clip(3 * max(model.horizon, model.method.base.season), FEWEST_PAST, MOST_PAST))

    def trace(first: int, last: int) -> Trace:
        first = max(first, int(panel.first_ticks[at]))
        ticks = np.arange(first, max(first, last) + 1)
        return Trace(
            ticks, panel.values_at(np.array([at]), ticks[:1] - panel.first_ticks[at], len(ticks))[0], label
        )

    last = int(panel.last_ticks[at])
    if past is model.past and (ahead := _forecast(model, at)):
        ticks = last + 1 + np.arange(len(ahead[0]))
        charts["The forecast"] = forecast_charts.fan(trace(last - before, last), ticks, *ahead)
    if tested is None or not np.any((tested.series == at) & (tested.step <= DRAWN_STEPS)):
        return charts
    own = _taken(tested, np.flatnonzero(tested.series == at))
    origins, counts = np.unique(own.origin[own.step <= DRAWN_STEPS], return_counts=True)
    origin = int(origins[counts == counts.max()][-1])
    path = _taken(own, np.flatnonzero((own.origin == origin) & (own.step <= DRAWN_STEPS)))
    ticks, band = origin + path.step, {percent(level): (path.lower, path.upper)}
    shown = trace(origin - before, int(ticks[-1]))
    charts[f"From {label(origin)}, against what happened"] = forecast_charts.fan(
        shown, ticks, path.estimate, band
    )
    rows = np.flatnonzero((own.step == 1) & (own.origin >= origins[-1] - ONE_STEPS))
    if len(charts) < 2 and len(rows) > 1:
        ticks = own.origin[rows] + 1
        shown = trace(min(int(ticks[0]) - 1, int(ticks[-1]) - FEWEST_PAST), int(ticks[-1]))
        charts["One step ahead"] = forecast_charts.one_step(shown, ticks, outcomes_of(own).take(rows))
    return charts


def _forecast(model: Forecaster, at: int) -> tuple[Floats, dict[str, tuple[Floats, Floats]]] | None:
    """None if the future needs drivers that the bundle does not have."""
    panel = model.past.panel
    if np.isnan(panel.drivers_at(np.array([at]), panel.lengths[[at]], model.horizon)).any():
        return None
    key, bands = [dict(zip(model.schema.series, model.past.keys[at], strict=True))], {}
    inner = [0.5] if model.level > 0.5 and rows_needed(0.5) <= model.calibration_rows else []
    for level in (model.level, *inner):
        columns = model.forecast(
            None, Query(level=level, horizon=min(model.horizon, DRAWN_STEPS)), key
        ).columns
        bands[percent(level)] = columns["lower"], columns["upper"]
    return columns["estimate"], bands


def _errors(tested: HeldOutForecasts, scaled: bool) -> tuple[Ints, Floats, Floats]:
    """The step, this model's error and the naive error, of each row that has a scale."""
    unit = tested.naive_error if scaled else np.ones(len(tested.step))
    usable = unit > 0
    own, naive = (
        np.abs(tested.truth - each)[usable] / unit[usable] for each in (tested.estimate, tested.naive)
    )
    return tested.step[usable], own, naive


def _step_charts(tested: HeldOutForecasts, result: dict[str, Any], scaled: bool) -> dict[str, Any]:
    steps, *errors = _errors(tested, scaled)
    places, members, counts = np.unique(steps, return_inverse=True, return_counts=True)
    means = [np.bincount(members, each) / counts for each in errors] if len(steps) else []
    return {
        "coverage": forecast_charts.coverage_by_step(result["by_step"], result["level"]),
        "error": means and forecast_charts.error_by_step(places, *means),
        "scaled": scaled,
    }


def _worse_than_naive(tested: HeldOutForecasts) -> list[Finding]:
    _, own, naive = _errors(tested, scaled=True)
    if not naive.any() or own.sum() <= 1.1 * naive.sum():
        return []
    text = f"The estimates' error is {own.sum() / naive.sum():.1f} times that of repeating the last season."
    return [Finding("The naive forecast did better", text, "steps")]
