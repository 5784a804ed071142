import io
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import giveortake as got

KINDS = {
    "pandas": (lambda frame: frame, pd.DataFrame),
    "nullable": (lambda frame: frame.convert_dtypes(), pd.DataFrame),
    "arrow-backed": (lambda frame: frame.convert_dtypes(dtype_backend="pyarrow"), pd.DataFrame),
    "objects": (lambda frame: frame.astype(object), pd.DataFrame),
    "polars": (pl.from_pandas, pl.DataFrame),
    "lazy": (lambda frame: pl.from_pandas(frame).lazy(), pl.DataFrame),
    "arrow": (lambda frame: pa.Table.from_pandas(frame, preserve_index=False), pa.Table),
}


@pytest.fixture(scope="module")
def from_command(orders, giveortake, tmp_path_factory):
    folder = tmp_path_factory.mktemp("orders")
    orders.to_parquet(folder / "orders.parquet", index=False)
    giveortake("train", "orders.parquet", "--target=minutes", "--effort=fast", "--jobs=1", cwd=folder)
    scored = giveortake("predict", "model.joblib", "orders.parquet", "--quantile=0.7", cwd=folder).stdout
    return folder, pl.read_csv(io.StringIO(scored))


@pytest.mark.parametrize("kind", ["pandas", "polars", "arrow"])
def test_a_frame_trains_the_bundle_that_the_command_trains(orders, from_command, kind, tmp_path):
    got.train(KINDS[kind][0](orders), target="minutes", effort="fast", jobs=2).save(tmp_path / "own.joblib")
    assert (tmp_path / "own.joblib").read_bytes() == (from_command[0] / "model.joblib").read_bytes()


@pytest.mark.parametrize("rows", [1, 16, 300])
@pytest.mark.parametrize("kind", KINDS)
def test_the_answer_is_the_commands_as_the_kind_of_frame_given(predictor, orders, from_command, kind, rows):
    convert, expected_type = KINDS[kind]
    answer = predictor.predict(convert(orders[:rows]), quantiles=[0.7])
    assert type(answer) is expected_type
    assert list(getattr(answer, "column_names", answer.columns)) == from_command[1].columns
    for column in from_command[1]:
        np.testing.assert_allclose(np.asarray(answer[column.name]), column[:rows].to_numpy(), rtol=1e-12)


def test_a_path_gives_a_polars_frame_or_writes_a_file(predictor, from_command, tmp_path):
    path = from_command[0] / "orders.parquet"
    assert predictor.predict(path, output=tmp_path / "scored.parquet") is None
    assert predictor.predict(str(path)).equals(pl.read_parquet(tmp_path / "scored.parquet"))


def test_the_index_and_the_kept_columns_come_back_unchanged(predictor, orders):
    before = orders.copy()
    answer = predictor.predict(orders, keep="*")
    pd.testing.assert_frame_equal(answer[orders.columns], orders)
    answer.iloc[0, 0] = -1.0
    answer.loc[answer.index[0], "lower"] = -1.0
    pd.testing.assert_frame_equal(orders, before)
    assert answer.filter(like="_lower").min().min() > 0


def test_keeping_all_columns_renames_those_that_a_result_would_hide(predictor, orders):
    once = predictor.predict(orders, keep="*")
    thrice = predictor.predict(predictor.predict(once.assign(estimate=-1.0), keep="*"), keep="*")
    assert (thrice["input_estimate"] == -1).all()
    assert thrice["input_input_estimate"].equals(once["estimate"]) and thrice["estimate"].equals(
        once["estimate"]
    )


def test_an_index_is_a_column_only_where_it_is_named(orders):
    dated = orders.set_index("placed")

    def columns(**options):
        model = got.train(dated, target="minutes", effort="fast", jobs=1, **options)
        assert model.predict(dated).index.equals(dated.index)
        return [column["name"] for column in model.describe()["schema"]["columns"]]

    assert "placed" not in columns()
    assert "placed" in columns(time="placed")


@pytest.mark.filterwarnings("ignore::giveortake.GiveOrTakeWarning")
def test_a_feature_may_stand_in_the_index_for_every_method(predictor, orders):
    by_depot = orders.set_index("depot")
    assert predictor.evaluate(by_depot).covered == predictor.evaluate(orders).covered
    first, second = (predictor.recalibrate(rows, allow_seen=True) for rows in (by_depot, orders))
    assert first.id == second.id


def test_a_bad_row_is_named_by_its_index_and_can_be_flagged(predictor, orders):
    rows = orders[:3].astype({"items": object}).set_axis([70, 80, 90])
    rows.loc[80, "items"] = "several"
    with pytest.raises(got.GiveOrTakeError, match=r'"items", index 80.* pass on_error="flag"') as caught:
        predictor.predict(rows)
    assert (caught.value.column, caught.value.row) == ("items", 80)
    with pytest.warns(got.GiveOrTakeWarning, match="1 of 3 rows have no answer"):
        answer = predictor.predict(rows, on_error="flag")
    assert answer["estimate"].isna().tolist() == answer["error"].notna().tolist() == [False, True, False]
    assert (answer["cluster"].dtype, answer["unfamiliar"].dtype) == ("Int64", "boolean")


def test_a_warning_has_a_code_and_points_at_the_caller(predictor, orders):
    with pytest.warns(got.GiveOrTakeWarning) as caught:
        predictor.predict(orders[:1].assign(carrier="drone"))
    assert (caught[0].message.code, caught[0].message.column) == ("unseen_category", "carrier")
    assert caught[0].filename == __file__


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"target": ["minutes", "items"]}, "`target` cannot be"),
        ({"target": "minute"}, 'Did you mean "minutes"'),
        ({"level": "high"}, "`level` cannot be"),
        ({"level": 90}, "use 0.9"),
        ({"jobs": 0}, "`jobs` is 1 or more"),
        ({"dates": "european"}, "day-first"),
        ({"group": "carrier"}, "^`group` needs at least 4 groups"),
        ({"data": np.ones((50, 2))}, "giveortake.Regressor"),
        ({"data": pd.DataFrame([[1, 2]], columns=["a", "a"])}, 'Two columns are named "a"'),
        ({"data": pd.DataFrame({"minutes": []})}, "no rows"),
        ({"data": "absent.csv"}, "There is no file"),
    ],
)
def test_a_mistake_is_one_kind_of_error_in_pythons_words(orders, options, words):
    with pytest.raises(got.GiveOrTakeError, match=words) as caught:
        got.train(**{"data": orders, "target": "minutes", "effort": "fast"} | options)
    assert isinstance(caught.value, ValueError) and "--" not in str(caught.value)


def test_an_unknown_choice_for_bad_rows_is_refused(predictor, orders):
    with pytest.raises(got.GiveOrTakeError, match="on_error"):
        predictor.predict(orders, on_error="skip")


def test_a_model_survives_saving_and_pickling(predictor, orders, tmp_path):
    predictor.save(tmp_path / "orders.joblib")
    for copy in got.load(tmp_path / "orders.joblib"), pickle.loads(pickle.dumps(predictor)):
        assert copy.id == predictor.id
        pd.testing.assert_frame_equal(copy.predict(orders), predictor.predict(orders))


@pytest.mark.filterwarnings("ignore::giveortake.GiveOrTakeWarning")
def test_recalibrating_gives_a_new_model_that_covers_the_new_noise(predictor, orders):
    rng = np.random.default_rng(1)
    mean = predictor.predict(orders)["estimate"]
    later, last = (orders.assign(minutes=(mean + 6 * rng.normal(size=len(mean))).clip(0)) for _ in range(2))
    assert predictor.evaluate(last).lost
    assert predictor.recalibrate(later).evaluate(last)["coverage"] > 0.8
    assert predictor.evaluate(last).coverage < 0.7


def test_a_notebook_shows_the_users_names_as_text(orders):
    model = got.train(orders.rename(columns={"depot": "<b>depot"}), target="minutes", effort="fast", jobs=1)
    for shown in model, model.inspect():
        assert "&lt;b&gt;depot" in shown._repr_html_() and "<b>" not in shown._repr_html_()
        assert "<b>depot" in repr(shown)


def test_what_is_written_names_options_as_its_caller_does(predictor, orders, giveortake, tmp_path):
    data, bundle, report = tmp_path / "orders.csv", tmp_path / "orders.joblib", tmp_path / "report.html"
    orders.assign(note="Größe und Übergewicht").to_csv(data, index=False, encoding="windows-1252")
    with pytest.warns(got.GiveOrTakeWarning):
        result = predictor.evaluate(data, report=report)
    assert any(each.message.endswith("pass `encoding`.") for each in result.warnings)
    assert "pass `encoding`." in report.read_text()
    predictor.save(bundle)
    giveortake("evaluate", bundle, data, "--report", report)
    assert "pass --encoding." in report.read_text()


@pytest.mark.parametrize("convert", [lambda table: table, pl.DataFrame])
def test_a_pandas_index_that_came_through_arrow_is_no_feature(orders, predictor, convert):
    ranked = orders.set_index(orders["minutes"].rank().rename(None))
    rows = convert(pa.Table.from_pandas(ranked))
    assert got.train(rows, target="minutes", effort="fast", jobs=1).id == predictor.id
    assert len(predictor.predict(rows, keep="*")) == len(orders)


def test_a_named_range_index_that_came_through_arrow_can_be_kept(orders, predictor):
    rows = pa.Table.from_pandas(orders.reset_index(drop=True).rename_axis("line"))
    assert predictor.predict(rows, keep="line")["line"].to_pylist() == list(range(len(orders)))
