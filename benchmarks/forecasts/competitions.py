"""Accuracy, coverage and CPU time of forecasts, beside statsforecast's, on held-out test parts.

python -m benchmarks.forecasts.competitions SERIES_FOLDER [--chronos SCORES.csv] [--only PART]...
"""

import argparse
import time
from dataclasses import replace
from pathlib import Path

import joblib
import numpy as np
import polars as pl
from threadpoolctl import threadpool_limits

from benchmarks.forecasts import competition_peers
from benchmarks.forecasts.competition_sets import LEVEL, SeriesSet, further_sets, main_sets
from benchmarks.hardware import print_hardware, print_table
from giveortake.models.query import Query
from giveortake.training.forecast.train import ForecastSettings, fit_forecast

FIGURES = ("sMAPE", "MASE", "MSIS")
OURS, ALONE = "giveortake", "giveortake, one series at a time"
AUTOMATIC = ["AutoETS", "AutoTheta", "AutoCES"]


def run_ours(data, recipe="pooled"):
    """Medians and bounds as (3, series, horizon), the CPU seconds from table to forecast, and the bundle."""
    table, start = data.table(), time.process_time()
    bundle = fit_forecast(
        table, ForecastSettings("y", "time", data.horizon, ("series",), recipe=recipe)
    ).bundle
    columns = bundle.model.forecast(None, Query(level=LEVEL)).columns
    forecasts = np.array([columns[name].reshape(-1, data.horizon) for name in ("median", "lower", "upper")])
    return forecasts, time.process_time() - start, bundle


def run_alone(data):
    runs = [run_ours(replace(data, series=[values])) for values in data.series]
    return np.concatenate([run[0] for run in runs], axis=1), sum(run[1] for run in runs)


def compare(data, peers, run_peers, alone, published=None):
    runs = {OURS: run_ours(data)[:2]} | ({ALONE: run_alone(data)} if alone else {})
    runs |= {name: run for name, *run in run_peers(peers, data)}
    scores = {
        name: data.score(*forecasts) | {"CPU s": seconds} for name, (forecasts, seconds) in runs.items()
    }
    return scores | (published or {})


def report(title, results):
    """`results` maps each set to its contenders' scores."""
    rows = [
        [
            data,
            name,
            f"{s['sMAPE']:.2f}",
            f"{s['MASE']:.3f}",
            f"{s['MSIS']:.2f}",
            f"{s['coverage']:.3f}",
            s["CPU s"],
        ]
        for data, scores in results.items()
        for name, s in scores.items()
    ]
    print_table(["Set", "Method", *FIGURES, "Coverage", "CPU s"], rows, title)
    ratios = {
        data: [
            scores[OURS][figure] / min(s[figure] for name, s in scores.items() if name not in (OURS, ALONE))
            for figure in FIGURES
        ]
        for data, scores in results.items()
    }
    ratios["Geometric mean"] = np.exp(np.log(list(ratios.values())).mean(axis=0))
    header = [f"{figure} / best peer" for figure in FIGURES]
    print_table(["Set", *header], ([data, *(f"{x:.3f}" for x in row)] for data, row in ratios.items()))


def published_scores(path, name):
    """Chronos-2's scores on the same split, measured elsewhere; its CPU time is not comparable."""
    rows = (
        pl.read_csv(path).filter(pl.col("dataset") == name, pl.col("peer").str.starts_with("Chronos"))
        if path
        else None
    )
    names = {"sMAPE": "smape", "MASE": "mase", "MSIS": "msis90", "coverage": "coverage90"}
    return {
        row["peer"]: {ours: row[theirs] for ours, theirs in names.items()} | {"CPU s": None}
        for row in ([] if rows is None else rows.to_dicts())
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds nn3.csv, m3_quarterly.csv and m3_yearly.csv")
    parser.add_argument("--chronos", type=Path, help="a CSV file of Chronos-2's scores")
    parser.add_argument("--only", action="append", choices=["main", "further"])
    parser.add_argument("--cache", type=Path, help="keep the peers' results in this folder")
    options = parser.parse_args()
    only, run_peers = (
        options.only or ["main", "further"],
        joblib.Memory(options.cache, verbose=0).cache(competition_peers.run_peers),
    )
    print_hardware("statsforecast")
    run_ours(SeriesSet("warm-up", "1q", 4, list(np.random.default_rng(0).random((20, 40)))))
    if "main" in only:
        results = {}
        for data in main_sets(options.folder):
            peers = ["SeasonalNaive", *AUTOMATIC] + ["AutoARIMA"] * (data.name == "nn3")
            results[data.name] = compare(
                data, peers, run_peers, True, published_scores(options.chronos, data.name)
            )
        report("NN3 and M3", results)
    if "further" in only:
        report(
            "Further competition sets",
            {d.name: compare(d, AUTOMATIC, run_peers, False) for d in further_sets()},
        )


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
