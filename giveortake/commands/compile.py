"""giveortake compile"""

from dataclasses import replace

import click


@click.command()
def command() -> None:
    """Compile the kernels now, so that no later run has to. Meant for building an image."""
    from giveortake.commands.shared.console import say
    from giveortake.errors import Refusal
    from giveortake.models.kernel_cache import writable_folder
    from giveortake.parallel.local import workers

    if (folder := writable_folder()) is None:
        raise Refusal("no_cache", "No folder can keep compiled code. Set NUMBA_CACHE_DIR to a writable one.")
    with workers(1):
        rehearse()
    say(f"The compiled kernels are in {folder}.")


def rehearse() -> None:
    """A kernel is compiled when it is first called, so take every road that leads to one."""
    from giveortake import examples
    from giveortake.formats import read_table
    from giveortake.models.query import Query

    extras = Query(quantiles=(0.75,), thresholds=(100.0,))
    for effort in "standard", "fast":
        examples.penguins(effort=effort).model.predict(read_table(examples.PENGUINS), extras)
    for recipe in "pooled", "paper":
        examples.turnover(recipe=recipe).model.forecast(None, replace(extras, total=True))
