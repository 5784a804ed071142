"""Made-up orders, with eight features and random text ids, and a server to send them to."""

import io
import json

import numpy as np
import polars as pl

import giveortake as got
from benchmarks.meter import GIVEORTAKE
from benchmarks.serving.load import HOST, free_port, post, running

FORMS = {
    "Parquet": ("application/vnd.apache.parquet", pl.DataFrame.write_parquet),
    "CSV": ("text/csv", pl.DataFrame.write_csv),
}


def made_up(count, seed, noise=1.0):
    rng = np.random.default_rng(seed)
    features = rng.normal(size=(count, 8)).round(4)
    target = features[:, 0] * features[:, 1] + np.sin(features[:, 2]) + noise * rng.normal(size=count) / 3
    ids = pl.Series(rng.integers(2**63, size=count)).cast(pl.String)
    return pl.DataFrame(features, schema=list("abcdefgh")).with_columns(
        h=pl.col("h") > 0, order="o" + ids, y=target
    )


def request(path, rows, form="Parquet"):
    if form == "JSON":
        return post(path, json.dumps({"instances": rows.to_dicts()}).encode())
    media_type, write = FORMS[form]
    write(rows, body := io.BytesIO())
    return post(path, body.getvalue(), media_type)


def outcomes(rows, form="Parquet"):
    return request("/models/model/outcomes?id=order", rows.select("order", "y"), form)


def get(path):
    return f"GET {path} HTTP/1.1\r\nHost: {HOST}\r\n\r\n".encode()


def train(path, effort):
    got.train(made_up(5000, 0).drop("order"), target="y", effort=effort, output=path, jobs=1, progress=False)
    return path


def serving(models, log, *options, workers=1):
    port = free_port()
    command = [GIVEORTAKE, "serve", models, "--workers", str(workers), "--bind", f"{HOST}:{port}", *options]
    return running(command, port, request("/predict", made_up(1, 0), "CSV"), log)
