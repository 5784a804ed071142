"""The interval methods. Importing one here lets bundles hold it."""

from giveortake.models.table.intervals.adaptive import Adaptive
from giveortake.models.table.intervals.baseline import Baseline
from giveortake.models.table.intervals.cluster import Cluster
from giveortake.models.table.intervals.variance import Variance

__all__ = ["Adaptive", "Baseline", "Cluster", "Variance"]
