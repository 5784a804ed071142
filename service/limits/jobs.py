"""The size of what a request asks beyond plain rows: forecasts, sums, kept columns and segments."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Literal

from giveortake.formats.names import fold
from giveortake.formats.table import Table
from giveortake.models.bundle.file import Bundle
from giveortake.models.forecast.answers.job import answer_columns
from giveortake.models.forecast.model import Forecaster
from giveortake.models.forecast.sizes import TEXT_COPIES, forecast_size, history_size
from giveortake.models.query import Query
from giveortake.models.sizing import JobSize
from giveortake.service.limits.groups import GroupCounter, Groups

Task = Literal["predict", "forecast", "evaluate", "read"]

# The bytes and the work of one sum, and of one value of a column to evaluate by.
SUM_BYTES, SUM_VALUES = 600, 20
LABEL_BYTES, LABEL_VALUES = 600, 50
# A segment is measured and tested by itself. A column of more values than this is cut into a few ranges.
SEGMENT_VALUES, MOST_SEGMENTS = 3000, 10_000
# A row of a history while it is being read.
HISTORY_ROW_BYTES = 96


class JobSizer:
    """Give it each batch of a request, and then ask for the sizes."""

    def __init__(self, bundle: Bundle, query: Query, task: Task, streams_answer: bool) -> None:
        self._query, self._task, self._streams_answer = query, task, streams_answer
        self._forecaster = bundle.model if isinstance(bundle.model, Forecaster) else None
        self._rows = self._name_bytes = 0
        self._series = GroupCounter(self._forecaster.schema.series if self._forecaster else ())
        self._sums = GroupCounter(query.by if task == "predict" else ())
        labels = filter(None, (*query.by, bundle.settings.get("group"))) if task == "evaluate" else ()
        self._segments = {name: GroupCounter([name]) for name in labels}

    def add(self, table: Table) -> None:
        for counter in (self._series, self._sums, *self._segments.values()):
            counter.add(table)
        reshaping = self._forecaster and self._forecaster.schema.reshaping
        self._rows += len(table) * (len(table.columns) if reshaping and reshaping.wide else 1)
        if self._task == "predict":
            copied = names_to_keep(table, self._query.keep or self._query.by)
            self._name_bytes = max(self._name_bytes, sum(map(len, copied)))

    def sizes(self) -> Iterator[JobSize]:
        if self._forecaster:
            yield from self._series_sizes(self._forecaster, self._series.groups())
        elif self._task == "predict":
            yield self._answer_size()
        if self._segments:
            yield self._segments_size()

    def _series_sizes(self, model: Forecaster, series: Groups) -> Iterator[JobSize]:
        """The model announces these sizes exactly, but only once it has read every series."""
        size, query = history_size(series.count, self._rows, model.schema.terms), self._query
        reading = HISTORY_ROW_BYTES * self._rows + TEXT_COPIES * series.label_bytes
        yield replace(size, memory=size.memory + reading)
        if self._task == "forecast" and query.series is None:
            horizon = min(query.horizon or model.horizon, model.horizon)
            rows = 0 if query.sum or query.by else series.count * horizon
            columns = answer_columns(model.schema, query)
            yield forecast_size(series.count, model.method.memory, model.horizon, columns, rows)

    def _answer_size(self) -> JobSize:
        # JSON records repeat the columns' names in each row, and are copied once.
        query, names = self._query, 0 if self._streams_answer else 2 * self._name_bytes
        if not query.by:
            return JobSize(f"{self._rows:,} rows that repeat the kept columns' names", 0, self._rows * names)
        sums, extras = self._sums.groups(), len(query.quantiles) + len(query.thresholds)
        memory = sums.count * (SUM_BYTES + 32 * extras + names) + TEXT_COPIES * sums.label_bytes
        return JobSize(f"{sums.count:,} sums", sums.count * SUM_VALUES, memory, sums.count, sums.label_bytes)

    def _segments_size(self) -> JobSize:
        columns = {name: counter.groups() for name, counter in self._segments.items()}
        labels = sum(each.count for each in columns.values())
        counts = (columns[name].count for name in self._query.by)
        segments = sum(count for count in counts if count <= MOST_SEGMENTS)
        text = sum(2 * each.column_bytes + TEXT_COPIES * each.label_bytes for each in columns.values())
        subject = f"{labels:,} different values to evaluate by"
        return JobSize(
            subject, labels * LABEL_VALUES + segments * SEGMENT_VALUES, labels * LABEL_BYTES + text
        )


def names_to_keep(table: Table, keep: tuple[str, ...]) -> list[str]:
    """As the table spells them."""
    folded = set(map(fold, keep))
    return [name for name in table.columns if keep == ("*",) or (folded and fold(name) in folded)]
