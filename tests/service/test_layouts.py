"""A forecaster remembers the layout that it was trained on, for history and for true values."""

import io

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import giveortake as got
from giveortake.commands.main import main

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

MONTHS = pd.date_range("2019-01-01", periods=51, freq="MS")
LONG = pd.DataFrame(
    {
        "sku": np.repeat(["=A", "B"], 51),
        "time": np.tile(MONTHS.strftime("%Y-%m"), 2),
        "y": np.random.default_rng(0).normal(100, 5, 102).round(1),
    }
)
PAST, LATER = LONG[LONG["time"] < "2023"], LONG[LONG["time"] >= "2023"]


def in_parts(long):
    return long.assign(year=long["time"].str[:4], month=long["time"].str[5:]).drop(columns="time")


def pivoted(long):
    return long.pivot(index="sku", columns="time", values="y")


def as_csv(frame):
    return frame.to_csv(index=frame.index.name is not None)


@pytest.fixture(scope="module")
def twin():
    return got.train_forecast(PAST, "y", time="time", series="sku", horizon=3, jobs=1, progress=False)


@pytest.mark.parametrize(
    ("layout", "options"),
    [(in_parts, "--time year --time month --series sku"), (pivoted, "--time time --wide")],
    ids=["parts", "wide"],
)
def test_layout_gives_the_long_tables_results_everywhere(twin, make_app, tmp_path, layout, options):
    path = tmp_path / "sales.joblib"
    arguments = [
        "train-forecast",
        "-",
        "-o",
        str(path),
        *f"--target y --horizon 3 --jobs 1 {options}".split(),
    ]
    done = CliRunner().invoke(main, arguments, as_csv(layout(PAST)))
    assert done.exit_code == 0, done.output
    model, expected = got.load(path), twin.forecast(LATER)

    for history in (layout(LATER), LATER):
        np.testing.assert_allclose(model.forecast(history)["upper"], expected["upper"])

    client = make_app(path).test_client()

    def post(route, frame):
        return client.post(route, data=as_csv(frame), content_type="text/csv")

    served = pd.read_csv(io.StringIO(post("/forecast", layout(LATER)).text))
    np.testing.assert_allclose(served["upper"], expected["upper"], rtol=1e-5)
    assert served["sku"].tolist() == ["'=A"] * 3 + ["B"] * 3
    judged, of_long = (post("/models/sales/evaluate", frame).json for frame in (layout(LATER), LATER))
    assert (judged["rows"], judged["coverage"]) == (of_long["rows"], of_long["coverage"])
