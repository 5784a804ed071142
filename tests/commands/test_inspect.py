import json
import re
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner

from giveortake.commands.main import main
from giveortake.formats import read_table
from giveortake.models.bundle.file import save
from giveortake.models.query import Query


def inspect(*arguments):
    result = CliRunner().invoke(main, ["inspect", *map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == 0, result.stderr
    return result.stdout


@pytest.mark.parametrize("kind", ["table", "forecast"])
def test_json_is_strict_and_names_the_bundle(request, kind):
    described = json.loads(
        inspect(request.getfixturevalue(f"{kind}_bundle_path"), "--json"), parse_constant=pytest.fail
    )
    assert (described["kind"], described["id"]) == (kind, request.getfixturevalue(f"{kind}_bundle").id)
    assert described["settings"]["seed"] == 0


def test_a_table_shows_its_schema_settings_and_methods(table_bundle_path):
    shown = inspect(table_bundle_path)
    assert re.search(r"species +category +Adelie, Chinstrap, Gentoo", shown)
    assert 'target "body_mass_g"' in shown
    assert re.search(r"Method +Bias +Slack +Mean half-width +Variance scale", shown)
    assert re.search(r"^adaptive.*% \(", shown, re.MULTILINE)


def test_the_clusters_half_widths_are_those_that_rows_get(table_bundle, table_bundle_path, penguins_csv):
    lines = inspect(table_bundle_path).partition("their centres:\n")[2].splitlines()[1:]
    _, sizes, _, _, half_widths = np.array([line.replace(",", "").split()[:5] for line in lines], float).T
    answer = table_bundle.model.predict(read_table(penguins_csv), Query()).columns
    shown, served = half_widths[answer["cluster"]], answer["cluster_upper"] - answer["estimate"]
    # Few training rows lacked the sex, so not knowing it widens the interval.
    known = pl.read_csv(penguins_csv, null_values="NA")["sex"].is_not_null().to_numpy()
    np.testing.assert_allclose(shown[known], served[known], 1e-3)
    assert (served[~known] > shown[~known]).all()
    assert sizes.sum() == 342


def test_a_bundles_text_cannot_steer_the_terminal(table_bundle, tmp_path):
    save(replace(table_bundle, parent="\x1b[2J"), tmp_path / "model.joblib")
    assert r"recalibrated from \x1b[2J" in inspect(tmp_path / "model.joblib")
