"""giveortake recalibrate"""

from pathlib import Path

import click

from giveortake.commands.shared import options


@click.command()
@options.bundle
@options.data
@click.option(
    "-o",
    "--output",
    type=options.PATH,
    required=True,
    help="The new bundle. It may be the old one's file, which is then replaced in one step.",
)
@click.option("--allow-seen", is_flag=True, help="Take rows that were trained on, though they mislead.")
@options.reading
def command(
    bundle: Path, data: Path, output: Path, allow_seen: bool, sheet: str | None, day_first: bool | None
) -> None:
    """Reset a bundle's intervals on fresh rows with their true values. Nothing is refitted."""
    from giveortake.commands.shared.console import say, warn
    from giveortake.commands.shared.forecast_summaries import backtest_tables
    from giveortake.commands.shared.summaries import methods_table
    from giveortake.formats import read_table
    from giveortake.formats.atomic import check_output
    from giveortake.models.bundle.file import load, save
    from giveortake.training.recalibration import recalibrate

    check_output(output, data)
    old = load(bundle)
    new, notices = recalibrate(old, read_table(data, sheet=sheet, day_first=day_first), allow_seen)
    save(new, output)
    warn(notices)
    is_table = new.kind == "table"
    click.echo(
        methods_table(new.evaluation, new.model.recommended) if is_table else backtest_tables(new.evaluation)
    )
    say(f"Wrote {output} ({new.id}, from {old.id}).")
