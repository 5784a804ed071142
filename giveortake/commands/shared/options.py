"""Options that several subcommands share. Importing this is cheap, so that --help stays quick."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

Command = TypeVar("Command", bound=Callable[..., Any])

PATH = click.Path(path_type=Path, allow_dash=True, readable=False)


def together(*options: Callable[[Any], Any]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


bundle = click.argument("bundle", type=PATH)
data = click.argument("data", type=PATH)

reading = together(
    click.option("--sheet", metavar="NAME", help="The sheet of a workbook to read.  [default: the largest]"),
    click.option(
        "--dates",
        type=click.Choice(["day-first", "month-first"]),
        help="How this file writes dates such as 03/04/2025.",
    ),
    click.option("--encoding", metavar="NAME", help="A text file's encoding.  [default: detected]"),
)

output = together(
    click.option(
        "-o",
        "--output",
        type=PATH,
        help="Write to this file, in the format that its ending names.  [default: CSV on standard output]",
    ),
    click.option("--raw-text", is_flag=True, help="In CSV, do not escape text that a spreadsheet would run."),
)

level = click.option(
    "--level", type=float, help="The share of true values to cover, such as 0.9.  [default: as trained]"
)

query = together(
    level,
    click.option(
        "--quantile",
        "quantiles",
        type=float,
        multiple=True,
        metavar="P",
        help="Add this quantile. Repeatable.",
    ),
    click.option(
        "--threshold",
        "thresholds",
        type=float,
        multiple=True,
        metavar="X",
        help="Add the chance of a value above X. Repeatable.",
    ),
)

breakdown = together(
    click.option(
        "--explain", is_flag=True, help="Add what each part of the input contributes to the answer."
    ),
    click.option("--sum", is_flag=True, help="Give the sum over all rows or series, with its own interval."),
    click.option("--by", multiple=True, metavar="COL", help="Give one sum per value of COL. Repeatable."),
)

parallel = together(
    click.option("--jobs", type=click.IntRange(min=1), metavar="N", help="Cores to use.  [default: all]"),
    click.option("--dask", metavar="ADDRESS", help="Spread the work over the Dask cluster at this address."),
)

report = click.option("--report", type=PATH, metavar="FILE.html", help="Also write a report with charts.")


def _floor(context: click.Context, option: click.Parameter, value: str | None) -> float | None:
    if value is None:
        return None
    return float("-inf") if value.lower() == "none" else click.FLOAT(value, option, context)


training = together(
    click.option(
        "-o", "--output", type=PATH, default="model.joblib", show_default=True, help="The bundle to write."
    ),
    click.option(
        "--level", type=float, default=0.9, show_default=True, help="The share of true values to cover."
    ),
    click.option(
        "--floor",
        metavar="X|none",
        callback=_floor,
        help="The lowest possible value.  [default: 0 if the target is never negative]",
    ),
    click.option("--cap", type=float, metavar="X", help="The highest possible value."),
    report,
    parallel,
    click.option(
        "--seed",
        type=click.IntRange(0, 2**32 - 1),
        default=0,
        metavar="N",
        help="The random seed.  [default: 0]",
    ),
    reading,
)
