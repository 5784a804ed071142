"""The playground with a forecaster, and the route that gives it a series' history."""

import json

import pytest
from playwright.sync_api import expect

from tests.pages.site import (
    PHONE,
    PRICES,
    enter,
    fits,
    headline,
    labels_are_apart,
    number,
    priced_walks,
    settle,
    upload,
)
from tests.sales import walks, write_csv


def estimates(page):
    settle(page)
    lines = page.locator("#steps tr:has(td):visible").all()
    return [number(line.locator(".result").first.inner_text()) for line in lines]


def test_a_forecast_is_drawn_after_its_past(page, site):
    page.set_viewport_size(PHONE)
    enter(page, site, "weekly")
    expect(page.locator("#subject")).to_have_text("sales · shop <script> · week 80")
    page.get_by_label("Series").select_option("C")
    page.get_by_label("Steps ahead").fill("3")
    answer = site.post("/models/weekly/forecast", json={"series": [{"shop": "C"}], "horizon": 3}).json()
    assert estimates(page) == pytest.approx([row["estimate"] for row in answer["forecasts"]], abs=0.06)
    page.locator("#drawing svg").press("ArrowRight")
    week, value = page.locator("#drawing figcaption").inner_text().split(": ")
    assert float(value) == pytest.approx(walks().columns["sales"][2 * 80 + int(week)], abs=0.06)
    assert page.locator("#drawing svg .band").count() == 2
    assert fits(page) and labels_are_apart(page.locator("#drawing"))


def test_newer_values_reach_the_chart_until_they_are_removed(page, site, tmp_path):
    enter(page, site, "weekly")
    page.get_by_label("Series").select_option("C")
    rows = upload(page, write_csv(walks(later=5), tmp_path / "new.csv"))
    assert [row["week"] for row in rows] == ["85", "86", "87", "88"] * 12
    expect(page.locator("#subject")).to_have_text("sales · shop C · week 85")
    downloaded = [float(row["estimate"]) for row in rows if row["shop"] == "C"]
    assert estimates(page) == pytest.approx(downloaded, abs=0.06)
    for key in ["End", *["ArrowLeft"] * 4]:
        page.locator("#drawing svg").press(key)
    week, value = page.locator("#drawing figcaption").inner_text().split(": ")
    assert (week, float(value)) == ("84", pytest.approx(walks(later=5).columns["sales"][14], abs=0.06))
    page.get_by_role("button", name="Remove").click()
    expect(page.locator("#subject")).to_have_text("sales · shop C · week 80")


def test_each_series_starts_from_its_own_price_which_can_be_set_step_by_step(page, site):
    enter(page, site, "priced")
    price = page.locator("#inputs").get_by_label("price")
    for at, (shop, usual) in enumerate(PRICES.items()):
        page.get_by_label("Series").select_option(shop)
        # The last week but one had the usual price.
        assert headline(page) == pytest.approx(priced_walks().columns["sales"][80 * at + 78], abs=12)
        expect(price).to_have_value(f"{usual:g}")

    before = estimates(page)
    page.get_by_label("price, 82").fill("7")
    moves = [after - old for after, old in zip(estimates(page), before, strict=True)]
    assert moves[2] > 15 and moves[:2] + moves[3:] == pytest.approx([0] * 3, abs=3)
    expect(page.get_by_label("price, 82")).to_be_focused()
    expect(price).to_have_attribute("placeholder", "(varies)")
    page.get_by_role("button", name="Reset").click()
    assert estimates(page) == before


def test_the_explanation_gives_a_driver_its_part_in_the_step_shown(page, site):
    def price_share():
        settle(page)
        return number(page.locator("#why li", has_text="price").locator(".ends").inner_text())

    enter(page, site, "priced")
    page.get_by_label("Step shown").fill("2")
    share, estimate = price_share(), headline(page)
    page.get_by_label("price, 81").fill("4")
    assert price_share() - share == pytest.approx(headline(page) - estimate, rel=0.3)
    assert number(page.locator("#why .ends").last.inner_text()) == headline(page)
    # The table is rounded to suit its widest interval, so it may have a digit less.
    assert estimates(page)[1] == pytest.approx(headline(page), abs=0.06)


def test_the_history_needs_the_key_and_one_known_series(site):
    assert site.get("/models/weekly/history?shop=C", headers={"Authorization": None}).status_code == 401
    assert site.get("/models/weekly/history?shop=Z").json()["code"] == "unknown_series"
    assert site.get("/models/own/history").json()["code"] == "wrong_kind"
    two = {"series": [{"shop": "B"}, {"shop": "C"}]}
    assert site.post("/models/weekly/history", json=two).json()["code"] == "bad_series"
    assert site.post("/models/weekly/history?series=C", json={}).json()["code"] == "bad_option"


def test_rows_that_are_sent_are_laid_over_the_history_and_not_kept(site):
    stored = site.get("/models/priced/history?shop=B").json()
    history = site.post(
        "/models/priced/history",
        params={"series": json.dumps([{"shop": "B"}])},
        headers={"Content-Type": "text/csv"},
        data="shop,week,sales,price\nA,80,1,5\nB,80,250,8\nB,81,,7.5\n",
    ).json()
    assert history["values"] == [*stored["values"], 250] and history["next_times"] == [81, 82, 83, 84]
    assert (history["plan"], history["planned_steps"]) == ({"price": [7.5, 8, 8, 8]}, 1)
    assert site.get("/models/priced/history?shop=B").json() == stored
