"""Real Chromium, against a real server that has a key and several kinds of bundle."""

import shutil
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from giveortake.models.bundle.file import save
from giveortake.training.report.table import write_training_report
from tests.pages.site import KEY, hostile_sales, priced_walks
from tests.sales import fit, fit_walks, forecaster, sales
from tests.service.conftest import running

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")

expect.set_options(timeout=30_000)


@pytest.fixture(scope="session")
def site(executable, tmp_path_factory):
    folder, table = tmp_path_factory.mktemp("playground"), hostile_sales(600, seed=0)
    trained, models = fit(table), folder / "models"
    models.mkdir()
    save(trained.bundle, models / "a-shop.joblib")
    save(fit(sales(300, seed=0), prediction="mean").bundle, models / "own.joblib")
    save(forecaster().bundle, models / "weekly.joblib")
    save(fit_walks(priced_walks(), known=("price",)).bundle, models / "priced.joblib")
    write_training_report(folder / "report.html", trained, table)
    with running(executable, folder, models, env={"GIVEORTAKE_API_KEY": KEY}) as server:
        server.folder = folder
        yield server


# Playwright holds the thread's event loop, so it must not outlive these tests.
@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        pytest.skip("There is no Chromium on PATH, so the pages are not tested in a browser.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-quic"])


@pytest.fixture
def page(browser, site):
    """Fails the test on a console error or a request to another host. `page.refused` counts the refusals
    that the test means to draw, each of which Chromium logs."""
    permissions = ["clipboard-read", "clipboard-write"]
    with browser.new_context(permissions=permissions, has_touch=True) as context:
        page, errors, hosts = context.new_page(), [], set()
        page.refused = 0
        page.on(
            "console", lambda message: message.type in ("error", "warning") and errors.append(message.text)
        )
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.on("request", lambda request: hosts.add(urlsplit(request.url).netloc))
        yield page
        assert len(errors) == page.refused and all("status of" in error for error in errors), errors
        assert hosts <= {urlsplit(site.url).netloc, ""}
