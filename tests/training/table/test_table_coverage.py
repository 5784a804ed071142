"""Coverage on new rows, over repeated draws. Each bound is 4 standard errors out: 1 false alarm in 10,000."""

import numpy as np
import pytest
from scipy.signal import lfilter

from giveortake.formats.table import Table
from giveortake.models.evaluation.scores import interval_scores, wilson
from giveortake.training.recalibration import recalibrate
from tests.tables import ask, bounds, coverage, noisy_wave, train

METHODS = ("baseline", "variance", "cluster", "adaptive")


def assert_near(coverages, level, over):
    """The final model has seen more rows than the folds' had, so it may cover `over` more."""
    noise = 4 * np.std(coverages, ddof=1) / np.sqrt(len(coverages))
    assert noise < 0.1, "too noisy to tell"
    assert level - noise < np.mean(coverages) < level + over + noise


@pytest.fixture(scope="module", params=[(60, 40), (600, 16)], ids=["60 rows", "600 rows"])
def draws(request):
    rows, count = request.param
    rng = np.random.default_rng(rows)
    return [(train(noisy_wave(rng, rows)), noisy_wave(rng, 2000)) for _ in range(count)]


@pytest.mark.parametrize("level", [0.5, 0.8, 0.95])
def test_each_method_covers_neither_less_nor_far_more_than_the_level(draws, level):
    answers = [(ask(bundle, new, level=level), new["y"]) for bundle, new in draws]
    over = 0.05 if draws[0][0].evaluation["rows"] < 100 else 0.015
    for method in METHODS:
        assert_near([coverage(answer, truth, method) for answer, truth in answers], level, over)


def test_standard_effort_covers_at_the_level():
    rng = np.random.default_rng(0)
    pairs = [(train(noisy_wave(rng, 300), "standard"), noisy_wave(rng, 2000)) for _ in range(6)]
    answers = [(ask(bundle, new), new["y"]) for bundle, new in pairs]
    for method in METHODS:
        # Both the calibration rows and the new ones are samples.
        noise = 4 * np.sqrt(0.9 * 0.1 * (1 / 300 + 1 / 2000) / len(pairs))
        found = np.mean([coverage(answer, truth, method) for answer, truth in answers])
        assert 0.9 - noise < found < 0.91 + noise


def test_following_the_noise_beats_the_baseline(draws):
    def score(method):
        return np.mean(
            [interval_scores(new["y"], *bounds(ask(b, new), method), 0.9).mean() for b, new in draws]
        )

    assert score("cluster") < score("baseline")
    assert score("adaptive") < score("baseline")


def test_quantiles_and_chances_are_calibrated(draws):
    answers = [(ask(b, new, quantiles=(0.1, 0.5, 0.9), thresholds=(0.0,)), new["y"]) for b, new in draws]
    for probability in (0.1, 0.5, 0.9):
        below = [np.mean(truth <= answer[f"quantile_{probability}"]) for answer, truth in answers]
        assert np.mean(below) == pytest.approx(probability, abs=0.04)
    chances = np.concatenate([answer["above_0"] for answer, _ in answers])
    happened = np.concatenate([truth > 0 for _, truth in answers])
    for band in range(5):
        rows = (chances * 5).astype(int) == band
        assert happened[rows].mean() == pytest.approx(chances[rows].mean(), abs=0.08)


def patients(rng, count):
    """A patient's weight gives away who it is, and so the patient's own offset."""
    who = np.repeat(np.arange(count), 8)
    weight, dose = rng.normal(size=count)[who], rng.normal(size=len(who))
    y = dose + rng.normal(size=count)[who] + 0.1 * rng.normal(size=len(who))
    return {"patient": [f"p{each}" for each in who], "weight": weight, "dose": dose, "y": y}


def test_coverage_holds_for_new_groups_only_with_the_group():
    rng = np.random.default_rng(0)
    pairs = [(patients(rng, 60), patients(rng, 400)) for _ in range(8)]
    grouped = [coverage(ask(train(old, group="patient"), new), new["y"]) for old, new in pairs]
    blind = [coverage(ask(train(old, ignore=("patient",)), new), new["y"]) for old, new in pairs[:3]]
    assert_near(grouped, 0.9, 0.02)
    assert np.mean(blind) < 0.8


def test_coverage_holds_for_later_rows_of_an_autocorrelated_process():
    rng, coverages = np.random.default_rng(0), []
    for _ in range(10):
        x = rng.normal(size=1800)
        days = np.datetime_as_string(np.datetime64("2020-01-01") + np.arange(1800)).tolist()
        columns = {"day": days, "x": x, "y": x + lfilter([0.5], [1, -0.8], rng.normal(size=1800))}
        old, new = (
            {name: v[part] for name, v in columns.items()} for part in (slice(1500), slice(1500, None))
        )
        answer = ask(train(old, time="day"), new)
        assert not answer["unfamiliar"].any()
        coverages.append(coverage(answer, new["y"]))
    assert_near(coverages, 0.9, 0.02)


TARGETS = {
    "80% zeros": lambda rng, x: (rng.random(len(x)) < 0.4 * x) * rng.lognormal(3, 1, len(x)),
    "counts": lambda rng, x: rng.poisson(0.5 + 6 * x).astype(float),
    "heavy tail": lambda rng, x: x + rng.standard_t(1.5, len(x)),
    "prices": lambda rng, x: rng.lognormal(8 + 3 * x, 0.8),
}


@pytest.mark.parametrize("kind", TARGETS)
def test_awkward_targets_are_covered(kind):
    rng = np.random.default_rng(1)
    old, new = ({"x": x, "y": TARGETS[kind](rng, x)} for x in (rng.random(4000), rng.random(20_000)))
    answer = ask(train(old), new)
    for method in METHODS:
        # Ties let coverage run over: the 5% and 95% quantiles of a count hold more than 90%.
        assert (
            0.88 < coverage(answer, new["y"], method) < (0.975 if kind in ("counts", "80% zeros") else 0.92)
        )
    if kind != "heavy tail":
        assert min(values.min() for values in answer.values()) >= 0
        # The median of these prices is 27% under their mean.
        assert answer["estimate"].mean() == pytest.approx(old["y"].mean(), rel=0.08)


def test_rows_that_miss_together_widen_the_stated_range_after_recalibration_too():
    rng = np.random.default_rng(0)
    trained = train(patients(rng, 100), group="patient")
    for bundle in trained, recalibrate(trained, Table(patients(rng, 100)), replace=True)[0]:
        stated = bundle.evaluation["methods"]["baseline"]
        low, high = wilson(stated["covered"], stated["rows"])
        assert stated["coverage_high"] - stated["coverage_low"] > 1.5 * (high - low)


def test_each_model_of_a_heavy_tailed_amount_holds_its_lower_bound():
    def amounts(rng, rows):
        x = rng.random((3, rows))
        return {"a": x[0], "b": x[1], "c": x[2], "y": (10 + 6 * x[0]) * rng.pareto(2, rows)}

    rng = np.random.default_rng(0)
    new = amounts(rng, 10_000)
    for _ in range(8):
        lower, _ = bounds(ask(train(amounts(rng, 4000)), new), "adaptive")
        assert 0.025 < np.mean(new["y"] < lower) < 0.075
