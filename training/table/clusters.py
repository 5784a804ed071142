"""Find k-means clusters, and choose how many by what they do for held-out intervals."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning

from giveortake.models.arrays import Floats, Ints, Singles
from giveortake.models.table.clusters import Clusters
from giveortake.models.table.committee import CENTRE
from giveortake.training.settings import TableSettings
from giveortake.training.table.held_out import HeldOut
from giveortake.training.table.intervals.cluster import choose_clustering
from giveortake.training.table.sample import most_related

COUNTS, FAST_COUNTS = (2, 4, 8, 16, 32, 64), (6, 24)
ROWS_PER_CLUSTER = 12
# Centres settle long before this many rows, so their cost does not grow with the table.
SAMPLE_ROWS, FAST_SAMPLE_ROWS = 5000, 1500
MOST_COORDINATES = 12
# A row is unfamiliar when it is this many times further from a centre than any training row was.
STRAY = 1.5


def choose_clusters(
    held: HeldOut, columns: Ints, settings: TableSettings
) -> tuple[Clusters, HeldOut, list[dict[str, Any]]]:
    """The best clusters, the rows with theirs, and how each trial did. `columns` are the clues that may be
    coordinates. Unless the user chose them, the estimate is tried as one more."""
    clues, sizes = held.rows.clues, np.abs(held.truth - held.rows.estimate)
    views = [(columns, np.ones(len(columns)))]
    if not settings.cluster_on:
        columns = columns[most_related(clues[:, columns], np.argsort(np.argsort(sizes)), MOST_COORDINATES)]
        even = np.ones(len(columns))
        # Stretched to count as much as all the features together.
        stretch = np.sqrt(max(len(columns), 1)) / max(float(clues[:, CENTRE].std()), 1e-6)
        views = [(columns, even)] if len(columns) and not settings.fast else []
        views.append((np.append(columns, CENTRE), np.append(even, stretch)))
    usual = [k for k in (FAST_COUNTS if settings.fast else COUNTS) if k * ROWS_PER_CLUSTER <= len(clues)]
    counts = [settings.clusters] if settings.clusters else usual or [2]
    sample = clues[: max(FAST_SAMPLE_ROWS if settings.fast else SAMPLE_ROWS, 4 * counts[-1])]
    trials = [fit_clusters(sample, *view, count, settings.seed) for view in views for count in counts]
    held = replace(held, clusterings=tuple(trial.assign(clues)[0] for trial in trials))
    choice = choose_clustering(held, settings)
    members, distances = trials[choice.candidate].assign(clues)
    # Under --time, rows are expected to move on.
    radius = np.inf if settings.time else STRAY * float(distances.max()) + 1
    search = [
        {"clusters": trial.count, "with_estimate": CENTRE in trial.columns, "interval_score": float(score)}
        for trial, score in zip(trials, choice.interval_scores, strict=True)
    ]
    held = replace(held, rows=replace(held.rows, cluster=members))
    return replace(trials[choice.candidate], radius=radius), held, search


def fit_clusters(clues: Singles, columns: Ints, stretch: Floats, count: int, seed: int) -> Clusters:
    """At most `count` clusters, none empty, numbered from the lowest mean estimate to the highest."""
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
