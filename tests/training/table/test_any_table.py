"""Properties that hold for any table, from its bytes to its answers."""

import io

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from giveortake.errors import Refusal
from giveortake.formats import read_table, write_tables
from giveortake.formats.registry import FORMATS
from giveortake.formats.table import Table
from giveortake.models.query import Query
from giveortake.training.table.train import TableSettings, train_table

# Each example trains a model, so shrinking a failure would take minutes.
QUICK = settings(derandomize=True, deadline=None, phases=[Phase.generate])
MAKERS = {
    "normal": lambda random, n: random.normal(size=n).round(6),
    "tiny": lambda random, n: random.integers(1, 999, n) * 1e-20,
    "huge": lambda random, n: random.integers(-999, 999, n) * 1e20,
    "heavy": lambda random, n: random.standard_cauchy(n).round(3),
    "zeros": lambda random, n: random.poisson(0.2, n),
    "constant": lambda random, n: np.full(n, 7),
    "money": lambda random, n: [f"${value:,.2f}" for value in random.lognormal(7, 2, n)],
    "labels": lambda random, n: random.choice(["a", "B", "é, ü", "=1+1", "01"], n),
    "flags": lambda random, n: random.random(n) < 0.3,
    "dates": lambda random, n: (np.datetime64("2020-01-01") + random.integers(0, 900, n)).astype(str),
    "ids": lambda random, n: [f"id-{row}" for row in range(n)],
    "mixed": lambda random, n: [(1, "two", 3.5, "inf")[at] for at in random.integers(0, 4, n)],
}
NUMBERS = ("normal", "tiny", "huge", "heavy", "zeros", "money")


@st.composite
def tables(draw, sizes=(1, 3, 12, 25, 60, 150), targets=tuple(MAKERS), kinds=tuple(MAKERS)):
    random, size = np.random.default_rng(draw(st.integers(0, 99))), draw(st.sampled_from(sizes))
    chosen = draw(st.lists(st.sampled_from(kinds), min_size=1, max_size=4))
    columns = {}
    for name, kind in [
        ("y", draw(st.sampled_from(targets))),
        *((f"x{at}", k) for at, k in enumerate(chosen)),
    ]:
        values, gaps = MAKERS[kind](random, size), draw(st.sampled_from([0, 0, 0.2, 0.97 * (name != "y")]))
        values = values if isinstance(values, list) else values.tolist()
        columns[name] = [None if random.random() < gaps else value for value in values]
    return Table(columns)


def train(table):
    return train_table(table, TableSettings(target="y", effort="fast", level=0.8))


def saved(table, chosen):
    file = io.BytesIO()
    write_tables([table], file, chosen.media_type)
    return read_table(file.getvalue())


@settings(QUICK, max_examples=25)
@given(tables())
def test_any_table_gives_finite_ordered_nested_bounds_or_a_short_refusal(table):
    try:
        model = train(table).model
    except Refusal as refusal:
        assert all(20 < len(line) < 400 for line in str(refusal).split("\n"))
        return
    assert_sound(model, table)


@settings(QUICK, max_examples=15)
@given(tables(sizes=(60, 150), targets=NUMBERS, kinds=tuple(MAKERS)[:-1]))
def test_any_table_with_enough_rows_and_one_usable_column_is_trained(table):
    table.columns["size"] = np.random.default_rng(0).normal(size=len(table)).round(3).tolist()
    assert_sound(train(table).model, table)


def assert_sound(model, table):
    low, high = (model.predict(table, Query(level)).columns for level in (0.5, 0.8))
    for method in model.methods:
        lower, upper = f"{method}_lower", f"{method}_upper"
        steps = np.array([high[lower], low[lower], low["estimate"], low[upper], high[upper]])
        assert np.isfinite(steps).all()
        assert (np.diff(steps, axis=0) >= 0).all()


@settings(QUICK, max_examples=8)
@given(tables(sizes=(60,), targets=("normal", "money"), kinds=tuple(MAKERS)[:-1]), st.sampled_from(FORMATS))
def test_answers_do_not_depend_on_column_order_batching_or_format(table, chosen):
    table.columns["size"] = np.random.default_rng(0).normal(size=len(table)).round(3).tolist()
    reordered = Table(dict(reversed(table.columns.items())))
    model = train(table).model

    def bounds(model, table):
        columns = model.predict(table, Query()).columns
        return np.array([columns[name] for name in ("estimate", "lower", "upper", "cluster", "unfamiliar")])

    expected = pytest.approx(bounds(model, table), rel=1e-5, abs=1e-5)
    assert bounds(train(saved(reordered, chosen)).model, table) == expected
    assert np.hstack([bounds(model, table.take([row])) for row in range(len(table))]) == expected
    for each in FORMATS:
        assert bounds(model, saved(reordered, each)) == expected


@pytest.mark.parametrize(("factor", "shift"), [(1e-6, 0), (1e6, 0), (1.8, 1e9)])
def test_change_of_units_keeps_coverage_and_score(factor, shift):
    random = np.random.default_rng(0)
    x = random.uniform(1, 3, (2, 2400))
    y = 5 * x[0] + x[1] * random.normal(size=2400)

    def judged(factor, shift):
        table = Table({"a": x[0] * factor + shift, "b": x[1] / factor, "y": y * factor})
        answer = train(table.take(range(400))).model.predict(table.take(range(400, 2400)), Query()).columns
        lower, upper, truth = answer["lower"] / factor, answer["upper"] / factor, y[400:]
        miss = np.maximum(lower - truth, 0) + np.maximum(truth - upper, 0)
        return np.mean(miss == 0), np.mean(upper - lower + 10 * miss)

    assert judged(factor, shift) == pytest.approx(judged(1, 0), rel=0.02)
