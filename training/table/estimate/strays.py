"""Tell a typo from a heavy tail: a typo stands much further from the next value than the tail explains."""

import numpy as np

from giveortake.models.arrays import Floats

MOST_STRAYS = 3
# The tail's weight is measured on at most this many of the next values, and needs the first many.
FEWEST_TAIL_ROWS, TAIL_ROWS = 8, 40
# In a Pareto tail, one largest value in e^6 = 400 stands so far out. The ratio is then kept within these.
RARITY, RATIOS = 6.0, (3.0, 15.0)
# The quantiles between which a rate is usual.
USUAL_RATES = (0.01, 0.99)


def without_strays(values: Floats) -> Floats:
    """The values, with up to three strays at each end drawn in to the most extreme of the others."""
    middle, ordered = np.median(values), np.sort(values)
    high = middle + _furthest(
        ordered[::-1][: MOST_STRAYS + TAIL_ROWS] - middle, middle - ordered[MOST_STRAYS]
    )
    low = middle - _furthest(middle - ordered[: MOST_STRAYS + TAIL_ROWS], ordered[-1 - MOST_STRAYS] - middle)
    return values.clip(low, high)


def rates_without_strays(totals: Floats, exposures: Floats) -> Floats:
    """Each total over its exposure. A huge total at a rate that others have is a large unit, not a stray."""
    rates, drawn_in = totals / exposures, without_strays(totals)
    others = rates[drawn_in == totals]
    low, high = np.quantile(others, USUAL_RATES)
    return np.where((low <= rates) & (rates <= high), rates, drawn_in / exposures)


def _furthest(distances: Floats, other_side: float) -> float:
    """The largest of these falling distances that is no stray; infinite if none is one."""
    for count in range(MOST_STRAYS, 0, -1):
        tail = distances[count:][distances[count:] > 0]
        if len(tail) >= FEWEST_TAIL_ROWS:
            tail = tail[: max(len(tail) // 2, FEWEST_TAIL_ROWS)]
            weight = np.log(tail[:-1] / tail[-1]).mean()  # Hill's estimate
            ratio, usual = float(np.exp(np.clip(RARITY * weight, *np.log(RATIOS)))), float(tail[0])
        elif distances[count] <= 0 < other_side:  # most rows are tied at this end
            ratio, usual = RATIOS[1], 0.0
        else:
            continue
        if distances[count - 1] > ratio * max(usual, other_side / 2):
            return usual
    return np.inf
