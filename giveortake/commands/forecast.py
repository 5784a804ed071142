"""giveortake forecast"""

from pathlib import Path
from typing import Any

import click

from giveortake.commands.shared import options


@click.command()
@options.bundle
@click.argument("history", type=options.PATH, required=False)
@options.output
@click.option("--horizon", type=int, metavar="H", help="Steps ahead.  [default: as trained]")
@click.option("--total", is_flag=True, help="Add the running total, with its own interval.")
@options.query
@options.reading
def command(bundle: Path, output: Path | None, **keywords: Any) -> None:
    """Forecast from the history in the bundle, or from HISTORY laid over it."""
    from giveortake import SeriesForecaster
    from giveortake.formats.atomic import check_output
    from giveortake.models.bundle.file import load

    check_output(output, bundle)
    SeriesForecaster(load(bundle, "forecast")).forecast(output=output or "-", **keywords)
