"""Choosing a few of a forecaster's series, and drawing each with its forecasts."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from markupsafe import Markup

from giveortake.models.arrays import Floats
from giveortake.models.conformal.ranks import rows_needed
from giveortake.models.evaluation.overlap import outcomes_of
from giveortake.models.evaluation.verdict import percent
from giveortake.models.forecast.held_out import HeldOutForecasts
from giveortake.models.forecast.model import Forecaster
from giveortake.models.forecast.series.history import History
from giveortake.models.query import Query
from giveortake.training.report import forecast_charts
from giveortake.training.report.forecast_charts import Trace

# Values drawn before a forecast, and one-step intervals drawn.
FEWEST_PAST, MOST_PAST, ONE_STEPS = 36, 200, 80
# More steps than a chart has room for would only make the page large.
DRAWN_STEPS = 500


@dataclass(frozen=True)
class DrawnSeries:
    name: str
    why: str
    charts: dict[str, Markup]  # by title


def drawn_series(
    model: Forecaster, past: History, held_out: HeldOutForecasts | None, level: float
) -> list[DrawnSeries]:
    chosen = {0: ""} if held_out is None else _choose(held_out)
    return [
        DrawnSeries(series_name(past, at), why, _charts(model, past, at, held_out, level))
        for at, why in chosen.items()
    ]


def series_name(past: History, at: int) -> str:
    return ", ".join(past.keys[at])


def _choose(held_out: HeldOutForecasts) -> dict[int, str]:
    """The series to draw, and why. The worst is among them, so that the pictures do not flatter."""
    places, members = np.unique(held_out.series, return_inverse=True)
    if len(places) == 1:
        return {int(places[0]): ""}
    counts, covered = np.bincount(members), np.bincount(members, outcomes_of(held_out).covered)
    by_size = np.argsort(np.bincount(members, np.abs(held_out.truth)) / counts)
    # Five made-up rows, four of them covered, keep a series with a single miss from being the worst.
    coverage = (covered + 4) / (counts + 5)
    picks = [(by_size[-1], "the largest"), (by_size[len(by_size) // 2 - 1], "of middling size")]
    return {int(places[at]): why for at, why in [*picks, (coverage.argmin(), "among the least covered")]}


def _charts(
    model: Forecaster, past: History, at: int, held_out: HeldOutForecasts | None, level: float
) -> dict[str, Markup]:
    """Up to two charts of one series, by title."""
    panel, label, charts = past.panel, partial(past.time, model.schema, at), {}
    before = int(np.clip(max(3 * model.horizon, 1.5 * model.method.base.season), FEWEST_PAST, MOST_PAST))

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
    if held_out is None or not np.any((held_out.series == at) & (held_out.step <= DRAWN_STEPS)):
        return charts
    own = held_out.take(held_out.series == at)
    origins, counts = np.unique(own.origin[own.step <= DRAWN_STEPS], return_counts=True)
    origin = int(origins[counts == counts.max()][-1])
    path = own.take((own.origin == origin) & (own.step <= DRAWN_STEPS))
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
    planned = panel.drivers_at(np.array([at]), panel.lengths[[at]], model.horizon)
    if np.isnan(planned[:, :, : model.schema.known_terms]).any():
        return None
    key, bands = [dict(zip(model.schema.series, model.past.keys[at], strict=True))], {}
    inner = [0.5] if model.level > 0.5 and rows_needed(0.5) <= model.calibration_rows else []
    for level in (model.level, *inner):
        columns = model.forecast(
            None, Query(level=level, horizon=min(model.horizon, DRAWN_STEPS)), key
        ).columns
        bands[percent(level)] = columns["lower"], columns["upper"]
    return columns["estimate"], bands
