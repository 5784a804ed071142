import json

import numpy as np
import pytest
from scipy import stats

from giveortake.models.evaluation.alarm import FALSE_ALARM
from giveortake.models.evaluation.evaluate import evaluate
from giveortake.models.evaluation.overlap import Overlap
from giveortake.models.forecast.held_out import HeldOutForecasts as Forecasts
from tests.sales import fit_walks, forecaster, walks


def test_forecasts_of_h_steps_count_once_in_h_origins():
    origin, step = (each.ravel() for each in np.meshgrid(np.arange(60), np.arange(1, 5), indexing="ij"))
    zeros = np.zeros(len(step))
    overlap = Overlap.of(Forecasts(zeros.astype(int), origin, step, *[zeros] * 7))
    assert overlap.by_step.tolist() == [1, 2, 3, 4] and overlap.across == 1
    # Four steps' means that move as one have the mean of their standard deviations.
    assert overlap.overall == pytest.approx(np.sqrt([1, 2, 3, 4]).sum() ** 2 / 4)


def test_every_later_value_is_judged_from_every_origin_that_reaches_it():
    result = evaluate(forecaster().bundle, walks(later=10))
    assert [step["rows"] for step in result["by_step"]] == [12 * 10, 12 * 9, 12 * 8, 12 * 7]
    assert result["covered"] == sum(step["covered"] for step in result["by_step"])
    assert json.loads(json.dumps(dict(result), allow_nan=False)) == result.to_dict()


def test_shared_shocks_and_overlap_raise_no_alarm_where_counting_rows_would():
    results = [evaluate(forecaster().bundle, walks(later=12, seed=seed)) for seed in range(100)]
    assert sum(result["lost"] for result in results) <= stats.binom.ppf(0.999, 100, FALSE_ALARM)
    assert sum(stats.binom.cdf(each["covered"], each["rows"], 0.9) < FALSE_ALARM for each in results) > 10


def test_grown_noise_is_found():
    assert evaluate(forecaster().bundle, walks(later=40, noise=4))["lost"]


def test_one_week_of_series_that_miss_together_raises_no_alarm():
    shops = tuple(map(str, range(150)))
    bundle = fit_walks(walks(shops=shops)).bundle
    results = [evaluate(bundle, walks(later=1, seed=seed, shops=shops)) for seed in range(100)]
    assert sum(result["lost"] for result in results) <= stats.binom.ppf(0.999, 100, FALSE_ALARM)
    assert sum(stats.binom.cdf(each["covered"], each["rows"], 0.9) < FALSE_ALARM for each in results) > 10
