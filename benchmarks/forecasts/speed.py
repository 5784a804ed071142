"""CPU time and memory of the real command and server, beside AutoETS called on arrays in a warm process.

python -m benchmarks.forecasts.speed SERIES_FOLDER
"""

import json
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
from threadpoolctl import threadpool_limits

from benchmarks import made_up, meter
from benchmarks.forecasts.competition_peers import run_peer
from benchmarks.forecasts.competition_sets import SeriesSet, main_sets
from benchmarks.hardware import print_hardware, print_table
from benchmarks.serving.load import HOST, free_port, post, running

# AutoETS fits each series by itself, so it is timed on this many and scaled up.
PEER_SAMPLE = 50
SHAPES = {
    "10,000 monthly series of 120": (10_000, 120, "1mo", 12, 18),
    "50,000 monthly series of 24": (50_000, 24, "1mo", 12, 6),
    "One hourly series of 1,000,000": (1, 1_000_000, "1h", 24, 48),
}


def train(frame, horizon, folder):
    frame.write_csv(folder / "data.csv")
    roles = ["--target=y", "--time=time", "--series=sku", f"--horizon={horizon}", "--jobs=1"]
    return meter.run(
        meter.GIVEORTAKE, "train-forecast", folder / "data.csv", *roles, "-o", folder / "model.joblib"
    )


def row(name, frame, horizon, folder, peer_seconds):
    trained, asked = (
        train(frame, horizon, folder),
        meter.run(meter.GIVEORTAKE, "forecast", folder / "model.joblib"),
    )
    share = peer_seconds and (trained.cpu + asked.cpu) / peer_seconds
    return [name, str(trained), str(asked), peer_seconds, share]


def at_scale(folder):
    for name, (count, length, every, season, horizon) in SHAPES.items():
        frame, seconds = made_up.series(count, length, every, season), None
        if count > PEER_SAMPLE:
            pasts = frame["y"].to_numpy().reshape(count, length)[:PEER_SAMPLE]
            sample = SeriesSet(name, every, horizon, list(np.pad(pasts, ((0, 0), (0, horizon)))))
            seconds = run_peer("AutoETS", sample)[1] * count / PEER_SAMPLE
        yield row(name, frame, horizon, folder, seconds)


def over_http(nn3, frame, folder):
    """Each request brings one whole series under a new key. Ours and the peer take turns."""
    port, ours, theirs = free_port(), [], []
    command = [meter.GIVEORTAKE, "serve", folder / "model.joblib", "--workers=1", f"--bind={HOST}:{port}"]
    with running(command, port, post("/forecast", b"{}"), folder / "server.log") as server:
        for values, rows in list(zip(nn3.series, frame.partition_by("sku"), strict=True))[::5]:
            body = json.dumps({"instances": rows.with_columns(sku=pl.lit("new")).to_dicts()}).encode()
            cpu, count = server.repeat(post("/forecast", body), 0.3)
            ours.append(cpu / count)
            theirs.append(run_peer("AutoETS", replace(nn3, series=[values]))[1])
    return [1e3 * np.mean(ours), 1e3 * np.mean(theirs), sum(ours) / sum(theirs)]


def main(folder):
    print_hardware("statsforecast")
    meter.run(meter.GIVEORTAKE, "compile")
    nn3 = next(main_sets(Path(sys.argv[1])))
    frame = pl.DataFrame(nn3.table().columns).select(
        "y", sku="series", time=pl.col("time").dt.to_string("%F")
    )
    first = row("NN3", frame, nn3.horizon, folder, run_peer("AutoETS", nn3)[1])
    served = over_http(nn3, frame, folder)
    header = ["Data", "`train-forecast`", "`forecast`", "AutoETS, CPU s", "Both commands / AutoETS"]
    print_table(header, [first, *at_scale(folder)], "CPU time and peak memory, with start-up")
    started = meter.run(sys.executable, "-c", "from statsforecast.models import AutoETS")
    print(f"AutoETS's start-up, which its times leave out: {started}\n")
    print_table(
        ["POST /forecast, CPU ms", "AutoETS, CPU ms", "Ratio"], [served], "One NN3 series with fresh history"
    )


if __name__ == "__main__":
    with threadpool_limits(1), tempfile.TemporaryDirectory() as work:
        main(Path(work))
