"""The package behaves as a library: quiet, documented, and complete."""

import doctest
import inspect
import os
import re
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import click
import nbformat
import pytest
from nbclient import NotebookClient

import giveortake as got
from giveortake.commands.main import SUBCOMMANDS, main
from giveortake.errors import CHOICES, as_keywords

ROOT = Path(__file__).parents[2]
FUNCTIONS = {
    "train": got.train,
    "train-forecast": got.train_forecast,
    "predict": got.TablePredictor.predict,
    "forecast": got.SeriesForecaster.forecast,
    "evaluate": got.TablePredictor.evaluate,
    "recalibrate": got.TablePredictor.recalibrate,
    "compare": got.compare,
}
UNCHANGED_PROCESS = """
import logging, os, sys, warnings
import giveortake as got
assert not {"numpy", "polars", "numba"} & sys.modules.keys()

import matplotlib, numpy, pandas, polars, sklearn.ensemble, threadpoolctl
from giveortake.examples import PENGUINS

def state():
    threads = {pool["filepath"]: pool["num_threads"] for pool in threadpoolctl.threadpool_info()}
    root = logging.getLogger()
    return dict(os.environ), threads, root.level, list(root.handlers), numpy.random.get_state()[1].tolist()

before = state()
warnings.simplefilter("ignore", got.GiveOrTakeWarning)
frame = pandas.read_csv(PENGUINS)
model = got.train(frame, target="body_mass_g", effort="fast", jobs=2)
model.predict(frame)
assert state() == before
print(model.id)
"""


@pytest.mark.parametrize("name", FUNCTIONS)
def test_each_option_of_a_command_is_a_documented_keyword(name):
    function = FUNCTIONS[name]
    options = {each.name for each in main.get_command(None, name).params} - {"bundle", "as_json"}
    keywords = inspect.signature(function).parameters.keys() - {"self"}
    assert options <= keywords
    documented = " ".join(re.findall(r"^ +([\w, ]+):", function.__doc__, re.MULTILINE))
    assert keywords <= set(re.findall(r"\w+", documented))


def test_every_choice_of_an_option_is_reworded_for_python():
    params = (param for name in SUBCOMMANDS for param in main.get_command(None, name).params)
    choices = {
        each for param in params if isinstance(param.type, click.Choice) for each in param.type.choices
    }
    assert choices <= set(CHOICES.split("|"))


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("Train it with --horizon 12.", "Train it with horizon=12."),
        ('Pass --ignore "a --b".', 'Pass ignore="a --b".'),
        ("Pass --known for one, or --gaps zero.", 'Pass `known` for one, or gaps="zero".'),
        ('Column "--time" has "x--y".', 'Column "--time" has "x--y".'),
    ],
)
def test_flags_become_keywords_and_quoted_text_stays(message, expected):
    assert as_keywords(message) == expected


@pytest.mark.filterwarnings("ignore::giveortake.GiveOrTakeWarning")
@pytest.mark.parametrize("module", ["api.table", "api.forecast", "api.loading", "estimators", "errors"])
def test_the_examples_in_docstrings_run(module, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    failed, attempted = doctest.testmod(import_module(f"giveortake.{module}"))
    assert attempted and not failed


@pytest.mark.filterwarnings("ignore::giveortake.GiveOrTakeWarning")
@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_python_in_the_docs_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    assert blocks
    exec("\n".join(blocks), {})


def test_training_leaves_the_process_as_it_was_and_does_not_depend_on_its_threads(tmp_path):
    from giveortake import examples

    environment = {name: value for name, value in os.environ.items() if "THREADS" not in name}
    command = [sys.executable, "-c", UNCHANGED_PROCESS]
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert done.stdout.strip() == examples.penguins(effort="fast").id


def test_the_notebook_runs_with_a_progress_bar_and_tables(tmp_path):
    notebook = nbformat.read(ROOT / "docs" / "tour.ipynb", as_version=4)
    displays = []

    class Recording(NotebookClient):
        def process_message(self, message, *details):
            displays.append(message["content"].get("data", {}).get("text/html", ""))
            return super().process_message(message, *details)

    Recording(notebook, timeout=300, resources={"metadata": {"path": tmp_path}}).execute()
    assert any("<progress" in html for html in displays)
    assert any("<table>" in html and "Interval score" in html for html in displays)
    assert "<progress" not in nbformat.writes(notebook)
