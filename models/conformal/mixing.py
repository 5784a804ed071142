"""Weighing two sets of conformal scores together, and measuring how far they disagree."""

from dataclasses import dataclass

import numpy as np

from giveortake.models.arrays import Floats


def mix(base: Floats, other: Floats, weight: float, count: int) -> Floats:
    """`count` sorted scores from the mixture that gives `other` this weight, and `base` the rest.

    Both are sorted. The i-th of n scores stands at probability i / (n + 1), as in a conformal rank, so a
    weight of 1 and a count of n give `other` back. Between and beyond a set's own scores, its probability
    rises evenly over the scores of the other set, so that a few scores borrow the shape of many.
    """
    merged = np.concatenate([base, other])
    order = np.argsort(merged, kind="stable")
    ranks, probabilities = np.arange(len(merged)), np.zeros(len(merged))
    for own, share in ((order < len(base), 1 - weight), (order >= len(base), weight)):
        places = np.concatenate([[-1], ranks[own], [len(merged)]])
        probabilities += share * np.interp(ranks, places, np.linspace(0, 1, len(places)))
    wanted = np.arange(1, count + 1) / (count + 1)
    mixed: Floats = np.interp(np.interp(wanted, probabilities, ranks), ranks, merged[order])
    return mixed


@dataclass(frozen=True)
class Misses:
    """How many scores fall below an interval, inside it and above it, and how many should."""

    found: Floats  # (3,)
    expected: Floats

    @classmethod
    def each(cls, samples: list[Floats], reference: Floats, level: float, signed: bool) -> "list[Misses]":
        """Against the interval of the sorted `reference`. Scores that are not `signed` have one tail."""
        low, high = -np.inf, reference[int(level * len(reference))]
        if signed:
            tail = int((1 - level) / 2 * len(reference))
            low, high = reference[tail], reference[-1 - tail]

        def counts(scores: Floats) -> Floats:
            below, above = np.count_nonzero(scores < low), np.count_nonzero(scores > high)
            return np.array([below, len(scores) - below - above, above], np.float64)

        shares = counts(reference) / len(reference)
        return [cls(counts(scores), shares * len(scores)) for scores in samples]

    def __add__(self, other: "Misses") -> "Misses":
        return Misses(self.found + other.found, self.expected + other.expected)

    def scaled(self, rows: float) -> "Misses":
        """As if there were this many scores."""
        return Misses(self.found * rows / self.found.sum(), self.expected * rows / self.found.sum())

    @property
    def degrees(self) -> int:
        return 2 if self.expected[0] else 1

    def distance(self, worth: float) -> float:
        """Freeman and Tukey's statistic, for scores worth this many independent rows.

        By chance alone it is chi-squared with `degrees` degrees of freedom.
        """
        found, expected = (np.sqrt(counts / counts.sum()) for counts in (self.found, self.expected))
        return float(4 * worth * np.sum((found - expected) ** 2))
