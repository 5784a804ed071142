from itertools import permutations
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import giveortake as got
from giveortake.models.table.explanation import explainer as paths
from giveortake.models.table.explanation.explainer import Explainer, draw_steps

pytestmark = pytest.mark.filterwarnings("ignore::giveortake.GiveOrTakeWarning")

FORMAT_1 = Path(__file__).parents[1] / "format-1"
SHOPS = {"north": -1.0, "south": 0.0, "web": 1.0}


def draw(rng, rows):
    """`noise` sets the size of the error and nothing else, and `idle` does nothing."""
    columns = {name: rng.uniform(-1, 1, rows) for name in ("line", "bowl", "noise", "idle")}
    columns["shop"] = rng.choice(list(SHOPS), rows)
    effects = {
        "line": 3 * columns["line"],
        "bowl": 4 * (columns["bowl"] ** 2 - 1 / 3),
        "shop": np.array([SHOPS[shop] for shop in columns["shop"]]),
    }
    y = 20 + sum(effects.values()) + (0.55 + 0.5 * columns["noise"]) * rng.normal(size=rows)
    return pl.DataFrame(columns | {"y": y}), effects


@pytest.fixture(scope="module")
def training():
    return draw(np.random.default_rng(0), 2000)[0]


@pytest.fixture(scope="module")
def model(training):
    return got.train(training, "y", effort="fast", jobs=1)


def assert_adds_up(answer):
    why, width = (answer.select(f"^{prefix}_.*$").to_numpy().sum(axis=1) for prefix in ("why", "width"))
    np.testing.assert_allclose(why, answer["estimate"], rtol=1e-11, atol=1e-11)
    np.testing.assert_allclose(width, answer["upper"] - answer["lower"], rtol=1e-11, atol=1e-11)


def test_the_shares_find_known_effects(model):
    rows, effects = draw(np.random.default_rng(1), 200)
    answer = model.predict(rows, explain=True)
    for name, effect in (effects | {"noise": 0, "idle": 0}).items():
        assert np.sqrt(np.mean((answer[f"why_{name}"].to_numpy() - effect) ** 2)) < 0.25
    assert answer["why_base"].unique().to_list() == [pytest.approx(20, abs=0.3)]
    widths = {name: answer[f"width_{name}"].abs().mean() for name in rows.columns[:-1]}
    assert widths.pop("noise") > 3 * max(widths.values())


@pytest.mark.parametrize("options", [{}, {"level": 0.5}, {"methods": ["cluster"]}, {"methods": ["baseline"]}])
def test_the_shares_add_up_and_change_nothing_else(model, training, options):
    rows = training.head(30).with_columns(
        pl.col("shop").replace("web", "unseen"), line=pl.when(pl.col("line") > 0).then("line")
    )
    answer = model.predict(rows, explain=True, **options)
    assert_adds_up(answer)
    assert_frame_equal(answer.drop("^(why|width)_.*$"), model.predict(rows, **options), check_exact=True)


def test_a_row_has_the_same_shares_in_any_batch(model, training, monkeypatch):
    training = training.with_columns(line=pl.when(pl.int_range(pl.len()) % 2 == 0).then("line"))
    whole = model.predict(training.head(100), explain=True)
    for start, size in (0, 1), (37, 1), (90, 7):
        part = model.predict(training.slice(start, size), explain=True)
        assert_frame_equal(part, whole.slice(start, size), check_exact=True)
    monkeypatch.setattr(paths, "MOST_CELLS", 10)
    assert_frame_equal(model.predict(training.head(3), explain=True), whole.head(3), check_exact=True)


def test_no_reference_holds_a_value_of_a_training_row(model, training):
    references = model.bundle.model.explainer.references[:, :4]
    assert not np.isin(references, training[:, :4].to_numpy()).any()


def test_all_orders_give_the_shapley_values():
    """A product of k factors that rise from 0 is split evenly between them."""
    steps = np.array(list(permutations(range(4))))
    explainer = Explainer(np.zeros((24, 5)), steps, np.full(24, 1 / 24))

    def function(x):
        return (7 + x[:, 0] * x[:, 1] * x[:, 2] + x[:, 0] * x[:, 3] + x[:, 3] * x[:, 4])[:, None]

    shares = explainer.shares(
        function, np.array([[1.0, 2, 3, 4, 5], [0, 2, 3, 0, 0]]), np.array([0, 1, 2, 3, 3])
    )
    np.testing.assert_allclose(shares[0].T, [[7, 2 + 2, 2, 2, 2 + 20], [7, 0, 0, 0, 0]])


def test_a_wide_table_costs_a_bounded_number_of_points_and_keeps_its_main_columns_apart():
    rng, columns, scored = np.random.default_rng(0), 3000, []
    ranking, slopes = rng.permutation(columns), np.full(columns, 0.01)
    slopes[ranking[:50]] = np.arange(50)

    def function(x):
        scored.append(x.shape[0])
        return (x @ slopes)[:, None]

    explainer = Explainer(np.zeros((8, columns)), draw_steps(ranking, 8, rng), np.full(8, 1 / 8))
    shares = explainer.shares(function, np.ones((1, columns)), np.arange(columns))
    np.testing.assert_allclose(shares[0, 1:, 0], slopes, atol=1e-9)
    assert sum(scored) <= 1024 + 8 and max(scored) * columns <= 1.01 * paths.MOST_CELLS


def test_each_of_the_users_columns_has_one_share():
    rng = np.random.default_rng(0)
    rows = pl.DataFrame(
        {"base": rng.normal(size=200), "day": np.datetime64("2024-01-01") + rng.integers(700, size=200)}
    ).with_columns(note=rng.choice([f"a {word} flat with a view" for word in ("big", "new", "old")], 200))
    rows = rows.with_columns(y=pl.col("base") + pl.col("day").dt.weekday() + rng.normal(size=200))
    answer = got.train(rows, "y", text="note", effort="fast", jobs=1).predict(rows.head(), explain=True)
    assert answer.select("^why_.*$").columns == ["why_base", "why_base_", "why_day", "why_note"]
    assert_adds_up(answer)


def test_a_flagged_row_has_no_shares(model, training):
    rows = training.head(3).with_columns(line=pl.Series(["0.5", "oops", "0.1"]))
    answer = model.predict(rows, explain=True, on_error="flag")
    assert answer["why_bowl"].is_null().to_list() == [False, True, False]


@pytest.mark.parametrize(
    ("name", "rows"), [("table", "rows"), ("counts", "rows"), ("prediction", "guessed-rows")]
)
def test_a_format_1_bundle_is_explained(name, rows):
    model = got.load(FORMAT_1 / f"{name}.joblib")
    answer = model.predict(FORMAT_1 / f"{rows}.csv", explain=True)
    assert_adds_up(answer)
    if name == "prediction":
        _, own, *others = answer.select("^why_.*$")
        assert own.std() > 0 and not np.any(others)
