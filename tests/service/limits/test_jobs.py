"""Forecasts, evaluations, sums and text are sized before the work, and then queued or refused."""

import io

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import giveortake as got
from giveortake.formats.table import Table
from giveortake.models.forecast.answers import job
from giveortake.models.forecast.pipeline import Pipeline
from giveortake.models.table.model import TableModel
from giveortake.models.table.schema import Schema
from giveortake.service.http import queues, request
from giveortake.service.limits import budget
from giveortake.service.limits.groups import GroupCounter
from giveortake.service.settings import Limits

pytestmark = pytest.mark.filterwarnings("ignore::giveortake.GiveOrTakeWarning")

PARQUET, JSON, HORIZON = "application/vnd.apache.parquet", "application/json", 20


def history(series, length):
    keys, times = np.divmod(np.arange(series * length), length)
    values = np.random.default_rng(0).gamma(20, 5, series * length)
    return pl.DataFrame({"sku": keys, "t": times, "y": values}).cast({"sku": pl.String})


def sent(frame, accept=PARQUET):
    frame.write_parquet(body := io.BytesIO())
    return {"data": body.getvalue(), "content_type": PARQUET, "headers": {"Accept": accept}}


@pytest.fixture(scope="module")
def shop_path(tmp_path_factory):
    path = tmp_path_factory.mktemp("shop") / "shop.joblib"
    got.train_forecast(history(30, 120), "y", time="t", series="sku", horizon=HORIZON, output=path, jobs=1)
    return path


@pytest.fixture(scope="module")
def shop(make_app, shop_path, table_bundle_path):
    return make_app(shop_path, table_bundle_path).test_client()


@pytest.fixture
def refusal(monkeypatch):
    """Post a request that must get a 413 before any model works. Returns the code."""

    def post(client, path, **options):
        with monkeypatch.context() as patch:
            for owner, name in ((Pipeline, "distribution"), (TableModel, "predict")):
                patch.setattr(owner, name, None)
            response = client.post(path, **options)
        assert response.status_code == 413, response.text[:500]
        return response.json["code"]

    return post


@pytest.fixture
def queue_taken(monkeypatch):
    """The capacity of each queue that requests start in."""
    capacities, taking = [], queues.WorkQueues.taking

    def noted(self, work):
        capacities.append((found := taking(self, work))[0])
        return found

    monkeypatch.setattr(queues.WorkQueues, "taking", noted)
    return capacities


def test_a_forecast_past_the_limit_on_rows_is_refused_before_the_work(refusal, shop):
    quantiles = ",".join(map(str, np.linspace(0.2, 0.8, 100)))
    many = history(20_001, 1)
    assert refusal(shop, f"/forecast?quantiles={quantiles}", **sent(many)) == "too_many_rows"
    assert refusal(shop, "/forecast", **sent(many, JSON)) == "too_many_rows"
    assert refusal(shop, "/forecast?by=sku", **sent(many, JSON)) == "too_many_rows"
    assert refusal(shop, "/forecast", json={"columns": many.to_dict(as_series=False)}) == "too_many_rows"


def test_stored_series_count_as_sent_ones_do(refusal, make_app, shop_path):
    client = make_app(shop_path, limits=Limits(max_json_rows=30 * HORIZON - 1)).test_client()
    assert refusal(client, "/forecast") == "too_many_rows"
    assert client.post("/forecast", json={"horizon": HORIZON - 1}).status_code == 200


def test_a_sum_counts_the_series_that_it_forecasts(refusal, make_app, shop_path):
    client = make_app(shop_path, limits=Limits(max_rows=1000)).test_client()
    assert refusal(client, "/forecast?sum=true", **sent(history(1000, 1))) == "job_too_large"


def test_a_long_history_may_have_a_short_answer_in_json(make_app, shop_path):
    client = make_app(shop_path, limits=Limits(max_json_rows=100)).test_client()
    assert len(client.post("/forecast", **sent(history(2, 200), JSON)).json["forecasts"]) == 2 * HORIZON


@pytest.mark.parametrize("route", ["forecast", "evaluate", "history"])
def test_gaps_and_series_count_towards_memory(refusal, shop, route, monkeypatch):
    monkeypatch.setattr(budget, "MOST_JOB_BYTES", 2**22)
    far_apart = history(1, 2).with_columns(pl.col("t") * 1_000_000)
    assert refusal(shop, f"/models/shop/{route}", **sent(far_apart)) == "job_too_large"
    assert refusal(shop, f"/models/shop/{route}", **sent(history(5000, 1))) == "job_too_large"


def test_an_evaluation_counts_the_forecasts_that_it_would_judge(refusal, shop, monkeypatch):
    monkeypatch.setattr(budget, "MOST_JOB_BYTES", 2**22)
    assert refusal(shop, "/models/shop/evaluate", **sent(history(1, 2500), JSON)) == "job_too_large"
    assert shop.post("/models/shop/evaluate", **sent(history(1, 250), JSON)).status_code == 200


def test_a_key_counts_for_each_step_that_repeats_it(refusal, shop):
    long_key = history(1, 1).with_columns(sku=pl.lit("k" * 2_000_000))
    assert refusal(shop, "/forecast", **sent(long_key, JSON)) == "answer_too_large"


def test_a_forecast_waits_in_the_queue_for_its_work_not_its_bytes(shop, queue_taken):
    shop.post("/forecast", json={"series": [{"sku": "1"}]})
    assert queue_taken == [queues.QUEUES[0][0]]
    assert shop.post("/forecast", **sent(history(300, 1))).status_code == 200
    assert queue_taken[-1] == queues.QUEUES[1][0]


def test_a_forecast_comes_in_batches_as_python_gives_it(shop, shop_path, monkeypatch):
    expected = got.load(shop_path).forecast(history(40, 130), quantiles=[0.7], total=True)
    monkeypatch.setattr(job, "NUMBERS_PER_BATCH", 2000)
    reply = shop.post("/forecast?quantiles=0.7&total=true", **sent(history(40, 130)))
    assert_frame_equal(pl.read_parquet(reply.data), expected)


def test_sums_and_segments_are_counted_before_the_work(refusal, shop, penguin, monkeypatch):
    rows = pl.DataFrame([penguin | {"body_mass_g": 4000}]).join(
        pl.DataFrame({"id": range(100_001)}), how="cross"
    )
    assert refusal(shop, "/predict?by=id", **sent(rows, JSON)) == "too_many_rows"
    monkeypatch.setattr(budget, "MOST_JOB_BYTES", 2**22)
    assert refusal(shop, "/predict?by=id", **sent(rows)) == "job_too_large"
    assert refusal(shop, "/models/penguins/evaluate?by=id", **sent(rows, JSON)) == "job_too_large"


def test_a_kept_columns_name_counts_for_each_record(refusal, shop, penguin):
    columns = {name: [value] * 10_000 for name, value in (penguin | {"n" * 100_000: 0}).items()}
    body = {"inputs": columns, "params": {"keep": ["*"]}}
    assert refusal(shop, "/invocations", json=body) == "job_too_large"


@pytest.mark.parametrize("path", ["/predict?keep=*", "/predict?by=sex", "/models/penguins/evaluate?by=sex"])
def test_many_features_are_made_a_part_at_a_time(shop, penguins_csv, path, monkeypatch):
    frame, sizes, encode = pl.read_csv(penguins_csv, null_values="NA").drop_nulls(), [], Schema.encode
    bodies = [sent(frame, JSON), {"json": {"instances": frame.to_dicts()}}]
    expected = [shop.post(path, **body).json for body in bodies]

    def noted(self, table, *options, **keywords):
        sizes.append(len(table) * len(self.features))
        return encode(self, table, *options, **keywords)

    monkeypatch.setattr(Schema, "encode", noted)
    monkeypatch.setattr(request, "MOST_FEATURES_AT_ONCE", 500)
    for body, whole in zip(bodies, expected, strict=True):
        parts = shop.post(path, **body).json
        assert parts.keys() == whole.keys() and "code" not in parts
        for name in whole.keys() & {"columns", "predictions"}:
            assert_frame_equal(pl.DataFrame(parts[name]), pl.DataFrame(whole[name]))
        assert [parts.get(name) for name in ("rows", "covered")] == [whole.get("rows"), whole.get("covered")]
    assert 0 < max(sizes) <= 500


@pytest.mark.parametrize("as_column", [list, pl.Series])
def test_groups_are_counted_as_a_set_counts_them(as_column):
    generator, counter, seen = np.random.default_rng(0), GroupCounter(["a", "b"]), set()
    for _ in range(5):
        first, second = generator.integers(20, size=(2, 50)).tolist()
        counter.add(Table({"A": as_column(first), "b": as_column(second)}))
        seen |= set(zip(first, second, strict=True))
    assert counter.groups().count == len(seen)
