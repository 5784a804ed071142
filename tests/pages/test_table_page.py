"""The playground with a table model."""

import json
import os
import subprocess

import pytest
from playwright.sync_api import expect

from tests.pages.site import (
    HOSTILE,
    KEY,
    PHONE,
    enter,
    fits,
    headline,
    hostile_sales,
    labels_are_apart,
    number,
    numbers,
    settle,
    upload,
)
from tests.sales import write_csv


def vary(page, column):
    page.locator("#more").get_by_label("Column").select_option(column)
    settle(page)


def test_the_keyboard_alone_moves_the_level_and_the_curl_command_agrees(page, site):
    enter(page, site, "a-shop")
    page.locator("#inputs").get_by_label("size").fill("2.5")
    settle(page)
    before = numbers(page.locator("#drawing .strong .ends").inner_text())
    page.get_by_role("link", name="API reference").focus()
    for key in ["Tab", "Home", "ArrowRight", "Tab", "<"]:
        page.keyboard.press(key)
    settle(page)
    page.get_by_role("button", name="Copy").press("Enter")
    expect(page.locator("#copied")).to_have_text("Copied.")
    command = page.evaluate("navigator.clipboard.readText()")
    assert KEY not in command and '"size":2.5' in command and HOSTILE[:20] in command

    variables = {"PATH": os.environ["PATH"], "GIVEORTAKE_API_KEY": KEY}
    done = subprocess.run(command, shell=True, env=variables, capture_output=True, check=True)
    answer = json.loads(done.stdout)
    assert answer["level"] == 0.51
    for name, bounds in answer["predictions"][0]["intervals"].items():
        shown = numbers(page.locator("#drawing li", has_text=name).locator(".ends").inner_text())
        assert shown == pytest.approx([bounds["lower"], bounds["upper"]], abs=0.06)
        assert shown[1] - shown[0] < before[1] - before[0]


def test_the_explanation_leads_from_a_typical_row_to_the_answer(page, site):
    enter(page, site, "a-shop")
    page.locator("#inputs").get_by_label("size").fill("9")
    estimate, why = headline(page), page.locator("#why .shares").first
    base, *shares, total = map(number, why.locator(".ends").all_inner_texts())
    assert total == estimate == pytest.approx(base + sum(shares), abs=0.4)
    # A unit of size adds 5, and a typical size is 5.
    assert why.locator(".label").nth(1).inner_text().startswith("size") and shares[0] == pytest.approx(
        20, abs=4
    )
    lower, upper = numbers(page.locator("#drawing .strong .ends").inner_text())
    assert number(page.locator("#why .ends").last.inner_text()) == pytest.approx(upper - lower, abs=0.2)


def test_varying_a_column_draws_what_the_model_answers_along_it(page, site):
    enter(page, site, "a-shop")
    vary(page, "size")
    page.locator("#along svg").press("ArrowRight")
    example = site.get("/models/a-shop").json()
    (size,) = (column for column in example["schema"]["columns"] if column["name"] == "size")
    row = example["example"]["instances"][0] | {"size": size["min"]}
    (expected,) = site.post("/models/a-shop/predict", json={"instances": [row]}).json()["predictions"]
    reading = page.locator("#along figcaption").inner_text()
    shown = numbers(reading.partition("(")[2].rstrip(")"))
    assert shown == pytest.approx([expected["lower"], expected["upper"]], abs=0.06)
    # Sales rise with size, and the axis of sales does not stretch down to the sizes.
    lowest_mark = number(page.locator("#along text[text-anchor=end]").first.text_content())
    assert lowest_mark > expected["lower"] - 10 > size["max"]
    expect(page.locator("#along .x-name")).to_have_text("size")
    expect(page.locator("#along .legend > span")).to_have_text(
        ["sales", "Estimate", "90% interval", "This row"]
    )

    page.set_viewport_size(PHONE)
    page.wait_for_function("() => document.querySelector('#along svg').viewBox.baseVal.width < 360")
    expect(page.locator("#along svg")).to_be_focused()
    expect(page.locator("#along figcaption")).to_have_text(reading)


def test_names_categories_and_dates_are_drawn_rightly_on_a_phone(page, site):
    page.set_viewport_size(PHONE)
    enter(page, site, "a-shop")
    vary(page, "<script>")
    expect(page.locator("#along .label")).to_have_text([HOSTILE, "east", "north", "south"])
    assert page.locator("main script, main img").count() == 0 and fits(page)
    vary(page, "cluster")
    expect(page.locator("#along .label")).to_have_count(30)

    page.locator("#inputs").get_by_label("when").fill("2024-10-03")
    vary(page, "when")
    chart = page.locator("#along svg")
    chart.tap(position={"x": float(chart.locator(".mark").get_attribute("x1")), "y": 50})
    assert "2024-09-29" <= page.locator("#along figcaption").inner_text()[:10] <= "2024-10-07"
    assert labels_are_apart(chart)


def test_an_uploaded_file_comes_back_scored_and_its_faults_are_listed(page, site, tmp_path):
    table = hostile_sales(30, seed=1)
    table.columns |= {"id": [f"{at:03}" for at in range(30)], "size": ["tall", *table.columns["size"][1:]]}
    table.columns["cluster"][2] = "new town"
    enter(page, site, "a-shop")
    bad, *rows = upload(page, write_csv(table, tmp_path / "new.csv"))
    assert [row["id"] for row in (bad, *rows)] == table.columns["id"]
    assert [row["input_cluster"] for row in (bad, *rows)] == table.columns["cluster"]
    assert "is not a number" in bad["error"] and not bad["estimate"]
    assert [float(row["estimate"]) for row in rows] == pytest.approx(table.columns["mean"][1:], rel=0.1)
    status = page.locator("#file-status")
    expect(status).to_contain_text("1 of 30 rows have no answer")
    expect(status.locator(".errors li")).to_have_text([bad["error"]])
    expect(status.locator(".warnings")).to_contain_text('"new town" was not seen in training')


def test_a_semicolon_file_comes_back_with_its_own_marks_and_can_be_scored_again(page, site, tmp_path):
    path = tmp_path / "new.csv"
    enter(page, site, "own")
    path.write_text('note;size;region;luck;mean\n"a;b 1.5";2,5;east;0,5;61,5\nc;4;east;-0,25;70,25\n')
    rows = upload(page, path, ";")
    assert [(row["note"], row["mean"], row["estimate"]) for row in rows] == [
        ("a;b 1.5", "61,5", "61,5"),
        ("c", "70,25", "70,25"),
    ]
    with page.expect_download() as download:
        page.get_by_role("link", name="new-scored.csv").click()
    download.value.save_as(path)
    again = upload(page, path, ";")
    assert [(row["input_upper"], row["upper"]) for row in again] == [(row["upper"],) * 2 for row in rows]


def test_the_users_own_model_shows_its_estimate_and_what_is_left_out(page, site):
    enter(page, site, "a-shop")
    page.get_by_label("Model").select_option("own")
    page.locator("#inputs").get_by_label("mean").fill("77")
    assert headline(page) == 77
    expect(page.locator("#drawing .label")).to_have_text(["baseline", "cluster", "adaptive"])
    expect(page.locator("#record")).to_contain_text("The variance method needs an ensemble")
