"""Deploy, drift, notice, recalibrate and recover, with the real commands and a real server."""

import json

import pytest

from tests.sales import sales, write_csv


def test_lost_coverage_is_noticed_and_mended_while_serving(giveortake, serve, tmp_path):
    def rows(name, count, seed, noise):
        return write_csv(sales(count, seed, noise), tmp_path / f"{name}.csv")

    def send(path):
        reply = server.post(
            "/models/shop/evaluate", data=path.read_bytes(), headers={"Content-Type": "text/csv"}
        )
        assert reply.status_code == 200, reply.text
        return reply.json()

    def counted(id):
        """Covered rows as a share of those evaluated, as Prometheus sees it."""
        covered, rows = (server.metric(f"giveortake_{n}_rows_total", id=id) for n in ("covered", "evaluated"))
        return covered / rows

    bundle, report = tmp_path / "served" / "shop.joblib", tmp_path / "report.html"
    bundle.parent.mkdir()
    options = ["--target", "sales", "--ignore", "mean", "--effort", "fast", "--jobs", 1]
    giveortake("train", rows("past", 4000, 0, 1), *options, "-o", bundle, "--report", report)
    assert "training report" in report.read_text(encoding="utf-8")
    server = serve(bundle.parent, env={"GIVEORTAKE_API_KEY": "secret"})

    healthy = send(rows("calm", 3000, 1, 1))
    old = healthy["model"]["id"]
    assert not healthy["lost"] and counted(old) == healthy["coverage"]

    noisy = rows("noisy", 5000, 2, 2)
    lost = send(noisy)
    assert lost["lost"] and counted(old) < 0.8
    gate = giveortake("evaluate", bundle, noisy, "--json", "--report", report, status=3)
    assert json.loads(gate.stdout) == lost
    assert "Coverage is lost." in report.read_text(encoding="utf-8")

    giveortake("recalibrate", bundle, noisy, "-o", bundle)
    server.until(lambda: server.get("/models/shop").json()["parent"] == old)

    later = rows("later", 10_000, 3, 2)
    mended = send(later)
    assert not mended["lost"] and mended["model"]["id"] != old
    assert counted(mended["model"]["id"]) == pytest.approx(0.9, abs=0.02)
    assert mended["verdict"] in giveortake("evaluate", bundle, later).stdout
