"""Bundles that the first release wrote from made-up data, with its answers. Never regenerate them."""

import io
from pathlib import Path

import joblib
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from models.bundle import load
from models.stored import to_plain

FOLDER = Path(__file__).with_name("format-1")
QUESTIONS = {
    "table": "predict table.joblib rows.csv --level=0.8 --quantile=0.7 --threshold=5",
    "forecast": "forecast forecast.joblib --level=0.8 --quantile=0.7 --threshold=50 --total",
}


@pytest.mark.parametrize("kind", QUESTIONS)
def test_it_gives_the_answers_that_it_gave(kind, giveortake):
    answers = pl.read_csv(io.StringIO(giveortake(*QUESTIONS[kind].split(), cwd=FOLDER).stdout))
    assert_frame_equal(answers, pl.read_csv(FOLDER / f"{kind}-answers.csv"), rel_tol=1e-6, abs_tol=1e-6)


@pytest.mark.parametrize("kind", QUESTIONS)
def test_it_opens_whole(kind, giveortake):
    path = FOLDER / f"{kind}.joblib"
    plain, bundle = joblib.load(path), load(path)
    assert plain["format"] == 1
    assert (bundle.settings, bundle.evaluation) == (plain["settings"], plain["evaluation"])
    assert to_plain(bundle.model).keys() >= plain["model"].keys()
    assert bundle.id in giveortake("inspect", path).stdout
