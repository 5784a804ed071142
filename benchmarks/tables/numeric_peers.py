"""Seven interval libraries, each tuned on its training rows alone, on one thread, at level 0.9.

A peer takes (X, y, seed) and returns predict, where predict(X) gives (estimate, lower, upper).
X comes from `Encoder`, y is standardised, and the rows arrive shuffled. Libraries load on use, so
an environment needs only those of the peers that it runs.
"""

import math
from itertools import product

import numpy as np
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.model_selection import KFold
from sklearn.neural_network import MLPRegressor
from sklearn.tree import DecisionTreeRegressor

LEVEL = 0.9
NORMAL_95 = 1.6448536269514722
PILOT_ROWS = 1500


class Encoder:
    """Numbers standardised, with the median and a flag for gaps; the 30 commonest categories one-hot."""

    def __init__(self, frame):
        self.numbers, self.categories = {}, {}
        for name, column in frame.items():
            if column.dtype.kind not in "biuf":
                counts = column.fillna("?").value_counts()
                self.categories[name] = list(counts.index[counts >= 5][: 1 if len(counts) == 2 else 30])
            elif column.nunique() > 1:
                self.numbers[name] = column.median(), column.mean(), column.std(), column.hasnans

    def __call__(self, frame):
        parts = []
        for name in frame:
            if name in self.numbers:
                median, mean, spread, flagged = self.numbers[name]
                values = frame[name].to_numpy(float)
                parts.append((np.nan_to_num(values, nan=median) - mean) / spread)
                parts += [np.isnan(values)] * bool(flagged)
            elif name in self.categories:
                values = frame[name].fillna("?").to_numpy(object)
                parts += [values == category for category in self.categories[name]]
        return np.column_stack(parts).astype(np.float32)


def hold_out(X, y, share):
    """(fitting rows, held-out rows), each as (X, y)."""
    edge = len(y) - int(len(y) * share)
    return (X[:edge], y[:edge]), (X[edge:], y[edge:])


def interval_score(y, lower, upper):
    return np.nanmean(upper - lower + 2 / (1 - LEVEL) * np.maximum(0, np.maximum(lower - y, y - upper)))


def lightgbm_for(X, y, seed, **objective):
    """An unfitted model, with the tree size and rounds that did best on a fifth of the rows."""
    import lightgbm

    fitting, held = hold_out(X, y, 0.2)
    if len(y) < 3000:
        rate, rounds, shapes = 0.05, 1000, [(5, 5 if len(y) < 1000 else 20), (16, 10)]
    else:
        rate, rounds, shapes = 0.08, 700, [(8, 30), (40, 20)]
    pilots = [
        lightgbm.LGBMRegressor(
            n_estimators=rounds,
            learning_rate=rate,
            num_leaves=leaves,
            min_child_samples=leaf_rows,
            subsample=0.8,
            subsample_freq=1,
            colsample_bytree=0.8,
            random_state=seed,
            n_jobs=1,
            verbose=-1,
            **objective,
        ).fit(*fitting, eval_set=[held], callbacks=[lightgbm.early_stopping(30, verbose=False)])
        for leaves, leaf_rows in shapes
    ]
    best = min(pilots, key=lambda pilot: min(pilot.best_score_["valid_0"].values()))
    return lightgbm.LGBMRegressor(
        **best.get_params() | {"n_estimators": max(10, int(1.1 * best.best_iteration_))}
    )


def mapie_answers(model):
    def predict(X):
        estimate, bounds = model.predict_interval(X)
        return estimate, *bounds[:, :, 0].T

    return predict


def mapie_cqr(X, y, seed):
    from mapie.regression import ConformalizedQuantileRegressor

    fitting, held = hold_out(X, y, 0.2)
    fitted = [
        lightgbm_for(*fitting, seed, objective="quantile", alpha=p).fit(*fitting) for p in (0.05, 0.95, 0.5)
    ]
    model = ConformalizedQuantileRegressor(fitted, confidence_level=LEVEL, prefit=True)
    return mapie_answers(model.conformalize(*held))


def mapie_cvplus(X, y, seed):
    from mapie.regression import CrossConformalRegressor

    folds = KFold(5, shuffle=True, random_state=seed)
    model = CrossConformalRegressor(
        lightgbm_for(X, y, seed), confidence_level=LEVEL, method="plus", cv=folds, n_jobs=1
    )
    return mapie_answers(model.fit_conformalize(X, y))


def forest_settings(feature_shares, seed):
    return [
        {"max_features": share, "min_samples_leaf": rows, "random_state": seed, "n_jobs": 1}
        for share, rows in product(feature_shares, (1, 5))
    ]


def forest_size(y):
    return 200 if len(y) < 4000 else 120


def crepes_rf(X, y, seed):
    """Calibrated out of bag, normalised by the trees' variance, in Mondrian bins of that variance."""
    from crepes import WrapRegressor
    from crepes.extras import DifficultyEstimator, MondrianCategorizer

    def pilot_fit(settings):
        return (
            RandomForestRegressor(40, oob_score=True, **settings)
            .fit(X[:PILOT_ROWS], y[:PILOT_ROWS])
            .oob_score_
        )

    settings = max(forest_settings((0.34, 1.0), seed), key=pilot_fit)
    model = WrapRegressor(RandomForestRegressor(forest_size(y), oob_score=True, **settings))
    model.fit(X, y)
    difficulty = DifficultyEstimator().fit(X=X, learner=model.learner, scaler=True, oob=True)
    bins = MondrianCategorizer().fit(X, de=difficulty, oob=True, no_bins=min(20, max(2, len(y) // 150)))
    model.calibrate(X, y, de=difficulty, mc=bins, oob=True, seed=seed)
    difficulty.oob = False  # every tree is out of bag for a new row
    return lambda rows: (model.predict(rows), *model.predict_int(rows, confidence=LEVEL).T)


def quantile_forest(X, y, seed):
    from quantile_forest import RandomForestQuantileRegressor as Forest

    def pilot_score(settings):
        rows, truth = X[:PILOT_ROWS], y[:PILOT_ROWS]
        pilot = Forest(60, max_samples_leaf=None, **settings).fit(rows, truth)
        return interval_score(truth, *pilot.predict(rows, quantiles=[0.05, 0.95], oob_score=True).T)

    settings = min(forest_settings((0.34, 0.8), seed), key=pilot_score)
    model = Forest(forest_size(y), max_samples_leaf=None, **settings).fit(X, y)
    return lambda rows: (
        model.predict(rows, quantiles="mean"),
        *model.predict(rows, quantiles=[0.05, 0.95]).T,
    )


def ngboost(X, y, seed):
    """Normal errors and early stopping. The library has no conformal step."""
    from ngboost import NGBRegressor

    fitting, (X_held, y_held) = hold_out(X, y, 0.15)
    depth, leaf_rows, rounds, rate, share = (
        (3, 1, 800, 0.02, 1.0) if len(y) < 2000 else (5, 10, 400, 0.05, 0.5)
    )
    tree = DecisionTreeRegressor(max_depth=depth, min_samples_leaf=leaf_rows, random_state=seed)
    model = NGBRegressor(
        Base=tree,
        n_estimators=rounds,
        learning_rate=rate,
        minibatch_frac=share,
        random_state=seed,
        verbose=False,
    )
    model.fit(*fitting, X_val=X_held, Y_val=y_held, early_stopping_rounds=25)

    def normal(rows):
        parameters = model.pred_dist(rows, max_iter=model.best_val_loss_itr + 1).params
        return parameters["loc"], parameters["scale"]

    return banded(normal, NORMAL_95)


def banded(mean_and_spread, factor):
    def predict(rows):
        mean, spread = mean_and_spread(rows)
        return mean, mean - factor * spread, mean + factor * spread

    return predict


def conformalised(mean_and_spread, X, y):
    mean, spread = mean_and_spread(X)
    scores = np.sort(np.abs(y - mean) / spread)
    return banded(mean_and_spread, scores[min(len(y), math.ceil((len(y) + 1) * LEVEL)) - 1])


def calibration_share(y):
    return 0.15 if len(y) > 2000 else 0.2


def catboost_conformal(X, y, seed):
    """The rounds go by rescaled interval score: the likelihood would stop far too early."""
    from catboost import CatBoostRegressor

    def booster(rounds):
        return CatBoostRegressor(
            iterations=rounds,
            loss_function="RMSEWithUncertainty",
            learning_rate=0.03 if len(y) < 3000 else 0.07,
            random_seed=seed,
            thread_count=1,
            verbose=False,
            allow_writing_files=False,
        )

    fitting, held = hold_out(X, y, calibration_share(y))
    pilot_rows, (X_check, y_check) = hold_out(*fitting, 0.15)
    pilot, scores = booster(1500).fit(*pilot_rows), {}
    stages = pilot.staged_predict(X_check, prediction_type="RawFormulaVal", eval_period=25, thread_count=1)
    for index, stage in enumerate(stages, 1):
        mean, spread = stage[:, 0], np.exp(stage[:, 1])
        reach = spread * np.quantile(np.abs(y_check - mean) / spread, LEVEL)
        scores[25 * index] = interval_score(y_check, mean - reach, mean + reach)
    model = booster(min(scores, key=scores.get)).fit(*fitting)

    def mean_and_spread(rows):
        mean, variance = model.predict(rows, prediction_type="RMSEWithUncertainty", thread_count=1).T
        return mean, np.sqrt(variance)

    return conformalised(mean_and_spread, *held)


def mlp_ensemble(X, y, seed):
    """Five networks, and a boosted model of their error size."""
    (X_fit, y_fit), held = hold_out(X, y, calibration_share(y))
    batch, patience, epochs, rate = (32, 30, 300, 0.05) if len(y) < 2000 else (128, 12, 150, 0.1)
    networks = [
        MLPRegressor(
            hidden_layer_sizes=(64, 64),
            learning_rate_init=0.003,
            batch_size=batch,
            max_iter=epochs,
            early_stopping=True,
            n_iter_no_change=patience,
            tol=1e-5,
            random_state=10 * seed + index,
        ).fit(X_fit, y_fit.astype(np.float32))
        for index in range(5)
    ]

    def with_votes(rows):
        votes = np.array([network.predict(rows) for network in networks], float)
        return np.column_stack([rows, votes.mean(0), votes.std(0)])

    known = with_votes(X_fit)
    sizes = HistGradientBoostingRegressor(
        loss="gamma",
        max_iter=50,
        learning_rate=rate,
        max_depth=3,
        min_samples_leaf=30,
        max_features=0.5,
        random_state=seed,
    ).fit(known, np.abs(y_fit - known[:, -2]) + 1e-6)

    def mean_and_spread(rows):
        extended = with_votes(rows)
        return extended[:, -2], sizes.predict(extended)

    return conformalised(mean_and_spread, *held)


PEERS = {
    peer.__name__: peer
    for peer in (
        mapie_cqr,
        mapie_cvplus,
        crepes_rf,
        quantile_forest,
        ngboost,
        catboost_conformal,
        mlp_ensemble,
    )
}
