"""giveortake predict"""

from pathlib import Path
from typing import Any

import click

from giveortake.commands.shared import options


@click.command()
@options.bundle
@options.data
@options.output
@click.option(
    "--keep", multiple=True, metavar="COL", help="Copy this column into the output, or * for all. Repeatable."
)
@click.option(
    "--on-error",
    type=click.Choice(["refuse", "flag"]),
    default="refuse",
    show_default=True,
    help="Whether a bad row stops the job, or gets empty results and an error column.",
)
@options.query
@options.breakdown
@options.parallel
@options.reading
def command(bundle: Path, output: Path | None, **keywords: Any) -> None:
    """Give each row of DATA an estimate and an interval.

    DATA is a file, a folder of Parquet files, or - for standard input.
    """
    from giveortake import TablePredictor
    from giveortake.formats.atomic import check_output
    from giveortake.models.bundle.file import load

    check_output(output, bundle)
    TablePredictor(load(bundle, "table")).predict(output=output or "-", **keywords)
