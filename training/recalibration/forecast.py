"""Recalibrating a forecaster on the values after its history, which then takes those values in."""

from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from giveortake.errors import Notice, Refusal
from giveortake.formats.table import Table
from giveortake.models.arrays import Ints
from giveortake.models.bundle.file import Bundle
from giveortake.models.conformal.batches import Batch, Sketch
from giveortake.models.conformal.ranks import rows_needed
from giveortake.models.evaluation.overlap import Overlap, backtest_overlap, outcomes_of
from giveortake.models.evaluation.stored import Recalibration, backtest_of
from giveortake.models.forecast.calibration import Calibration
from giveortake.models.forecast.held_out import HeldOutForecasts
from giveortake.models.forecast.model import Forecaster
from giveortake.models.forecast.pipeline import Pipeline
from giveortake.models.forecast.series.history import History
from giveortake.models.forecast.series.panel import Origins
from giveortake.training.forecast.backtest import forecast_from
from giveortake.training.forecast.cases import Cases, Errors
from giveortake.training.forecast.intervals.calibration import rescored
from giveortake.training.forecast.intervals.correlations import with_rescaled_sums
from giveortake.training.forecast.summary import summarise_backtest
from giveortake.training.forecast.train import require_scores, untested_notices
from giveortake.training.recalibration.contract import Options, performance
from giveortake.training.recalibration.weighing import BRIEF_DAYS, ChangeTest, Weighed

STEPS, TOTALS = "steps", "totals"


@dataclass(frozen=True)
class _Fresh:
    """The history with the new values, and origins to forecast those from."""

    history: History
    places: Ints
    origins: Origins
    seen_until: Ints  # each series' last tick before the new values
    level: float

    def forecast(self, method: Pipeline) -> tuple[Cases, HeldOutForecasts | None]:
        """No intervals come from a method that has too few scores for the level."""
        cases, parts = forecast_from(method, self.history, self.origins, self.places, self.level, 0)
        cases = cases[cases.tick > self.seen_until[cases.series]]
        if not parts:
            return cases, None
        tested = HeldOutForecasts.join(parts)
        return cases, tested.take(tested.origin + tested.step > self.seen_until[tested.series])


def recalibrate(bundle: Bundle, table: Table, options: Options) -> tuple[Bundle, list[Notice]]:
    old = bundle.model_as(Forecaster)
    history, places, notices = old.read(table, keep_all=True)
    # A value is also forecast from the origins before the end of the history, so one week tests every step.
    origins = old.later_origins(history, places, 0 if options.replace else old.horizon - 1)
    fresh = _Fresh(history, places, origins, old.seen_until(places), old.level)
    cases, before = fresh.forecast(old.method)
    across = Overlap.of(before, trained=backtest_of(bundle)).across if before else 1.0
    # As in `calibration_worth`, a stretch of one horizon holds about two forecasts of the mean step.
    per_window = 2 * old.horizon / (old.horizon + 1)
    worth = cases.distinct_values() / old.horizon * per_window / across
    old_across = backtest_overlap(backtest_of(bundle), len(old.past.keys)) or across
    old_worth = max(bundle.calibration_worth / old_across, 1)

    model = replace(old, past=replace(history, panel=history.panel.tail(old.method.memory)))
    # A model of constants has no scores to weigh the new ones against.
    replaced = options.replace or (len(cases) > 0 and not old.calibration_rows)
    weight, changed, evaluation = float(replaced), False, bundle.evaluation
    if replaced:
        model = _replaced(model, cases)
    elif len(cases):
        model, weighed = _weighed(model, _new_batch(old, cases, worth), old_worth)
        weight, changed = float(weighed.weights[-1]), weighed.changed
        evaluation = evaluation | {"calibration_windows": weighed.worth * old_across / per_window}
    model = replace(model, method=with_rescaled_sums(model.method, old.method, cases))
    after = fresh.forecast(model.method)[1]
    if replaced:
        notices += untested_notices(cases, old.horizon)
        evaluation = _measured_anew(model, after, cases, notices)
    if before and after:
        record = Recalibration(
            rows=cases.distinct_values(),
            worth=worth,
            old_worth=old_worth,
            weight=weight,
            replaced=replaced,
            changed=changed,
            own_clusters=[],
            before=performance(outcomes_of(before), old.level),
            after=performance(outcomes_of(after), old.level),
        )
        evaluation = evaluation | {"recalibration": record}
    return Bundle(model, bundle.settings, evaluation, bundle.id), notices


def _replaced(model: Forecaster, cases: Cases) -> Forecaster:
    method = model.method
    steps, totals = rescored(method.steps.spread, method.totals.spread, cases, model.horizon)
    model = replace(model, method=replace(method, steps=steps, totals=totals), batches=())
    require_scores(model)
    return model


def _measured_anew(
    model: Forecaster, tested: HeldOutForecasts | None, cases: Cases, notices: list[Notice]
) -> dict[str, Any]:
    """The new intervals, on the very values that calibrated them."""
    evaluation = summarise_backtest(tested, cases, model.level, model.horizon)
    if (worth := model.calibration_worth(evaluation)) < (needed := rows_needed(model.level)):
        found = f"These values amount to {int(worth)} independent forecasts"
        advice = "Give more, or run train-forecast on the whole history."
        raise Refusal("too_few_rows", f"{found}, and level {model.level:g} needs {needed}. {advice}")
    listed = [asdict(notice) for notice in notices]
    return evaluation | {"recalibrated_on": cases.distinct_values(), "notices": listed}


def _weighed(model: Forecaster, new: Batch, old_worth: float) -> tuple[Forecaster, Weighed]:
    method = model.method
    test = ChangeTest(tuple(_name(STEPS, band) for band in range(len(method.steps.scores))), model.level)
    weighed = test.weigh([*(model.batches or [_own_batch(method, old_worth)]), new])

    def mixed(kind: str, old: Calibration) -> Calibration:
        bands = []
        for band, own in enumerate(old.scores):
            scores = weighed.scores(_name(kind, band), rows_needed(model.level))
            bands.append(own if scores is None else scores)
        return replace(old, scores=tuple(bands))

    method = replace(method, steps=mixed(STEPS, method.steps), totals=mixed(TOTALS, method.totals))
    return replace(model, method=method, batches=test.shortened(weighed.batches)), weighed


def _own_batch(method: Pipeline, worth: float) -> Batch:
    kinds = (STEPS, method.steps), (TOTALS, method.totals)
    bands = ((_name(kind, band), scores) for kind, each in kinds for band, scores in enumerate(each.scores))
    return Batch(worth, {name: Sketch.of(scores) for name, scores in bands})


def _new_batch(model: Forecaster, cases: Cases, worth: float) -> Batch:
    def sketches(kind: str, calibration: Calibration, errors: Errors) -> dict[str, Sketch]:
        scores = errors.error / calibration.spread.factor(errors.features)
        bands = calibration.bands[cases.sparse.astype(np.int64), cases.step]
        return {_name(kind, band): Sketch.of(scores[bands == band]) for band in np.unique(bands).tolist()}

    method, ticks = model.method, len(np.unique(cases.tick))
    steps, totals = sketches(STEPS, method.steps, cases.steps), sketches(TOTALS, method.totals, cases.totals)
    brief = ticks == 1 or ticks < model.schema.calendar.steps_per_week * BRIEF_DAYS / 7
    return Batch(worth, steps | totals, brief=brief)


def _name(kind: str, band: int) -> str:
    return f"{kind} {band}"
