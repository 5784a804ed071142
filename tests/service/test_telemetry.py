import random
import re
from contextlib import suppress

import pytest

from giveortake.service.telemetry.logs import trace


def test_the_log_has_the_request_id_and_no_value(server, penguin):
    row = penguin | {"island": "Secret Isle", "bill_depth_mm": "confidential"}
    for rows in (1, 1000):  # On the event loop, and on a thread.
        refused = server.post(
            "/predict", json={"instances": [row] * rows}, headers={"X-Request-Id": f"trace-{rows}"}
        )
        assert "confidential" in refused.json()["detail"]
        line = server.logs("request")[-1]
        assert line["request_id"] == refused.headers["X-Request-Id"] == f"trace-{rows}"
        assert (line["status"], line["model"], line["code"]) == (422, "penguins", refused.json()["code"])
    server.post("/Secret?confidential")
    assert not re.search("Secret|confidential", server.log.read_text())


# Each % is a place for the client's own text. In a token it can only be capitals.
REQUESTS = [
    b'POST /predict?level=% HTTP/1.1|Host: %|Authorization: Bearer %|Content-Length: 9||{"%": [%]}',
    b"% /% HTTP/1.1|Host: x|%: %|Expect: %||",
    b"POST /models/%/predict HTTP/1.1|Host: x|KEY|Content-Type: %|Accept: %|Content-Length: 1||%|%",
    b"POST /predict HTTP/1.1|Host: x|KEY|Content-Type: text/csv|Transfer-Encoding: chunked||6;%|%|%||",
    b"POST /predict HTTP/1.1|Host: x|KEY|Content-Encoding: %|Content-Length: %||%",
    b"POST /predict HTTP/1.1|Host: x|KEY|Content-Type: application/vnd.apache.parquet|"
    b"Content-Length: 14||PAR1%PAR1",
    b'POST /v2/models/penguins/infer HTTP/1.1|Host: x|KEY|Content-Length: 20||{"inputs":["%"]}  ',
    b"GET /health/live HTTP/1.1|Host: x|Transfer-Encoding: %|X-Forwarded-Proto: %|Content-Length: 2||%|",
]


def damaged(request, generator):
    """With up to three bytes dropped, doubled or replaced. Separators are the likeliest to be hit."""
    data = bytearray(request)
    for _ in range(generator.randrange(4)):
        separators = [at for at, byte in enumerate(data) if byte in b": \r\n/"]
        at = generator.choice(separators) if generator.random() < 0.7 else generator.randrange(len(data))
        data[at : at + 1] = generator.choice([b"", data[at : at + 1] * 2, generator.randbytes(1)])
    return data


def test_no_byte_of_a_malformed_request_is_logged(guarded):
    generator, statuses = random.Random(0), set()
    for template in REQUESTS * 40:
        request = template.replace(b"KEY", b"Authorization: Bearer open sesame")
        with guarded.connect() as connection, suppress(ConnectionError):
            connection.sendall(damaged(request.replace(b"|", b"\r\n").replace(b"%", b"QZXQZX"), generator))
            connection.shutdown(1)
            statuses.add(b"".join(iter(lambda: connection.recv(4096), b""))[9:12])
    assert {b"400", b"401", b"404", b"422"} <= statuses and b"500" not in statuses
    assert len(guarded.logs("malformed_request")) > 50
    assert not re.search("qzx|sesam", guarded.log.read_text(), re.IGNORECASE)


def test_an_odd_request_id_is_replaced(server):
    ids = {server.get("/models", headers={"X-Request-Id": '<b>"'}).headers["X-Request-Id"] for _ in range(2)}
    assert len(ids) == 2
    assert all(re.fullmatch("[0-9a-f-]+", each) for each in ids)


def test_a_crash_is_logged_without_its_message():
    with pytest.raises(ValueError) as caught:
        float("confidential")
    assert "confidential" not in str(trace(caught.value))
    assert "test_telemetry.py" in trace(caught.value)["trace"][0]


def test_rows_and_requests_are_counted(server, penguin):
    def counts():
        names = ("rows_total", "unfamiliar_rows_total", "flagged_rows_total")
        rows = [server.metric(f"giveortake_{name}", model="penguins") for name in names]
        return [*rows, server.metric("giveortake_request_seconds_count", route="/predict")]

    before = counts()
    rows = [
        penguin,
        penguin | {"species": "Emperor"},
        penguin | {"island": "Ross"},
        penguin | {"bill_depth_mm": "x"},
    ]
    server.post("/predict", json={"instances": rows, "on_error": "flag"})
    assert [after - first for first, after in zip(before, counts(), strict=True)] == [4, 2, 1, 1]


def test_evaluation_feeds_the_coverage_metrics(guarded, table_bundle, penguin):
    interval = guarded.post("/predict?level=0.8", json={"instances": [penguin]}).json()["predictions"][0]
    truths = [interval["estimate"]] * 30 + [interval["upper"] + 1] * 10
    rows = [penguin | {"body_mass_g": truth} for truth in truths]
    result = guarded.post("/models/penguins/evaluate", json={"instances": rows, "level": 0.8}).json()
    assert (result["rows"], result["covered"], result["model"]["id"]) == (40, 30, table_bundle.id)
    names = ("evaluated", "covered", "promised")
    assert [guarded.metric(f"giveortake_{name}_rows_total", id=table_bundle.id) for name in names] == [
        40,
        30,
        32,
    ]
