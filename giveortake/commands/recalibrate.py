"""giveortake recalibrate"""

from pathlib import Path
from typing import Any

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
@click.option("--replace", is_flag=True, help="Use these rows alone, and do not weigh them against the old.")
@click.option("--allow-seen", is_flag=True, help="Take rows that were trained on, though they mislead.")
@options.reading
def command(bundle: Path, output: Path, **keywords: Any) -> None:
    """Update a bundle's intervals with fresh rows with their true values. Nothing is refitted."""
    from giveortake import load
    from giveortake.commands.shared.console import say

    old = load(bundle)
    new = old.recalibrate(output=output, **keywords)
    if keywords["replace"]:
        click.echo(f"{new.score_summary()}\n")
    click.echo(new.recalibration_summary())
    say(f"Wrote {output} ({new.id}, from {old.id}).")
