"""Corzo and Hong's recipe."""

from dataclasses import replace

import numpy as np
import pytest

from giveortake.errors import Refusal
from giveortake.models.bundle.file import load, save
from giveortake.models.learners.trees import Trees
from giveortake.models.query import Query
from giveortake.training.forecast import paper


def test_lags_are_those_correlated_above_a_half_or_else_the_first_three():
    # A sine of period 12 has autocorrelation cos(30 degrees x lag), less a little for the ends.
    wave = np.sin(2 * np.pi * np.arange(240) / 12 + np.pi / 2)
    assert paper.choose_lags(wave, 12).tolist() == [1, 11, 12, 13, 23, 24]
    assert paper.choose_lags(np.random.default_rng(0).normal(size=240), 12).tolist() == [1, 2, 3]


def test_statistics_follow_the_papers_definitions():
    truth, previous = np.array([1.0, 5, 1, 5]), np.array([5.0, 1, 5, 1])
    assert paper.statistics(truth, previous, truth + 1) == pytest.approx((1, 100 * 1 / 2, 1 - 1 / 16))


def test_networks_of_different_sizes_run_side_by_side():
    inputs = np.random.default_rng(0).normal(size=(30, 3)).astype(np.float32)
    networks = [
        paper.fit_network(inputs, inputs[:, 0] ** 2, hidden=size, seed=0, iterations=3) for size in (1, 5, 2)
    ]
    alone = np.hstack([network.predict(inputs) for network in networks])
    np.testing.assert_allclose(paper._side_by_side(networks).predict(inputs), alone, atol=1e-5)


def test_recursion_continues_a_wave_and_cannot_run_away():
    wave = 100 + 10 * np.sin(2 * np.pi * np.arange(138) / 12)
    model, _ = paper.fit_series(wave[:120], 12, (2,), 0)
    np.testing.assert_allclose(model.paths(wave[None, :120], 18)[0], wave[120:], atol=0.5)
    explosive = Trees.from_nodes(len(model.lags), [-1], [-1], [0], [0], [1.0], [[9.0] * len(model.lags)])
    assert np.abs(replace(model, tree=explosive).paths(wave[None, :120], 500) - 100).max() <= 15 + 1e-9


def test_the_recipe_trains_saves_and_answers_with_intervals(series, tmp_path):
    values = series.seasonal(2, 60)
    trained = series.train([values[0], values[1, :8]], recipe="paper")
    both = trained.bundle.model.keys()
    answer, own = series.ask(trained, series=both), trained.bundle.model.method.recipe.models[0]
    assert len(own.networks.weights) == 10
    np.testing.assert_allclose(answer["estimate"][:1], own.paths(values[:1], 6), rtol=1e-6)
    assert (answer["lower"] < answer["upper"]).all()
    assert '"s001" has no model of its own' in answer["warnings"]["no_own_model"]
    # The mean of two members cannot have a larger RMSE than the mean of theirs.
    for part in trained.bundle.evaluation["paper"].values():
        assert part["ensemble"]["rmse"] <= (part["network"]["rmse"] + part["tree"]["rmse"]) / 2
    save(trained.bundle, tmp_path / "paper.joblib")
    loaded = load(tmp_path / "paper.joblib").model.forecast(None, Query(), both)
    np.testing.assert_array_equal(loaded.columns["upper"], answer["upper"].ravel())


def test_the_recipe_takes_no_drivers(series):
    with pytest.raises(Refusal, match="own lags alone"):
        series.train(series.seasonal(1, 30), recipe="paper", known=("promo",))
