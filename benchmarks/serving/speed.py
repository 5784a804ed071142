"""Server CPU per request, beside MLServer, BentoML and a Flask echo, with one worker each.

    python -m benchmarks.serving.speed TABLE [--work FOLDER] [--peers PYTHON] [--rounds N]

TABLE is a CSV file of numbers, with the target last. The peers' environment, made from
requirements.txt, and all fitted models are kept in --work and used again if they are there.
"""

import argparse
import io
import json
import subprocess
import sys
import time
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import polars as pl
from threadpoolctl import threadpool_limits

from benchmarks.hardware import print_hardware, print_table
from benchmarks.serving.load import HOST, free_port, post, running
from giveortake.formats.table import Table
from giveortake.models.bundle.file import load
from giveortake.models.query import Query

SIZES = (1, 100, 10_000)
CLIENTS = 16
BATCH_ROWS = 200_000
TURN_SECONDS = 0.4
TABLE_FORMS = {
    "Arrow": ("application/vnd.apache.arrow.stream", pl.DataFrame.write_ipc_stream),
    "Parquet": ("application/vnd.apache.parquet", pl.DataFrame.write_parquet),
    "CSV": ("text/csv", pl.DataFrame.write_csv),
}
GIVEORTAKE = str(Path(sys.executable).with_name("giveortake"))

STANDARD, FAST, ECHO = "giveortake, standard", "giveortake, fast", "Flask JSON echo"
OWN_ECHO = "Flask JSON echo, on giveortake's worker"
MAPIE, CATBOOST = "MLServer, MAPIE", "MLServer, CatBoost"
BATCHING, BENTOML = "MLServer, MAPIE, adaptive batching", "BentoML, MAPIE"


def records(rows):
    return post("/predict", json.dumps({"instances": rows.to_dicts(), "level": 0.9}).encode())


def columns(rows):
    return post("/predict", json.dumps({"columns": rows.to_dict(as_series=False), "level": 0.9}).encode())


def table_body(rows, form="Arrow"):
    media_type, write = TABLE_FORMS[form]
    write(rows, body := io.BytesIO())
    return post("/predict", body.getvalue(), media_type)


def one_interval(rows):
    """What the peers answer: one method's bounds, as columns."""
    return post(
        "/predict", json.dumps({"columns": rows.to_dict(as_series=False), "methods": ["adaptive"]}).encode()
    )


def tensor(rows):
    matrix = {
        "name": "rows",
        "datatype": "FP32",
        "shape": rows.shape,
        "data": rows.to_numpy().ravel().tolist(),
    }
    return post("/v2/models/peer/infer", json.dumps({"inputs": [matrix]}).encode())


def matrix(rows):
    return post("/predict", json.dumps({"rows": rows.to_numpy().tolist()}).encode())


def train(table, work, effort):
    bundle = work / f"{effort}.joblib"
    if not bundle.exists():
        target = pl.read_csv(table, n_rows=1).columns[-1]
        command = [GIVEORTAKE, "train", table, "--target", target, "--effort", effort, "-o", bundle]
        subprocess.run(command, check=True, stdout=sys.stderr)
    return bundle


def prepare_peers(table, work, python):
    if python is None:
        python = work / "peers/bin/python"
        if not python.with_name("mlserver").exists():
            subprocess.run([sys.executable, "-m", "venv", work / "peers"], check=True)
            pins = Path(__file__).with_name("requirements.txt")
            subprocess.run([python, "-m", "pip", "install", "--quiet", "--requirement", pins], check=True)
    if not (work / "catboost.pickle").exists():
        subprocess.run([python, "-m", "benchmarks.serving.peers", table, work], check=True)
    return python.absolute().parent


def ours(bundle, port, workers=1):
    return [GIVEORTAKE, "serve", bundle, "--workers", str(workers), "--bind", f"{HOST}:{port}"], {}


def echo(port):
    options = [
        "--worker-class",
        "gevent",
        "--no-control-socket",
        "--keep-alive",
        "75",
        "--bind",
        f"{HOST}:{port}",
    ]
    return [sys.executable, "-m", "gunicorn", *options, "benchmarks.serving.echo:app"], {}


def mlserver(tools, model, port, **batching):
    """No worker pool, debug log, metrics or gzip; uvicorn finds uvloop and httptools."""
    folder = model.with_name(f"mlserver-{model.stem}-{len(batching)}")
    folder.mkdir(exist_ok=True)
    ports = {"host": HOST, "http_port": port, "grpc_port": free_port(), "metrics_port": free_port()}
    tuning = {"parallel_workers": 0, "debug": False, "metrics_endpoint": None, "gzip_enabled": False}
    (folder / "settings.json").write_text(json.dumps(ports | tuning))
    runtime = {"name": "peer", "implementation": "benchmarks.serving.peers.Runtime"}
    (folder / "model-settings.json").write_text(json.dumps(runtime | batching))
    return [tools / "mlserver", "start", folder], {"PEER_SERVER": "mlserver", "PEER_MODEL": str(model)}


def bentoml(tools, model, port):
    command = [
        tools / "bentoml",
        "serve",
        "benchmarks.serving.peers:Service",
        "--host",
        HOST,
        "--port",
        str(port),
    ]
    private = {"BENTOML_DO_NOT_TRACK": "true", "BENTOML_HOME": str(model.with_name("bentoml"))}
    return command, {"PEER_SERVER": "bentoml", "PEER_MODEL": str(model), **private}


def contenders(table, work, tools):
    """Each one's form of request, and how to start it on a port."""
    standard, fast = train(table, work, "standard"), train(table, work, "fast")
    mapie, catboost = work / "mapie.pickle", work / "catboost.pickle"
    return {
        ECHO: (records, echo),
        OWN_ECHO: (records, lambda port: ([sys.executable, "-m", "benchmarks.serving.echo", str(port)], {})),
        STANDARD: (records, lambda port: ours(standard, port)),
        MAPIE: (tensor, lambda port: mlserver(tools, mapie, port)),
        FAST: (records, lambda port: ours(fast, port)),
        CATBOOST: (tensor, lambda port: mlserver(tools, catboost, port)),
        BATCHING: (
            tensor,
            lambda port: mlserver(tools, mapie, port, max_batch_size=CLIENTS, max_batch_time=0.002),
        ),
        BENTOML: (matrix, lambda port: bentoml(tools, mapie, port)),
    }


def cpu_per_request(servers, forms, features, rounds):
    """Contenders take short turns, so that a noisy spell falls on all of them alike."""
    runs = {name: (server, forms[name]) for name, server in servers.items() if name != BATCHING}
    runs |= {f"{name}, as columns": (servers[name], columns) for name in (STANDARD, FAST)}
    runs |= {
        f"{FAST}, one method": (servers[FAST], one_interval),
        f"{FAST}, as Arrow": (servers[FAST], table_body),
    }
    totals = defaultdict(lambda: np.zeros(2))
    for size in SIZES:
        rows = features.sample(size, with_replacement=True, seed=size)
        requests = {
            name: form(rows) for name, (_, form) in runs.items() if name not in (ECHO, OWN_ECHO) or size == 1
        }
        for name, request in requests.items():
            runs[name][0].repeat(request, TURN_SECONDS / 4)
        for _ in range(rounds):
            for name, request in requests.items():
                totals[name, size] += runs[name][0].repeat(request, TURN_SECONDS)
    ms = {key: 1000 * cpu / count for key, (cpu, count) in totals.items()}
    header = ["Server", *(f"{size:,} row{'s' * (size > 1)}" for size in SIZES)]
    print_table(header, ([name, *(ms.get((name, s)) for s in SIZES)] for name in runs), "CPU ms per request")
    pairs = [(MAPIE, name) for name in runs if name.startswith(STANDARD)]
    pairs += [(CATBOOST, name) for name in runs if name.startswith(FAST)] + [(BENTOML, STANDARD)]
    ratios = [[f"{a} / {b}", *(ms[a, s] / ms[b, s] for s in SIZES)] for a, b in pairs]
    ratios += [
        [f"{STANDARD} / {name}", ms[STANDARD, 1] / ms[name, 1], None, None] for name in (ECHO, OWN_ECHO)
    ]
    print_table(["Ratio", *header[1:]], ratios, "Ratios")


def under_load(servers, forms, features, rounds):
    latencies, cpu = defaultdict(list), defaultdict(float)
    for _ in range(rounds):
        for name, server in servers.items():
            before = server.cpu_seconds()
            latencies[name] += server.crowd(forms[name](features.head(1)), CLIENTS, TURN_SECONDS)
            cpu[name] += server.cpu_seconds() - before
    rows = (
        [
            name,
            CLIENTS / np.mean(times),
            *(1000 * np.percentile(times, [50, 99])),
            1000 * cpu[name] / len(times),
        ]
        for name, times in latencies.items()
    )
    header = ["Server", "Requests a second", "p50, ms", "p99, ms", "CPU ms per request"]
    print_table(header, rows, f"One row from each of {CLIENTS} clients")


def batches(server, bundle, features, rounds):
    rows = features.sample(BATCH_ROWS, with_replacement=True, seed=0)
    model, table = load(bundle).model, Table({column.name: column.to_numpy() for column in rows})
    requests = {form: table_body(rows, form) for form in TABLE_FORMS}
    for request in requests.values():
        server.ask(request)
    model.predict(table, Query())
    cpu = defaultdict(float)
    for _ in range(rounds):
        began = time.process_time()
        model.predict(table, Query())
        cpu["In process"] += time.process_time() - began
        for name, request in requests.items():
            cpu[name] += server.repeat(request, 0.01)[0]
    lines = ([name, BATCH_ROWS * rounds / s, f"{cpu['In process'] / s:.0%}"] for name, s in cpu.items())
    print_table(
        ["Body", "Rows per CPU second", "Of the in-process rate"], lines, f"{BATCH_ROWS:,} rows in one POST"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("table", type=Path)
    parser.add_argument("--work", type=Path, default=Path("build/serving"))
    parser.add_argument("--peers", type=Path, help="the Python of an environment that already has the peers")
    parser.add_argument("--rounds", type=int, default=6)
    given = parser.parse_args()
    given.work.mkdir(parents=True, exist_ok=True)
    table, work = given.table.resolve(), given.work.resolve()
    features = pl.read_csv(table, infer_schema_length=None)[:, :-1]
    entries = contenders(table, work, prepare_peers(table, work, given.peers))
    forms = {name: form for name, (form, _) in entries.items()}
    print_hardware("flask", "gunicorn", "gevent")

    def start(name):
        command, variables = entries[name][1](port := free_port())
        return running(command, port, forms[name](features.head(1)), work / f"{name}.log", **variables)

    with start(STANDARD), start(MAPIE):
        pass  # Warms the caches of bytecode and kernels.
    with ExitStack() as stack, threadpool_limits(1):
        servers, starts = {}, []
        for name in entries:
            servers[name] = server = stack.enter_context(start(name))
            starts.append([name, server.cpu_seconds(), server.megabytes()])
        print_table(["Server", "CPU s", "Memory, MB"], starts, "From start to first answer")
        cpu_per_request(servers, forms, features, given.rounds)
        under_load(servers, forms, features, given.rounds)
        batches(servers[STANDARD], work / "standard.joblib", features, given.rounds)


if __name__ == "__main__":
    main()
