"""Peers for tables with ids and text. Each takes the training frame and its target, and returns a function
from new rows to (estimate, lower, upper) at level 0.9."""

import lightgbm
import numpy as np
import pandas as pd

LEVEL = 0.9
TAILS = ((1 - LEVEL) / 2, (1 + LEVEL) / 2)


def with_categories(train):
    """A function that gives any frame the categories of `train`, for LightGBM's native handling."""
    kinds = {name: train[name].dropna().unique() for name in train.select_dtypes(exclude="number")}

    def known(column):
        return pd.Categorical(column.where(column.isin(kinds[column.name])), kinds[column.name])

    return lambda frame: frame.assign(**{name: known(frame[name]) for name in kinds})


def boosted(x, y, weights=None, **objective):
    """The last tenth of the rows stops it early."""
    cut = len(y) - len(y) // 10
    weights = np.ones(len(y)) if weights is None else weights
    fitting = lightgbm.Dataset(x[:cut], y[:cut], weight=weights[:cut])
    return lightgbm.train(
        {"num_leaves": 48, "learning_rate": 0.08, "num_threads": 1, "verbose": -1} | objective,
        fitting,
        1500,
        valid_sets=[lightgbm.Dataset(x[cut:], y[cut:], weight=weights[cut:], reference=fitting)],
        callbacks=[lightgbm.early_stopping(50, verbose=False)],
    )


def conformalised_quantiles(encode, x, y):
    """Three quantile models, with a conformal step on the tenth that stopped them."""
    models = [boosted(x, y, objective="quantile", alpha=alpha) for alpha in (0.5, *TAILS)]
    cut = len(y) - len(y) // 10
    lower, upper = (model.predict(x[cut:]) for model in models[1:])
    margin = np.quantile(np.maximum(lower - y[cut:], y[cut:] - upper), LEVEL, method="higher")

    def answer(frame):
        new = encode(frame)
        estimate, lower, upper = (model.predict(new, num_threads=1) for model in models)
        return estimate, lower - margin, upper + margin

    return answer


def lightgbm_cqr(train, y):
    encode = with_categories(train)
    return conformalised_quantiles(encode, encode(train), y)


def skrub_cqr(train, y):
    from skrub import TableVectorizer

    vectorizer = TableVectorizer()
    x = vectorizer.fit_transform(train).to_numpy(np.float32)
    return conformalised_quantiles(lambda frame: vectorizer.transform(frame).to_numpy(np.float32), x, y)


def quantile_forest(train, y):
    from quantile_forest import RandomForestQuantileRegressor
    from sklearn.compose import make_column_transformer
    from sklearn.impute import SimpleImputer
    from sklearn.preprocessing import TargetEncoder

    encoder = make_column_transformer(
        (TargetEncoder(target_type="continuous"), list(train.select_dtypes(exclude="number"))),
        remainder=SimpleImputer(strategy="median"),
    )
    forest = RandomForestQuantileRegressor(
        100, min_samples_leaf=5, max_features=0.4, max_samples_leaf=None, random_state=0
    ).fit(encoder.fit_transform(train, y), y)
    return lambda frame: forest.predict(encoder.transform(frame), quantiles=[0.5, *TAILS]).T


PEERS = {"lightgbm_cqr": lightgbm_cqr, "skrub_cqr": skrub_cqr, "quantile_forest": quantile_forest}
