"""A body in a table format, measured before it is answered, and then read a bounded batch at a time."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from giveortake.errors import Refusal
from giveortake.formats import read_batches, read_table
from giveortake.formats.codecs import arrow_stream, parquet_footer
from giveortake.formats.codecs.declared import DeclaredSize
from giveortake.formats.options import ReadOptions
from giveortake.formats.table import Table
from giveortake.models.sizing import JobSize
from giveortake.service.http.media import ARROW, PARQUET, ROW_UNIT
from giveortake.service.http.queues import Turn
from giveortake.service.http.spool import PIECE_BYTES, Spool
from giveortake.service.limits.budget import MOST_DECODED_AT_ONCE, SEND_PARTS, Budget
from giveortake.service.limits.cell_sizes import CELL_BYTES, row_bytes, split
from giveortake.service.limits.jobs import JobSizer, names_to_keep
from giveortake.service.limits.used_columns import UsedColumns
from giveortake.service.settings import MEGABYTE

# A table up to this size is read once. A larger one is read again to be answered, not held.
HELD_BYTES = 48 * MEGABYTE
# A batch with long text is answered in parts of this size.
BATCH_BYTES = 16 * MEGABYTE
# Below this, an upper bound on a table's size serves in place of measuring its text.
UNMEASURED_BYTES = 1 << 16
# A text body may have this many lines for each row of the limit, since a quoted cell can span lines.
LINES_PER_ROW = 3


@dataclass
class TableBody:
    body: Spool
    media_type: str
    encoding: str | None
    day_first: bool | None
    budget: Budget
    turn: Turn
    sizer: JobSizer
    admit: Callable[[JobSize], None]
    columns: UsedColumns | None = None

    def batches(self, keep: tuple[str, ...]) -> Iterable[Table]:
        held = self._measure(keep, is_held_whole=False)
        return self._parts() if held is None else held

    def whole(self) -> Table:
        self._measure((), is_held_whole=True)
        self.body.file.seek(0)
        table = read_table(
            self.body.file,
            self.media_type,
            day_first=self.day_first,
            encoding=self.encoding,
            columns=self.columns,
        )
        return self._finished(table)

    def _measure(self, keep: tuple[str, ...], is_held_whole: bool) -> list[Table] | None:
        """Reading costs far less than answering, so a first pass makes a refusal quick.

        Returns the batches, if they are small enough to hold.
        """
        budget, most_text = self.budget, self.body.size
        if (declared := self._declared_size()) is None:
            self._check_lines()
        else:
            budget.check_declared(declared)
            if is_held_whole:
                budget.check_held_whole(declared.decoded_bytes)
            self.turn.require(budget.work(declared.rows, declared.decoded_bytes))
            most_text = declared.rows * declared.decoded_bytes
        rows = total = kept = 0
        held: list[Table] = []
        for batch in self._read():
            budget.check_rows(rows := rows + len(batch))
            if most_text <= UNMEASURED_BYTES:
                total += CELL_BYTES * len(batch) * len(batch.columns)
                parts: Iterable[Table] = [batch]
            else:
                sizes = row_bytes(batch, batch.columns)
                budget.check_row(sizes.max())
                total += int(sizes.sum())
                parts = split(batch, sizes, BATCH_BYTES)
                if keep and not budget.streams_answer:
                    budget.check_kept(kept := kept + int(row_bytes(batch, names_to_keep(batch, keep)).sum()))
            if declared:
                budget.check_decoded(total)
            if is_held_whole:
                budget.check_held_whole(total)
            self.turn.require(budget.work(rows, total))
            self.sizer.add(batch)
            if total <= HELD_BYTES and not is_held_whole:
                held += parts
        for size in self.sizer.sizes():
            self.admit(size)
        return held if total <= HELD_BYTES else None

    def _declared_size(self) -> DeclaredSize | None:
        self.body.file.seek(0)
        if self.media_type == PARQUET:
            return parquet_footer.declared_size(self.body.file, ReadOptions(columns=self.columns))
        if self.media_type == ARROW:
            return arrow_stream.declared_size(self.body.file, MOST_DECODED_AT_ONCE)
        return None

    def _check_lines(self) -> None:
        """Blank lines are no rows, but reading them is work. Counting them is quick."""
        most = self.budget.limits.max_rows * LINES_PER_ROW
        if self.body.size <= most:
            return
        self.body.file.seek(0)
        lines = 0
        while piece := self.body.file.read(PIECE_BYTES):
            lines += piece.count(b"\n") or piece.count(b"\r")
            if lines > most:
                raise Refusal("too_many_rows", f"The body is over the limit of {most:,} lines. {SEND_PARTS}")

    def _parts(self) -> Iterator[Table]:
        for batch in self._read():
            yield from split(batch, row_bytes(batch, batch.columns), BATCH_BYTES)

    def _read(self) -> Iterator[Table]:
        self.body.file.seek(0)
        batches = read_batches(
            self.body.file,
            self.media_type,
            day_first=self.day_first,
            encoding=self.encoding,
            columns=self.columns,
        )
        return map(self._finished, batches)

    def _finished(self, table: Table) -> Table:
        if table.unit == "row":
            table.unit = ROW_UNIT
        if self.columns:
            table.notices = table.notices + self.columns.notices()
        return table
