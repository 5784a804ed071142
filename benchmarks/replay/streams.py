"""Streams of uncorrected answers and their true values, with when each was served and became known."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import polars as pl

import giveortake as got
from giveortake.models.correction.answers import Limits
from giveortake.models.correction.knots import PROBABILITIES
from giveortake.models.correction.serving import limits_of

LEVEL = 0.9
# An outcome is posted two days after its row's day, and so bears on the answers of the third.
DELAY = 3
DAYS = 120
# Steps between origins, where forecasting from every one would take too long.
STRIDES = {"power": 48, "rail": 7}


@dataclass(frozen=True)
class Stream:
    """`rows` has the answer's columns, and truth, key, step, round and known_in, which is a later round."""

    name: str
    rows: pl.DataFrame
    limits: Limits

    def __getitem__(self, name):
        return self.rows[name].to_numpy()


def _during(share, start, stop=1.0):
    return (share > start) & (share < stop)


# What is added to a row's mean, given its usual error that error's size, and the share of the stream gone.
DRIFTS = {
    "no drift": lambda mean, error, sd, share: error,
    "noise doubles for six weeks": lambda mean, error, sd, share: (
        error * np.where(_during(share, 0.3, 0.65), 2, 1)
    ),
    "noise halves": lambda mean, error, sd, share: error * np.where(_during(share, 0.3), 0.5, 1),
    "shift of 3 sd": lambda mean, error, sd, share: error + np.where(_during(share, 0.4), 3 * sd, 0),
    "shift by a fixed amount": lambda mean, error, sd, share: error + np.where(_during(share, 0.4), 8, 0),
    "slow growth of 10%": lambda mean, error, sd, share: error + 0.1 * mean * share,
    "a shift for one day in 20": lambda mean, error, sd, share: (
        error + np.where((share * DAYS).astype(int) % 20 == 10, 3 * sd, 0)
    ),
    "noise doubles, later a shift": lambda mean, error, sd, share: (
        error * np.where(_during(share, 0.2, 0.45), 2, 1) + np.where(_during(share, 0.7), 3 * sd, 0)
    ),
}


def _made_up(count, rng, drift):
    """Skewed errors, whose size grows with one feature."""
    size, kind = rng.uniform(0, 10, count), rng.integers(0, 4, count)
    mean, sd = 40 + 5 * size + 20 * kind, 1 + size / 3
    error = sd * (rng.gamma(8, size=count) - 8) / np.sqrt(8)
    return pl.DataFrame(
        {"size": size, "kind": kind, "y": mean + drift(mean, error, sd, np.arange(count) / count)}
    )


@cache
def _made_up_model():
    past = _made_up(5000, np.random.default_rng(0), DRIFTS["no drift"])
    return got.train(past, target="y", effort="fast", jobs=1, progress=False)


def _of_table(name, model, later, truth, days):
    rows = model.predict(later, quantiles=PROBABILITIES).with_columns(truth=truth, round=days, step=0)
    rows = rows.with_columns(known_in=pl.col("round") + DELAY).with_row_index("key").drop_nulls("truth")
    return Stream(name, rows, limits_of(model.bundle))


def simulated(drift, per_day, seed):
    later = _made_up(DAYS * per_day, np.random.default_rng([1, per_day, seed]), DRIFTS[drift])
    days = pl.Series(np.arange(later.height) // per_day)
    return _of_table(f"{drift}, {per_day} a day", _made_up_model(), later, later["y"], days)


def flights(folder, ignore):
    """Trained on January to August 2013, and served from September to December."""
    past, later = (pl.read_csv(folder / f"delays_{part}.csv.gz") for part in ("past", "later"))
    model = got.train(
        past, target="arr_delay", time="sched", ignore=ignore, effort="fast", jobs=1, progress=False
    )
    days = later["sched"].str.slice(0, 10).rank("dense").cast(pl.Int64)
    name = "flights, before departure" if ignore else "flights, after departure"
    return _of_table(name, model, later, later["arr_delay"], days)


def operations(folder):
    """Each set is trained once. Each origin has all the values before it, as history and as outcomes."""
    for about in pl.read_csv(folder / "sets.csv").iter_rows(named=True):
        series, known = ((about[name] or "").split() for name in ("series", "known"))
        data = pl.read_csv(
            folder / f"{about['name']}.csv.gz", schema_overrides=dict.fromkeys(series, pl.String)
        )
        ticks = (data["ds"].rank("dense") - 1).cast(pl.Int64)
        first, end = ticks.filter(data["ds"] >= about["first_origin"]).min(), ticks.max() + 1
        options = {
            "series": series,
            "known": known,
            "horizon": about["horizon"],
            "jobs": 1,
            "progress": False,
        }
        model = got.train_forecast(data.filter(ticks < first), target="y", time="ds", **options)
        truths = data.select(*series, tick=ticks, truth="y").with_row_index("key")
        stride, answers = STRIDES.get(about["name"], 1), []
        for number, origin in enumerate(range(first, end, stride)):
            steps = min(about["horizon"], end - origin)
            history = data.with_columns(y=pl.when(ticks < origin).then("y"))
            history = history.filter(ticks.is_between(first - 1, origin + steps - 1))
            answer = model.forecast(history, horizon=steps, quantiles=PROBABILITIES)
            answers.append(answer.with_columns(tick=pl.col("step").cast(pl.Int64) + origin - 1, round=number))
        rows = (
            pl.concat(answers).join(truths, on=[*series, "tick"], maintain_order="left").drop_nulls("truth")
        )
        rows = rows.with_columns(known_in=(pl.col("tick") - first) // stride + 1)
        yield Stream(about["name"], rows, limits_of(model.bundle))
