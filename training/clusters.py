"""Find k-means clusters, and choose how many by what they do for held-out intervals."""

import warnings
from dataclasses import dataclass, replace

import numpy as np
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning

from models.arrays import Floats, Ints, Singles
from models.clusters import Clusters
from models.committee import CENTRE
from training.intervals import band, cluster
from training.intervals.contract import HeldOut
from training.sample import most_related
from training.settings import TableSettings

COUNTS, FAST_COUNTS = (2, 4, 8, 16, 32, 64), (6, 24)
ROWS_PER_CLUSTER = 12
# Centres settle long before this many rows, so their cost does not grow with the table.
SAMPLE_ROWS, FAST_SAMPLE_ROWS = 5000, 1500
MOST_COORDINATES = 12
# A row is unfamiliar when it is this many times further from a centre than any training row was.
STRAY = 1.5


@dataclass(frozen=True)
class Trial:
    clusters: Clusters
    with_estimate: bool
    interval_score: float


def choose_clusters(held: HeldOut, columns: Ints, settings: TableSettings) -> tuple[Clusters, list[Trial]]:
    """`columns` are the clues that may be coordinates. Unless the user chose them, the estimate is tried as one more."""
    clues, sizes = held.rows.clues, np.abs(held.truth - held.rows.estimate)
    if not settings.cluster_on:
        columns = columns[most_related(clues[:, columns], np.argsort(np.argsort(sizes)), MOST_COORDINATES)]
    views = [(columns, np.ones(len(columns)))] * bool(len(columns))
    if not settings.cluster_on:
        # Stretched to count as much as all the features together.
        stretch = np.sqrt(max(len(columns), 1)) / max(float(clues[:, CENTRE].std()), 1e-6)
        views = [
            *views[: not settings.fast],
            (np.append(columns, CENTRE), np.append(np.ones(len(columns)), stretch)),
        ]
    counts = [
        count
        for count in (FAST_COUNTS if settings.fast else COUNTS)
        if count * ROWS_PER_CLUSTER <= len(clues)
    ]
    sample = clues[: max(FAST_SAMPLE_ROWS if settings.fast else SAMPLE_ROWS, 4 * (settings.clusters or 0))]
    trials = []
    for view in views:
        for count in [settings.clusters] if settings.clusters else counts or [2]:
            clusters = fit_clusters(sample, *view, count, settings.seed)
            members, _ = clusters.assign(clues)
            _, score = band.choose_bias(held, cluster.cross_fitted(held, members, clusters.count), settings)
            trials.append(Trial(clusters, CENTRE in view[0], score))
    best = min(trials, key=lambda trial: trial.interval_score).clusters
    # Under --time, rows are expected to move on.
    radius = np.inf if settings.time else STRAY * float(best.assign(clues)[1].max()) + 1
    return replace(best, radius=radius), trials


def fit_clusters(clues: Singles, columns: Ints, stretch: Floats, count: int, seed: int) -> Clusters:
    """At most `count` clusters, none empty, numbered from the lowest mean of the first clue to the highest."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # there may be fewer distinct rows than clusters
        means = KMeans(min(count, len(clues)), n_init=1, max_iter=25, random_state=seed).fit(
            clues[:, columns] * stretch
        )
    rough = Clusters(columns, stretch, np.ascontiguousarray(means.cluster_centers_.T), np.inf)
    members, _ = rough.assign(clues)
    used = np.unique(members)
    order = used[np.argsort([clues[members == member, CENTRE].mean() for member in used], kind="stable")]
    return replace(rough, centres=np.ascontiguousarray(rough.centres[:, order]))
