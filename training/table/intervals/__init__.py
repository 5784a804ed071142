"""How each method is fitted. A new one is a file and a line, here and in models/table/intervals."""

from collections.abc import Callable

from giveortake.models.arrays import Floats
from giveortake.models.table.intervals.contract import IntervalMethod
from giveortake.training.settings import TableSettings
from giveortake.training.table.held_out import HeldOut
from giveortake.training.table.intervals import adaptive, baseline, cluster, variance

# Returns the method, with no scores yet, and each row's cross-fitted profile. None where it does not apply.
FitMethod = Callable[[HeldOut, TableSettings], tuple[IntervalMethod, Floats] | None]

FITS: tuple[FitMethod, ...] = (baseline.fit, variance.fit, cluster.fit, adaptive.fit)
