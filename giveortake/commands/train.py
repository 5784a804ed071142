"""giveortake train"""

from typing import Any

import click

from giveortake.commands.shared import options


@click.command()
@options.data
@click.option("--target", required=True, metavar="COL", help="The column to estimate.")
@click.option(
    "--effort",
    type=click.Choice(["fast", "standard"]),
    default="standard",
    show_default=True,
    help="fast trains and scores several times sooner, for somewhat wider intervals.",
)
@click.option("--ignore", multiple=True, metavar="COL", help="Leave this column out. Repeatable.")
@click.option(
    "--categorical", multiple=True, metavar="COL", help="Read this column as categories. Repeatable."
)
@click.option("--numeric", multiple=True, metavar="COL", help="Read this column as numbers. Repeatable.")
@click.option("--text", multiple=True, metavar="COL", help="Read this column as words. Repeatable.")
@click.option(
    "--exposure", metavar="COL", help="What the target is proportional to, such as years insured or people."
)
@click.option("--group", metavar="COL", help="Rows that belong together. Coverage is then for new groups.")
@click.option("--time", metavar="COL", help="When each row happened. Coverage is then for later rows.")
@click.option("--weight", metavar="COL", help="How much each row counts in fitting the estimate.")
@click.option(
    "--prediction", metavar="COL", help="Your own model's out-of-sample estimates. Fits only the intervals."
)
@click.option(
    "--clusters",
    type=click.IntRange(min=1),
    metavar="K",
    help="The number of clusters.  [default: cross-validated]",
)
@click.option(
    "--bias",
    type=float,
    metavar="0..1",
    help="The share of width that all rows get alike.  [default: cross-validated]",
)
@click.option("--cluster-on", multiple=True, metavar="COL", help="Cluster on this column only. Repeatable.")
@click.option("--calibrate-by", metavar="COL", help="Make the level hold within each value of this column.")
@options.training
def command(**keywords: Any) -> None:
    """Train a table into a bundle."""
    from giveortake import train
    from giveortake.commands.shared.console import run_training

    run_training(train, **keywords)
