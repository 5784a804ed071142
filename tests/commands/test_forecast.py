import csv

import pytest
from click.testing import CliRunner

from giveortake.commands.main import main

TRAIN = ["--target", "turnover", "--time", "month", "--horizon", "4"]


def run(*arguments, status=0, **options):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False, **options)
    assert result.exit_code == status, result.stderr
    return result


def test_training_ends_with_a_backtest_and_its_bundle_forecasts(giveortake, turnover_csv, tmp_path):
    done = giveortake("train-forecast", turnover_csv, *TRAIN, cwd=tmp_path)
    assert "monthly" in done.stderr and "never negative" in done.stderr
    assert [line.split()[0] for line in done.stdout.splitlines()[1:]] == ["Step", "1", "2", "3", "4", "All"]
    assert all(
        word in done.stdout
        for word in ("sMAPE", "Naive MASE", "WAPE", "Bias", "Coverage", "than the seasonal naive")
    )

    asked = ["--horizon", 2, "--total", "--quantile", 0.8, "--threshold", 100]
    header, *rows = csv.reader(run("forecast", tmp_path / "model.joblib", *asked).stdout.splitlines())
    totals = ["total_estimate", "total_lower", "total_upper"]
    assert header == [
        "month",
        "step",
        "estimate",
        "lower",
        "upper",
        "median",
        *totals,
        "quantile_0.8",
        "total_quantile_0.8",
        "above_100",
    ]
    assert [row[:2] for row in rows] == [["2016-06-01", "1"], ["2016-07-01", "2"]]


def test_fresh_history_comes_on_standard_input(forecast_bundle_path):
    result = run("forecast", forecast_bundle_path, "-", input="month;turnover\nJun 2016;110,5\n")
    assert result.stdout.splitlines()[1].startswith("2016-07-01,1,")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--horizon", 3], "--horizon takes one value, and is given more than once"),
        (["--season", 1.5], "or 1 for none"),
        (["--level", 90], "use 0.9"),
        (["--floor", 5, "--cap", 5], "below the cap"),
        (["--series", "month"], "two options"),
        (["--known", "turnovr"], 'Did you mean "turnover"?'),
    ],
)
def test_a_mistaken_option_is_explained(turnover_csv, tmp_path, options, words):
    result = run("train-forecast", turnover_csv, *TRAIN, "-o", tmp_path / "model.joblib", *options, status=2)
    assert words in result.stderr and not list(tmp_path.iterdir())
