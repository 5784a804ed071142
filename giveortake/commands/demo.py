"""giveortake demo"""

import json
import os
import shlex
import tempfile
from pathlib import Path

import click

from giveortake.service.settings import Settings


@click.command()
@click.option(
    "--bind",
    default=Settings.bind,
    envvar="GIVEORTAKE_BIND",
    show_default=True,
    metavar="HOST:PORT",
    help="Where to listen.",
)
def command(bind: str) -> None:
    """Train on the shipped examples, a table and a series, then serve both."""
    from giveortake import examples
    from giveortake.commands.serve import serve_afresh
    from giveortake.commands.shared.console import say
    from giveortake.service.server.address import listen, url_of

    guarded = bool(os.environ.get("GIVEORTAKE_API_KEY", "").strip())
    # A busy address is refused before the training, and port 0 becomes a real port.
    with listen(bind, guarded) as listener:
        url = url_of(listener)
        say("Training on the body mass of 344 penguins. The first run also compiles, for about a minute.")
        table = examples.penguins()
        say(str(table.score_summary()))
        say("\nTraining on the monthly turnover of the euro area's makers of electrical equipment.")
        series = examples.turnover()
    folder = Path(tempfile.mkdtemp(prefix="giveortake-demo-"))
    table.save(folder / "penguins.joblib")
    series.save(folder / "turnover.joblib")
    say(f"Wrote both bundles to {folder}.\n")

    key = ' -H "Authorization: Bearer $GIVEORTAKE_API_KEY"' if guarded else ""
    click.echo(
        f"Open {url} for the playground, or paste these into another terminal. Ctrl-C stops the server.\n"
    )
    for route, body in ("predict", table.describe()["example"]), ("forecast", {"horizon": 3}):
        document = shlex.quote(json.dumps(body))
        click.echo(f"curl {url}/{route} -H 'Content-Type: application/json'{key} -d {document}\n")
    serve_afresh(folder, url.removeprefix("http://"))
