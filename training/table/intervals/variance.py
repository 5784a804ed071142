"""Scale the networks' variance, and choose its bias."""

from giveortake.models.arrays import Floats
from giveortake.models.table.intervals.variance import Variance
from giveortake.training.settings import TableSettings
from giveortake.training.table.held_out import HeldOut
from giveortake.training.table.intervals.symmetric import choose, shared_fields


def fit(held: HeldOut, settings: TableSettings) -> tuple[Variance, Floats] | None:
    if settings.prediction:
        return None
    mean_variance = float(held.rows.variance.mean()) or 1.0
    choice = choose(held, [held.rows.variance / mean_variance], settings)
    return Variance(**shared_fields(held, choice.bias), mean_variance=mean_variance), choice.profile
