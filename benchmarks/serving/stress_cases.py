"""The models and requests of benchmarks.serving.stress: each asks for much, most in few bytes."""

import gzip
import io
import json
import subprocess

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.meter import GIVEORTAKE
from benchmarks.serving.load import post

JSON, JSON_LINES, CSV = "application/json", "application/x-ndjson", "text/csv"
PARQUET, ARROW = "application/vnd.apache.parquet", "application/vnd.apache.arrow.stream"
MOST_ROWS, MOST_JSON_ROWS, MOST_JSON_BYTES = 2_000_000, 100_000, 32 << 20
QUANTILES = ",".join(f"{p:.3f}" for p in np.linspace(0.1, 0.9, 100))
WORDS = np.array(
    ["red", "green", "large", "small", "old", "new", "used", "boxed", "rare", "plain", "fine", "worn"]
)


def rows(count, seed=0):
    generator = np.random.default_rng(seed)
    x, z, kind = *generator.normal(size=(2, count)).round(4), generator.integers(3, size=count)
    y = (x + z**2 + kind + generator.normal(size=count)).round(4)
    return pl.DataFrame({"x": x, "z": z, "c": pl.Series(["a", "b", "c"]).gather(kind), "y": y})


def described(count):
    words = np.random.default_rng(0).choice(WORDS, (count, 6))
    return rows(count).with_columns(
        note=pl.Series(map(" ".join, words)), y=pl.col("y") + 3 * (words == "rare").any(axis=1)
    )


def history(series, length):
    values = np.random.default_rng(0).gamma(20, 5, series * length).round(1)
    keys, times = np.divmod(np.arange(series * length), length)
    return pl.DataFrame({"sku": keys, "t": times, "y": values}).cast({"sku": pl.String})


def train_models(folder):
    forecast = ["train-forecast", "--time", "t", "--series", "sku", "--horizon"]
    models = {
        "table": (rows(3000), ["train", "--effort", "fast"]),
        "text": (described(3000), ["train", "--effort", "fast", "--text", "note"]),
        "short": (history(30, 120), [*forecast, "18"]),
        "long": (history(1, 9000), [*forecast, "2000"]),
    }
    for name, (data, (command, *options)) in models.items():
        if not (bundle := folder / f"{name}.joblib").exists():
            data.write_parquet(path := folder / f"{name}.parquet")
            arguments = [
                command,
                path,
                "--target",
                "y",
                "-o",
                bundle,
                *options,
            ]
            subprocess.run([GIVEORTAKE, *arguments], check=True, stdout=subprocess.DEVNULL)


def same(value, count):
    """A column that stores its value once."""
    return pa.DictionaryArray.from_arrays(np.zeros(count, np.int32), pa.array([value]))


def constant(count, **more):
    return pa.table({"x": same(0.5, count), "z": same(0.5, count), "c": same("a", count)} | more)


def encoded(table, media_type, **options):
    body = io.BytesIO()
    if media_type == CSV:
        table.write_csv(body)
        return body.getvalue()
    table = table.to_arrow() if isinstance(table, pl.DataFrame) else table
    if media_type == PARQUET:
        pq.write_table(table, body, **{"compression": "zstd", "store_schema": False} | options)
    else:
        with pa.ipc.new_stream(
            body, table.schema, options=pa.ipc.IpcWriteOptions(compression="zstd")
        ) as writer:
            writer.write_table(table)
    return body.getvalue()


def table_request(path, table, media_type=PARQUET, accept="*/*", **options):
    return post(f"/models/{path}", encoded(table, media_type, **options), media_type, Accept=accept)


def json_request(path, document, accept="*/*"):
    return post(f"/models/{path}", json.dumps(document, separators=(",", ":")).encode(), Accept=accept)


def gzipped_csv(line, megabytes):
    member = gzip.compress(line * ((1 << 20) // len(line)))
    body = gzip.compress(b"x,z,c,note\n") + member * megabytes
    return post("/models/table/predict", body, CSV, **{"Content-Encoding": "gzip"})


def long_note(count=65_536, length=20_000):
    return constant(count, note=same("n" * length, count))


def unused_columns():
    unused = dict.fromkeys((f"u{at}" for at in range(200)), same(0.0, MOST_ROWS))
    return constant(MOST_ROWS, y=same(1.0, MOST_ROWS), **unused)


def long_list(size=200_000_000):
    return constant(1, tags=pa.ListArray.from_arrays([0, size], pa.nulls(size, pa.bool_())))


def huge_cells(count=8, size=100 << 20):
    return constant(count, note=[letter * size for letter in "abcdefgh"[:count]])


def wide_json(value, gaps=False):
    """As many columns of this value as the limits on JSON allow."""
    width = MOST_JSON_BYTES // (MOST_JSON_ROWS * (len(json.dumps(value)) + 1)) - 4
    columns = {f"u{at}": [None if gaps else value] + [value] * (MOST_JSON_ROWS - 1) for at in range(width)}
    return {
        "columns": columns | {name: [v] * MOST_JSON_ROWS for name, v in {"x": 0, "z": 0, "c": "a"}.items()}
    }


def sparse_records():
    return {"instances": [{f"{(row + key) % 2000}": 0 for key in range(25)} for row in range(MOST_JSON_ROWS)]}


def many_groups(count):
    return rows(count).with_columns(group=pl.int_range(count))


# Each is made only when it is sent.
CASES = {
    "A shared 20 KB note, kept, as JSON": lambda: table_request(
        "table/predict?keep=note", long_note(), accept=JSON
    ),
    "The same from Arrow": lambda: table_request("table/predict?keep=note", long_note(), ARROW, JSON),
    "A shared 10 KB note, kept, as CSV": lambda: table_request(
        "table/predict?keep=note", long_note(length=10_000), accept=CSV
    ),
    "30 MB of control characters, kept, as JSON": lambda: table_request(
        "table/predict?keep=note", constant(3000, note=same("\x01" * 10_000, 3000)), accept=JSON
    ),
    "A shared 10 KB category": lambda: table_request(
        "table/predict", constant(65_536, c=same("c" * 10_000, 65_536))
    ),
    "A shared 10 KB text for a model of words": lambda: table_request(
        "text/predict", constant(65_536, note=same("red new " * 1250, 65_536))
    ),
    "A list of 200,000,000 items, kept": lambda: table_request("table/predict?keep=tags", long_list()),
    "Eight cells of 100 MB, kept": lambda: table_request(
        "table/predict?keep=note", huge_cells(), row_group_size=1
    ),
    "Evaluate 2,000,000 rows with 200 unused columns": lambda: table_request(
        "table/evaluate", unused_columns()
    ),
    "Evaluate 2,000,000 rows of CSV by a column": lambda: table_request(
        "table/evaluate?by=c", rows(MOST_ROWS), CSV
    ),
    "Keep all those columns": lambda: table_request("table/predict?keep=*", unused_columns()),
    "1,009 MB of CSV, gzipped": lambda: gzipped_csv(b"0.5,0.5,a," + b"n" * 600 + b"\n", 1009),
    "250 MB of CSV with long cells, gzipped": lambda: gzipped_csv(b"0.5,0.5,a," + b"n" * 600 + b"\n", 250),
    "250 MB of CSV with too many rows, gzipped": lambda: gzipped_csv(b"0,0,a,\n", 250),
    "250 MB of empty lines, gzipped": lambda: gzipped_csv(b"\n", 250),
    "2,000,000 rows, all flagged": lambda: table_request(
        "table/predict?on_error=flag", constant(MOST_ROWS, x=same("high", MOST_ROWS))
    ),
    "400,000 rows by 100 quantiles": lambda: table_request(
        f"table/predict?quantiles={QUANTILES}", constant(400_000)
    ),
    "2,000,000 rows by 100 quantiles": lambda: table_request(
        f"table/predict?quantiles={QUANTILES}", constant(MOST_ROWS)
    ),
    "20,000 rows by 100 quantiles, as a workbook": lambda: table_request(
        f"table/predict?quantiles={QUANTILES}",
        constant(20_000),
        accept="application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    ),
    "Explain 2,000,000 rows": lambda: table_request("table/predict?explain=true", constant(MOST_ROWS)),
    "Explain 8,000 rows of words, as JSON": lambda: table_request(
        "text/predict?explain=true", described(8000), accept=JSON
    ),
    "Evaluate 500,000 rows of words": lambda: table_request("text/evaluate", described(500_000)),
    "Sum 2,000,000 rows": lambda: table_request("table/predict?sum=true&by=c", rows(MOST_ROWS), accept=JSON),
    "Sum into 2,000,000 groups": lambda: table_request(
        "table/predict?sum=true&by=group", many_groups(MOST_ROWS)
    ),
    "Sum into 700,000 groups": lambda: table_request("table/predict?by=group", many_groups(700_000)),
    "Evaluate by 700,000 groups": lambda: table_request("table/evaluate?by=group", many_groups(700_000)),
    "Evaluate by 10,000 segments": lambda: table_request("table/evaluate?by=group", many_groups(10_000)),
    "Evaluate by 2,000,000 groups": lambda: table_request("table/evaluate?by=group", many_groups(MOST_ROWS)),
    "32 MB of JSON numbers, kept": lambda: json_request("table/predict?keep=*", wide_json(0.5)),
    "32 MB of JSON texts, kept, as CSV": lambda: json_request("table/predict?keep=*", wide_json("ab"), CSV),
    "3,000,000 JSON texts, kept, as CSV": lambda: json_request(
        "table/predict?keep=*", wide_json("abcdefgh"), CSV
    ),
    "32 MB of empty JSON lists": lambda: json_request("table/predict", wide_json([])),
    "A 1 MB column name, kept, as JSON Lines": lambda: table_request(
        "table/predict?keep=*", constant(100_000, **{"n" * 2**20: same(0, 100_000)}), accept=JSON_LINES
    ),
    "JSON records that share few keys": lambda: json_request("table/predict", sparse_records()),
    "Forecast 20,000 series by 18 steps by 100 quantiles": lambda: table_request(
        f"short/forecast?quantiles={QUANTILES}", history(20_000, 30)
    ),
    "The same as JSON": lambda: table_request(
        f"short/forecast?quantiles={QUANTILES}", history(3000, 30), accept=JSON
    ),
    "Forecast 3,100 series by 2,000 steps": lambda: table_request("long/forecast", history(3100, 30)),
    "Forecast 1,000 series by 2,000 steps": lambda: table_request("long/forecast", history(1000, 30)),
    "Forecast 2,000,000 series of one value": lambda: table_request(
        "short/forecast?horizon=1", history(MOST_ROWS, 1)
    ),
    "Forecast 100,000 series from 2,000,000 values": lambda: table_request(
        "short/forecast", history(100_000, 20)
    ),
    "Forecast 350,000 series of one value": lambda: table_request(
        "short/forecast?horizon=1", history(350_000, 1)
    ),
    "Forecast 2,000 steps of a 1 MB key": lambda: table_request(
        "long/forecast", history(1, 3).with_columns(sku=pl.lit("k" * 2**20))
    ),
    "Forecast 2,000 steps of ten 50 KB keys, as CSV": lambda: table_request(
        "long/forecast", history(10, 3).with_columns(pl.col("sku").str.pad_end(50_000, "k")), accept=CSV
    ),
    "Forecast 2,000,000 values, with 48 gaps after each": lambda: table_request(
        "short/forecast", history(1000, 2000).with_columns(pl.col("t") * 49)
    ),
    "Forecast 200,000 values, with 44 gaps after each": lambda: table_request(
        "short/forecast", history(100, 2000).with_columns(pl.col("t") * 45)
    ),
    "Sum 100,000 series by 2,000 steps": lambda: table_request("long/forecast?sum=true", history(100_000, 3)),
    "Forecast series whose two values are far apart": lambda: table_request(
        "short/forecast", history(20_000, 2).with_columns(pl.col("t") * 1_000_000)
    ),
    "Evaluate 2,000,000 values of series": lambda: table_request("short/evaluate", history(10_000, 200)),
    "Evaluate 1,000,000 values of series": lambda: table_request("short/evaluate", history(5000, 200)),
    "Evaluate 200,000 values, 2,000 steps ahead": lambda: table_request("long/evaluate", history(20, 10_000)),
}
LARGE = {
    "1,000,000 rows of Parquet": lambda: table_request("table/predict", rows(1_000_000)),
    "1,000,000 rows of Arrow": lambda: table_request("table/predict", rows(1_000_000), ARROW),
    "500,000 rows of CSV": lambda: table_request("table/predict", rows(500_000), CSV),
    "100,000 JSON records": lambda: json_request("table/predict", {"instances": rows(100_000).to_dicts()}),
    "32 MB of JSON columns": lambda: json_request("table/predict", wide_json(0.5)),
    "32 MB of JSON columns with gaps": lambda: json_request("table/predict", wide_json(0.5, gaps=True)),
    "20,000 series to forecast": lambda: table_request("short/forecast", history(20_000, 30)),
}
SMALL = {
    "JSON": json_request("table/predict", {"instances": rows(1).to_dicts()}),
    "CSV": table_request("table/predict", rows(1), CSV),
    "Parquet": table_request("table/predict", rows(1)),
    "Arrow": table_request("table/predict", rows(1), ARROW),
    "Forecast": json_request("short/forecast", {"horizon": 1, "series": [{"sku": "0"}]}),
}
