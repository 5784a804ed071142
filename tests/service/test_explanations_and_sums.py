"""Every way of asking gives what Python gives."""

import io

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import giveortake as got

pytestmark = pytest.mark.filterwarnings("ignore::giveortake.GiveOrTakeWarning")


@pytest.fixture(params=[{"explain": True}, {"sum": True}, {"sum": True, "by": ["island"]}], ids=str)
def options(request):
    return request.param


@pytest.fixture
def rows(penguin):
    return pl.DataFrame([penguin | {"island": island} for island in ("Dream", "Biscoe", "Dream")])


@pytest.fixture
def expected(table_bundle_path, rows, options):
    return got.load(table_bundle_path).predict(rows, **options)


def test_json_rows_and_columns(client, rows, options, expected):
    nested = client.post("/predict", json={"instances": rows.to_dicts(), **options}).json["predictions"]
    flat = expected.drop("^.*_(lower|upper)$")
    assert_frame_equal(pl.DataFrame(nested).drop("intervals", strict=False), flat, check_column_order=False)
    columns = client.post("/predict", json={"columns": rows.to_dict(as_series=False), **options}).json[
        "columns"
    ]
    assert_frame_equal(pl.DataFrame(columns), expected)


@pytest.mark.parametrize(
    ("kind", "media_type"), [("csv", "text/csv"), ("parquet", "application/vnd.apache.parquet")]
)
def test_files(client, rows, options, expected, kind, media_type):
    getattr(rows, f"write_{kind}")(body := io.BytesIO())
    reply = client.post("/predict", query_string=options, data=body.getvalue(), content_type=media_type)
    assert_frame_equal(getattr(pl, f"read_{kind}")(reply.data), expected)


def test_the_other_protocols(client, rows, options, expected):
    reply = client.post("/invocations", json={"dataframe_records": rows.to_dicts(), "params": options})
    assert_frame_equal(pl.DataFrame(reply.json["predictions"]), expected)
    inputs = [
        {
            "name": c.name,
            "shape": [3],
            "datatype": "BYTES" if c.dtype == pl.String else "FP64",
            "data": c.to_list(),
        }
        for c in rows
    ]
    outputs = client.post("/v2/models/penguins/infer", json={"inputs": inputs, "parameters": options}).json[
        "outputs"
    ]
    assert_frame_equal(pl.DataFrame({each["name"]: each["data"] for each in outputs}), expected)


def test_the_command(giveortake, table_bundle_path, rows):
    done = giveortake(
        "predict", table_bundle_path, "-", "--explain", "--sum", "--by", "island", input=rows.write_csv()
    )
    expected = got.load(table_bundle_path).predict(rows, explain=True, by="island")
    assert_frame_equal(pl.read_csv(io.StringIO(done.stdout)), expected)


def test_an_explained_row_counts_as_the_rows_that_it_scores(guarded, penguin):
    reply = guarded.post("/predict", json={"instances": [penguin] * 100, "explain": True})
    assert (reply.status_code, reply.json()["code"]) == (413, "too_many_rows")
    assert guarded.post("/predict", json={"instances": [penguin], "explain": True}).status_code == 200


def test_a_streamed_sum_is_limited_by_its_sums_and_not_its_rows(guarded, penguin):
    body = pl.DataFrame([penguin] * 500).with_row_index().write_csv()
    headers = {"Content-Type": "text/csv", "Accept": "application/json"}
    assert guarded.post("/predict?sum=true", data=body, headers=headers).status_code == 200
    assert guarded.post("/predict?by=index", data=body, headers=headers).status_code == 413
