"""What a model expects of a table, and how a table becomes its matrix of features."""

from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

import giveortake.models.inputs.columns
import giveortake.models.inputs.text  # noqa: F401  Bundles hold these kinds of column.
from giveortake.errors import Notice, Refusal
from giveortake.formats.names import bind, find_column, fold, listing, suggest
from giveortake.formats.table import Table, quote
from giveortake.models.arrays import Flags, Floats, Ints
from giveortake.models.bundle.stored import stored
from giveortake.models.description import TableSchemaDescription
from giveortake.models.inputs.cells import Errors, Unreadable, report
from giveortake.models.inputs.contract import Feature, InputColumn
from giveortake.models.inputs.numbers import NumberRule
from giveortake.models.jit import kernel

__all__ = ["LARGEST", "Encoded", "Feature", "Schema", "side_by_side"]

# Features are clipped to this size, so that they stay finite in single precision.
LARGEST = 1e30
# Up to here, plain Python costs less than numpy's overhead for each column.
FEW_ROWS = 24


class Encoded(NamedTuple):
    """`matrix` is (n, features): NaN for a missing value or a row in `errors`, -1 for an unseen label."""

    matrix: Floats
    unfamiliar: Flags
    warnings: list[Notice]
    errors: dict[int, str]


@stored("schema")
@dataclass(frozen=True)
class Schema:
    columns: tuple[InputColumn, ...]
    target: str
    target_rule: NumberRule
    # Training's other columns, which may come again without a warning.
    unused: tuple[str, ...] = ()
    # The column of another model's estimates, which may never be empty.
    required: str | None = None
    # The column that the estimate is proportional to, which may never be empty or negative.
    exposure: str | None = None
    # Whether a row is unfamiliar if it lacks a value that every training row had.
    flags_gaps: bool = False
    features: tuple[Feature, ...] = field(init=False, repr=False, compare=False)
    first_features: dict[str, int] = field(init=False, repr=False, compare=False)  # by column
    _names: dict[str, str] = field(init=False, repr=False, compare=False)
    _known: frozenset[str] = field(init=False, repr=False, compare=False)
    _steps: list[tuple[str, bool, float, float, Any]] = field(init=False, repr=False, compare=False)
    _owners: list[InputColumn] = field(init=False, repr=False, compare=False)
    _limits: Floats = field(init=False, repr=False, compare=False)  # (2, features)

    def __post_init__(self) -> None:
        owned = [(column, column.features()) for column in self.columns]
        starts = accumulate((len(features) for _, features in owned), initial=0)
        flat = tuple(feature for _, features in owned for feature in features)
        derived = {
            "features": flat,
            "first_features": {
                column.name: start for column, start in zip(self.columns, starts, strict=False)
            },
            "_names": {column.name: column.name for column in self.columns},
            "_known": frozenset((self.target, *self.unused)),
            "_steps": [
                (
                    c.name,
                    c.takes_plain_numbers,
                    0.0 if c.name == self.exposure else max(first.low, -LARGEST),
                    min(first.high, LARGEST),
                    c,
                )
                for c, (first, *_) in owned
            ],
            "_owners": [column for column, features in owned for _ in features],
            "_limits": np.clip([[f.low for f in flat], [f.high for f in flat]], -LARGEST, LARGEST),
        }
        for name, value in derived.items():
            object.__setattr__(self, name, value)

    def encode(self, table: Table, on_error: str = "refuse", keep: tuple[str, ...] = ()) -> Encoded:
        """Read by the rules of training. With `on_error="flag"`, a bad row is reported, not refused."""
        size = len(table)
        if not size:
            raise Refusal("no_rows", "There are no rows. Give at least one.")
        warnings = list(table.notices)
        names = (
            self._names if table.columns.keys() == self._names.keys() else self._bind(table, keep, warnings)
        )
        if size <= FEW_ROWS and (plain := self._encode_plain(table, names, size)) is not None:
            return Encoded(plain, np.zeros(size, np.bool_), warnings, {})
        errors: Errors = {} if on_error == "flag" else None
        for row in table.faults:
            report(errors, row, table.fault(row))
        parts: list[Floats] = []
        for column in self.columns:
            parts += self._encode_column(column, table, names, errors)
            warnings += column.doubts(table, names[column.name])
        bad = list(errors or ())
        unfamiliar = np.zeros(size, np.bool_)
        matrix = side_by_side(parts)
        for at in _unusual_features(matrix, self._limits).tolist():
            unfamiliar |= self._inspect(at, parts[at], table, names, bad, warnings)
            matrix[:, at] = np.clip(parts[at], -LARGEST, LARGEST)
        matrix[bad] = np.nan
        return Encoded(matrix, unfamiliar, warnings, {row: str(why) for row, why in (errors or {}).items()})

    def read_target(self, table: Table) -> Floats:
        """(n,) true values, with NaN where there is none."""
        return self.target_rule.read(table, find_column(table, self.target))

    def describe(self) -> TableSchemaDescription:
        columns = [column.describe() for column in self.columns]
        return {"target": self.target, "columns": columns, "unused": list(self.unused)}

    def example(self) -> dict[str, Any]:
        """A typical row."""
        return {column.name: column.example() for column in self.columns}

    def _bind(self, table: Table, keep: tuple[str, ...], warnings: list[Notice]) -> dict[str, str]:
        names = bind(table, self._names, self._known)
        used = set(names.values())
        extra = [
            name
            for name in table.columns
            if name not in used and name not in self._known and name not in keep
        ]
        if extra:
            expected = {fold(name) for name in (*self._known, *keep)}
            extra = [name for name in extra if fold(name) not in expected]
        if len(names) < len(self._names):
            first, *others = (name for name in self._names if name not in names)
            hint = suggest(first, extra) or " Add it, with empty or null values where they are unknown."
            also = f" Also missing: {listing(others)}." if others else ""
            raise Refusal("missing_column", f"Column {quote(first)} is missing.{hint}{also}", first)
        if extra:
            message = f"Ignored {listing(extra)}, which the model does not use."
            warnings.append(Notice("extra_column", message, extra[0]))
        return names

    def _encode_plain(self, table: Table, names: dict[str, str], size: int) -> Floats | None:
        """The quick way for a few rows from JSON. None if any cell has something to report."""
        if table.faults or table.absent or table.decimal or table.day_first is not None:
            return None
        columns, cells, width = table.columns, list[float](), len(self.features)
        for row in range(size):
            for name, numeric, low, high, column in self._steps:
                values = columns[names[name]]
                if type(values) is not list:
                    return None
                value = values[row]
                if numeric and (type(value) is float or type(value) is int) and low <= value <= high:
                    cells.append(value)
                    continue
                try:
                    parts = column.encode_one(value)
                    if column.doubt(value):
                        return None
                except (Unreadable, OverflowError):
                    return None
                if not (low <= parts[0] <= high or (parts[0] != parts[0] and column.had_missing)):
                    return None
                if len(parts) > 1 and any(
                    part < feature.low
                    for part, feature in zip(parts, self.features[len(cells) % width :], strict=False)
                ):
                    return None
                cells += parts
        return np.array(cells, np.float64).reshape(size, -1)

    def _encode_column(
        self, column: InputColumn, table: Table, names: dict[str, str], errors: Errors
    ) -> list[Floats]:
        name = names[column.name]
        if rows := table.absent.get(name):
            hint = suggest(name, table.absent.keys() - names.values()) or " Give null if it is unknown."
            for row in rows:
                report(errors, row, table.refusal("missing_column", name, row, f"the key is missing.{hint}"))
        parts = column.encode(table, name, errors)
        if column.name == self.required:
            for row in np.flatnonzero(np.isnan(parts[0])).tolist():
                reason = "the cell is empty, but the interval is built around this estimate."
                report(errors, row, table.refusal("missing_value", name, row, reason))
        if column.name == self.exposure:
            for row in np.flatnonzero(~(parts[0] >= 0)).tolist():
                reason = "the exposure is empty or negative, but the estimate is proportional to it."
                report(errors, row, table.refusal("bad_exposure", name, row, reason))
        return parts

    def _inspect(
        self,
        at: int,
        values: Floats,
        table: Table,
        names: dict[str, str],
        bad: list[int],
        warnings: list[Notice],
    ) -> Flags:
        """Which rows of one feature are unfamiliar, with a warning for the first of them."""
        feature, column = self.features[at], self._owners[at]
        name = names[column.name]
        outside, empty = (values < feature.low) | (values > feature.high), np.isnan(values)
        outside[bad] = empty[bad] = False
        if outside.any():
            row = int(outside.argmax())
            found = f"Column {quote(name)}, {table.place(row)}: {quote(table.cell(name, row))}"
            message = f"{found} {column.why_unfamiliar()}. Such rows are flagged unfamiliar."
            warnings.append(Notice(column.unfamiliar_code, message, name))
        if not column.had_missing and feature.name == column.name and empty.any():
            found = f"Column {quote(name)}, {table.place(int(empty.argmax()))}: the value is missing"
            found += ", which it never was in training."
            if self.flags_gaps:
                found, outside = f"{found} Such rows are flagged unfamiliar.", outside | empty
            warnings.append(Notice("missing_value", found, name))
        return outside


@kernel
def _unusual_features(matrix: Floats, limits: Floats) -> Ints:
    """Those with a missing value, or one outside their limits."""
    if matrix.shape[1] != limits.shape[1]:
        raise ValueError("The features do not fit their limits.")
    usual = np.ones(matrix.shape[1], np.bool_)
    for row in range(len(matrix)):
        for at in range(len(usual)):
            usual[at] &= (limits[0, at] <= matrix[row, at]) & (matrix[row, at] <= limits[1, at])
    return np.flatnonzero(~usual)


def side_by_side(parts: list[Floats]) -> Floats:
    """Columns as a row-major matrix, a block at a time so that the writes stay in the cache."""
    matrix = np.empty((len(parts[0]), len(parts)))
    block = max(256, 32_768 // len(parts))
    for start in range(0, len(matrix), block):
        rows = matrix[start : start + block]
        for at, values in enumerate(parts):
            rows[:, at] = values[start : start + block]
    return matrix
