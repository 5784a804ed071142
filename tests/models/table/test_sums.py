import datetime
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from scipy.stats import norm

import giveortake as got
from giveortake.batch import BatchScoring
from giveortake.formats.table import Table
from giveortake.models.query import Query

pytestmark = pytest.mark.filterwarnings("ignore::giveortake.GiveOrTakeWarning")

FORMAT_1 = Path(__file__).parents[1] / "format-1"
TRAINING_ROWS, Z = 2000, norm.ppf(0.95)


def draw(rng, rows, shared=0.0):
    """Each row's own error has variance 1. Ten rows share a `unit`, and an error of this size with it."""
    x, unit = rng.uniform(size=rows), np.arange(rows) // 10
    y = 50 + x + rng.normal(size=rows) + shared * rng.normal(size=rows)[unit]
    return pl.DataFrame({"x": x, "guess": 50 + x, "unit": unit, "y": y})


def train(rows, **options):
    return got.train(rows, "y", prediction="guess", effort="fast", jobs=1, **options)


def half_width(answer):
    return (answer["upper"] - answer["lower"]).mean() / 2


def coverage(model, rows):
    sums = model.predict(rows, by="unit").join(rows.group_by("unit").agg(pl.col("y").sum()), on="unit")
    return sums["y"].is_between(sums["lower"], sums["upper"]).mean()


@pytest.fixture(scope="module")
def model():
    return train(draw(np.random.default_rng(0), TRAINING_ROWS), ignore="unit")


@pytest.fixture(scope="module")
def grouped():
    return train(draw(np.random.default_rng(0), TRAINING_ROWS, shared=1), group="unit")


@pytest.fixture
def rows():
    return draw(np.random.default_rng(1), 1000)


@pytest.mark.parametrize("size", [10, 1000, 50_000])
def test_the_width_is_that_of_new_noise_plus_an_estimated_mean(model, size):
    new = draw(np.random.default_rng(1), size)
    answer = model.predict(new, sum=True)
    assert answer.columns == ["estimate", "lower", "upper"]
    assert answer["estimate"].item() == pytest.approx(new["guess"].sum())
    assert half_width(answer) == pytest.approx(Z * np.sqrt(size + size**2 / TRAINING_ROWS), rel=0.1)


def test_rows_of_one_group_widen_their_sum(grouped, rows):
    together = grouped.predict(rows, by="unit")
    apart = grouped.predict(rows.with_columns(part="unit", unit=pl.int_range(1000)), by="part")
    assert half_width(together) == pytest.approx(Z * np.sqrt(10 + 100), rel=0.15)
    assert half_width(apart) == pytest.approx(Z * np.sqrt(10 + 10), rel=0.15)


def test_without_the_group_column_rows_share_groups_as_in_training(grouped, rows):
    with pytest.warns(got.GiveOrTakeWarning, match='no column "unit"'):
        unknown = grouped.predict(rows.drop("unit"), sum=True)
    assert half_width(unknown) == pytest.approx(half_width(grouped.predict(rows, sum=True)), rel=0.03)


def test_rows_of_one_day_miss_together_whatever_their_hour():
    def timed(rows):
        hours = (rows["unit"].to_numpy() * 24 + np.arange(len(rows)) % 10 + 8).astype("timedelta64[h]")
        return rows.with_columns(at=np.datetime64("2020-01-01", "us") + hours)

    past = timed(draw(np.random.default_rng(0), 4000, shared=1))
    later = timed(draw(np.random.default_rng(1), 500).with_columns(pl.col("unit") + 400))
    days = train(past, time="at", ignore="unit").predict(later, by="unit")
    assert half_width(days) == pytest.approx(Z * np.sqrt(10 + 100), rel=0.2)


def test_a_segment_that_the_model_gets_wrong_is_covered():
    rng = np.random.default_rng(0)
    effects = rng.normal(size=200)

    def shops(rows):
        shop = rng.integers(200, size=rows)
        return draw(rng, rows).with_columns(
            pl.col("y") + effects[shop], unit=np.char.add("s", shop.astype(str))
        )

    assert 0.85 < coverage(train(shops(4000), categorical="unit"), shops(20_000)) < 0.95


def test_the_rows_of_a_new_shop_miss_together():
    rng = np.random.default_rng(0)
    effects = rng.normal(size=400)

    def shops(rows, first, last):
        shop = rng.integers(first, last, size=rows)
        frame = draw(rng, rows).drop("guess")
        return frame.with_columns(pl.col("y") + effects[shop], unit=np.char.add("s", shop.astype(str)))

    model = got.train(shops(4000, 0, 100), "y", effort="fast", jobs=1)
    assert 0.84 < coverage(model, shops(30_000, 100, 400)) < 0.97


def test_a_column_named_like_a_result_of_rows_alone_can_be_summed_by(model, rows):
    answer = model.predict(rows.with_columns(cluster=pl.col("unit") % 2), by="cluster")
    assert answer["cluster"].to_list() == [0, 1]


@pytest.mark.parametrize("size", [10, 100])
def test_sums_of_rare_heavy_claims_are_covered(size):
    def claims(rng, rows):
        chance = rng.uniform(0.01, 0.05, rows)
        y = (rng.random(rows) < chance) * rng.lognormal(-0.5, 1, rows)
        return pl.DataFrame({"guess": chance, "unit": np.arange(rows) // size, "y": y})

    rng = np.random.default_rng(0)
    assert 0.86 < coverage(train(claims(rng, 10_000), ignore="unit"), claims(rng, 1000 * size)) < 0.95


def test_a_sum_depends_only_on_its_rows(grouped, rows):
    rows = rows.with_columns(side=pl.col("x") > 0.5, third=pl.col("unit") % 3)
    whole = grouped.predict(rows, by=["side", "third"])
    assert_frame_equal(whole[:, :2], rows.select("side", "third").unique(maintain_order=True))
    batches = [Table(part.to_dict()) for part in rows.iter_slices(77)]
    (answer,) = BatchScoring(grouped.bundle.model, batches, Query(by=("side", "third")), jobs=2)
    assert_frame_equal(pl.DataFrame(answer.columns), whole)
    alone = grouped.predict(rows.filter(side=whole["side"][0], third=whole["third"][0]).reverse(), sum=True)
    assert_frame_equal(alone, whole[:1, 2:])


def test_memory_does_not_grow_with_the_rows(model):
    batch = Table(draw(np.random.default_rng(0), 5000).to_dict())

    def peak(batches):
        tracemalloc.start()
        list(BatchScoring(model.bundle.model, [batch] * batches, Query(by=("unit",))))
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(30) < 1.1 * peak(3)


def test_levels_quantiles_and_thresholds_agree(model, rows):
    wide = model.predict(rows, sum=True, quantiles=[0.9])
    narrow = model.predict(rows, sum=True, level=0.8, thresholds=[wide["upper"].item()])
    assert wide["lower"].item() < narrow["lower"].item() < narrow["upper"].item() < wide["upper"].item()
    assert narrow["upper"].item() == pytest.approx(wide["quantile_0.9"].item(), rel=1e-9)
    assert narrow[0, -1] == pytest.approx(0.05, abs=1e-3)


def test_a_sum_of_one_row_is_that_row(model, rows):
    own = model.predict(rows.head(5), level=0.8).select("estimate", "lower", "upper")
    assert_frame_equal(model.predict(rows.head(5), by="x", level=0.8).drop("x"), own)


def test_the_shares_of_a_sum_add_up_to_its_estimate(model, rows):
    answer = model.predict(rows.head(30), by="unit", explain=True)
    assert answer.columns[4:] == ["why_base", "why_guess", "why_x"]
    np.testing.assert_allclose(answer[:, 4:].sum_horizontal(), answer["estimate"])


def test_a_bad_row_empties_its_sum_and_no_other(model, rows):
    rows = rows.head(30).with_columns(x=rows["x"].head(30).cast(pl.String).scatter(12, "oops"))
    answer = model.predict(rows, by="unit", on_error="flag")
    assert (
        answer["estimate"].is_null().to_list() == answer["upper"].is_null().to_list() == [False, True, False]
    )
    assert "oops" in answer["error"][1]


@pytest.mark.parametrize("repeats", [2, 20])
@pytest.mark.parametrize(
    "values",
    [
        pd.Series([3, 1, 2], dtype="int16"),
        pd.Series([3, None, 2], dtype="Int64"),
        pd.Series([1.5, np.nan, 2]),
        pd.Series([True, None, False], dtype="boolean"),
        pd.Series(["b", None, "007"], dtype="string"),
        pd.Series(pd.Categorical(["b", None, "a"], categories=["b", "a", "c"], ordered=True)),
        pd.Series(pd.cut([1, 5, 9], [0, 3, 6, 10])),
        pd.Series(pd.to_datetime([None, "2025-01-02", "2025-01-01"])),
        pd.Series(pd.date_range("2025-03-29", periods=3, tz="Europe/Oslo")),
        pd.Series(pd.period_range("2025-01", periods=3, freq="M")),
        pd.Series([datetime.date(2025, 1, day) for day in (3, 1, 2)]),
    ],
    ids=lambda values: str(values.dtype),
)
def test_a_pandas_answer_is_a_new_frame_with_the_keys_in_their_own_types(model, values, repeats):
    rows = pd.DataFrame({"x": 0.5, "guess": 50.0, "key": pd.concat([values] * repeats)})
    answer = model.predict(rows.set_axis(range(100, 100 + len(rows))), by="key")
    pd.testing.assert_series_equal(answer["key"], values.rename("key"))
    assert answer["estimate"].tolist() == [50 * repeats] * 3


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ({"by": "nowhere"}, "missing_column"),
        ({"by": "lower"}, "reserved_column"),
        ({"by": "nested"}, "bad_value"),
        ({"sum": True, "keep": "x"}, "bad_option"),
        ({"sum": True, "methods": "cluster"}, "bad_option"),
        ({"sum": True, "level": 90}, "bad_level"),
    ],
)
def test_what_cannot_be_summed_is_refused(model, rows, options, code):
    with pytest.raises(got.GiveOrTakeError) as refusal:
        model.predict(rows.with_columns(lower=1, nested=[1, 2]), **options)
    assert refusal.value.code == code


def test_recalibrating_follows_errors_that_have_grown(model):
    fresh = draw(np.random.default_rng(2), 2000).with_columns(y=3 * pl.col("y") - 2 * pl.col("guess"))
    answer = model.recalibrate(fresh).predict(fresh.head(100), sum=True)
    assert half_width(answer) == pytest.approx(3 * Z * 10, rel=0.15)


def test_a_format_1_bundle_sums_once_it_is_recalibrated():
    old, rows = got.load(FORMAT_1 / "table.joblib"), pl.read_csv(FORMAT_1 / "rows.csv")
    with pytest.raises(got.GiveOrTakeError, match="Train it again, or recalibrate"):
        old.predict(rows, sum=True)
    fresh = pl.concat([rows] * 10).with_columns(
        **{old.bundle.model.target: np.linspace(1, 12, 10 * len(rows))}
    )
    assert half_width(old.recalibrate(fresh).predict(rows, sum=True)) > 0
