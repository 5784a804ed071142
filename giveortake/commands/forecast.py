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
def command(
    bundle: Path,
    history: Path | None,
    output: Path | None,
    sheet: str | None,
    day_first: bool | None,
    **asked: Any,
) -> None:
    """Forecast from the history in the bundle, or from HISTORY laid over it."""
    from giveortake.commands.shared.console import warn
    from giveortake.formats import read_table, result_table, save_tables
    from giveortake.formats.atomic import check_output
    from giveortake.formats.writing import output_format
    from giveortake.models.bundle.file import load
    from giveortake.models.query import Query

    check_output(output, bundle, history)
    output_format(output)
    model = load(bundle, "forecast").model
    table = None if history is None else read_table(history, sheet=sheet, day_first=day_first)
    answer = model.forecast(table, Query(**asked))
    warn(answer.warnings)
    save_tables([result_table(answer.columns)], output)
