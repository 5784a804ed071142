import gzip
import io
import json

import numpy as np
import polars as pl
import pytest

from giveortake.formats import read_table
from giveortake.models.query import Query

CSV, PARQUET, ARROW = "text/csv", "application/vnd.apache.parquet", "application/vnd.apache.arrow.stream"
CODECS = {
    CSV: (pl.DataFrame.write_csv, pl.read_csv),
    PARQUET: (pl.DataFrame.write_parquet, pl.read_parquet),
    ARROW: (pl.DataFrame.write_ipc_stream, pl.read_ipc_stream),
}
METHODS = ["baseline", "variance", "cluster", "adaptive"]


def encoded(frame, media_type):
    CODECS[media_type][0](frame, body := io.BytesIO())
    return body.getvalue()


def send(server, frame, media_type, query="", **headers):
    headers = {"Content-Type": media_type, **headers}
    return server.post(f"/predict{query}", data=encoded(frame, media_type), headers=headers)


def decoded(response):
    assert response.status_code == 200, response.text
    return CODECS[response.headers["Content-Type"].partition(";")[0]][1](io.BytesIO(response.content))


@pytest.fixture(scope="module")
def frame(penguins_csv):
    return pl.read_csv(penguins_csv, null_values=["NA", ""])


@pytest.fixture(scope="module")
def expected(table_bundle, penguins_csv):
    return table_bundle.model.predict(read_table(penguins_csv), Query(0.8, (0.95,), (4000.0,))).columns


def assert_same(columns, expected):
    assert list(columns) == list(expected)
    for name, values in expected.items():
        np.testing.assert_allclose(
            np.asarray(columns[name], float), values, rtol=1e-6, atol=1e-9, err_msg=name
        )


def test_records_get_the_models_own_answers(server, frame, expected, table_bundle):
    options = {"level": 0.8, "quantiles": [0.95], "thresholds": [4000]}
    answer = server.post("/predict", json={"instances": frame.to_dicts(), **options}).json()
    assert list(answer) == ["model", "level", "method", "predictions", "warnings"]
    assert (answer["model"], answer["level"]) == ({"name": "penguins", "id": table_bundle.id}, 0.8)
    rows = answer["predictions"]
    flat = {
        name: [row[name] for row in rows] for name in ("estimate", "lower", "upper", "cluster", "unfamiliar")
    }
    for method in METHODS:
        for end in ("lower", "upper"):
            flat[f"{method}_{end}"] = [row["intervals"][method][end] for row in rows]
    flat["quantile_0.95"] = [row["quantiles"][0]["value"] for row in rows]
    flat["above_4000"] = [row["thresholds"][0]["probability"] for row in rows]
    assert_same(flat, expected)
    assert (rows[0]["quantiles"][0]["probability"], rows[0]["thresholds"][0]["value"]) == (0.95, 4000)
    assert flat["lower"] == flat[f"{answer['method']}_lower"]


def test_columns_get_the_flat_form(server, frame, expected):
    body = {"columns": frame.to_dict(as_series=False), "quantiles": [0.95], "thresholds": [4000]}
    assert_same(server.post("/models/penguins/predict?level=0.8", json=body).json()["columns"], expected)


@pytest.mark.parametrize("sent", CODECS)
@pytest.mark.parametrize("accepted", ["*/*", *CODECS])
def test_any_table_format_answers_in_any_other(server, frame, expected, table_bundle, sent, accepted):
    response = send(server, frame, sent, "?level=0.8&quantiles=0.95&thresholds=4000", Accept=accepted)
    assert response.headers["Content-Type"].startswith(sent if accepted == "*/*" else accepted)
    assert_same(decoded(response).to_dict(), expected)
    assert response.headers["Giveortake-Model-Id"] == table_bundle.id
    assert response.headers["Giveortake-Level"] == "0.8"
    assert response.headers["Giveortake-Method"] == table_bundle.model.recommended


def test_the_command_line_gives_the_same_file(server, giveortake, table_bundle_path, penguins_csv):
    response = server.post(
        "/predict?keep=island", data=penguins_csv.read_bytes(), headers={"Content-Type": CSV}
    )
    assert response.text == giveortake("predict", table_bundle_path, penguins_csv, "--keep", "island").stdout


@pytest.mark.parametrize(("media_type", "count"), [(CSV, 1_000_000), (PARQUET, 150_000), (ARROW, 150_000)])
def test_many_rows_come_back_in_order_in_bounded_memory(server, frame, media_type, count):
    (worker,) = server.workers()
    rows = frame.sample(count, with_replacement=True, seed=0).with_row_index("id")
    answer = decoded(send(server, rows, media_type, "?keep=id&methods=baseline"))
    assert answer["id"].to_list() == rows["id"].to_list()
    np.testing.assert_allclose(
        answer["estimate"][-50:], decoded(send(server, rows[-50:], ARROW))["estimate"], 1e-6
    )
    assert worker.memory_info().rss < 800 * 2**20


def test_a_fault_in_the_last_batch_is_still_a_refusal(server, frame):
    body = (
        encoded(frame.sample(140_000, with_replacement=True, seed=0), CSV)
        + b"Adelie,Dream,tall,18,181,3750,male\n"
    )
    response = server.post("/predict", data=body, headers={"Content-Type": CSV})
    assert response.status_code == 422
    assert (response.json()["row"], response.json()["column"]) == (140_002, "bill_length_mm")


@pytest.mark.parametrize("accepted", [CSV, "application/json"])
def test_gzip_works_both_ways(server, frame, accepted):
    plain = send(server, frame, CSV, Accept=accepted, **{"Accept-Encoding": "identity"})
    body = encoded(frame, CSV)
    members = gzip.compress(body[:999]) + gzip.compress(body[999:])
    headers = {"Content-Type": CSV, "Content-Encoding": "gzip", "Accept-Encoding": "gzip", "Accept": accepted}
    packed = server.post("/predict", data=members, headers=headers)
    assert (plain.headers.get("Content-Encoding"), packed.headers["Content-Encoding"]) == (None, "gzip")
    assert packed.content == plain.content


def test_a_flagged_row_is_empty_and_keeps_its_place_and_id(server, penguin):
    rows = [penguin | {"id": "007"}, penguin | {"id": 8, "bill_depth_mm": "deep"}]
    good, bad = server.post("/predict", json={"instances": rows, "keep": ["id"], "on_error": "flag"}).json()[
        "predictions"
    ]
    assert (good["id"], good["error"], bad["id"]) == ("007", None, 8)
    assert good["lower"] < good["estimate"] < good["upper"]
    assert {bad[name] for name in ("estimate", "lower", "upper", "cluster", "unfamiliar")} == {None}
    assert "bill_depth_mm" in bad["error"]


def test_flagged_rows_keep_their_places_in_a_long_answer(server, penguin):
    bad = {0, 511, 512, 1299}
    rows = [penguin | {"id": at, "bill_depth_mm": "deep" if at in bad else 18} for at in range(1300)]
    answer = server.post("/predict?keep=id&on_error=flag", json={"instances": rows}).json()["predictions"]
    assert [(row["id"], row["estimate"] is None) for row in answer] == [(at, at in bad) for at in range(1300)]


def test_a_star_keeps_every_column(server, frame):
    assert decoded(send(server, frame, ARROW, "?keep=*"))[:, : frame.width].equals(frame)


def test_a_flagged_row_of_a_table_is_empty(server, frame):
    rows = frame[:2].with_columns(bill_depth_mm=pl.Series(["18", "deep"]))
    answer = decoded(send(server, rows, PARQUET, "?on_error=flag&keep=species,island"))
    assert answer["estimate"].is_null().to_list() == answer["error"].is_not_null().to_list() == [False, True]
    assert answer[:, :2].equals(rows[:, :2])


@pytest.mark.parametrize("value", ["1e308", "-1e308", "1e-320", "NaN", "null", str(10**40)])
def test_estimates_and_bounds_are_never_null(server, penguin, value):
    body = json.dumps({"instances": [penguin], "quantiles": [0.5], "thresholds": [1e308]}).replace(
        "39.1", value
    )
    response = server.post("/predict", data=body)
    assert response.status_code == 200
    assert "null" not in json.dumps(response.json()["predictions"])


def test_an_unseen_category_is_flagged_and_named(server, penguin):
    row = penguin | {"species": "Emperor"}
    answer = server.post("/predict", json={"instances": [row]}).json()
    assert answer["predictions"][0]["unfamiliar"] is True
    assert (answer["warnings"][0]["code"], answer["warnings"][0]["column"]) == ("unseen_category", "species")
    assert "unseen_category" in send(server, pl.DataFrame([row]), CSV).headers["Giveortake-Warnings"].split(
        ","
    )


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_json_as_windows_saves_it_gets_the_same_answer(server, penguin, encoding):
    body = json.dumps({"instances": [penguin]}, indent=1, separators=(",", " : "))
    assert (
        server.post("/predict", data=body.encode(encoding)).json()
        == server.post("/predict", data=body).json()
    )


def test_the_example_in_a_models_description_is_answered(server):
    listed = server.get("/models").json()["models"]
    assert [(model["name"], model["default"]) for model in listed] == [("penguins", True), ("turnover", True)]
    for model in listed:
        route = {"table": "predict", "forecast": "forecast"}[model["kind"]]
        example = server.get(f"/models/{model['name']}").json()["example"] | {"model_id": model["id"]}
        assert server.post(f"/{route}", json=example).json()["model"]["id"] == model["id"]


@pytest.mark.parametrize("gaps", [False, True])
def test_long_columns_are_answered_as_their_records_are(client, frame, monkeypatch, gaps):
    monkeypatch.setattr("giveortake.service.http.documents.LARGE_BYTES", 0)
    rows = (frame if gaps else frame.drop_nulls()).sample(5000, with_replacement=True, seed=0)
    rows = rows.with_columns(key=pl.int_range(pl.len()) + 2**60)
    by_column = client.post("/predict", json={"columns": rows.to_dict(as_series=False), "keep": ["*"]}).json
    by_row = client.post("/predict", json={"instances": rows.to_dicts(), "keep": ["*"]}).json
    for name in (*rows.columns, "estimate", "lower", "upper"):
        assert by_column["columns"][name] == [row[name] for row in by_row["predictions"]]


@pytest.mark.parametrize(("query", "options"), [("?keep=size", {}), ("", {"keep": ["size"]})])
def test_whole_numbers_among_fractions_are_kept_whole_in_long_columns(client, frame, query, options):
    columns = frame.drop_nulls().sample(2000, with_replacement=True, seed=0).to_dict(as_series=False)
    body = {"columns": columns | {"size": [1.5, 2] * 1000}, **options}
    assert repr(client.post(f"/predict{query}", json=body).json["columns"]["size"][:2]) == "[1.5, 2]"
