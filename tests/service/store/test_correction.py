"""Answers that correct themselves, as a client sees them."""

import numpy as np
import polars as pl
import pytest

QUESTIONS = {"quantiles": [0.1, 0.5, 0.97], "thresholds": [70, 100, 120]}


@pytest.mark.parametrize("drift", [{"shift": 8}, {"noise": 2.5}, {"noise": 0.4}, {"shift": -100}], ids=str)
def test_intervals_quantiles_and_chances_follow_a_drift_at_any_level(small_shop, orders, drift):
    small_shop.days(range(1, 21), **drift)
    later = orders(4000, seed=99, **drift)
    truth = later["sales"]
    for level in (0.5, 0.9, 0.98):
        served = small_shop.predict(later, id=None, level=level, **QUESTIONS)
        covered = truth.is_between(served["lower"], served["upper"]).mean()
        assert covered == pytest.approx(level, abs=0.2 * np.sqrt(level * (1 - level)))
        assert served["estimate"].is_between(served["lower"], served["upper"]).all()
    for probability in QUESTIONS["quantiles"]:
        assert (truth <= served[f"quantile_{probability}"]).mean() == pytest.approx(probability, abs=0.07)
    middle = round(truth.median())
    chances = small_shop.predict(later, id=None, thresholds=[middle, middle + 1])
    for low, high in ((0, 0.2), (0.2, 0.8), (0.8, 1)):
        own = chances[f"above_{middle}"].is_between(low, high)
        assert (truth.filter(own) > middle).mean() == pytest.approx(
            chances[f"above_{middle}"].filter(own).mean(), abs=0.1
        )
    assert (chances[f"above_{middle}"] >= chances[f"above_{middle + 1}"]).all()


def test_a_plain_shift_is_followed_from_its_first_outcomes(small_shop, orders):
    small_shop.days(range(1, 6))
    small_shop.days([6], shift=8)
    later = orders(2000, seed=99, shift=8)
    served = small_shop.predict(later, id=None)
    assert (later["sales"] - served["estimate"]).mean() == pytest.approx(0, abs=1)


@pytest.mark.parametrize("drift", [{"shift": 8}, {"noise": 2.5}, {"shift": -100}], ids=str)
def test_sums_add_up_the_corrected_rows_and_cover_their_truth(small_shop, orders, drift):
    small_shop.days(range(1, 11), **drift)
    later = orders(6000, seed=99, **drift).with_columns(median=pl.col("order") // 20)
    rows = small_shop.predict(later, id=None)
    sums = small_shop.predict(later, id=None, by=["median"], quantiles=[0.5], thresholds=[0])
    assert "correction" in small_shop.last
    assert sums["estimate"].to_numpy() == pytest.approx(rows["estimate"].to_numpy().reshape(-1, 20).sum(1))
    truth = pl.Series(later["sales"].to_numpy().reshape(-1, 20).sum(1))
    assert truth.is_between(sums["lower"], sums["upper"]).mean() == pytest.approx(0.9, abs=0.06)
    alone = small_shop.predict(later.head(5), id=None, by=["order"])
    assert alone["upper"].to_numpy() == pytest.approx(rows["upper"].head(5).to_numpy())


def test_a_large_sum_allows_for_the_error_of_a_shift_that_few_outcomes_showed(small_shop, orders):
    later = orders(4000, seed=99, shift=8)
    plain = small_shop.predict(later, id=None, sum=True)
    small_shop.days([1], count=100, shift=8)
    served = small_shop.predict(later, id=None, sum=True)
    assert served["lower"].item() < later["sales"].sum() < served["upper"].item()
    assert (served["upper"] - served["lower"]).item() > 2 * (plain["upper"] - plain["lower"]).item()


def test_an_answer_says_by_how_much_it_was_corrected(small_shop, orders):
    small_shop.days(range(1, 4), noise=2)
    rows = orders(500, seed=9)
    served = small_shop.predict(rows, id=None)
    correction = small_shop.last["correction"]
    assert correction["outcomes"] == 600 and correction["stretch"] == pytest.approx(2, abs=0.5)
    answer = small_shop.client.post("/predict", data=rows.write_csv(), content_type="text/csv")
    assert answer.headers["Giveortake-Correction"] == "shift={shift}, stretch={stretch}, outcomes=600".format(
        **correction
    )
    assert pl.read_csv(answer.data).columns == served.columns


def test_without_drift_or_with_no_adapt_answers_are_the_bundles_own(
    open_shop, sqlite, make_app, models, orders
):
    rows, calm = orders(20, seed=9).drop("sales"), open_shop(sqlite)
    body = {"columns": rows.to_dict(as_series=False), "keep": ["order"], **QUESTIONS}
    plain = make_app(models).test_client().post("/predict", json=body).json
    calm.days([1], count=100)
    assert calm.post("/predict", id="order", **body) == plain
    calm.days([2], shift=10)
    assert calm.post("/predict", **body) != plain
    assert open_shop(sqlite, adapt=False).post("/predict", id="order", **body) == plain


@pytest.mark.parametrize(("usual", "absurd"), [(0, 20), (40, 1), (40, 5), (1000, 8)])
def test_a_few_absurd_outcomes_hardly_move_the_intervals(small_shop, orders, usual, absurd):
    rows = orders(usual + absurd)
    before = small_shop.predict(rows)
    if usual:
        small_shop.report(rows.head(usual))
    small_shop.report(rows.tail(absurd).with_columns(sales=1e25))
    after, width = small_shop.predict(rows, id=None), before["upper"] - before["lower"]
    for bound in ("lower", "upper"):
        assert ((after[bound] - before[bound]).abs() / width).max() < 0.15


def test_correcting_outcomes_that_were_in_the_wrong_unit_undoes_their_effect(small_shop, orders):
    rows = orders(300)
    before = small_shop.predict(rows)
    small_shop.report(rows.with_columns(pl.col("sales") * 100))
    assert small_shop.predict(rows, id=None)["lower"].mean() > 2 * before["lower"].mean()
    small_shop.report(rows)
    after = small_shop.predict(rows, id=None)
    assert after["upper"].to_numpy() == pytest.approx(before["upper"].to_numpy(), rel=0.01)


def test_every_replica_has_an_outcome_once_it_is_acknowledged(open_shop, address, orders):
    one, other, probe = open_shop(address), open_shop(address), orders(3, seed=9)
    for seed in (1, 2, 3):
        one.predict(rows := orders(100, seed, shift=5 * seed))
        assert other.report(rows) == (100, 0, 0)
        assert one.predict(probe, id=None).equals(other.predict(probe, id=None))
        assert one.last["correction"]["outcomes"] == 100 * seed


def test_the_most_quantiles_that_may_be_asked_for_are_corrected_too(small_shop, orders):
    small_shop.days([1], shift=10)
    quantiles = np.linspace(0.011, 0.989, 99).round(4).tolist()
    served = small_shop.predict(orders(5), quantiles=quantiles, thresholds=[90])
    assert (
        np.diff(served.select(pl.col("^quantile_.*$")).to_numpy()) >= 0
    ).all() and served.width == 99 + 1 + small_shop.predict(orders(5)).width
