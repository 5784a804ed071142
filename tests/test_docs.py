import re
from pathlib import Path

import click
import pytest

from giveortake.commands.main import SUBCOMMANDS, main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
SUBPAGES = sorted((ROOT / "docs").glob("*/*.md"))
HOMES = {
    "demo": "deployment",
    "serve": "deployment",
    "compile": "deployment",
    "train": "tables",
    "predict": "tables",
    "inspect": "tables",
    "train-forecast": "forecasting",
    "forecast": "forecasting",
    "evaluate": "monitoring",
    "recalibrate": "monitoring",
    "compare": "monitoring",
}


@pytest.mark.parametrize("name", SUBCOMMANDS)
def test_each_command_and_option_is_on_its_page(name):
    page = (ROOT / "docs" / f"{HOMES[name]}.md").read_text()
    page += (ROOT / "docs" / "inputs.md").read_text()  # The options of reading and writing files stand once.
    options = [each for each in main.get_command(None, name).params if isinstance(each, click.Option)]
    assert f"giveortake {name}" in page
    assert [
        o.opts for o in options if not any(re.search(rf"(?<![\w-]){s}(?![\w-])", page) for s in o.opts)
    ] == []


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in PAGES[0].read_text()] == []


@pytest.mark.parametrize("page", PAGES + SUBPAGES, ids=lambda page: page.name)
def test_every_link_leads_to_a_file_and_a_heading(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]
