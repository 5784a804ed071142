import itertools
import tracemalloc

import joblib
import numpy as np
import pytest
from scipy.stats import poisson

from giveortake.errors import Refusal
from giveortake.formats.table import Table
from giveortake.models.query import Query
from giveortake.training.table.folds import make_folds
from giveortake.training.table.members import PLANS
from giveortake.training.table.members.contract import Pilot
from giveortake.training.table.sample import Sample
from giveortake.training.table.train import TableSettings, fit_table
from tests.tables import ask, bounds, coverage, noisy_wave, train


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(scope="module")
def wave():
    return noisy_wave(np.random.default_rng(1), 400)


@pytest.fixture(scope="module")
def bundle(wave):
    return train(wave, "standard")


def test_higher_level_contains_lower_and_all_contain_the_estimate(bundle, rng):
    rows = {"x": np.append(rng.uniform(-1, 2, 300), [1e300, np.nan]), "z": rng.normal(0, 3, 302)}
    answers = [ask(bundle, rows, level=level) for level in (0.001, 0.1, 0.5, 0.9, 0.99, 0.995, 0.9975)]
    for method in bundle.model.methods:
        lower, upper = np.array([[*bounds(answer, method)] for answer in answers]).swapaxes(0, 1)
        ladder = np.vstack([lower[::-1], answers[0]["estimate"], upper])
        assert np.isfinite(ladder).all()
        assert (np.diff(ladder, axis=0) >= 0).all()
    np.testing.assert_array_equal(answers[0]["estimate"], answers[-1]["estimate"])


def test_the_chance_above_a_quantile_is_its_complement(bundle):
    row = {"x": [0.7], "z": [0.0]}
    for probability in (0.05, 0.3, 0.5, 0.95):
        value = float(ask(bundle, row, quantiles=(probability,))[f"quantile_{probability}"][0])
        *_, chance = ask(bundle, row, thresholds=(value,)).values()
        assert chance[0] == pytest.approx(1 - probability, abs=2 / 400)


def test_a_row_gets_the_same_bits_alone_and_in_a_long_batch(bundle, rng):
    rows = noisy_wave(rng, 5000)
    whole = ask(bundle, rows, quantiles=(0.2,))
    for at in (0, 4095, 4999):
        alone = ask(bundle, {name: [float(values[at])] for name, values in rows.items()}, quantiles=(0.2,))
        assert {name: values[0] for name, values in alone.items()} == {n: v[at] for n, v in whole.items()}


def test_the_bundle_is_the_same_whatever_the_jobs(bundle, wave):
    with joblib.parallel_config("loky", n_jobs=2, mmap_mode="c"):
        assert train(wave, "standard").id == bundle.id


def test_members_without_weight_are_not_stored_but_the_networks_are(rng):
    x = rng.random(600)
    steps = train({"x": x, "y": (x * 12).astype(int) % 2 + 0.01 * rng.normal(size=600)}).model.describe()
    smooth = train({"x": x, "y": np.sin(3 * x) + 1e-4 * rng.normal(size=600)}).model.describe()
    assert steps["committee"]["boosted_trees"] > steps["committee"]["networks"]
    assert list(smooth["committee"]) == ["networks"]


@pytest.mark.parametrize("name", PLANS)
def test_weights_reach_every_member(name, rng):
    side = rng.choice([-1.0, 1.0], 300)
    sample = Sample(rng.normal(size=(300, 2)).astype(np.float32), side, np.where(side > 0, 1.98, 0.02), 2)
    other = Sample(sample.inputs[::-1].copy(), side, sample.weights, 2)
    member = PLANS[name](Pilot([(sample, other)], 300, False, 0))(sample, 0)
    assert member.predict(rng.normal(size=(200, 2)).astype(np.float32))[:, 0].mean() > 0.4


def test_weights_move_the_estimate_but_every_row_counts_alike_in_calibration(rng):
    side = rng.choice([0.0, 10.0], 1000)
    columns = {"x": rng.random(1000), "w": np.where(side > 0, 99.0, 1.0), "y": side + rng.normal(size=1000)}
    answer = ask(train(columns, weight="w"), columns)
    assert answer["estimate"].mean() == pytest.approx(9.9, abs=0.3)
    assert coverage(answer, columns["y"]) == pytest.approx(0.9, abs=0.04)


def test_a_constant_target_gives_the_constant(rng):
    answer = ask(train({"x": rng.random(50), "y": np.full(50, 7.5)}, "standard"), {"x": [0.3, 9.0]})
    for name, values in answer.items():
        if name.endswith(("estimate", "lower", "upper")):
            np.testing.assert_allclose(values, 7.5, rtol=1e-12)


def test_counts_get_the_quantiles_and_chances_of_their_distribution(rng):
    bundle = train({"x": rng.random(6000), "y": rng.poisson(4, 6000).astype(float)})
    answer = ask(bundle, {"x": rng.random(200)}, quantiles=(0.15, 0.85), thresholds=(-1.0, 4.0, 4.9))
    assert [np.median(answer[f"quantile_{p}"]) for p in (0.15, 0.85)] == [*poisson.ppf([0.15, 0.85], 4)]
    assert answer["above_4"].mean() == pytest.approx(poisson.sf(4, 4), abs=0.02)
    np.testing.assert_array_equal(answer["above_4"], answer["above_4.9"])
    assert (answer["above_-1"] == 1).all()


@pytest.mark.parametrize(
    ("limits", "lowest", "highest"),
    [
        ({}, 0, np.inf),
        ({"floor": -np.inf}, -np.inf, np.inf),
        ({"cap": 1.0}, 0, 1),
        ({"floor": 0.2}, 0.2, np.inf),
    ],
)
def test_floor_and_cap_each_work_alone(limits, lowest, highest, rng):
    columns = {"x": rng.random(200), "y": rng.exponential(size=200)}
    trained = fit_table(Table(columns), TableSettings("y", "fast", **limits))
    lower, upper = bounds(ask(trained.bundle, columns, level=0.99), "baseline")
    assert lower.min() == lowest if np.isfinite(lowest) else lower.min() < 0
    assert upper.max() == highest if np.isfinite(highest) else upper.max() > 2
    assert ("floor" in [notice.code for notice in trained.notices]) == ("floor" not in limits)


def test_clusters_bias_and_coordinates_can_be_fixed(wave, rng):
    bundle = train(wave, clusters=5, bias=0.25, cluster_on=("Z",))
    methods = bundle.model.describe()["methods"]
    assert (
        methods["cluster"]["bias"],
        methods["variance"]["bias"],
        len(methods["cluster"]["half_widths"]),
    ) == (0.25, 0.25, 5)
    assert len(set(ask(bundle, {"x": rng.random(50), "z": np.full(50, 0.3)})["cluster"])) == 1


def test_cluster_half_widths_spend_the_papers_budget(wave):
    bundle = train(wave)
    method = bundle.model.describe()["methods"]["cluster"]
    sizes = [cluster["size"] for cluster in bundle.evaluation["clusters"]]
    assert np.dot(sizes, method["half_widths"]) == pytest.approx(
        (1 + method["slack"]) * 400 * bundle.evaluation["mae"]
    )


def test_usual_values_in_an_unseen_combination_are_unfamiliar(rng):
    x = rng.uniform(-1, 1, 500)
    columns = {"a": x, "b": x + 0.01 * rng.normal(size=500), "y": x + rng.normal(size=500)}
    answer = train(columns, clusters=8).model.predict(Table({"a": [0.9, 0.9], "b": [0.9, -0.9]}), Query())
    assert answer.columns["unfamiliar"].tolist() == [False, True]
    assert [warning.code for warning in answer.warnings] == ["unusual_row"]


def test_a_category_with_its_own_noise_gets_its_own_width(rng):
    shop = rng.choice(list("abcd"), 2000)
    bundle = train({"shop": shop.tolist(), "y": rng.normal(0, np.where(shop == "c", 5, 1))})
    lower, upper = bounds(ask(bundle, {"shop": list("abcd")}))
    np.testing.assert_allclose(upper - lower, 2 * 1.645 * np.array([1, 1, 5, 1]), rtol=0.2)


def test_many_meaningless_categories_do_not_flatter_the_evaluation(rng):
    old, new = (
        {"code": [f"c{i}" for i in rng.integers(300, size=n)], "y": rng.normal(size=n)} for n in (1000, 5000)
    )
    bundle = train(old, categorical=("code",))
    assert bundle.evaluation["rmse"] > 0.95 * old["y"].std()
    assert coverage(ask(bundle, new), new["y"]) == pytest.approx(0.9, abs=0.035)


def test_a_users_own_prediction_is_the_estimate(rng):
    old, new = (
        rows | {"guess": np.sin(5 * rows["x"])} for rows in (noisy_wave(rng, 2000), noisy_wave(rng, 5000))
    )
    bundle = train(old, prediction="guess")
    answer = ask(bundle, new)
    np.testing.assert_array_equal(answer["estimate"], new["guess"])
    assert bundle.model.methods == ("baseline", "cluster", "adaptive")
    assert "variance method" in bundle.model.describe()["notes"][0]
    assert coverage(answer, new["y"]) == pytest.approx(0.9, abs=0.025)


@pytest.mark.parametrize(("grouped", "timed"), list(itertools.product([False, True], repeat=2)))
@pytest.mark.parametrize("rows", [400, 120_000])
def test_no_stage_learns_from_its_own_group_or_from_later_rows(grouped, timed, rows, rng):
    groups, times = rng.integers(0, 40, rows), rng.integers(0, 50, rows).astype(float)
    folds = make_folds(rows, groups if grouped else None, times if timed else None, False)
    for _ in range(2):
        assert len(folds.splits) >= 1
        for fitting, held in folds.splits:
            assert not np.isin(held, fitting).any()
            assert not grouped or not np.isin(groups[held], groups[fitting]).any()
            assert not timed or times[fitting].max() < times[held].min()
        folds, groups, times = folds.take(folds.checked), groups[folds.checked], times[folds.checked]


@pytest.mark.parametrize(
    ("rows", "settings", "message"),
    [
        (5, {}, "at least 12 rows with a target, and there are 5"),
        (50, {"level": 0.99}, "needs 99 calibration rows, and there are 50"),
        (50, {"level": 90}, "use 0.9"),
        (50, {"bias": 1.5}, "from 0 to 1"),
        (50, {"clusters": 51}, "1 to 50"),
        (50, {"floor": 2.0, "cap": 1.0}, "floor must lie below the cap"),
        (50, {"cluster_on": ("y",)}, '"y" is not one'),
    ],
)
def test_impossible_training_is_refused(rows, settings, message, rng):
    with pytest.raises(Refusal, match=message):
        train(noisy_wave(rng, rows), **settings)


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ({"level": 0.999}, "needs 999 calibration rows, and there are 400"),
        ({"methods": ("best",)}, 'no method "best"'),
        ({"quantiles": (95.0,)}, "use 0.95"),
        ({"thresholds": (np.nan,)}, "finite number"),
        ({"keep": ("Estimate",)}, "cannot be kept"),
    ],
)
def test_impossible_questions_are_refused(bundle, query, message):
    with pytest.raises(Refusal, match=message):
        ask(bundle, {"x": [0.5], "z": [0], "Estimate": [1]}, **query)


def codes(columns, **settings):
    return [
        notice.code for notice in fit_table(Table(columns), TableSettings("y", "fast", **settings)).notices
    ]


@pytest.mark.parametrize("size", [740, 1800])
def test_new_rows_are_covered_though_training_rows_were_exported_again(size, rng):
    old, new = ({name: rng.normal(size=rows) for name in "abcy"} for rows in (600, 5000))
    repeated = {name: np.resize(values, size) for name, values in old.items()}
    bundle = train(repeated)
    assert coverage(ask(bundle, new), new["y"]) == pytest.approx(0.9, abs=0.04)
    assert bundle.evaluation["rmse"] > 0.95 * old["y"].std()
    assert "copies" in codes(repeated)


def test_rows_that_repeat_by_chance_are_not_copies(rng):
    size = rng.integers(0, 60, 600).astype(float)
    assert "copies" not in codes({"size": size, "y": rng.poisson(size / 20).astype(float)})


@pytest.mark.parametrize("binary", [False, True])
def test_the_chance_of_anything_at_all_is_calibrated_on_mostly_zeros(binary, rng):
    x = rng.random(4000)
    bundle = train(
        {"x": x, "y": (rng.random(4000) < 0.4 * x) * (1.0 if binary else rng.lognormal(3, 1, 4000))}
    )
    answer = ask(bundle, {"x": x}, thresholds=(0.0, 0.5), quantiles=(0.75,))
    for rows in (x < 0.3, x > 0.7):
        assert answer["above_0"][rows].mean() == pytest.approx(0.4 * x[rows].mean(), abs=0.04)
    assert np.mean(np.abs(answer["above_0"] - answer["above_0.5"]) < 0.03) > 0.98
    assert np.mean((answer["quantile_0.75"] > 0) == (answer["above_0"] > 0.25)) > 0.99


def test_rows_of_no_weight_are_left_out(wave):
    junk = {name: np.append(values, np.full(40, -999.0)) for name, values in wave.items()}
    weighted = train(junk | {"w": np.repeat([1.0, 0.0], [400, 40])}, weight="w")
    np.testing.assert_allclose(ask(weighted, wave)["lower"], ask(train(wave), wave)["lower"])


def test_one_stray_target_is_named_and_moves_no_other_estimate(rng):
    x = rng.normal(size=1000)
    columns = {"x": x, "y": np.append(20 + 3 * x[1:] + rng.normal(size=999), 99_999)}
    columns["x"] = np.roll(x, -1)
    assert np.median(ask(train(columns), columns)["estimate"] - 20 - 3 * columns["x"]) == pytest.approx(
        0, abs=0.3
    )
    assert "stray_target" in codes(columns)


def test_a_row_far_past_the_training_times_draws_a_warning(rng):
    model = train({"t": np.arange(400.0), "y": rng.normal(size=400)}, time="t").model
    soon, late = (model.predict(Table({"t": [t]}), Query()) for t in (450, 600))
    assert not soon.warnings
    assert [warning.code for warning in late.warnings] == ["far_ahead"]
    assert not late.columns["unfamiliar"].any()


def test_memory_grows_no_faster_than_the_columns(rng):
    def peak(width):
        columns = {f"x{at}": values for at, values in enumerate(rng.normal(size=(width, 30)))}
        tracemalloc.start()
        train(columns | {"y": rng.normal(size=30)})
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    assert peak(410) * 2.3 > peak(820)
