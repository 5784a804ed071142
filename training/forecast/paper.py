"""Corzo and Hong's automatic procedure, one series at a time, and the statistics of their Table 1."""

from collections.abc import Sequence

import numpy as np
from joblib import Parallel

from giveortake.models.arrays import Floats, Ints, Singles
from giveortake.models.forecast.base.windows import known_or_zero
from giveortake.models.forecast.recipes.paper import LagModel, Paper
from giveortake.models.forecast.series.panel import Panel
from giveortake.models.learners.networks import Networks
from giveortake.parallel.local import delayed
from giveortake.training.learners.m5 import fit_m5
from giveortake.training.learners.networks import fit_network, layers_of

CORRELATION, FOLDS = 0.5, 10
NODES = tuple(range(1, 21))
# Backtests only size the intervals, so they search fewer sizes.
BACKTEST_NODES = (1, 3, 8, 20)
# The paper states no decay and no stopping rule. This decay only keeps the equations solvable.
DECAY, ITERATIONS = 1e-3, 10
MOST_LAGS, ROWS_NEEDED = 24, 12
MEMBERS = ("network", "tree", "ensemble")

Table1 = dict[str, dict[str, dict[str, float]]]


def fit_paper(
    panel: Panel, series: Ints, cutoff: int, width: int, season: int, final: bool, seed: int
) -> tuple[Paper, Table1]:
    """Models for these series from their values up to the tick `cutoff`, and their mean statistics."""
    ends = panel.offsets[:-1] + np.clip(cutoff - panel.first_ticks + 1, 0, panel.lengths)
    starts = np.maximum(panel.offsets[:-1], ends - width)
    nodes = NODES if final else BACKTEST_NODES
    fitted = Parallel()(
        delayed(fit_series)(panel.values[starts[i] : ends[i]], season, nodes, seed) for i in series
    )
    found = {i: result for i, result in zip(series.tolist(), fitted, strict=True) if result is not None}
    models = tuple(found[i][0] if i in found else None for i in range(len(panel)))
    if not found:
        return Paper(models), {}
    means = np.mean([statistics for _, statistics in found.values()], axis=0).tolist()
    return Paper(models), {
        part: {
            member: dict(zip(("rmse", "nrmse", "pers"), row, strict=True))
            for member, row in zip(MEMBERS, rows, strict=True)
        }
        for part, rows in zip(("training", "validation"), means, strict=True)
    }


def choose_lags(values: Floats, season: int) -> Ints:
    """Lags whose autocorrelation is above 0.5, or else the first three."""
    swings = known_or_zero(values - np.nanmean(values))
    lags = np.arange(1, min(len(values) // 3, max(2 * season, 12)) + 1)
    correlations = np.array([swings[lag:] @ swings[:-lag] for lag in lags]) / (swings @ swings)
    strongest = np.argsort(-correlations, kind="stable")[:MOST_LAGS]
    chosen = np.sort(lags[strongest[correlations[strongest] > CORRELATION]])
    return chosen if len(chosen) else np.arange(1, 4)


def fit_series(
    values: Floats, season: int, nodes: Sequence[int], seed: int
) -> tuple[LagModel, Floats] | None:
    """The model, and (2, members, 3) statistics: on its training rows, and on each fold's held-out rows."""
    known = values[~np.isnan(values)]
    if len(known) < ROWS_NEEDED or not np.ptp(known):
        return None
    lags, centre, scale = choose_lags(values, season), float(known.mean()), float(known.std())
    rows = values[np.arange(lags.max(), len(values))[:, None] - np.concatenate([[0, 1], lags])]
    rows = rows[~np.isnan(rows).any(axis=1)]
    if len(rows) < ROWS_NEEDED or not np.ptp(rows[:, 0]):
        return None
    truth, previous, lagged = rows[:, 0], rows[:, 1], rows[:, 2:]
    inputs, target = np.ascontiguousarray((lagged - centre) / scale, np.float32), (truth - centre) / scale

    rng, best, held_out = np.random.default_rng(seed), [], np.empty((2, len(truth)))
    folds = rng.permutation(len(truth)) % FOLDS
    for held in (folds == fold for fold in range(FOLDS)):
        train = inputs[~held], target[~held]
        tried = [
            fit_network(
                *train, hidden=count, seed=int(rng.integers(2**31)), decay=DECAY, iterations=ITERATIONS
            )
            for count in nodes
        ]
        best.append(
            min(tried, key=lambda each: np.sum((each.predict(inputs[held])[:, 0] - target[held]) ** 2))
        )
        held_out[:, held] = [member.predict(inputs[held])[:, 0] for member in (best[-1], fit_m5(*train))]
    model = LagModel(lags, centre, scale, _side_by_side(best), fit_m5(inputs, target))
    both = model.members(lagged), held_out * scale + centre
    return model, np.array(
        [[statistics(truth, previous, p) for p in (*pair, pair.mean(axis=0))] for pair in both]
    )


def statistics(truth: Floats, previous: Floats, predicted: Floats) -> tuple[float, float, float]:
    """RMSE, NRMSE, and PERS: the share of the no-change forecast's squared error that is removed."""
    squared = float(np.mean((truth - predicted) ** 2))
    return (
        squared**0.5,
        100 * squared**0.5 / float(truth.std()),
        1 - squared / float(np.mean((truth - previous) ** 2)),
    )


def _side_by_side(networks: list[Networks]) -> Networks:
    """Pad each with idle nodes to the size of the largest, so that they run as one."""
    sizes = max((network.sizes for network in networks), key=lambda each: each[1])

    def padded(network: Networks) -> Singles:
        hidden, output = layers_of(network.weights[0], network.sizes.tolist())
        idle = sizes[1] - network.sizes[1]
        return np.concatenate(
            [np.pad(hidden, ((0, 0), (0, idle))).ravel(), np.insert(output[:, 0], -1, np.zeros(idle))]
        )

    return Networks(
        sizes, np.array([padded(network) for network in networks]), np.empty((len(networks), 0), np.float32)
    )
