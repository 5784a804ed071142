"""Which columns are text, and the vocabulary of each."""

from collections import Counter
from dataclasses import replace
from itertools import chain

import numpy as np

from giveortake.errors import Notice
from giveortake.formats.table import Table, quote
from giveortake.models.arrays import Floats, Ints
from giveortake.models.inputs.cells import Unreadable, distinct
from giveortake.models.inputs.columns import CategoryColumn
from giveortake.models.inputs.terms import DIGIT, pairs_of, pieces_of, words_of
from giveortake.models.inputs.text import TextColumn, read_text
from giveortake.training.inputs.columns import FittedColumn, LeftOut, fit_categories, infer_column

MOST_TERMS, MOST_SLOTS = 100_000, 128
# The vocabulary is counted on at most this many characters.
COUNTED_CHARACTERS = 10_000_000
# In longer texts the words say enough, and their pieces would crowd them out of the slots.
MOST_WORDS_FOR_PIECES = 12
JUDGED_TEXTS = 3000
# Labels are also text if there are this many, and this share of the rows have one that is rare.
MANY_LABELS, RARE_SHARE, RARE_ROWS = 50, 0.005, 3
# In standard errors, for the words of a column that looks like an id or a name.
CLEAR_EVIDENCE = 3.5


def infer_with_text(table: Table, name: str, target: Floats, notices: list[Notice]) -> FittedColumn:
    """Guess a column's type. Free text is text, and so are many labels made of words, and names or
    titles whose words say something of the target."""
    try:
        fitted = infer_column(table, name, notices)
    except LeftOut as reason:
        if reason.args[0] == "free_text" or (
            reason.args[0] == "identifier" and _words_predict_target(table, name, target)
        ):
            return _fit_text(table, name, None)
        raise
    if isinstance(fitted.column, CategoryColumn) and _are_phrases(fitted.column, fitted.features[0]):
        return _fit_text(table, name, fitted.column)
    return fitted


def force_text(table: Table, name: str) -> FittedColumn:
    try:
        whole = fit_categories(table, name, guessed=True).column
    except LeftOut as reason:
        if reason.args[0] not in ("free_text", "identifier"):
            raise
        whole = None
    return _fit_text(table, name, whole if isinstance(whole, CategoryColumn) else None)


def _are_phrases(column: CategoryColumn, codes: Floats) -> bool:
    """Whether new labels are to be expected, made of words that the known ones share."""
    counts = np.bincount(codes[codes >= 0].astype(np.int64))
    if len(counts) < MANY_LABELS or counts[counts <= RARE_ROWS].sum() < RARE_SHARE * len(codes):
        return False
    labels = column.labels[:: len(column.labels) // JUDGED_TEXTS + 1]
    phrases = [{word for word in words_of(label) if _is_word(word)} for label in labels]
    uses = Counter(word for words in phrases for word in words)
    shared = [
        len(words) > 1 and any(1 < uses[word] < 0.9 * len(labels) for word in words) for words in phrases
    ]
    return bool(np.mean(shared) > 0.25)


def _words_predict_target(table: Table, name: str, target: Floats) -> bool:
    """Whether what the terms say of the target in half of the rows holds in the other half."""
    rows = np.random.default_rng(0).permutation(len(target))[: 2 * JUDGED_TEXTS]
    texts, codes = _read_texts(table.take(rows), name)
    terms = [_terms(words_of(texts[code]), with_pieces=True) for code in codes]
    terms = [own - _with_digits(own) for own in terms]
    ranks = np.searchsorted(np.sort(target[rows]), target[rows])
    ranks, half = ranks - ranks.mean(), len(rows) // 2
    sums: dict[str, float] = {}
    counts = Counter(term for own in terms[:half] for term in own)
    for own, rank in zip(terms[:half], ranks, strict=False):
        for term in own:
            sums[term] = sums.get(term, 0.0) + rank
    # Only words count, and only in texts that are new: a repeated id says nothing of later ones.
    seen = set(codes[:half].tolist())
    guesses = np.array(
        [
            0.0 if code in seen else sum(sums[t] / (counts[t] + 5) for t in own if t in sums)
            for own, code in zip(terms[half:], codes[half:].tolist(), strict=True)
        ]
    )
    products = (guesses - guesses.mean()) * ranks[half:]
    return bool(np.ptp(guesses) > 0 and products.sum() > CLEAR_EVIDENCE * np.sqrt(products @ products))


def _fit_text(table: Table, name: str, whole: CategoryColumn | None) -> FittedColumn:
    """A term is kept if two rows have it, so a bundle holds no word that belongs to one row alone."""
    texts, codes = _read_texts(table, name)
    rows = np.bincount(codes, minlength=len(texts))
    # In the order of the texts, so that the order of the rows cannot matter.
    present = sorted((text, count) for text, count in zip(texts, rows.tolist(), strict=True) if text)
    counted = present[:: sum(len(text) for text, _ in present) // COUNTED_CHARACTERS + 1]
    phrases = [words_of(text) for text, _ in counted]
    with_pieces = sum(map(len, phrases)) <= MOST_WORDS_FOR_PIECES * len(phrases)
    # Whether a term is in two rows matters, and so does the order of the common ones; not the exact count.
    repeats = [own for own, (_, count) in zip(phrases, counted, strict=True) for _ in range(min(count, 3))]
    uses = Counter(chain.from_iterable(map(set, repeats)))
    if with_pieces:
        uses.update(
            chain.from_iterable(pieces_of(word) * min(count, 3) for word, count in list(uses.items()))
        )
    uses.update(chain.from_iterable(set(pairs_of(words)) for words in repeats))
    kept = sorted((term for term, count in uses.items() if count > 1), key=lambda term: (-uses[term], term))
    if not kept:
        raise LeftOut("free_text", "no two of its texts share a word")
    vocabulary = set(kept[:MOST_TERMS])
    lengths = [len(_terms(words, with_pieces) & vocabulary) for words in phrases[:: len(phrases) // 500 + 1]]
    slots = int(np.clip(np.quantile(lengths, 0.98) + 4, 1, MOST_SLOTS))
    typical = max(present, key=lambda each: each[1])
    # An example is shown to whoever may call the model, so it is never the text of one row alone.
    common = " ".join([term for term in kept[:200] if term.isalpha()][:3]) or kept[0].strip()
    example = typical[0][:200] if typical[1] > 1 else common
    column = TextColumn(name, "\n".join(kept[:MOST_TERMS]), slots, with_pieces, whole, example, False)
    features = column.encode(table, name, None)
    return FittedColumn(replace(column, had_missing=bool(np.isnan(features[0]).any())), features)


def _read_texts(table: Table, name: str) -> tuple[list[str], Ints]:
    values, codes = distinct(table.columns[name])
    texts = []
    for at, value in enumerate(values):
        try:
            texts.append(read_text(value))
        except Unreadable as problem:
            row = int(np.argmax(codes == at))
            raise table.refusal(problem.args[0], name, row, f"{quote(value)} {problem.args[1]}") from None
    return texts, codes


def _terms(words: list[str], with_pieces: bool) -> set[str]:
    terms = {*words, *pairs_of(words)}
    return terms.union(*map(pieces_of, words)) if with_pieces else terms


def _with_digits(terms: set[str]) -> set[str]:
    return set(filter(DIGIT.search, terms))


def _is_word(term: str) -> bool:
    return any(map(str.isalpha, term)) and not DIGIT.search(term)
