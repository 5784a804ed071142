import pickle

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import Ridge
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeRegressor
from sklearn.utils.estimator_checks import check_estimator

from giveortake import Regressor

TEN_ROWS = "It fits on ten rows or fewer, which are too few to calibrate an interval on."
EXPECTED_FAILURES = {
    "check_regressors_no_decision_function": TEN_ROWS,
    "check_fit2d_1feature": TEN_ROWS,
    "check_sample_weight_equivalence_on_dense_data": (
        "A weight is not a repeated row: it counts in fitting the estimate, while coverage counts rows."
    ),
}


def linear(count, seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(count, 3))
    return X, X @ [3.0, -2.0, 0.0] + rng.normal(size=count)


def coverage(bounds, truth):
    return np.mean((bounds[:, 0] <= truth) & (truth <= bounds[:, 1]))


@pytest.mark.filterwarnings("ignore::giveortake.GiveOrTakeWarning")
def test_scikit_learns_own_checks_pass():
    estimator = Regressor(effort="fast", jobs=1)
    results = check_estimator(estimator, expected_failed_checks=EXPECTED_FAILURES, on_skip=None)
    assert {each["check_name"] for each in results if each["status"] == "xfail"} == set(EXPECTED_FAILURES)


@pytest.mark.filterwarnings("ignore::giveortake.GiveOrTakeWarning")
def test_it_works_in_a_pipeline_under_cross_validation():
    # The signal's variance is 13 and the noise's is 1, so the best R² is 13/14.
    pipeline = make_pipeline(StandardScaler(), Regressor(effort="fast", jobs=1))
    assert cross_val_score(pipeline, *linear(600, 0), cv=3).mean() == pytest.approx(13 / 14, abs=0.03)


@pytest.mark.filterwarnings("ignore::giveortake.GiveOrTakeWarning")
def test_an_estimator_that_memorises_its_rows_still_gets_intervals_that_cover():
    (X, y), (new, truth) = linear(3000, 1), linear(4000, 2)
    tree = DecisionTreeRegressor(random_state=0)
    model = Regressor(estimator=tree, jobs=1).fit(X, y)
    assert not hasattr(tree, "tree_")
    np.testing.assert_array_equal(model.predict(new), clone(tree).fit(X, y).predict(new))
    for level in 0.5, 0.9:
        assert coverage(model.predict_interval(new, level=level), truth) == pytest.approx(level, abs=0.045)


def test_a_frame_with_categories_and_gaps_is_taken_and_the_model_pickles(orders, predictor):
    X, y = orders.drop(columns="minutes"), orders["minutes"]
    model = pickle.loads(pickle.dumps(Regressor(effort="fast", jobs=1).fit(X, y)))
    expected = predictor.predict(X)
    np.testing.assert_allclose(model.predict(X), expected["estimate"])
    np.testing.assert_allclose(model.predict_interval(X), expected[["lower", "upper"]])
    with pytest.raises(ValueError, match="feature names"):
        model.predict(X[X.columns[::-1]])


def test_the_users_estimator_may_read_what_we_cannot():
    rng = np.random.default_rng(0)
    sizes = rng.integers(1, 6, 400)
    texts, y = ["big " * size for size in sizes], sizes + rng.normal(0, 0.1, 400)
    model = Regressor(make_pipeline(CountVectorizer(), Ridge()), jobs=1).fit(texts, y)
    ((lower, upper),) = model.predict_interval(["big big big"])
    assert 2.7 < lower < 3 < upper < 3.3


@pytest.mark.filterwarnings("ignore::giveortake.GiveOrTakeWarning")
def test_with_groups_the_interval_is_for_new_groups():
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(60), 10)
    X, y = rng.normal(size=(60, 1))[groups], rng.normal(size=60)[groups] + rng.normal(0, 0.05, 600)

    def width(**options):
        model = Regressor(DecisionTreeRegressor(), jobs=1).fit(X, y, **options)
        return np.diff(model.predict_interval(X)).mean()

    assert width() < 0.5 and width(groups=groups) > 2 * 1.645
