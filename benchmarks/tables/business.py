"""Interval quality and cost on full-size tables with ids and text.

    python -m benchmarks.tables.business FOLDER [--scores FILE] [--only NAME]... [--table NAME]...
        [--results FILE] [--validation]

FOLDER holds CSV files, plain or gzipped, with the target last. A random fifth of the rows is the test part.
--scores adds peers that ran elsewhere, from a CSV file with the columns dataset, peer and interval_score.
--validation drops the test part and splits the rest in the same way, which is how the recipe was chosen.
Every contender runs on one thread, at level 0.9. Runs already in the --results file are not repeated.
"""

import argparse
import json
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import giveortake as got
from benchmarks.hardware import print_hardware, print_table
from benchmarks.tables.business_peers import LEVEL, PEERS
from benchmarks.tables.numeric import OURS, geometric, timed

# A column of strings is text, for skrub's sake, if it has this many values and most hold a space.
TEXT_VALUES = 500
# One scoring takes only milliseconds, so its time is the median of this many.
SCORINGS = 5


def split(frame):
    """The training part and the test part."""
    order = np.random.RandomState(0).permutation(len(frame))
    return frame.iloc[order[len(frame) // 5 :]], frame.iloc[order[: len(frame) // 5]]


def has_text(frame):
    strings = [column.dropna().astype(str) for _, column in frame.select_dtypes(exclude="number").items()]
    return any(each.nunique() >= TEXT_VALUES and each.str.contains(" ").mean() > 0.5 for each in strings)


def fit(contender, train):
    """A function from new rows to their estimates, lower and upper bounds."""
    if contender in PEERS:
        return PEERS[contender](train.iloc[:, :-1], train.iloc[:, -1].to_numpy(float))
    model = got.train(train, target=train.columns[-1], effort=contender, level=LEVEL, jobs=1)
    return lambda frame: model.predict(frame)[["estimate", "lower", "upper"]].to_numpy(float).T


def run(contender, train, test):
    answer, fit_cpu = timed(lambda: fit(contender, train))
    new, y = test.iloc[:, :-1], test.iloc[:, -1].to_numpy(float)
    estimate, lower, upper = answer(new)  # What is loaded on first use is off the clock.
    score_cpu = float(np.median([timed(lambda: answer(new))[1] for _ in range(SCORINGS)]))
    outside = np.maximum(0, np.maximum(lower - y, y - upper))
    return {
        "tested": len(y),
        "score": float(np.mean(upper - lower + 2 / (1 - LEVEL) * outside)),
        "coverage": float(np.mean(outside <= 1e-9 * y.std())),
        "rmse": float(np.sqrt(np.mean((estimate - y) ** 2))),
        "fit_cpu": fit_cpu,
        "row_us": 1e6 * score_cpu / len(y),
    }


def warm_up(contender):
    """Imports and compiled code are loaded off the clock, for everyone."""
    rng = np.random.default_rng(0)
    shop, week = rng.integers(60, size=2000), rng.integers(50, size=2000)
    title = [f"item {a} of {b}" for a, b in rng.integers(99, size=(2000, 2))]
    sales = np.exp(np.sin(shop + week / 9) + rng.normal(0, 0.3, 2000))
    frame = pd.DataFrame({"shop": [f"s{each}" for each in shop], "week": week, "title": title, "y": sales})
    run(contender, *split(frame))


def report(results, listed):
    runs = pd.DataFrame(results).set_index(["table", "contender"]).unstack()
    scores = runs["score"]
    peers = pd.concat([scores[[name for name in PEERS if name in scores]], listed], axis=1).loc[scores.index]
    efforts = [name for name in OURS if name in scores]
    ratios = scores[efforts].div(peers.min(axis=1), axis=0)
    errors = (runs["coverage"] - LEVEL) / np.sqrt(LEVEL * (1 - LEVEL) / runs["tested"])
    print_hardware("lightgbm", "skrub")
    print_table(
        ["Table", "Best peer", "Its score", *(name for each in efforts for name in (each, "Coverage"))],
        [
            [table, peers.loc[table].idxmin(), f"{peers.loc[table].min():.6g}"]
            + [f"{figure[effort][table]:.3f}" for effort in efforts for figure in (ratios, runs["coverage"])]
            for table in scores.index
        ],
    )
    costs = runs["fit_cpu"].div(runs["fit_cpu"].get("lightgbm_cqr", np.nan), axis=0)
    print_table(
        ["Effort", "To best peer", "Worst", "Lowest coverage, in s.e.", "Training CPU, to lightgbm_cqr"],
        [
            [
                name,
                f"{geometric(own):.3f}",
                f"{own.max():.3f}",
                f"{errors[name].min():+.1f}",
                geometric(costs[name]),
            ]
            for name, own in ratios.items()
        ],
    )
    timings = runs[["fit_cpu", "row_us"]].astype(object)
    titles = {"fit_cpu": "Train, CPU s", "row_us": "Score, us a row"}
    print_table(
        ["Table", *(f"{titles[figure]}: {name}" for figure, name in timings)],
        timings.where(timings.notna(), None).itertuples(),
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--scores", type=Path)
    parser.add_argument("--only", action="append", choices=[*OURS, *PEERS])
    parser.add_argument("--table", action="append")
    parser.add_argument("--results", type=Path)
    parser.add_argument("--validation", action="store_true")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    kept = options.results.read_text().splitlines() if options.results and options.results.exists() else []
    results, warm = [json.loads(line) for line in kept], set()
    done = {(result["table"], result["contender"]) for result in results}
    for path in sorted(options.folder.glob("*.csv*")):
        table = path.name.partition(".")[0]
        if options.table and table not in options.table:
            continue
        train, test = split(pd.read_csv(path))
        if options.validation:
            train, test = split(train)
        for contender in options.only or [*OURS, *PEERS]:
            if (table, contender) in done or (contender == "skrub_cqr" and not has_text(train)):
                continue
            if contender not in warm:
                warm.add(contender)
                warm_up(contender)
            with threadpool_limits(1):
                results.append({"table": table, "contender": contender, **run(contender, train, test)})
            if options.results:
                with options.results.open("a") as file:
                    print(json.dumps(results[-1]), file=file)
    listed = pd.DataFrame()
    if options.scores:
        listed = pd.read_csv(options.scores).pivot_table("interval_score", "dataset", "peer")
    report(results, listed)


if __name__ == "__main__":
    main()
