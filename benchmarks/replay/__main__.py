"""Coverage and interval score of live correction, beside fixed intervals and MAPIE, with outcomes days late.

    python -m benchmarks.replay [--flights FOLDER] [--operations FOLDER] [--seeds N]

--flights holds delays_past.csv.gz and delays_later.csv.gz; --operations holds sets.csv and its sets.
"""

import argparse
import warnings
from itertools import product
from pathlib import Path

import numpy as np

from benchmarks.hardware import print_hardware, print_table
from benchmarks.replay import methods, streams
from giveortake.errors import GiveOrTakeWarning
from giveortake.models.evaluation.scores import interval_scores

# MAPIE gets the best of these settings on each stream, picked with hindsight.
GAMMAS = (0.0, 0.002, 0.01)
PLAIN_WINDOW, TUNED_WINDOWS = 2000, (100, 500, 2000)
HEADER = (
    "Stream",
    "Rows",
    "Fixed",
    "MAPIE",
    "MAPIE, tuned",
    "Corrected",
    "Score / fixed",
    "/ better of fixed and MAPIE",
    "/ better of fixed and tuned",
)


def measure(stream, bounds):
    """(interval score, coverage)."""
    truth, (lower, upper) = stream["truth"], bounds
    return interval_scores(truth, lower, upper, streams.LEVEL).mean(), np.mean(
        (lower <= truth) & (truth <= upper)
    )


def compare(stream):
    fixed, ours = measure(stream, methods.fixed(stream)), measure(stream, methods.corrected(stream))
    plain = min(measure(stream, methods.mapie(stream, PLAIN_WINDOW, gamma, False)) for gamma in GAMMAS[1:])
    tuned = min(
        measure(stream, methods.mapie(stream, *each, True)) for each in product(TUNED_WINDOWS, GAMMAS)
    )
    ratios = (ours[0] / min(fixed[0], peer[0]) for peer in (fixed, plain, tuned))
    coverages = (f"{coverage:.1%}" for _, coverage in (fixed, plain, tuned, ours))
    return stream.name, f"{stream.rows.height:,}", *coverages, *(f"{ratio:.3f}" for ratio in ratios)


def all_streams(options):
    if options.flights:
        yield from (streams.flights(options.flights, ignore) for ignore in (["dep_delay"], []))
    if options.operations:
        yield from streams.operations(options.operations)
    yield from (streams.simulated(drift, 200, seed=0) for drift in streams.DRIFTS)


def over_seeds(drift, per_day, seeds):
    drawn = [streams.simulated(drift, per_day, seed) for seed in range(seeds)]
    fixed, ours = (
        np.array([measure(each, method(each)) for each in drawn])
        for method in (methods.fixed, methods.corrected)
    )
    ratios = ours[:, 0] / fixed[:, 0]
    return (
        drawn[0].name,
        f"{ours[:, 1].min():.1%} to {ours[:, 1].max():.1%}",
        f"{ratios.mean():.3f}",
        f"{ratios.max():.3f}",
    )


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--flights", type=Path)
    parser.add_argument("--operations", type=Path)
    parser.add_argument("--seeds", type=int, default=5)
    options = parser.parse_args()
    warnings.simplefilter("ignore", GiveOrTakeWarning)
    print_hardware("mapie")
    print_table(HEADER, map(compare, all_streams(options)), "Coverage at 90%, and interval score")
    rows = (
        over_seeds(drift, per_day, options.seeds) for drift, per_day in product(streams.DRIFTS, (20, 1000))
    )
    print_table(("Stream", "Coverage", "Score / fixed, mean", "Worst"), rows, "At other volumes")


if __name__ == "__main__":
    main()
