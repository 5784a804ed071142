"""A progress bar in a notebook or a terminal, which leaves nothing behind. Elsewhere it is silent."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from html import escape

from giveortake.training.progress import Progress


@contextmanager
def progress_bar(first_stage: str, is_wanted: bool) -> Iterator[Progress]:
    ipython = sys.modules.get("IPython")
    if is_wanted and ipython and hasattr(ipython.get_ipython(), "kernel"):
        yield from _notebook_bar(first_stage)
    elif is_wanted and sys.stderr and sys.stderr.isatty():
        yield from _terminal_bar(first_stage)
    else:
        yield lambda stage, done: None


def _notebook_bar(first_stage: str) -> Iterator[Progress]:
    """Plain HTML, which needs no widget extension."""
    from IPython.display import HTML, display

    def bar(stage: str, done: float) -> HTML:
        return HTML(f'<progress value="{done:.3f}"></progress> {escape(stage)}')

    handle = display(bar(first_stage, 0), display_id=True)
    try:
        yield lambda stage, done: handle.update(bar(stage, done))
    finally:
        handle.update(HTML(""))


def _terminal_bar(first_stage: str) -> Iterator[Progress]:
    from rich import progress
    from rich.console import Console

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
    )
    with progress.Progress(
        *columns, console=Console(stderr=True), transient=True, redirect_stdout=False
    ) as bar:
        task = bar.add_task(first_stage, total=1.0)
        yield lambda stage, done: bar.update(task, description=stage, completed=done)
