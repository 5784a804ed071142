"""What a command says on standard error. Users' text is never taken as markup or as terminal codes."""

import json
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from giveortake.api.summaries.layout import printable
from giveortake.errors import IN_COMMAND, GiveOrTakeWarning

if TYPE_CHECKING:
    from giveortake.api.model import TrainedModel


def say(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)


@contextmanager
def command_line_messages() -> Iterator[None]:
    """The API's messages are worded with flags, and its warnings become plain lines."""
    with warnings.catch_warnings():
        show_other = warnings.showwarning

        def show(message: Warning | str, *details: Any, **more: Any) -> None:
            if isinstance(message, GiveOrTakeWarning):
                say(f"Warning: {message.message}")
            else:
                show_other(message, *details, **more)

        warnings.simplefilter("always", GiveOrTakeWarning)
        warnings.showwarning = show
        before = IN_COMMAND.set(True)
        try:
            yield
        finally:
            IN_COMMAND.reset(before)


def print_gate(result: object, status: int) -> None:
    """Print a test's result, as JSON if it is a dict, and exit with `status`."""
    try:
        click.echo(json.dumps(result, indent=2, allow_nan=False) if isinstance(result, dict) else result)
    finally:
        # A gate must close even when its output is piped to a reader that has gone.
        if status:
            raise click.exceptions.Exit(status)


def run_training(train: Callable[..., "TrainedModel"], output: Path, **keywords: Any) -> None:
    """Train, then show how the data was understood, the warnings, and the scores."""
    with warnings.catch_warnings(action="ignore", category=GiveOrTakeWarning):
        model = train(output=output, **keywords)
    say(f"{model.input_summary()}\n")
    for notice in model.notices:
        say(f"Warning: {notice.message}")
    click.echo(model.score_summary())
    say(f"Wrote {output} ({model.id}).")
    if keywords["report"]:
        say(f"Wrote {keywords['report']}.")
