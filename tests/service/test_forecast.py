import io

import numpy as np
import polars as pl
import pytest

from giveortake.formats.table import Table
from giveortake.models.query import Query


def test_an_empty_request_goes_on_from_the_stored_history(server, forecast_bundle):
    answer = server.post("/forecast").json()
    expected = forecast_bundle.model.forecast(None, Query())
    assert list(answer) == ["model", "level", "forecasts", "warnings"]
    assert [row["step"] for row in answer["forecasts"]] == list(range(1, 13))
    np.testing.assert_allclose([row["upper"] for row in answer["forecasts"]], expected.columns["upper"], 1e-6)


def test_fresh_history_gives_one_answer_in_every_form(server, forecast_bundle):
    month = server.post("/forecast", json={"horizon": 1}).json()["forecasts"][0]["month"]
    rows = [{"month": month, "turnover": 120.0}]
    query = Query(0.8, (0.9,), (100.0,), horizon=3, total=True)
    expected = forecast_bundle.model.forecast(Table.from_records(rows), query).columns
    path = "/models/turnover/forecast?level=0.8&quantiles=0.9&thresholds=100&horizon=3&total=true"
    as_csv = server.post(path, data=pl.DataFrame(rows).write_csv(), headers={"Content-Type": "text/csv"})
    assert as_csv.headers["Giveortake-Model-Id"] == forecast_bundle.id
    answers = [pl.read_csv(io.BytesIO(as_csv.content))]
    for body in ({"instances": rows}, {"columns": {"month": [month], "turnover": [120]}}):
        answers.append(pl.DataFrame(server.post(path, json=body).json()["forecasts"]))
    for answer in answers:
        assert answer.columns == list(expected)
        assert answer["month"].to_list() == answers[0]["month"].to_list()
        assert answer["month"][0] > month
        for name in answer.columns[1:]:
            np.testing.assert_allclose(answer[name], expected[name], 1e-6)


@pytest.mark.parametrize(
    "body", [{"horizon": 13}, {"horizon": 0}, {"horizon": 2.5}, {"series": [{"sku": "A"}]}, {"keep": ["a"]}]
)
def test_what_the_forecaster_cannot_answer_is_refused(server, body):
    assert server.post("/forecast", json=body).status_code == 422


def test_later_values_are_evaluated_into_the_metrics(server):
    ahead = server.post("/forecast").json()["forecasts"]
    rows = [{"month": row["month"], "turnover": row["estimate"]} for row in ahead]
    before = server.metric("giveortake_evaluated_rows_total", model="turnover")
    result = server.post("/models/turnover/evaluate", json={"instances": rows}).json()
    counted = server.metric("giveortake_evaluated_rows_total", model="turnover") - before
    assert counted == pytest.approx(result["rows"] / result["design_effect"])
    assert 0 < counted < result["rows"]
