"""A column of text, such as titles, descriptions or lists of tags, in any language."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from giveortake.formats.table import Table, quote
from giveortake.models.arrays import Floats
from giveortake.models.bundle.stored import stored
from giveortake.models.description import ColumnDescription
from giveortake.models.inputs.cells import MISSING, Errors, Unreadable, check_single, distinct, report
from giveortake.models.inputs.columns import CategoryColumn
from giveortake.models.inputs.contract import Feature, InputColumn
from giveortake.models.inputs.labels import label_text
from giveortake.models.inputs.terms import Vocabulary

# The rest of a longer text is not read, which bounds the work for a cell.
MOST_CHARACTERS = 4000
# Texts are read this many at a time, which bounds the memory for their characters.
BLOCK_TEXTS = 1024
# What is measured of a text, after its length.
MEASURES = ("words", "capitals", "first number")
LONGEST_MISSING = max(map(len, MISSING))


def read_text(value: Any) -> str:
    """A cell's text, which is empty for a missing value."""
    if not isinstance(value, str):
        check_single(value)
        value = "" if value is None else label_text(value)
    text: str = value[:MOST_CHARACTERS].strip()
    return "" if len(text) <= LONGEST_MISSING and text.lower() in MISSING else text


@stored("text_column")
@dataclass(frozen=True)
class TextColumn(InputColumn):
    """The features are the text's length and `MEASURES`, the whole text as a category if texts repeat, and
    then `slots` for its terms: words, pairs of words, and pieces of words."""

    unfamiliar_code = "unseen_words"

    name: str
    terms: str  # a line each, since a bundle loads one string much faster than many
    slots: int
    with_pieces: bool
    whole: CategoryColumn | None
    typical: str
    had_missing: bool

    @cached_property
    def indices(self) -> dict[str, int]:
        return {term: at for at, term in enumerate(self.terms.split("\n"))}

    @cached_property
    def _vocabulary(self) -> Vocabulary:
        return Vocabulary(self.terms.split("\n"), self.with_pieces)

    def features(self) -> list[Feature]:
        name, size = self.name, len(self.indices)
        features = [Feature(name, name), *(Feature(f"{name} ({measure})", name) for measure in MEASURES)]
        if self.whole:
            features.append(Feature(f"{name} (whole)", name, self.whole.labels))
        # An empty first slot means that no term is known.
        features.append(Feature(f"{name} (term 1)", name, low=0.0, vocabulary=size))
        return features + [
            Feature(f"{name} (term {at + 1})", name, vocabulary=size) for at in range(1, self.slots)
        ]

    def encode(self, table: Table, name: str, errors: Errors) -> list[Floats]:
        values, codes = distinct(table.columns[name])
        values, texts, bad = list(values), [], {}
        for at, value in enumerate(values):
            try:
                texts.append(read_text(value))
            except Unreadable as problem:
                bad[at] = problem.args[0], f"{quote(value)} {problem.args[1]}"
                texts.append("")
                values[at] = None
        for row in np.flatnonzero(np.isin(codes, list(bad))).tolist():
            code, reason = bad[codes[row]]
            report(errors, row, table.refusal(code, name, row, reason))
        blocks = [slice(start, start + BLOCK_TEXTS) for start in range(0, len(texts), BLOCK_TEXTS)]
        features = np.concatenate([self._encode(values[at], texts[at]) for at in blocks])
        return list(features.take(codes, axis=0).T)

    def encode_one(self, value: Any) -> list[float]:
        features: list[float] = self._encode([value], [read_text(value)])[0].tolist()
        return features

    def why_unfamiliar(self) -> str:
        return "has no word that training knew"

    def describe(self) -> ColumnDescription:
        return {"name": self.name, "type": "text", "terms": len(self.indices)}

    def example(self) -> Any:
        return self.typical

    def _encode(self, values: list[Any], texts: list[str]) -> Floats:
        """(values, features). `texts` are the values as they were read."""
        measures, terms = self._vocabulary.read(texts, self.slots)
        if "" in texts:
            missing = measures[:, 0] == 0
            measures[missing] = terms[missing, 0] = np.nan
        whole = [np.array(list(map(self.whole.encode_one, values)))] if self.whole else []
        return np.concatenate([measures, *whole, terms], axis=1)
