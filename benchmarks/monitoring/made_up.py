"""Made-up tables and series whose errors are of a known kind."""

import numpy as np
import polars as pl

import giveortake as got

KINDS = ("normal", "97% zeros", "heavy tails", "shared by group", "shared by day")
ROLES = {"shared by group": {"group": "unit"}, "shared by day": {"time": "unit"}}
UNIT_ROWS = 50


def rows(kind, count, seed, factor=1.0, noise=1.0, first_unit=0):
    """`mean` is the true mean, before the target is multiplied by `factor`."""
    rng = np.random.default_rng(seed)
    x, unit = rng.random((3, count)), np.arange(count) // UNIT_ROWS
    mean, error = 10 + 6 * x[0] + 4 * x[1] * x[2], rng.normal(size=count)
    if kind == "97% zeros":
        y = mean * (rng.random(count) < 0.03) / 0.03 * rng.lognormal(-0.5, 1, count)
    elif kind == "heavy tails":
        y = mean * rng.pareto(2, count)
    else:
        shared = 0.6 * rng.normal(size=unit[-1] + 1)[unit] if kind in ROLES else 0
        y = mean + noise * (1 + 2 * x[2]) * (error + shared)
    units = {"unit": first_unit + unit} if kind in ROLES else {}
    return pl.DataFrame({"a": x[0], "b": x[1], "c": x[2], **units, "mean": mean, "y": factor * y})


def train(frame, target="y", **options):
    if "mean" in frame.columns and "prediction" not in options:
        options["ignore"] = ["mean", *options.get("ignore", [])]
    return got.train(frame, target, effort="fast", jobs=1, progress=False, **options)


def walks(series, past, later, seed, noise=1.0):
    """The past and the later months of seasonal random walks that share half their variance.

    The past depends only on the first part of `seed`, and `noise` scales the later steps.
    """

    def steps(rng, count):
        return rng.normal(size=(series, count)) + rng.normal(size=count)

    shocks = (
        steps(np.random.default_rng(seed[0]), past),
        noise * steps(np.random.default_rng((*seed, 1)), later),
    )
    times = np.arange(past + later)
    y = 500 + 10 * np.sin(times * np.pi / 6) + np.hstack(shocks).cumsum(axis=1)
    months = np.datetime_as_string(np.datetime64("2000-01") + times)
    frame = pl.DataFrame(
        {"id": np.repeat(np.arange(series), len(times)), "month": np.tile(months, series), "y": y.ravel()}
    )
    return frame.filter(pl.col("month") < str(months[past])), frame.filter(
        pl.col("month") >= str(months[past])
    )


def train_walks(frame, **options):
    return got.train_forecast(
        frame, target="y", time="month", series="id", horizon=6, jobs=1, progress=False, **options
    )
