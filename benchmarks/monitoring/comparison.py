"""How often `compare` stops an equal model, and one that is 10% worse.

python -m benchmarks.monitoring.comparison [tables] [forecasts]
"""

import sys
import warnings
from dataclasses import replace

import numpy as np
import polars as pl
from scipy.optimize import brentq

import giveortake as got
from benchmarks.hardware import print_hardware, print_table
from benchmarks.monitoring.made_up import KINDS, ROLES, rows, train, train_walks, walks
from giveortake.commands.shared.process import prepare_process
from giveortake.formats.table import Table
from giveortake.models.evaluation.comparison import compare_evaluated
from giveortake.models.evaluation.evaluate import evaluate_rows

MODELS, DRAWS, TRAINING_ROWS = 4, 30, 4000
# The standard deviation of the factor on the estimates that makes the interval score about 10% worse.
BLUR = {"normal": 0.12, "shared by group": 0.14, "shared by day": 0.16}
# With 97% zeros an interval runs from 0 to the estimate, so only too high an estimate makes it too wide.
INFLATION = 6
FORECAST_DRAWS = 25
# The size of a driver's effect, and the noise in it that makes a forecaster's interval score about 10% worse.
SHOCK, DRIVER_BLUR = 3, 0.3


def too_wide(model, louder, test):
    """The model, recalibrated on `louder(factor)` so that its interval score on `test` is 10% worse."""
    aim = 1.1 * model.evaluate(test).interval_score

    def widened(factor):
        return model.recalibrate(louder(factor), replace=True)

    return widened(
        brentq(lambda factor: widened(factor).evaluate(test).interval_score - aim, 1, 6, xtol=0.03)
    )


def blurred(frame, kind, seed):
    """With two estimates that are equally far from the true mean, and one that is far too high."""
    noise = np.random.default_rng((*seed, 7)).normal(1, BLUR.get(kind, 0.1), (2, len(frame)))
    mean = pl.col("mean")
    return frame.with_columns(first=mean * noise[0], second=mean * noise[1], inflated=mean * INFLATION)


def table_pairs(kind, seed):
    roles, past = ROLES.get(kind, {}), rows(kind, TRAINING_ROWS, (seed, 0))
    old, other = train(past, **roles), train(rows(kind, TRAINING_ROWS, (seed, 1)), **roles)

    def louder(factor):
        return rows(kind, 5000, (seed, 3), first_unit=100, **{"noise" if kind in BLUR else "factor": factor})

    def around(name):
        others = [each for each in ("mean", "first", "second", "inflated") if each != name]
        return train(blurred(past, kind, (seed,)), prediction=name, ignore=others, **roles)

    if kind == "97% zeros":
        wider = around("mean"), around("inflated")
    else:
        wider = old, too_wide(old, louder, rows(kind, 20_000, (seed, 4), first_unit=200))
    first = around("first")
    pairs = [(first, around("second")), (old, other), wider]
    return [*pairs, (around("mean"), first)] if kind in BLUR else pairs


def cells(results):
    """`results` is (comparisons, pairs). Brackets hold the mean size of the change in interval score."""

    def cell(own):
        change = np.mean([abs(each.interval_score.change) for each in own])
        return f"{np.mean([each.worse for each in own]):.0%} ({change:.1%})"

    return [cell(own) for own in zip(*results, strict=True)]


def tables():
    def lines():
        for kind in KINDS:
            results = []
            for seed in range(MODELS):
                pairs = table_pairs(kind, seed)
                for draw in range(DRAWS):
                    later = blurred(rows(kind, 2000, (seed, 2, draw), first_unit=200), kind, (seed, draw))
                    results.append([got.compare(*pair, later) for pair in pairs])
            yield [kind, *cells(results), *([] if kind in BLUR else [""])]

    header = ["Errors", "Equal", "Trained on other rows", "Intervals too wide", "Noisier estimates"]
    print_table(header, lines(), "Tables: how often NEW is stopped on 2,000 rows")


def with_drivers(frame, seed):
    """Each month gains a shock that `exact` knows. `first` and `second` know it equally badly."""
    shock, first, second = np.random.default_rng((*seed, 7)).normal(size=(3, len(frame)))
    blurred = {"first": shock + DRIVER_BLUR * first, "second": shock + DRIVER_BLUR * second}
    return frame.with_columns(pl.col("y") + SHOCK * shock, exact=shock, **blurred)


def stretched(evaluated, factor):
    """As if the intervals had been this many times as wide."""
    own = evaluated.outcomes
    middle, reach = (own.lower + own.upper) / 2, factor * (own.upper - own.lower) / 2
    return replace(evaluated, outcomes=replace(own, lower=middle - reach, upper=middle + reach))


def forecaster_results(series, seed):
    """(draws, pairs). The factors on the width are found from all the draws together."""
    past = with_drivers(walks(series, 120, 1, (seed,))[0], (seed,))
    later = [
        Table(with_drivers(walks(series, 120, 24, (seed, draw + 100))[1], (seed, draw + 1)).to_dict())
        for draw in range(FORECAST_DRAWS)
    ]
    bundles = (train_walks(past, known=name).bundle for name in ("exact", "first", "second"))
    exact, first, second = ([evaluate_rows(bundle, table) for table in later] for bundle in bundles)

    def score(factor):
        return np.mean([stretched(each, factor).outcomes.interval_scores(0.9).mean() for each in exact])

    best = min(np.linspace(0.6, 1.5, 19), key=score)
    narrow = 0.85 * best
    equal, wide = (
        brentq(lambda f, aim=aim: score(f) - aim, best, 3) for aim in (score(narrow), 1.1 * score(best))
    )
    for own, one, other in zip(exact, first, second, strict=True):
        widths = [
            (stretched(own, old), stretched(own, new))
            for old, new in ((narrow, equal), (best, wide), (best, 2 * best))
        ]
        yield [compare_evaluated(*pair) for pair in [(one, other), *widths, (own, one)]]


def forecasts():
    def lines():
        for series in (1, 20, 100):
            results = [each for seed in range(MODELS) for each in forecaster_results(series, seed)]
            yield [series, *cells(results)]

    header = [
        "Series",
        "Equal",
        "Equal, but wider",
        "Intervals too wide",
        "Twice as wide",
        "Noisier estimates",
    ]
    print_table(header, lines(), "Forecasters: how often NEW is stopped on 24 months")


if __name__ == "__main__":
    prepare_process()
    print_hardware()
    warnings.simplefilter("ignore", got.GiveOrTakeWarning)
    parts = {part.__name__: part for part in (tables, forecasts)}
    for name in sys.argv[1:] or parts:
        parts[name]()
