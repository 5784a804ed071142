"""What a trained model of either kind can do."""

import json
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from giveortake.api.data.contract import FrameStyle, Source
from giveortake.api.data.sources import Data, FilePath, ReadOptions, open_data, path_of
from giveortake.api.keywords import Names, from_keywords, named_columns
from giveortake.api.problems import public, warn
from giveortake.api.results import ForecastEvaluation, TableEvaluation, displayed
from giveortake.api.summaries.layout import Block, Summary
from giveortake.api.summaries.recalibration import recalibration_blocks
from giveortake.errors import Notice, reworded
from giveortake.formats.atomic import check_bundle_output, check_report_output
from giveortake.models.bundle.file import Bundle, from_bytes, save, to_bytes
from giveortake.models.query import Query


class TrainedModel(ABC):
    """A bundle in memory. No method changes it. `notices` are what its training or recalibration reported."""

    def __init__(
        self, bundle: Bundle, notices: Sequence[Notice] = (), style: FrameStyle | None = None
    ) -> None:
        self.bundle, self.notices, self._style = bundle, tuple(reworded(notices)), style

    @property
    def id(self) -> str:
        """The id that the command line and HTTP answers show. Equal bundles have equal ids."""
        return self.bundle.id

    @property
    def level(self) -> float:
        """The share of true values that its intervals cover, unless another level is asked for."""
        return self.bundle.model.level

    @public
    def save(self, path: FilePath) -> None:
        """Write the bundle, which `load`, the commands and the service all open."""
        target = Path(path).expanduser()
        check_bundle_output(target)
        save(self.bundle, target)

    @public
    def evaluate(
        self,
        data: Data,
        *,
        level: float | None = None,
        by: Names = (),
        report: FilePath | None = None,
        sheet: str | None = None,
        dates: str | None = None,
        encoding: str | None = None,
    ) -> TableEvaluation | ForecastEvaluation:
        """Test whether the intervals hold and the estimates add up, on later rows with their true values.

        Args:
            data: Rows as in training, with the target.
            level: The level to test. The default is the trained one.
            by: Columns whose every value is measured and tested too. They need not be features.
            report: An HTML file to write, with charts.
            sheet, dates, encoding: How to read the data, as in `train`.

        Returns:
            The figures, as attributes and as keys. `coverage` is the share covered, and `bias` the share by
            which the estimates add up to too much. `lost` is the alarm: either is beyond chance.
        """
        from giveortake.models.evaluation.evaluate import evaluate_rows

        query = from_keywords(Query, locals())
        check_report_output(path_of(report), path_of(data))
        table = self._open(data, ReadOptions(sheet, dates, encoding), *query.by).table()
        evaluated = evaluate_rows(self.bundle, table, query.level, query.by)
        warn(*evaluated.result.warnings)
        if path := path_of(report):
            self._write_evaluation_report(path, evaluated, path_of(data))
        return displayed(evaluated.result)

    @public
    def recalibrate(
        self,
        data: Data,
        *,
        output: FilePath | None = None,
        replace: bool = False,
        allow_seen: bool = False,
        sheet: str | None = None,
        dates: str | None = None,
        encoding: str | None = None,
    ) -> Self:
        """A new model whose intervals take in fresh rows with their true values. Nothing is refitted.

        The fresh rows count by what they are worth beside the old ones, and alone if they show a change.

        Args:
            data: Rows as in training, with the target.
            output: A file to save the new model to.
            replace: Use the fresh rows alone, which is split conformal prediction.
            allow_seen: Take rows that were trained on, though they make the intervals too narrow.
            sheet, dates, encoding: How to read the data, as in `train`.
        """
        from giveortake.parallel.local import workers
        from giveortake.training.recalibration import recalibrate

        check_bundle_output(path_of(output), path_of(data))
        with workers(1):
            table = self._open(data, ReadOptions(sheet, dates, encoding)).table()
            bundle, notices = recalibrate(self.bundle, table, allow_seen, replace)
        model = type(self)(bundle, notices, self._style)
        if output is not None:
            model.save(output)
        warn(*notices)
        return model

    def describe(self) -> dict[str, Any]:
        """Its schema, settings and held-out scores as JSON values, like `giveortake inspect --json`."""
        return self.bundle.describe()

    def inspect(self) -> Summary:
        """All that `giveortake inspect` shows. It prints as text, and shows as tables in a notebook."""
        settings = ", ".join(
            f"{name} {json.dumps(value, ensure_ascii=False)}"
            for name, value in self.bundle.settings.items()
            if value not in (None, [], ())
        )
        heading = f"{self._heading()}\nSettings: {settings}"
        return Summary([heading, *self._blocks(), *self._details()])

    @abstractmethod
    def input_summary(self) -> Summary:
        """How training understood the data."""

    @abstractmethod
    def score_summary(self) -> Summary:
        """How the intervals did on held-out data."""

    def recalibration_summary(self) -> Summary:
        """What its last recalibration changed. Empty if there was none."""
        done = self.bundle.evaluation.get("recalibration")
        return Summary(recalibration_blocks(done) if done else [])

    def __repr__(self) -> str:
        return repr(self._overview())

    def _repr_html_(self) -> str:
        return self._overview()._repr_html_()

    def __getstate__(self) -> dict[str, Any]:
        """A pickle holds the bundle's own bytes, so later releases open it too."""
        notices = [(notice.code, notice.message, notice.column) for notice in self.notices]
        return {"bundle": to_bytes(self.bundle), "notices": notices, "style": self._style}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.bundle, self._style = from_bytes(state["bundle"]), state["style"]
        self.notices = tuple(Notice(*notice) for notice in state["notices"])

    @abstractmethod
    def _write_evaluation_report(self, path: Path, evaluated: Any, source: Path | None) -> None: ...

    def _details(self) -> list[Block]:
        return []

    def _blocks(self) -> list[Block]:
        summaries = self.input_summary(), self.score_summary(), self.recalibration_summary()
        return [block for summary in summaries for block in summary.blocks]

    def _heading(self) -> str:
        bundle = self.bundle
        origin = f", recalibrated from {bundle.parent}" if bundle.parent else ""
        return f"A {bundle.kind} bundle, id {bundle.id}, format {bundle.format}{origin}."

    def _overview(self) -> Summary:
        notes = [f"Note: {notice.message}" for notice in self.notices]
        heading = f"{self._heading()} It estimates {self.bundle.model.target}."
        return Summary([heading, *self._blocks(), *notes])

    def _open(self, data: Data, options: ReadOptions, *more_columns: str) -> Source:
        return open_data(data, (*self.named_columns, *more_columns), options)

    @cached_property
    def named_columns(self) -> tuple[str, ...]:
        """Every text in its settings. A level of a pandas index is a column if its name is among them."""
        return tuple(named_columns(*self.bundle.settings.values()))


def check_training_outputs(data: Data, output: FilePath | None, report: FilePath | None) -> None:
    check_bundle_output(path_of(output), path_of(data))
    check_report_output(path_of(report), path_of(data), path_of(output))
