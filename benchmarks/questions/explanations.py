"""How close explanations come to converged Shapley values, and what they cost beside shap.

    python -m benchmarks.questions.explanations TABLE.csv... [--effort fast] [--rows 3000]

The target is each table's last column. The converged values average 1,024 random paths from training rows.
shap gets the estimate alone, as a function of the encoded rows, and the cheapest setting that reaches 0.98.
Ours is the whole of `predict`, with the width's shares.
"""

import argparse
import io
import json
import tempfile
import time
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
import shap
from werkzeug.test import EnvironBuilder

import giveortake as got
from giveortake.formats.table import Table
from giveortake.models.table.explanation.explainer import Explainer, draw_steps
from giveortake.service.app import create_app
from giveortake.service.settings import Settings

EXPLAINED_ROWS, CONVERGED_PATHS, GOAL, MOST_COLUMNS = 50, 1024, 0.98, 20
# shap works row by row, so its cost for a row is the same in any batch.
TIMED_ROWS = 500
# (background rows, pairs of permutations), cheapest first.
SHAP_SETTINGS = [
    (10, 1),
    (20, 1),
    (30, 1),
    (20, 2),
    (50, 1),
    (30, 2),
    (100, 1),
    (50, 2),
    (100, 2),
    (200, 2),
    (400, 2),
]


def cpu_seconds(job, repeats=1):
    start = time.process_time()
    for _ in range(repeats):
        result = job()
    return (time.process_time() - start) / repeats, result


def correlation(shares, truth):
    return np.corrcoef(shares.ravel(), truth.ravel())[0, 1]


def converged(model, training, explained):
    """(2, columns, rows). Each row has paths of its own."""
    function = partial(model.estimates_and_widths, level=model.level, method=model.recommended)
    rng, columns, shares = np.random.default_rng(1), np.arange(len(model.schema.columns)), []
    for row in explained:
        references = np.repeat(rng.choice(training, CONVERGED_PATHS // 2, replace=False), 2, axis=0)
        steps, weights = (
            draw_steps(columns, CONVERGED_PATHS, rng),
            np.full(CONVERGED_PATHS, 1 / CONVERGED_PATHS),
        )
        shares.append(
            Explainer(references, steps, weights).shares(function, row[None], model.explanation.owners)
        )
    return np.concatenate(shares, axis=2)[:, 1:]


def run_shap(model, training, explained, background, evaluations):
    """CPU seconds a row, and (columns, rows) shares."""
    masker = shap.maskers.Independent(training[:background], max_samples=background)
    explainer = shap.PermutationExplainer(
        lambda rows: model.regressor.rows(np.ascontiguousarray(rows))[0].estimate, masker, seed=0
    )
    explainer(explained[:1], max_evals=evaluations, silent=True)
    seconds, found = cpu_seconds(lambda: explainer(explained, max_evals=evaluations, silent=True))
    shares = np.zeros((len(model.schema.columns), len(explained)))
    np.add.at(shares, model.explanation.owners, found.values.T)
    return seconds / len(explained), shares


def request_seconds(predictor, rows):
    """CPU seconds of a plain and of an explained one-row request, in the app alone, with no server."""
    with tempfile.TemporaryDirectory() as folder:
        predictor.save(path := Path(folder, "model.joblib"))
        app = create_app(Settings((path,)), Path(folder))

        def post(environ, body):
            statuses = []
            list(app(environ | {"wsgi.input": io.BytesIO(body)}, lambda status, *_: statuses.append(status)))
            assert statuses == ["200 OK"], statuses

        seconds = []
        for explain in False, True:
            bodies = [json.dumps({"instances": [row], "explain": explain}).encode() for row in rows]
            builders = [
                EnvironBuilder("/predict", method="POST", data=b, content_type="application/json")
                for b in bodies
            ]
            jobs = [
                partial(post, each.get_environ(), body) for each, body in zip(builders, bodies, strict=True)
            ]
            jobs[0]()
            seconds.append(np.mean([cpu_seconds(job, 3)[0] for job in jobs]))
    return seconds


def measure(path, effort, rows):
    frame = pl.read_csv(path, infer_schema_length=None).sample(fraction=1, shuffle=True, seed=2)
    frame = frame.select(*frame.columns[:-1][:MOST_COLUMNS], frame.columns[-1])
    new, old = frame.head(EXPLAINED_ROWS).drop(frame.columns[-1]), frame.slice(EXPLAINED_ROWS, rows)
    predictor = got.train(old, frame.columns[-1], effort=effort, jobs=1, progress=False)
    model = predictor.bundle.model
    training, explained = (model.schema.encode(Table(part.to_dict())).matrix for part in (old, new))
    truth = converged(model, training, explained)

    answer, timed = predictor.predict(new, explain=True), frame.tail(TIMED_ROWS).select(new.columns)
    seconds = cpu_seconds(lambda: predictor.predict(timed, explain=True), 2)[0] / len(timed)
    ours = answer.select(model.explanation.names).to_numpy().T.reshape(2, -1, len(new))[:, 1:]
    for background, pairs in SHAP_SETTINGS:
        peer, shares = run_shap(model, training, explained, background, pairs * (2 * training.shape[1] + 1))
        if correlation(shares, truth[0]) >= GOAL:
            break
    usual = run_shap(model, training, explained[:5], 100, 500)[0]
    plain, one = request_seconds(predictor, new.to_dicts())
    cells = [
        path.name.split(".")[0],
        len(model.schema.columns),
        f"{correlation(ours[0], truth[0]):.3f}, {correlation(ours[1], truth[1]):.3f}",
        f"{seconds * 1e3:.2f}",
        f"{peer / seconds:.0f}x ({correlation(shares, truth[0]):.3f})",
        f"{usual / seconds:.0f}x",
        f"{one * 1e3:.2f} ms, {one / plain:.1f}x",
    ]
    print("|", " | ".join(map(str, cells)), "|", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="+", type=Path)
    parser.add_argument("--effort", default="standard")
    parser.add_argument("--rows", type=int, default=3000)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", got.GiveOrTakeWarning)
    print("| Table | Columns | Estimate, width | ms a row | shap, tuned | shap, default | One request |")
    print("|---" * 7 + "|")
    for table in arguments.tables:
        measure(table, arguments.effort, arguments.rows)
