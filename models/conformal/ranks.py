"""Conformal order statistics: which calibration score answers a level or a probability."""

import math
from functools import lru_cache

from giveortake.errors import Refusal
from giveortake.models.arrays import Floats

# Keeps a product such as 20 x 0.95 from rounding up to the next rank.
SLIVER = 1e-9


def check_probability(value: float, name: str = "level") -> None:
    if not 0 < value < 1:
        hint = f" For {value:g}%, use {value / 100:g}." if 1 < value < 100 else ""
        raise Refusal(f"bad_{name}", f"A {name} lies strictly between 0 and 1, but got {value:g}.{hint}")


@lru_cache(256)
def rank(count: int, level: float) -> int:
    """ceil((count + 1) x level): this rank's score bounds a new one with chance `level` or more."""
    check_probability(level)
    needed = max(1, math.ceil((count + 1) * level - SLIVER))
    if needed > count:
        highest = math.floor(count / (count + 1) * 1e6) / 1e6
        raise Refusal(
            "unsupported_level",
            f"Level {level} needs {rows_needed(level):,} calibration rows, and there are {count:,}. "
            f"The highest level possible is {highest:g}.",
        )
    return needed


def rows_needed(level: float) -> int:
    return math.ceil(level / (1 - level) - SLIVER)


def upper_score(scores: Floats, level: float) -> float:
    """`scores` are sorted."""
    return scores.item(rank(len(scores), level) - 1)


def central_scores(scores: Floats, level: float) -> tuple[float, float]:
    """Two of the sorted, signed `scores` with the same coverage as `upper_score`, and equal tails."""
    span = rank(len(scores), level)
    below = (len(scores) + 1 - span) // 2
    if below == 0:
        # One gap is left over for two tails, so the tails share it through the scores' sizes.
        reach = float(max(abs(scores[0]), abs(scores[-1])))
        return -reach, reach
    return scores.item(below - 1), scores.item(below + span - 1)


def quantile_score(scores: Floats, probability: float) -> float:
    """The sorted score at `probability`, rounded away from the median so that a safety margin errs safe."""
    check_probability(probability, "quantile")
    tail = max(probability, 1 - probability)
    count = len(scores)
    if (count + 1) * tail - SLIVER > count:
        edge = math.ceil(1e6 / (count + 1)) / 1e6
        raise Refusal(
            "unsupported_quantile",
            f"Quantile {probability} needs more than the {count:,} calibration rows. "
            f"Ask for one from {edge:g} to {1 - edge:g}.",
        )
    index = rank(count, tail)
    return float(scores[index - 1] if probability >= 0.5 else scores[count - index])
