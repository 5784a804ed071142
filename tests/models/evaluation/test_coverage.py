import numpy as np
import pytest
from scipy import stats

from giveortake.models.conformal.dependence import correlation, dependence, design_effect
from giveortake.models.evaluation.coverage import ExpectedCoverage
from giveortake.models.table.fingerprints import Fingerprints


@pytest.mark.parametrize(
    ("calibration", "level", "rows"), [(9, 0.9, 5), (200, 0.8, 1000), (50_000, 0.99, 300)]
)
def test_the_law_is_scipys_beta_binomial(calibration, level, rows):
    outside = int((calibration + 1) * (1 - level) + 1e-6)
    expected = stats.betabinom.cdf(np.arange(rows + 1), rows, calibration + 1 - outside, outside)
    assert ExpectedCoverage.calibrated(calibration, level).at_most(rows) == pytest.approx(expected, abs=1e-8)


@pytest.mark.parametrize(("before", "now"), [((90, 100), (30, 45)), ((12, 12), (5, 9)), ((0, 4), (0, 50))])
def test_comparing_with_a_measured_coverage_is_fishers_exact_test(before, now):
    counts = [[covered, rows - covered] for covered, rows in (now, before)]
    expected = stats.fisher_exact(counts, alternative="less").pvalue
    assert ExpectedCoverage.measured(*before).test(*now, 0.01).p_value == pytest.approx(expected, rel=1e-6)


def test_healthy_calibrations_alarm_at_the_stated_rate_where_a_binomial_test_alarms_on_many():
    rng, calibration, rows, trials, alarm = np.random.default_rng(0), 199, 20_000, 20_000, 0.05
    coverage = np.sort(rng.random((trials, calibration)))[:, 179]
    covered = rng.binomial(rows, coverage)
    edge = ExpectedCoverage.calibrated(calibration, 0.9).test(rows, rows, alarm).alarm_below
    assert np.mean(covered / rows < edge) == pytest.approx(alarm, abs=4 * np.sqrt(alarm / trials))
    assert np.mean(stats.binom.cdf(covered, rows, 0.9) < alarm) > 0.35


@pytest.mark.parametrize("effect", [1, 2.7, 40])
def test_coverage_is_lost_exactly_below_the_stated_edge(effect):
    healthy = ExpectedCoverage.calibrated(500, 0.9)
    for covered in range(301):
        result = healthy.test(covered, 300, 0.005, effect)
        assert result.failed == (covered / 300 < result.alarm_below)


def test_too_few_rows_can_never_fail():
    result = ExpectedCoverage.calibrated(500, 0.9).test(0, 2, 0.005)
    assert (result.failed, result.alarm_below) == (False, 0)


def test_copies_of_a_row_are_worth_one_row():
    rng = np.random.default_rng(0)
    covered, labels = np.repeat(rng.random(300) < 0.9, 7), np.repeat(np.arange(300), 7)
    assert design_effect(dependence(covered, {"group": labels, "time": None})) == pytest.approx(7)
    assert correlation(rng.permutation(covered), labels) < 0.05
    assert design_effect(dependence(covered, {"group": np.arange(2100)})) == 1


def test_correlation_is_that_of_a_beta_mixture():
    rng = np.random.default_rng(0)
    labels = rng.integers(0, 3000, 60_000)
    covered = rng.random(len(labels)) < rng.beta(3.6, 0.4, 3000)[labels]
    assert correlation(covered, labels) == pytest.approx(1 / (3.6 + 0.4 + 1), abs=0.03)


@pytest.mark.parametrize("count", [100, 40_000])
def test_fingerprints_find_the_share_of_rows_that_were_trained_on(count):
    rows = np.random.default_rng(0).normal(size=(2 * count, 4))
    rows[::7, 1] = np.nan
    seen = Fingerprints.of(rows[:count, :3], rows[:count, 3])
    for start, share in [(0, 1), (count // 2, 0.5), (count, 0)]:
        offered = rows[start : start + count]
        assert seen.share_seen(offered[:, :3], offered[:, 3]) == pytest.approx(share, abs=0.05)


@pytest.mark.parametrize("values", [2, 5, 8, 12, 30])
def test_rows_that_recur_by_chance_are_not_taken_for_training_rows(values):
    old, new = np.random.default_rng(values).integers(0, values, (2, 2000, 4)).astype(float)
    assert Fingerprints.of(old[:, :3], old[:, 3]).share_seen(new[:, :3], new[:, 3]) == 0
