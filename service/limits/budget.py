"""What one request may ask for, and how much work it is."""

from dataclasses import dataclass

from giveortake.errors import Refusal
from giveortake.formats.codecs.declared import DeclaredSize
from giveortake.models.query import Query
from giveortake.service.settings import MEGABYTE, Limits

# Work is counted in values read and written. Text counts as one for this many bytes.
BYTES_PER_VALUE = 8
# A plain answer's values for each row, and how many more it may have before the limit on rows falls.
RESULTS_PER_ROW, FREE_EXTRAS = 13, 20
# With the copies that decoding makes, these keep a worker under 1 GB.
MOST_DECODED_AT_ONCE = 192 * MEGABYTE
MOST_HELD_WHOLE = 128 * MEGABYTE
MOST_ROW_BYTES = 16 * MEGABYTE
SEND_STREAMED = "Send and accept CSV, Parquet or Arrow, whose limit is higher."
SEND_PARTS = "Send it in parts."


def extras_per_row(query: Query, columns: int) -> int:
    """The values that a query adds to each row's answer, for a model of this many input columns."""
    extras = len(query.quantiles) + len(query.thresholds)
    if query.explain:
        extras += 2 * (columns + 1)
    return extras


@dataclass(slots=True)
class Budget:
    """CSV, Parquet and Arrow are streamed: read or written a batch at a time. Others are held whole."""

    limits: Limits
    extras: int
    streams_body: bool
    streams_answer: bool
    # An evaluation or a sum has far fewer rows than its body.
    summarises: bool
    # How many plain rows cost as much as one of these. An explained row is scored many times over.
    row_cost: int = 1

    def work(self, rows: int, input_bytes: float = 0) -> float:
        return rows * (RESULTS_PER_ROW * self.row_cost + self.extras) + input_bytes / BYTES_PER_VALUE

    def check_rows(self, rows: int) -> None:
        is_streamed = self.streams_body and (self.streams_answer or self.summarises)
        if rows > (most := self._most_rows(is_streamed)):
            advice = SEND_PARTS if is_streamed or most == self._most_by_cost else SEND_STREAMED
            raise Refusal("too_many_rows", f"The request is over the limit of {most:,} rows. {advice}")

    def check_answer_rows(self, rows: int) -> None:
        if rows > (most := self._most_rows(self.streams_answer)):
            advice = "Ask for it in parts." if self.streams_answer else "Accept CSV, Parquet or Arrow."
            found = f"The answer has {rows:,} rows, over the limit of {most:,}."
            raise Refusal("too_many_rows", f"{found} {advice}")

    def check_declared(self, size: DeclaredSize) -> None:
        self.check_rows(size.rows)
        self.check_decoded(size.decoded_bytes)
        if size.bytes_at_once > MOST_DECODED_AT_ONCE:
            found = f"One part of the body decodes to over {MOST_DECODED_AT_ONCE // MEGABYTE} MB."
            raise Refusal("body_too_large", f"{found} Write smaller row groups or record batches.")

    def check_decoded(self, size: int) -> None:
        if size > self.limits.max_body_mb * MEGABYTE:
            found = f"The columns that are read decode to over the limit of {self.limits.max_body_mb} MB."
            raise Refusal("body_too_large", f"{found} {SEND_PARTS}")

    def check_row(self, size: int) -> None:
        if size > MOST_ROW_BYTES:
            found = f"One row holds over the limit of {MOST_ROW_BYTES // MEGABYTE} MB."
            raise Refusal("body_too_large", f"{found} Leave out the column with such long values.")

    def check_held_whole(self, size: int) -> None:
        if size > MOST_HELD_WHOLE:
            found = f"This route holds its table whole, which is limited to {MOST_HELD_WHOLE // MEGABYTE} MB."
            raise Refusal("body_too_large", f"{found} Leave out unused columns, or send it in parts.")

    def check_kept(self, size: int) -> None:
        if not self.streams_answer and size > self.limits.max_json_mb * MEGABYTE:
            found = f"The kept columns would take over {self.limits.max_json_mb} MB of the answer."
            raise Refusal("answer_too_large", f"{found} Keep fewer, or accept CSV, Parquet or Arrow.")

    def _most_rows(self, is_streamed: bool) -> int:
        most = self.limits.max_rows if is_streamed else self.limits.max_json_rows
        most = most * FREE_EXTRAS // max(self.extras, FREE_EXTRAS)
        return min(most, self._most_by_cost) if self.row_cost > 1 else most

    @property
    def _most_by_cost(self) -> int:
        return max(1, self.limits.max_rows // self.row_cost)
