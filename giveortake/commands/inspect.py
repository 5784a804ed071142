"""giveortake inspect"""

import json
from pathlib import Path

import click

from giveortake.commands.shared import options


@click.command()
@options.bundle
@click.option("--json", "as_json", is_flag=True, help="Print everything, as JSON.")
def command(bundle: Path, as_json: bool) -> None:
    """Show a bundle's schema, settings, evaluation and what its intervals are made of."""
    from giveortake import load

    model = load(bundle)
    click.echo(json.dumps(model.describe(), indent=2) if as_json else model.inspect())
