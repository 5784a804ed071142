"""Recalibrating every week, beside never and beside --replace.

    python -m benchmarks.monitoring.recalibration [--flights FOLDER] [--operations FOLDER]

Each week is scored before it is used. The made-up streams always run. The flights folder holds
delays_past.csv.gz and delays_later.csv.gz, and the operations folder is that of the forecast benchmark.
"""

import argparse
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

import numpy as np
import polars as pl

import giveortake as got
from benchmarks.forecasts.operations import ours
from benchmarks.forecasts.operations.sets import OperationsSet, folder_sets, score
from benchmarks.hardware import print_hardware, print_table
from giveortake.commands.shared.process import prepare_process

PAST_WEEKS, LATER_WEEKS, ROWS_A_DAY, SEEDS = 26, 16, 60, 3
# How much rows of one day and of one week share, then the noise's factor and the shift in weeks from 4 on.
STREAMS = {
    "independent rows": (0, 0, 1, 0),
    "days and weeks differ": (0.4, 0.25, 1, 0),
    "the same, one week of noise x 2": (0.4, 0.25, 2, 0, 1),
    "the same, then noise x 1.6": (0.4, 0.25, 1.6, 0),
    "the same, then noise x 0.5": (0.4, 0.25, 0.5, 0),
    "the same, then a shift of 2 sd": (0.4, 0.25, 1, 2),
}
ROUTINES = (None, False, True)  # never, weekly, and weekly with --replace
# Steps between two recalibrations of a set of series: a week, or one step if that is longer.
STRIDES, MOST_ORIGINS = {"1h": 168, "1d": 7}, 26


def made_up(seed, daily, weekly, noise, shift, lasting=LATER_WEEKS):
    rng, days = np.random.default_rng(seed), 7 * (PAST_WEEKS + LATER_WEEKS)
    day = np.repeat(np.arange(days), ROWS_A_DAY)

    def shared():
        return daily * rng.normal(size=days)[day] + weekly * rng.normal(size=days)[day // 7]

    x, since = rng.random((3, len(day))), day // 7 - PAST_WEEKS - 4
    changed = (since >= 0) & (since < lasting)
    error = np.exp(shared() / 2) * rng.normal(size=len(day)) + shared()
    y = 20 + 5 * x[0] + 3 * x[1] + (0.5 + x[2]) * np.where(changed, noise * error + shift, error)
    frame = pl.DataFrame({"day": day, "a": x[0], "b": x[1], "c": x[2], "y": y})
    frame = frame.with_columns(
        when=pl.lit(date(2024, 1, 1)) + pl.duration(days="day"), week=pl.col("day") // 7
    )
    past, later = (frame.filter(side).drop("day") for side in (day < 7 * PAST_WEEKS, day >= 7 * PAST_WEEKS))
    model = got.train(past.drop("week"), "y", time="when", effort="fast", jobs=1, progress=False)
    return model, later.partition_by("week", include_key=False)


def flights(folder):
    later = pl.read_csv(folder / "delays_later.csv.gz", try_parse_dates=True)
    model = got.train(
        folder / "delays_past.csv.gz", "arr_delay", time="sched", ignore="dep_delay", jobs=1, progress=False
    )
    week = (pl.col("sched") - pl.col("sched").min().dt.truncate("1d")).dt.total_days() // 7
    return model, later.with_columns(week=week).partition_by("week", include_key=False)


def routine(model, weeks, replacing):
    """(weeks, 3): each week's rows, covered rows and summed interval score."""
    found = []
    for rows in weeks:
        result = model.evaluate(rows)
        found.append([result.rows, result.covered, result.rows * result.interval_score])
        if replacing is not None:
            model = model.recalibrate(rows, replace=replacing)
    return np.array(found)


@dataclass(frozen=True)
class OneOrigin(OperationsSet):
    origin: int = 0

    @property
    def origins(self) -> range:
        return range(self.origin, self.origin + 1)


def forecast_routine(data: OperationsSet, model, replacing):
    """The same, of the forecasts issued each week. Values that --replace refuses as too few wait a week."""
    found, taken = [], data.first
    for origin in data.origins[:MOST_ORIGINS]:
        if replacing is not None and origin > taken:
            values = data.frame.filter(pl.col("ds").is_between(*data.times[[taken, origin - 1]]))
            try:
                model, taken = model.recalibrate(values, replace=replacing), origin
            except got.GiveOrTakeError:
                if not replacing:
                    raise
        issued = OneOrigin(**vars(replace(data, first=taken)), origin=origin)
        answer, truth = ours.forecasts(issued, model.bundle.model)[0], issued.truth
        figures, rows = score(truth, *answer), np.count_nonzero(~np.isnan(truth))
        found.append([rows, rows * figures["coverage"], rows * figures["interval_score"]])
    return np.array(found)


def line(name, runs):
    """`runs` is (draws, 3 routines, weeks, 3)."""
    totals = np.array(runs).sum(axis=2)
    coverage, ratios = totals[:, :, 1].sum(0) / totals[:, :, 0].sum(0), totals[:, :, 2] / totals[:, :1, 2]
    cells = [f"{ratios[:, at].mean():.3f}" for at in (1, 2)]
    if len(runs) > 1:
        cells = [f"{cell} ({ratios[:, at].max():.3f})" for at, cell in enumerate(cells, 1)]
    return [name, *(f"{each:.1%}" for each in coverage), *cells]


def tables(flights_folder) -> Iterator[list[str]]:
    def routines(model, weeks):
        return [routine(model, weeks, replacing) for replacing in ROUTINES]

    for name, stream in STREAMS.items():
        yield line(name, [routines(*made_up(seed, *stream)) for seed in range(SEEDS)])
    if flights_folder:
        yield line("flights", [routines(*flights(flights_folder))])


def forecasters(folder) -> Iterator[list[str]]:
    for data in folder_sets(folder):
        data = replace(data, stride=STRIDES.get(data.every, 1))
        roles = {"series": data.series, "known": data.known, "horizon": data.horizon}
        model = got.train_forecast(data.training(), target="y", time="ds", **roles, progress=False)
        yield line(data.name, [[forecast_routine(data, model, replacing) for replacing in ROUTINES]])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--flights", type=Path)
    parser.add_argument("--operations", type=Path)
    arguments = parser.parse_args()
    prepare_process()
    print_hardware()
    warnings.simplefilter("ignore", got.GiveOrTakeWarning)
    header = ["Stream", "Covered: never", "weekly", "--replace", "Score over never: weekly", "--replace"]
    print_table(header, tables(arguments.flights), "Tables. Brackets hold the worst draw")
    if arguments.operations:
        print_table(header, forecasters(arguments.operations), "Forecasters")
