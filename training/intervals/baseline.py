"""The baseline has nothing to fit: all of its budget is bias."""

from models.arrays import Floats
from models.intervals.baseline import Baseline
from training.held_out import HeldOut
from training.intervals.band import shared_fields
from training.settings import TableSettings


def fit(held: HeldOut, settings: TableSettings) -> tuple[Baseline, Floats]:
    method = Baseline(**shared_fields(held, 1.0))
    return method, method.profile(held.rows)
