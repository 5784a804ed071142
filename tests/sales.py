"""Made-up sales whose noise can be turned up, for the tests of evaluation, recalibration and reports."""

import csv
from functools import cache

import numpy as np

from giveortake.formats.table import Table, as_list
from giveortake.training.settings import TableSettings

REGIONS = np.array(["east", "north", "south", "west"])
SHOPS = ("<script>", *"BCDEFGHIJKL")


def sales(count, seed, noise=1.0, shift=0.0):
    """`noise` is a factor, or a function of the columns. `mean` is a perfect estimate."""
    rng = np.random.default_rng(seed)
    size, region = rng.uniform(0, 10, count), rng.integers(0, 4, count)
    columns = {"size": size, "region": REGIONS[region].tolist(), "luck": rng.normal(size=count)}
    mean = 50 + 5 * size + 8 * region + shift
    spread = (1 + size / 5) * (noise(columns) if callable(noise) else noise)
    return Table(columns | {"mean": mean, "sales": mean + spread * rng.normal(size=count)})


def fit(table, **settings):
    from giveortake.training.table.train import fit_table

    ignore = (*settings.pop("ignore", ()), *(() if "prediction" in settings else ("mean",)))
    return fit_table(table, TableSettings("sales", "fast", ignore=ignore, **settings))


@cache
def trained():
    return fit(sales(3000, seed=0))


def team_sales(count, seed, wild=3.0):
    """Each team has its own noise, which no other column shows."""
    team = np.random.default_rng([seed, 5]).choice(4, count, p=[0.3, 0.5, 0.19, 0.01])
    table = sales(count, seed, np.array([0.4, 1, wild, 1])[team])
    return Table(table.columns | {"team": np.array(["calm", "usual", "wild", "tiny"])[team].tolist()})


@cache
def by_team():
    return fit(team_sales(4000, 0), ignore=("team",), calibrate_by="team")


def walks(later=0, seed=0, noise=1.0, shops=SHOPS):
    """Random walks that share half their variance: 80 weeks of history, or the `later` weeks after them."""

    def steps(rng, count):
        return rng.normal(size=(len(shops), count)) + rng.normal(size=count)

    past, future = steps(np.random.default_rng(0), 80), noise * steps(np.random.default_rng([1, seed]), later)
    values = (500 + np.hstack([past, future]).cumsum(axis=1))[:, 80 * bool(later) :]
    weeks = np.arange(values.shape[1]) + 80 * bool(later)
    return Table(
        {
            "shop": np.repeat(shops, len(weeks)).tolist(),
            "week": np.tile(weeks, len(shops)),
            "sales": values.ravel(),
        }
    )


def fit_walks(table, **settings):
    from giveortake.training.forecast.train import ForecastSettings, fit_forecast

    return fit_forecast(table, ForecastSettings("sales", "week", 4, ("shop",), **settings))


@cache
def forecaster():
    return fit_walks(walks())


def write_csv(table, path):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([table.columns, *zip(*map(as_list, table.columns.values()), strict=True)])
    return path
