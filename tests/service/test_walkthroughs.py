"""Each walk-through runs as written, on a free port, and shows what its page says."""

import json
import os
import re
import shlex
import subprocess
from pathlib import Path

import polars as pl
import pytest

PAGES = Path(__file__).parents[2] / "docs" / "walkthroughs"


@pytest.fixture
def follow(serve, executable, tmp_path):
    """follow(name) runs the page's blocks in order, and gives the folder that they worked in."""
    environment = os.environ | {"PATH": f"{executable.parent}:{os.environ['PATH']}", "no_proxy": "*"}

    def run(name):
        folder, address = tmp_path, ""
        for language, block in re.findall(
            r"```(\w+)\n(.*?)```", (PAGES / f"{name}.md").read_text(), re.DOTALL
        ):
            if block.startswith("giveortake serve"):
                address = serve(*shlex.split(block)[2:], cwd=folder).url.removeprefix("http://")
                continue
            block = block.replace("127.0.0.1:8000", address).replace("curl ", "curl -sS --fail-with-body ")
            command = {"sh": ["bash", "-ec"], "python": ["python", "-c"]}[language]
            done = subprocess.run(
                [*command, block], cwd=folder, env=environment, capture_output=True, text=True
            )
            assert done.returncode == 0, block + done.stdout + done.stderr
            folder = tmp_path / name
        return folder

    return run


def test_the_delivery_estimate_loses_coverage_and_corrects_itself(follow):
    folder = follow("delivery")
    coverage, corrected = (json.loads((folder / f"{n}.json").read_text()) for n in ("coverage", "corrected"))
    assert coverage["lost"] and coverage["rows"] == len(pl.read_csv(folder / "orders.csv"))
    assert corrected["correction"]["shift"] > 0
    assert pl.read_csv(folder / "scored.csv")["why_km"].std() > 1


def test_the_demand_forecast_moves_on_a_week_with_the_actuals(follow):
    folder = follow("demand")
    first, second = (json.loads((folder / f"{n}.json").read_text())["forecasts"] for n in ("first", "second"))
    assert second[0]["week"] == first[1]["week"]
    assert json.loads((folder / "coverage.json").read_text())["rows"] == 12
    stock = pl.read_csv(folder / "stock.csv").filter(step=6)
    assert len(stock) == 12 and (stock["total_quantile_0.95"] > stock["total_estimate"]).all()


def test_your_own_model_keeps_its_predictions_and_is_monitored(follow):
    folder = follow("own-model")
    own, promised = (pl.read_csv(folder / f"{name}.csv") for name in ("predicted", "promised"))
    assert promised["estimate"].to_list() == pytest.approx(own["prediction"].to_list(), rel=1e-5)
    coverage = json.loads((folder / "coverage.json").read_text())
    assert coverage["lost"] and coverage["bias"] < 0
