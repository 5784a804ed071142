"""The app in process, through Flask's test client."""

import errno
import gzip
import io
import json
import zlib

import msgspec
import polars as pl
import pytest

from giveortake.models.table.model import TableModel
from giveortake.service.contract import answers
from giveortake.service.http import spool
from giveortake.service.settings import Limits

PARQUET = "application/vnd.apache.parquet"


def log_lines(capfd):
    return [json.loads(line) for line in capfd.readouterr().err.splitlines()]


def test_flasks_hooks_run_for_every_answer(make_app, penguin, penguins_csv):
    app = make_app()

    @app.after_request
    def stamp(response):
        response.headers["X-Stamp"] = str(response.status_code)
        return response

    client = app.test_client()
    responses = [
        client.post("/predict", json={"instances": [penguin]}),
        client.post("/predict", data=penguins_csv.read_bytes(), content_type="text/csv"),
        client.get("/nowhere"),
    ]
    assert [response.headers["X-Stamp"] for response in responses] == ["200", "200", "404"]


@pytest.mark.parametrize(
    ("path", "shape"),
    [
        ("/models", answers.Models),
        ("/models/penguins", answers.ModelDescription),
        ("/models/turnover", answers.ModelDescription),
        ("/v2/models/penguins", answers.ModelMetadata),
        ("/predict", answers.Problem),
    ],
)
def test_an_answer_decodes_as_its_struct(client, path, shape):
    assert isinstance(msgspec.json.decode(client.get(path).data, type=shape), shape)


def test_a_prediction_decodes_as_its_struct(client, penguin):
    body = {
        "instances": [penguin],
        "quantiles": [0.5],
        "thresholds": [0],
        "on_error": "flag",
        "keep": ["sex"],
    }
    (row,) = msgspec.json.decode(
        client.post("/predict", json=body).data, type=answers.PredictAnswer
    ).predictions
    assert row.lower < row.quantiles[0].value < row.upper
    assert (row.error, row.intervals["baseline"].lower < row.estimate) == (None, True)


@pytest.mark.parametrize("rows", [1, 2000], ids=["on the loop", "on a thread"])
def test_a_crash_is_a_500_whose_message_reaches_neither_client_nor_log(
    client, penguin, rows, monkeypatch, capfd
):
    def crash(*_):
        raise ValueError("confidential")

    with monkeypatch.context() as patch:
        patch.setattr(TableModel, "predict", crash)
        response = client.post("/predict", json={"instances": [penguin] * rows})
    (line,) = log_lines(capfd)
    assert (response.status_code, response.json["code"]) == (500, "internal_error")
    assert (line["level"], line["exception"]) == ("error", "ValueError")
    assert line["request_id"] == response.json["request_id"]
    assert line["trace"][-1].endswith(" crash")
    assert "confidential" not in response.text + str(line)
    assert client.post("/predict", json={"instances": [penguin] * rows}).status_code == 200


class FullDisk(io.BytesIO):
    def write(self, data):
        raise OSError(errno.ENOSPC, "No space left on device")


@pytest.mark.parametrize(
    "accept", ["application/json", "text/csv", PARQUET, "application/vnd.apache.arrow.stream"]
)
def test_a_full_disk_is_a_507_for_large_answers_only(client, penguins_csv, accept, monkeypatch):
    monkeypatch.setattr(spool, "TemporaryFile", FullDisk)
    monkeypatch.setattr(spool, "MOST_BYTES_IN_MEMORY", 0)
    lines = penguins_csv.read_bytes().splitlines(keepends=True)
    headers = {"Content-Type": "text/csv", "Accept": accept}
    many = ",".join(str(percent / 100) for percent in range(10, 50))
    large = client.post(f"/predict?quantiles={many}", data=b"".join(lines), headers=headers)
    assert (large.status_code, large.json["code"]) == (507, "no_space")
    assert client.post("/predict", data=b"".join(lines[:3]), headers=headers).status_code == 200


def test_a_full_disk_is_a_507_for_a_large_upload(client, penguins_csv, monkeypatch):
    monkeypatch.setattr(spool, "TemporaryFile", FullDisk)
    response = client.post("/predict", data=penguins_csv.read_bytes() * 1000, content_type="text/csv")
    assert (response.status_code, response.json["code"]) == (507, "no_space")


def test_spools_share_a_bounded_space_and_give_it_back():
    space = spool.SpoolSpace(Limits(max_body_mb=2))

    def fill(spools):
        while True:
            spools.append(spool.Spool(space))
            spools[-1].write(bytes(2**20))

    for _ in range(2):
        with pytest.raises(OSError, match="used up"):
            fill(spools := [])
        assert sum(each.size for each in spools) == spool.MEMORY_FOR_ALL_SPOOLS + spool.BODIES_ON_DISK * 2**21
        for each in spools:
            each.close()


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:8000"}, 200),
        ({"Host": "127.0.0.2"}, 200),
        ({"Host": "[::1]:8000"}, 200),
        ({"Host": "localhost", "Origin": "http://localhost:3000"}, 200),
        ({"Host": "shop.example"}, 403),
        ({"Host": "localhost.shop.example"}, 403),
        ({"Host": "127.0.0.1.shop.example"}, 403),
        ({"Host": "localhost", "Origin": "https://shop.example"}, 403),
        ({"Host": "localhost", "Origin": "null"}, 403),
    ],
)
def test_without_a_key_no_web_page_reaches_a_model(client, headers, status):
    for path in ("/models/penguins", "/openapi.yaml", "/metrics"):
        assert client.get(path, headers=headers).status_code == status
    assert client.get("/health/ready", headers=headers).status_code == 200


@pytest.mark.parametrize("settings", [{"no_auth": True}, {"api_key": "sesame"}])
def test_a_key_or_no_auth_admits_any_host(make_app, settings):
    headers = {"Host": "shop.example", "Authorization": "Bearer sesame"}
    assert make_app(**settings).test_client().get("/models", headers=headers).status_code == 200


@pytest.mark.parametrize(
    ("options", "detail"),
    [
        ({"level": "high"}, '"level" must be a finite number, but got "high".'),
        ({"quantiles": 0.5}, '"quantiles" must be a list of 0 to 100 items, but got 0.5.'),
        ({"quantiles": [0.5, None]}, '"quantiles[1]" must be a finite number, but got null.'),
        ({"on_error": "skip"}, '"on_error" must be one of "refuse", "flag", but got "skip".'),
    ],
)
def test_a_bad_option_is_told_in_plain_words(client, penguin, options, detail):
    assert client.post("/predict", json={"instances": [penguin], **options}).json["detail"] == detail


def test_a_row_without_a_line_is_placed_by_its_index(client, penguin):
    row = penguin | {"bill_depth_mm": "deep"}
    pl.DataFrame([row]).write_parquet(parquet := io.BytesIO())
    for sent in (
        {"json": {"instances": [row]}},
        {"json": {"columns": {name: [value] for name, value in row.items()}}},
        {"data": parquet.getvalue(), "content_type": PARQUET},
    ):
        problem = client.post("/predict", **sent).json
        assert problem["detail"].startswith('Column "bill_depth_mm", the row at index 0: ')
        assert problem["row"] == 0


@pytest.mark.parametrize(("encoding", "compress"), [("gzip", gzip.compress), ("deflate", zlib.compress)])
@pytest.mark.parametrize("size", [0, spool.PIECE_BYTES, spool.PIECE_BYTES + 1, 5 * spool.PIECE_BYTES])
def test_a_compressed_body_gets_the_plain_ones_answer(client, penguin, encoding, compress, size):
    body = json.dumps({"instances": [penguin]}).encode().rjust(size)
    packed = client.post("/predict", data=compress(body), headers={"Content-Encoding": encoding})
    assert packed.json == client.post("/predict", data=body).json


def test_old_javas_accept_header_is_answered(client, penguin):
    for accept in ("*; q=.2, */*; q=.2", "text/html, image/gif, image/jpeg, *; q=.2, */*; q=.2"):
        response = client.post("/predict", json={"instances": [penguin]}, headers={"Accept": accept})
        assert (response.status_code, response.content_type) == (200, "application/json")


@pytest.mark.parametrize(("options", "expected"), [({}, "'=1+1,"), ({"raw_text": True}, "=1+1,")])
def test_a_formula_is_escaped_unless_raw_text_is_asked_for(client, penguin, options, expected):
    body = {"instances": [penguin | {"id": "=1+1"}], "keep": ["id"], **options}
    answer = client.post("/predict", json=body, headers={"Accept": "text/csv"})
    assert answer.text.splitlines()[1].startswith(expected)
