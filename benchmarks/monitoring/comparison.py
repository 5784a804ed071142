"""How often `compare` stops an equal model, and one that is 10% worse.

python -m benchmarks.monitoring.comparison [tables] [forecasts]
"""

import sys
import warnings

import numpy as np
import polars as pl

import giveortake as got
from benchmarks.hardware import print_hardware, print_table
from benchmarks.monitoring.made_up import KINDS, ROLES, rows, train, train_walks, walks
from giveortake.commands.shared.process import prepare_process

MODELS, DRAWS, TRAINING_ROWS = 4, 30, 4000


def tables():
    def lines():
        for kind in KINDS:
            stops, changes = np.zeros(3), []
            for seed in range(MODELS):
                past, roles = rows(kind, TRAINING_ROWS, (seed, 0)), ROLES.get(kind, {})
                old, again = train(past, **roles), train(past, seed=1, **roles)
                other = train(rows(kind, TRAINING_ROWS, (seed, 1)), **roles)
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

    past, roles = blur(rows(kind, TRAINING_ROWS, (seed, 3)), (seed,)), ROLES.get(kind, {})
    best = train(past, prediction="mean", ignore=["blurred"], **roles)
    return best, train(past, prediction="blurred", ignore=["mean"], **roles), blur


def forecasts():
    def lines():
        for series in (1, 20):
            stops, changes = np.zeros(3), []
            for seed in range(MODELS):
                past = walks(series, 120, 1, (seed,))[0]
                old, again = train_walks(past), train_walks(past, seed=1)
                shorter = train_walks(past.filter(pl.col("month") >= "2001"))
                paper = train_walks(past, recipe="paper")
                for draw in range(DRAWS):
                    later = walks(series, 120, 24, (seed, draw))[1]
                    results = [got.compare(old, new, later) for new in (again, shorter, paper)]
                    stops += [each.worse for each in results]
                    changes.append(results[2].interval_score.change)
            yield [series, *(f"{count / MODELS / DRAWS:.0%}" for count in stops), f"{np.mean(changes):+.1%}"]

    header = ["Series", "Another seed", "Without the first year", "The paper's recipe", "Its interval score"]
    print_table(header, lines(), "How often compare stops a forecaster, on 24 months")


if __name__ == "__main__":
    prepare_process()
    print_hardware()
    warnings.simplefilter("ignore", got.GiveOrTakeWarning)
    parts = {part.__name__: part for part in (tables, forecasts)}
    for name in sys.argv[1:] or parts:
        parts[name]()
