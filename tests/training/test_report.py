import re
from html.parser import HTMLParser

import numpy as np
import pytest

import giveortake as got
from giveortake.formats.table import Table
from giveortake.models.bundle.file import save
from giveortake.models.evaluation.evaluate import evaluate_rows
from giveortake.models.evaluation.outcomes import Outcomes
from giveortake.models.query import Query
from giveortake.training.report import forecast, table_charts
from giveortake.training.report.effects import effect_of
from giveortake.training.report.importance import influences
from giveortake.training.report.slices import Cut, Slicer
from giveortake.training.report.table import write_evaluation_report, write_training_report
from giveortake.training.report.values import Values, traits
from giveortake.training.report.weak_spots import flag_weak
from tests.sales import (
    REGIONS,
    SHOPS,
    by_team,
    fit,
    fit_walks,
    forecaster,
    sales,
    team_sales,
    trained,
    walks,
    write_csv,
)

HOSTILE = "<script>alert(1)</script>$\\frac{{7*7}}$"


class Page(HTMLParser):
    """The tags, the addresses, and the text of each section and of each row that is linked to."""

    def __init__(self, path):
        super().__init__()
        self.tags, self.addresses, self.text, self.section = set(), set(), {}, "head"
        self.row = None
        self.feed(path.read_text(encoding="utf-8"))
        self.text = {name: re.sub(r"\s+", " ", text) for name, text in self.text.items()}

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.addresses |= {value for name, value in attributes if name.endswith(("href", "src"))}
        if tag == "section":
            self.section = dict(attributes)["id"]
        if tag == "tbody":
            self.row = dict(attributes).get("id")

    def handle_endtag(self, tag):
        if tag == "tbody":
            self.row = None
        if tag in ("td", "th"):
            self.handle_data(" ")

    def handle_data(self, data):
        for name in filter(None, (self.section, self.row)):
            self.text[name] = self.text.get(name, "") + data


@pytest.fixture
def report(tmp_path):
    def write(table, bundle=None, by=(), **settings):
        path = tmp_path / "report.html"
        if bundle:
            write_evaluation_report(path, bundle, evaluate_rows(bundle, table, by=by))
        else:
            write_training_report(path, fit(table, **settings), table)
        assert path.stat().st_size < 2_000_000
        page = Page(path)
        assert {address[1:] for address in page.addresses if address.startswith("#weak")} <= page.text.keys()
        return page

    return write


def test_a_healthy_model_gets_its_own_figures_and_no_findings(report):
    page, bundle = report(sales(3000, seed=0)), trained().bundle
    coverage = bundle.evaluation["methods"][bundle.model.recommended]["coverage"]
    assert page.text["verdict"].strip().startswith(f"Asked for 90%, covered {coverage:.1%} (")
    assert "No part of the data does worse" in page.text["weak"] and "leak" not in page.text["verdict"]
    assert all(name in page.text["methods"] for name in bundle.model.methods)
    assert all(name.replace("_", " ") in page.text["choices"] for name in bundle.describe()["committee"])
    assert "svg" in page.tags and all(address.startswith(("#", "data:")) for address in page.addresses)


def test_the_slice_that_drifted_is_named_first(report):
    drifted = sales(4000, 1, noise=lambda columns: np.where(np.array(columns["region"]) == "west", 3, 1))
    text = report(drifted, trained().bundle).text
    assert "Coverage is lost" in text["verdict"] and "north" not in text["weak"]
    assert re.search(r"is weak Where region is west\. Only \d+% of true values", text["weak"])
    assert "west falls short" in text["weak-1"]


def test_a_weak_cluster_is_described_and_its_link_leads_to_its_row(report):
    bundle, table = trained().bundle, sales(4000, 1)
    inside = bundle.model.predict(table, Query()).columns["cluster"] == 1
    table.columns["sales"] += 3 * inside * (table.columns["sales"] - table.columns["mean"])
    text = report(table, bundle).text
    note = re.search(r"In cluster 1 \((.*?)\)\. Only", text["weak"])[1]
    (row,) = (each for name, each in text.items() if name.startswith("weak-") and note in each)
    assert row.strip().startswith("1 lost") and "estimate: " in note


def test_a_segment_that_was_asked_for_shows_its_bias_though_it_is_no_feature(report):
    table = sales(3000, 1)
    table.columns["clerk"] = ["Ann", "Bo", "Cy"] * 1000
    table.columns["sales"][::3] /= 0.9
    text = report(table, trained().bundle, by=["clerk"]).text
    assert re.search(r"Where clerk is Ann\. .*the estimates were 10% too low \(1,000 rows\)", text["weak"])
    assert re.search(r"Ann falls short too low 1,000 .* -10% Bo 1,000 .* 0% Cy", text["segments"])
    assert "4% too low" in text["summary"] or "3% too low" in text["summary"]
    assert "Train again" in text["verdict"]


def test_a_forecasters_report_shows_the_segments_that_were_asked_for(tmp_path):
    bundle, later, path = forecaster().bundle, walks(later=6), tmp_path / "report.html"
    later.columns["half"] = np.where(later.columns["week"] < 83, "early", "late").tolist()
    forecast.write_evaluation_report(path, bundle, evaluate_rows(bundle, later, by=["half"]))
    assert re.search(r"early 72 .* late 144 ", " ".join(Page(path).text["segments"].split()))


def test_training_shows_the_segments_that_it_calibrated_by(report):
    table = team_sales(1500, 0)
    table.columns["team"][:100] = [None] * 100
    text = report(table, ignore=("team",), calibrate_by="Team").text
    assert re.search(r"team .* calm .* tiny .* usual .* wild .* \(missing\) 100", text["segments"])


def test_coverage_by_level_is_that_of_each_segments_own_bounds(report, monkeypatch):
    bundle, table, drawn, curves = by_team().bundle, team_sales(2000, 1), [], table_charts.Curves
    wild = table.take(np.flatnonzero(np.array(table.columns["team"]) == "wild"))
    monkeypatch.setattr(table_charts, "Curves", lambda *parts: drawn.append(parts[0]) or curves(*parts))
    report(wild, bundle)
    assert drawn[0][bundle.model.recommended][0.9] == evaluate_rows(bundle, wild).result.coverage > 0.8


def test_a_columns_effect_has_the_widths_that_its_segments_are_served():
    model, table = fit(team_sales(600, 0), calibrate_by="team").bundle.model, team_sales(200, 1)
    features = model.schema.encode(table).matrix
    for step in effect_of(model, features, *Values.of_columns(model.schema, features, ["team"]), 0.9).steps:
        served = model.predict(Table(table.columns | {"team": [step.label] * 200}), Query()).columns
        assert step.width == pytest.approx(np.mean(served["upper"] - served["lower"]))


def test_a_bias_is_in_the_targets_units_where_the_true_values_cancel(report):
    table = sales(1000, 1)
    table.columns["sales"] *= np.resize([1, -1], 1000)
    page = report(table, trained().bundle, by=["region"])
    error = np.mean(table.columns["mean"] - table.columns["sales"])
    shown = re.search(r"add up\? ([\d.]+) too high on average", page.text["summary"])[1]
    assert float(shown) == pytest.approx(error, abs=0.5)
    assert re.search(r"east .*? \+\d+ each north", page.text["segments"])


@pytest.mark.parametrize(("trainer", "later"), [(trained, sales(60, 1)), (forecaster, walks(later=2))])
def test_an_evaluation_names_its_file(tmp_path, trainer, later):
    save(trainer().bundle, tmp_path / "model.joblib")
    write_csv(later, tmp_path / "march.csv")
    got.load(tmp_path / "model.joblib").evaluate(tmp_path / "march.csv", report=tmp_path / "report.html")
    assert "with march.csv" in Page(tmp_path / "report.html").text["head"]


@pytest.mark.parametrize("zeros", [0.0, 0.97])
def test_sound_estimates_seldom_draw_a_flag_and_a_biased_slice_does(zeros):
    def flags(seed, factor):
        rng, codes = np.random.default_rng(seed), np.arange(40_000) % 20
        # Both factors have a mean of 1.
        truth = rng.lognormal(-0.5, 1, 40_000) * (rng.random(40_000) >= zeros) / (1 - zeros)
        ends = np.quantile(truth, [0.01, 0.99])[:, None] * np.ones(40_000)
        outcomes = Outcomes(truth * np.where(codes == 7, factor, 1), np.ones(40_000), *ends)
        cut = Cut("code", Slicer(outcomes, 0.9, 1.0, 1.0).slices(codes, list(map(str, range(20)))))
        flag_weak([cut])
        return {each.label: each.flags for each in cut.flagged}

    # At the promised 2.5%, more than 7 of 100 has a chance of 0.4%.
    assert sum(bool(flags(seed, 1)) for seed in range(100)) <= 7
    assert "too low" in flags(0, 20)["7"]


def test_a_columns_effect_on_the_estimate_and_the_width_is_the_true_one():
    model = trained().bundle.model
    features = model.schema.encode(sales(2000, 1)).matrix
    size, region = Values.of_columns(model.schema, features, ["size", "region"])
    first, *_, last = effect_of(model, features, size, 0.9).steps
    # The outer eighths of 0 to 10 are 8.75 apart. Each unit adds 5, and 0.2 to the noise, which starts at 1.
    assert last.estimate - first.estimate == pytest.approx(5 * 8.75, rel=0.05)
    assert last.width / first.width == pytest.approx(2.875 / 1.125, rel=0.25)
    steps = effect_of(model, features, region, 0.9).steps
    assert [step.label for step in steps] == REGIONS.tolist()
    assert np.diff([step.estimate for step in steps]) == pytest.approx([8] * 3, abs=0.8)


def test_thirty_rows_do_not_show_that_the_intervals_hold(report):
    text = report(sales(30, seed=0)).text
    assert "The intervals hold." not in text["verdict"] and "only a gross fault would show" in text["weak"]


def test_long_names_that_differ_in_the_middle_stay_different(report):
    columns = sales(400, seed=0).columns
    names = [f"average_monthly_spending_on_{what}_over_the_last_three_years" for what in ("food", "fuel")]
    page = report(Table({names[0]: columns.pop("size"), names[1]: columns.pop("region")} | columns))
    assert all(name in page.text[section] for name in names for section in ("features", "effects", "slices"))


def test_a_leak_is_called_out(report):
    table = sales(800, seed=0)
    table.columns["tax"] = 0.2 * table.columns["sales"] + np.random.default_rng(1).normal(size=800) * 0.1
    assert '"tax" nearly gives the answer alone' in report(table).text["verdict"]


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
    assert "The forecast" in page.text["fans"] and "50%" in page.text["fans"]
    assert "Mean error, in sales" in page.text["steps"] and "Steps ahead" in page.text["steps"]
    assert "script" not in page.tags


def test_a_forecast_is_drawn_without_the_future_of_a_past_driver(tmp_path):
    table = walks(shops=("A", "B"))
    table.columns["visits"] = np.random.default_rng(0).normal(size=len(table))
    forecast.write_training_report(tmp_path / "report.html", fit_walks(table, past=("visits",)))
    assert "The forecast" in (tmp_path / "report.html").read_text()


def test_a_forecasters_report_says_by_how_much_it_beats_the_naive_forecast(tmp_path):
    table = walks()
    table.columns["sales"] = 500 + np.random.default_rng(0).normal(size=len(table))
    forecast.write_training_report(tmp_path / "report.html", fit_walks(table))
    gain = re.search(r"(\d+)% less than the naive forecast", Page(tmp_path / "report.html").text["summary"])[
        1
    ]
    # On pure noise, the last value errs by the root of 2 times as much as the mean does.
    assert int(gain) / 100 == pytest.approx(1 - 0.5**0.5, abs=0.06)


def test_the_series_that_broke_is_named_and_drawn(tmp_path):
    later, bundle = walks(later=60), forecaster().bundle
    later.columns["sales"][:60] += np.arange(60) ** 3
    forecast.write_evaluation_report(tmp_path / "report.html", bundle, evaluate_rows(bundle, later))
    page = Page(tmp_path / "report.html")
    assert f"Where shop is {SHOPS[0]}" in page.text["weak"] and "script" not in page.tags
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


def test_a_yes_or_no_number_describes_a_cluster_by_its_usual_value():
    holiday = np.append(np.arange(100) % 5 > 0, np.zeros(900)).astype(float)
    assert traits([Values("holiday", holiday)], np.arange(100)) == [("holiday", "1 for 80%")]
    assert traits([Values("holiday", holiday)], np.arange(1000)) == []


def test_slices_hold_every_row_and_name_their_own_range():
    values = np.append(np.arange(1.0, 101), np.nan)
    codes, labels = Values("x", values).cut()
    assert labels == ["1 to 20", "21 to 40", "41 to 60", "61 to 80", "81 to 100", "(missing)"]
    assert np.bincount(codes).tolist() == [20] * 5 + [1]
