"""Rows that come with their true values, and the groups and periods that they belong to."""

from dataclasses import dataclass

import numpy as np

from giveortake.errors import Notice, Refusal
from giveortake.formats.names import bind, find_column
from giveortake.formats.table import Table, quote
from giveortake.models.arrays import Floats, Ints
from giveortake.models.bundle.file import Bundle
from giveortake.models.conformal.dependence import TIME_ROLES
from giveortake.models.inputs.columns import DateColumn, NumberColumn
from giveortake.models.inputs.labels import read_labels
from giveortake.models.table.schema import LARGEST, Schema

HOUR, DAY = 3600, 86_400
# The lengths of the short, medium and long periods: for dates, and for dates that span under two weeks.
DATE_PERIODS, BRIEF_DATE_PERIODS = (DAY, 7 * DAY, 28 * DAY), (HOUR, 6 * HOUR, DAY)
# Times that are plain numbers have no unit, so their periods are these shares of training's span.
NUMBER_PERIODS = (1 / 256, 1 / 64, 1 / 16)


def read_truth(schema: Schema, table: Table) -> Floats:
    """NaN where it is empty."""
    truth = np.array(schema.read_target(table))
    if (huge := np.abs(truth) > LARGEST).any():
        name = find_column(table, schema.target)
        raise table.refusal("not_finite", name, int(huge.argmax()), f"the value is beyond {LARGEST:g}.")
    return truth


@dataclass
class TruthReader:
    """Reads the true values of one table, batch by batch. Rows without one are left out, and counted."""

    schema: Schema
    rows: int = 0
    dropped: int = 0
    first_dropped: str = ""

    def read(self, table: Table) -> tuple[Table, Floats]:
        """The rows that have a true value, and those values."""
        if not len(table):
            return table, np.empty(0)
        if not bind(table, [self.schema.target]):
            message = f"There is no column {quote(self.schema.target)}. Add it, with each row's true value."
            raise Refusal("missing_column", message, self.schema.target)
        truth = read_truth(self.schema, table)
        self.rows += len(table)
        if not (missing := np.isnan(truth)).any():
            return table, truth
        self.dropped += int(missing.sum())
        self.first_dropped = self.first_dropped or table.place(int(missing.argmax()))
        return table.take(np.flatnonzero(~missing)), truth[~missing]

    def finish(self) -> list[Notice]:
        name = self.schema.target
        if not self.rows:
            raise Refusal("no_rows", "There are no rows. Give rows with their true values.")
        if self.dropped == self.rows:
            message = f"{quote(name)} is empty in every row. Give rows where it is known."
            raise Refusal("no_rows", message, name)
        if not self.dropped:
            return []
        found = f"Left out {self.dropped:,} of {self.rows:,} rows that have no {quote(name)}"
        return [Notice("rows_dropped", f"{found}, first {self.first_dropped}.", name)]


def role_columns(bundle: Bundle, schema: Schema) -> tuple[str | None, str | None]:
    """The group and the time of new rows. Without --time, the first column of dates may still tie them."""
    dates = (column.name for column in schema.columns if isinstance(column, DateColumn))
    return bundle.settings["group"], bundle.settings["time"] or next(dates, None)


def read_roles(
    schema: Schema, table: Table, group: str | None, time: str | None
) -> tuple[dict[str, Ints], list[Notice]]:
    """Each row's group, moment and periods, as far as the table has the columns that training had."""
    labels, notices = dict[str, Ints](), []
    for role, name in (("group", group), ("time", time)):
        if name is None:
            continue
        if not (found := bind(table, [name])):
            message = f"There is no column {quote(name)}, so rows count as sharing a {role} as in training."
            notices.append(Notice(f"no_{role}", message, name))
        elif role == "time":
            labels |= _periods(schema, table, found[name])
        else:
            labels[role] = read_labels(table, found[name])[0]
    return labels, notices


def _periods(schema: Schema, table: Table, name: str) -> dict[str, Ints]:
    spelling = bind(table, [column.name for column in schema.columns])
    lengths: tuple[float, ...]
    match next((column for column in schema.columns if spelling.get(column.name) == name), None):
        case DateColumn() as dates:
            times = dates.rule.read(table, name)
            lengths = DATE_PERIODS if dates.last - dates.first >= 14 * DAY else BRIEF_DATE_PERIODS
        case NumberColumn() as numbers:
            times = numbers.rule.read(table, name)
            lengths = tuple(share * (numbers.high - numbers.low) for share in NUMBER_PERIODS)
        case _:
            return {"time": read_labels(table, name)[0]}
    periods = [times, *(times // length for length in lengths)]
    return {
        role: np.unique(values, return_inverse=True)[1]
        for role, values in zip(TIME_ROLES, periods, strict=True)
    }
