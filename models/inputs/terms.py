"""A text's terms: its words, pairs of words and pieces of words, in any language.

Training spells them out to count them. Scoring finds the same terms by their hashes, in compiled code."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from giveortake.models.arrays import Floats, Ints
from giveortake.models.hashes import NONE, Hashes, Indices, find_hashes, number_hashes
from giveortake.models.inputs.cells import tidy
from giveortake.models.inputs.columns import UNSEEN
from giveortake.models.jit import kernel

PIECE_LETTERS = 4
# Thai, Lao, Burmese, Khmer, Japanese and Chinese put no spaces between words, so each character is one.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
# Accents and the vowel signs of Hebrew, Arabic and the Indic scripts, which `\w` does not match.
_MARKS = "\u0300-\u036f\u05b0-\u05bd\u064b-\u065f\u0900-\u0963\u0981-\u0df3"
_WORD = re.compile(f"[{_UNSPACED}]|(?:[^\\W_{_UNSPACED}]|[{_MARKS}])+|[^\\w\\s]")
_ASCII_WORD = re.compile(r"[a-z0-9]+|[^\w\s]")
DIGIT = re.compile(r"\d")
# Capitals are counted among a text's first characters. A number is cut to the digits that a float holds.
CAPITALS_SPAN, MOST_DIGITS = 40, 15

# A character's traits: its role, whether it is a capital, and its value as a digit or NONE.
ROLE, IS_CAPITAL, VALUE = range(3)
# Each role is the number of words that the character makes when it is doubled.
SEPARATES, JOINS, STANDS_ALONE = range(3)
SPACE, WORD_START, WORD_END = map(ord, " <>")
EMPTY_HASH = 0x2545F4914F6CDD1D

Points = NDArray[np.uint32]
Traits = NDArray[np.int8]


def words_of(text: str) -> list[str]:
    """Words and punctuation marks, without their case."""
    return (_ASCII_WORD if text.isascii() else _WORD).findall(_fold(text))


def pairs_of(words: list[str]) -> Iterator[str]:
    return map(" ".join, pairwise(words))


def pieces_of(word: str) -> list[str]:
    """Runs of letters, by which "directors" resembles "director". A leading space tells them from words."""
    if len(word) < PIECE_LETTERS or DIGIT.search(word):
        return []
    marked = f"<{word}>"
    return [" " + marked[at : at + PIECE_LETTERS] for at in range(len(marked) - PIECE_LETTERS + 1)]


class Vocabulary:
    def __init__(self, terms: list[str], with_pieces: bool) -> None:
        self._with_pieces = with_pieces
        self._hashes = _hash_whole(*_join(terms))
        self._table = number_hashes(self._hashes)[1]

    def read(self, texts: list[str], slots: int) -> tuple[Floats, Floats]:
        """(texts, 4): each one's length, word count, share of capitals and first number, or -1 for none.
        (texts, slots): its distinct known terms, words before pairs before pieces, filled up with UNSEEN."""
        given, folded = _Characters.of(texts), _Characters.of(list(map(_fold, texts)))
        hashes, ends, word_counts = _hash_terms(*folded, self._with_pieces)
        found = find_hashes(hashes, self._hashes, self._table)
        return _measure(given.ends, given.traits, word_counts), _fill_slots(found, ends, slots)


class _Characters(NamedTuple):
    """Texts, one after another."""

    points: Points
    ends: Ints  # (texts + 1,), from 0
    traits: Traits  # (points, 3)

    @classmethod
    def of(cls, texts: list[str]) -> "_Characters":
        points, ends = _join(texts)
        traits = _ASCII_TRAITS.take(points, axis=0, mode="clip")
        if len(others := np.flatnonzero(points >= len(_ASCII_TRAITS))):
            distinct, codes = np.unique(points[others], return_inverse=True)
            traits[others] = np.array(list(map(_traits, distinct.tolist())), np.int8)[codes]
        return cls(points, ends, traits)


def _fold(text: str) -> str:
    return text.lower() if text.isascii() else tidy(text)


def _join(texts: list[str]) -> tuple[Points, Ints]:
    points = np.frombuffer("".join(texts).encode("utf-32-le", "surrogatepass"), np.uint32)
    return points, np.fromiter(accumulate(map(len, texts), initial=0), np.int64, len(texts) + 1)


@lru_cache(maxsize=20_000)
def _traits(point: int) -> tuple[int, bool, int]:
    character = chr(point)
    value = int(character) if character.isdecimal() else NONE
    return len(_WORD.findall(2 * character)), character.isupper(), value


_ASCII_TRAITS = np.array(list(map(_traits, range(128))), np.int8)


@kernel
def _mix(state: np.uint64, point: int) -> np.uint64:
    state = (state ^ np.uint64(point)) * np.uint64(0x9E3779B97F4A7C15)
    return state ^ (state >> np.uint64(32))


@kernel
def _extend(state: np.uint64, points: Points, start: int, end: int) -> np.uint64:
    for at in range(start, end):
        state = _mix(state, points[at])
    return state


@kernel
def _hash_whole(points: Points, ends: Ints) -> Hashes:
    hashes = np.empty(len(ends) - 1, np.uint64)
    for text in range(len(hashes)):
        hashes[text] = _extend(np.uint64(EMPTY_HASH), points, ends[text], ends[text + 1])
    return hashes


@kernel
def _hash_terms(points: Points, ends: Ints, traits: Traits, with_pieces: bool) -> tuple[Hashes, Ints, Ints]:
    """The hashes of all terms, where each text's end among them, and each text's word count."""
    # A character starts at most one word, one pair and one piece.
    hashes, filled, empty = np.empty(3 * len(points), np.uint64), 0, np.uint64(EMPTY_HASH)
    term_ends, word_counts = np.zeros(len(ends), np.int64), np.zeros(len(ends) - 1, np.int64)
    words = np.empty((np.diff(ends).max(), 2), np.int64)
    for text in range(len(word_counts)):
        count, first = 0, filled
        for at in range(ends[text], ends[text + 1]):
            if count and traits[at, ROLE] == JOINS and traits[at - 1, ROLE] == JOINS:
                words[count - 1, 1] = at + 1
            elif traits[at, ROLE] != SEPARATES:
                words[count, 0], words[count, 1] = at, at + 1
                count += 1
        for word in range(count):
            hashes[filled] = _extend(empty, points, words[word, 0], words[word, 1])
            filled += 1
        for word in range(1, count):
            spaced = _mix(hashes[first + word - 1], SPACE)
            hashes[filled] = _extend(spaced, points, words[word, 0], words[word, 1])
            filled += 1
        for word in range(count if with_pieces else 0):
            filled = _hash_pieces(points, traits, words[word, 0], words[word, 1], hashes, filled)
        term_ends[text + 1], word_counts[text] = filled, count
    return hashes[:filled], term_ends, word_counts


@kernel
def _hash_pieces(points: Points, traits: Traits, start: int, end: int, hashes: Hashes, filled: int) -> int:
    """Write one word's after the `filled` hashes, and return how many there are then."""
    if end - start < PIECE_LETTERS:
        return filled
    for at in range(start, end):
        if traits[at, VALUE] != NONE:
            return filled
    for first in range(start - 1, end + 2 - PIECE_LETTERS):
        state = _mix(np.uint64(EMPTY_HASH), SPACE)
        for at in range(first, first + PIECE_LETTERS):
            state = _mix(state, WORD_START if at < start else WORD_END if at == end else points[at])
        hashes[filled] = state
        filled += 1
    return filled


@kernel
def _fill_slots(found: Indices, ends: Ints, slots: int) -> Floats:
    out = np.full((len(ends) - 1, slots), UNSEEN)
    for text in range(len(out)):
        filled = 0
        for term in found[ends[text] : ends[text + 1]]:
            is_new = term != NONE and filled < slots
            for slot in range(filled if is_new else 0):
                is_new &= out[text, slot] != term
            if is_new:
                out[text, filled] = term
                filled += 1
    return out


@kernel
def _measure(ends: Ints, traits: Traits, word_counts: Ints) -> Floats:
    out = np.empty((len(word_counts), 4))
    for text in range(len(out)):
        start, end = ends[text], ends[text + 1]
        span, capitals, number, digits = min(end - start, CAPITALS_SPAN), 0, 0.0, 0
        for at in range(start, start + span):
            capitals += traits[at, IS_CAPITAL]
        for at in range(start, end):
            if traits[at, VALUE] != NONE and digits < MOST_DIGITS:
                number, digits = 10 * number + traits[at, VALUE], digits + 1
            elif digits:
                break
        out[text, 0], out[text, 1] = end - start, word_counts[text]
        out[text, 2], out[text, 3] = capitals / max(span, 1), number if digits else -1.0
    return out
