"""Fresh history, new series, evaluation on later values, and recalibration."""

from dataclasses import replace

import numpy as np
import pytest

from giveortake.errors import Refusal
from giveortake.formats.table import Table
from giveortake.models.bundle.file import load, save
from giveortake.models.query import Query
from giveortake.training.recalibration import recalibrate


def same(one, other, rtol=1e-6):
    for name in ("estimate", "lower", "upper"):
        np.testing.assert_allclose(one[name], other[name], rtol=rtol)


def test_the_latest_value_alone_is_enough(series, trained, values):
    latest = series.ask(trained, series.table(values[:2, 60:61], start=60))
    assert latest["sku"][:, 0].tolist() == ["s000", "s001"]
    assert latest["month"][0, 0] == "2020-02-01" and not latest["warnings"]
    same(latest, series.ask(trained, series.table(values[:2, :61])))


def test_a_series_never_seen_is_forecast_like_its_twin(series, trained, values):
    table = series.table(values[7:8, :60])
    table.columns["sku"] = ["new"] * 60
    # The trees know a trained series' size and profile, and give a new one the usual ones.
    same(series.ask(trained, table), series.ask(trained, series=[{"SKU": " S007"}]), rtol=0.01)


def test_fresh_values_win_and_empty_ones_hide_nothing(series, trained, values):
    changed = values[:1, :60].copy()
    changed[0, 57] *= 2
    fresh = series.table([[changed[0, 57], np.nan, changed[0, 59], np.nan, np.nan]], start=57)
    answer = series.ask(trained, fresh)
    assert answer["month"][0, 0] == "2020-01-01" and not answer["warnings"]
    same(answer, series.ask(trained, series.table(changed)))


def test_history_that_leaves_a_gap_or_ends_early_says_so(series, trained, values):
    late = series.ask(trained, series.table(values[:1, 63:64], start=63))
    assert "3 gaps" in late["warnings"]["gaps"] and late["month"][0, 0] == "2020-05-01"
    early = series.ask(trained, series.table(values[:1, 40:41], start=40))
    assert "earlier_history" in early["warnings"] and early["month"][0, 0] == "2018-06-01"


def test_a_shorter_horizon_is_the_start_of_the_longer(series, trained):
    short, full = series.ask(trained, horizon=2, total=True), series.ask(trained, total=True)
    np.testing.assert_array_equal(short["total_upper"], full["total_upper"][:, :2])


def test_series_are_keyed_by_several_columns(series):
    table = series.table(series.seasonal(4, 30))
    table.columns |= {
        "sku": np.repeat(["007", "NA", "007", "NA"], 30).tolist(),
        "shop": np.repeat([1, 2], 60),
    }
    trained = series.train(table, 2, series=("shop", "sku"))
    answer = trained.bundle.model.forecast(None, Query(), [{"sku": "007", "shop": 2.0}])
    assert list(answer.columns) == ["shop", "sku", "month", "step", "estimate", "lower", "upper", "median"]
    assert (answer.columns["shop"], answer.columns["sku"]) == (["2", "2"], ["007", "007"])
    np.testing.assert_allclose(answer.columns["estimate"], series.ask(trained)["estimate"][2], rtol=1e-6)


@pytest.mark.parametrize(
    ("records", "chosen", "code"),
    [
        (None, [{"sku": "nobody"}], "unknown_series"),
        (None, [{"shop": "s000"}], "bad_series"),
        (None, [{"sku": ["s000"]}], "bad_series"),
        (None, [], "bad_series"),
        ([], None, "no_rows"),
        ([{"month": "2020-01", "y": 1}], None, "missing_column"),
        ([{"sku": "s000", "month": "2020-01", "yy": 1}], None, "missing_column"),
        ([{"sku": "s000", "month": "2020-01", "y": "many"}], None, "not_a_number"),
        ([{"sku": "s000", "month": "2020-01", "y": 1e300}], None, "not_finite"),
        ([{"sku": "new", "month": "2020-01", "y": None}], None, "empty_series"),
        ([{"sku": "s000", "month": "2020-01", "y": 1}] * 2, None, "duplicate_time"),
    ],
)
def test_bad_requests_are_refused(series, trained, records, chosen, code):
    with pytest.raises(Refusal) as refusal:
        series.ask(trained, None if records is None else Table.from_records(records), chosen)
    assert refusal.value.code == code


def test_any_history_gets_finite_ordered_bounds(series, trained):
    rng, histories = np.random.default_rng(0), []
    for _ in range(300):
        values = rng.choice(
            [0, 1, -1, 2, 1e-300, 1e30, np.nan], rng.integers(1, 40), p=rng.dirichlet([0.3] * 7)
        )
        histories.append(np.append(values, rng.choice([0, 1, 1e30, 1e-300])))
    answer = series.ask(trained, series.table(histories, start=1000), total=True, thresholds=(1e300, 0.5))
    for kind in ("", "total_"):
        order = [answer[kind + name] for name in ("lower", "estimate", "upper")]
        assert np.isfinite(order).all() and (np.diff(order, axis=0) >= 0).all()
    assert (answer["above_1e+300"] <= answer["above_0.5"]).all()


def test_a_saved_forecaster_answers_the_same(trained, tmp_path):
    save(trained.bundle, tmp_path / "model.joblib")
    before, after = (
        b.model.forecast(None, Query(total=True)) for b in (trained.bundle, load(tmp_path / "model.joblib"))
    )
    np.testing.assert_equal(before.columns, after.columns)


def test_evaluation_judges_only_later_values_with_the_forecasts_that_were_made(series, trained, values):
    model = trained.bundle.model
    tested = model.evaluate(series.table(values[:3]))
    assert len(tested.step) == 3 * (6 + 5 + 4 + 3 + 2 + 1)
    first = tested.origin == tested.origin.min()
    np.testing.assert_array_equal(tested.truth[first], values[:3, 60:].ravel())
    np.testing.assert_array_equal(tested.naive[first], values[:3, 48:54].ravel())
    np.testing.assert_allclose(tested.upper[first], series.ask(trained)["upper"][:3].ravel(), rtol=1e-6)
    with pytest.raises(Refusal, match="ends at 2019-12-01"):
        model.evaluate(series.table(values[:3, :60]))


def test_recalibration_changes_the_scores_and_takes_in_the_values(series, trained, values):
    fresh = series.table(values[:150, 60:] * np.random.default_rng(0).lognormal(0, 0.3, (150, 6)), start=60)
    mended = replace(trained, bundle=recalibrate(trained.bundle, fresh)[0])
    before, after = series.ask(trained, fresh), series.ask(mended)
    assert mended.bundle.parent == trained.bundle.id
    assert after["month"][[0, 199], 0].tolist() == ["2020-07-01", "2020-01-01"]
    np.testing.assert_allclose(after["estimate"][:150], before["estimate"], rtol=1e-6)
    assert (after["upper"][:150] > before["upper"]).all()


def test_recalibration_with_a_corrected_old_value_keeps_the_later_ones(series, trained, values):
    table = series.table([values[0, 60:61], *values[1:, 60:]], start=60)
    table.columns["month"][0] = "2018-01"
    mended = replace(trained, bundle=recalibrate(trained.bundle, table)[0])
    assert series.ask(mended)["month"][0, 0] == "2020-01-01"


@pytest.mark.parametrize("lasts", [True, False])
def test_a_jump_in_the_last_value_is_covered_whether_or_not_it_lasts(series, trained, values, lasts):
    answer = series.ask(trained, series.table(5 * values[:, 60:61], start=60), horizon=3)
    assert series.coverage(answer, values[:, 61:64] * (5 if lasts else 1)) > 0.85


def test_a_model_of_constants_asks_to_be_trained_again_when_they_move(series):
    with pytest.raises(Refusal, match="trained on constant series"):
        series.ask(series.train(np.full((1, 30), 20.5)), series.table(np.full((1, 1), 30.5), start=30))
