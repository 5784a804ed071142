"""Accuracy, coverage and CPU time on operational series, beside LightGBM and statsforecast.

python -m benchmarks.forecasts.operations FOLDER [--published SCORES.csv] [--validation] [--only SET]...
"""

import argparse
import time
from dataclasses import dataclass
from pathlib import Path

import joblib
import numpy as np
import polars as pl
from threadpoolctl import threadpool_limits

from benchmarks.forecasts.operations import decisions, ours, peers
from benchmarks.forecasts.operations.sets import OperationsSet, folder_sets, further_sets, score
from benchmarks.hardware import print_hardware, print_table

FIGURES = {"interval_score": "Interval score", "rmse": "RMSE"}
CHRONOS = "chronos2 (published)"


@dataclass(frozen=True)
class Result:
    scores: dict[str, float]
    peers: dict[str, dict[str, float]]  # each has the same scores, and its CPU seconds
    training_seconds: float
    forecast_seconds: float  # from all origins

    def best(self, figure: str) -> str:
        return min(self.peers, key=lambda name: self.peers[name][figure])

    def ratio(self, figure: str) -> float:
        return self.scores[figure] / self.peers[self.best(figure)][figure]


def run_peer(name: str, data: OperationsSet) -> dict[str, float]:
    truth, start = data.truth, time.process_time()
    forecasts = getattr(peers, name)(data)
    return score(truth, *forecasts) | {"cpu_s": time.process_time() - start}


def measure(data: OperationsSet, run, published: pl.DataFrame | None):
    """The result, and the model."""
    start = time.process_time()
    model = ours.train(data)
    training_seconds = time.process_time() - start
    forecasts, seconds = ours.forecasts(data, model)
    others = {name: run(name, data) for name in peers.suited_to(data)}
    for row in [] if published is None else published.filter(dataset=data.name).to_dicts():
        others[f"{row['peer']} (published)"] = row
    return Result(score(data.truth, *forecasts), others, training_seconds, seconds), model


def report(title: str, results: dict[str, Result]) -> None:
    if not results:
        return
    rows = [
        [
            name,
            *(f"{result.ratio(figure):.3f}, {result.best(figure)}" for figure in FIGURES),
            f"{result.scores['coverage']:.3f}",
            f"{result.scores['bias']:+.1%}",
        ]
        for name, result in results.items()
    ]
    means = (np.exp(np.mean([np.log(each.ratio(figure)) for each in results.values()])) for figure in FIGURES)
    rows.append(["Geometric mean", *(f"{mean:.3f}" for mean in means), None, None])
    print_table(
        ["Set", *(f"{label} / best peer" for label in FIGURES.values()), "Coverage", "Bias"], rows, title
    )
    rows = [
        [name, method, *(f"{scores[figure]:.4g}" for figure in FIGURES), f"{scores['coverage']:.3f}"]
        for name, result in results.items()
        for method, scores in ({"giveortake": result.scores} | result.peers).items()
    ]
    print_table(["Set", "Method", *FIGURES.values(), "Coverage"], rows)
    rows = [
        [
            name,
            result.training_seconds,
            result.training_seconds / result.peers["lightgbm"]["cpu_s"],
            result.forecast_seconds,
            result.peers[CHRONOS]["cpu_s"] / result.forecast_seconds if CHRONOS in result.peers else None,
        ]
        for name, result in results.items()
    ]
    print_table(["Set", "Training, CPU s", "/ LightGBM", "All forecasts, CPU s", "Chronos-2 / that"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds sets.csv and the sets that it lists")
    parser.add_argument("--published", type=Path, help="further peers' scores on the folder's test parts")
    parser.add_argument("--validation", action="store_true", help="stay inside the training parts")
    parser.add_argument("--only", action="append", help="the name of a set")
    parser.add_argument("--cache", type=Path, help="keep the peers' results in this folder")
    options = parser.parse_args()
    published = pl.read_csv(options.published) if options.published and not options.validation else None
    remembered = joblib.Memory(options.cache, verbose=0).cache(
        lambda name, key, data: run_peer(name, data), ignore=["data"]
    )

    def run(name, data):
        return remembered(name, (data.name, data.first, data.frame.shape), data)

    print_hardware("lightgbm", "statsforecast", "hierarchicalforecast")
    ours.warm_up()
    for title, sets in (("The folder's sets", folder_sets(options.folder)), ("Further sets", further_sets())):
        results = {}
        for data in (each for each in sets if not options.only or each.name in options.only):
            data = data.validation() if options.validation else data
            results[data.name], model = measure(data, run, published)
            if data.name == "parts":
                decisions.report_stock(data, model)
            if data.name == "juice":
                decisions.report_coverage_of_sums(data, model)
            if data.name == "retail":
                decisions.report_sums(data, model, by="state")
        report(title, results)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
