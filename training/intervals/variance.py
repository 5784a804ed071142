"""Scale the networks' variance, and choose its bias."""

from models.arrays import Floats
from models.intervals.variance import Variance
from training.held_out import HeldOut
from training.intervals.band import choose, shared_fields
from training.settings import TableSettings


def fit(held: HeldOut, settings: TableSettings) -> tuple[Variance, Floats] | None:
    if settings.prediction:
        return None
    mean_variance = float(held.rows.variance.mean()) or 1.0
    choice = choose(held, [held.rows.variance / mean_variance], settings)
    return Variance(**shared_fields(held, choice.bias), mean_variance=mean_variance), choice.profile
