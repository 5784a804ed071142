"""What is shown belongs to the inputs and the model that are shown, whatever the server does."""

import pytest
from playwright.sync_api import expect

from giveortake.models.bundle.file import save
from tests.pages.site import KEY, enter, headline, held_back, settle
from tests.sales import fit, sales, write_csv


def test_a_wrong_key_and_a_bad_value_are_explained_and_can_be_mended(page, site):
    page.refused = 2
    page.goto(site.url)
    page.get_by_label("API key").fill("guess")
    page.keyboard.press("Enter")
    expect(page.locator("#trouble")).to_have_text("The server did not accept that key.")
    expect(page.locator("#trial")).to_be_hidden()
    page.get_by_label("API key").fill(KEY)
    page.keyboard.press("Enter")
    size = page.locator("#inputs").get_by_label("size")
    size.fill("tall")
    expect(page.locator("#problem")).to_contain_text('"tall" is not a number')
    expect(size).to_have_attribute("aria-invalid", "true")
    size.fill("500")
    expect(page.locator("#warnings")).to_contain_text("far outside the range in training")
    expect(page.locator("#problem")).to_be_hidden()


def test_a_slow_answer_fades_the_old_one_and_only_the_last_is_shown(page, site):
    enter(page, site, "own")
    with held_back(page, "**/predict?*"):
        for value in ("60", "70"):
            with page.expect_request("**/predict?*"):
                page.locator("#inputs").get_by_label("mean").fill(value)
        expect(page.locator("#answer .waiting")).to_be_visible()
        expect(page.locator("#drawing")).to_have_css("opacity", "0.25")
    assert headline(page) == 70
    expect(page.locator("#drawing")).to_have_css("opacity", "1")


def test_a_slow_upload_keeps_the_level_that_it_was_sent_at(page, site, tmp_path):
    enter(page, site, "own")
    with page.expect_download(), held_back(page, "**/predict?keep*"):
        page.locator("#file").set_input_files(write_csv(sales(5, seed=1), tmp_path / "new.csv"))
        page.get_by_label("Level, in percent").fill("60")
        expect(page.locator("#detail")).to_contain_text("60% interval")
    expect(page.locator("#file-status")).to_contain_text("at level 90%")


def test_a_failed_switch_leaves_nothing_of_the_other_model(page, site):
    page.refused = 1
    enter(page, site, "own")
    page.route("**/models/weekly", lambda route: route.fulfill(status=502), times=1)
    page.get_by_label("Model").select_option("weekly")
    expect(page.locator("#trouble")).to_contain_text("The server answered 502.")
    expect(page.locator("#trial")).to_be_hidden()
    page.get_by_role("button", name="Try again").click()
    expect(page.locator("#subject")).to_have_text("sales · shop <script> · week 80")


def test_a_model_that_the_server_reloads_is_described_afresh_and_the_row_is_kept(page, site):
    def publish(rows, level):
        bundle = fit(sales(rows, seed=0), prediction="mean", level=level).bundle
        save(bundle, site.folder / "models" / "renewed.joblib")
        site.until(lambda: site.get("/models/renewed").json().get("id") == bundle.id)

    page.refused = 1
    publish(200, 0.9)
    enter(page, site, "renewed")
    publish(250, 0.8)
    page.locator("#inputs").get_by_label("mean").fill("77")
    expect(page.locator("#news")).to_contain_text("new version of this model")
    assert headline(page) == 77
    expect(page.locator("#record")).to_contain_text("Asked for 80%")
    expect(page.locator("#record")).to_contain_text("of 250 held-out rows")


def test_reloading_the_page_comes_back_to_the_same_model_and_forgets_the_key(page, site):
    enter(page, site, "own")
    page.get_by_label("Model").select_option("priced")
    settle(page)
    before = headline(page)
    page.reload()
    expect(page.get_by_label("API key")).to_be_empty()
    page.get_by_label("API key").fill(KEY)
    page.keyboard.press("Enter")
    assert headline(page) == pytest.approx(before)


def test_only_the_pages_own_files_are_public(site):
    anonymous = {"Authorization": None}
    reply = site.get("/", headers=anonymous)
    assert "default-src 'self'" in reply.headers["Content-Security-Policy"] and "a-shop" not in reply.text
    assert site.get("/playground/..%2f__init__.py", headers=anonymous).status_code == 404
