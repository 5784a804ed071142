"""Ids, words and places count, and nothing that is learned from the target flatters the calibration."""

import numpy as np
import pytest

from giveortake.models.bundle.file import load, save
from tests.tables import ask, bounds, coverage, train


def names(prefix, codes):
    return [f"{prefix}{code}" for code in codes]


def parted(columns, rows):
    return (
        {name: values[part] for name, values in columns.items()} for part in (slice(rows), slice(rows, None))
    )


def error(bundle, new):
    return np.sqrt(np.mean((ask(bundle, new)["estimate"] - new["y"]) ** 2))


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize(
    ("senior", "junior", "space"),
    [("director", "clerk", " "), ("директор", "стажёр", " "), ("部长", "助理", "")],
)
def test_words_carry_over_to_new_titles(senior, junior, space, rng):
    fields = [chr(0x4E10 + at) * 2 if not space else f"unit{chr(97 + at) * (1 + at % 7)}" for at in range(26)]
    high = rng.random(1500) < 0.5
    titles = [space.join([*rng.choice(fields, 3), senior if each else junior]) for each in high]
    bundle = train({"title": titles, "y": 50 + 100 * high + 10 * rng.normal(size=1500)})
    answer = ask(bundle, {"title": [space.join(["zzz", "new", "qqq", each]) for each in (senior, junior)]})
    assert answer["estimate"] == pytest.approx([150, 50], abs=20)


def test_text_can_be_forced_and_is_served_from_the_file(rng, tmp_path):
    tags = ["red;wool", "red;silk", "blue;wool", "green;silk"]
    kinds = rng.integers(4, size=400)
    columns = {"tags": [tags[kind] for kind in kinds], "y": 10.0 * (kinds % 2) + rng.normal(size=400)}
    save(train(columns, text=("tags",)), tmp_path / "model.joblib")
    silk, wool = ask(load(tmp_path / "model.joblib"), {"tags": ["blue;silk", "green;wool"]})["estimate"]
    assert silk > wool


def test_a_bundle_holds_no_word_of_one_row_alone(rng, tmp_path):
    notes = [f"call {word} about order {at}" for at, word in enumerate(rng.choice(["soon", "never"], 300))]
    notes[7] = "call Zebulon about order"
    save(train({"note": notes, "y": rng.normal(size=300)}), tmp_path / "model.joblib")
    (column,) = load(tmp_path / "model.joblib").model.schema.columns
    assert "soon" in column.terms
    assert "zebulon" not in (column.terms + column.typical).lower()


def test_two_ids_count_alone_and_crossed(rng):
    shop, item = rng.integers(30, size=8000), rng.integers(20, size=8000)
    customer = rng.integers(500, size=8000)
    y = rng.normal(size=500)[customer] + rng.normal(size=(30, 20))[shop, item] + 0.3 * rng.normal(size=8000)
    ids = {"shop": names("s", shop), "item": names("i", item), "customer": names("c", customer)}
    old, new = parted(ids | {"y": y}, 6000)
    bundle = train(old)
    assert error(bundle, new) < 0.45  # without either effect, it would be over 1
    assert coverage(ask(bundle, new), new["y"]) == pytest.approx(0.9, abs=0.03)


def test_an_id_is_followed_over_time(rng):
    walks = rng.normal(size=(100, 40)).cumsum(1)
    shop, week = np.divmod(rng.permutation(4000), 40)
    old, new = parted({"shop": names("s", shop), "week": week.astype(float), "y": walks[shop, week]}, 3200)
    # Between its two neighbours, a random walk errs by 0.71 steps. Its own mean errs by 2.6.
    assert error(train(old), new) < 1.0


def test_coordinates_give_each_neighbourhood_an_effect(rng):
    north, east = rng.random((2, 6000))
    y = np.sin(25 * north) * np.sin(25 * east) + 0.1 * rng.normal(size=6000)
    old, new = parted({"latitude": north, "longitude": east, "y": y}, 5000)
    assert error(train(old), new) < 0.5 * y.std()


def test_groups_that_differ_by_orders_of_magnitude_each_get_a_tight_interval(rng):
    country = rng.integers(80, size=4000)
    sizes = (10 ** rng.uniform(1, 9, 80))[country]
    old, new = parted({"country": names("c", country), "y": sizes * rng.lognormal(0, 0.05, 4000)}, 3000)
    answer = ask(train(old), new)
    lower, upper = bounds(answer)
    assert coverage(answer, new["y"]) > 0.86
    assert np.quantile((upper - lower) / sizes[3000:], 0.9) < 2 * (2 * 1.645 * 0.05)


def test_products_with_a_fixed_price_get_narrow_intervals_beside_those_that_vary(rng):
    product = rng.integers(100, size=5000)
    y = rng.uniform(20, 90, 100).round()[product] + np.where(product < 50, 0, 8 * rng.normal(size=5000))
    old, new = parted({"product": names("p", product), "y": y}, 4000)
    lower, upper = bounds(ask(train(old), new))
    fixed = product[4000:] < 50
    assert np.median((upper - lower)[fixed]) < 0.1 * np.median((upper - lower)[~fixed])


def test_effects_obey_the_group(rng):
    def visits(first):
        """A patient's doctor and notes give away who it is, and say nothing of other patients."""
        who = first + np.repeat(np.arange(150), 8)
        doctors, words = rng.integers(40, size=150), rng.integers(60, size=(150, 3))
        notes = [" ".join(names("word", words[each - first])) for each in who]
        y = rng.normal(size=150)[who - first] + 0.1 * rng.normal(size=len(who))
        return {"patient": names("p", who), "doctor": names("d", doctors[who - first]), "note": notes, "y": y}

    bundle, new = train(visits(0), group="patient", text=("note",)), visits(1000)
    assert bundle.evaluation["rmse"] > 0.85
    assert coverage(ask(bundle, new), new["y"]) > 0.8


def test_effects_obey_the_time(rng):
    week, shop = np.divmod(np.arange(6600), 60)
    y = rng.normal(size=(60, 110)).cumsum(1)[shop, week]
    old, new = parted({"shop": names("s", shop), "week": week.astype(float), "y": y}, 6000)
    bundle = train(old, time="week")
    assert bundle.evaluation["rmse"] > 1.5  # a later week would give a row away to within 0.71
    assert coverage(ask(bundle, new), new["y"]) > 0.83
    assert error(bundle, new) < 3.2  # the last value errs by 2.3, and a shop's mean by 6
