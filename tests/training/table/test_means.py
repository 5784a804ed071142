"""The estimate is a mean, on targets whose true mean is known."""

import numpy as np
import pytest

from giveortake.errors import Refusal
from tests.tables import ask, bounds, coverage, train

CLAIM = np.exp(5 + 0.5 * 0.8**2)  # the mean of lognormal(5, 0.8)


def claims(rng, rows):
    """Over nine rows in ten are zero, and one region claims four times as often."""
    region, years = rng.choice(["north", "south"], rows), rng.uniform(0.05, 1, rows)
    rate = np.where(region == "north", 0.24, 0.06)
    counts = rng.poisson(rate * years)
    y = counts * rng.lognormal(5, 0.8, rows)
    return {"region": region.tolist(), "noise": rng.normal(size=rows), "years": years, "y": y}


@pytest.mark.parametrize("effort", ["fast", "standard"])
def test_estimates_of_mostly_zeros_add_up_overall_and_by_slice(effort):
    old = claims(np.random.default_rng(0), 4000)
    estimates = ask(train(old, effort), old)["estimate"]
    assert estimates.sum() == pytest.approx(old["y"].sum(), rel=0.05)
    for region in ("north", "south"):
        own = np.array(old["region"]) == region
        assert estimates[own].sum() == pytest.approx(old["y"][own].sum(), rel=0.15)


def test_slices_with_one_median_and_unlike_tails_get_their_own_means():
    rng = np.random.default_rng(0)
    wild = rng.random(8000) < 0.5
    y = rng.lognormal(3, np.where(wild, 1.2, 0.2))
    bundle = train({"wild": wild.astype(float), "noise": rng.normal(size=8000), "y": y})
    for flag, sigma in (0.0, 0.2), (1.0, 1.2):
        estimates = ask(bundle, {"wild": np.full(300, flag), "noise": rng.normal(size=300)})["estimate"]
        assert estimates.mean() == pytest.approx(np.exp(3 + sigma**2 / 2), rel=0.08)


def test_one_typo_among_mostly_zeros_moves_no_other_estimate():
    old = claims(np.random.default_rng(1), 4000)
    mistyped = old | {"y": np.append(1e8, old["y"][1:])}
    clean, typo = (ask(train(columns), old)["estimate"] for columns in (old, mistyped))
    assert typo.mean() == pytest.approx(clean.mean(), rel=0.1)


@pytest.fixture(scope="module")
def priced():
    return train(claims(np.random.default_rng(2), 20_000), exposure="years")


def test_the_estimate_is_proportional_to_the_exposure(priced):
    years = np.array([0.01, 0.5, 1.0, 7.0])
    estimates = ask(priced, {"region": ["north"] * 4, "noise": np.zeros(4), "years": years})["estimate"]
    np.testing.assert_allclose(estimates / years, estimates[2], rtol=1e-9)
    assert estimates[2] == pytest.approx(0.24 * CLAIM, rel=0.15)


def test_intervals_suit_short_and_long_exposures():
    rng = np.random.default_rng(3)

    def towns(rows):
        people, x = 10 ** rng.uniform(3, 6, rows), rng.random(rows)
        return {"people": people, "x": x, "y": rng.poisson(people * (0.01 + 0.02 * x)).astype(float)}

    new = towns(6000)
    answer = ask(train(towns(4000), exposure="people"), new)
    lower, upper = bounds(answer)
    for own in np.array_split(np.argsort(new["people"]), 3):
        assert coverage({"lower": lower[own], "upper": upper[own]}, new["y"][own]) == pytest.approx(
            0.9, abs=0.05
        )
        # A Poisson count's variance is its mean.
        best = 2 * 1.645 * np.sqrt(answer["estimate"][own])
        assert np.mean((upper - lower)[own] / best) < 1.5


@pytest.mark.parametrize("years", [-1.0, None])
def test_a_row_needs_an_exposure_that_is_not_negative(priced, years):
    with pytest.raises(Refusal, match="years"):
        ask(priced, {"region": ["north"], "noise": [0.0], "years": [years]})


def test_few_claims_do_not_rule_any_row_out():
    rng = np.random.default_rng(0)
    columns = {f"x{at}": rng.normal(size=4000) for at in range(5)}
    y = (rng.random(4000) < 0.03) * rng.lognormal(5, 1.5, 4000)
    estimates = ask(train(columns | {"y": y}), columns)["estimate"]
    assert np.quantile(estimates, 0.01) > y.mean() / 4  # Every row has the same mean.


def test_a_large_total_that_its_exposure_explains_is_no_typo():
    rng = np.random.default_rng(0)
    people, x = np.append(5e6, rng.uniform(1000, 5000, 499)), rng.random(500)
    old = {"people": people, "x": x, "y": rng.poisson(0.02 * people).astype(float)}
    estimates = ask(train(old, exposure="people"), old)["estimate"]
    np.testing.assert_allclose(estimates / people, 0.02, rtol=0.1)
