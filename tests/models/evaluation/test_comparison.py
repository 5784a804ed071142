import json
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

import giveortake as got
from giveortake.errors import Refusal
from giveortake.models.bundle.file import save
from giveortake.models.evaluation.comparison import FALSE_ALARM, compare, compare_evaluated
from giveortake.models.evaluation.evaluate import evaluate, evaluate_rows
from giveortake.models.evaluation.outcomes import Outcomes
from tests.sales import fit, fit_walks, forecaster, sales, trained, walks, write_csv


def blurred(count, seed):
    """`guess` errs by 0.46 of the noise, so its error is sqrt(1 + 0.46²) = 1.1 times that of `mean`."""
    table = sales(count, seed)
    blur = 0.46 * (1 + table.columns["size"] / 5) * np.random.default_rng([seed, 7]).normal(size=count)
    table.columns["guess"] = table.columns["mean"] + blur
    return table


@pytest.fixture(scope="module")
def better_and_worse():
    past = blurred(3000, 0)
    worse = blurred(3000, 0)
    del past.columns["guess"], worse.columns["mean"]
    return fit(past, prediction="mean").bundle, fit(worse, prediction="guess").bundle


def test_a_model_that_is_a_tenth_worse_is_stopped_on_2000_rows(better_and_worse):
    results = [compare(*better_and_worse, blurred(2000, seed)) for seed in range(1, 21)]
    assert sum(each.worse for each in results) >= 18
    assert np.mean([each.rmse.change for each in results]) == pytest.approx(0.1, abs=0.01)
    assert sum(each.rmse.change_low < 0.1007 < each.rmse.change_high for each in results) >= 16
    assert "extra_column" not in [notice.code for notice in results[0].warnings]


def test_the_better_model_is_called_better_and_the_figures_are_those_of_evaluate(better_and_worse):
    (better, worse), rows = better_and_worse, blurred(5000, 1)
    result = compare(worse, better, rows)
    assert (result.worse, result.better) == (False, True)
    assert result.interval_score.new == pytest.approx(evaluate(better, rows).interval_score)
    assert result.rmse.old == pytest.approx(evaluate(worse, rows).rmse)


def test_a_model_trained_on_other_rows_of_the_same_kind_is_not_stopped():
    old, new = trained().bundle, fit(sales(3000, seed=100)).bundle
    pairs = [(old, new), (new, old)] * 20
    stops = sum(compare(*pair, sales(2000, seed)).worse for seed, pair in enumerate(pairs, 1))
    assert stops <= stats.binom.ppf(0.99, len(pairs), FALSE_ALARM)


def test_a_few_rows_cannot_tell(better_and_worse):
    result = compare(*better_and_worse, blurred(20, 1))
    assert (result.worse, result.finding) == (False, "There are too few rows to tell.")


def test_forecasters_are_compared_on_the_forecasts_that_both_made():
    old, later = forecaster().bundle, walks(later=30)
    same = compare(old, old, later)
    assert (same.worse, same.interval_score.change, same.rows) == (False, 0, evaluate(old, later).rows)
    capped = fit_walks(walks(), cap=490.0).bundle
    assert compare(old, capped, later).worse and compare(capped, old, later).better


@pytest.mark.parametrize("first_week", [80, 83])
def test_a_forecaster_has_no_lead_for_its_longer_history(first_week, monkeypatch):
    monkeypatch.setattr("giveortake.models.forecast.held_out.ORIGINS_AT_LEAST", 10)  # as with many series
    old, later = forecaster().bundle, walks(later=12)
    weeks = later.columns["week"]
    new = replace(old, model=old.model.with_history(later.take(np.flatnonzero(weeks < 83))))
    for pair in (old, new), (new, old):
        result = compare(*pair, later.take(np.flatnonzero(weeks >= first_week)))
        assert result.rows == evaluate(new, later).rows
        assert (result.interval_score.change, result.rmse.change) == pytest.approx((0, 0), abs=1e-9)


def test_a_calm_spell_does_not_show_that_a_wider_forecaster_is_worse():
    """With no miss at all, the wider one's score is steadily higher, as it would be if it were right."""
    narrow = evaluate_rows(forecaster().bundle, walks(later=16, noise=0.3))

    def stretched(factor):
        own = narrow.outcomes
        bounds = (own.estimate + factor * (bound - own.estimate) for bound in (own.lower, own.upper))
        return replace(narrow, outcomes=Outcomes(own.truth, own.estimate, *bounds))

    assert narrow.result.coverage == 1
    assert not compare_evaluated(narrow, stretched(1.2)).worse
    assert compare_evaluated(narrow, stretched(3)).worse


def test_models_of_two_kinds_are_refused():
    with pytest.raises(Refusal, match="Give two of one kind"):
        compare(trained().bundle, forecaster().bundle, sales(100, 1))


def test_the_command_gates_on_what_python_finds(giveortake, better_and_worse, tmp_path):
    old, new, rows = tmp_path / "old.joblib", tmp_path / "new.joblib", tmp_path / "rows.csv"
    for bundle, path in zip(better_and_worse, (old, new), strict=True):
        save(bundle, path)
    write_csv(blurred(3000, 1), rows)
    printed = json.loads(giveortake("compare", old, new, rows, "--json", status=3).stdout)
    assert printed.pop("model")["name"] == "old" and printed.pop("candidate")["name"] == "new"
    assert printed == got.compare(old, got.load(new), rows).to_dict()
    assert giveortake("compare", new, old, rows).stdout.startswith("The new model is better")
