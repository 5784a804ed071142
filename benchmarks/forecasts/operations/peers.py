"""The peers. Each gives estimates, lower and upper bounds as (3, origins, series, steps)."""

import warnings

import numpy as np
import polars as pl

from benchmarks.forecasts.operations.sets import LEVEL, OperationsSet

TAIL = (1 - LEVEL) / 2
SEASONS = {"1h": (24, 168), "1d": (7, 364), "7d": (1, 52), "1mo": (12, 24)}
TRAINING_ROWS = 80_000


def lightgbm(data: OperationsSet) -> np.ndarray:
    """Three quantile models across series, on logs relative to a rolling mean, with a conformal step."""
    from lightgbm import LGBMRegressor

    rng, count, features = np.random.default_rng(0), len(data.values), LagFeatures(data)
    series, targets = rng.integers(count, size=TRAINING_ROWS), rng.integers(12, data.first, TRAINING_ROWS)
    origins = np.maximum(targets - rng.integers(data.horizon, size=TRAINING_ROWS), 6)
    series, origins, targets = np.unique([series, origins, targets], axis=1)
    inputs, level = features.at(series, origins, targets)
    truth = features.logs[series, targets] - level
    held = targets >= 0.88 * data.first
    fitting, held = ~held & ~np.isnan(truth), held & ~np.isnan(truth)

    origins, series, steps = (each.ravel() for each in np.indices(data.truth.shape))
    origins = np.array(data.origins)[origins]
    later, later_level = features.at(series, origins, origins + steps)
    checked, answers = [], []
    for probability in (0.5, TAIL, 1 - TAIL):
        model = LGBMRegressor(
            objective="quantile", alpha=probability, n_estimators=300, learning_rate=0.06, num_leaves=48,
            min_child_samples=40, colsample_bytree=0.7, n_jobs=1, verbose=-1,
        )  # fmt: skip
        booster = model.fit(inputs[fitting], truth[fitting]).booster_
        checked.append(booster.predict(inputs[held]))
        answers.append(booster.predict(later) + later_level)
    margin = np.quantile(np.maximum(checked[1] - truth[held], truth[held] - checked[2]), LEVEL)
    logs = np.array(answers) + np.array([[0], [-margin], [margin]])
    return np.maximum(np.exp(logs) - features.offset, 0).round(6).reshape(3, *data.truth.shape)


class LagFeatures:
    def __init__(self, data: OperationsSet) -> None:
        self.short, self.long = SEASONS[data.every]
        self.offset = 1.0 if np.nanmax(data.values % 1) == 0 else 0.01 * np.nanmean(data.values)
        self.logs = np.log(data.values + self.offset)
        self.span = max(4 * self.short, 13)
        drivers = (data.grid[name] for name in data.known)
        numbers = (each.rank("dense").fill_null(0) if each.dtype == pl.String else each for each in drivers)
        self.drivers = [each.to_numpy().astype(float).reshape(self.logs.shape) for each in numbers]
        clock = data.times.dt
        self.calendar = np.column_stack([clock.hour(), clock.weekday(), clock.day(), clock.ordinal_day()])

    def at(self, series, origins, targets):
        """The features of each target step as seen from its origin, and the level they are relative to."""

        def lagged(array, places):
            return np.where(places >= 0, array[series, np.maximum(places, 0)], np.nan)

        def rolling(array, ends, span):
            sums, counts = (
                np.pad(a.cumsum(axis=1), ((0, 0), (1, 0))) for a in (np.nan_to_num(array), ~np.isnan(array))
            )
            starts = np.maximum(ends - span, 0)
            known = counts[series, ends] - counts[series, starts]
            return (sums[series, ends] - sums[series, starts]) / np.maximum(known, 1)

        level, steps = rolling(self.logs, origins, self.span), targets - origins
        lags = [lagged(self.logs, origins - back) for back in (1, 2, 3)]
        lags += [rolling(self.logs, origins, span) for span in (max(self.short, 4), 4 * self.span)]
        for period in (self.short, self.long):
            cycles = [lagged(self.logs, targets - (steps // period + back) * period) for back in (1, 2, 3, 4)]
            with warnings.catch_warnings(action="ignore"):
                lags += [*cycles, np.nanmedian(cycles, axis=0)]
        columns = [*(lag - level for lag in lags), level, steps, series, *self.calendar[targets].T]
        for driver in self.drivers:
            now = lagged(driver, targets)
            columns += [now, now - rolling(driver, origins, self.span), rolling(driver, targets + 1, 6)]
            columns += [lagged(driver, at) for at in (origins - 1, targets - 1, targets - self.short)]
        return np.column_stack(columns), level


def tsb(data: OperationsSet) -> tuple[np.ndarray, np.ndarray]:
    """statsforecast's TSB mean and the last 24 steps' variance over their mean, each (origins, series, 1)."""
    from statsforecast.models import TSB

    model = TSB(alpha_d=0.1, alpha_p=0.1)
    means = [[model.forecast(np.nan_to_num(y[:at]), 1)["mean"] for y in data.values] for at in data.origins]
    recent = np.array([data.values[:, at - 24 : at] for at in data.origins])
    dispersion = np.nanvar(recent, axis=2, ddof=1) / np.maximum(np.nanmean(recent, axis=2), 1e-9)
    return np.maximum(np.array(means, float), 1e-6), np.maximum(dispersion, 1.001)[:, :, None]


def negative_binomial(mean, dispersion, probability):
    from scipy.stats import nbinom

    return nbinom.ppf(probability, mean / (dispersion - 1), 1 / dispersion)


def tsb_negative_binomial(data: OperationsSet) -> np.ndarray:
    mean, dispersion = tsb(data)
    bounds = [negative_binomial(mean, dispersion, probability) for probability in (TAIL, 1 - TAIL)]
    return np.repeat([mean, *bounds], data.horizon, axis=3)


def auto_ets(data: OperationsSet) -> np.ndarray:
    from statsforecast.models import AutoETS

    return _each_series(data, AutoETS(season_length=SEASONS[data.every][0]), 240)


def mstl(data: OperationsSet) -> np.ndarray:
    """statsforecast's choice for several seasons. It takes no drivers, and gaps are interpolated."""
    from statsforecast.models import MSTL

    seasons = {"1h": [24, 168], "1d": [7], "7d": [52]}[data.every]
    return _each_series(data, MSTL(season_length=seasons), max(8 * seasons[-1], 200))


def _each_series(data: OperationsSet, model, memory: int) -> np.ndarray:
    percent = round(100 * LEVEL)

    def forecast(past):
        known = np.flatnonzero(~np.isnan(past))
        filled = np.interp(np.arange(known[0], len(past)), known, past[known])
        return model.forecast(filled[-memory:], data.horizon, level=[percent])

    with warnings.catch_warnings(action="ignore"):
        runs = [[forecast(y[:at]) for y in data.values] for at in data.origins]
    names = ("mean", f"lo-{percent}", f"hi-{percent}")
    return np.maximum([[[each[name] for each in run] for run in runs] for name in names], 0)


def suited_to(data: OperationsSet) -> list[str]:
    """LightGBM, and statsforecast's model for such data. Its models here could not follow promotions."""
    if np.nanmean(data.values == 0) > 0.3 and data.every != "1h":
        return ["lightgbm", "tsb_negative_binomial"]
    if data.every == "7d" and data.known:
        return ["lightgbm"]
    return ["lightgbm", "auto_ets" if data.every == "1mo" else "mstl"]
