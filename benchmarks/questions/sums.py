"""How often the intervals of sums hold, and how wide they are beside the summed bounds.

    python -m benchmarks.questions.sums made-up [--draws 100] [--cases plain zeros ...]
    python -m benchmarks.questions.sums real TABLE.csv...

Sums from one model share its error, so each draw of made-up data trains a new model. A real table's target is
its last column, and its sums are of rows that training did not see.
"""

import argparse
import warnings
from pathlib import Path

import numpy as np
import polars as pl

import giveortake as got

# Rows in a sum: how many such sums each model answers.
SIZES = {10: 50, 1000: 10, 100_000: 1}
REGIONS, PAST_DAYS, FUTURE_DAYS, GROUP_ROWS = 8, 200, 20, 20
CASES = {"plain": {}, "heavy": {}, "zeros": {}, "group": {"group": "customer"}, "time": {"time": "day"}}


def draw(case, rng, sums, size, days):
    """`sums` sets of `size` rows. The rows of a set share customers and `days`, which no other set has."""
    rows = sums * size
    frame = {
        "x": rng.uniform(size=rows),
        "z": rng.normal(size=rows),
        "region": rng.integers(REGIONS, size=rows),
    }
    mean = np.exp(frame["x"] + 0.3 * np.sin(frame["region"]))
    frame["region"], frame["sum"] = np.char.add("r", frame["region"].astype(str)), np.arange(rows) // size
    if case == "zeros":
        return pl.DataFrame(frame | {"y": (rng.random(rows) < mean / 60) * rng.lognormal(7, 1, rows)})
    if case == "heavy":
        return pl.DataFrame(frame | {"y": mean * rng.lognormal(0, 1.3, rows)})
    y = 5 * mean + (0.5 + frame["x"]) * rng.normal(size=rows)
    if case == "group":
        frame["customer"] = np.arange(rows) // min(GROUP_ROWS, size)
        y += rng.normal(0, 0.7, rows)[frame["customer"]]
    if case == "time":
        day = rng.integers(min(len(days), max(1, size // 10)), size=rows)
        y += rng.normal(0, 0.6, (sums, len(days)))[frame["sum"], day]
        frame["day"] = np.datetime64("2024-01-01") + days[day]
    return pl.DataFrame(frame | {"y": y})


def sums_of(model, rows, target, by):
    """The intervals, beside the true sums."""
    truth = rows.group_by(by).agg(truth=pl.col(target).sum(), rows=pl.len())
    return model.predict(rows, by=by).join(truth, on=by)


def coverage(sums):
    return sums["truth"].is_between(sums["lower"], sums["upper"]).mean()


def made_up(case, draws, effort, rows):
    rng, found = np.random.default_rng(0), []
    for seed in range(draws):
        past = draw(case, rng, 1, rows, np.arange(PAST_DAYS)).drop("sum")
        model = got.train(past, "y", effort=effort, seed=seed, jobs=1, progress=False, **CASES[case])
        future = PAST_DAYS + np.arange(FUTURE_DAYS)
        sets = [draw(case, rng, count, size, future) for size, count in SIZES.items()]
        found.append([coverage(sums_of(model, each, "y", "sum")) for each in sets])
        found[-1].append(coverage(sums_of(model, sets[1], "y", "region")))
    shares, errors = 100 * np.mean(found, axis=0), 100 * np.std(found, axis=0) / np.sqrt(draws)
    cells = (f"{share:.1f} ± {error:.1f}" for share, error in zip(shares, errors, strict=True))
    print("|", case, "|", " | ".join(cells), "|", flush=True)


def real(path, effort, rows):
    frame = pl.read_csv(path, infer_schema_length=None).sample(fraction=1, shuffle=True, seed=0)
    target, cells = frame.columns[-1], []
    model = got.train(frame.head(rows), target, effort=effort, jobs=1, progress=False)
    for size in 10, 100, 1000:
        new = frame.slice(rows, 20_000)
        new = new.head(len(new) // size * size).with_columns(sum=pl.int_range(pl.len()) // size)
        sums, each = sums_of(model, new, target, "sum"), model.predict(new)
        ratio = (sums["upper"] - sums["lower"]).sum() / (each["upper"] - each["lower"]).sum()
        cells.append(f"{ratio:.3f}, {coverage(sums):.0%} of {len(sums):,}")
    print("|", path.name.split(".")[0], "|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", choices=["made-up", "real"])
    parser.add_argument("tables", nargs="*", type=Path)
    parser.add_argument("--cases", nargs="+", choices=list(CASES), default=list(CASES))
    parser.add_argument("--draws", type=int, default=100)
    parser.add_argument("--effort", default="fast")
    parser.add_argument("--rows", type=int, default=3000, help="to train on")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", got.GiveOrTakeWarning)
    if arguments.data == "made-up":
        print("| Case | 10 rows | 1,000 | 100,000 | 10,000 by region |")
        print("|---" * 5 + "|")
        for name in arguments.cases:
            made_up(name, arguments.draws, arguments.effort, arguments.rows)
    else:
        print("| Table | 10 rows: relative width, coverage | 100 | 1,000 |")
        print("|---" * 4 + "|")
        for table in arguments.tables:
            real(table, arguments.effort, arguments.rows)
