"""The baseline has nothing to fit: all of its budget is bias."""

from giveortake.models.arrays import Floats
from giveortake.models.table.intervals.baseline import Baseline
from giveortake.training.settings import TableSettings
from giveortake.training.table.held_out import HeldOut
from giveortake.training.table.intervals.symmetric import shared_fields


def fit(held: HeldOut, settings: TableSettings) -> tuple[Baseline, Floats]:
    method = Baseline(**shared_fields(held, 1.0))
    return method, method.profile(held.rows)
