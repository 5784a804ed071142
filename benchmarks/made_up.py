"""Seeded tables and series of any shape, for timing."""

from datetime import datetime

import numpy as np
import polars as pl


def table(rows, columns=8, categories=12, seed=0):
    """Friedman's function of five columns, plus a category's effect. The noise grows with another column."""
    rng = np.random.default_rng(seed)
    x, codes = rng.random((columns - 1, rows)).round(4), rng.integers(categories, size=rows)
    y = 10 * np.sin(np.pi * x[0] * x[1]) + 20 * (x[2] - 0.5) ** 2 + 10 * x[3] + 5 * x[4] + 2 * np.sin(codes)
    y += rng.normal(0, 0.3 + 2 * x[5])
    frame = pl.DataFrame({f"x{i}": column for i, column in enumerate(x)} | {"shop": codes, "y": y.round(3)})
    return frame.with_columns(shop=pl.format("shop {}", "shop"))


def series(count, length, every="1mo", season=12):
    """In long form: each has its own size, a season, a drift and noise."""
    rng = np.random.default_rng(0)
    start = pl.lit(datetime(2000, 1, 1))
    end = start.dt.offset_by(f"{length}{every[1:]}")
    times = pl.select(pl.datetime_range(start, end, every, closed="left")).to_series()
    wave = 0.2 * np.sin(2 * np.pi * (np.arange(length) / season + rng.random((count, 1))))
    drift = rng.normal(0, 0.2 / np.sqrt(length), (count, length)).cumsum(1)
    y = np.exp(rng.normal(5, 1, (count, 1)) + wave + drift + rng.normal(0, 0.05, (count, length)))
    keys = np.repeat(np.arange(count), length)
    frame = pl.DataFrame({"sku": keys, "time": pl.concat([times] * count), "y": y.ravel().round(2)})
    return frame.with_columns(pl.format("sku {}", "sku"), pl.col("time").dt.to_string("%Y-%m-%d %H:%M"))
