"""giveortake evaluate"""

from pathlib import Path
from typing import Any

import click

from giveortake.commands.shared import options

LOST = 3


@click.command(epilog=f"Exits with status {LOST} if coverage is lost or the estimates are biased.")
@options.bundle
@options.data
@options.level
@click.option("--by", multiple=True, metavar="COL", help="Also test each value of this column. Repeatable.")
@click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
@options.report
@options.reading
def command(bundle: Path, as_json: bool, report: Path | None, **keywords: Any) -> None:
    """Check a bundle's coverage and bias against rows with their true values."""
    from giveortake import load
    from giveortake.commands.shared.console import print_gate, say
    from giveortake.formats.atomic import check_output

    check_output(report, bundle)
    model = load(bundle)
    result = model.evaluate(report=report, **keywords)
    if report:
        say(f"Wrote {report}.")
    label = {"model": {"name": bundle.stem, "id": model.id}}
    print_gate(label | result.to_dict() if as_json else result, LOST if result.lost else 0)
