"""How often `evaluate` raises its alarm, with no change and after one.

python -m benchmarks.monitoring.alarms [tables] [segments] [forecasts]
"""

import sys
import warnings

import numpy as np

import giveortake as got
from benchmarks.hardware import print_hardware, print_table
from benchmarks.monitoring.made_up import KINDS, ROLES, rows, train, train_walks, walks
from giveortake.commands.shared.process import prepare_process
from giveortake.models.evaluation.verdict import SHORTFALL

MODELS, DRAWS, CHANGED_DRAWS, TRAINING_ROWS = 15, 10, 2, 4000


def tables():
    def lines():
        for kind in KINDS:
            roles, skewed = ROLES.get(kind, {}), kind in KINDS[1:3]
            models = [train(rows(kind, TRAINING_ROWS, (seed, 0)), **roles) for seed in range(MODELS)]

            def results(count, draws, kind=kind, models=models, **change):
                return [
                    models[seed].evaluate(rows(kind, count, (seed, count, draw), first_unit=200, **change))
                    for seed, draw in np.ndindex(MODELS, draws)
                ]

            # An alarm is no false one where a model really covers too little.
            true = [model.evaluate(rows(kind, 50_000, (0, 9), first_unit=200)).coverage for model in models]
            short = np.repeat(np.array(true) < 0.9 - SHORTFALL, DRAWS)
            calm = [results(count, DRAWS) for count in (100, 1000, 5000)]
            factor = 2 if skewed else 1.1
            raised = np.mean([each.biased for each in results(5000, CHANGED_DRAWS, factor=factor)])
            noisy = (
                ""
                if skewed
                else f"{np.mean([each.lost for each in results(1000, CHANGED_DRAWS, noise=1.5)]):.0%}"
            )
            sound = [
                each for some in calm for each, is_short in zip(some, short, strict=True) if not is_short
            ]
            alarms = f"{sum(each.lost for each in sound)} of {len(sound)}", sum(each.biased for each in sound)
            falling_short = ", ".join(f"{each:.0%}" for each in sorted(true) if each < 0.9 - SHORTFALL)
            yield [kind, *alarms, falling_short, noisy, f"{raised:.0%} at x {factor:g}"]

    header = [
        "Errors",
        "False alarms",
        "For bias",
        "Models left out",
        "Noise x 1.5 is found",
        "A raised truth is found",
    ]
    print_table(header, lines(), "Tables")


def segments():
    def lines():
        models = [train(rows("normal", TRAINING_ROWS, (seed, 0))) for seed in range(MODELS)]
        for count in (5, 100):
            shop, alarms, found = np.arange(10_000) % count, 0, []
            for seed, draw in np.ndindex(MODELS, DRAWS):
                frame = rows("normal", len(shop), (seed, count, draw)).with_columns(shop=shop)
                alarms += models[seed].evaluate(frame, by="shop").lost
                if draw < CHANGED_DRAWS:
                    noisy = rows("normal", len(shop), (seed, 1, draw), noise=np.where(shop == 0, 2, 1))
                    found.append(
                        models[seed].evaluate(noisy.with_columns(shop=shop), by="shop").segments[0].lost
                    )
            yield [count, f"{len(shop) // count:,}", alarms, f"{np.mean(found):.0%}"]

    header = [
        "Segments",
        "Rows in each",
        f"Alarms in {MODELS * DRAWS}, no change",
        "One with noise x 2 is named",
    ]
    print_table(header, lines(), "evaluate --by")


def forecasts():
    def lines():
        for series in (1, 20, 100):
            models = [train_walks(walks(series, 120, 1, (seed,))[0]) for seed in range(MODELS)]

            def alarms(months, draws, noise=1.0, series=series, models=models):
                return [
                    models[seed].evaluate(walks(series, 120, months, (seed, draw), noise)[1]).lost
                    for seed, draw in np.ndindex(MODELS, draws)
                ]

            found = [f"{np.mean(alarms(24, CHANGED_DRAWS, noise)):.0%}" for noise in (1.5, 3)]
            yield [series, *(sum(alarms(months, DRAWS)) for months in (1, 24)), *found]

    header = ["Series", "No change: 1 month", "24 months", "Noise x 1.5, 24 months", "Noise x 3"]
    print_table(header, lines(), f"Forecasters: alarms in {MODELS * DRAWS} evaluations, and changes found")


if __name__ == "__main__":
    prepare_process()
    print_hardware()
    warnings.simplefilter("ignore", got.GiveOrTakeWarning)
    parts = {part.__name__: part for part in (tables, segments, forecasts)}
    for name in sys.argv[1:] or parts:
        parts[name]()
