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
@options.training
def command(**choices: Any) -> None:
    """Train a table into a bundle."""
    from giveortake.commands.shared.console import say
    from giveortake.commands.shared.summaries import columns_table, methods_table
    from giveortake.commands.shared.training_run import TrainingRun
    from giveortake.training.settings import TableSettings

    run = TrainingRun.take(choices)
    settings = TableSettings(**choices)
    with run.started("Reading the columns") as (table, progress):
        from giveortake.training.table.train import fit_table

        trained = fit_table(table, settings, progress)
    bundle = trained.bundle
    scores = methods_table(bundle.evaluation, bundle.model.recommended)
    run.finish(bundle, columns_table(bundle.model.schema.describe()), trained.notices, scores)
    if run.report:
        from giveortake.training.report.table import write_training_report

        write_training_report(run.report, trained, table)
        say(f"Wrote {run.report}.")
