import datetime

import numpy as np
import pandas as pd
import pytest

import giveortake as got


@pytest.fixture(scope="session")
def orders():
    """Columns of the usual pandas types, under an index that is neither sorted nor numeric."""
    rng, count = np.random.default_rng(0), 300
    frame = pd.DataFrame(
        {
            "distance": rng.uniform(1, 20, count).round(2),
            "items": rng.integers(1, 9, count),
            "depot": pd.Categorical(rng.choice(["north", "south", "west"], count)),
            "carrier": rng.choice(["bike", "van"], count),
            "urgent": rng.random(count) < 0.3,
            "placed": datetime.datetime(2025, 1, 1) + pd.to_timedelta(rng.integers(0, 300, count), unit="D"),
        },
        index=pd.Index([f"order-{number}" for number in rng.permutation(count)], name="order"),
    )
    noise = rng.normal(size=count)
    frame["minutes"] = (10 + 2 * frame["distance"] + 5 * (frame["depot"] == "west") + noise).round(2)
    frame.iloc[::15, 0] = np.nan
    return frame


@pytest.fixture(scope="session")
def predictor(orders):
    return got.train(orders, target="minutes", effort="fast", jobs=1)
