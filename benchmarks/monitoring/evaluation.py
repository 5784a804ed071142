"""How often `evaluate` and `compare` stop a model, and what --calibrate-by gives and costs.

    python -m benchmarks.evaluation [bias] [by] [calibrate_by] [compare] [--business FOLDER]

The data are made up here. With the folder of business tables, calibrate_by runs on some of those too.
"""

import argparse
import warnings
from pathlib import Path

import numpy as np
import polars as pl

import giveortake as got
from benchmarks.hardware import print_table
from giveortake.commands.main import prepare_process

KINDS = ("normal", "97% zeros", "heavy tails", "shared by group", "shared by day")
ROLES = {"shared by group": {"group": "unit"}, "shared by day": {"time": "unit"}}
MODELS, DRAWS, UNIT_ROWS = 10, 10, 50
# A table of the business folder, and the column to calibrate it by.
SEGMENTED = {"flights": "carrier", "incomes": "state", "deliveries": "day", "pupils": "gr"}


def rows(kind, count, seed, factor=1.0, noise=1.0, first_unit=0):
    """`mean` is the true mean, before the target is multiplied by `factor`."""
    rng = np.random.default_rng(seed)
    x, unit = rng.random((3, count)), np.arange(count) // UNIT_ROWS
    mean, error = 10 + 6 * x[0] + 4 * x[1] * x[2], rng.normal(size=count)
    if kind == "97% zeros":
        y = mean * (rng.random(count) < 0.03) / 0.03 * rng.lognormal(-0.5, 1, count)
    elif kind == "heavy tails":
        y = mean * rng.pareto(2, count)
    else:
        shared = 0.6 * rng.normal(size=unit[-1] + 1)[unit] if kind in ROLES else 0
        y = mean + noise * (1 + 2 * x[2]) * (error + shared)
    units = {"unit": first_unit + unit} if kind in ROLES else {}
    return pl.DataFrame({"a": x[0], "b": x[1], "c": x[2], **units, "mean": mean, "y": factor * y})


def train(frame, target="y", **options):
    if "mean" in frame.columns and "prediction" not in options:
        options["ignore"] = ["mean", *options.get("ignore", [])]
    return got.train(frame, target, effort="fast", jobs=1, progress=False, **options)


def bias(_):
    def lines():
        for kind in KINDS:
            models = [train(rows(kind, 10_000, (seed, 0)), **ROLES.get(kind, {})) for seed in range(MODELS)]
            factor, cells = 1.5 if kind in KINDS[1:3] else 1.1, []
            for count, times, draws in (
                (100, 1, DRAWS),
                (1000, 1, DRAWS),
                (10_000, 1, DRAWS),
                (10_000, factor, 2),
            ):
                results = [
                    model.evaluate(rows(kind, count, (seed, count, draw), times, first_unit=200))
                    for seed, model in enumerate(models)
                    for draw in range(draws)
                ]
                biased, lost = np.mean([(each.biased, each.lost) for each in results], axis=0)
                cells.append(f"{biased:.0%} ({lost:.0%})" if times == 1 else f"{biased:.0%} at x {factor:g}")
            yield [kind, *cells]

    header = ["Errors", "No change: 100 rows", "1,000", "10,000", "Truth raised, 10,000 rows"]
    print_table(header, lines(), "Bias alarms, with all alarms in brackets")


def by(_):
    def lines():
        models = [train(rows("normal", 10_000, (seed, 0))) for seed in range(MODELS)]
        for segments in (5, 50, 500):
            alarms, found = [], []
            for seed, draw in np.ndindex(MODELS, DRAWS):
                shop = np.arange(10_000) % segments
                frame = rows("normal", len(shop), (seed, segments, draw)).with_columns(shop=shop)
                alarms.append(models[seed].evaluate(frame, by="shop").lost)
                if draw < 2:
                    noisy = rows("normal", len(shop), (seed, draw), noise=np.where(shop == 0, 2, 1))
                    found.append(
                        models[seed].evaluate(noisy.with_columns(shop=shop), by="shop").segments[0].lost
                    )
            yield [segments, 10_000 // segments, f"{np.mean(alarms):.0%}", f"{np.mean(found):.0%}"]

    header = ["Segments", "Rows in each", "Alarms, no change", "One segment with noise x 2 is named"]
    print_table(header, lines(), "evaluate --by")


def shops(count, seed, spread):
    """40 shops of very different sizes. Each has its own noise and shift, which no feature shows."""
    fixed, rng = np.random.default_rng(seed[0]), np.random.default_rng(seed)
    noise, shift, sizes = (
        fixed.lognormal(0, spread, 40),
        fixed.normal(0, 2 * spread, 40),
        1 / np.arange(1, 41),
    )
    shop = rng.choice(40, count, p=sizes / sizes.sum())
    frame = rows("normal", count, (*seed, 0), noise=noise[shop])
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
                abs(each.coverage - 0.9) / np.sqrt(0.09 / held_out[each.value] + 0.09 / each.rows)
                for each in result.segments
                if held_out.get(each.value, 0) >= 200
            ]
    worst = [f"{max(found):.1f} ({np.sum(np.array(found) > 3)})" for found in deviations.values()]
    return [name, len(deviations[True]), *worst, f"{np.mean(ratios):.3f}"]


def calibrate_by(folder):
    def lines():
        for name, spread in (("alike", 0), ("a little apart", 0.1), ("far apart", 0.5)):
            splits = (
                (shops(20_000, (seed, 1), spread), shops(50_000, (seed, 2), spread)) for seed in range(3)
            )
            yield segment_line(f"shops, {name}", splits, "y", "shop", ignore=["shop"])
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


def compare(_):
    def lines():
        for kind in KINDS:
            stops, changes = np.zeros(3), []
            for seed in range(MODELS):
                past, roles = rows(kind, 10_000, (seed, 0)), ROLES.get(kind, {})
                old, again = train(past, **roles), train(past, seed=1, **roles)
                other = train(rows(kind, 10_000, (seed, 1)), **roles)
                best, worse, blur = ten_percent_apart(kind, seed)
                for draw in range(DRAWS):
                    later = blur(rows(kind, 2000, (seed, 2, draw), first_unit=200), (seed, draw))
                    results = [
                        got.compare(*pair, later) for pair in ((old, again), (old, other), (best, worse))
                    ]
                    stops += [each.worse for each in results]
                    changes.append(results[2].interval_score.change)
            yield [kind, *(f"{count / MODELS / DRAWS:.0%}" for count in stops), f"{np.mean(changes):+.1%}"]

    header = ["Errors", "Another seed", "Other training rows", "A worse model", "Its interval score"]
    print_table(header, lines(), "How often compare stops a model, on 2,000 rows")


def ten_percent_apart(kind, seed):
    """Intervals around the true mean, and around a blurred one. Also what adds the blurred one to a frame."""
    size = {"97% zeros": 0.9, "heavy tails": 0.55}.get(kind, 0.075 if kind in ROLES else 0.065)

    def blur(frame, seed):
        noise = np.random.default_rng((*seed, 7)).lognormal(-(size**2) / 2, size, len(frame))
        return frame.with_columns(blurred=pl.col("mean") * noise)

    past, roles = blur(rows(kind, 10_000, (seed, 3)), (seed,)), ROLES.get(kind, {})
    best = train(past, prediction="mean", ignore=["blurred"], **roles)
    return best, train(past, prediction="blurred", ignore=["mean"], **roles), blur


if __name__ == "__main__":
    parts = {part.__name__: part for part in (bias, by, calibrate_by, compare)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*")
    parser.add_argument("--business", type=Path)
    arguments = parser.parse_args()
    prepare_process()
    warnings.simplefilter("ignore", got.GiveOrTakeWarning)
    for name in arguments.parts or parts:
        parts[name](arguments.business)
