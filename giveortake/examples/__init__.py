"""The shipped examples, and how each is trained. README.md beside them gives their credits."""

import warnings
from pathlib import Path
from typing import Any

import giveortake

PENGUINS = Path(__file__).with_name("penguins.csv")
TURNOVER = Path(__file__).with_name("turnover.csv")


def penguins(**options: Any) -> "giveortake.TablePredictor":
    with warnings.catch_warnings(action="ignore", category=giveortake.GiveOrTakeWarning):
        return giveortake.train(PENGUINS, "body_mass_g", jobs=1, **options)


def turnover(**options: Any) -> "giveortake.SeriesForecaster":
    return giveortake.train_forecast(TURNOVER, "turnover", time="month", horizon=12, jobs=1, **options)
