"""giveortake train"""

from pathlib import Path
from typing import Any

import click

from commands import options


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
    """Train a table into a bundle."""
    from commands.console import progress_bar, say, warn
    from commands.parallel import workers
    from commands.summaries import columns_table, methods_table
    from formats import read_table
    from formats.atomic import check_output
    from training.settings import TableSettings

    settings = TableSettings(**choices)
    check_output(output, data)
    check_output(report, data, output)
    table = read_table(data, sheet=sheet, day_first=day_first)
    with workers(jobs, dask), progress_bar("Reading the columns") as progress:
        from models.bundle import save
        from training.table import fit_table

        trained = fit_table(table, settings, progress)
    bundle = trained.bundle
    save(bundle, output)
    say(columns_table(bundle.model.schema.describe()) + "\n")
    warn(trained.notices)
    click.echo(methods_table(bundle.evaluation, bundle.model.recommended))
    say(f"Wrote {output} ({bundle.id}).")
    if report:
        from training.report.table import write_training_report

        write_training_report(report, trained, table)
        say(f"Wrote {report}.")
