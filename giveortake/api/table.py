"""Training a model on a table, and predicting with it."""

from collections.abc import Sequence
from dataclasses import astuple
from functools import cached_property
from pathlib import Path
from typing import Any

from giveortake.api.answers import gather_answers, write_answers
from giveortake.api.data.contract import Frame
from giveortake.api.data.sources import Data, FilePath, ReadOptions, open_data, path_of
from giveortake.api.keywords import Names, check_jobs, from_keywords, named_columns
from giveortake.api.model import TrainedModel, check_training_outputs
from giveortake.api.problems import public, warn
from giveortake.api.progress import progress_bar
from giveortake.api.summaries import table as summaries
from giveortake.api.summaries.layout import Block, Summary
from giveortake.batch import BatchScoring
from giveortake.formats.atomic import check_output
from giveortake.models.evaluation.stored import held_out_of
from giveortake.models.query import Query, kept_names
from giveortake.models.table.model import TableModel
from giveortake.models.table.sums.summands import Sums
from giveortake.training.settings import TableSettings


class TablePredictor(TrainedModel):
    """A model of a table, from `giveortake.train` or `giveortake.load`."""

    @public
    def predict(
        self,
        data: Data,
        *,
        level: float | None = None,
        quantiles: Sequence[float] = (),
        thresholds: Sequence[float] = (),
        methods: Names = (),
        explain: bool = False,
        sum: bool = False,
        by: Names = (),
        keep: Names = (),
        on_error: str = "refuse",
        output: FilePath | None = None,
        raw_text: bool = False,
        jobs: int | None = None,
        dask: str | None = None,
        sheet: str | None = None,
        dates: str | None = None,
        encoding: str | None = None,
    ) -> Frame:
        """Give each row an estimate and an interval.

        Args:
            data: Rows with the columns that were trained on.
            level: The share of true values to cover. The default is the trained one.
            quantiles: Probabilities. Each adds a column `quantile_<p>`.
            thresholds: Values. Each adds a column `above_<x>`, the chance of a higher value.
            methods: The interval methods to compute. The default is all.
            explain: Add each column's share of the estimate, `why_<column>`, and of the interval's width,
                `width_<column>`. With `why_base` and `width_base`, they add up exactly.
            sum: Answer for the sum of the rows, with an interval that allows for the error they share.
            by: Columns. Answer with one sum for each of their values.
            keep: Columns to copy into the answer, or "*" for all.
            on_error: "refuse" raises at a bad row. "flag" empties its results, and adds a column `error`.
            output: Write the answer to this file, batch by batch, and return None.
            raw_text: In a CSV or TSV output, do not escape text that a spreadsheet would run.
            jobs, dask: Where to score a large file, as in `train`.
            sheet, dates, encoding: How to read the data, as in `train`.

        Returns:
            `estimate`, `lower`, `upper`, `cluster`, `unfamiliar` and each method's bounds, as the kind of
            frame that came in. A pandas index is kept. A path gives a polars frame. Sums are a new frame,
            with the `by` columns, `estimate`, `lower` and `upper`.

        Examples:
            >>> import giveortake as got
            >>> from giveortake.examples import PENGUINS
            >>> model = got.train(PENGUINS, target="body_mass_g", effort="fast")
            >>> model.predict(PENGUINS, level=0.8, keep="species").columns[:4]
            ['species', 'estimate', 'lower', 'upper']
        """
        query = from_keywords(Query, locals())
        check_jobs(jobs)
        source = self._open(data, ReadOptions(sheet, dates, encoding), *query.keep, *query.by)
        scoring = BatchScoring(self.bundle.model, source.batches(), query, jobs, dask, warn)
        if path := path_of(output):
            check_output(path, path_of(data))
            return write_answers(scoring, path, raw_text)
        answer = gather_answers(scoring)
        if isinstance(scoring.last, Sums):
            return source.sum_answers(answer, kept_names(answer.columns), scoring.last.first_rows)
        kept = kept_names(answer.columns)
        if scoring.query.keep_all:  # A column that was renamed is not found in the source under its new name.
            kept = [name for name in kept if name in scoring.query.keep]
        return source.row_answers(answer, kept)

    def input_summary(self) -> Summary:
        return Summary(summaries.inputs(self._model.describe()))

    def score_summary(self) -> Summary:
        return Summary(summaries.scores(held_out_of(self.bundle), self._model.recommended))

    def _details(self) -> list[Block]:
        return summaries.details(self._model.describe(), held_out_of(self.bundle))

    def _write_evaluation_report(self, path: Path, evaluated: Any, source: Path | None) -> None:
        from giveortake.training.report.table import write_evaluation_report

        write_evaluation_report(path, self.bundle, evaluated, source)

    @property
    def _model(self) -> TableModel:
        return self.bundle.model_as(TableModel)

    @cached_property
    def named_columns(self) -> tuple[str, ...]:
        return (*super().named_columns, *(column.name for column in self._model.schema.columns))


@public
def train(
    data: Data,
    target: str,
    *,
    level: float = 0.9,
    effort: str = "standard",
    ignore: Names = (),
    categorical: Names = (),
    numeric: Names = (),
    text: Names = (),
    exposure: str | None = None,
    group: str | None = None,
    time: str | None = None,
    weight: str | None = None,
    prediction: str | None = None,
    clusters: int | None = None,
    bias: float | None = None,
    cluster_on: Names = (),
    calibrate_by: str | None = None,
    floor: float | str | None = None,
    cap: float | None = None,
    seed: int = 0,
    output: FilePath | None = None,
    report: FilePath | None = None,
    jobs: int | None = None,
    dask: str | None = None,
    sheet: str | None = None,
    dates: str | None = None,
    encoding: str | None = None,
    progress: bool = True,
) -> TablePredictor:
    """Train a model that gives each row of a table an estimate and a calibrated interval.

    Args:
        data: A pandas or polars frame, an Arrow table, or the path of a file. It needs no preparation.
        target: The column to estimate.
        level: The share of true values that the intervals cover by default.
        effort: "fast" trains and scores several times sooner than "standard", for somewhat wider intervals.
        ignore: Columns to leave out.
        categorical, numeric, text: Columns to read as categories, numbers or words, whatever they look like.
        exposure: What the target is proportional to, such as years insured, people or hours at risk.
        group: A column that marks rows which belong together. Coverage is then for new groups.
        time: When each row happened. Coverage is then for later rows.
        weight: How much each row counts in fitting the estimate.
        prediction: Your own model's out-of-sample estimates. Only the intervals are then fitted.
        clusters, bias: The cluster method's count and its share of even width. Cross-validated by default.
        cluster_on: The columns to cluster on. The default is all.
        calibrate_by: A column within each of whose values the level is to hold. It need not be a feature.
        floor: The lowest possible value, or "none". The default is 0 if the target is never negative.
        cap: The highest possible value.
        seed: The random seed.
        output: A file to save the model to.
        report: An HTML file to write, with charts.
        jobs: How many cores to use. The default is all, and the model is the same whatever it is.
        dask: The address of a Dask scheduler to spread the work over.
        sheet: The sheet of a workbook to read. The default is the largest.
        dates: "day-first" or "month-first", for dates written like 03/04/2025.
        encoding: The encoding of a text file, such as "cp1250". The default is to detect it.
        progress: Whether to show a progress bar in a notebook or a terminal.

    Examples:
        >>> import giveortake as got
        >>> from giveortake.examples import PENGUINS
        >>> model = got.train(PENGUINS, target="body_mass_g", effort="fast", level=0.8)
        >>> model.level
        0.8
    """
    settings = from_keywords(TableSettings, locals())
    check_jobs(jobs)
    check_training_outputs(data, output, report)
    table = open_data(
        data, tuple(named_columns(*astuple(settings))), ReadOptions(sheet, dates, encoding)
    ).table()
    with progress_bar("Reading the columns", progress) as on_progress:
        from giveortake.parallel.local import workers
        from giveortake.training.table.train import fit_table

        with workers(jobs, dask):
            trained = fit_table(table, settings, on_progress)
    model = TablePredictor(trained.bundle, trained.notices)
    if output is not None:
        model.save(output)
    if path := path_of(report):
        from giveortake.training.report.table import write_training_report

        write_training_report(path, trained, table, path_of(data))
    warn(*trained.notices)
    return model
