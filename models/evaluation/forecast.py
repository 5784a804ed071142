"""Judge a forecaster on the values that came after its history, overall and step by step."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from giveortake.formats.table import Table
from giveortake.models.arrays import Floats
from giveortake.models.bundle.file import Bundle
from giveortake.models.conformal.dependence import company, correlation
from giveortake.models.evaluation.coverage import OVERALL_ALARM, PARTS_ALARM, Healthy
from giveortake.models.evaluation.outcomes import Outcomes, conclude
from giveortake.models.forecast.held_out import HeldOutForecasts
from giveortake.models.forecast.model import Forecaster


@dataclass(frozen=True)
class Overlap:
    """Design effects: how many of the forecasts are worth one independent one."""

    by_step: Floats  # from the overlap of windows alone, for step 1 onwards; 1 where a step has no rows
    own: float  # the same, for all the steps together
    within: float  # or more, where some series are harder than the rest and miss again and again
    across: float  # between series at one moment

    @classmethod
    def of(cls, tested: HeldOutForecasts) -> "Overlap":
        """Forecasts of h steps share their errors with all that start fewer than h steps away. So a series
        has one independent forecast for every h origins, and all steps together no more than their mean."""
        covered, counts = outcomes_of(tested).covered, np.bincount(tested.step)[1:]
        first = np.flatnonzero(np.diff(tested.series, prepend=-1))
        spans = np.maximum.reduceat(tested.origin, first) - np.minimum.reduceat(tested.origin, first) + 1
        lengths, repeats = np.unique(spans, return_counts=True)
        worth = np.array([np.ceil(lengths / step) @ repeats for step in range(1, len(counts) + 1)])
        by_step = np.maximum(counts / worth, 1)
        own = float(np.sum(np.sqrt(counts * by_step)) ** 2 / counts.sum())
        within = max(own, 1 + correlation(covered, tested.series) * company(tested.series))
        moments = tested.origin * len(counts) + tested.step
        return cls(by_step, own, within, 1 + correlation(covered, moments) * company(moments))

    @property
    def overall(self) -> float:
        return self.within * self.across


@dataclass(frozen=True)
class JudgedForecast:
    """The JSON-ready `result`, and the forecasts behind it."""

    result: dict[str, Any]
    tested: HeldOutForecasts
    table: Table


def outcomes_of(tested: HeldOutForecasts) -> Outcomes:
    return Outcomes(tested.truth, tested.estimate, tested.lower, tested.upper)


def judge_forecast(bundle: Bundle, table: Table, level: float | None = None) -> JudgedForecast:
    model, level = bundle.model_as(Forecaster), bundle.model.level if level is None else level
    tested = model.evaluate(table, level)
    overlap, outcomes = Overlap.of(tested), outcomes_of(tested)
    measured = outcomes.measure(level, overlap.overall)
    worth = 1 + bundle.calibration_worth / overlap.across
    healthy = Healthy.around(level, worth)
    overall = healthy.test(measured["covered"], measured["rows"], OVERALL_ALARM, overlap.overall)

    steps, before = measure_steps(tested, overlap, level), bundle.evaluation["by_step"]
    backtested = {entry["step"]: entry for entry in before} if level == model.level else {}
    # Near steps have the most independent forecasts, so they get the most of the alarm's budget.
    budget = PARTS_ALARM / sum(1 / entry["step"] for entry in steps)
    for entry in steps:
        step, rows = entry["step"], entry["rows"]
        entry |= {"held_out_coverage": None, "p_value": None, "lost": False}
        if held := backtested.get(step):
            # The kept bounds were calibrated after the backtest, so a surplus in it does not carry over.
            healthy = Healthy.around(min(held["coverage"], level), worth)
            test = healthy.test(
                entry["covered"], rows, budget / step, overlap.by_step[step - 1] * overlap.across
            )
            entry |= {"held_out_coverage": held["coverage"], "p_value": test["p_value"], "lost": test["lost"]}
    result = conclude(bundle, level, measured, overall, "step", steps, tested.warnings)
    result |= {"design_effect": overlap.overall, "series": len(np.unique(tested.series)), "by_step": steps}
    return JudgedForecast(result, tested, table)


def measure_steps(tested: HeldOutForecasts, overlap: Overlap, level: float) -> list[dict[str, Any]]:
    order, outcomes = np.argsort(tested.step, kind="stable"), outcomes_of(tested)
    steps = []
    for rows in np.split(order, np.flatnonzero(np.diff(tested.step[order])) + 1):
        step = int(tested.step[rows[0]])
        effect = float(overlap.by_step[step - 1]) * overlap.across
        naive = float(np.mean(np.abs(tested.truth[rows] - tested.naive[rows])))
        steps.append({"step": step, **outcomes.take(rows).measure(level, effect), "naive_mae": naive})
    return steps
