"""The playground in real Chromium, against a real server that has a key."""

import csv
import json
import os
import shutil
import subprocess
from urllib.parse import urlsplit

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

from giveortake.formats.table import Table
from giveortake.models.bundle.file import save
from giveortake.training.report.table import write_training_report
from tests.sales import fit, fit_walks, forecaster, sales, walks, write_csv
from tests.service.conftest import running

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
KEY = "open sesame"
HOSTILE = "<script>document.title='it ran'</script><img src=x>"
PHONE = {"width": 360, "height": 740}

expect.set_options(timeout=30_000)


def hostile_sales(count, seed):
    columns = sales(count, seed).columns
    regions = [HOSTILE if region == "west" else region for region in columns.pop("region")]
    return Table({"<script>": regions, "__proto__": columns.pop("luck")} | columns)


@pytest.fixture(scope="module")
def site(executable, tmp_path_factory):
    folder, table = tmp_path_factory.mktemp("playground"), hostile_sales(600, seed=0)
    trained = fit(table)
    save(trained.bundle, folder / "a-shop.joblib")
    save(fit(sales(300, seed=0), prediction="mean").bundle, folder / "own.joblib")
    save(forecaster().bundle, folder / "weekly.joblib")
    priced = walks(shops=("A", "B"))
    priced.columns["price"] = np.random.default_rng(0).uniform(4, 6, len(priced))
    priced.columns["sales"] -= 30 * priced.columns["price"]
    save(fit_walks(priced, known=("price",)).bundle, folder / "priced.joblib")
    write_training_report(folder / "report.html", trained, table)
    with running(
        executable, folder, *sorted(folder.glob("*.joblib")), env={"GIVEORTAKE_API_KEY": KEY}
    ) as server:
        server.folder = folder
        yield server


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        pytest.skip("There is no Chromium on PATH, so the playground is not tested in a browser.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-quic"])


@pytest.fixture
def page(browser, site):
    """Fails the test on a console error, a dialog or a request to another host. `page.refused` counts the
    refusals that the test means to draw, each of which Chromium logs."""
    with browser.new_context(permissions=["clipboard-read", "clipboard-write"]) as context:
        page, errors, hosts = context.new_page(), [], set()
        page.refused = 0
        page.on(
            "console", lambda message: message.type in ("error", "warning") and errors.append(message.text)
        )
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.on("request", lambda request: hosts.add(urlsplit(request.url).netloc))
        yield page
        assert len(errors) == page.refused and all("status of 4" in error for error in errors), errors
        assert hosts <= {urlsplit(site.url).netloc, ""}


def settle(page):
    expect(page.locator("#bench")).to_have_attribute("aria-busy", "false")


def enter(page, site, model):
    page.goto(f"{site.url}/#model={model}")
    page.keyboard.type(KEY)
    page.keyboard.press("Enter")
    settle(page)


def numbers(text):
    return [float(word.replace(",", "")) for word in text.split(" to ")]


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_the_keyboard_alone_moves_the_level_and_the_row_and_the_curl_command_agrees(page, site):
    enter(page, site, "a-shop")
    before = numbers(page.locator("#drawing .strong .ends").inner_text())
    for key in ["Tab", "Tab", "Home", "ArrowRight", "Tab", "<", "Tab", "Tab"]:
        page.keyboard.press(key)
    page.keyboard.type("2.5")
    settle(page)
    page.get_by_role("button", name="Copy").press("Enter")
    expect(page.locator("#copied")).to_have_text("Copied.")
    command = page.evaluate("navigator.clipboard.readText()")
    assert KEY not in command and '"size":2.5' in command and HOSTILE[:20] in command

    variables = {"PATH": os.environ["PATH"], "GIVEORTAKE_API_KEY": KEY}
    answer = json.loads(
        subprocess.run(command, shell=True, env=variables, capture_output=True, check=True).stdout
    )
    assert (answer["level"], answer["warnings"]) == (0.51, [])
    for name, bounds in answer["predictions"][0]["intervals"].items():
        shown = numbers(page.locator("#drawing li", has_text=name).locator(".ends").inner_text())
        assert shown == pytest.approx([bounds["lower"], bounds["upper"]], abs=0.06)
        assert shown[1] - shown[0] < before[1] - before[0]


def test_varying_a_column_draws_what_the_model_answers_along_it(page, site):
    enter(page, site, "a-shop")
    page.locator("#more").get_by_label("Column").select_option("size")
    settle(page)
    page.locator("#along svg").press("ArrowRight")
    example = site.get("/models/a-shop").json()
    (size,) = (column for column in example["schema"]["columns"] if column["name"] == "size")
    row = example["example"]["instances"][0] | {"size": size["min"]}
    (expected,) = site.post("/models/a-shop/predict", json={"instances": [row]}).json()["predictions"]
    shown = page.locator("#along figcaption").inner_text().partition("(")[2].rstrip(")")
    assert numbers(shown) == pytest.approx([expected["lower"], expected["upper"]], abs=0.06)


def test_names_and_categories_stay_text_at_phone_width(page, site):
    page.set_viewport_size(PHONE)
    enter(page, site, "a-shop")
    page.locator("#more").get_by_label("Column").select_option("<script>")
    expect(page.locator("#along li bdi")).to_have_text([HOSTILE, "east", "north", "south"])
    assert page.locator("main script, main img").count() == 0 and fits(page)
    page.goto((site.folder / "report.html").as_uri())
    expect(page.locator("#slices")).to_contain_text("<script>document.title")
    assert (
        page.locator("script, img").count() == 0 and page.title() == "sales: training report" and fits(page)
    )


def test_an_uploaded_file_comes_back_scored_with_its_own_columns(page, site, tmp_path):
    table = hostile_sales(30, seed=1)
    table.columns |= {"id": [f"{at:03}" for at in range(30)], "size": ["tall", *table.columns["size"][1:]]}
    enter(page, site, "a-shop")
    with page.expect_download() as download:
        page.get_by_label("Score a file").set_input_files(write_csv(table, tmp_path / "new.csv"))
    assert download.value.suggested_filename == "new-scored.csv"
    bad, *rows = csv.DictReader(download.value.path().read_text(encoding="utf-8-sig").splitlines())
    assert [row["id"] for row in (bad, *rows)] == table.columns["id"]
    assert "is not a number" in bad["error"] and not bad["estimate"]
    expect(page.locator("#file-status")).to_contain_text("1 of 30 rows have no answer")
    assert [float(row["estimate"]) for row in rows] == pytest.approx(table.columns["mean"][1:], rel=0.1)


def test_a_wrong_key_and_a_bad_value_are_explained_and_can_be_mended(page, site):
    page.refused = 2
    page.goto(site.url)
    page.get_by_label("API key").fill("guess")
    page.keyboard.press("Enter")
    expect(page.locator("#trouble")).to_have_text("The server did not accept that key.")
    expect(page.locator("#bench")).to_be_hidden()
    page.get_by_label("API key").fill(KEY)
    page.keyboard.press("Enter")
    size = page.locator("#inputs").get_by_label("size")
    size.fill("tall")
    expect(page.locator("#problem")).to_contain_text('"tall" is not a number')
    expect(size).to_have_attribute("aria-invalid", "true")
    size.fill("500")
    expect(page.locator("#warnings")).to_contain_text("far outside the range in training")
    expect(page.locator("#problem")).to_be_hidden()


def test_the_users_own_model_shows_its_estimate_and_what_is_left_out(page, site):
    enter(page, site, "a-shop")
    page.get_by_label("Model").select_option("own")
    page.locator("#inputs").get_by_label("mean").fill("77")
    expect(page.locator("#headline strong")).to_contain_text("77.0")
    expect(page.locator("#drawing li bdi")).to_have_text(["baseline", "cluster", "adaptive"])
    expect(page.locator("#record")).to_contain_text("The variance method needs an ensemble")


def test_a_forecast_is_drawn_after_its_past_and_goes_on_from_a_file(page, site, tmp_path):
    page.set_viewport_size(PHONE)
    enter(page, site, "weekly")
    expect(page.locator("#subject")).to_have_text("sales · <script> · 80")
    page.get_by_label("Series").select_option("C")
    page.get_by_label("Steps ahead").fill("3")
    expect(page.locator("#steps tr")).to_have_count(1 + 3)
    asked = {"series": [{"shop": "C"}], "horizon": 3}
    last = site.post("/models/weekly/forecast", json=asked).json()["forecasts"][-1]
    shown = [float(cell) for cell in page.locator("#steps tr").last.locator("td").all_inner_texts()[:4]]
    assert shown == pytest.approx([last[key] for key in ("week", "estimate", "lower", "upper")], abs=0.06)
    page.locator("#drawing svg").press("ArrowRight")
    week, value = page.locator("#drawing figcaption").inner_text().split(": ")
    assert float(value) == pytest.approx(walks().columns["sales"][2 * 80 + int(week)], abs=0.06)
    assert page.locator("#drawing .band").count() == 2 and fits(page)
    with page.expect_download() as download:
        page.get_by_label("Forecast from a file").set_input_files(
            write_csv(walks(later=5), tmp_path / "new.csv")
        )
    rows = csv.DictReader(download.value.path().read_text(encoding="utf-8-sig").splitlines())
    assert [row["week"] for row in rows] == ["85", "86", "87"] * 12


def test_a_known_driver_moves_the_forecast(page, site):
    def estimate(price):
        page.locator("#inputs").get_by_label("price").fill(price)
        settle(page)
        return float(page.locator("#headline strong").inner_text())

    enter(page, site, "priced")
    assert estimate("4.5") - estimate("5.5") == pytest.approx(30, rel=0.3)


def test_the_history_needs_the_key_and_a_known_series(site):
    assert site.get("/models/weekly/history?shop=C", headers={"Authorization": None}).status_code == 401
    assert site.get("/models/weekly/history?shop=Z").json()["code"] == "unknown_series"
    assert site.get("/models/own/history").json()["code"] == "wrong_kind"


def test_only_the_pages_own_files_are_public(site):
    anonymous = {"Authorization": None}
    reply = site.get("/", headers=anonymous)
    assert "default-src 'self'" in reply.headers["Content-Security-Policy"] and "a-shop" not in reply.text
    assert site.get("/playground/..%2f__init__.py", headers=anonymous).status_code == 404
