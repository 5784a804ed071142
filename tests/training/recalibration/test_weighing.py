"""The weights of batches, on scores whose distribution is known."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from giveortake.models.conformal.batches import Batch, Sketch
from giveortake.training.recalibration.weighing import MOST_BATCHES, ChangeTest

TEST = ChangeTest(("scores",), 0.9)


def batch(worth, spread=1.0, shift=0.0, rows=2000):
    """Exact quantiles of a normal distribution."""
    scores = stats.norm.ppf(np.arange(1, rows + 1) / (rows + 1), shift, spread)
    return Batch(worth, {"scores": Sketch.of(scores)})


def test_a_sketch_keeps_every_quantile_of_a_heavy_tail_to_a_few_ranks():
    scores = np.sort(np.random.default_rng(0).standard_cauchy(50_000))
    sketch = Sketch.of(scores)
    slips = np.abs(np.searchsorted(scores, sketch.scores()) - np.arange(len(scores)))
    tails = np.minimum(np.arange(len(scores)), np.arange(len(scores))[::-1])
    assert len(sketch.kept) <= 512 and np.all(slips <= 2 + 0.03 * tails)


def test_batches_that_agree_count_by_their_worth():
    weighed = TEST.weigh([batch(300), batch(30), batch(70)])
    assert weighed.weights == pytest.approx([0.75, 0.075, 0.175], abs=0.002)
    assert weighed.worth == pytest.approx(400, rel=0.01) and not weighed.changed


def test_the_mixture_has_the_quantiles_of_the_weighted_distributions():
    weighed = TEST.weigh([batch(30), batch(10, spread=1.3)])
    scores, (first, second) = weighed.scores("scores"), weighed.weights
    for probability in (0.01, 0.05, 0.5, 0.95):
        value = np.quantile(scores, probability)
        reached = first * stats.norm.cdf(value) + second * stats.norm.cdf(value / 1.3)
        assert reached == pytest.approx(probability, abs=0.001)


@pytest.mark.parametrize("change", [{"spread": 1.8}, {"spread": 0.5}, {"shift": 1.0}])
def test_a_change_that_one_batch_cannot_show_is_followed_once_it_lasts(change):
    assert TEST.weigh([batch(1000), batch(15, **change)]).weights[0] > 0.9
    assert TEST.weigh([batch(1000), *[batch(15, **change)] * 8]).weights[0] < 0.02


def test_earlier_batches_count_again_after_a_change_that_passed():
    storm = [batch(1000), batch(30, spread=5)]
    assert TEST.weigh(storm).weights[0] == 0
    assert TEST.weigh([*storm, batch(30)]).weights[0] > 0.9


def test_one_wild_week_beside_a_slightly_wide_one_is_no_lasting_change():
    weeks = [replace(batch(80, spread), brief=True) for spread in (2.3, 1.15)]
    assert TEST.weigh([batch(1000), *weeks]).weights[0] > 0.6
    assert TEST.weigh([batch(1000), weeks[0], weeks[0]]).weights[0] == 0


def test_a_second_change_sets_aside_the_first():
    weights = TEST.weigh([batch(1000), *[batch(200, spread=4)] * 3, *[batch(200, spread=8)] * 2]).weights
    assert weights[-2:] == pytest.approx([0.5, 0.5], abs=0.01)


def test_few_batches_are_kept_and_a_change_stays_among_them():
    batches = (batch(500),)
    for week in range(40):
        batches = TEST.shortened([*batches, batch(20, spread=1 if week < 10 else 2, rows=200)])
    assert len(batches) == MOST_BATCHES and sum(each.worth for each in batches) == 1300
    assert np.quantile(TEST.weigh(batches).scores("scores"), 0.95) == pytest.approx(2 * 1.645, rel=0.03)
