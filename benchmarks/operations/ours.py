"""giveortake under the protocol: train once, then forecast from each origin with the values since."""

import numpy as np
import polars as pl

from benchmarks.operations.sets import LEVEL, OperationsSet
from giveortake.formats.table import Table
from giveortake.models.query import Query
from giveortake.training.forecast.train import ForecastSettings, fit_forecast


def table(frame: pl.DataFrame) -> Table:
    return Table({column.name: column for column in frame})


def train(data: OperationsSet, **options):
    settings = ForecastSettings("y", "ds", data.horizon, data.series, known=data.known, **options)
    return fit_forecast(table(data.training()), settings).bundle.model


def forecasts(data: OperationsSet, model, names=("estimate", "lower", "upper"), **options) -> np.ndarray:
    """(names, origins, series, steps), with NaN for a step that was not answered."""
    keys, answers = [*data.series, "ds"], []
    for origin in data.origins:
        columns = model.forecast(table(data.fresh(origin)), Query(level=LEVEL, **options)).columns
        answer = pl.DataFrame({name: columns[name] for name in (*keys, *names)})
        answer = answer.with_columns(pl.col("ds").str.to_datetime(time_unit="us"))
        wanted = data.grid.filter(pl.col("at").is_between(origin, origin + data.horizon - 1))
        wanted = wanted.select(pl.col(data.series).cast(pl.String), "ds")
        answers.append(wanted.join(answer, keys, "left", maintain_order="left").select(names).to_numpy().T)
    return np.stack(answers, axis=1).reshape(len(names), *data.truth.shape)
