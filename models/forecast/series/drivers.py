"""Columns that drive a series, as numbers of about unit size."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from giveortake.errors import Notice
from giveortake.formats.table import Table, quote
from giveortake.models.arrays import Flags, Floats, Ints
from giveortake.models.bundle.stored import stored
from giveortake.models.inputs.columns import CategoryColumn, NumberColumn
from giveortake.models.inputs.labels import read_labels

STOCKOUT_WORDS = dict.fromkeys(("1", "true", "yes", "y", "t", "x"), 1.0) | dict.fromkeys(
    ("0", "false", "no", "n", "f"), 0.0
)


@stored("number_driver")
@dataclass(frozen=True)
class NumberDriver:
    column: NumberColumn
    logged: bool  # for prices that differ between series, where shares matter and amounts do not
    centre: float
    scale: float
    kinked: bool  # a second term lets the slope change at the centre, as demand does with temperature

    @property
    def terms(self) -> int:
        return 1 + self.kinked

    def read(self, table: Table, name: str, notices: list[Notice]) -> Floats:
        """(rows, terms), with NaN for an empty cell. No effect is carried far beyond what training saw."""
        values = _encoded(self.column, table, name, notices, "It counts as a value just outside that range.")
        return self._terms(values)

    def labels(self, terms: Floats) -> Ints | None:
        """For a column of two values: 1 for the lower, 2 for the higher and 0 for none."""
        if (
            self.kinked
            or self.logged
            or (self.centre, self.scale) != (self.column.low, self.column.high - self.column.low)
        ):
            return None
        return np.where(np.isnan(terms[:, 0]), 0, 1 + (terms[:, 0] > 0.5))

    def beyond_range(self, terms: Floats) -> Flags:
        """Which rows were so far outside the range in training that they were moved in."""
        low, high = map(float, self._terms(np.array([-np.inf, np.inf]))[:, 0])
        return (terms[:, 0] <= low) | (terms[:, 0] >= high)

    def _terms(self, values: Floats) -> Floats:
        values = np.clip(values, self.column.features()[0].low, self.column.features()[0].high)
        if self.logged:
            values = np.log(np.maximum(values, self.column.low / 2))
        scaled = (values - self.centre) / self.scale
        return np.stack([scaled, np.abs(scaled)][: self.terms], axis=1)


@stored("category_driver")
@dataclass(frozen=True)
class CategoryDriver:
    column: CategoryColumn
    codes: tuple[int, ...]  # the labels with an effect of their own
    empty_is_usual: bool  # as in a column that names the holidays

    @property
    def terms(self) -> int:
        return len(self.codes)

    def read(self, table: Table, name: str, notices: list[Notice]) -> Floats:
        codes = _encoded(self.column, table, name, notices, "It counts as the usual value.")[:, None]
        return np.where(np.isnan(codes) & (not self.empty_is_usual), np.nan, codes == np.array(self.codes))

    def labels(self, terms: Floats) -> Ints | None:
        """0 for none, 1 for the usual label, and from 2 for those of `codes`."""
        return np.where(np.isnan(terms[:, 0]), 0, np.where(terms.any(axis=1), 2 + terms.argmax(axis=1), 1))


Driver = NumberDriver | CategoryDriver


def driver_columns(drivers: Sequence[Driver]) -> Iterator[tuple[Driver, slice]]:
    """Each driver, and its terms' columns when they stand side by side."""
    first = 0
    for driver in drivers:
        yield driver, slice(first, first + driver.terms)
        first += driver.terms


def driver_terms(drivers: Sequence[Driver], terms: Floats) -> Iterator[tuple[Driver, Floats]]:
    return ((driver, terms[:, columns]) for driver, columns in driver_columns(drivers))


def read_stockouts(table: Table, name: str) -> Floats:
    """(rows, 1): 1 for a stock-out, 0 for none, and NaN for an empty cell."""
    codes, keys, _ = read_labels(table, name)
    for code, key in enumerate(keys):
        if key not in STOCKOUT_WORDS:
            row = int(np.argmax(codes == code))
            found = f"{quote(table.cell(name, row))} is neither yes nor no."
            reason = f"{found} Write 1 for a stock-out, and 0 otherwise."
            raise table.refusal("not_a_flag", name, row, reason)
    return np.array([*(STOCKOUT_WORDS[key] for key in keys), np.nan])[codes, None]


def _encoded(
    column: NumberColumn | CategoryColumn, table: Table, name: str, notices: list[Notice], outcome: str
) -> Floats:
    values, feature = column.encode(table, name, None)[0], column.features()[0]
    if (outside := (values < feature.low) | (values > feature.high)).any():
        row = int(outside.argmax())
        found = f"Column {quote(name)}, {table.place(row)}: {quote(table.cell(name, row))}"
        code = "out_of_range" if isinstance(column, NumberColumn) else "unseen_category"
        notices.append(Notice(code, f"{found} {column.why_unfamiliar()}. {outcome}", name))
    return values
