"""A forecaster's pipeline before it has learned anything."""

import math
from collections import Counter

import numpy as np

from giveortake.errors import Notice, Refusal
from giveortake.formats.table import quote
from giveortake.models.forecast.base.effects import Effects
from giveortake.models.forecast.base.forecast import Base
from giveortake.models.forecast.calibration import Calibration
from giveortake.models.forecast.pipeline import Pipeline
from giveortake.models.forecast.recipes.pooled import Pooled
from giveortake.models.forecast.series.history import History
from giveortake.models.forecast.series.schema import SeriesSchema
from giveortake.models.forecast.shared.effects import SharedEffects
from giveortake.models.forecast.shared.holidays import Holidays
from giveortake.models.forecast.shared.kinds import Kinds
from giveortake.models.inputs.dates import DAY
from giveortake.models.inputs.labels import label_key
from giveortake.training.forecast.frequency import infer_seasons
from giveortake.training.forecast.holidays import read_holidays
from giveortake.training.forecast.intervals.calibration import NORMAL_SCORES
from giveortake.training.forecast.intervals.counts import PRIOR
from giveortake.training.forecast.settings import ForecastSettings

MOST_KINDS = 500  # of one column; the rarer values have no effects of their own
# Months without drivers gain from shared seasons and lag trees from about this many values. Quarters do not.
MONTHLY_VALUES = 5000


def blank_pipeline(
    schema: SeriesSchema, history: History, settings: ForecastSettings, notices: list[Notice]
) -> Pipeline:
    calendar, horizon = schema.calendar, settings.horizon
    given = tuple(sorted({float(season) for season in settings.season if season > 1}))
    periods = given if settings.season else infer_seasons(calendar, history.panel)
    base = Base(
        periods, horizon, Effects.unknown(0), linear=(settings.floor or 0) < 0, gradual=True, own_skew=True
    )
    longest_step = 31 if len(history.panel.values) >= MONTHLY_VALUES else 7
    shared, short_steps = None, 1 / 1440 <= calendar.step_days <= longest_step and bool(periods)
    if settings.recipe == "pooled" and (short_steps or schema.terms or settings.static or settings.holidays):
        holidays = (
            None if settings.holidays is None else _holidays(settings.holidays, schema, history, notices)
        )
        past_terms, stockouts = sum(driver.terms for driver in schema.past), schema.stockout is not None
        shared = SharedEffects(
            calendar, schema.drivers, holidays, _kinds(schema, history, notices), past_terms, stockouts
        )
    blank, cap = Calibration.blank(horizon), math.inf if settings.cap is None else settings.cap
    return Pipeline(
        base,
        Pooled(),
        blank,
        blank,
        floor=settings.floor,
        cap=cap,
        clock_steps=calendar.clock_steps,
        shared=shared,
        mean_scores=NORMAL_SCORES,
        counts=PRIOR,
    )


def _holidays(source: str, schema: SeriesSchema, history: History, notices: list[Notice]) -> Holidays:
    if schema.calendar.unit == "number":
        message = (
            f"--holidays needs dates, and {quote(schema.time)} holds plain numbers. Give each step's date."
        )
        raise Refusal("bad_option", message, schema.time)
    ticks = np.array([history.panel.first_ticks.min(), history.panel.last_ticks.max() + 1])
    first, last = schema.calendar.local_seconds(ticks, history.phases[[0, 0]]) // DAY
    return read_holidays(source, int(first), int(last), notices)


def _kinds(schema: SeriesSchema, history: History, notices: list[Notice]) -> Kinds:
    labels = []
    for name, column in zip(
        (*schema.series, *schema.static), zip(*history.descriptions, strict=True), strict=True
    ):
        counts = Counter(label_key(label) for label in column if label)
        if name in schema.static and max(counts.values(), default=0) < 2:
            found = f"No two series share a value of {quote(name)}, so none can borrow from another."
            message = f"{found} Group its values into a few kinds."
            notices.append(Notice("static_unshared", message, name))
        # Among many series, one alone has too few of the rows to be told apart.
        fewest = 1 if len(column) <= MOST_KINDS else 2
        labels.append(
            tuple(sorted(label for label, count in counts.most_common(MOST_KINDS) if count >= fewest))
        )
    return Kinds(tuple(labels))
