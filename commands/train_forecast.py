"""giveortake train-forecast"""

from pathlib import Path
from typing import Any

import click

from commands import options


@click.command()
@options.data
@click.option("--target", required=True, metavar="COL", help="The column to forecast.")
@click.option("--time", required=True, metavar="COL", help="Dates, times, years or step numbers.")
@click.option("--series", multiple=True, metavar="COL", help="A column that tells series apart. Repeatable.")
@click.option(
    "--horizon", required=True, type=int, metavar="H", help="The most steps ahead that will be asked."
)
@click.option(
    "--season",
    multiple=True,
    type=float,
    metavar="M",
    help="Steps in a cycle, or 1 for none. Repeatable.  [default: inferred]",
)
@click.option("--known", multiple=True, metavar="COL", help="A driver whose future is known. Repeatable.")
@click.option(
    "--gaps",
    type=click.Choice(["missing", "zero"]),
    default="missing",
    show_default=True,
    help="What a time without a row means.",
)
@click.option(
    "--recipe",
    type=click.Choice(["pooled", "paper"]),
    default="pooled",
    show_default=True,
    help="paper is Corzo and Hong's procedure, which is slower and less accurate.",
)
@options.training
def command(
    data: Path,
    output: Path,
    report: Path | None,
    jobs: int | None,
    dask: str | None,
    sheet: str | None,
    day_first: bool | None,
    **choices: Any,
) -> None:
    """Train one time series or many, in long form, into a bundle."""
    from commands.console import progress_bar, say, warn
    from commands.forecast_summaries import backtest_tables, series_summary
    from commands.parallel import workers
    from formats import read_table
    from formats.atomic import check_output
    from training.forecast.settings import ForecastSettings

    settings = ForecastSettings(**choices)
    check_output(output, data)
    check_output(report, data, output)
    table = read_table(data, sheet=sheet, day_first=day_first)
    with workers(jobs, dask), progress_bar("Reading the series") as progress:
        from models.bundle import save
        from training.forecast.train import fit_forecast

        trained = fit_forecast(table, settings, progress)
    bundle = trained.bundle
    save(bundle, output)
    say(series_summary(bundle.model.describe()) + "\n")
    warn(trained.notices)
    click.echo(backtest_tables(bundle.evaluation))
    say(f"Wrote {output} ({bundle.id}).")
    if report:
        from training.report.forecast import write_training_report

        write_training_report(report, trained)
        say(f"Wrote {report}.")
