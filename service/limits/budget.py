"""What one request may ask for, and how much work it is."""

import math
from dataclasses import dataclass

from giveortake.errors import Refusal
from giveortake.formats.codecs.declared import DeclaredSize
from giveortake.models.query import Query
from giveortake.models.sizing import JobSize
from giveortake.service.settings import MEGABYTE, Limits

# Work is counted in values read and written. Text counts as one for this many bytes.
BYTES_PER_VALUE = 8
# A plain answer's values for each row, and how many more it may have before the limit on rows falls.
RESULTS_PER_ROW, FREE_EXTRAS = 13, 20
# With the copies that decoding makes, these keep a worker under 1 GB.
MOST_DECODED_AT_ONCE = 192 * MEGABYTE
MOST_HELD_WHOLE = 128 * MEGABYTE
MOST_ROW_BYTES = 16 * MEGABYTE
MOST_JOB_BYTES = 448 * MEGABYTE
MOST_FEATURES_AT_ONCE = 4_000_000
# The work of a job that is not counted in rows, for each row of the limit. By default, a minute or two.
VALUES_PER_ROW = 250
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
    # A forecast, an evaluation or a sum has other rows than its body.
    summarises: bool
    # Whether the extras are worked out for each row of the body, as against only those of the answer.
    scores_rows: bool
    # How many plain rows cost as much as one of these. An explained row is scored many times over.
    row_cost: int = 1
    # How many features a table model makes of a row.
    features: int = 1

    def work(self, rows: int, input_bytes: float = 0) -> float:
        extras = self.extras if self.scores_rows else 0
        inputs = max(rows * self.features, input_bytes / BYTES_PER_VALUE)
        return rows * (RESULTS_PER_ROW * self.row_cost + extras) + inputs

    def check_rows(self, rows: int) -> None:
        is_streamed = self.streams_body and (self.streams_answer or self.summarises)
        if rows > (most := self._most_rows(is_streamed, self.extras if self.scores_rows else 0)):
            advice = SEND_PARTS if is_streamed or most == self._most_by_cost else SEND_STREAMED
            raise Refusal("too_many_rows", f"The request is over the limit of {most:,} rows. {advice}")

    def check_answer_rows(self, rows: int) -> None:
        if rows > (most := self._most_rows(self.streams_answer, self.extras)):
            advice = "Ask for it in parts." if self.streams_answer else "Accept CSV, Parquet or Arrow."
            found = f"The answer has {rows:,} rows, over the limit of {most:,}."
            raise Refusal("too_many_rows", f"{found} {advice}")

    def check_job(self, size: JobSize) -> None:
        self.check_answer_rows(size.answer_rows)
        if size.memory > MOST_JOB_BYTES:
            needs = f"would take about {size.memory // MEGABYTE:,} MB of memory"
            found = f"The request has {size.subject}, and {needs}, over the limit of"
            raise Refusal("job_too_large", f"{found} {MOST_JOB_BYTES // MEGABYTE} MB. {SEND_PARTS}")
        if (times := size.values / (VALUES_PER_ROW * self.limits.max_rows)) > 1:
            found = f"The request has {size.subject}, which is more work than one request may be."
            raise Refusal("job_too_large", f"{found} Ask for it in {math.ceil(times):,} parts or more.")
        most_mb = self.limits.max_body_mb if self.streams_answer else self.limits.max_json_mb
        if size.answer_text > most_mb * MEGABYTE:
            found = f"The keys that the answer repeats would take over {most_mb} MB."
            raise Refusal("answer_too_large", f"{found} Use shorter keys, or ask for it in parts.")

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

    def _most_rows(self, is_streamed: bool, extras: int) -> int:
        most = self.limits.max_rows if is_streamed else self.limits.max_json_rows
        most = most * FREE_EXTRAS // max(extras, FREE_EXTRAS)
        return min(most, self._most_by_cost) if self.row_cost > 1 else most

    @property
    def _most_by_cost(self) -> int:
        return max(1, self.limits.max_rows // self.row_cost)
