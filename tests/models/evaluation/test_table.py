import json
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from giveortake.errors import Refusal
from giveortake.formats.table import Table
from giveortake.models.evaluation.alarm import FALSE_ALARM
from giveortake.models.evaluation.evaluate import evaluate
from giveortake.models.query import Query
from giveortake.training.recalibration import recalibrate
from tests.sales import fit, sales, trained


@pytest.fixture
def bundle():
    return trained().bundle


def codes(result):
    return [warning["code"] for warning in result["warnings"]]


@pytest.mark.parametrize("level", [None, 0.6])
def test_the_figures_are_those_of_the_predictions(bundle, level):
    table = sales(800, seed=1)
    result, answer = evaluate(bundle, table, level), bundle.model.predict(table, Query(level=level))
    truth, lower, upper = table.columns["sales"], answer.columns["lower"], answer.columns["upper"]
    assert (result["level"], result["rows"]) == (level or 0.9, 800)
    assert (result["below"], result["above"]) == (np.sum(truth < lower), np.sum(truth > upper))
    assert result["covered"] == 800 - result["below"] - result["above"]
    assert result["covered"] == sum(cluster["covered"] for cluster in result["clusters"])
    assert result["give_or_take"] == pytest.approx(np.median(upper - lower) / 2)
    assert f"covered {result['covered'] / 800:.1%}" in result["verdict"]
    assert ("clusters_untested" in codes(result)) == bool(level)
    assert json.loads(json.dumps(dict(result), allow_nan=False)) == result.to_dict()


def test_with_no_drift_the_alarm_keeps_its_stated_rate():
    """Each trial has a calibration of its own. The limit fails a sound test once in 1,000 seeds."""
    trials, alarms = 300, 0
    for seed in range(trials):
        if seed % 25 == 0:
            bundle = original = fit(sales(600, seed=(seed, 0))).bundle
        else:
            bundle, _ = recalibrate(original, sales(200, seed=(seed, 1)), replace=True)
        alarms += evaluate(bundle, sales(2000, seed=(seed, 2)))["lost"]
    assert alarms <= stats.binom.ppf(0.999, trials, FALSE_ALARM)


def test_many_rows_do_not_fail_a_model_for_the_point_that_refitting_may_cost(bundle):
    rows = sales(20_000, 1)
    exact = recalibrate(bundle, sales(bundle.model.calibration_rows, 2), replace=True)[0]
    assert 0.86 < evaluate(bundle, rows).alarm_below < 0.875 < evaluate(exact, rows).alarm_below


def test_noise_that_grows_by_half_is_found_in_300_rows(bundle):
    results = [evaluate(bundle, sales(300, seed, noise=1.5)) for seed in range(1, 11)]
    assert all(result["lost"] and result["verdict"].startswith("Coverage is lost.") for result in results)


def test_a_loss_in_one_cluster_is_found_though_the_total_hides_it(bundle):
    def noise(columns):
        cluster = bundle.model.predict(Table(columns), Query()).columns["cluster"]
        return np.where(cluster == 1, 3, 0.6)

    result = evaluate(bundle, sales(4000, seed=1, noise=noise))
    assert result["coverage"] > result["alarm_below"]
    assert [cluster["cluster"] for cluster in result["clusters"] if cluster["lost"]] == [1]
    assert result["lost"] and result["finding"] == "Coverage is lost in cluster 1."


def test_a_cluster_that_always_had_less_than_the_level_is_not_lost():
    bundle = fit(sales(3000, seed=0), bias=1.0, cluster_on=("size",), clusters=4, level=0.8).bundle
    # With no held-out rows, no cluster counts as lost, so each is measured anew under the other method.
    unmeasured = {"clusters": [each | {"rows": 0} for each in bundle.evaluation["clusters"]]}
    model = replace(bundle.model, recommended="baseline")
    bundle = replace(bundle, model=model, evaluation=bundle.evaluation | unmeasured)
    even, _ = recalibrate(bundle, sales(3000, 1), replace=True)
    result = evaluate(even, sales(5000, seed=2))
    assert min(cluster["coverage"] for cluster in result["clusters"]) < 0.7
    assert not result["lost"]


def shops(count, rows, seed):
    """Most of a row's error is its shop's."""
    table, rng = sales(count * rows, seed), np.random.default_rng([*seed, 9])
    table.columns["sales"] += np.repeat(rng.normal(size=count) * 8, rows)
    table.columns["shop"] = np.repeat(np.arange(count), rows)
    return table


def test_rows_of_one_group_that_miss_together_raise_no_alarm():
    bundle = fit(shops(100, 20, (0, 0)), group="shop").bundle
    tables = [shops(8, 100, (1, seed)) for seed in range(60)]
    results = [evaluate(bundle, table) for table in tables]
    assert sum(result["lost"] for result in results) <= stats.binom.ppf(0.999, 60, FALSE_ALARM)
    assert sum(stats.binom.cdf(result["covered"], 800, 0.9) < 1e-4 for result in results) > 10
    del tables[0].columns["shop"]
    nameless = evaluate(bundle, tables[0])
    assert nameless["design_effect"] > 5 and "no_group" in codes(nameless)


def test_rows_without_a_true_value_are_left_out_and_counted(bundle):
    table = sales(50, seed=1)
    table.columns["sales"][[3, 4]] = np.nan
    result = evaluate(bundle, table)
    assert result["rows"] == 48
    assert result["warnings"][0]["message"] == 'Left out 2 of 50 rows that have no "sales", first row 3.'


def test_one_row_says_that_it_cannot_tell(bundle):
    result = evaluate(bundle, sales(1, seed=1, shift=100))
    assert (result["lost"], result["finding"]) == (False, "There are too few rows to tell.")


@pytest.mark.parametrize(
    ("truth", "level", "code"),
    [
        (None, None, "missing_column"),
        ([None, None], None, "no_rows"),
        ([1, "lots"], None, "not_a_number"),
        ([1, 1e200], None, "not_finite"),
        ([1, 2], 90, "bad_level"),
        ([1, 2], 0.99999, "unsupported_level"),
    ],
)
def test_bad_input_is_refused(bundle, truth, level, code):
    columns = sales(2, seed=1).columns | {"sales": truth}
    with pytest.raises(Refusal) as refusal:
        evaluate(
            bundle, Table({name: values for name, values in columns.items() if values is not None}), level
        )
    assert refusal.value.code == code
