"""giveortake compile"""

import os
import warnings
from pathlib import Path

import click


@click.command()
def command() -> None:
    """Compile the kernels now, so that no later run has to. Meant for building an image."""
    from giveortake.commands.shared.console import say

    if folder := os.environ.get("NUMBA_CACHE_DIR"):
        Path(folder).mkdir(parents=True, exist_ok=True)
    rehearse()
    say(f"The compiled kernels are in {folder}." if folder else "The kernels are compiled.")


def rehearse() -> None:
    """A kernel is compiled when it is first called, so use every feature that calls one."""
    from giveortake import GiveOrTakeWarning, examples

    with warnings.catch_warnings(action="ignore", category=GiveOrTakeWarning):
        for effort in "standard", "fast":
            examples.penguins(effort=effort).predict(examples.PENGUINS, quantiles=[0.75], thresholds=[100])
        for recipe in "pooled", "paper":
            examples.turnover(recipe=recipe).forecast(quantiles=[0.75], thresholds=[100], total=True)
