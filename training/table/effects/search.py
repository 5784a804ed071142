"""Search the residuals of an additive model for what it lacks: crossed keys, and runs along a number."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from giveortake.models.arrays import Floats, Ints
from giveortake.models.jit import kernel
from giveortake.training.table.effects.design import MOST_PLACES, Key, Place, number_levels

# A level's mean is shrunk as if it had so many more rows at 0. A key is judged with the best of these.
PRIOR_ROWS = (1.0, 5.0, 25.0)
# A find must explain this share of the residuals' variance, and be this many standard errors from chance.
LEAST_GAIN, CLEAR = 0.003, 4.5
# So many of the best candidates are tried with one more feature.
EXTENDED = 3


def crossed_keys(
    matrix: Floats, residuals: Floats, places: Sequence[Place], known: set[Key], most: int
) -> list[Key]:
    """Greedily: each key that is taken leaves less for the next to explain."""
    residuals, gains, found = residuals.copy(), dict[Key, float](), list[Key]()
    extended: set[Key] = set()

    def judge(key: Key) -> None:
        if key not in known and key not in gains:
            gains[key] = level_gain(number_levels(matrix, key), residuals)[0]

    def extend(key: Key) -> None:
        if len(key) < MOST_PLACES and key not in extended:
            extended.add(key)
            for place in places:
                judge(tuple(sorted({*key, place})))

    for size in (1, 2):
        for key in combinations(sorted(places), size):
            judge(key)
    for _ in range(2):
        for key in sorted(gains, key=lambda key: -gains[key])[:EXTENDED]:
            extend(key)
    while gains and len(found) < most:
        key = max(gains, key=gains.__getitem__)
        if gains[key] < LEAST_GAIN:
            break
        # A gain only falls as other keys are taken, so only the leader's needs to be measured again.
        levels = number_levels(matrix, key)
        gains[key], prior_rows = level_gain(levels, residuals)
        if gains[key] >= max(LEAST_GAIN, *gains.values()):
            found.append(key)
            gains[key] = 0.0
            residuals -= (np.bincount(levels, residuals) / (np.bincount(levels) + prior_rows))[levels]
            extend(key)
    return found


def level_gain(levels: Ints, values: Floats) -> tuple[float, float]:
    """The share of the sum of squares that the mean of a level's other rows explains, or 0 if chance
    could do that; and the prior rows that it takes."""
    gain, prior_rows, z = _level_gain(levels, values, np.array(PRIOR_ROWS))
    return (gain if z > CLEAR else 0.0), prior_rows


@kernel
def _level_gain(levels: Ints, values: Floats, priors: Floats) -> tuple[float, float, float]:
    """The gain, its prior rows and its z-score. `sums` holds each level's count, sum and sum of squares."""
    sums, total = np.zeros((levels.max() + 1, 3)), 1e-300
    for row in range(len(levels)):
        sums[levels[row], 0] += 1
        sums[levels[row], 1] += values[row]
        sums[levels[row], 2] += values[row] ** 2
        total += values[row] ** 2
    best = (0.0, priors[-1], 0.0)
    for prior in priors:
        along, size, noise = 0.0, 0.0, 1e-300
        for level in range(len(sums)):
            count, summed, squares = sums[level, 0], sums[level, 1], sums[level, 2]
            if count > 1:
                # A guess is `share` x the other rows' sum. `along` adds value x guess, `size` guess^2.
                share = 1 / (count - 1 + prior)
                along += share * (summed**2 - squares)
                size += share**2 * ((count - 2) * summed**2 + squares)
                noise += 2 * (share * squares) ** 2 * (count - 1) / count
        if (2 * along - size) / total > best[0]:
            best = ((2 * along - size) / total, prior, along / np.sqrt(noise))
    return best


def shared_share(levels: Ints, target: Floats) -> float:
    """The share of rows whose target equals that of the row before them in their level."""
    return float(np.mean(_previous(levels, np.arange(len(levels)), target, np.nan) == target))


def runs(
    matrix: Floats, residuals: Floats, levels: dict[int, Ints], numbers: Sequence[int], most: int
) -> list[tuple[int, int]]:
    """Pairs of a key and a number, along which neighbouring rows of one level have like residuals."""
    orders = {j: np.argsort(matrix[:, j], kind="stable") for j in numbers}
    residuals, found = residuals.copy(), list[tuple[int, int]]()

    def judge(key: int, j: int) -> tuple[float, Floats]:
        guess = _previous(levels[key], orders[j], residuals, 0.0)
        guess += _previous(levels[key], orders[j][::-1].copy(), residuals, 0.0)
        along, size = float(residuals @ guess), float(guess @ guess) + 1e-300
        clear = along > CLEAR * np.sqrt(2 * np.sum((residuals * guess) ** 2))
        return (along**2 / size / float(residuals @ residuals) if clear else 0.0), along / size * guess

    def rough(key: int, j: int) -> float:
        return float(residuals @ _previous(levels[key], orders[j], residuals, 0.0))

    # Along a number that does not matter, neighbours are any two rows of the level.
    chance = {
        key: residuals @ _previous(own, np.arange(len(own)), residuals, 0.0) for key, own in levels.items()
    }
    leads = {(key, j): rough(key, j) - max(float(chance[key]), 0.0) for key in levels for j in numbers}
    pairs = [pair for pair in sorted(leads, key=lambda pair: -leads[pair])[:12] if leads[pair] > 0]
    while pairs and len(found) < most:
        judged = {pair: judge(*pair) for pair in pairs}
        best = max(pairs, key=lambda pair: judged[pair][0])
        if judged[best][0] < LEAST_GAIN / 2:
            break
        found.append(best)
        pairs.remove(best)
        residuals -= judged[best][1]
    return found


@kernel
def _previous(levels: Ints, order: Ints, values: Floats, first: float) -> Floats:
    """For each row, the value of the last row of its level before it in `order`."""
    last, out = np.full(levels.max() + 1, first), np.empty(len(values))
    for row in order:
        out[row], last[levels[row]] = last[levels[row]], values[row]
    return out
