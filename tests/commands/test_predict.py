"""`predict`, and how every command ends when something is wrong."""

import csv
import io
import json
import os
import signal
import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner

from giveortake.batch import BatchScoring
from giveortake.commands.main import main
from giveortake.formats import read_table
from giveortake.models.query import Query

HEADER = "id,species,island,bill_length_mm,bill_depth_mm,flipper_length_mm,sex\n"
ROW = "Adelie,Torgersen,39.1,18.7,181,male\n"


@pytest.fixture
def predict(table_bundle_path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0, given=None):
        result = CliRunner().invoke(main, ["predict", str(table_bundle_path), *map(str, arguments)], given)
        assert result.exit_code == status, (result.stderr, result.exception)
        return result

    return run


def records(result):
    return list(csv.DictReader(io.StringIO(result.stdout)))


def test_ids_come_back_as_given_with_formulas_escaped(predict):
    ids = ["007", "1.10", "1e3", " padded ", "NA", "12345678901234567890123", "=1+1"]
    result = predict("-", "--keep", "id", given=HEADER + "".join(f"{each},{ROW}" for each in ids))
    assert [row["id"] for row in records(result)] == [*ids[:-1], "'=1+1"]


def test_raw_text_and_a_stated_encoding_reach_the_file(predict):
    given = f"{HEADER}=東京,{ROW}".encode("shift_jis")
    result = predict("-", "--keep", "id", "--raw-text", "--encoding", "shift_jis", given=given)
    assert records(result)[0]["id"] == "=東京"


def test_flagged_rows_keep_their_places(predict):
    given = f"{HEADER}1,{ROW}2,{ROW.replace('181', 'long')}3,Adelie\n4,{ROW}"
    result = predict("-", "--keep", "id", "--on-error", "flag", given=given)
    rows = records(result)
    assert [row["id"] for row in rows] == ["1", "2", "3", "4"]
    assert rows[0]["estimate"] == rows[3]["estimate"] != ""
    assert {value for name, value in rows[1].items() if name not in ("id", "error")} == {""}
    assert rows[1]["error"].startswith('Column "flipper_length_mm", line 3: "long" is not a number')
    assert rows[2]["error"].startswith("Line 4 has 2 cells")
    assert "2 of 4 rows have no answer" in result.stderr


def test_refusal_leaves_the_old_output(predict, tmp_path):
    (tmp_path / "out.json").write_text("old")
    refused = predict("-", "-o", "out.json", given=f"{HEADER}1,Adelie\n", status=2)
    assert "pass --on-error flag" in refused.stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
    predict("-", "-o", "out.json", "--keep", "id", given=f"{HEADER}1,{ROW}")
    assert json.loads((tmp_path / "out.json").read_text())[0]["id"] == "1"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["nowhere.csv"], 'There is no file "nowhere.csv"'),
        (["in.csv", "-o", "in.csv"], "is also an input"),
        (["in.csv", "-o", "out.doc"], 'Cannot write a ".doc" file'),
        (["in.csv", "--keep", "iid"], 'Did you mean "id"?'),
        (["in.csv", "--jobs", "0"], "Invalid value for '--jobs'"),
        pytest.param(
            ["in.csv", "-o", "/dev/full"],
            "The disk is full",
            marks=pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full"),
        ),
    ],
)
def test_mistake_takes_a_line_or_two(predict, tmp_path, arguments, message):
    (tmp_path / "in.csv").write_text(f"{HEADER}1,{ROW}")
    errors = predict(*arguments, status=2).stderr.partition("Error: ")[2]
    assert message in errors
    assert len(errors.splitlines()) <= 2


@pytest.mark.parametrize("jobs", [1, 2])
def test_folder_gives_the_answers_of_one_file_in_order(predict, tmp_path, table_bundle, penguins_csv, jobs):
    (tmp_path / "parts").mkdir()
    for number, part in enumerate(pl.read_csv(penguins_csv, null_values="NA").iter_slices(30)):
        part.write_parquet(tmp_path / "parts" / f"part.{number}.parquet")
    predict("parts", "-o", "out.parquet", "--jobs", jobs)
    expected = table_bundle.model.predict(read_table(penguins_csv), Query()).columns["upper"]
    np.testing.assert_allclose(pl.read_parquet(tmp_path / "out.parquet")["upper"], expected, rtol=1e-5)


def test_scoring_does_not_read_far_ahead_of_its_output(table_bundle, penguins_csv):
    batches = iter([read_table(penguins_csv).take([0])] * 100)
    results = iter(BatchScoring(table_bundle.model, batches, Query(), jobs=2))
    next(results)
    results.close()
    assert len(list(batches)) >= 90


def test_closed_pipe_ends_quietly(executable, table_bundle_path):
    reader, writer = os.pipe()
    os.close(reader)
    command = [executable, "predict", table_bundle_path, "-", "--keep", "id"]
    done = subprocess.run(command, input=f"{HEADER}1,{ROW}", stdout=writer, stderr=subprocess.PIPE, text=True)
    os.close(writer)
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_interrupt_ends_quietly_and_leaves_no_file(executable, table_bundle_path, tmp_path, stop):
    command = [executable, "predict", table_bundle_path, "-", "-o", tmp_path / "out.csv"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        # More than a pipe holds, so the command is reading once this returns.
        process.stdin.write((HEADER + f"1,{ROW}" * 10_000).encode())
        process.stdin.flush()
        process.send_signal(stop)
        _, errors = process.communicate()
    assert (process.returncode, errors, list(tmp_path.iterdir())) == (128 + stop, b"", [])


@pytest.mark.parametrize("arguments", [["--help"], ["predict", "--help"], ["train", "--help"]])
def test_help_loads_no_heavy_library(executable, arguments):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", executable, *arguments], capture_output=True, text=True
    )
    assert "Usage:" in done.stdout
    assert not {"numpy", "polars", "rich"} & set(done.stderr.split())
