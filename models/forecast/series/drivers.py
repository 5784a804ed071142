"""Columns known in advance, as numbers of about unit size."""

from dataclasses import dataclass

import numpy as np

from giveortake.errors import Notice
from giveortake.formats.table import Table, quote
from giveortake.models.arrays import Floats
from giveortake.models.bundle.stored import stored
from giveortake.models.inputs.columns import CategoryColumn, NumberColumn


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


Driver = NumberDriver | CategoryDriver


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
