"""From a table of series to a bundle."""

import math
from dataclasses import asdict, dataclass, replace

import numpy as np

from giveortake.errors import Notice, Refusal
from giveortake.formats.table import Column, Table
from giveortake.models.bundle.file import Bundle
from giveortake.models.conformal.ranks import rows_needed
from giveortake.models.forecast.base.forecast import FEW
from giveortake.models.forecast.held_out import HeldOutForecasts
from giveortake.models.forecast.model import Forecaster
from giveortake.models.forecast.series.history import History
from giveortake.models.forecast.series.panel import Panel
from giveortake.models.forecast.series.selection import Selection
from giveortake.models.query import Answer
from giveortake.training.forecast.backtest import run_backtest
from giveortake.training.forecast.blank import blank_pipeline
from giveortake.training.forecast.cases import Cases
from giveortake.training.forecast.schema import read_series
from giveortake.training.forecast.settings import ForecastSettings
from giveortake.training.forecast.summary import summarise_backtest
from giveortake.training.progress import Progress

__all__ = ["ForecastSettings", "TrainedForecaster", "fit_forecast", "train_forecast"]


@dataclass(frozen=True)
class TrainedForecaster:
    bundle: Bundle
    tested: HeldOutForecasts | None  # None if the history was too short for a backtest with intervals
    notices: list[Notice]
    history: History  # all of it, where the bundle holds only the latest values

    def backtest_rows(self) -> Answer:
        """Each forecast of the backtest, beside what then happened."""
        model, tested = self.bundle.model_as(Forecaster), self.tested
        if tested is None:
            raise Refusal(
                "no_backtest", "There is no backtest to write: the history is too short, or constant."
            )
        schema, phases = model.schema, self.history.phases[tested.series]
        columns: dict[str, Column] = {
            name: [self.history.keys[at][part] for at in tested.series.tolist()]
            for part, name in enumerate(schema.series)
        }
        columns[schema.time] = schema.calendar.times(tested.origin + tested.step, phases)
        results: dict[str, Column] = {
            "step": tested.step,
            **{name: getattr(tested, name) for name in ("estimate", "lower", "upper", "median")},
            "actual": tested.truth,
            "naive": tested.naive,
            "origin": schema.calendar.times(tested.origin, phases),
        }
        named = {f"{name}_" if name in columns else name: values for name, values in results.items()}
        return Answer(columns | named, model.level)


def train_forecast(table: Table, settings: ForecastSettings, progress: Progress | None = None) -> Bundle:
    return fit_forecast(table, settings, progress).bundle


def fit_forecast(
    table: Table, settings: ForecastSettings, progress: Progress | None = None
) -> TrainedForecaster:
    notices = list(table.notices)
    schema, history = read_series(table, settings, notices)
    panel, horizon = history.panel, settings.horizon
    blank, step = blank_pipeline(schema, history, settings, notices), schema.calendar.step_days
    steps_per_year = round(365 / step if step > 1 else 52.2 * schema.calendar.steps_per_week)

    backtest = run_backtest(history, blank, steps_per_year, settings, progress or (lambda stage, done: None))
    stored = replace(history, panel=panel.tail(blank.memory))
    model = Forecaster(schema, backtest.method, stored, settings.level, shares_present=True)
    if _varies(panel):
        require_scores(model)
    everything = Selection.of(schema, history)
    notices += everything.without_ended(max(horizon, blank.base.season))[1]
    notices += model.fallback_notices(everything, everything.series)
    notices += _floor_notices(panel, settings) + untested_notices(backtest.cases, horizon)
    tested = HeldOutForecasts.join(backtest.tested) if backtest.tested else None
    evaluation = summarise_backtest(tested, backtest.cases, settings.level, horizon) | backtest.findings
    evaluation["notices"] = [asdict(notice) for notice in notices]
    return TrainedForecaster(Bundle(model, settings.describe(), evaluation), tested, notices, history)


def _varies(panel: Panel) -> bool:
    """Whether any series needs calibrated bounds: a constant is its own interval."""
    lowest, highest = (end.reduceat(panel.values, panel.offsets[:-1]) for end in (np.fmin, np.fmax))
    return bool((lowest < highest).any() or panel.lengths.min() < FEW)


def require_scores(model: Forecaster) -> None:
    count, needed = model.calibration_rows, rows_needed(model.level)
    if count < needed:
        found = f"Level {model.level:g} needs {needed:,} backtest errors, and this history gives {count:,}."
        lower = f", or use a level up to {math.floor(100 * count / (count + 1)) / 100:g}" if count else ""
        raise Refusal("unsupported_level", f"{found} Give longer series or more of them{lower}.")


def _floor_notices(panel: Panel, settings: ForecastSettings) -> list[Notice]:
    count = int((~panel.signed).sum())
    if settings.floor is not None or not count:
        return []
    which = "The series is" if len(panel) == 1 else f"{count:,} of {len(panel):,} series are"
    return [
        Notice("floor", f"{which} never negative, so no forecast or bound is. Pass --floor none to allow it.")
    ]


def untested_notices(cases: Cases | None, horizon: int) -> list[Notice]:
    if not cases or cases.step.max() + 1 == horizon:
        return []
    found = f"The history is too short to backtest beyond step {cases.step.max() + 1} of {horizon}."
    return [Notice("untested_steps", f"{found} The intervals of later steps are extrapolated.")]
