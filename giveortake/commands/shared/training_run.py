"""What train and train-forecast do around the fit: check the outputs, read, save and tell."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from giveortake.commands.shared.console import progress_bar, say, warn
from giveortake.errors import Notice
from giveortake.formats import read_table
from giveortake.formats.atomic import check_output
from giveortake.formats.table import Table
from giveortake.parallel.local import workers
from giveortake.training.progress import Progress

if TYPE_CHECKING:
    from giveortake.models.bundle.file import Bundle


@dataclass(frozen=True)
class TrainingRun:
    """The options that say where and how to train, and have no bearing on the model."""

    data: Path
    output: Path
    report: Path | None
    jobs: int | None
    dask: str | None
    sheet: str | None
    day_first: bool | None

    @staticmethod
    def take(choices: dict[str, Any]) -> "TrainingRun":
        """Removes its options from `choices`, which leaves the model's settings."""
        return TrainingRun(*(choices.pop(each.name) for each in fields(TrainingRun)))

    @contextmanager
    def started(self, stage: str) -> Iterator[tuple[Table, Progress]]:
        check_output(self.output, self.data)
        check_output(self.report, self.data, self.output)
        table = read_table(self.data, sheet=self.sheet, day_first=self.day_first)
        with workers(self.jobs, self.dask), progress_bar(stage) as progress:
            yield table, progress

    def finish(self, bundle: "Bundle", understood: str, notices: list[Notice], scores: str) -> None:
        from giveortake.models.bundle.file import save

        save(bundle, self.output)
        say(understood + "\n")
        warn(notices)
        click.echo(scores)
        say(f"Wrote {self.output} ({bundle.id}).")
