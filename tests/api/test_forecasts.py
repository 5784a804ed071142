import datetime

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import giveortake as got

MONTHS = pd.date_range("2020-01-01", periods=50, freq="MS")
TIMES = {
    "seconds": MONTHS.as_unit("s"),
    "zoned": MONTHS.tz_localize("Asia/Tokyo"),
    "periods": MONTHS.to_period("M"),
    "dates": MONTHS.date,
    "text": MONTHS.strftime("%Y-%m-%d"),
    "numbers": np.arange(50, dtype=np.int32),
    "hours over a clock change": pd.date_range("2025-03-28", periods=50, freq="h", tz="Europe/Berlin"),
}


def sales(times):
    """The 48 steps to train on, and the two that follow."""
    rng = np.random.default_rng(0)
    shops = [pd.DataFrame({"shop": shop, "when": times, "units": rng.normal(99, 3, 50)}) for shop in (7, 9)]
    frame = pd.concat(shops).astype({"shop": "int16"})
    return frame[frame.index < 48].reset_index(drop=True), frame[frame.index >= 48].reset_index(drop=True)


def train(data):
    return got.train_forecast(data, target="units", time="when", series="shop", horizon=2, jobs=1)


@pytest.mark.parametrize("kind", TIMES)
def test_a_forecast_has_the_key_and_time_types_that_were_trained_on(kind):
    past, future = sales(TIMES[kind])
    pd.testing.assert_frame_equal(train(past).forecast()[["shop", "when"]], future[["shop", "when"]])


@pytest.mark.parametrize("kind", ["seconds", "zoned", "dates", "hours over a clock change"])
def test_polars_and_arrow_keep_their_types_too(kind):
    past, future = sales(TIMES[kind])
    model = train(pl.from_pandas(past))
    expected = pl.from_pandas(future)[["shop", "when"]]
    assert model.forecast()[["shop", "when"]].schema == expected.schema
    assert model.forecast()[["shop", "when"]].equals(expected)
    in_arrow = model.forecast(pa.table(past)).select(["shop", "when"])
    assert in_arrow.equals(pa.table(future).select(["shop", "when"]))


def test_the_time_may_be_the_index_and_a_loaded_model_answers_as_asked(tmp_path):
    past, _ = sales(MONTHS)
    model = train(past.set_index("when"))
    assert model.id == train(past).id
    model.save(tmp_path / "units.joblib")
    plain = got.load(tmp_path / "units.joblib").forecast(series=[{"shop": 9}], horizon=1)
    assert plain.select("shop", "when").rows() == [("9", datetime.date(2024, 1, 1))]
    in_pandas = got.load(tmp_path / "units.joblib", frames="pandas").forecast()
    assert in_pandas["estimate"].equals(model.forecast()["estimate"])


def test_the_commands_bundle_is_the_same(forecast_bundle_path, turnover_csv, giveortake, tmp_path):
    options = "--target=turnover", "--time=month", "--horizon=12"
    giveortake("train-forecast", turnover_csv, *options, cwd=tmp_path)
    assert (tmp_path / "model.joblib").read_bytes() == forecast_bundle_path.read_bytes()


@pytest.mark.parametrize("convert", [lambda table: table, pl.DataFrame])
def test_pandas_periods_that_came_through_arrow_are_times(convert):
    months = pd.period_range("2021-01", "2024-12", freq="M")
    frame = pd.DataFrame({"shop": 7, "month": months, "y": np.random.default_rng(0).normal(50, 1, 48)})
    rows = convert(pa.Table.from_pandas(frame))
    model = got.train_forecast(rows, target="y", time="month", series="shop", horizon=2, jobs=1)
    assert pl.DataFrame(model.forecast(series={"shop": 7}))["month"].to_list() == ["2025-01-01", "2025-02-01"]
