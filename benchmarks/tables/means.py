"""Whether held-out estimates of amounts that are mostly zero add up, beside LightGBM.

    python -m benchmarks.tables.means TABLE.csv... [--folds 5] [--seed 0] [--only EFFORT]

The target is last, and a column named `exposure` is the exposure. Every row is held out once.
The deviance is Tweedie's with power 1.5, of each row's total.
"""

import argparse
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import mean_tweedie_deviance
from sklearn.model_selection import KFold
from threadpoolctl import threadpool_limits

import giveortake as got
from benchmarks.hardware import print_hardware, print_table
from benchmarks.tables.business_peers import boosted, with_categories
from benchmarks.tables.numeric import OURS

EXPOSURE, POWER = "exposure", 1.5
# LightGBM gets the better of these on each table, judged on the very rows that score it.
TREES = ({"num_leaves": 48}, {"num_leaves": 6, "min_data_in_leaf": 200, "learning_rate": 0.03})


def ours(effort, train, test):
    exposure = EXPOSURE if EXPOSURE in train else None
    model = got.train(train, target=train.columns[-1], exposure=exposure, effort=effort, jobs=1)
    return model.predict(test)["estimate"].to_numpy()


def lightgbm_mean(options, train, test):
    """It learns the rate, with the exposure as the weight."""
    x, new = (part.iloc[:, :-1].drop(columns=EXPOSURE, errors="ignore") for part in (train, test))
    exposure, later = (np.asarray(part.get(EXPOSURE, np.ones(len(part)))) for part in (train, test))
    encode = with_categories(x)
    model = boosted(encode(x), train.iloc[:, -1].to_numpy() / exposure, exposure, **options)
    return later * model.predict(encode(new), num_threads=1)


def judge(contender, frame, folds):
    """The estimates' sum over the true one, overall and in the fifths by estimate; and the deviance."""
    truth, estimates = frame.iloc[:, -1].to_numpy(), np.empty(len(frame))
    for fitting, held in folds.split(frame):
        estimates[held] = contender(frame.iloc[fitting], frame.iloc[held])
    fifths = np.array_split(np.argsort(estimates), 5)
    shares = " ".join(f"{estimates[rows].sum() / max(truth[rows].sum(), 1e-9):.2f}" for rows in fifths)
    deviance = mean_tweedie_deviance(truth, np.maximum(estimates, 1e-9), power=POWER)
    return f"{estimates.sum() / truth.sum():.3f}", shares, f"{deviance:.3f}"


def rows(path, folds, efforts):
    frame = pd.read_csv(path).sample(frac=1, random_state=0)
    table = path.name.partition(".")[0]
    for effort in efforts:
        yield table, effort, *judge(partial(ours, effort), frame, folds)
    for loss in ("poisson", "tweedie"):
        trials = [judge(partial(lightgbm_mean, {"objective": loss} | each), frame, folds) for each in TREES]
        yield table, f"lightgbm_{loss}", *min(trials, key=lambda trial: float(trial[-1]))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", type=Path, nargs="+")
    parser.add_argument("--folds", type=int, default=5)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", action="append", choices=OURS)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    folds = KFold(options.folds, shuffle=True, random_state=options.seed)
    print_hardware("lightgbm")
    with threadpool_limits(1):
        print_table(
            ["Table", "Contender", "Estimates over truth", "In fifths by estimate", "Deviance"],
            (row for path in options.tables for row in rows(path, folds, options.only or OURS)),
        )


if __name__ == "__main__":
    main()
