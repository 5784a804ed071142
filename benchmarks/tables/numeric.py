"""Interval quality and cost on a folder of CSV tables, beside seven peers.

    python -m benchmarks.tables.numeric FOLDER [--only NAME]... [--results FILE] [--jobs N]

The target is a table's last column. For each of three seeds, a random fifth of the rows is the test part.
Every contender runs on one thread, at level 0.9. Runs already in the --results file are not repeated.
"""

import argparse
import json
import logging
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from threadpoolctl import threadpool_limits

from benchmarks.tables.numeric_peers import LEVEL, PEERS, Encoder

OURS = ("standard", "fast")
SPLITS = (0, 1, 2)
LARGE = 8000


def fit_ours(effort, train, test, seed):
    from giveortake.formats.table import Table
    from giveortake.models.query import Query
    from giveortake.training.table.train import TableSettings, train_table

    def table(frame):
        return Table(
            {
                n: c.to_numpy() if c.dtype.kind in "iuf" else [None if pd.isna(v) else v for v in c]
                for n, c in frame.items()
            }
        )

    rows = table(test.iloc[:, :-1])
    settings = TableSettings(target=train.columns[-1], effort=effort, level=LEVEL, seed=seed)
    model = train_table(table(train), settings).model

    def predict():
        columns = model.predict(rows, Query()).columns
        return columns["estimate"], columns["lower"], columns["upper"]

    return predict


def fit_peer(name, train, test, seed):
    encode = Encoder(train.iloc[:, :-1])
    y = train.iloc[:, -1].to_numpy(float)
    answer = PEERS[name](encode(train), (y - y.mean()) / y.std(), seed)
    return lambda: [values * y.std() + y.mean() for values in answer(encode(test))]


def timed(call):
    start = time.process_time()
    return call(), time.process_time() - start


WARM = set()


def run(path, split, contender):
    warnings.simplefilter("ignore")
    logging.disable(logging.INFO)
    frame = pd.read_csv(path)
    order = np.random.RandomState(split).permutation(len(frame))
    test, train = frame.iloc[order[: len(frame) // 5]], frame.iloc[order[len(frame) // 5 :]]
    fit = fit_ours if contender in OURS else fit_peer
    if contender not in WARM:  # imports and compiled code are loaded off the clock, for everyone
        WARM.add(contender)
        fit(contender, train[:200], test[:5], split)()
    with threadpool_limits(1):
        predict, fit_cpu = timed(lambda: fit(contender, train, test, split))
        (estimate, lower, upper), score_cpu = min(
            (timed(predict) for _ in range(2)), key=lambda pair: pair[1]
        )
    y = test.iloc[:, -1].to_numpy(float)
    outside = np.maximum(0, np.maximum(lower - y, y - upper))
    # Undoing the peers' standardisation must not push a value on the bound outside.
    covered = outside <= 1e-9 * y.std()
    fifths = np.array_split(np.argsort(estimate, kind="stable"), 5)
    return {
        "table": path.stem,
        "split": split,
        "contender": contender,
        "rows": len(frame),
        "score": float(np.mean(upper - lower + 2 / (1 - LEVEL) * outside)),
        "coverage": float(covered.mean()),
        "worst_fifth": float(min(covered[fifth].mean() for fifth in fifths)),
        "fit_cpu": fit_cpu,
        "row_us": 1e6 * score_cpu / len(y),
    }


def geometric(values):
    return float(np.exp(np.log(values).mean()))


def report(results):
    from benchmarks.hardware import print_hardware, print_table

    means = pd.DataFrame(results).groupby(["table", "contender"]).mean().unstack()
    scores = means["score"]
    peers = scores[[name for name in PEERS if name in scores]]
    ratios = scores.div(peers.min(axis=1), axis=0)
    rows = means["rows"].iloc[:, 0]
    # The standard error of coverage over the three test parts.
    errors = np.sqrt(LEVEL * (1 - LEVEL) / (len(SPLITS) * (rows // 5)))
    print_hardware("mapie", "lightgbm", "catboost", "crepes", "quantile-forest", "ngboost")
    print_table(
        ["Table", "Rows", "Best peer", "Its score", "Standard", "Coverage", "Fast", "Coverage"],
        [
            [table, f"{rows[table]:,.0f}", peers.loc[table].idxmin(), f"{peers.loc[table].min():.6g}"]
            + [f"{figure[effort][table]:.3f}" for effort in OURS for figure in (ratios, means["coverage"])]
            for table in scores.index
        ],
    )
    print_table(
        [
            "Contender",
            "To best peer",
            "Median",
            "Worst",
            "To mapie_cqr",
            "Coverage",
            "Lowest, in s.e.",
            "Worst fifth",
        ],
        [
            [
                name,
                *(f"{figure:.3f}" for figure in (geometric(ratio), ratio.median(), ratio.max())),
                f"{geometric(scores[name] / scores['mapie_cqr']):.3f}",
                f"{means['coverage'][name].mean():.3f}",
                f"{((means['coverage'][name] - LEVEL) / errors).min():+.1f}",
                f"{means['worst_fifth'][name].mean():.3f}",
            ]
            for name, ratio in sorted(ratios.items(), key=lambda pair: geometric(pair[1]))
        ],
    )
    fitters, scorers = [*OURS, "mapie_cqr"], [*OURS, "mapie_cqr", "catboost_conformal"]
    print_table(
        [
            "Table",
            *(f"Train, CPU s: {name}" for name in fitters),
            *(f"Score, us a row: {name}" for name in scorers),
        ],
        [
            [table]
            + [f"{means['fit_cpu'][name][table]:.2f}" for name in fitters]
            + [f"{means['row_us'][name][table]:.2f}" for name in scorers]
            for table in scores.index[rows >= min(LARGE, rows.max())]
        ],
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", action="append", choices=[*OURS, *PEERS])
    parser.add_argument("--results", type=Path)
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()
    kept = options.results.read_text().splitlines() if options.results and options.results.exists() else []
    results = [json.loads(line) for line in kept]
    done = {(result["table"], result["split"], result["contender"]) for result in results}
    runs = (
        delayed(run)(path, split, contender)
        for split in SPLITS
        for path in sorted(options.folder.glob("*.csv"))
        for contender in options.only or [*OURS, *PEERS]
        if (path.stem, split, contender) not in done
    )
    for result in Parallel(options.jobs, return_as="generator")(runs):
        results.append(result)
        if options.results:
            with options.results.open("a") as file:
                print(json.dumps(result), file=file)
    report(results)


if __name__ == "__main__":
    main()
