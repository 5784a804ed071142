"""giveortake compare"""

from pathlib import Path
from typing import Any

import click

from giveortake.commands.shared import options

WORSE = 3


@click.command(epilog=f"Exits with status {WORSE} if NEW is worse.")
@click.argument("old", type=options.PATH)
@click.argument("new", type=options.PATH)
@options.data
@options.level
@click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
@options.reading
def command(old: Path, new: Path, as_json: bool, **keywords: Any) -> None:
    """Test whether the bundle NEW is worse than OLD, on rows with their true values."""
    from giveortake import compare, load
    from giveortake.commands.shared.console import print_gate

    first, second = load(old), load(new)
    result = compare(first, second, **keywords)
    labels = {"model": {"name": old.stem, "id": first.id}, "candidate": {"name": new.stem, "id": second.id}}
    print_gate(labels | result.to_dict() if as_json else result, WORSE if result.worse else 0)
