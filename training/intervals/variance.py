"""Scale the networks' variance, and choose its bias."""

from models.arrays import Floats
from models.intervals.variance import Variance
from training.intervals.band import choose_bias, shared_fields
from training.intervals.contract import HeldOut
from training.settings import TableSettings


def fit(held: HeldOut, settings: TableSettings) -> tuple[Variance, Floats] | None:
    if settings.prediction:
        return None
    mean_variance = float(held.rows.variance.mean()) or 1.0
    profile = held.rows.variance / mean_variance
    bias, _ = choose_bias(held, profile, settings)
    return Variance(**shared_fields(held, bias), mean_variance=mean_variance), profile
