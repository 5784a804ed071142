"""giveortake compile"""

import os
import warnings
from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    import polars as pl


@click.command()
def command() -> None:
    """Compile the kernels now, so that no later run has to. Meant for building an image."""
    from giveortake.commands.shared.console import say

    if folder := os.environ.get("NUMBA_CACHE_DIR"):
        Path(folder).mkdir(parents=True, exist_ok=True)
    rehearse()
    say(f"The compiled kernels are in {folder}." if folder else "The kernels are compiled.")


def _shops() -> "pl.DataFrame":
    """Made-up sales of shops that each drift from week to week, with notes: the effects of ids and text."""
    import numpy as np
    import polars as pl

    shop, week = np.divmod(np.arange(600), 30)
    sales = np.random.default_rng(0).normal(size=(20, 30)).cumsum(1).ravel()
    names, notes = [f"shop {each}" for each in shop], [f"offer number {each % 7}" for each in week]
    return pl.DataFrame({"shop": names, "week": week, "note": notes, "sales": sales})


def rehearse() -> None:
    """A kernel is compiled when it is first called, so use every feature that calls one."""
    from giveortake import GiveOrTakeWarning, examples, train
    from giveortake.service.http.outline import outline_of
    from giveortake.service.live.kernels import load_kernels

    outline_of(b"{}")
    with warnings.catch_warnings(action="ignore", category=GiveOrTakeWarning):
        for effort in "standard", "fast":
            model = examples.penguins(effort=effort)
            model.predict(examples.PENGUINS, quantiles=[0.75], thresholds=[100], explain=True)
        load_kernels(model.bundle)
        shops = _shops()
        train(shops, "sales", text="note", effort="fast").predict(shops)
        for recipe in "pooled", "paper":
            examples.turnover(recipe=recipe).forecast(quantiles=[0.75], thresholds=[100], total=True)
        load_kernels(examples.turnover(holidays="AU").bundle)
