"""A forecaster with a store: post the actuals, ask for the forecast."""

import time

import numpy as np
import polars as pl
import pytest

import giveortake as got
from giveortake.formats.table import as_list
from giveortake.models.bundle.file import save
from giveortake.models.evaluation.evaluate import evaluate
from giveortake.service.live import forecast_outcomes
from giveortake.service.store import actuals, matching
from tests import sales
from tests.service.test_layouts import LATER, PAST, as_csv, in_parts, pivoted

OUTCOMES = "/models/weekly/outcomes"


def weeks(count, **changes):
    return pl.DataFrame(
        {name: as_list(cells) for name, cells in sales.walks(count, **changes).columns.items()}
    )


def forecast(shop, rows=None, **options):
    return pl.DataFrame(shop.post("/forecast", rows, **options)["forecasts"])


def counts(answer):
    return answer["matched"], answer["unmatched"], answer["repeated"]


def trained(rows, folder, target="sales", **options):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("warnings.warn", lambda *_, **__: None)
        got.train_forecast(rows, target=target, jobs=1, output=folder / "weekly.joblib", **options)
    return folder / "weekly.joblib"


def test_each_weeks_values_sent_once_are_scored_against_what_was_issued(open_shop, address, make_app, models):
    shop, later, issued = open_shop(address, adapt=False), weeks(10), []
    for week in later.partition_by("week"):
        issued.append(forecast(shop))
        assert issued[-1]["week"].min() == week["week"][0]
        assert counts(shop.post(OUTCOMES, week)) == (12, 0, 0)
    judged = pl.concat(issued).join(later, on=["shop", "week"])
    by_step = (
        judged.group_by("step").agg(pl.len(), pl.col("sales").is_between("lower", "upper").sum()).sort("step")
    )
    found = shop.coverage("weekly", by="shop")
    assert [(each["step"], each["rows"], each["covered"]) for each in found["by_step"]] == by_step.rows()
    assert len(found["segments"]) == 12

    whole = {"columns": later.to_dict(as_series=False)}
    assert forecast(shop).equals(
        pl.DataFrame(make_app(models).test_client().post("/forecast", json=whole).json["forecasts"])
    )
    assert shop.get("/models/weekly/history", shop="B").json["next_times"][0] == 90
    assert shop.export("weekly").sort("shop", "week").equals(later.sort("shop", "week"))
    assert shop.export("weekly", answers=True).height == judged.height


def test_values_may_come_out_of_order_twice_and_corrected(open_shop, address):
    shop, later = open_shop(address, adapt=False), weeks(20)
    expected = forecast(shop, later, record=False)
    assert shop.coverage("weekly")["served"] == 0
    for week in later.with_columns(pl.col("sales") + 50).partition_by("week")[::-1]:
        assert counts(shop.post(OUTCOMES, week)) == (0, 12, 0)
    answer = shop.post(OUTCOMES, later)
    assert counts(answer) == (0, 0, 240) and answer["corrected"] == 240
    assert forecast(shop).equals(expected)


def test_forecasts_and_their_totals_widen_with_the_noise(small_shop):
    plain = forecast(small_shop, weeks(16, noise=4), total=True, record=False)
    for week in weeks(16, noise=4).partition_by("week"):
        forecast(small_shop)
        small_shop.post(OUTCOMES, week)
    served = forecast(small_shop, total=True)
    stretch = small_shop.coverage("weekly")["correction"]["stretch"]
    for prefix in ("", "total_"):
        after, before = (each[f"{prefix}upper"] - each[f"{prefix}lower"] for each in (served, plain))
        assert (after / before).mean() == pytest.approx(stretch, rel=0.1) and stretch > 1.1
    first = served.filter(step=1)
    assert first["total_upper"].to_numpy() == pytest.approx(first["upper"].to_numpy())
    assert served.columns == plain.columns


def test_old_values_stay_until_a_bundle_has_them_and_then_its_own_win(
    open_shop, sqlite, tmp_path, monkeypatch
):
    shop, later, now = open_shop(sqlite, adapt=False), weeks(6), time.time
    with monkeypatch.context() as patch:
        patch.setattr(time, "time", lambda: now() - 91 * 86_400)
        shop.post(OUTCOMES, later.with_columns(sales=pl.when(week=82).then(0).otherwise("sales")))
    shop.store.expire()
    assert shop.export("weekly").height == 72

    save(
        sales.fit_walks(
            sales.Table(pl.concat([weeks(0), later.filter(pl.col("week") < 84)]).to_dict(as_series=False))
        ).bundle,
        tmp_path / "weekly.joblib",
    )
    new = open_shop(sqlite, tmp_path / "weekly.joblib")
    history = new.get("/models/weekly/history", shop="B").json
    assert history["values"][-6:] == later.filter(shop="B")["sales"].to_list()
    new.store.expire()
    assert new.export("weekly")["week"].unique().to_list() == [84, 85]


def test_with_gaps_zero_a_series_without_a_row_is_judged_at_zero(open_shop, sqlite, tmp_path):
    rng = np.random.default_rng(0)
    grid = pl.DataFrame({"part": np.repeat(list("ABCDEF"), 60), "week": np.tile(np.arange(60), 6)})
    past = grid.with_columns(sales=rng.poisson(1, 360)).filter(
        (pl.col("sales") > 0) | pl.col("week").is_in([0, 59])
    )
    shop = open_shop(sqlite, trained(past, tmp_path, time="week", series="part", horizon=2, gaps="zero"))
    forecast(shop)
    for part in "AB":
        assert counts(shop.post(OUTCOMES, pl.DataFrame({"part": part, "week": 60, "sales": 3}))) == (1, 0, 0)
    assert shop.export("weekly", answers=True).sort("part")["sales"].to_list() == [3, 3, 0, 0, 0, 0]
    assert forecast(shop).filter(step=1)["week"].to_list() == [61] * 6


def test_dates_in_any_spelling_match_and_drivers_are_kept_with_the_values(open_shop, sqlite, tmp_path):
    rng, days = np.random.default_rng(0), pl.date_range(pl.date(2024, 1, 1), pl.date(2024, 5, 5), eager=True)
    price = rng.uniform(1, 3, len(days)).round(2)
    rows = pl.DataFrame(
        {
            "day": days.cast(str),
            "price": price,
            "sales": (90 - 20 * price + rng.normal(size=len(days))).round(1),
        }
    )
    shop = open_shop(sqlite, trained(rows[:-4], tmp_path, time="day", known="price", horizon=2))
    forecast(shop, rows[-4:-2].drop("sales"))
    expected = forecast(shop, pl.concat([rows[-4:-2], rows[-2:].with_columns(sales=None)]), record=False)
    text = (
        rows[-4:-2]
        .with_columns(day=pl.Series(["02/05/2024", "03/05/2024"]))
        .write_csv(separator=";", decimal_comma=True)
    )
    assert counts(
        shop.client.post(f"{OUTCOMES}?dates=day-first", data=text, content_type="text/csv").json
    ) == (2, 0, 0)
    assert forecast(shop, rows[-2:].drop("sales")).equals(expected)
    mistyped = pl.DataFrame({"day": "2204-05-04", "price": 2, "sales": 50})
    assert shop.post(OUTCOMES, mistyped, status=422)["code"] == "future_value"


@pytest.mark.parametrize(
    ("layout", "options"),
    [(in_parts, {"time": ["year", "month"], "series": "sku"}), (pivoted, {"time": "time", "wide": True})],
    ids=["parts", "wide"],
)
def test_values_may_come_in_the_layout_of_training(open_shop, sqlite, tmp_path, layout, options):
    (path := tmp_path / "past.csv").write_text(as_csv(layout(PAST)))
    shop = open_shop(sqlite, trained(path, tmp_path, target="y", horizon=3, **options), adapt=False)

    def post(route, frame):
        return shop.client.post(route, data=as_csv(layout(frame)), content_type="text/csv")

    forecast(shop)
    expected = pl.read_csv(post("/forecast?record=false", LATER).data)
    assert counts(post(OUTCOMES, LATER).json) == (6, 0, 0)
    assert counts(post(OUTCOMES, LATER).json) == (0, 0, 6)
    assert forecast(shop)["upper"].to_numpy() == pytest.approx(expected["upper"].to_numpy())
    assert sorted(shop.export("weekly")["y"]) == sorted(LATER["y"])


def test_a_forecast_issued_many_times_is_judged_once_as_it_was_last_issued(small_shop, monkeypatch):
    monkeypatch.setattr(matching, "SPARE_ROWS", 1)
    monkeypatch.setattr("giveortake.service.store.served_rows.PAGES_HELD", 1)
    monkeypatch.setattr(forecast_outcomes, "OUTCOMES_AT_ONCE", 100)
    for level in [0.9] * 45 + [0.5]:
        last = forecast(small_shop, level=level)
    assert counts(small_shop.post(OUTCOMES, weeks(4))) == (48, 0, 0)
    judged = small_shop.export("weekly", answers=True)
    assert judged["upper"].to_numpy() == pytest.approx(last["upper"].to_numpy())


def codes(answer):
    return [each["code"] for each in answer["warnings"]]


@pytest.mark.parametrize("absurd", [1e6, 5000, 0, -1e20])
def test_an_absurd_value_is_named_and_hardly_moves_any_forecast(open_shop, sqlite, absurd):
    shop, later = open_shop(sqlite, adapt=False), weeks(3)
    wrong = later.with_columns(sales=pl.when(shop="B", week=80).then(absurd).otherwise("sales"))
    for week in (80, 81, 82):
        expected = forecast(shop, later.filter(pl.col("week") <= week), record=False)
        named = ["far_value"] if week == 80 else []
        assert codes(shop.post(OUTCOMES, wrong.filter(week=week))) == named
        assert codes(shop.post("/forecast")) == named
        served, width = forecast(shop), expected["upper"] - expected["lower"]
        assert served["week"].equals(expected["week"])
        for bound in ("lower", "upper"):
            assert ((served[bound] - expected[bound]).abs() / width).max() < 0.5
    assert shop.export("weekly").filter(shop="B", week=80)["sales"].item() == absurd
    assert codes(shop.post(OUTCOMES, later)) == []
    assert forecast(shop).equals(expected)


def test_a_leap_counts_once_the_next_value_bears_it_out(open_shop, sqlite):
    shop = open_shop(sqlite, adapt=False)
    later = weeks(2).with_columns(sales=pl.when(shop="B").then(pl.col("sales") * 10).otherwise("sales"))
    expected = forecast(shop, later, record=False)
    assert [codes(shop.post(OUTCOMES, week)) for week in later.partition_by("week")] == [["far_value"], []]
    assert forecast(shop).equals(expected)


def test_a_leap_that_the_bundle_was_trained_on_is_not_doubted_when_it_comes_again(
    open_shop, sqlite, tmp_path
):
    past = weeks(0).with_columns(sales=pl.when(shop="B", week=70).then(5000).otherwise("sales"))
    shop = open_shop(sqlite, trained(past, tmp_path, time="week", series="shop", horizon=1))
    expected = forecast(shop, record=False)
    assert codes(shop.post(OUTCOMES, past)) == []
    assert forecast(shop).equals(expected)


def test_sums_add_up_the_corrected_series_and_widen_with_them(open_shop, sqlite):
    shop, plain_shop = open_shop(sqlite), open_shop(sqlite, adapt=False)
    for week in weeks(16, noise=4).partition_by("week"):
        forecast(shop)
        shop.post(OUTCOMES, week)
    options = {"total": True, "explain": True, "quantiles": [0.95], "thresholds": [6000]}
    rows, plain = forecast(shop, **options), forecast(plain_shop, sum=True, **options)
    answer = shop.post("/forecast", sum=True, **options)
    summed, stretch = pl.DataFrame(answer["forecasts"]), answer["correction"]["stretch"]
    assert summed.columns == plain.columns and stretch > 1.1
    assert rows.select("^why_.*$").sum_horizontal().to_numpy() == pytest.approx(rows["estimate"].to_numpy())
    for name in ("estimate", "total_estimate", *rows.select("^why_.*$").columns):
        added = rows.group_by("step").agg(pl.col(name).sum()).sort("step")[name]
        assert summed[name].to_numpy() == pytest.approx(added.to_numpy())
    for prefix in ("", "total_"):
        after, before = (each[f"{prefix}upper"] - each[f"{prefix}lower"] for each in (summed, plain))
        assert (after / before).to_numpy() == pytest.approx(stretch, rel=0.15)
    alone = forecast(shop, by=["shop"], **options)
    for name in ("lower", "upper", "total_upper", "quantile_0.95"):
        assert alone[name].to_numpy() == pytest.approx(rows[name].to_numpy())


def test_a_mistyped_series_is_named(small_shop):
    answer = small_shop.post(OUTCOMES, weeks(1).with_columns(pl.col("shop").replace("B", "Bee")))
    assert [each["code"] for each in answer["warnings"]] == ["new_series"]
    assert "Bee" in answer["warnings"][0]["message"]


def test_more_values_than_a_worker_can_hold_are_refused_until_a_bundle_has_them(
    open_shop, sqlite, tmp_path, monkeypatch
):
    monkeypatch.setattr(actuals, "MOST_ROWS", 50)
    shop, (first, second) = open_shop(sqlite), weeks(8).sort("week").iter_slices(48)
    for _ in range(2):
        shop.post(OUTCOMES, first)
    assert shop.post(OUTCOMES, second, status=413)["code"] == "job_too_large"
    history = sales.Table(pl.concat([weeks(0), first]).to_dict(as_series=False))
    save(sales.fit_walks(history).bundle, tmp_path / "weekly.joblib")
    assert counts(open_shop(sqlite, tmp_path / "weekly.joblib").post(OUTCOMES, second)) == (0, 48, 0)


def test_forecasts_that_err_together_count_as_the_few_that_they_are_worth(open_shop, sqlite):
    """Twelve series that share a shock, at four steps that share it too, are no 48 independent misses."""
    shop, later = open_shop(sqlite, adapt=False), weeks(5)
    later = later.with_columns(pl.col("sales") + 5 * (pl.col("week") >= 83))
    for week in later.partition_by("week"):
        forecast(shop)
        shop.post(OUTCOMES, week)
    served, evaluated = (
        shop.coverage("weekly"),
        evaluate(sales.forecaster().bundle, sales.Table(later.to_dict())),
    )
    assert served["coverage"] == evaluated.coverage < 0.8
    assert served["design_effect"] > 10
    assert served["lost"] is evaluated.lost is False


def test_a_stock_out_is_not_judged_since_it_does_not_show_demand(open_shop, sqlite, tmp_path):
    past = weeks(0).with_columns(empty=pl.col("week") % 17 == 5)
    path = trained(past, tmp_path, time="week", series="shop", horizon=2, stockout="empty")
    shop, sold_out = open_shop(sqlite, path), pl.col("shop").is_in(["B", "C"])
    forecast(shop)
    week = weeks(1).with_columns(empty=sold_out, sales=pl.when(sold_out).then(0).otherwise("sales"))
    answer = shop.post(OUTCOMES, week)
    assert (counts(answer), codes(answer)) == ((10, 2, 0), [])
    assert shop.coverage("weekly")["rows"] == got.load(path).evaluate(week).rows == 10
    assert shop.export("weekly").height == 12


def test_with_gaps_zero_a_planned_week_without_a_row_is_zero_and_an_empty_cell_is_unknown(
    open_shop, sqlite, tmp_path
):
    rng = np.random.default_rng(0)
    grid = pl.DataFrame({"part": np.repeat(list("ABC"), 64), "week": np.tile(np.arange(64), 3)})
    grid = grid.with_columns(offer=rng.integers(0, 2, 192), sales=rng.poisson(1, 192))
    past, plan = grid.filter(pl.col("week") < 60), grid.filter(pl.col("week") >= 60).drop("sales")
    options = {"time": "week", "series": "part", "known": "offer", "horizon": 2, "gaps": "zero"}
    shop = open_shop(sqlite, trained(past, tmp_path, **options))
    shop.post(OUTCOMES, plan)
    forecast(shop)
    shop.post(OUTCOMES, pl.DataFrame({"part": ["A", "B"], "week": 60, "sales": [3, None]}))
    shop.post(OUTCOMES, plan)
    histories = [shop.get("/models/weekly/history", part=part).json for part in "AC"]
    assert [(each["times"][-1], each["values"][-1]) for each in histories] == [(60, 3), (60, 0)]
    assert shop.get("/models/weekly/history", part="B").json["times"][-1] == 59
    for answers in (False, True):
        exported = shop.export("weekly", answers=answers)
        assert exported.sort("part").select("part", "sales").rows() == [("A", 3), ("C", 0)]
