from fractions import Fraction
from math import ceil

import numpy as np
import pytest

from giveortake.errors import Refusal
from giveortake.models.conformal.ranks import central_scores, quantile_score, rank, upper_score
from giveortake.models.evaluation.scores import interval_scores, summarise, wilson


@pytest.mark.parametrize("level", ["0.5", "0.55", "0.7", "0.9", "0.95"])
def test_rank_is_exact_for_decimal_levels(level):
    assert all(rank(n, float(level)) == ceil((n + 1) * Fraction(level)) for n in range(19, 400))


def test_the_fewest_rows_give_the_largest_score_and_one_fewer_is_refused():
    assert upper_score(np.arange(9.0), 0.9) == 8
    with pytest.raises(Refusal, match=r"needs 9 calibration rows, and there are 8. The highest .* 0.888888"):
        upper_score(np.arange(8.0), 0.9)


@pytest.mark.parametrize(("level", "message"), [(90, "use 0.9"), (-5, "got -5"), (0, "got 0"), (1, "got 1")])
def test_a_level_outside_zero_to_one_is_refused(level, message):
    with pytest.raises(Refusal, match=message):
        rank(1000, level)


@pytest.mark.parametrize("count", [9, 10, 19, 20, 57])
@pytest.mark.parametrize("level", [0.5, 0.8, 0.9])
def test_leaving_each_score_out_covers_exactly_the_conformal_share(count, level):
    scores = np.sort(np.random.default_rng(count).normal(size=count + 1))
    ends = [central_scores(np.delete(scores, out), level) for out in range(count + 1)]
    covered = sum(low <= score <= high for score, (low, high) in zip(scores, ends, strict=True))
    assert covered == ceil((count + 1) * Fraction(str(level)))


def test_quantiles_round_outwards_and_the_unsupported_are_refused():
    scores = np.arange(1.0, 31)
    assert (quantile_score(scores, 0.1), quantile_score(scores, 0.9)) == (3, 28)  # 3.1 and 27.9 of 31
    with pytest.raises(Refusal, match=r"from 0\.032259 to 0\.967741"):
        quantile_score(scores, 0.01)


def test_scores_by_hand():
    truth, lower, upper = np.array([0.0, 2, 7]), np.ones(3), np.full(3, 4.0)
    np.testing.assert_allclose(interval_scores(truth, lower, upper, 0.9), [23, 3, 63])
    assert summarise(truth, lower, upper, 0.9)["cost"] == (1 + 9) / 2


def test_wilson_matches_scipy():
    from scipy.stats import binomtest

    np.testing.assert_allclose(wilson(81, 90), binomtest(81, 90).proportion_ci(method="wilson"), rtol=1e-6)
