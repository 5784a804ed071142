"""How each interval method is fitted. A new one is a file here and in models/intervals, and a line in each index."""

from training.intervals import adaptive, baseline, cluster, variance
from training.intervals.contract import FitMethod

FITS: tuple[FitMethod, ...] = (baseline.fit, variance.fit, cluster.fit, adaptive.fit)
