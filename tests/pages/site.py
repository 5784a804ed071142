"""The data behind the test site's models, and short ways to use its page."""

import csv
from contextlib import contextmanager
from itertools import pairwise

import numpy as np
from playwright.sync_api import expect

from giveortake.formats.table import Table
from tests.sales import sales, walks

KEY = "open sesame"
HOSTILE = "<script>document.title='it ran'</script><img src=x>"
PHONE = {"width": 360, "height": 740}
PRICES = {"A": 5.0, "B": 8.0}


def hostile_sales(count, seed):
    """Sales with awkward names, 30 towns, and dates that are written day first."""
    columns, rng = sales(count, seed).columns, np.random.default_rng(seed)
    regions = [HOSTILE if region == "west" else region for region in columns.pop("region")]
    days = (np.datetime64("2024-01-01") + rng.integers(0, 366, count)).tolist()
    more = {
        "cluster": [f"town {at % 30}" for at in range(count)],
        "when": [f"{day:%d/%m/%Y}" for day in days],
    }
    return Table({"<script>": regions, "__proto__": columns.pop("luck")} | columns | more)


def priced_walks():
    """Each shop has its own price, and 1 off in a random week of four. One more in price sells 30 fewer."""
    table = walks(shops=tuple(PRICES))
    on_offer = (np.random.default_rng(0).random(len(table)) < 0.25) & (table.columns["week"] < 78)
    table.columns["price"] = np.array([PRICES[shop] for shop in table.columns["shop"]]) - on_offer
    table.columns["sales"] -= 30 * table.columns["price"]
    return table


def settle(page, name="trial"):
    expect(page.locator(f"#{name}")).to_be_visible()
    expect(page.locator(f"#{name}")).to_have_attribute("aria-busy", "false")


def enter(page, site, model):
    page.goto(f"{site.url}/#model={model}")
    page.keyboard.type(KEY)
    page.keyboard.press("Enter")
    settle(page)


def number(text):
    return float(text.replace(",", ""))


def numbers(text):
    return [number(word) for word in text.split(" to ")]


def headline(page):
    settle(page)
    return number(page.locator("#headline strong").inner_text())


def upload(page, path, separator=","):
    """The rows of the file that comes back."""
    with page.expect_download() as download:
        page.locator("#file").set_input_files(path)
    lines = download.value.path().read_text(encoding="utf-8-sig").splitlines()
    return list(csv.DictReader(lines, delimiter=separator))


@contextmanager
def held_back(page, pattern):
    """Requests that match get no answer until the block ends, as from a slow server."""
    waiting = []
    page.route(pattern, lambda route: route.continue_() if waiting is None else waiting.append(route))
    yield
    routes, waiting = waiting, None
    assert routes
    for route in routes:
        route.continue_()


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def labels_are_apart(chart):
    boxes = [label.bounding_box() for label in chart.locator(".tick").all()]
    return len(boxes) > 1 and all(left["x"] + left["width"] < right["x"] for left, right in pairwise(boxes))
