"""What a command says on standard error: notices and progress. Users' text is never taken as markup."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from giveortake.errors import Notice
from giveortake.training.progress import Progress


def printable(text: str) -> str:
    """Text that cannot move the cursor or recolour the terminal."""
    return "".join(c if c.isprintable() or c == "\n" else c.encode("unicode_escape").decode() for c in text)


def say(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)


def warn(notices: Iterable[Notice], seen: set[tuple[str, str | None]] | None = None) -> None:
    """Print notices. With `seen`, each kind is printed once per column, however many batches raise it."""
    for notice in notices:
        if seen is None or (notice.code, notice.column) not in seen:
            say(f"Warning: {notice.message}")
        if seen is not None:
            seen.add((notice.code, notice.column))


@contextmanager
def progress_bar(description: str) -> Iterator[Progress]:
    """A bar on a terminal, which leaves nothing behind. Elsewhere it is silent."""
    if not sys.stderr.isatty():
        yield lambda stage, done: None
        return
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
        task = bar.add_task(description, total=1.0)
        yield lambda stage, done: bar.update(task, description=printable(stage), completed=done)
