"""What the Python API adds to the model's own time, beside MAPIE's quantile regression.

python -m benchmarks.python_api
"""

import logging
import subprocess
import sys
import time
import warnings

import pyarrow as pa
from lightgbm import LGBMRegressor
from mapie.regression import ConformalizedQuantileRegressor

import giveortake as got
from benchmarks import made_up
from benchmarks.hardware import print_hardware, print_table
from giveortake.formats.table import Table
from giveortake.models.query import Query

TRAINING_ROWS, LARGE_ROWS, ROUNDS = 10_000, 100_000, 7


def best_times(calls, repeats):
    """The least CPU time of each call, over rounds in which they take turns."""
    best = dict.fromkeys(calls, float("inf"))
    for _ in range(ROUNDS):
        for name, call in calls.items():
            start = time.process_time()
            for _ in range(repeats):
                call()
            best[name] = min(best[name], (time.process_time() - start) / repeats)
    return best


def mapie(frame):
    """Three LightGBM models of 100 trees, its default size. It is given the category as a number."""
    X, y, cut = frame.drop(columns="y"), frame["y"], len(frame) * 4 // 5
    fitted = [
        LGBMRegressor(objective="quantile", alpha=alpha, n_jobs=1, verbose=-1).fit(X[:cut], y[:cut])
        for alpha in (0.05, 0.95, 0.5)
    ]
    return ConformalizedQuantileRegressor(fitted, 0.9, prefit=True).conformalize(X[cut:], y[cut:])


def with_numbered_shops(frame):
    return frame.assign(shop=frame["shop"].str.removeprefix("shop ").astype(int))


def scoring_rows(model, peer, count, repeats):
    rows = made_up.table(count, seed=1).drop("y")
    frames = {"pandas": rows.to_pandas(), "polars": rows, "Arrow": pa.table(rows)}
    table, numbered = Table(rows.to_dict(as_series=count > 1)), with_numbered_shops(frames["pandas"])
    calls = {name: lambda frame=frame: model.predict(frame) for name, frame in frames.items()}
    calls["model"] = lambda: model.bundle.model.predict(table, Query())
    calls["MAPIE"] = lambda: peer.predict_interval(numbered)
    times = best_times(calls, repeats)
    for name in frames:
        own = times[name]
        yield f"{count:,}", name, 1000 * own, own / times["model"], own / times["MAPIE"]


def import_seconds(module):
    code = f"import time; start = time.process_time(); import {module}; print(time.process_time() - start)"
    return min(float(subprocess.check_output([sys.executable, "-c", code])) for _ in range(3))


def main():
    warnings.simplefilter("ignore")
    logging.disable(logging.INFO)  # MAPIE logs each batch whose quantiles cross.
    print_hardware("pandas", "mapie", "lightgbm")
    training = made_up.table(TRAINING_ROWS)
    peer = mapie(with_numbered_shops(training.to_pandas()))
    for effort in "standard", "fast":
        model = got.train(training, target="y", effort=effort)
        rows = [*scoring_rows(model, peer, 1, 50), *scoring_rows(model, peer, LARGE_ROWS, 1)]
        header = ["Rows", "Frame", "CPU ms", "Over the model's own", "Over MAPIE"]
        print_table(header, rows, f"predict, at {effort} effort")
    modules = "giveortake", "giveortake.api.loading", "sklearn"
    print_table(["Module", "CPU ms"], [(name, 1000 * import_seconds(name)) for name in modules], "Importing")


if __name__ == "__main__":
    main()
