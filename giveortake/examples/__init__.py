"""The shipped examples, and how each is trained. README.md beside them gives their credits."""

from pathlib import Path
from typing import Any

from giveortake.formats import read_table
from giveortake.models.bundle.file import Bundle
from giveortake.training.forecast.train import ForecastSettings, train_forecast
from giveortake.training.table.train import TableSettings, train_table

PENGUINS = Path(__file__).with_name("penguins.csv")
TURNOVER = Path(__file__).with_name("turnover.csv")


def penguins(**settings: Any) -> Bundle:
    return train_table(read_table(PENGUINS), TableSettings(target="body_mass_g", **settings))


def turnover(**settings: Any) -> Bundle:
    return train_forecast(
        read_table(TURNOVER), ForecastSettings(target="turnover", time="month", horizon=12, **settings)
    )
