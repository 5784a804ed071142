import numpy as np
import pytest

from giveortake.formats.table import Table
from giveortake.models.query import Query
from giveortake.training.forecast.train import ForecastSettings, fit_forecast


class Series:
    """Makes tables of series, and trains and asks forecasters on them."""

    @staticmethod
    def seasonal(count, length, season=12, seed=0):
        rng, shape = np.random.default_rng(seed), (count, length)
        wave = 0.2 * np.sin(2 * np.pi * (np.arange(length) / season + rng.random((count, 1))))
        level = rng.normal(5, 1, (count, 1)) + rng.normal(0, 0.02, shape).cumsum(axis=1)
        return np.exp(level + wave + rng.normal(0, 0.05, shape))

    @staticmethod
    def table(values, start=0, **others):
        """Monthly from January 2015 plus `start`, with keys s000, s001 and so on."""
        months = np.concatenate([np.datetime64("2015-01") + start + np.arange(len(each)) for each in values])
        keys = [f"s{at:03}" for at, each in enumerate(values) for _ in each]
        columns = {"sku": keys, "month": months.astype(str).tolist(), "y": np.concatenate(values)}
        return Table(columns | {name: np.concatenate(each).tolist() for name, each in others.items()})

    @classmethod
    def train(cls, data, horizon=6, **settings):
        table = data if isinstance(data, Table) else cls.table(data)
        keyed = {"series": ("sku",) * ("sku" in table.columns), "time": "month"}
        return fit_forecast(table, ForecastSettings("y", horizon=horizon, **keyed | settings))

    @staticmethod
    def ask(trained, history=None, series=None, **query):
        """Each column as (series, steps), and the warnings by code."""
        answer = trained.bundle.model.forecast(history, Query(**query), series)
        steps = answer.columns["step"].max()
        columns = {name: np.asarray(column).reshape(-1, steps) for name, column in answer.columns.items()}
        return columns | {"warnings": {notice.code: notice.message for notice in answer.warnings}}

    @staticmethod
    def coverage(answer, truth, prefix=""):
        return np.mean((answer[f"{prefix}lower"] <= truth) & (truth <= answer[f"{prefix}upper"]))


@pytest.fixture(scope="session")
def series():
    return Series


@pytest.fixture(scope="session")
def values():
    return Series.seasonal(200, 66)


@pytest.fixture(scope="session")
def trained(values):
    """On the first 60 months, up to December 2019."""
    return Series.train(values[:, :60])
