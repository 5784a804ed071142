"""The charts of a forecaster's report."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from giveortake.models.arrays import Floats, Ints
from giveortake.models.evaluation.outcomes import Outcomes
from giveortake.models.evaluation.results import StepResult
from giveortake.training.report.drawing import BLUE, INK, MUTED, PALE, RED, chart, legend

HEIGHT = 2.5


@dataclass(frozen=True)
class Trace:
    """A stretch of one series, with NaN in gaps. `label` writes a tick as a time."""

    ticks: Ints
    values: Floats
    label: Callable[[int], str]


@chart(HEIGHT, bottom=0.3)
def fan(
    axes: Axes, trace: Trace, ticks: Ints, estimate: Floats, bands: dict[str, tuple[Floats, Floats]]
) -> None:
    """`bands` go from the widest to the narrowest, and open from the last value before `ticks`."""
    start = trace.ticks[trace.ticks < ticks[0]][-1:]
    value, places = trace.values[np.isin(trace.ticks, start)], np.append(start, ticks)
    _trace(axes, trace, ticks)
    axes.plot(
        places,
        np.append(value, estimate),
        color=BLUE,
        linewidth=1.6 if len(ticks) < 100 else 0.7,
        label="Forecast",
    )
    for at, (name, ends) in enumerate(bands.items()):
        lower, upper = (np.append(value, end) for end in ends)
        axes.fill_between(places, lower, upper, color=BLUE, alpha=0.2 + 0.1 * at, linewidth=0, label=name)
    known = np.isin(ticks, trace.ticks)
    lower, upper = next(iter(bands.values()))
    truth = trace.values[ticks[known] - trace.ticks[0]]
    _misses(axes, ticks[known], Outcomes(truth, estimate[known], lower[known], upper[known]))


@chart(HEIGHT, bottom=0.3)
def one_step(axes: Axes, trace: Trace, ticks: Ints, outcomes: Outcomes) -> None:
    _trace(axes, trace, ticks)
    width = min(220 / len(trace.ticks), 8)
    axes.vlines(
        ticks, outcomes.lower, outcomes.upper, color=PALE, linewidth=width, label="Interval", zorder=1
    )
    _misses(axes, ticks, outcomes)


@chart()
def coverage_by_step(axes: Axes, steps: Sequence[StepResult], level: float) -> None:
    places = np.array([each.step for each in steps])
    covered, low, high = (
        100 * np.array([(each.coverage, each.coverage_low, each.coverage_high) for each in steps]).T
    )
    if len(steps) > 2:
        axes.fill_between(places, low, high, color=BLUE, alpha=0.15, linewidth=0, label="95% range")
    else:
        axes.vlines(places, low, high, color=PALE, linewidth=8, label="95% range")
    axes.plot(places, covered, "o-" if len(steps) <= 40 else "-", color=BLUE, label="Covered")
    axes.axhline(100 * level, color=MUTED, linewidth=1, linestyle="--", label="Level")
    if (lost := np.array([each.lost for each in steps])).any():
        axes.plot(places[lost], covered[lost], "o", color=RED, label="Lost")
    axes.set_ylim(min(low.min(), 100 * level - 12) - 1, 101)
    axes.yaxis.set_major_formatter(lambda value, _: f"{value:g}%")
    axes.set_ylabel("Covered")
    _steps(axes, places)


@chart()
def error_by_step(axes: Axes, steps: Sequence[StepResult]) -> None:
    places = np.array([each.step for each in steps])
    own, naive = np.array([(each.mae, each.naive_mae) for each in steps]).T
    style = "o-" if len(places) <= 40 else "-"
    axes.plot(places, own, style, color=BLUE, label="This model")
    axes.plot(places, naive, style, color=MUTED, linewidth=1, markersize=2.5, label="Naive forecast")
    axes.set_ylim(0, 1.08 * max(own.max(), naive.max()) or 1)
    _steps(axes, places)


def _steps(axes: Axes, places: Ints) -> None:
    axes.xaxis.set_major_locator(MaxNLocator(8, integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))
    axes.set(xlabel="Steps ahead", xlim=(places[0] - 0.5, places[-1] + 0.5))
    legend(axes)


def _trace(axes: Axes, trace: Trace, ticks: Ints) -> None:
    # The markers keep a value between two gaps in sight.
    marker = "." if np.isnan(trace.values).any() else ""
    axes.plot(
        trace.ticks,
        trace.values,
        color=INK,
        linewidth=1.1 if len(trace.ticks) < 250 else 0.5,
        marker=marker,
        markersize=2,
        label="True value",
        zorder=3,
    )
    first, last = trace.ticks[0], max(trace.ticks[-1], ticks[-1])
    count = 4 if len(trace.label(int(last))) <= 10 else 2
    marks = np.unique(first + (last - first) * (np.arange(count) + 0.5) // count)
    axes.set_xticks(marks, [trace.label(int(mark)) for mark in marks])
    axes.margins(x=0.015)


def _misses(axes: Axes, ticks: Ints, outcomes: Outcomes) -> None:
    if (missed := ~outcomes.covered).any():
        axes.plot(
            ticks[missed],
            outcomes.truth[missed],
            "x",
            color=RED,
            markeredgewidth=1.5,
            label="Missed",
            zorder=4,
        )
    legend(axes)
