"""The sparse design of an additive model: a column for each level of a key, term of a text and knot of a
number. It is made without the target."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from giveortake.models.arrays import Floats, Ints, Singles
from giveortake.models.bundle.stored import stored
from giveortake.models.hashes import NONE, Indices
from giveortake.models.jit import kernel
from giveortake.models.table.effects.keys import Keys

# The columns of `Design.texts`: the features with the word count and the first slot, how many slots and
# terms there are, and where the terms start among those of all texts.
WORDS, FIRST_SLOT, SLOTS, TERMS, FIRST_TERM = range(5)


@dataclass(frozen=True)
class Entries:
    """Each row has the same places: one per key, two per number, and one per term slot."""

    columns: Indices  # (rows, places): NONE in an empty place
    values: Singles  # (rows, places)

    def take(self, rows: Ints) -> "Entries":
        return Entries(self.columns[rows], self.values[rows])


@stored("design")
@dataclass(frozen=True)
class Design:
    """The columns are the keys' levels, then each number's knots and its missing value, then the terms."""

    keys: Keys
    numbers: Ints  # features
    knots: Floats  # (numbers, knots): rising, and filled up with infinity
    texts: Ints  # (texts, 5)
    rarities: Singles  # (terms,): inverse document frequencies

    def __post_init__(self) -> None:
        if (
            len(self.knots) != len(self.numbers)
            or self.knots.shape[1] < 2
            or min(self.numbers.min(initial=0), self.texts.min(initial=0)) < 0
            or (self.texts[:, FIRST_TERM] + self.texts[:, TERMS]).max(initial=0) > len(self.rarities)
        ):
            raise ValueError("The design points outside its arrays.")

    @cached_property
    def first_term(self) -> int:
        return len(self.keys.hashes) + self.knots.size + len(self.knots)

    @cached_property
    def width(self) -> int:
        return self.first_term + len(self.rarities)

    @cached_property
    def places(self) -> int:
        return len(self.keys.features) + 2 * len(self.numbers) + int(self.texts[:, SLOTS].sum())

    @cached_property
    def _last_feature(self) -> int:
        ends = [*self.numbers, *self.texts[:, WORDS], *(self.texts[:, FIRST_SLOT] + self.texts[:, SLOTS] - 1)]
        return int(max(ends, default=0))

    def entries(self, features: Floats) -> Entries:
        if self._last_feature >= features.shape[1]:
            raise ValueError("The features do not fit the design.")
        levels, first_knot = self.keys.levels(features), len(self.keys.hashes)
        return Entries(
            *_fill(
                features, levels, self.numbers, self.knots, self.texts, self.rarities, first_knot, self.places
            )
        )


@kernel
def _fill(
    features: Floats,
    levels: Indices,
    numbers: Ints,
    knots: Floats,
    texts: Ints,
    rarities: Singles,
    first_knot: int,
    places: int,
) -> tuple[Indices, Singles]:
    columns = np.full((len(features), places), NONE, np.int32)
    values, most = np.ones((len(features), places), np.float32), knots.shape[1]
    for row in range(len(features)):
        for key in range(len(levels)):
            columns[row, key] = levels[key, row]
        place = len(levels)
        # A number is shared between the knots on either side of it, which gives a broken line.
        for j in range(len(numbers)):
            x, first, below = features[row, numbers[j]], first_knot + j * (most + 1), 0
            for k in range(1, most):
                below += x >= knots[j, k]
            columns[row, place] = first + (most if np.isnan(x) else below)
            if x > knots[j, below] and below + 1 < most and knots[j, below + 1] < np.inf:
                share = (x - knots[j, below]) / (knots[j, below + 1] - knots[j, below])
                columns[row, place + 1] = first + below + 1
                values[row, place], values[row, place + 1] = 1 - share, share
            place += 2
        for text in range(len(texts)):
            first, words = texts[text, FIRST_TERM], features[row, texts[text, WORDS]]
            size = 1 / np.sqrt(words) if words > 1 else 1.0
            for slot in range(texts[text, SLOTS]):
                term = features[row, texts[text, FIRST_SLOT] + slot]
                if not 0 <= term < texts[text, TERMS]:
                    break
                columns[row, place + slot] = first_knot + len(numbers) * (most + 1) + first + int(term)
                values[row, place + slot] = size * rarities[first + int(term)]
            place += texts[text, SLOTS]
    return columns, values
