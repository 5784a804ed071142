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


def promoted_sales(count, weeks):
    """Weekly counts, with promotions, a category's season, visits that lead by a week, and stock-outs."""
    rng, shape = np.random.default_rng(0), (count, weeks)
    category, promotion, visits = np.arange(count) // 10, rng.random(shape) < 0.1, rng.normal(size=shape)
    wave = 0.3 * np.sin(2 * np.pi * np.arange(weeks) / 52.18 + category[:, None])
    mean = np.exp(rng.normal(3, 1.5, (count, 1)) + wave + 0.5 * promotion + 0.1 * np.roll(visits, 1, axis=1))
    sold_out = rng.random(shape) < 0.02
    columns = {
        "sku": np.repeat(np.char.add("sku ", np.arange(count).astype(str)), weeks),
        "category": np.repeat(np.char.add("category ", category.astype(str)), weeks),
        "week": np.tile(np.datetime64("2022-01-03") + 7 * np.arange(weeks), count),
        "promotion": promotion.ravel().astype(int),
        "visits": visits.ravel().round(2),
        "sold_out": sold_out.ravel().astype(int),
        "units": np.where(sold_out, 0, rng.poisson(mean)).ravel(),
    }
    return pl.DataFrame(columns)
