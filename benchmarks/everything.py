"""CPU time and peak memory of every command and route, by format, size and shape.

    python -m benchmarks.everything [PART]... [--match REGEX]

The parts are start, tables, files, series and routes. --match picks the cells whose "row | column" it finds.
Commands run with --jobs 1, and include starting Python. A route's memory is the whole server's.
"""

import argparse
import json
import re
import sys
import tempfile
from functools import cache, partial
from pathlib import Path

import polars as pl

from benchmarks import made_up, meter
from benchmarks.hardware import print_hardware, print_table
from benchmarks.serving.load import HOST, free_port, post, running
from giveortake.formats.registry import BY_SUFFIX

SIZES = ("tiny", "usual", "ten times")
USUAL_TABLE, USUAL_SERIES = "10,000 rows", "100 x 120"
TABLES = {
    "100 rows": {"rows": 100},
    USUAL_TABLE: {"rows": 10_000},
    "100,000 rows": {"rows": 100_000},
    "10,000 x 200 columns": {"rows": 10_000, "columns": 200},
    "20,000 x 5,000 categories": {"rows": 20_000, "categories": 5000},
}
SERIES = {
    "1 x 36": (1, 36),
    USUAL_SERIES: (100, 120),
    "1,000 x 120": (1000, 120),
    "1 x 100,000 hours": (1, 100_000, "1h", 24),
    "50,000 x 24": (50_000, 24),
}
HORIZON = 6
# Each format's writer, and the rows in a usual file of it. A tiny file has ten.
FILES = {
    ".csv": (pl.DataFrame.write_csv, 100_000),
    ".tsv": (partial(pl.DataFrame.write_csv, separator="\t"), 100_000),
    ".parquet": (pl.DataFrame.write_parquet, 100_000),
    ".arrows": (pl.DataFrame.write_ipc_stream, 100_000),
    ".arrow": (pl.DataFrame.write_ipc, 100_000),
    ".json": (pl.DataFrame.write_json, 10_000),
    ".jsonl": (pl.DataFrame.write_ndjson, 10_000),
    ".xlsx": (pl.DataFrame.write_excel, 2000),
}
JSON_ROWS = FILES[".json"][1]
PAGES = "/ /docs/ /openapi.yaml /health/ready /ping /metrics /models /models/table /v2 /v2/models/table"
ROUTE_SECONDS = 0.5

WORK = tempfile.TemporaryDirectory()
FOLDER = Path(WORK.name)


def giveortake(*arguments, **options):
    return meter.run(meter.GIVEORTAKE, *arguments, **options)


def rows_of(size, usual):
    return dict(zip(SIZES, (10, usual, 10 * usual), strict=True))[size]


def written(frame, suffix=".csv"):
    path = Path(tempfile.mkdtemp(dir=FOLDER), f"data{suffix}")
    FILES[suffix][0](frame, path)
    return path


@cache
def data(shape, fresh=False):
    """Fresh data is another draw of a table, or the steps that follow each series."""
    if shape in TABLES:
        return written(made_up.table(**TABLES[shape], seed=int(fresh)))
    count, length, *calendar = SERIES[shape]
    later = HORIZON * (1 if count > 1 else 12)  # Recalibration needs a dozen forecasts to judge.
    frame = made_up.series(count, length + later, *calendar)
    return written(frame.filter((pl.int_range(pl.len()).over("sku") >= length) == fresh))


@cache
def rows_file(suffix, size):
    return written(made_up.table(rows_of(size, FILES[suffix][1]), seed=1), suffix)


@cache
def trained(shape, *options):
    """The bundle, and what training it cost."""
    roles = (
        ["train"]
        if shape in TABLES
        else ["train-forecast", "--time=time", "--series=sku", f"--horizon={HORIZON}"]
    )
    path = Path(tempfile.mkdtemp(dir=FOLDER), "table.joblib" if shape in TABLES else "series.joblib")
    return path, giveortake(*roles, data(shape), "--target=y", "--jobs=1", "-o", path, *options)


def bundle(shape=USUAL_TABLE):
    return trained(shape)[0]


def evaluate(shape, *options):
    return giveortake("evaluate", bundle(shape), data(shape, fresh=True), *options, allowed=(0, 3))


def grid(title, jobs, columns, match):
    """`jobs` maps a row's name to a function of the column."""
    rows = (
        [name, *(job(column) if match.search(f"{name} | {column}") else "" for column in columns)]
        for name, job in jobs.items()
    )
    print_table(["", *columns], (row for row in rows if any(row[1:])), title)


def start(match):
    commands = {
        "`giveortake --help`": [meter.GIVEORTAKE, "--help"],
        "`giveortake train --help`": [meter.GIVEORTAKE, "train", "--help"],
        "`giveortake predict`, ten rows": [meter.GIVEORTAKE, "predict", bundle(), rows_file(".csv", "tiny")],
        '`python -c "import sklearn"`': [sys.executable, "-c", "import sklearn"],
    }
    rounds = [[meter.run(*command) for command in commands.values()] for _ in range(5)]
    best = [min(costs, key=lambda cost: cost.wall) for costs in zip(*rounds, strict=True)]
    rows = [[name, c.wall, c.cpu, c.megabytes] for name, c in zip(commands, best, strict=True)]
    print_table(["Command", "Wall s", "CPU s", "MB"], rows, "Start-up, best of five")


def shared_jobs():
    report = f"--report={FOLDER}/report.html"
    return {
        "inspect": lambda shape: giveortake("inspect", bundle(shape)),
        "evaluate": evaluate,
        "evaluate --report": lambda shape: evaluate(shape, report),
        "recalibrate": lambda shape: giveortake(
            "recalibrate", bundle(shape), data(shape, fresh=True), "-o", FOLDER / "new.joblib"
        ),
    }


def tables(match):
    jobs = {
        "train": lambda shape: trained(shape)[1],
        "train --effort fast": lambda shape: trained(shape, "--effort=fast")[1],
        "train --effort fast --report": lambda s: trained(s, "--effort=fast", f"--report={FOLDER}/r.html")[1],
        "predict": lambda shape: giveortake("predict", bundle(shape), data(shape, fresh=True), "--jobs=1"),
    }
    grid("Tables, by shape", jobs | shared_jobs(), TABLES, match)


def files(match):
    def predict(suffix, size):
        output = FOLDER / f"scored{suffix}"
        return giveortake("predict", bundle(), rows_file(suffix, size), "--jobs=1", "-o", output)

    jobs = {f"predict {suffix} ({usual:,})": partial(predict, suffix) for suffix, (_, usual) in FILES.items()}
    grid("Scoring a file into its own format (usual rows)", jobs, SIZES, match)


def series(match):
    jobs = {
        "train-forecast": lambda shape: trained(shape)[1],
        "forecast": lambda shape: giveortake("forecast", bundle(shape)),
        "forecast, fresh history": lambda shape: giveortake(
            "forecast", bundle(shape), data(shape, fresh=True)
        ),
    }
    grid("Series, by count x length", jobs | shared_jobs(), SERIES, match)


def tensors(frame):
    def tensor(column):
        datatype = "BYTES" if column.dtype == pl.String else "FP64"
        return {"name": column.name, "shape": [len(column)], "datatype": datatype, "data": column.to_list()}

    return {"inputs": [tensor(column) for column in frame]}


def requests():
    """Each route's request, as a function of the size."""

    def document(path, shape, size):
        return post(path, json.dumps(shape(made_up.table(rows_of(size, JSON_ROWS), seed=1))).encode())

    def file(path, suffix, size):
        return post(path, rows_file(suffix, size).read_bytes(), BY_SUFFIX[suffix].media_type)

    def history(size):
        return post("/forecast", made_up.series(rows_of(size, 100), 120).write_csv().encode(), "text/csv")

    documents = [
        ("/predict", "instances", lambda frame: {"instances": frame.to_dicts()}),
        ("/predict", "columns", lambda frame: {"columns": frame.to_dict(as_series=False)}),
        ("/invocations", "records", lambda frame: {"dataframe_records": frame.to_dicts()}),
        ("/v2/models/table/infer", "tensors", tensors),
    ]
    bodies = [
        ("/predict", ".csv"),
        ("/predict", ".parquet"),
        ("/predict", ".arrows"),
        ("/models/table/evaluate", ".csv"),
    ]
    return {
        **{
            f"{path} {name} ({JSON_ROWS:,})": partial(document, path, shape)
            for path, name, shape in documents
        },
        **{f"{path} {kind} ({FILES[kind][1]:,})": partial(file, path, kind) for path, kind in bodies},
        "/forecast .csv (100 series x 120)": history,
    }


def routes(match):
    def get(path):
        return f"GET {path} HTTP/1.1\r\nHost: {HOST}\r\n\r\n".encode()

    def cost_of(request):
        with meter.watching(server.process) as cost:
            server.ask(request)
            cpu, count = server.repeat(request, ROUTE_SECONDS)
        cost.cpu = cpu / count
        return cost

    port, models = free_port(), (bundle(), bundle(USUAL_SERIES))
    command = [meter.GIVEORTAKE, "serve", *models, "--workers=1", f"--bind={HOST}:{port}"]
    with running(command, port, get("/health/ready"), FOLDER / "server.log") as server:
        fixed = {f"GET {path}": get(path) for path in PAGES.split()} | {
            "POST /forecast": post("/forecast", b"{}")
        }
        jobs = {name: lambda _, request=request: cost_of(request) for name, request in fixed.items()}
        grid("Routes without data", jobs, ["per request"], match)
        jobs = {name: lambda size, make=make: cost_of(make(size)) for name, make in requests().items()}
        grid("Routes with data, per request (usual rows)", jobs, SIZES, match)


def main():
    parts = {part.__name__: part for part in (start, tables, files, series, routes)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", type=parts.__getitem__, default=parts.values())
    parser.add_argument("--match", type=re.compile, default="")
    options = parser.parse_args()
    print_hardware("polars")
    with WORK:
        giveortake("compile")
        for part in options.parts:
            part(options.match)


if __name__ == "__main__":
    main()
