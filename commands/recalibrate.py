"""giveortake recalibrate"""

from pathlib import Path

import click

from commands import options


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
    from commands.console import say, warn
    from formats import read_table
    from formats.atomic import check_output
    from models.bundle import load, save

    check_output(output, data)
    old = load(bundle)
    table = read_table(data, sheet=sheet, day_first=day_first)
    if old.kind == "table":
        from commands.summaries import methods_table
        from training.recalibration import recalibrate_table

        new, notices = recalibrate_table(old, table, allow_seen)
        summary = methods_table(new.evaluation, new.model.recommended)
    else:
        from commands.forecast_summaries import backtest_tables
        from training.forecast.train import recalibrate_forecast

        trained = recalibrate_forecast(old, table)
        new, notices, summary = trained.bundle, trained.notices, backtest_tables(trained.bundle.evaluation)
    save(new, output)
    warn(notices)
    click.echo(summary)
    say(f"Wrote {output} ({new.id}, from {old.id}).")
