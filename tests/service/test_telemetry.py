import re
from pathlib import Path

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


def test_evaluation_feeds_every_metric_that_the_alerts_read(guarded, table_bundle, penguin):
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
    rules = (Path(__file__).parents[2] / "deploy/alerts.yaml").read_text()
    exposed = set(re.findall(r"^giveortake_\w+", guarded.get("/metrics").text, re.MULTILINE))
    assert set(re.findall(r"giveortake_\w+", rules)) <= exposed
