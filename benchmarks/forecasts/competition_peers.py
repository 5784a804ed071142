"""statsforecast's models, called directly on arrays, which is their cheapest form."""

import time
import warnings
from typing import Any

import numpy as np
from statsforecast.models import AutoARIMA, AutoCES, AutoETS, AutoTheta, SeasonalNaive

from benchmarks.forecasts.competition_sets import LEVEL, SeriesSet
from giveortake.models.arrays import Floats

MODELS = {model.__name__: model for model in (SeasonalNaive, AutoETS, AutoTheta, AutoCES, AutoARIMA)}
COMBINED = ("AutoETS", "AutoTheta", "AutoCES", "AutoARIMA")


def run_peer(name: str, data: SeriesSet) -> tuple[Floats, float]:
    """Estimates, lower and upper bounds as (3, series, horizon), and the CPU seconds that they took."""
    model = MODELS[name](season_length=data.seasons[0])
    _forecast(model, data.pasts[0], data.horizon)  # Warms up, off the clock.
    start = time.process_time()
    forecasts = [_forecast(model, past, data.horizon) for past in data.pasts]
    return np.stack(forecasts, axis=1), time.process_time() - start


def run_peers(names: list[str], data: SeriesSet) -> list[tuple[str, Floats, float]]:
    """Each named model, then the medians of the first three and of all four automatic ones."""
    results = {name: run_peer(name, data) for name in names}
    for count in (3, 4):
        if set(COMBINED[:count]) <= set(names):
            forecasts, seconds = zip(*(results[name] for name in COMBINED[:count]), strict=True)
            results[f"Median of {count}"] = np.median(forecasts, axis=0), sum(seconds)
    return [(name, *result) for name, result in results.items()]


def _forecast(model: Any, past: Floats, horizon: int) -> Floats:
    percent = round(100 * LEVEL)
    with warnings.catch_warnings(action="ignore"):
        answer = model.forecast(y=past, h=horizon, level=[percent])
    return np.array([answer["mean"], answer[f"lo-{percent}"], answer[f"hi-{percent}"]])
