"""Bundles of each format, trained on made-up data, with the answers that they gave. Never regenerate them."""

import io
import json
from pathlib import Path

import joblib
import msgspec
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import giveortake as got
from giveortake.models.bundle.file import load
from giveortake.models.bundle.stored import to_plain
from giveortake.models.evaluation.stored import Backtest, HeldOutTable
from giveortake.training.recalibration import recalibrate
from tests import sales

TABLE_OPTIONS = "--level=0.8 --quantile=0.7 --threshold=5"
FORECAST_OPTIONS = "--level=0.8 --quantile=0.7 --threshold=50 --total"
# By format, and by the name of the answers' file.
COMMANDS = {
    (1, "table"): f"predict table.joblib rows.csv {TABLE_OPTIONS}",
    (1, "counts"): f"predict counts.joblib rows.csv {TABLE_OPTIONS}",
    (1, "prediction"): f"predict prediction.joblib guessed-rows.csv {TABLE_OPTIONS}",
    (1, "forecast"): f"forecast forecast.joblib {FORECAST_OPTIONS}",
    (1, "paper"): f"forecast paper.joblib {FORECAST_OPTIONS}",
    (1, "drivers"): f"forecast drivers.joblib plan.csv {FORECAST_OPTIONS}",
    (2, "table"): f"predict table.joblib rows.csv {TABLE_OPTIONS} --explain",
    (2, "sums"): "predict table.joblib rows.csv --by district",
    (2, "exposure"): f"predict exposure.joblib policies.csv {TABLE_OPTIONS}",
    (2, "forecast"): f"forecast forecast.joblib {FORECAST_OPTIONS} --explain",
    (2, "series-sums"): "forecast forecast.joblib --by category",
    (2, "paper"): f"forecast paper.joblib {FORECAST_OPTIONS}",
}
BUNDLES = sorted({(number, command.split()[1]) for (number, _), command in COMMANDS.items()})


def folder(number):
    return Path(__file__).with_name(f"format-{number}")


@pytest.mark.parametrize(("number", "name"), COMMANDS)
def test_it_gives_the_answers_that_it_gave(number, name, giveortake):
    done = giveortake(*COMMANDS[number, name].split(), cwd=folder(number))
    answers, stored = (
        pl.read_csv(each) for each in (io.StringIO(done.stdout), folder(number) / f"{name}-answers.csv")
    )
    assert_frame_equal(answers, stored, rel_tol=1e-6, abs_tol=1e-6)


@pytest.mark.parametrize(("number", "name"), BUNDLES)
def test_it_opens_whole(number, name, giveortake):
    path = folder(number) / name
    plain, bundle = joblib.load(path), load(path)
    assert plain["format"] == number
    assert (bundle.settings, bundle.evaluation) == (plain["settings"], plain["evaluation"])
    assert to_plain(bundle.model).keys() >= plain["model"].keys()
    assert bundle.id in giveortake("inspect", path).stdout


def test_stored_evaluations_have_the_declared_keys_and_types():
    fresh = [sales.by_team().bundle, sales.forecaster().bundle]
    later = [sales.team_sales(500, 1), sales.walks(later=30)]
    recalibrated = [
        recalibrate(*pair, replace=replace)[0]
        for pair in zip(fresh, later, strict=True)
        for replace in (False, True)
    ]
    for bundle in (*(load(folder(number) / name) for number, name in BUNDLES), *fresh, *recalibrated):
        declared = HeldOutTable if bundle.kind == "table" else Backtest
        values = json.loads(json.dumps(bundle.evaluation))
        assert msgspec.convert(values, declared) == values


def test_a_forecaster_of_format_1_explains_its_drivers(giveortake):
    done = giveortake("forecast", "drivers.joblib", "plan.csv", "--explain", cwd=folder(1))
    answers = pl.read_csv(io.StringIO(done.stdout))
    parts = answers.select("^why_.*$")
    assert parts.drop("why_level", "why_season").to_numpy().any()
    assert parts.sum_horizontal().to_list() == pytest.approx(answers["estimate"].to_list())


def test_sums_of_format_1_ask_for_training():
    table, forecaster = (got.load(folder(1) / f"{name}.joblib") for name in ("table", "forecast"))
    with pytest.raises(got.GiveOrTakeError) as of_rows:
        table.predict(folder(1) / "rows.csv", sum=True)
    with pytest.raises(got.GiveOrTakeError) as of_series:
        forecaster.forecast(sum=True)
    assert of_rows.value.code == of_series.value.code == "needs_training"
