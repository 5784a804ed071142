"""The README's commands run as written, on a free port."""

import json
import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
README = (ROOT / "README.md").read_text()
# A line that starts with a space continues the command above it.
COMMANDS = [
    command
    for block in re.findall(r"```sh\n(.*?)```", README, re.DOTALL)
    for command in re.split(r"\n+(?=\S)", block.strip())
]


def starting(*words):
    return [command for command in COMMANDS if command.startswith(words)]


def test_every_command_is_of_a_kind_that_is_tested():
    assert starting("make ", "giveortake ", "curl ") == COMMANDS
    for command in starting("make "):
        subprocess.run(["make", "--dry-run", command.split()[1]], cwd=ROOT, check=True, capture_output=True)


def test_the_commands_run_and_the_first_request_gets_the_answer_shown(giveortake, serve, tmp_path):
    (tmp_path / "giveortake").symlink_to(ROOT / "giveortake")
    *offline, serving = (shlex.split(command)[1:] for command in starting("giveortake "))
    for arguments in offline:
        giveortake(*arguments, cwd=tmp_path)
    assert serving[0] == "serve"
    address = serve(*serving[1:], cwd=tmp_path).url.removeprefix("http://")

    def curl(command):
        command = command.replace("127.0.0.1:8000", address) + " --fail --silent"
        return subprocess.check_output(command, shell=True, cwd=tmp_path, env=os.environ | {"no_proxy": "*"})

    one, batch, forecast = map(curl, starting("curl "))
    answer, shown = json.loads(one), json.loads(re.search(r"```json\n(.*?)```", README, re.DOTALL)[1])
    assert answer.keys() == shown.keys()
    (row,), (shown_row,) = answer["predictions"], shown["predictions"]
    assert (row.keys(), row["intervals"].keys()) == (shown_row.keys(), shown_row["intervals"].keys())
    for key in ("estimate", "lower", "upper"):
        assert row[key] == pytest.approx(shown_row[key], rel=0.05)
    assert len(batch.splitlines()) == len((tmp_path / "scored.csv").read_text().splitlines()) == 1 + 344
    assert len(json.loads(forecast)["forecasts"]) == 3
