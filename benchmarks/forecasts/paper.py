"""Table 1 of Corzo and Hong (2007) on NN3, and the test scores that the paper could not give.

python -m benchmarks.forecasts.paper SERIES_FOLDER
"""

import sys
from pathlib import Path

from benchmarks.forecasts.competition_sets import main_sets
from benchmarks.forecasts.competitions import run_ours
from benchmarks.hardware import print_hardware, print_table
from giveortake.parallel.local import workers

PUBLISHED = {"nrmse": (139.53, 82.26, 123.61), "rmse": (1603.8, 678.93, 918.44), "pers": (-1.15, 0.26, -0.6)}


def main():
    print_hardware()
    data = next(main_sets(Path(sys.argv[1])))
    with workers(1):
        forecasts, seconds, bundle = run_ours(data, "paper")
    sources = {"Paper": PUBLISHED} | {
        f"Here, {part} rows": {name: [member[name] for member in members.values()] for name in PUBLISHED}
        for part, members in bundle.evaluation["paper"].items()
    }
    rows = [
        [name.upper(), source, *figures[name]] for name in PUBLISHED for source, figures in sources.items()
    ]
    print_table(["Mean over series", "", "Network", "Tree", "Ensemble"], rows, "Table 1")
    scores = data.score(*forecasts) | {"CPU s": seconds}
    print_table(list(scores), [list(scores.values())], "The 18 test months")


if __name__ == "__main__":
    main()
