"""A column of text, such as titles, descriptions or lists of tags, in any language."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, pairwise
from typing import Any

import numpy as np

from giveortake.formats.table import Table, quote
from giveortake.models.arrays import Floats
from giveortake.models.bundle.stored import stored
from giveortake.models.description import ColumnDescription
from giveortake.models.inputs.cells import MISSING, Errors, Unreadable, check_single, distinct, report, tidy
from giveortake.models.inputs.columns import UNSEEN, CategoryColumn
from giveortake.models.inputs.contract import Feature, InputColumn
from giveortake.models.inputs.labels import label_text

# The rest of a longer text is not read, which bounds the work for a cell.
MOST_CHARACTERS = 4000
PIECE_LETTERS = 4
# Thai, Lao, Burmese, Khmer, Japanese and Chinese put no spaces between words, so each character is one.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
# Accents and the vowel signs of Hebrew, Arabic and the Indic scripts, which `\w` does not match.
_MARKS = "\u0300-\u036f\u05b0-\u05bd\u064b-\u065f\u0900-\u0963\u0981-\u0df3"
_WORD = re.compile(f"[{_UNSPACED}]|(?:[^\\W_{_UNSPACED}]|[{_MARKS}])+|[^\\w\\s]")
_ASCII_WORD = re.compile(r"[a-z0-9]+|[^\w\s]")
_NUMBER = re.compile(r"\d{1,15}")
# What is measured of a text, after its length.
MEASURES = ("words", "capitals", "first number")


def words_of(text: str) -> list[str]:
    """Words and punctuation marks, without their case."""
    return _ASCII_WORD.findall(text.lower()) if text.isascii() else _WORD.findall(tidy(text))


def pairs_of(words: list[str]) -> Iterator[str]:
    return map(" ".join, pairwise(words))


def pieces_of(word: str) -> list[str]:
    """Runs of letters, by which "directors" resembles "director". A leading space tells them from words."""
    if len(word) < PIECE_LETTERS or _NUMBER.search(word):
        return []
    marked = f"<{word}>"
    return [" " + marked[at : at + PIECE_LETTERS] for at in range(len(marked) - PIECE_LETTERS + 1)]


def read_text(value: Any) -> str:
    """A cell's text, which is empty for a missing value."""
    if not isinstance(value, str):
        check_single(value)
        value = "" if value is None else label_text(value)
    text: str = value[:MOST_CHARACTERS].strip()
    return "" if text.lower() in MISSING else text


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
        heads, terms, bad = [], [], {}
        known: dict[str, list[int]] = {}
        for at, value in enumerate(values):
            try:
                head, own = self._read(value, known)
            except Unreadable as problem:
                bad[at] = problem.args[0], f"{quote(value)} {problem.args[1]}"
                head, own = self._read(None, known)
            heads.append(head)
            terms.append(own)
        for row in np.flatnonzero(np.isin(codes, list(bad))).tolist():
            code, reason = bad[codes[row]]
            report(errors, row, table.refusal(code, name, row, reason))
        slots = np.full((len(values), self.slots), UNSEEN, np.float32)
        filled = np.arange(self.slots) < np.array([len(own) for own in terms])[:, None]
        slots[filled] = np.fromiter(chain.from_iterable(terms), np.float32)
        return [*np.array(heads)[codes].T, *slots[codes].T.astype(np.float64, order="C")]

    def encode_one(self, value: Any) -> list[float]:
        head, terms = self._read(value, {})
        return [*head, *terms, *[UNSEEN] * (self.slots - len(terms))]

    def why_unfamiliar(self) -> str:
        return "has no word that training knew"

    def describe(self) -> ColumnDescription:
        return {"name": self.name, "type": "text", "terms": len(self.indices)}

    def example(self) -> Any:
        return self.typical

    def _read(self, value: Any, known: dict[str, list[int]]) -> tuple[list[float], list[float] | list[int]]:
        """The features before the slots, and the terms. `known` remembers each word's pieces."""
        text, index = read_text(value), self.indices.get
        whole = self.whole.encode_one(value) if self.whole else []
        if not text:
            return [math.nan] * (1 + len(MEASURES)) + whole, [math.nan]
        words = words_of(text)
        found = [at for at in map(index, chain(words, pairs_of(words))) if at is not None]
        if self.with_pieces:
            for word in words:
                if (pieces := known.get(word)) is None:
                    pieces = known[word] = [at for at in map(index, pieces_of(word)) if at is not None]
                found += pieces
        number = _NUMBER.search(text)
        capitals = sum(map(str.isupper, text[:40])) / min(len(text), 40)
        head = [len(text), len(words), capitals, float(number[0]) if number else -1.0, *whole]
        return head, list(dict.fromkeys(found))[: self.slots]
