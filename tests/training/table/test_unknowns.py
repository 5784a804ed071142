"""What training could not teach shows in the width."""

import numpy as np
import pytest

from tests.tables import ask, bounds, coverage, train


def shipments(rng, rows):
    weight, depot = rng.uniform(0, 100, rows), rng.integers(4, size=rows)
    y = 3 * weight + 40 * depot + rng.normal(size=rows)
    return {"weight": weight, "depot": [f"d{each}" for each in depot], "other": rng.normal(size=rows), "y": y}


@pytest.fixture(scope="module", params=["fast", "standard"])
def shipped(request):
    return train(shipments(np.random.default_rng(0), 600), request.param)


@pytest.fixture
def new():
    return shipments(np.random.default_rng(1), 500)


def widths(answer):
    lower, upper = bounds(answer)
    return upper - lower


@pytest.mark.parametrize(("column", "span"), [("weight", 300), ("depot", 120)])
def test_a_newly_missing_value_is_flagged_and_as_wide_as_not_knowing_it(shipped, new, column, span):
    answer = ask(shipped, new | {column: [None] * 500})
    assert answer["unfamiliar"].all()
    for method in shipped.model.methods:
        assert coverage(answer, new["y"], method) > 0.8
    assert widths(answer).mean() < 1.4 * span


def test_a_newly_missing_value_that_does_not_matter_costs_no_width(shipped, new):
    assert widths(ask(shipped, new | {"other": [None] * 500})).mean() < 1.3 * widths(ask(shipped, new)).mean()


def test_a_new_category_may_be_like_any_known_one(shipped, new):
    answer = ask(shipped, new | {"depot": ["new"] * 500})
    assert answer["unfamiliar"].all()
    assert coverage(answer, new["y"]) > 0.85


def test_a_rare_category_is_wider_than_a_common_one():
    rng = np.random.default_rng(0)
    depot = np.append(rng.integers(3, size=2000), [3, 3])
    y = np.array([0, 5, 10, 30])[depot] + rng.normal(size=len(depot))
    bundle = train({"depot": [f"d{each}" for each in depot], "x": rng.random(len(y)), "y": y})
    answer = ask(bundle, {"depot": ["d1", "d3"], "x": [0.5, 0.5]})
    assert widths(answer)[1] > 1.1 * widths(answer)[0]
    assert answer["lower"][1] < 30 < answer["upper"][1]


@pytest.mark.parametrize("sign", [1, -1])
def test_a_plain_relation_is_followed_into_the_tail_and_past_it(sign):
    rng = np.random.default_rng(0)

    def flights(late):
        carrier = rng.integers(12, size=len(late))
        y = late + carrier + 15 * rng.normal(size=len(late))
        return {"late": sign * late, "carrier": [f"c{each}" for each in carrier], "y": y}

    bundle = train(flights(rng.lognormal(2, 1.1, 6000).clip(max=400)))
    for late in (rng.uniform(250, 400, 200), rng.uniform(500, 1000, 200)):
        new = flights(late)
        answer = ask(bundle, new)
        assert coverage(answer, new["y"]) > 0.8
        assert answer["estimate"].mean() == pytest.approx(new["y"].mean(), rel=0.2)


def test_a_relation_that_levels_off_past_the_training_rows_is_still_covered():
    rng = np.random.default_rng(0)
    old, new = (
        {"x": x, "y": np.minimum(x, 10) + 0.5 * rng.normal(size=len(x))}
        for x in (rng.uniform(0, 10, 2000), rng.uniform(11, 20, 300))
    )
    assert coverage(ask(train(old), new), new["y"]) > 0.8


def test_a_tail_that_the_model_keeps_up_with_is_not_widened():
    """The errors in the tail are larger than the others, but tiny beside the rise there."""
    rng = np.random.default_rng(0)
    x = rng.laplace(size=2000)
    noise = np.where(np.abs(x) > 4.5, 0.05, 0.01)
    bundle = train({"x": x, "y": x + noise * rng.normal(size=2000)})
    assert widths(ask(bundle, {"x": np.sort(x)[[2, -3]]})).max() < 0.4
