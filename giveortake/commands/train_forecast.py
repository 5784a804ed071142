"""giveortake train-forecast"""

from typing import Any

import click

from giveortake.commands.shared import options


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
def command(**choices: Any) -> None:
    """Train one time series or many, in long form, into a bundle."""
    from giveortake.commands.shared.console import say
    from giveortake.commands.shared.forecast_summaries import backtest_tables, series_summary
    from giveortake.commands.shared.training_run import TrainingRun
    from giveortake.training.forecast.settings import ForecastSettings

    run = TrainingRun.take(choices)
    settings = ForecastSettings(**choices)
    with run.started("Reading the series") as (table, progress):
        from giveortake.training.forecast.train import fit_forecast

        trained = fit_forecast(table, settings, progress)
    bundle = trained.bundle
    scores = backtest_tables(bundle.evaluation)
    run.finish(bundle, series_summary(bundle.model.describe()), trained.notices, scores)
    if run.report:
        from giveortake.training.report.forecast import write_training_report

        write_training_report(run.report, trained)
        say(f"Wrote {run.report}.")
