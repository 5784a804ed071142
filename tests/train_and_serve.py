"""A short tour through every dependency, which .ci/lowest takes on their lowest versions.

    python tests/train_and_serve.py FOLDER

It needs nothing but giveortake's own dependencies.
"""

import csv
import gzip
import io
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

import polars as pl
import xlsxwriter

GIVEORTAKE = Path(sys.executable).with_name("giveortake")
EXAMPLES = Path(__file__).parents[1] / "giveortake/examples"


def write_workbook(path):
    """The penguins, with one formula that failed."""
    with xlsxwriter.Workbook(path, {"strings_to_numbers": True}) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate(csv.reader((EXAMPLES / "penguins.csv").read_text().splitlines())):
            sheet.write_row(number, 0, row)
        sheet.write_formula(1, 2, "=1/0", None, "#DIV/0!")


def train(folder):
    write_workbook(workbook := folder / "penguins.xlsx")
    table = ["train", workbook, "--target", "body_mass_g", "--effort", "fast", "--report", folder / "a.html"]
    options = "--target=turnover", "--time=month", "--horizon=6", "--holidays=AU"
    series = ["train-forecast", EXAMPLES / "turnover.csv", *options]
    commands = [
        [GIVEORTAKE, *table, "-o", folder / "table.joblib"],
        [GIVEORTAKE, *series, "-o", folder / "series.joblib"],
    ]
    with ThreadPoolExecutor() as pool:
        for done in pool.map(
            lambda command: subprocess.run(command, capture_output=True, text=True), commands
        ):
            assert done.returncode == 0, done.stderr


def ask(url):
    def call(path, body=None, **headers):
        with build_opener(ProxyHandler({})).open(Request(url + path, body, headers), timeout=60) as response:
            return response.read()

    for name, route in (("table", "predict"), ("series", "forecast")):
        example = json.loads(call(f"/models/{name}"))["example"]
        answer = json.loads(call(f"/{route}", json.dumps(example).encode()))
        row = (answer.get("predictions") or answer["forecasts"])[0]
        assert row["lower"] < row["estimate"] < row["upper"], row
    rows = gzip.compress((EXAMPLES / "penguins.csv").read_bytes())
    sent = {"Content-Type": "text/csv", "Content-Encoding": "gzip"}
    scored = call("/predict", rows, **sent, Accept="application/vnd.apache.parquet")
    assert len(pl.read_parquet(io.BytesIO(scored))) == 344
    assert json.loads(call("/models/table/evaluate", rows, **sent))["coverage"] > 0.8
    assert b'giveortake_rows_total{model="table"} 345' in call("/metrics")
    recorded = json.loads(call("/models/table"))["example"]
    recorded["instances"][0]["key"] = "A"
    call("/predict?id=key", json.dumps(recorded).encode())
    taken = call(
        "/models/table/outcomes?id=key", b"key,body_mass_g\nA,4000\n", **{"Content-Type": "text/csv"}
    )
    assert json.loads(taken)["matched"] == json.loads(call("/models/table/coverage"))["rows"] == 1
    assert b"Adelie" in call("/openapi.yaml")
    assert call("/") and call("/docs") and call("/docs/assets/swagger-ui-bundle.js")


def main(folder):
    train(folder)
    command = [
        GIVEORTAKE,
        "serve",
        folder,
        "--workers=1",
        "--bind=127.0.0.1:0",
        f"--store={folder}/served.db",
    ]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            first_line = server.stderr.readline()
            assert '"listening"' in first_line, first_line
            ask(json.loads(first_line)["url"])
        finally:
            server.terminate()
            print(*(line for line in server.stderr if '"level":"info"' not in line), sep="", end="")
    assert server.returncode == 0


if __name__ == "__main__":
    main(Path(sys.argv[1]))
