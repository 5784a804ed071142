"""Bundles that the first release wrote from made-up data, with its answers. Never regenerate them."""

import io
from pathlib import Path

import joblib
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from giveortake.models.bundle.file import load
from giveortake.models.bundle.stored import to_plain

FOLDER = Path(__file__).with_name("format-1")
TABLE_OPTIONS = "--level=0.8 --quantile=0.7 --threshold=5"
FORECAST_OPTIONS = "--level=0.8 --quantile=0.7 --threshold=50 --total"
COMMANDS = {
    "table": f"predict table.joblib rows.csv {TABLE_OPTIONS}",
    "counts": f"predict counts.joblib rows.csv {TABLE_OPTIONS}",
    "prediction": f"predict prediction.joblib guessed-rows.csv {TABLE_OPTIONS}",
    "forecast": f"forecast forecast.joblib {FORECAST_OPTIONS}",
    "paper": f"forecast paper.joblib {FORECAST_OPTIONS}",
    "drivers": f"forecast drivers.joblib plan.csv {FORECAST_OPTIONS}",
}


@pytest.mark.parametrize("name", COMMANDS)
def test_it_gives_the_answers_that_it_gave(name, giveortake):
    answers = pl.read_csv(io.StringIO(giveortake(*COMMANDS[name].split(), cwd=FOLDER).stdout))
    assert_frame_equal(answers, pl.read_csv(FOLDER / f"{name}-answers.csv"), rel_tol=1e-6, abs_tol=1e-6)


@pytest.mark.parametrize("name", COMMANDS)
def test_it_opens_whole(name, giveortake):
    path = FOLDER / f"{name}.joblib"
    plain, bundle = joblib.load(path), load(path)
    assert plain["format"] == 1
    assert (bundle.settings, bundle.evaluation) == (plain["settings"], plain["evaluation"])
    assert to_plain(bundle.model).keys() >= plain["model"].keys()
    assert bundle.id in giveortake("inspect", path).stdout
