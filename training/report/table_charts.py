"""The charts of a table's report."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes

from giveortake.models.arrays import Ints
from giveortake.models.evaluation.outcomes import Outcomes
from giveortake.models.evaluation.scores import Z95
from giveortake.models.evaluation.stored import ClusterTrial
from giveortake.training.report.drawing import BLUE, INK, LINES, MUTED, PALE, RED, RULE, chart, legend, tick

DRAWN_ROWS = 120

Curve = dict[float, float]  # coverage by level


@dataclass(frozen=True)
class Curves:
    """Each method's coverage at several levels, and the number of independent rows that they rest on."""

    by_method: dict[str, Curve]
    worth: float


@dataclass(frozen=True)
class Charts:
    drawn: int  # rows
    bands: Markup
    errors: dict[str, Markup]  # by method
    levels: Markup | None
    cluster_counts: Markup | None


def draw_all(
    outcomes: dict[str, Outcomes], recommended: str, curves: Curves, trials: list[ClusterTrial]
) -> Charts:
    """`outcomes` are in random order, and `trials` are the cluster counts that training tried."""
    order = np.argsort(outcomes[recommended].estimate[:DRAWN_ROWS])
    drawn = {name: each.take(order) for name, each in outcomes.items()}
    ends = [end - each.estimate for each in drawn.values() for end in (each.lower, each.upper)]
    low, high = np.quantile(ends, [0.01, 0.99])
    margin, curve = 0.25 * (high - low) or 1.0, curves.by_method[recommended]
    return Charts(
        len(order),
        bands(drawn[recommended]),
        {name: errors(each, (low - margin, high + margin)) for name, each in drawn.items()},
        levels({recommended: curve} | curves.by_method, curves.worth) if len(curve) > 1 else None,
        cluster_counts(trials) if len(trials) > 1 else None,
    )


@chart(bottom=0.3)
def bands(axes: Axes, shown: Outcomes) -> None:
    """`shown` is in the order of the estimates."""
    places = _intervals(axes, shown)
    axes.plot(places, shown.estimate, color=BLUE, linewidth=1.2, label="Estimate")
    legend(axes)


@chart(height=2.1, bottom=0.3)
def errors(axes: Axes, shown: Outcomes, limits: tuple[float, float]) -> None:
    """The same picture with the estimate taken away, which leaves what sets the methods apart."""
    centred = (values - shown.estimate for values in (shown.truth, shown.estimate, shown.lower, shown.upper))
    _intervals(axes, Outcomes(*centred), limits)
    axes.axhline(0, color=BLUE, linewidth=1, label="Estimate")
    axes.set_ylim(limits)
    legend(axes)


@chart()
def levels(axes: Axes, curves: dict[str, Curve], worth: float) -> None:
    """The first curve is the recommended one. `worth` is the number of independent rows."""
    asked = np.array(list(next(iter(curves.values()))))
    fine = np.linspace(asked[0], asked[-1], 40)
    chance = 100 * Z95 * np.sqrt(fine * (1 - fine) / worth)
    axes.fill_between(100 * fine, -chance, chance, color=RULE, alpha=0.7, linewidth=0)
    axes.axhline(0, color=MUTED, linewidth=0.8)
    for at, (name, curve) in enumerate(curves.items()):
        gaps = 100 * (np.array(list(curve.values())) - asked)
        style: dict[str, Any] = (
            {"linewidth": 1.0, "markersize": 2.5} if at else {"linewidth": 2.2, "zorder": 3}
        )
        axes.plot(100 * asked, gaps, "o-", color=LINES[at % len(LINES)], label=name, **style)
    axes.set_xticks(100 * asked, [f"{100 * level:g}" for level in asked])
    axes.yaxis.set_major_formatter(lambda value, _: f"{value:+g}" if value else "0")
    axes.set(xlabel="Level asked for, %", ylabel="Covered minus asked, points")
    legend(axes)


@chart(height=2.6)
def cluster_counts(axes: Axes, trials: list[ClusterTrial]) -> None:
    """Scores stand as percentages above the best, on an axis long enough that a tie looks like one."""
    best = min(trials, key=lambda trial: trial["interval_score"])
    excess = [
        100 * (t["interval_score"] - best["interval_score"]) / (best["interval_score"] or 1) for t in trials
    ]
    views = {True: "Features and estimate", False: "Features alone"}
    for (view, label), colour in zip(views.items(), LINES, strict=False):
        own = [
            (t["clusters"], more)
            for t, more in zip(trials, excess, strict=True)
            if t["with_estimate"] == view
        ]
        if own:
            axes.plot(*zip(*own, strict=True), "o-", color=colour, label=label)
    axes.plot(best["clusters"], 0, "o", label="Chosen", color=INK, fillstyle="none", markersize=10)
    counts = sorted({trial["clusters"] for trial in trials})
    top = max(*excess, 2.0)
    axes.set(xscale="log", xlabel="Clusters", ylabel="Worse than the best, %", ylim=(-0.08 * top, 1.08 * top))
    axes.set_xticks(counts, map(tick, counts))
    axes.minorticks_off()
    legend(axes)


def _intervals(axes: Axes, shown: Outcomes, limits: tuple[float, float] = (-np.inf, np.inf)) -> Ints:
    """A true value beyond the limits is drawn on the edge."""
    places, inside, truth = np.arange(len(shown.truth)), shown.covered, shown.truth.clip(*limits)
    axes.vlines(
        places, shown.lower, shown.upper, color=PALE, linewidth=min(210 / len(places), 8), label="Interval"
    )
    axes.plot(places[inside], truth[inside], "o", color=INK, markersize=1.8, label="True value")
    axes.plot(
        places[~inside], truth[~inside], "x", color=RED, clip_on=False, markeredgewidth=1.3, label="Missed"
    )
    axes.set_xticks([])
    axes.set_xlabel("Rows, from the lowest estimate to the highest")
    axes.margins(x=0.015)
    return places
