"""A request is bounded by what it decodes to and asks for, however few its bytes."""

import gzip
import io
import json

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from giveortake.errors import Refusal
from giveortake.formats.codecs.parquet_footer import declared_size
from giveortake.formats.options import ReadOptions
from giveortake.formats.table import Table
from giveortake.models.table.model import TableModel
from giveortake.service.http import bodies, table_bodies
from giveortake.service.http.queues import QUEUES, Turn, WorkQueues
from giveortake.service.limits.cell_sizes import CELL_BYTES, row_bytes
from giveortake.service.settings import Limits

PARQUET, ARROW = "application/vnd.apache.parquet", "application/vnd.apache.arrow.stream"
JSON = {"Accept": "application/json"}


def repeated(value, rows):
    return pa.DictionaryArray.from_arrays(np.zeros(rows, np.int32), pa.array([value]))


def table_of(row, rows, **more):
    columns = {name: repeated(v, rows) if isinstance(v, str) else np.full(rows, v) for name, v in row.items()}
    return pa.table(columns | more)


def parquet(table, **options):
    pq.write_table(table, body := io.BytesIO(), compression="zstd", store_schema=False, **options)
    return {"data": body.getvalue(), "content_type": PARQUET}


def arrow(table):
    options = pa.ipc.IpcWriteOptions(compression="zstd")
    with pa.ipc.new_stream(body := io.BytesIO(), table.schema, options=options) as writer:
        writer.write_table(table)
    return {"data": body.getvalue(), "content_type": ARROW}


@pytest.fixture
def refusal(client, monkeypatch):
    """Post a request that must be refused with a 413 before the model is asked. Returns the code."""

    def post(path, **request):
        monkeypatch.setattr(TableModel, "predict", lambda *_: pytest.fail("The work began."))
        response = client.post(path, **request)
        assert response.status_code == 413, response.text[:500]
        return response.json["code"]

    return post


@pytest.mark.parametrize("form", [parquet, arrow])
def test_text_that_many_rows_share_counts_for_each(refusal, penguin, form):
    notes = table_of(penguin, 10_000, note=repeated("n" * 20_000, 10_000))
    assert refusal("/predict?keep=note", **form(notes), headers=JSON) == "answer_too_large"
    islands = table_of(penguin | {"island": "i" * 200_000}, 10_000)
    assert refusal("/predict", **form(islands)) == "body_too_large"


def test_a_long_list_is_refused_unread_and_skipped_if_unused(client, refusal, penguin, monkeypatch):
    size = 30_000_000
    request = parquet(table_of(penguin, 1, tags=pa.ListArray.from_arrays([0, size], np.zeros(size, np.int8))))
    answer = client.post("/predict", **request, headers=JSON).json
    assert [(notice["code"], notice["column"]) for notice in answer["warnings"]] == [("extra_column", "tags")]
    monkeypatch.setattr(table_bodies, "read_batches", None)
    assert refusal("/predict?keep=tags", **request) == "body_too_large"


@pytest.mark.parametrize("form", [parquet, arrow])
def test_too_many_rows_are_refused_unread(refusal, penguin, form, monkeypatch):
    monkeypatch.setattr(table_bodies, "read_batches", None)
    assert refusal("/predict", **form(table_of(penguin, 100_001)), headers=JSON) == "too_many_rows"


def test_leaving_columns_unread_changes_no_message(client, penguin):
    misspelt = {name.replace("island", "iland"): value for name, value in penguin.items()}
    for row in (penguin | {"Extra": 1, "note": "n"}, misspelt | {"note": "n"}):
        plain = client.post("/predict", json={"columns": {name: [value] for name, value in row.items()}}).json
        answer = client.post("/predict", **parquet(table_of(row, 1)), headers=JSON).json
        assert answer | {"request_id": 0} == plain | {"request_id": 0}


def test_long_text_is_answered_in_parts_and_in_order(client, penguin, monkeypatch):
    monkeypatch.setattr(table_bodies, "BATCH_BYTES", 10_000)
    notes = [f"{row}" * (row % 7 * 300 + 1) for row in range(100)]
    response = client.post("/predict?keep=note", **parquet(table_of(penguin, 100, note=notes)))
    assert pl.read_parquet(response.data)["note"].to_list() == notes


def test_a_body_that_expands_as_no_table_does_is_refused(refusal, monkeypatch):
    monkeypatch.setattr(bodies, "FREE_EXPANSION_BYTES", 2**20)
    headers = {"Content-Type": "text/csv", "Content-Encoding": "gzip"}
    assert refusal("/predict", data=gzip.compress(b"a\n" * 2**21), headers=headers) == "body_too_large"


def test_blank_lines_count_towards_a_limit(make_app):
    client = make_app(limits=Limits(max_rows=100)).test_client()
    response = client.post("/predict", data=b"a,b\n1,2" + b"\n" * 301, content_type="text/csv")
    assert (response.status_code, response.json["code"]) == (413, "too_many_rows")


def test_records_that_share_few_keys_are_refused(client):
    records = [{f"{(row + key) % 300}": 0 for key in range(4)} for row in range(20_000)]
    assert client.post("/predict", data=json.dumps({"instances": records})).json["code"] == "too_many_columns"


def test_a_row_counts_its_text_at_any_depth():
    columns = {
        "number": pl.Series([1.5, None]),
        "text": pl.Series(["é" * 5, None]),
        "label": pl.Series(["abc", "de"], dtype=pl.Categorical),
        "bytes": pl.Series([b"1234", b""]),
        "list": pl.Series([[["xy"], ["z"]], []]),
        "struct": pl.Series([{"k": "vvv", "n": 1}, {"k": None, "n": 2}]),
    }
    sizes = {name: (row_bytes(Table(columns), [name]) - CELL_BYTES).tolist() for name in columns}
    names = 2 * (1 + CELL_BYTES)
    assert sizes == {
        "number": [0, 0],
        "text": [10, 0],
        "label": [3, 2],
        "bytes": [4, 0],
        "list": [3 + 4 * CELL_BYTES, 0],
        "struct": [3 + names, names],
    }


def test_the_footer_reads_as_pyarrow_reads_it():
    generator = np.random.default_rng(0)
    texts = [generator.bytes(40).hex() for _ in range(1000)]
    table = pa.table({"text": texts, "nested": [{"a": [text], "b": text} for text in texts], "skip": texts})
    data = parquet(table, row_group_size=30)["data"]
    footer = pq.read_metadata(io.BytesIO(data))
    chunks = [footer.row_group(g).column(c) for g in range(footer.num_row_groups) for c in range(3)]
    size = declared_size(io.BytesIO(data), ReadOptions(columns=lambda _: ["text", "nested"]))
    assert (size.rows, size.decoded_bytes) == (1000, sum(chunk.total_uncompressed_size for chunk in chunks))


def test_a_damaged_footer_is_read_or_refused():
    generator = np.random.default_rng(0)
    data = parquet(pa.table({"a": [1, 2], "b": [["x"], []]}))["data"]
    refused = 0
    for _ in range(500):
        damaged = bytearray(data)
        damaged[-generator.integers(1, 400)] = generator.integers(256)
        try:
            declared_size(io.BytesIO(damaged), ReadOptions())
        except Refusal:
            refused += 1
    assert 50 < refused < 500


def test_a_job_starts_again_in_the_queue_for_its_work():
    turn, capacities = Turn(WorkQueues()), []

    def job():
        capacities.append(turn.capacity)
        turn.leave_loop()
        turn.require(10**9)
        return "done"

    assert turn.run(job, work=1, may_use_loop=True) == "done"
    assert capacities[1:] == [QUEUES[0][0], QUEUES[-1][0]]


def test_the_charset_of_a_body_is_followed(client, penguin):
    text = ",".join(penguin) + ",name\n" + ",".join(map(str, penguin.values())) + ",Да\n"

    def post(charset):
        body = text.encode("windows-1251")
        return client.post("/predict?keep=name", data=body, content_type=f"text/csv; charset={charset}")

    assert post("windows-1251").text.splitlines()[1].startswith("Да,")
    assert post("zlib").status_code == 415


def test_json_lines_are_answered_under_sagemakers_name(client, penguin):
    body, media_type = f"{json.dumps(penguin)}\n" * 3, "application/jsonlines"
    response = client.post("/invocations", data=body, content_type=media_type, headers={"Accept": media_type})
    assert response.content_type == media_type
    assert len({json.loads(line)["estimate"] for line in response.text.splitlines(keepends=False)}) == 1


def test_no_message_names_a_flag(client, penguin):
    bad_row = client.post("/predict", json={"instances": [penguin | {"bill_depth_mm": "deep"}]})
    assert bad_row.json["detail"].endswith('pass on_error="flag".')
    assert "--" not in client.post("/forecast", json={"horizon": 999}).json["detail"]


@pytest.mark.parametrize("route", ["predict", "evaluate", "compare?candidate=penguins"])
def test_a_guessed_encoding_draws_advice_that_a_request_can_follow(client, penguin, route):
    row = penguin | {"body_mass_g": 4000, "note": "Größe und Übergewicht für Männchen"}
    body = (",".join(row) + f"\n{','.join(map(str, row.values()))}" * 3).encode("windows-1252")
    answer = client.post(
        f"/models/penguins/{route}",
        data=body,
        content_type="text/csv",
        headers={"Accept": "application/json"},
    )
    messages = {each["code"]: each["message"] for each in answer.json["warnings"]}
    assert messages["guessed_encoding"].endswith("pass a charset in Content-Type.")
