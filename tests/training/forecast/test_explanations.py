"""The parts of a forecast are those that the data was made of."""

import numpy as np
import pytest

from giveortake.formats.table import Table

WEEKS, HORIZON = 156, 8


@pytest.fixture(scope="module")
def weekly(series):
    """A level of 100, a yearly wave of 20, and promotions that double the sales."""
    rng, steps = np.random.default_rng(0), np.arange(WEEKS + HORIZON)
    wave, promoted = 20 * np.sin(2 * np.pi * steps / 52.18), rng.random((20, len(steps))) < 0.15
    sales = np.where(
        steps < WEEKS, (100 + wave) * (1 + promoted) * rng.lognormal(0, 0.05, promoted.shape), np.nan
    )
    weeks = (np.datetime64("2021-01-04") + 7 * steps).astype(str).tolist()
    columns = {"sku": np.repeat(np.arange(20), len(steps)), "month": weeks * 20, "y": sales.ravel()}
    trained = series.train(Table(columns | {"promo": promoted.ravel().tolist()}), HORIZON, known=("promo",))
    return trained, series.ask(trained, explain=True), wave[WEEKS:], promoted[:, WEEKS:]


def test_a_constant_level_stays_put_through_seasons_and_promotions(weekly):
    _, answer, wave, promoted = weekly
    np.testing.assert_allclose(
        answer["why_level"] + answer["why_season"] + answer["why_promo"], answer["estimate"]
    )
    np.testing.assert_allclose(answer["why_level"], 100, atol=6)
    assert np.abs(np.diff(answer["why_level"])).max() < 1
    np.testing.assert_allclose(answer["why_season"].mean(axis=0), wave, atol=4)
    np.testing.assert_allclose(answer["why_promo"].sum() / (promoted * (100 + wave)).sum(), 1, atol=0.05)


def test_a_drivers_part_is_what_a_plan_without_it_loses(series, weekly):
    trained, answer, _, promoted = weekly
    plan = {name: answer[name].ravel().tolist() for name in ("sku", "month")} | {
        "promo": [False] * promoted.size
    }
    plain = series.ask(trained, Table(plan))
    np.testing.assert_allclose(answer["estimate"] - plain["estimate"], answer["why_promo"], atol=2)


def test_without_a_season_all_is_level(series, values):
    answer = series.ask(series.train(values[:5], season=(1,)), explain=True)
    assert not answer["why_season"].any()
    np.testing.assert_array_equal(answer["why_level"], answer["estimate"])
