"""The interval methods. Importing one here lets bundles hold it."""

from models.intervals.adaptive import Adaptive
from models.intervals.baseline import Baseline
from models.intervals.cluster import Cluster
from models.intervals.variance import Variance

__all__ = ["Adaptive", "Baseline", "Cluster", "Variance"]
