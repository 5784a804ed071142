import re
from html.parser import HTMLParser

import numpy as np
import pytest

from giveortake.formats.table import Table
from giveortake.models.evaluation.evaluate import evaluate_rows
from giveortake.training.report import forecast
from giveortake.training.report.importance import influences
from giveortake.training.report.table import write_evaluation_report, write_training_report
from giveortake.training.report.values import Values, traits
from tests.sales import SHOPS, fit, fit_walks, forecaster, sales, trained, walks

HOSTILE = "<script>alert(1)</script>$\\frac{{7*7}}$"


class Page(HTMLParser):
    """The tags, the addresses, and the text of each section. Findings stand under "verdict"."""

    def __init__(self, path):
        super().__init__()
        self.tags, self.addresses, self.text, self.section = set(), set(), {}, "head"
        self.feed(path.read_text(encoding="utf-8"))
        self.text = {name: re.sub(r"\s+", " ", text) for name, text in self.text.items()}

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.addresses |= {value for name, value in attributes if name.endswith(("href", "src"))}
        if tag == "section":
            self.section = dict(attributes)["id"]

    def handle_data(self, data):
        self.text[self.section] = self.text.get(self.section, "") + data


@pytest.fixture
def report(tmp_path):
    def write(table, bundle=None, **settings):
        path = tmp_path / "report.html"
        if bundle:
            write_evaluation_report(path, bundle, evaluate_rows(bundle, table))
        else:
            write_training_report(path, fit(table, **settings), table)
        assert path.stat().st_size < 2_000_000
        return Page(path)

    return write


def test_a_healthy_model_gets_its_own_figures_and_no_findings(report):
    page, bundle = report(sales(3000, seed=0)), trained().bundle
    coverage = bundle.evaluation["methods"][bundle.model.recommended]["coverage"]
    assert page.text["verdict"].strip().startswith(f"Asked for 90%, covered {coverage:.1%} (")
    assert "weak" not in page.text["verdict"] and "leak" not in page.text["verdict"]
    assert all(name in page.text["methods"] for name in bundle.model.methods)
    assert all(name.replace("_", " ") in page.text["choices"] for name in bundle.describe()["committee"])
    assert "svg" in page.tags and all(address.startswith(("#", "data:")) for address in page.addresses)


def test_the_slice_that_drifted_is_named_first(report):
    drifted = sales(4000, 1, noise=lambda columns: np.where(np.array(columns["region"]) == "west", 3, 1))
    text = report(drifted, trained().bundle).text["verdict"]
    assert "Coverage is lost" in text and re.search(r"weak\. Coverage is \d+% where region is west", text)
    assert "north" not in text


def test_a_leak_is_called_out(report):
    table = sales(800, seed=0)
    table.columns["tax"] = 0.2 * table.columns["sales"] + np.random.default_rng(1).normal(size=800) * 0.1
    assert 'train with --ignore "tax"' in report(table).text["verdict"]


def test_influence_is_in_the_targets_units():
    model = trained().bundle.model
    found = influences(model, model.schema.encode(sales(1000, 1)).matrix, 0.9)
    assert [each.column for each in found] == ["size", "region", "luck"]
    # Two draws from a uniform range differ by a third of it, and two of four regions by 1.25.
    assert [each.estimate for each in found] == pytest.approx([5 * 10 / 3, 8 * 1.25, 0], abs=1.2)


def test_the_columns_that_matter_are_found_in_a_wide_table(report):
    table, rng = sales(500, seed=0), np.random.default_rng(1)
    table.columns |= {f"a{at}": rng.normal(size=500) for at in range(150)}
    assert re.search(r"of 153\..*by size[\d. ]+region", report(table).text["features"])


def test_names_and_categories_stay_text(report):
    columns = sales(400, seed=0).columns
    regions = [HOSTILE if region == "west" else region for region in columns.pop("region")]
    page = report(Table(columns | {"<script>": regions, "<img src=x>": columns["size"] ** 2}))
    assert not page.tags & {"script", "img"}
    assert HOSTILE in page.text["slices"] and "<img src=x>" in page.text["features"]


def test_the_users_own_model_has_no_committee_and_no_variance_method(report):
    page = report(sales(400, seed=0), prediction="mean", clusters=3)
    assert (
        "variance method needs an ensemble" in page.text["methods"] and "networks" not in page.text["methods"]
    )
    assert "There is no committee" in page.text["choices"] and "You asked for 3" in page.text["choices"]


def test_a_tiny_constant_target_and_a_single_row_still_get_a_report(report):
    table = sales(14, seed=0)
    table.columns["sales"][:] = 7
    assert "typically give or take 0." in report(table).text["verdict"]
    assert "too few rows to tell" in report(sales(1, seed=1), trained().bundle).text["verdict"]


def test_a_forecasters_report_draws_fans_and_steps_and_keeps_names_as_text(tmp_path):
    forecast.write_training_report(tmp_path / "report.html", forecaster())
    page = Page(tmp_path / "report.html")
    assert f"covered {forecaster().bundle.evaluation['coverage']:.1%}" in page.text["verdict"]
    assert "The forecast" in page.text["fans"] and "50%" in page.text["fans"] and "MASE" in page.text["steps"]
    assert "script" not in page.tags


def test_the_series_that_broke_is_named_and_drawn(tmp_path):
    later, bundle = walks(later=60), forecaster().bundle
    later.columns["sales"][:60] += np.arange(60) ** 3
    forecast.write_evaluation_report(tmp_path / "report.html", bundle, evaluate_rows(bundle, later))
    page = Page(tmp_path / "report.html")
    assert f"where shop is {SHOPS[0]}" in page.text["verdict"] and "script" not in page.tags
    assert f"{SHOPS[0]} among the least covered" in page.text["fans"]


def test_a_forecaster_with_no_backtest_claims_no_coverage(tmp_path):
    table = walks(shops=("A",)).take(np.arange(9))
    table.columns["sales"][:] = 3
    forecast.write_training_report(tmp_path / "report.html", fit_walks(table))
    assert "have not been tested" in Page(tmp_path / "report.html").text["verdict"]


def test_a_cluster_is_described_by_what_sets_it_apart():
    year, other = np.repeat([1990.0, 2020.0], 50) + np.tile(np.arange(5), 20), np.tile([0.0, 1.0], 50)
    candidates = [Values("other", other, source="other"), Values("year", year, source="year")]
    assert traits(candidates, np.arange(50, 100)) == [("year", "2020 to 2024")]


def test_slices_hold_every_row_and_name_their_own_range():
    values = np.append(np.arange(1.0, 101), np.nan)
    codes, labels = Values("x", values).cut()
    assert labels == ["1 to 20", "21 to 40", "41 to 60", "61 to 80", "81 to 100", "(missing)"]
    assert np.bincount(codes).tolist() == [20] * 5 + [1]
