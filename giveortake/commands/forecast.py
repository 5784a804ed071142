"""giveortake forecast"""

from itertools import product
from pathlib import Path
from typing import Any

import click

from giveortake.commands.shared import options


def _chosen_series(
    context: click.Context, option: click.Parameter, pairs: tuple[str, ...]
) -> list[dict[str, str]] | None:
    """Values of one column are alternatives. Different columns must all match."""
    values: dict[str, list[str]] = {}
    for pair in pairs:
        column, equals, value = pair.partition("=")
        if not equals:
            raise click.BadParameter(f"Write a column and its value, as in sku=A, but got {pair!r}.")
        values.setdefault(column, []).append(value)
    return [dict(zip(values, each, strict=True)) for each in product(*values.values())] if pairs else None


@click.command()
@options.bundle
@click.argument("history", type=options.PATH, required=False)
@options.output
@click.option("--horizon", type=int, metavar="H", help="Steps ahead.  [default: as trained]")
@click.option("--total", is_flag=True, help="Add the running total, with its own interval.")
@click.option(
    "--series",
    multiple=True,
    metavar="COL=VALUE",
    callback=_chosen_series,
    help="Only the series with this value in a key or static column. Repeatable.  [default: all]",
)
@options.query
@options.breakdown
@options.reading
def command(bundle: Path, output: Path | None, **keywords: Any) -> None:
    """Forecast from the history in the bundle, or from HISTORY laid over it."""
    from giveortake import SeriesForecaster
    from giveortake.formats.atomic import check_output
    from giveortake.models.bundle.file import load

    check_output(output, bundle)
    SeriesForecaster(load(bundle, "forecast")).forecast(output=output or "-", **keywords)
