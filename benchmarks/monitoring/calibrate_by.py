"""What --calibrate-by gives and costs, on made-up shops and, given their folder, on business tables.

python -m benchmarks.monitoring.calibrate_by [--business FOLDER]
"""

import argparse
import warnings
from pathlib import Path

import numpy as np
import polars as pl

import giveortake as got
from benchmarks.hardware import print_hardware, print_table
from benchmarks.monitoring.made_up import rows, train
from giveortake.commands.shared.process import prepare_process

# A table of the business folder, and the column to calibrate it by.
SEGMENTED = {"flights": "carrier", "incomes": "state", "deliveries": "day", "pupils": "gr"}
# How far the shops differ, and the columns to ignore. Each line has draws of its own.
SHOPS = {
    "alike": (0, ["shop"]),
    "a little apart": (0.1, ["shop"]),
    "far apart": (0.5, ["shop"]),
    "far apart, also a feature": (0.5, []),
}
DRAWS = 10


def shops(count, seed, spread):
    """40 shops of very different sizes. Each has its own noise and shift, which no other column shows."""
    fixed, rng = np.random.default_rng(seed[0]), np.random.default_rng(seed)
    noise, shift, sizes = (
        fixed.lognormal(0, spread, 40),
        fixed.normal(0, 2 * spread, 40),
        1 / np.arange(1, 41),
    )
    shop = rng.choice(40, count, p=sizes / sizes.sum())
    frame = rows("normal", count, (*seed, 1), noise=noise[shop])
    return frame.with_columns(pl.col("y") + shift[shop], shop=shop)


def segment_line(name, splits, target, column, **options):
    """A standard error allows for a segment's calibration rows and its test rows."""
    ratios, deviations = [], {False: [], True: []}
    for past, later in splits:
        models = [train(past, target, calibrate_by=each, **options) for each in (None, column)]
        held_out = {each["value"]: each["rows"] for each in models[1].describe()["evaluation"]["segments"]}
        results = [model.evaluate(later, by=column) for model in models]
        ratios.append(results[1].interval_score / results[0].interval_score)
        for calibrated, result in zip((False, True), results, strict=True):
            deviations[calibrated] += [
                (each.coverage - 0.9) / np.sqrt(0.09 / held_out[each.value] + 0.09 / each.rows)
                for each in result.segments
                if held_out.get(each.value, 0) >= 200
            ]
    worst = [f"{max(found, key=abs):+.1f} ({np.sum(np.abs(found) > 3)})" for found in deviations.values()]
    return [name, len(deviations[True]), *worst, f"{np.mean(ratios):.3f}"]


def calibrate_by(folder):
    def lines():
        for line, (name, (spread, ignore)) in enumerate(SHOPS.items()):
            seeds = range(DRAWS * line, DRAWS * (line + 1))
            splits = ((shops(20_000, (seed, 1), spread), shops(50_000, (seed, 2), spread)) for seed in seeds)
            yield segment_line(f"shops, {name}", splits, "y", "shop", ignore=ignore)
        for name, column in SEGMENTED.items() if folder else ():
            frame = pl.read_csv(next(folder.glob(f"{name}.csv*")), infer_schema_length=None)
            frame = frame[np.random.RandomState(0).permutation(len(frame))[:40_000]]
            split = frame[len(frame) // 5 :], frame[: len(frame) // 5]
            yield segment_line(f"{name} by {column}", [split], frame.columns[-1], column)

    header = [
        "Data",
        "Segments of 200 rows",
        "Worst, without",
        "Worst, with",
        "Interval score, with over without",
    ]
    print_table(header, lines(), "Standard errors from the level, and in brackets how many are over 3")


if __name__ == "__main__":
    prepare_process()
    print_hardware()
    warnings.simplefilter("ignore", got.GiveOrTakeWarning)
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--business", type=Path)
    calibrate_by(parser.parse_args().business)
