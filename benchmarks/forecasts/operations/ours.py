"""giveortake under the protocol: train once, then forecast from each origin with the values since."""

import time

import numpy as np
import polars as pl

from benchmarks.forecasts.operations.sets import LEVEL, OperationsSet
from giveortake.formats.table import Table
from giveortake.models.forecast.model import Forecaster
from giveortake.models.query import Query
from giveortake.training.forecast.train import ForecastSettings, fit_forecast

BOUNDED = ("estimate", "lower", "upper")


def table(frame: pl.DataFrame) -> Table:
    return Table({column.name: column for column in frame})


def train(data: OperationsSet) -> Forecaster:
    settings = ForecastSettings(
        "y", "ds", data.horizon, data.series, known=data.known, holidays=data.holidays
    )
    return fit_forecast(table(data.training()), settings).bundle.model_as(Forecaster)


def warm_up() -> None:
    """Loads the kernels and the lazy imports, off the clock."""
    rng, days = np.random.default_rng(0), np.datetime64("2020-01-01") + np.arange(500)
    frame = pl.DataFrame({"ds": days, "y": rng.poisson(6, 500), "x": rng.random(500)})
    fit_forecast(table(frame), ForecastSettings("y", "ds", 2, known=("x",), holidays="US"))


def forecasts(data: OperationsSet, model: Forecaster, names=BOUNDED, **options) -> tuple[np.ndarray, float]:
    """(names, origins, series, steps), with NaN for a step that was not answered; and the CPU seconds."""
    keys, answers, seconds = [*data.series, "ds"], [], 0.0
    for origin in data.origins:
        fresh, start = table(data.fresh(origin)), time.process_time()
        columns = model.forecast(fresh, Query(level=LEVEL, **options)).columns
        seconds += time.process_time() - start
        answer = pl.DataFrame({name: columns[name] for name in (*keys, *names)})
        answer = answer.with_columns(pl.col("ds").str.to_datetime(time_unit="us"))
        wanted = data.grid.filter(pl.col("at").is_between(origin, origin + data.horizon - 1))
        wanted = wanted.select(pl.col(data.series).cast(pl.String), "ds")
        answers.append(wanted.join(answer, keys, "left", maintain_order="left").select(names).to_numpy().T)
    return np.stack(answers, axis=1).reshape(len(names), *data.truth.shape), seconds
