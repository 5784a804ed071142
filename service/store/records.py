"""What is kept of each served row, beside its key and features."""

import numpy as np

from giveortake.models.correction.evidence import Records
from giveortake.models.correction.knots import KNOTS
from giveortake.models.correction.serving import Served
from giveortake.service.store.keys import NO_KEY, Hashes

RECORD = np.dtype(
    [
        ("key", "<u8"),
        ("served_at", "<f8"),  # 0 where a row was blanked
        ("estimate", "<f8"),
        ("lower", "<f8"),
        ("upper", "<f8"),
        ("level", "<f4"),
        ("bundle", "<u4"),
        ("step", "<u4"),  # 0 for a table's row
        ("cluster", "<u2"),
        ("unfamiliar", "?"),
        ("spread", "<f4"),  # 0 where there are no knots
        ("knots", "<f4", KNOTS),  # uncorrected, less the served estimate
    ]
)
# The digits of a level that single precision keeps.
LEVEL_DIGITS = 7


def records_of(served: Served, keys: Hashes, bundle_id: str, now: float) -> Records:
    """A row with an error keeps its place, and is blank."""
    columns, records = served.answer.columns, np.zeros(len(keys), RECORD)
    records["key"], records["served_at"] = keys, now
    records["level"], records["bundle"] = served.answer.level, int(bundle_id, 16)
    parts = ("cluster", "unfamiliar") if served.answer.methods else ("step",)
    for name in ("estimate", "lower", "upper", *parts):
        records[name] = columns[name]
    if served.knots is not None:
        records["spread"], records["knots"] = served.spread, served.knots - columns["estimate"][:, None]
    if served.answer.errors:
        blank(records, list(served.answer.errors))
    return records


def blank(records: Records, rows: object) -> None:
    """Such a row has `NO_KEY`, and lies before every time that is asked about."""
    records[rows] = np.full(1, NO_KEY, RECORD)  # type: ignore[call-overload]


def levels_of(records: Records) -> Records:
    return records["level"].astype(np.float64).round(LEVEL_DIGITS)


def bundle_id(number: int) -> str:
    return f"{number:08x}"
