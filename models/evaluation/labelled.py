"""Rows that come with their true values, as evaluation and recalibration take them."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from giveortake.errors import Notice, Refusal
from giveortake.formats.names import bind
from giveortake.formats.table import Table, quote
from giveortake.models.arrays import Floats, Ints
from giveortake.models.bundle.file import Bundle
from giveortake.models.inputs.labels import read_labels
from giveortake.models.table.model import TableModel
from giveortake.models.table.schema import LARGEST


@dataclass(frozen=True)
class Labelled:
    """`labels` has "group" and "time" if training had them: None where the column is absent."""

    table: Table
    truth: Floats
    labels: dict[str, Ints | None]
    notices: list[Notice]


def read_labelled(bundle: Bundle, table: Table) -> Labelled:
    """Rows without a true value are left out, and counted."""
    schema, notices = bundle.model_as(TableModel).schema, []
    if not len(table):
        raise Refusal("no_rows", "There are no rows. Give rows with their true values.")
    name = _target_column(table, schema.target)
    truth = schema.read_target(table)
    known = ~np.isnan(truth)
    if not known.any():
        raise Refusal("no_rows", f"{quote(name)} is empty in every row. Give rows where it is known.", name)
    if (huge := np.abs(truth) > LARGEST).any():
        raise table.refusal("not_finite", name, int(huge.argmax()), f"the value is beyond {LARGEST:g}.")
    if not known.all():
        count, first = f"{np.sum(~known):,} of {len(table):,} rows", table.place(int(known.argmin()))
        notices.append(
            Notice("rows_dropped", f"Left out {count} that have no {quote(name)}, first {first}.", name)
        )
        table, truth = table.take(np.flatnonzero(known)), truth[known]
    return Labelled(table, np.array(truth), _labels(table, bundle.settings, notices), notices)


def _target_column(table: Table, target: str) -> str:
    if found := bind(table, [target]):
        return found[target]
    message = f"There is no column {quote(target)}. Add it, with each row's true value."
    raise Refusal("missing_column", message, target)


def _labels(table: Table, settings: dict[str, Any], notices: list[Notice]) -> dict[str, Ints | None]:
    labels: dict[str, Ints | None] = {}
    for role in ("group", "time"):
        if (name := settings[role]) is None:
            continue
        if found := bind(table, [name]):
            labels[role] = read_labels(table, found[name])[0]
        else:
            labels[role] = None
            message = f"There is no column {quote(name)}, so rows count as sharing a {role} as in training."
            notices.append(Notice(f"no_{role}", message, name))
    return labels
