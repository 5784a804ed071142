"""Coverage of rows that training could not teach about: a newly missing value, and a feature's far tail.

    python -m benchmarks.tables.unknowns TABLE.csv... [--target NAME] [--only EFFORT]

The target is last, unless it is named. The driver is the number without gaps whose ranks go most with the
target's. Its top thousandth, and at least 12 rows, is held out, so those rows lie past all that training saw.
A random fifth of the rest is held out too, and is asked with and without the driver.
"""

import argparse
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import giveortake as got
from benchmarks.hardware import print_hardware, print_table
from benchmarks.tables.business import split
from benchmarks.tables.numeric import OURS

FEWEST_ROWS, FEWEST_VALUES = 12, 50


def judge(path, target, effort):
    frame = pd.read_csv(path)
    target = target if target in frame else frame.columns[-1]
    frame = frame.dropna(subset=target)
    numbers = frame.drop(columns=target).select_dtypes("number").dropna(axis=1)
    numbers = numbers.loc[:, numbers.nunique() >= FEWEST_VALUES]
    driver = numbers.corrwith(frame[target], method="spearman").abs().idxmax()
    top = frame.nlargest(max(len(frame) // 1000, FEWEST_ROWS), driver)
    train, test = split(frame.drop(top.index))
    model = got.train(train, target=target, effort=effort, level=0.9, jobs=1)

    def coverage(rows):
        answer = model.predict(rows.drop(columns=target))
        return f"{rows[target].between(answer['lower'], answer['upper']).mean():.3f}"

    figures = coverage(test), coverage(test.assign(**{driver: np.nan})), len(top), coverage(top)
    return path.name.partition(".")[0], driver, effort, *figures


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", type=Path, nargs="+")
    parser.add_argument("--target")
    parser.add_argument("--only", action="append", choices=OURS)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    print_hardware()
    with threadpool_limits(1):
        print_table(
            ["Table", "Driver", "Effort", "Usual rows", "Driver missing", "Top rows", "Their coverage"],
            (judge(path, options.target, each) for path in options.tables for each in options.only or OURS),
        )


if __name__ == "__main__":
    main()
