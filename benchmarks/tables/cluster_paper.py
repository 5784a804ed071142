"""Benjaminsen's 2005 experiment over 20 seeds, through our interval code, beside our default.

    python -m benchmarks.tables.cluster_paper [--pictures FOLDER]

The competition's Synthetic file was not found, so the data is a stand-in with the same size and scaling.
"""

import argparse
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks.hardware import print_hardware, print_table
from giveortake.formats.table import Table
from giveortake.models.evaluation.scores import summarise
from giveortake.models.query import Query
from giveortake.models.table.intervals.baseline import Baseline
from giveortake.models.table.intervals.cluster import Cluster
from giveortake.models.table.intervals.contract import RowEstimates
from giveortake.models.table.intervals.symmetric import spend
from giveortake.models.table.intervals.variance import Variance
from giveortake.parallel.local import workers
from giveortake.training.table.clusters import fit_clusters
from giveortake.training.table.intervals.cluster import relative_errors
from giveortake.training.table.train import TableSettings, train_table

SEEDS = range(20)
TRAIN, TEST = slice(0, 156), slice(156, 256)
COUNTS = range(4, 101, 4)
BIASES = (0.0, 0.2, 0.4, 0.6, 0.8)
SLACKS = range(-4, 15, 2)
# About what the paper's budget covers, and the product's default.
LEVELS = (0.55, 0.9)


def draw(rng):
    x = rng.uniform(0, np.pi, TEST.stop)
    y = rng.normal(np.sin(2.5 * x) * np.sin(1.5 * x), np.sqrt(0.01 + 0.25 * (1 - np.sin(2.5 * x)) ** 2))
    return np.interp(x, (x.min(), x.max()), (-5, 5)), np.interp(y, (y.min(), y.max()), (0.2, 0.8))


def back_propagate(x, y, rng, networks=10, nodes=5, step=0.1, momentum=0.8, batch=20, patience=200):
    """The paper's ten networks, trained abreast: sigmoid nodes and a tanh output. Gives (networks, rows)."""

    def forward(weights, x):
        slopes, offsets, outputs, constant = np.split(weights[:, None], [nodes, 2 * nodes, 3 * nodes], axis=2)
        hidden = (1 + np.tanh((x[..., None] * slopes + offsets) / 2)) / 2
        return np.tanh((hidden * outputs).sum(2) + constant[..., 0]), hidden, outputs

    weights = rng.normal(0, 0.5, (networks, 3 * nodes + 1))
    change, best, least, idle = 0, weights.copy(), np.full(networks, np.inf), np.zeros(networks)
    while (running := idle < patience).any():
        rows = rng.integers(TRAIN.stop, size=(networks, batch))
        estimate, hidden, outputs = forward(weights, x[rows])
        top = ((y[rows] - estimate) * (1 - estimate**2))[..., None]
        below = top * outputs * hidden * (1 - hidden)
        descent = np.concatenate([below * x[rows, None], below, top * hidden, top], axis=2).mean(1)
        change = step * descent + momentum * change
        weights += change
        error = np.mean((forward(weights, x[TRAIN])[0] - y[TRAIN]) ** 2, axis=1)
        better = running & (error < least)
        best[better], least[better], idle = weights[better], error[better], np.where(better, 0, idle + 1)
    return forward(best, x)[0]


@dataclass
class Run:
    """One seed. Its errors are in-sample and its cluster means unshrunk, as in the paper."""

    seed: int

    def __post_init__(self):
        rng = np.random.default_rng(self.seed)
        self.x, self.y = draw(rng)
        votes = back_propagate(self.x, self.y, rng)
        self.estimate, self.variance = votes.mean(0), votes.var(0)
        self.errors = np.abs(self.y - self.estimate)[TRAIN]
        clues, axis = self.x[:, None].astype(np.float32), np.zeros(1, np.int64)
        fits = {count: fit_clusters(clues[TRAIN], axis, np.ones(1), count, self.seed) for count in COUNTS}
        self.members = {count: clusters.assign(clues)[0] for count, clusters in fits.items()}
        table = Table({"x": self.x[TRAIN], "y": self.y[TRAIN]})
        self.model = train_table(table, TableSettings(target="y", seed=self.seed)).model

    def bounds(self, name, bias=0.0, slack=0, count=None):
        """(2, rows). The half-widths of the training rows sum to their total error plus the slack."""
        if name == "cluster" and count is None:
            count = min(COUNTS, key=lambda k: self.score(TEST, name, bias, slack, k)["cost"])
        shared = {"scores": np.empty(0), "floor": -np.inf, "cap": np.inf, "mean_error": self.errors.mean()}
        if name == "baseline":
            method = Baseline(**shared, bias=1.0)
        elif name == "variance":
            method = Variance(**shared, bias=bias, mean_variance=self.variance[TRAIN].mean())
        else:
            members = self.members[count][TRAIN]
            means = relative_errors(members, self.errors, members.max() + 1, prior_rows=0)
            method = Cluster(**shared, bias=bias, relative_errors=means)
        rows = RowEstimates(
            self.estimate, self.variance, self.members.get(count), self.estimate, np.ones(len(self.y)), None
        )
        budget = (self.errors.sum() + slack) / len(self.errors)
        return np.array(spend(self.estimate, method.profile(rows), budget, -np.inf, np.inf))

    def score(self, part, *choices, level=LEVELS[0]):
        return summarise(self.y[part], *self.bounds(*choices)[:, part], level)

    def product_bounds(self, name, level, x):
        columns = self.model.predict(Table({"x": x}), Query(level=level)).columns
        return columns[f"{name}_lower"], columns[f"{name}_upper"]


def mean(scores, key):
    return float(np.mean([score[key] for score in scores]))


def cells(scores):
    covered = [score["covered"] for score in scores]
    error = np.std(covered, ddof=1) / np.sqrt(len(covered))
    figures = (mean(scores, key) for key in ("cost", "width", "interval_score"))
    return [f"{np.mean(covered):.1f} ± {error:.1f}", *figures]


def print_methods(runs):
    header = [
        "Method",
        "Test rows inside",
        "Cost",
        "Width",
        "Interval score",
        "Seeds with cost under baseline's",
    ]
    choices = {
        "baseline": ["baseline"],
        "variance": ["variance"],
        "cluster, k picked on the test rows": ["cluster"],
        "cluster, k = 12": ["cluster", 0.0, 0, 12],
    }
    tables = {"The paper's budget": {k: [run.score(TEST, *v) for run in runs] for k, v in choices.items()}}
    for level in LEVELS:
        tables[f"The product's default, at level {level}"] = {
            name: [summarise(r.y[TEST], *r.product_bounds(name, level, r.x[TEST]), level) for r in runs]
            for name in runs[0].model.methods
        }
    for title, scores in tables.items():
        costs = {name: np.array([score["cost"] for score in own]) for name, own in scores.items()}
        rows = [[name, *cells(scores[name]), (costs[name] < costs["baseline"]).sum()] for name in scores]
        print_table(header, rows, title)
    chosen = [run.model.describe() for run in runs]
    figures = {
        "Clusters": [model["clusters"] for model in chosen],
        "Bias": [model["methods"]["cluster"]["bias"] for model in chosen],
        "Slack, as a share of the total error": [model["methods"]["cluster"]["slack"] for model in chosen],
    }
    rows = [[name, *map(float, np.quantile(values, (0, 0.5, 1)))] for name, values in figures.items()]
    print_table(["Choice", "Least", "Median", "Most"], rows, "What the product chose for cluster, at 0.9")


def count_rows(runs):
    for count in COUNTS:
        parts = [[run.score(part, "cluster", 0.0, 0, count) for run in runs] for part in (TRAIN, TEST)]
        yield [count, *(mean(scores, key) for key in ("covered", "cost") for scores in parts)]


def sweep_rows(runs):
    def inside(name, bias, *count):
        return [
            mean([run.score(TEST, name, bias, slack, *count) for run in runs], "covered") for slack in SLACKS
        ]

    yield ["baseline", "", *inside("baseline", 1.0)]
    for label, name, *count in (
        ("variance", "variance"),
        ("cluster, k picked on the test rows", "cluster"),
        ("cluster, k = 12", "cluster", 12),
    ):
        yield from ([label, f"{bias:.1f}", *inside(name, bias, *count)] for bias in BIASES)


def draw_pictures(run, counts, folder):
    from matplotlib.figure import Figure

    figure = Figure(figsize=(10, 7), layout="constrained")
    grid = figure.subplots(3, 3, sharex=True, sharey=True)
    for column, name in zip(grid.T, ("baseline", "variance", "cluster"), strict=True):
        paper = run.bounds(name)
        panels = [(TRAIN, paper, "paper, training rows"), (TEST, paper, "paper, test rows")]
        panels.append((TEST, np.array(run.product_bounds(name, 0.9, run.x)), "product at 0.9, test rows"))
        for axes, (part, bounds, title) in zip(column, panels, strict=True):
            x, y, (lower, upper) = run.x[part], run.y[part], bounds[:, part]
            axes.vlines(x, lower, upper, color="#9ec3e6", linewidth=1.5)
            axes.scatter(x, y, s=5, zorder=2, c=np.where((lower <= y) & (y <= upper), "#222", "#d1342b"))
            axes.set_title(f"{name}: {title}", fontsize=10)
    save(figure, folder / "cluster-paper-bands.png")

    figure = Figure(figsize=(6, 3), layout="constrained")
    axes, table = figure.subplots(), np.array(counts)
    axes.plot(table[:, 0], table[:, 3:], marker=".", label=["training rows", "test rows"])
    axes.set(xlabel="clusters", ylabel="cost, mean of 20 seeds", ylim=(0, None))
    axes.legend(frameon=False)
    save(figure, folder / "cluster-paper-counts.png")


def save(figure, path):
    """With a palette, a picture takes a third of the space."""
    from PIL import Image

    figure.savefig(path, dpi=90)
    Image.open(path).convert("RGB").quantize(48, Image.Quantize.FASTOCTREE).save(path, optimize=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pictures", type=Path, help="Write the plots of the first seed into this folder.")
    pictures = parser.parse_args().pictures
    print_hardware()
    with workers(1):
        runs = [Run(seed) for seed in SEEDS]
    print(f"Total training error: {np.mean([run.errors.sum() for run in runs]):.1f} on average\n")
    print_methods(runs)
    counts = list(count_rows(runs))
    header = ["Clusters", "Training rows inside", "Test rows inside", "Training cost", "Test cost"]
    print_table(header, counts, "By number of clusters")
    print_table(["Method", "Bias", *map(str, SLACKS)], sweep_rows(runs), "Test rows inside, by slack")
    if pictures:
        draw_pictures(runs[0], counts, pictures)


if __name__ == "__main__":
    main()
