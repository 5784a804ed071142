"""giveortake serve"""

import math
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

import click

from giveortake.commands.shared.options import Command
from giveortake.service.settings import Limits, Settings, StoreSettings

COUNT = click.IntRange(min=1)
MOST_DAYS = 36_500


def _option(name: str, **details: Any) -> Callable[[Command], Command]:
    variable = f"GIVEORTAKE{name[1:].replace('-', '_').upper()}"
    return click.option(name, envvar=variable, show_envvar=True, show_default=True, **details)


@click.command("serve")
@click.argument(
    "paths",
    nargs=-1,
    type=click.Path(path_type=Path),
    envvar="GIVEORTAKE_MODELS",
    metavar="[BUNDLE_OR_FOLDER]...",
)
@_option("--bind", default=Settings.bind, metavar="HOST:PORT", help="Where to listen.")
@_option(
    "--workers", type=COUNT, metavar="N", help="Processes. The default is one for each CPU that may be used."
)
@_option("--default", metavar="NAME", help="The model that answers /predict or /forecast.")
@_option("--no-auth", is_flag=True, help="Listen beyond loopback without a key.")
@_option(
    "--store",
    metavar="FILE|URL",
    help="Record answers and take outcomes, in a SQLite file or at a postgresql:// address.",
)
@_option(
    "--keep-days",
    type=click.FloatRange(0, MOST_DAYS, min_open=True),
    default=StoreSettings.keep_days,
    metavar="N",
    help="How long the store keeps a served row.",
)
@_option("--no-adapt", is_flag=True, help="Do not correct answers from the stored outcomes.")
@_option(
    "--max-body-mb",
    type=COUNT,
    default=Limits.max_body_mb,
    metavar="N",
    help="The largest CSV, Parquet or Arrow body.",
)
@_option("--max-rows", type=COUNT, default=Limits.max_rows, metavar="N", help="The most rows in such a body.")
@_option("--max-json-mb", type=COUNT, default=Limits.max_json_mb, metavar="N", help="The largest JSON body.")
@_option(
    "--max-json-rows", type=COUNT, default=Limits.max_json_rows, metavar="N", help="The most rows in JSON."
)
@_option(
    "--stall-seconds",
    type=COUNT,
    default=Limits.stall_seconds,
    metavar="N",
    help="How long a transfer may stall.",
)
def command(
    paths: tuple[Path, ...],
    bind: str,
    workers: int | None,
    default: str | None,
    no_auth: bool,
    store: str | None,
    keep_days: float,
    no_adapt: bool,
    **limits: int,
) -> None:
    """Serve bundles over HTTP, each under its file's stem, and follow changes to the files.

    The paths default to GIVEORTAKE_MODELS, or else to this folder. With GIVEORTAKE_API_KEY set, requests
    must send it as a bearer token.
    """
    from giveortake.service.server.master import serve

    key = os.environ.get("GIVEORTAKE_API_KEY", "").strip() or None
    absolute = tuple(path.absolute() for path in paths or [Path()])
    if math.isnan(keep_days):
        raise click.BadParameter("nan is not a number of days.", param_hint="--keep-days")
    stored = StoreSettings(store, keep_days, not no_adapt) if store else None
    serve(Settings(absolute, bind, workers, default, key, no_auth, Limits(**limits), stored))


def serve_afresh(folder: Path, bind: str) -> NoReturn:
    """Become `giveortake serve`. Workers forked from a process that has trained a model would hang."""
    sys.stdout.flush()
    sys.stderr.flush()
    # -P keeps the working folder, which may have a models.py of its own, off the import path.
    os.execv(
        sys.executable,
        [sys.executable, "-P", "-m", "giveortake.commands.main", "serve", "--bind", bind, "--", str(folder)],
    )
