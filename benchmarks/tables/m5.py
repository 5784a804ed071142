"""Our M5 tree beside Weka's M5P, on CSV tables whose last column is the target.

    python -m benchmarks.tables.m5 TABLE.csv... [--weka /usr/share/java/weka.jar]

For each of three seeds, a random fifth of the rows is the test part. Both run on their defaults. Weka runs
twice: on the table as it is, and on the encoded inputs that our tree gets. Needs Java and Debian's `weka`.
"""

import argparse
import re
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.hardware import print_hardware, print_table
from giveortake.parallel.local import workers
from giveortake.training.learners.m5 import fit_m5
from giveortake.training.table.encoder import fit_encoder

SPLITS = (0, 1, 2)
# Weka prints four decimals, so the target is put in units where they are plenty.
SPREAD = 1000


def read(path):
    """Features with categories as codes, each feature's category count, and the target."""
    frame = pl.read_csv(path, infer_schema_length=None)
    levels = np.array([column.n_unique() * (column.dtype == pl.String) for column in frame])
    values = frame.with_columns(pl.col(pl.String).rank("dense") - 1).cast(pl.Float64).to_numpy(order="c")
    target = values[:, -1]
    return values[:, :-1], levels[:-1], SPREAD * (target - target.mean()) / target.std()


def write_arff(path, features, levels, target):
    kinds = ["{" + ",".join(map(str, range(count))) + "}" if count else "numeric" for count in (*levels, 0)]
    head = ["@relation table", *(f"@attribute a{i} {kind}" for i, kind in enumerate(kinds)), "@data"]
    rows = (",".join(f"{x:.9g}" for x in row).replace("nan", "?") for row in np.c_[features, target])
    path.write_text("\n".join([*head, *rows]))


def weka(jar, levels, train, test):
    """Test RMSE, and the seconds that Weka reports for building the tree."""
    with tempfile.TemporaryDirectory() as folder:
        for name, (features, target) in {"train": train, "test": test}.items():
            write_arff(Path(folder, f"{name}.arff"), features, levels, target)
        command = ["java", "-cp", jar, "weka.classifiers.trees.M5P", "-t", "train.arff", "-T", "test.arff"]
        shown = subprocess.check_output(command, cwd=folder, text=True)
    error = re.findall(r"Root mean squared error\s+(\S+)", shown)[-1]
    return float(error), float(re.search(r"Time taken to build model: (\S+)", shown)[1])


def compare(jar, features, levels, target, split):
    order = np.random.RandomState(split).permutation(len(target))
    test, train = np.split(order, [len(target) // 5])
    encoder, inputs = fit_encoder(features[train], levels, target[train] / SPREAD, np.ones(len(train)))
    test_inputs = encoder.apply(features[test])
    fit_m5(inputs[:50], target[train][:50])  # Kernels load off the clock, as Java does.
    start = time.perf_counter()
    tree = fit_m5(inputs, target[train])
    seconds = time.perf_counter() - start
    ours = np.sqrt(np.mean((tree.predict(test_inputs)[:, 0] - target[test]) ** 2))
    raw = weka(jar, levels, (features[train], target[train]), (features[test], target[test]))
    encoded = weka(jar, [0] * inputs.shape[1], (inputs, target[train]), (test_inputs, target[test]))
    return ours, raw[0], encoded[0], seconds, min(raw[1], encoded[1])


def row(jar, path):
    table = read(path)
    ours, raw, encoded, seconds, theirs = np.mean([compare(jar, *table, split) for split in SPLITS], axis=0)
    errors = [error / SPREAD for error in (ours, raw, encoded)]
    return path.stem, f"{len(table[-1]):,}", *errors, ours / min(raw, encoded), 1e3 * seconds, 1e3 * theirs


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", type=Path, nargs="+")
    parser.add_argument("--weka", default="/usr/share/java/weka.jar")
    options = parser.parse_args()
    print_hardware()
    header = ["Table", "Rows", "Ours", "Weka", "Weka, encoded", "Ours / better Weka", "Our ms", "Weka's ms"]
    with workers(1):
        rows = (row(options.weka, path) for path in options.tables)
        print_table(header, rows, "Test RMSE in standard deviations of the target, and time to fit")


if __name__ == "__main__":
    main()
