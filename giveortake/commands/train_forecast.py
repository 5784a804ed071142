"""giveortake train-forecast"""

from typing import Any

import click

from giveortake.commands.shared import options


@click.command()
@options.data
@click.option("--target", required=True, metavar="COL", help="The column to forecast.")
@click.option(
    "--time",
    required=True,
    multiple=True,
    metavar="COL",
    help="Dates, times, years or step numbers. Repeat it for a date in parts.",
)
@click.option("--wide", is_flag=True, help="The columns named like times hold the values.")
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
    "--past", multiple=True, metavar="COL", help="A driver known only up to the origin. Repeatable."
)
@click.option(
    "--static", multiple=True, metavar="COL", help="What kind a series is, such as its category. Repeatable."
)
@click.option(
    "--holidays", metavar="US|DE-BY|FILE", help="A country or region, or a file of dates and names."
)
@click.option("--stockout", metavar="COL", help="Marks the steps when sales did not show demand.")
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
@click.option(
    "--backtest", type=options.PATH, metavar="FILE", help="Also write the backtest's forecasts as rows."
)
@options.training
def command(**keywords: Any) -> None:
    """Train one time series or many, into a bundle."""
    from giveortake import train_forecast
    from giveortake.commands.shared.console import run_training

    run_training(train_forecast, **keywords)
