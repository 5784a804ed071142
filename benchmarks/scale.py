"""Training on 100,000 and on a million rows of 20 columns, and what clustering costs at those sizes.

    python -m benchmarks.scale [--effort fast] [--jobs 2]

Both models are judged on the same 100,000 fresh rows. Memory is summed over all of training's processes.
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks import made_up, meter
from benchmarks.hardware import print_hardware, print_table
from giveortake.formats.table import Table
from giveortake.models.bundle.file import load
from giveortake.models.evaluation.scores import summarise
from giveortake.models.query import Query
from giveortake.parallel.local import workers
from giveortake.training.table.clusters import COUNTS, SAMPLE_ROWS, fit_clusters

SIZES, COLUMNS = (100_000, 1_000_000), 20


def training(rows, folder, options):
    data, bundle = folder / "data.csv", folder / "model.joblib"
    made_up.table(rows, COLUMNS).write_csv(data)
    cost = meter.run(meter.GIVEORTAKE, "train", data, "--target=y", "-o", bundle, *options)
    model, fresh = load(bundle).model, made_up.table(SIZES[0], COLUMNS, seed=1)
    answer = model.predict(Table(fresh.to_dict()), Query()).columns
    scores = summarise(fresh["y"].to_numpy(), answer["lower"], answer["upper"], model.level)
    quality = f"{scores['coverage']:.3f}", f"{scores['interval_score']:.3f}"
    return f"{rows:,}", cost.wall, cost.cpu, cost.megabytes, bundle.stat().st_size / 2**20, *quality


def clustering(rows):
    """The most clusters that training tries, on every column."""
    points = np.random.default_rng(0).random((rows, COLUMNS), np.float32)
    start = time.process_time()
    clusters = fit_clusters(points[:SAMPLE_ROWS], np.arange(COLUMNS), np.ones(COLUMNS), max(COUNTS), 0)
    fitted = time.process_time()
    clusters.assign(points)
    return f"{rows:,}", clusters.count, fitted - start, time.process_time() - fitted


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--effort", default="standard")
    parser.add_argument("--jobs", default="2")
    options = [f"--{name}={value}" for name, value in vars(parser.parse_args()).items()]
    print_hardware()
    meter.run(meter.GIVEORTAKE, "compile")
    with tempfile.TemporaryDirectory() as folder, workers(1):
        header = ["Rows", "Wall s", "CPU s", "Peak MB", "Bundle MB", "Coverage", "Interval score"]
        print_table(
            header, (training(rows, Path(folder), options) for rows in SIZES), " ".join(["train", *options])
        )
        clustering(SAMPLE_ROWS)  # Loads the kernel.
        header = ["Rows", "Clusters", "Finding the centres, CPU s", "Assigning every row, CPU s"]
        print_table(header, map(clustering, SIZES), "Clustering")


if __name__ == "__main__":
    main()
