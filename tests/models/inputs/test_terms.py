"""The compiled reader of texts finds the terms that training spells out."""

import re

import numpy as np
import pytest

from giveortake.models.inputs.columns import UNSEEN
from giveortake.models.inputs.terms import Vocabulary, pairs_of, pieces_of, words_of

FRAGMENTS = [
    *("Senior", "directors", "R2D2", "a", "of", "snake_case", "007", "1234567890123456789"),
    *(
        "Straße",
        "İstanbul",
        "cafe\u0301",
        "директор",
        "部长",
        "ภาษาไทย",
        "किताबें",
        "مُدير",
        "٤٢",
        "\uff21\uff11",
    ),
    *("🙂", "\ud800", "\u200b", "\0", "<", ">", "-", "...", "\t", "\n", "\x1c", *" " * 12),
]


def terms_of(text, with_pieces):
    words = words_of(text)
    pieces = [piece for word in words for piece in pieces_of(word)] if with_pieces else []
    return list(dict.fromkeys([*words, *pairs_of(words), *pieces]))


@pytest.mark.parametrize("with_pieces", [False, True])
def test_terms_and_measures_equal_the_plain_ones(with_pieces):
    rng, slots = np.random.default_rng(0), 12
    texts = [
        "".join(FRAGMENTS[at] for at in rng.integers(len(FRAGMENTS), size=size))
        for size in rng.integers(1, 20, 600)
    ]
    known = sorted({term for text in texts[:100] for term in terms_of(text, with_pieces=True)})
    indices = {term: at for at, term in enumerate(known)}
    measures, found = Vocabulary(known, with_pieces).read(texts, slots)
    for text, own_measures, own in zip(texts, measures.tolist(), found.tolist(), strict=True):
        expected = [indices[term] for term in terms_of(text, with_pieces) if term in indices]
        assert own == (expected + [UNSEEN] * slots)[:slots]
        number, capitals = re.search(r"\d{1,15}", text), np.mean([each.isupper() for each in text[:40]])
        assert own_measures == [len(text), len(words_of(text)), capitals, float(number[0]) if number else -1]
