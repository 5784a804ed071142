"""A built wheel, installed in an environment of its own and run from a folder of the user's."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
import venv
from pathlib import Path

import pytest
import requests

ROOT = Path(__file__).parents[1]
ROOMS = ("models", "service", "training")


@pytest.fixture(scope="module")
def installed(tmp_path_factory, table_bundle, forecast_bundle):
    """The environment's site-packages. It borrows our dependencies, and the kernels compiled so far."""
    source, home = tmp_path_factory.mktemp("source"), tmp_path_factory.mktemp("environment")
    for room in "giveortake", *ROOMS:
        shutil.copytree(ROOT / room, source / room, True, shutil.ignore_patterns("__pycache__"))
    for name in "pyproject.toml", "README.md", "LICENSE":
        shutil.copy(ROOT / name, source)
    build = "from setuptools.build_meta import build_wheel; build_wheel('dist')"
    subprocess.run([sys.executable, "-c", build], cwd=source, check=True, capture_output=True)
    venv.create(home, symlinks=True)
    install = ["pip", "install", "--no-index", "--no-deps", "--no-cache", "--python", home / "bin" / "python"]
    subprocess.run([sys.executable, "-m", "uv", *install, *source.glob("dist/*.whl")], check=True)
    (packages,) = home.glob("lib/*/site-packages")
    (packages / "dependencies.pth").write_text(str(Path(requests.__file__).parents[1]))
    for kernel in (path for room in ROOMS for path in (ROOT / room).rglob("*.nb[ci]")):
        copy = packages / "giveortake" / kernel.relative_to(ROOT)
        copy.parent.mkdir(exist_ok=True)
        shutil.copy(kernel, copy)
    return packages


@pytest.fixture
def executable(installed):
    return installed.parents[2] / "bin" / "giveortake"


@pytest.fixture
def users_folder(tmp_path):
    (tmp_path / "training").mkdir()
    for name in "models.py", "service.py", "commands.py", "training/__init__.py", "joblib.py":
        (tmp_path / name).write_text(f"raise SystemExit('{name} was imported.')")
    return tmp_path


def test_the_wheel_holds_every_file_of_every_room(installed):
    def files(root):
        folders = os.walk(root / "giveortake", followlinks=True)
        paths = (Path(folder, name) for folder, _, names in folders for name in names)
        return {path.relative_to(root) for path in paths if "__pycache__" not in path.parts}

    assert files(installed) == files(ROOT)


def test_the_wheel_installs_one_top_level_name(installed):
    names = {path.name for path in installed.iterdir() if path.is_dir() and path.suffix != ".dist-info"}
    assert names == {"giveortake"}


def test_it_trains_in_parallel_beside_the_users_own_modules(executable, users_folder, penguins_csv):
    train = [executable, "train", penguins_csv, "--target=body_mass_g", "--jobs=2"]
    subprocess.run(train, cwd=users_folder, check=True)
    predict = [executable, "predict", "model.joblib", penguins_csv]
    assert len(subprocess.check_output(predict, cwd=users_folder).splitlines()) == 1 + 344


@pytest.mark.skipif(not shutil.which("curl"), reason="curl is not installed")
def test_the_demo_serves_and_its_commands_work_as_pasted(executable, users_folder):
    environment = os.environ | {"TMPDIR": str(users_folder), "GIVEORTAKE_WORKERS": "1", "no_proxy": "*"}
    command, shown = [executable, "demo", "--bind=127.0.0.1:0"], users_folder / "shown.txt"
    with shown.open("w") as file:
        demo = subprocess.Popen(command, cwd=users_folder, env=environment, stdout=file, stderr=file)
    try:
        deadline = time.monotonic() + 240
        while '"listening"' not in (text := shown.read_text()):
            assert demo.poll() is None and time.monotonic() < deadline, text
            time.sleep(0.1)
        pasted = re.findall(r"^curl .*", text, re.MULTILINE)
        table, series = (json.loads(subprocess.check_output(c, shell=True, env=environment)) for c in pasted)
        playground = requests.get(re.search(r"Open (\S+)", text)[1], proxies={"http": None}, timeout=60)
    finally:
        demo.send_signal(signal.SIGINT)
        status = demo.wait(60)
    (penguin,) = table["predictions"]
    assert (
        2700 < penguin["lower"] < penguin["estimate"] < penguin["upper"] < 6300
    )  # the species' range, in grams
    assert [row["month"][:7] for row in series["forecasts"]] == ["2016-06", "2016-07", "2016-08"]
    assert playground.ok and "html" in playground.headers["Content-Type"]
    assert status == 0
