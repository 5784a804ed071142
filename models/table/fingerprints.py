"""A sample of the training rows' hashes, to notice when rows that are offered as fresh were trained on."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from giveortake.models.arrays import Floats
from giveortake.models.bundle.stored import stored

KEPT = 2048
# Rows hashed at a time, which bounds the copies that hashing makes.
BLOCK = 16_384
# Fewer rows than this share barely move the intervals.
HARMLESS = 0.02

Hashes = NDArray[np.uint32]


@stored("fingerprints")
@dataclass(frozen=True)
class Fingerprints:
    """The hashes up to `limit`, of rows that occurred once. Common rows are expected to come again."""

    hashes: Hashes
    limit: int
    chance: float  # that a fresh row equals one of these, by Good and Turing's estimate

    @classmethod
    def of(cls, features: Floats, target: Floats) -> "Fingerprints":
        hashes, counts = np.unique(hash_rows(features, target), return_counts=True)
        limit = int(hashes[KEPT - 1]) if len(hashes) > KEPT else 2**32 - 1
        hashes, counts = hashes[:KEPT], counts[:KEPT]
        return cls(hashes[counts == 1], limit, float(2 * np.sum(counts == 2) / counts.sum()))

    def joined(self, other: "Fingerprints") -> "Fingerprints":
        """Of the rows of both."""
        hashes = np.union1d(self.hashes, other.hashes)
        limit = min(self.limit, other.limit, *hashes[KEPT - 1 : KEPT].tolist())
        # A fresh row that is like the others may equal one of either.
        return Fingerprints(hashes[hashes <= limit], limit, min(self.chance + other.chance, 1.0))

    def share_seen(self, features: Floats, target: Floats) -> float:
        """About how many of these rows were trained on, as a share; 0 if chance explains the matches."""
        hashes = hash_rows(features, target)
        hashes = hashes[hashes <= self.limit]
        matches, expected = len(np.intersect1d(hashes, self.hashes)), self.chance * len(hashes)
        allowed = 1.5 * expected + 4 * math.sqrt(expected + 1) + HARMLESS * len(hashes)
        return matches / len(hashes) if matches > allowed else 0.0


def hash_rows(features: Floats, target: Floats) -> Hashes:
    factors = _mix(np.arange(1, features.shape[1] + 2, dtype=np.uint64)) | np.uint64(1)
    sums = np.empty(len(target), np.uint64)
    for start in range(0, len(target), BLOCK):
        rows = np.column_stack([features[start : start + BLOCK], target[start : start + BLOCK]])
        # Single precision forgives a trip through text, and adding zero makes -0 into 0.
        values = np.nan_to_num(rows, nan=1e38).clip(-1e38, 1e38).astype(np.float32) + np.float32(0)
        sums[start : start + BLOCK] = values.view(np.uint32).astype(np.uint64) @ factors
    return (_mix(sums) >> np.uint64(32)).astype(np.uint32)


def _mix(values: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """SplitMix64's finaliser. Bundles hold its results, so it is not left to a library's version."""
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        values = (values ^ (values >> np.uint64(shift))) * np.uint64(factor)
    return values
