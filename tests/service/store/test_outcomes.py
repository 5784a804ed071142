"""Recording served rows, and matching outcomes with them."""

import io
import time
from datetime import UTC, datetime

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import giveortake as got
from giveortake.models.bundle.file import save
from giveortake.models.evaluation.outcomes import Outcomes
from giveortake.service.store import key_index, schema
from tests import sales


def figures_of(orders, served, level=0.9):
    columns = (served[name].to_numpy() for name in ("estimate", "lower", "upper"))
    return Outcomes(orders["sales"].to_numpy(), *columns).measure(level).to_dict()


def assert_figures(found, expected):
    assert {name: found[name] for name in expected} == pytest.approx(expected, rel=1e-6)


def test_coverage_is_that_of_the_bounds_that_were_served(shop, orders):
    large, small = orders(2500), orders(300, seed=2)
    served = pl.concat([shop.predict(part, level=0.8) for part in (large, *small.iter_slices(100))])
    rows = pl.concat([large, small])
    assert served["order"].to_list() == rows["order"].to_list()
    assert shop.coverage()["served"] == 2800 and shop.coverage()["coverage"] is None
    for part in rows.sample(fraction=1, shuffle=True, seed=0).iter_slices(1400):
        assert shop.report(part) == (1400, 0, 0)
    found = shop.coverage()
    assert_figures(found, figures_of(rows, served, 0.8) | {"level": 0.8})
    assert (
        sum(each["rows"] for each in found["over_time"])
        == sum(each["rows"] for each in found["clusters"])
        == 2800
    )


def test_an_outcome_counts_once_and_a_corrected_one_replaces_it(shop, orders):
    rows = orders(50)
    served = shop.predict(rows)
    absurd = rows.with_columns(sales=pl.when(pl.int_range(50) == 7).then(1e29).otherwise("sales"))
    assert shop.report(pl.concat([absurd, absurd.head(3), orders(4, seed=2)])) == (50, 4, 3)
    assert shop.report(rows) == (0, 0, 50) and shop.last["corrected"] == 1
    assert_figures(shop.coverage(), figures_of(rows, served))


def test_a_key_is_judged_by_its_last_answer_before_the_outcome(shop, orders):
    rows = orders(40)
    shop.predict(rows, level=0.5)
    served = shop.predict(rows, level=0.95)
    assert shop.report(rows) == (40, 0, 0)
    shop.predict(rows, level=0.6)
    assert shop.report(rows) == (0, 0, 40)
    assert_figures(shop.coverage(), figures_of(rows, served, 0.95))


@pytest.mark.parametrize(
    ("served", "reported", "matches"),
    [
        (7, "7", 1),
        ("7", 7.0, 1),
        (7, "7.0", 1),
        ("é 1", " é 1 ", 1),
        ("007", 7, 0),
        ("aB", "ab", 0),
        ("v1.0", "v1", 0),
    ],
)
def test_ids_match_across_types_and_formats(small_shop, orders, served, reported, matches):
    small_shop.predict(orders(1).with_columns(order=pl.lit(served)))
    pl.DataFrame({"order": [reported], "sales": [60.0]}).write_parquet(body := io.BytesIO())
    answer = small_shop.client.post(
        "/models/sales/outcomes?id=order", data=body.getvalue(), content_type="application/vnd.apache.parquet"
    )
    assert answer.json["matched"] == matches


def test_outcomes_after_a_new_bundle_judge_the_old_bounds_and_leave_the_new_alone(
    open_shop, address, orders, tmp_path
):
    old, rows = open_shop(address), orders(300, shift=10)
    served = old.predict(rows)
    save(sales.fit(sales.sales(300, seed=5)).bundle, tmp_path / "sales.joblib")
    new = open_shop(address, tmp_path / "sales.joblib")
    assert new.report(rows) == (300, 0, 0)
    found = new.coverage()
    assert_figures(found, figures_of(rows, served))
    assert found["lost"] and found["correction"] is None
    assert [each["id"] for each in found["bundles"]] == [old.last["model"]["id"]]
    assert old.coverage()["correction"]["shift"] > 1


def test_since_and_by_pick_and_split_the_rows(shop, orders):
    early, late = orders(700), orders(1500, seed=2)
    shop.predict(early)
    since = datetime.now(UTC).isoformat()
    served = shop.predict(late)
    shop.report(pl.concat([early, late]))
    found = shop.coverage(since=since, by="region,cluster")
    assert_figures(found, figures_of(late, served) | {"served": 1500})
    west = late["region"] == "west"
    segment = next(each for each in found["segments"] if each["value"] == "west")
    assert segment["interval_score"] == pytest.approx(
        figures_of(late.filter(west), served.filter(west))["interval_score"]
    )
    assert sum(each["rows"] for each in found["segments"] if each["column"] == "cluster") == 1500
    assert shop.export(since=since)["order"].to_list() == late["order"].to_list()
    assert shop.get("/models/sales/coverage", 422, by="colour").json["code"] == "missing_column"


@pytest.mark.parametrize("answers", [False, True])
def test_an_empty_export_has_the_columns_of_a_full_one(shop, orders, answers):
    unused = shop.export(answers=answers).columns
    shop.predict(rows := orders(5))
    waiting = shop.export(answers=answers).columns
    shop.report(rows)
    full = shop.export(answers=answers).columns
    assert waiting == full == shop.export(answers=answers, until="2001-01-01").columns
    assert unused == ["id", *full[1:]]


def test_a_column_with_a_role_is_recorded_however_training_spelt_it(open_shop, sqlite, orders, tmp_path):
    past, served = (orders(count).with_columns(Van=pl.col("order") % 20) for count in (300, 5))
    save(
        sales.fit(sales.Table(past.rename({"order": "mean"}).to_dict()), group="van").bundle,
        tmp_path / "sales.joblib",
    )
    shop = open_shop(sqlite, tmp_path / "sales.joblib")
    shop.predict(served)
    shop.report(served)
    assert shop.export()["Van"].equals(served["Van"])


def test_the_export_escapes_formulas_unless_raw_text_is_asked_for(small_shop, orders):
    small_shop.predict(rows := orders(1).with_columns(order=pl.lit("@a")))
    small_shop.report(rows)
    assert small_shop.export()["order"].item() == "'@a"
    assert small_shop.export(raw_text=True)["order"].item() == "@a"


def test_the_export_joins_rows_of_every_format_into_a_table_to_train_on(shop, orders):
    plain, german = orders(60), orders(1200, seed=2)
    shop.predict(plain.with_columns(secret=pl.lit("never stored")))
    text = german.drop("sales").write_csv(separator=";", decimal_comma=True)
    assert shop.client.post("/predict?id=order", data=text, content_type="text/csv").status_code == 200
    rows = pl.concat([plain, german])[::2]
    shop.report(rows)
    exported = shop.export()
    assert_frame_equal(exported, rows.select("order", "luck", "region", "size", "sales"), check_exact=True)
    assert shop.export(answers=True).columns[5:8] == ["estimate", "lower", "upper"]
    if shop.store.database.is_file:
        assert (
            got.train(exported.head(200), target="sales", effort="fast", ignore="order", jobs=1).level == 0.9
        )
        with shop.store.database.connect() as connection:
            assert not any(
                b"never stored" in cells
                for cells in connection.scalars(
                    schema.INPUTS.select().with_only_columns(schema.INPUTS.c.cells)
                )
            )


def test_a_refused_request_records_nothing_and_flagged_rows_are_left_out(small_shop, orders):
    rows = orders(70_000).with_columns(size=pl.col("size").cast(str).shift(-1, fill_value="huge"))
    send = {"data": rows.drop("sales").write_csv(), "content_type": "text/csv"}
    assert small_shop.client.post("/predict?id=order", **send).status_code == 422
    assert small_shop.coverage()["served"] == 0
    assert small_shop.client.post("/predict?id=order&on_error=flag", **send).status_code == 200
    assert small_shop.report(rows) == (69_999, 1, 0)


@pytest.mark.parametrize(
    ("path", "body", "code"),
    [
        (
            "/predict",
            {"id": "ticket", "instances": [{"size": 1, "region": "east", "luck": 0}]},
            "missing_column",
        ),
        (
            "/predict",
            {"id": "o", "instances": [{"o": None, "size": 1, "region": "east", "luck": 0}]},
            "bad_id",
        ),
        (
            "/predict",
            {"id": "o", "instances": [{"o": 1e20, "size": 1, "region": "east", "luck": 0}]},
            "bad_id",
        ),
        ("/models/sales/outcomes", {"instances": [{"order": 1, "sales": 2}]}, "bad_option"),
        ("/models/sales/outcomes", {"id": "order", "instances": []}, "no_rows"),
        ("/models/sales/outcomes", {"id": "order", "instances": [{"order": 1}]}, "missing_column"),
        (
            "/models/sales/outcomes",
            {"id": "order", "instances": [{"order": 1, "sales": "lots"}]},
            "not_a_number",
        ),
        (
            "/models/sales/outcomes",
            {"id": "order", "instances": [{"order": 1, "sales": 1e200}]},
            "not_finite",
        ),
        ("/models/weekly/outcomes", {"id": "shop", "instances": [{"shop": "B"}]}, "bad_option"),
    ],
)
def test_bad_requests_are_refused(small_shop, path, body, code):
    assert small_shop.post(path, status=422, **body)["code"] == code


def test_without_a_store_its_options_and_routes_are_refused(client, penguin):
    answer = client.post("/predict", json={"id": "order", "instances": [penguin | {"order": 1}]})
    assert (answer.status_code, answer.json["code"]) == (422, "needs_store")
    for answer in (
        client.get("/models/penguins/coverage"),
        client.post("/models/penguins/outcomes", json={}),
    ):
        assert (answer.status_code, answer.json["code"]) == (404, "no_store")


def test_stored_rows_need_the_key(guarded):
    for method, path in (("GET", "coverage"), ("GET", "outcomes"), ("POST", "outcomes")):
        assert guarded.request(method, f"/models/penguins/{path}", {"Authorization": None}).status_code == 401


def test_old_rows_are_deleted_and_newer_ones_on_their_page_stay(shop, orders, monkeypatch):
    old, new, now = orders(2500), orders(100, seed=2), time.time
    with monkeypatch.context() as patch:
        patch.setattr(time, "time", lambda: now() - 91 * 86_400)
        shop.predict(old)
        shop.report(old)
    served = shop.predict(new)
    assert shop.report(pl.concat([old, new])) == (100, 2500, 0)
    shop.store.expire()
    monkeypatch.setattr(type(shop.store), "cutoff", 1.0)
    assert_figures(shop.coverage(), figures_of(new, served) | {"served": 100})
    monkeypatch.setattr(type(shop.store), "cutoff", now())
    shop.store.expire()
    with shop.store.database.connect() as connection:
        tables = (schema.SERVED, schema.OUTCOMES, schema.INPUTS, schema.RUN_PAGES, schema.PENDING)
        assert not any(connection.execute(table.select()).all() for table in tables)
    monkeypatch.undo()
    shop.predict(new)
    assert shop.report(new) == (100, 0, 0)


def test_the_index_finds_what_a_scan_finds_through_any_merges(shop, monkeypatch):
    monkeypatch.setattr(key_index, "FULL_RUN", 4096)
    rng = np.random.default_rng(0)
    pool, keys = rng.integers(2**64, size=20_000, dtype=np.uint64), np.zeros(0, np.uint64)
    with shop.store.database.writing("indexed") as transaction:
        for size in rng.permutation([1] * 70 + [30] * 30 + [900] * 12 + [5000]).tolist():
            key_index.add(transaction, len(keys), fresh := rng.choice(pool, size))
            keys = np.append(keys, fresh)
        assert len(transaction.rows(transaction.select(schema.RUNS, "start"))) < 30
        for wanted in (np.sort(pool[:3]), np.sort(pool[:5000])):
            found = np.concatenate(list(key_index.find(transaction, wanted)))
            assert found.tolist() == np.flatnonzero(np.isin(keys, wanted)).tolist()


@pytest.mark.parametrize(
    ("noise", "lost"),
    [([1] * 6 + [3] * 2, True), ([0.6, 1.3] * 4, False)],
    ids=["a break", "days that differ"],
)
def test_days_count_as_dependent_but_a_break_does_not_excuse_itself(
    open_shop, sqlite, monkeypatch, noise, lost
):
    shop, now = open_shop(sqlite, adapt=False), time.time
    with monkeypatch.context() as patch:
        for day, factor in enumerate(noise):
            patch.setattr(time, "time", lambda day=day: now() - (len(noise) - day) * 86_400)
            shop.days([day + 1], noise=factor)
    found = shop.coverage(period="day")
    assert [each["rows"] for each in found["over_time"]] == [200] * len(noise)
    assert found["undercovered"] == lost and (found["design_effect"] > 10) != lost


def test_coverage_lost_in_one_region_is_reported_until_it_is_mended(small_shop):
    """Correction brings all rows back to the level, which must not silence the alarm for the region."""
    small_shop.days(range(1, 16), noise=lambda columns: np.where(np.equal(columns["region"], "west"), 2.5, 1))
    found = small_shop.coverage(by="region")
    assert found["coverage"] > 0.87 and found["lost"]
    assert [each["value"] for each in found["segments"] if each["undercovered"]] == ["west"]


def test_a_bad_option_of_coverage_is_told_what_would_do(small_shop):
    assert "such as 2027-03-01" in small_shop.coverage(status=422, since="yesterday")["detail"]
    assert "instances" not in small_shop.coverage(status=422, until="2027-03-01")["detail"]
