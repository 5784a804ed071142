"""What Prometheus sees of a server with a store."""

import re
from pathlib import Path

import polars as pl
import pytest


def test_outcomes_feed_every_metric_that_the_alerts_read_once(serve, models, sqlite, orders):
    server, rows = serve(models / "sales.joblib", "--store", sqlite), orders(400, noise=2)
    body = {"id": "order", "columns": rows.to_dict(as_series=False)}
    served = pl.DataFrame(server.post("/predict", json=body).json()["columns"])
    for _ in range(2):
        server.post("/models/sales/outcomes", json=body)
    server.post("/models/sales/evaluate", json={"columns": body["columns"]})

    covered = rows["sales"].is_between(served["lower"], served["upper"]).sum()
    counts = [server.metric(f"giveortake_{name}_rows_total") for name in ("evaluated", "covered", "promised")]
    assert counts == pytest.approx([400, covered, 360])
    assert server.metric("giveortake_outcomes_total", result="repeated") == 400
    rules = (Path(__file__).parents[3] / "deploy/alerts.yaml").read_text()
    exposed = re.findall(r"^giveortake_\w+", server.get("/metrics").text, re.MULTILINE)
    assert set(re.findall(r"giveortake_\w+", rules)) <= set(exposed)
