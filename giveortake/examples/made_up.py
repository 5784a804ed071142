"""Made-up business data, for the walk-throughs and for compiling the kernels."""

from datetime import date, datetime, timedelta

import numpy as np
import polars as pl

FIRST_ORDER = datetime(2026, 1, 5)
ORDERS_A_DAY = 50
# Minutes that each kind of goods adds to a delivery.
GOODS = {"pizza": 4, "salad": 0, "sushi": 7, "noodles": 2, "cake": 9, "flowers": 1, "groceries": 12}
SIZES = ("small", "large", "family size", "two", "three", "gift wrapped", "extra", "plain")
SHOPS = 60

FIRST_WEEK = date(2023, 1, 2)
# The week of the year in which each category sells most.
PEAK_WEEKS = {"garden": 20, "toys": 49, "drinks": 29}
PRODUCTS_A_CATEGORY = 4


def deliveries(first_day: int, days: int, delay: float = 0.0) -> pl.DataFrame:
    """Orders and the minutes that they took. Far ones vary more. `delay` is added to each."""
    rng, rows = np.random.default_rng(first_day), days * ORDERS_A_DAY
    day = first_day + np.arange(rows) // ORDERS_A_DAY
    hour = np.sort(rng.uniform(11, 22, (days, ORDERS_A_DAY))).ravel()
    shop, goods = rng.integers(SHOPS, size=rows), rng.integers(len(GOODS), size=rows)
    km = rng.gamma(3, 1.2, rows).round(1)
    travel = km * (2 + 1.5 * np.exp(-((hour - 18) ** 2) / 2))
    waiting = 10 + 4 * np.sin(shop) + np.array(list(GOODS.values()))[goods]
    minutes = waiting + travel * rng.lognormal(0, 0.25, rows) + rng.gamma(2, 1, rows) + delay
    words = zip(rng.choice(SIZES, rows), np.array(list(GOODS))[goods], rng.choice(SIZES, rows), strict=True)
    return pl.DataFrame(
        {
            "order": [f"A{first_day * ORDERS_A_DAY + row:06}" for row in range(rows)],
            "ordered": [FIRST_ORDER + timedelta(minutes=int(60 * at)) for at in 24 * day + hour],
            "shop": [f"shop {each}" for each in shop],
            "district": rng.choice(["north", "centre", "harbour"], rows),
            "items": [" ".join(each) for each in words],
            "km": km,
            "minutes": minutes.round(1),
        }
    )


def sales(weeks: int) -> pl.DataFrame:
    """Weekly units of products with seasons and promotions. More weeks leave the earlier ones the same."""
    frames = []
    for index, category in enumerate(np.repeat(list(PEAK_WEEKS), PRODUCTS_A_CATEGORY)):
        rng = np.random.default_rng(index)
        usual, (chance, noise) = rng.uniform(40, 300), rng.normal(size=(weeks, 2)).T
        promotion = chance > 1.1
        season = np.cos(2 * np.pi * (np.arange(weeks) - PEAK_WEEKS[category]) / 52.18)
        columns = {
            "week": [FIRST_WEEK + timedelta(weeks=week) for week in range(weeks)],
            "sku": f"{category[0].upper()}{index + 1:02}",
            "category": str(category),
            "promotion": promotion.astype(int),
            "units": (usual * np.exp(0.4 * season + 0.6 * promotion + 0.12 * noise)).round().astype(int),
        }
        frames.append(pl.DataFrame(columns))
    return pl.concat(frames).sort("week", "sku")
