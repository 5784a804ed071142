"""Segments, calibration by a column and comparisons give over HTTP what they give in Python."""

import io

import polars as pl
import pytest

from giveortake.models.bundle.file import save
from giveortake.models.evaluation.comparison import compare
from giveortake.models.evaluation.evaluate import evaluate
from giveortake.models.query import Query
from giveortake.service.http.media import CSV, PARQUET
from giveortake.training.recalibration import recalibrate
from tests.sales import by_team, forecaster, sales, team_sales, trained, walks


@pytest.fixture
def bundles():
    return {
        "teams": by_team().bundle,
        "wide": recalibrate(trained().bundle, sales(1000, 1, noise=6))[0],
        "walks": forecaster().bundle,
        "wide_walks": recalibrate(forecaster().bundle, walks(later=10, noise=8))[0],
    }


@pytest.fixture
def post(make_app, bundles, tmp_path):
    for name, bundle in bundles.items():
        save(bundle, tmp_path / f"{name}.joblib")
    client = make_app(tmp_path).test_client()

    def send(path, table, media_type=CSV):
        frame, body = pl.DataFrame(table.columns), io.BytesIO()
        (frame.write_csv if media_type == CSV else frame.write_parquet)(body)
        return client.post(
            path, data=body.getvalue(), content_type=media_type, headers={"Accept": "application/json"}
        )

    return send


@pytest.mark.parametrize("media_type", [CSV, PARQUET])
def test_a_column_that_is_no_feature_sets_the_bounds_and_the_segments(post, bundles, media_type):
    rows = team_sales(500, 1)
    answer = post("/models/teams/evaluate?by=team", rows, media_type).json
    assert answer["segments"] == evaluate(bundles["teams"], rows, by=["team"]).to_dict()["segments"]
    answered = post("/models/teams/predict", rows, media_type).json["columns"]
    assert answered["upper"] == pytest.approx(bundles["teams"].model.predict(rows, Query()).columns["upper"])


def test_a_forecaster_is_evaluated_by_series(post):
    answer = post("/models/walks/evaluate?by=shop", walks(later=8)).json
    assert [each["rows"] for each in answer["segments"]] == [8 + 7 + 6 + 5] * 12


@pytest.mark.parametrize("media_type", [CSV, PARQUET])
@pytest.mark.parametrize(("old", "new"), [("teams", "wide"), ("walks", "wide_walks")])
def test_a_worse_candidate_is_named(post, bundles, old, new, media_type):
    rows = team_sales(1000, 1) if old == "teams" else walks(later=40)
    answer = post(f"/models/{old}/compare?candidate={new}", rows, media_type).json
    assert (answer.pop("model")["name"], answer.pop("candidate")["name"]) == (old, new)
    assert answer["worse"]
    assert answer["interval_score"] == compare(bundles[old], bundles[new], rows).to_dict()["interval_score"]


@pytest.mark.parametrize(
    ("query", "status", "code"),
    [
        ("", 422, "bad_option"),
        ("candidate=none", 404, "unknown_model"),
        ("candidate=walks", 422, "not_comparable"),
    ],
)
def test_a_candidate_that_cannot_be_compared_is_refused(post, query, status, code):
    response = post(f"/models/teams/compare?{query}", team_sales(100, 1))
    assert (response.status_code, response.json["code"]) == (status, code)
