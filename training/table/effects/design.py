"""Make the additive model's design, and the ridge problem that fits it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from giveortake.models.arrays import Floats, Ints
from giveortake.models.hashes import NONE, number_hashes
from giveortake.models.table.effects.design import FIRST_TERM, SLOTS, TERMS, Design, Entries
from giveortake.models.table.effects.keys import Keys, hash_keys
from giveortake.models.table.schema import Feature
from giveortake.training.learners.sparse_ridge import Problem
from giveortake.training.table.effects.parts import Parts

MOST_PLACES, KNOTS = 4, 12


class Place(NamedTuple):
    """One feature of a key: its exact value, or its cell of this width."""

    feature: int
    width: float = 0.0
    origin: float = 0.0


Key = tuple[Place, ...]


@dataclass(frozen=True)
class Blocks:
    """A design, with its columns in blocks that each have one penalty: keys, then numbers, then texts."""

    design: Design
    keys: tuple[Key, ...]
    ends: Ints  # (blocks, 2)
    order: Ints  # of fitting: coarse blocks first, so that fine ones take only what is their own

    def problem(self, entries: Entries, parts: Parts, weights: Floats) -> Problem:
        filled = entries.columns >= 0
        starts = np.append(0, np.cumsum(filled.sum(1)))
        shape = len(filled), self.design.width
        matrix = csr_array((entries.values[filled], entries.columns[filled], starts), shape).tocsc()
        # The vocabulary has only terms of two rows, so each fit must also do without those of one.
        least = np.where(np.arange(shape[1]) < self.design.first_term, 1, 2).astype(np.float32)
        return Problem(
            matrix, self.ends[self.order], least, parts.labels, parts.sees, weights.astype(np.float32)
        )


def make_blocks(features: Sequence[Feature], matrix: Floats, keys: Sequence[Key], numbers: Ints) -> Blocks:
    chosen, cells = _key_arrays(keys)
    hashes = [own[_first_rows(number_hashes(own)[0])] for own in hash_keys(matrix, chosen, cells)]
    knots = np.full((len(numbers), KNOTS), np.inf)
    for own, j in zip(knots, numbers, strict=True):
        values = matrix[:20_000, j]
        values = values[~np.isnan(values)]
        found = np.unique(values)
        if len(found) > KNOTS:
            found = np.unique(np.quantile(values, np.linspace(0, 1, KNOTS), method="lower"))
        own[: len(found)] = found
    texts, rarities = _texts(features, matrix)
    all_hashes = np.concatenate([np.empty(0, np.uint64), *hashes])
    design = Design(Keys(chosen, cells, all_hashes), numbers, knots, texts, rarities.astype(np.float32))
    sizes = np.array([*map(len, hashes), *[KNOTS + 1] * len(numbers), *texts[:, TERMS]], np.int64)
    ends = np.column_stack([np.cumsum(sizes) - sizes, np.cumsum(sizes)])
    # A text's words are coarser than the whole text, however many they are.
    sizes[len(sizes) - len(texts) :] = 50
    return Blocks(design, tuple(keys), ends, np.argsort(sizes, kind="stable"))


def number_levels(matrix: Floats, key: Key) -> Ints:
    """Each row's level of one key, from 0."""
    return number_hashes(hash_keys(matrix, *_key_arrays([key]))[0])[0]


def _key_arrays(keys: Sequence[Key]) -> tuple[Ints, Floats]:
    chosen, cells = np.full((len(keys), MOST_PLACES), NONE), np.zeros((len(keys), MOST_PLACES, 2))
    for at, key in enumerate(keys):
        chosen[at, : len(key)] = [place.feature for place in key]
        cells[at, : len(key)] = [place[1:] for place in key]
    return chosen, cells


def _first_rows(levels: Ints) -> Ints:
    """Levels are numbered as they appear."""
    return np.flatnonzero(np.diff(np.maximum.accumulate(levels), prepend=-1))


def _texts(features: Sequence[Feature], matrix: Floats) -> tuple[Ints, Floats]:
    slots: dict[str, list[int]] = {}
    for at, feature in enumerate(features):
        if feature.vocabulary:
            slots.setdefault(feature.column, []).append(at)
    names = [feature.name for feature in features]
    texts, rarities = np.zeros((len(slots), 5), np.int64), [np.empty(0)]
    for text, (column, own) in zip(texts, slots.items(), strict=True):
        text[:FIRST_TERM] = names.index(f"{column} (words)"), own[0], len(own), features[own[0]].vocabulary
        text[FIRST_TERM] = sum(map(len, rarities))
        held = matrix[:, own[0] : own[0] + text[SLOTS]]
        terms = held[held >= 0].astype(np.int64)
        rarity = 1 + np.log(len(matrix) / np.maximum(np.bincount(terms, minlength=text[TERMS]), 1))
        # Scaled so that a text's values have a norm near 1, as a level's indicator has.
        usual = np.sum(rarity[terms] ** 2) / np.nansum(np.maximum(matrix[:, text[0]], 1))
        rarities.append(rarity / np.sqrt(usual or 1))
    return texts, np.concatenate(rarities)
