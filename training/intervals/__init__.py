"""How each interval method is fitted. A new one is a file and a line, here and in models/intervals."""

from collections.abc import Callable

from models.arrays import Floats
from models.intervals.contract import Method
from training.held_out import HeldOut
from training.intervals import adaptive, baseline, cluster, variance
from training.settings import TableSettings

# Returns the method, with no scores yet, and each row's cross-fitted profile. None where it does not apply.
FitMethod = Callable[[HeldOut, TableSettings], tuple[Method, Floats] | None]

FITS: tuple[FitMethod, ...] = (baseline.fit, variance.fit, cluster.fit, adaptive.fit)
