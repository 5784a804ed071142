import numpy as np
import pytest

from giveortake.errors import Refusal
from giveortake.formats.table import Table
from giveortake.models.bundle.file import from_bytes, to_bytes
from giveortake.models.conformal.mixing import mix
from giveortake.models.evaluation.evaluate import evaluate
from giveortake.models.query import Query
from tests.sales import by_team, fit, sales, team_sales


def test_the_level_holds_in_each_segment_though_it_is_no_feature():
    bundle, later = by_team().bundle, team_sales(30_000, 1)
    held_out = {each["value"]: each["rows"] for each in bundle.evaluation["segments"]}
    result = evaluate(bundle, later, by=["team"])
    large = [each for each in result.segments if held_out[each.value] >= 200]
    assert [each.value for each in large] == ["calm", "usual", "wild"]
    for each in large:
        assert abs(each.coverage - 0.9) < 3 * np.sqrt(0.09 / held_out[each.value] + 0.09 / each.rows)
    del later.columns["team"]
    without = evaluate(bundle, later)
    assert "no_segment" in [notice.code for notice in without.warnings]
    assert result.interval_score < 0.9 * without.interval_score


def test_quantiles_and_chances_hold_in_each_segment():
    later = team_sales(20_000, 2)
    answer = by_team().bundle.model.predict(later, Query(quantiles=(0.9,), thresholds=(90.0,))).columns
    truth, wild = later.columns["sales"], np.array(later.columns["team"]) == "wild"
    assert np.mean((truth <= answer["quantile_0.9"])[wild]) == pytest.approx(0.9, abs=0.04)
    unlikely = wild & (answer["above_90"] < 0.2)
    assert np.mean(truth[unlikely] > 90) == pytest.approx(answer["above_90"][unlikely].mean(), abs=0.015)


def test_segments_that_are_alike_cost_next_to_nothing():
    def rows(count, seed):
        return Table(sales(count, seed).columns | {"team": np.arange(count) % 60})

    bundle, later = fit(rows(3000, 0), ignore=("team",), calibrate_by="team").bundle, rows(20_000, 1)
    assert evaluate(bundle, later).interval_score < 1.02 * evaluate(bundle, sales(20_000, 1)).interval_score


def test_a_row_has_the_same_answer_alone_in_a_batch_and_after_saving():
    model, rows = from_bytes(to_bytes(by_team().bundle)).model, team_sales(5000, 3)
    together = by_team().bundle.model.predict(rows, Query()).columns["upper"]
    for row in (0, 1, 2, 4500):
        assert model.predict(rows.take(np.array([row])), Query()).columns["upper"][0] == together[row]


def test_an_unseen_value_gets_the_bounds_of_all_rows():
    model, rows = by_team().bundle.model, sales(5, 1)
    unseen = model.predict(Table(rows.columns | {"team": ["new"] * 5}), Query())
    assert np.array_equal(unseen.columns["upper"], model.predict(rows, Query()).columns["upper"])


@pytest.mark.parametrize("column", ["region", "size"])
def test_the_shares_of_the_width_add_up_when_the_column_is_a_feature(column):
    model = fit(sales(1000, 0), calibrate_by=column).bundle.model
    answer = model.predict(sales(20, 1), Query(explain=True)).columns
    shares = sum(values for name, values in answer.items() if name.startswith("width_"))
    assert shares == pytest.approx(answer["upper"] - answer["lower"])
    assert np.ptp(answer["width_base"]) < 1e-9


@pytest.mark.parametrize(("column", "code"), [("sales", "bad_option"), ("nowhere", "missing_column")])
def test_a_column_that_cannot_serve_is_refused(column, code):
    with pytest.raises(Refusal) as refusal:
        fit(sales(100, 0), calibrate_by=column)
    assert refusal.value.code == code


@pytest.mark.parametrize("weight", [0, 0.3, 1])
def test_mixed_scores_have_the_quantiles_of_the_mixture(weight):
    rng = np.random.default_rng(0)
    base, other = np.sort(rng.normal(size=5000)), np.sort(rng.normal(1, 3, 800))
    mixed = mix(base, other, weight, 999)
    reached = (1 - weight) * np.searchsorted(base, mixed) / 5001 + weight * np.searchsorted(
        other, mixed
    ) / 801
    assert reached == pytest.approx(np.arange(1, 1000) / 1000, abs=0.002)
