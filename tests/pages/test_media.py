"""Nothing is lost in print, on a phone, or when the browser darkens every site."""

import re

import pytest

from giveortake.training.report import forecast
from tests.pages.site import PHONE, enter, fits
from tests.sales import forecaster

PAPER = {"width": 718, "height": 1000}  # A4, less its margins
# The texts that are not drawn, or that lie beyond the edge of a box that would have to be scrolled.
UNSEEN = """(selector) => [...document.querySelectorAll(selector)].filter((element) => {
  const own = element.getBoundingClientRect();
  const frame = (element.closest(".scroll") ?? document.body).getBoundingClientRect();
  const seen = own.width && own.right <= frame.right + 1 && own.bottom <= frame.bottom + 1;
  return element.textContent.trim() && !seen;
}).map((element) => element.textContent)"""


@pytest.fixture(scope="module")
def reports(site):
    forecast.write_training_report(site.folder / "weekly.html", forecaster())
    return [(site.folder / name).as_uri() for name in ("report.html", "weekly.html")]


def brightness(colour):
    return sum(map(float, re.findall(r"[\d.]+", colour)[:3])) / 3


@pytest.mark.parametrize(("media", "size"), [("print", PAPER), ("screen", PHONE)])
def test_a_report_shows_every_figure(page, reports, media, size):
    page.emulate_media(media=media)
    page.set_viewport_size(size)
    for report in reports:
        page.goto(report)
        assert page.evaluate(UNSEEN, "td, th, .y-name, .x-name") == [] and fits(page)
        assert page.locator("td").count() > 100 and page.locator("script, img, details").count() == 0


def test_a_reports_charts_stay_legible_in_forced_dark_mode_and_print_in_ink(page, reports):
    def contrast():
        """Of the faintest text in a chart, above the page's brightness."""
        fills = page.locator("svg text").evaluate_all(
            "texts => texts.map(text => getComputedStyle(text).fill)"
        )
        paper = brightness(page.evaluate("getComputedStyle(document.body).backgroundColor"))
        return min((brightness(fill) - paper for fill in fills), key=abs)

    page.emulate_media(color_scheme="dark")
    page.context.new_cdp_session(page).send("Emulation.setAutoDarkModeOverride", {"enabled": True})
    page.goto(reports[0])
    assert contrast() > 120
    page.emulate_media(media="print")
    assert contrast() < -120


def test_the_playground_has_nothing_to_scroll_sideways_on_a_phone(page, site):
    page.set_viewport_size(PHONE)
    enter(page, site, "priced")
    assert page.locator("#steps td.result:visible").count() == 4 * 6
    assert page.locator("#steps").evaluate("box => box.scrollWidth <= box.clientWidth") and fits(page)


def test_the_printed_playground_has_every_step(page, site):
    enter(page, site, "priced")
    page.emulate_media(media="print")
    page.set_viewport_size(PAPER)
    assert page.evaluate(UNSEEN, "#steps td, #steps th, #trial .legend, #why li") == [] and fits(page)
    assert page.locator("#curl").evaluate("pre => pre.scrollHeight <= pre.clientHeight")
