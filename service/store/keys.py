"""Keys as 64-bit hashes, by which an outcome finds its served row. The hash is part of the stored format."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from giveortake.formats.table import Column, Table, as_list, quote
from giveortake.models.arrays import Ints
from giveortake.models.inputs.cells import distinct, is_polars
from giveortake.models.inputs.labels import label_key, label_text
from giveortake.models.jit import kernel

Hashes = NDArray[np.uint64]

# What an empty key hashes to. No row is stored under it.
NO_KEY = 0
# Beyond this, neighbouring whole numbers share one float.
LARGEST_EXACT = 2**53
_DOT, _MINUS, _ZERO, _NINE = b".-09"


def read_ids(table: Table, name: str) -> Hashes:
    """`7`, `7.0` and `" 7"` are one id. Case and leading zeros count."""
    column = table.columns[name]
    if is_polars(column) and (column.dtype.is_integer() or str(column.dtype) in ("String", "Categorical")):
        texts = column.cast(str).fill_null("").str.strip_chars()
        data, lengths = texts.str.join("").item().encode(), texts.str.len_bytes().to_numpy().astype(np.int64)
        return _hash_texts(np.frombuffer(data, np.uint8), lengths)
    return hash_texts([_id_text(table, name, row, value) for row, value in enumerate(as_list(column))])


def _id_text(table: Table, name: str, row: int, value: Any) -> str:
    if type(value) is str:
        return value.strip()
    if type(value) is int:
        return str(value)
    if value is None or value != value:
        return ""
    if isinstance(value, list | dict):
        raise table.refusal("bad_id", name, row, f"{quote(value)} is nested. Give one number or text.")
    if isinstance(value, float) and abs(value) > LARGEST_EXACT:
        raise table.refusal("bad_id", name, row, f"{value:g} has lost digits. Send long ids as text.")
    return value.hex() if isinstance(value, bytes) else label_text(value)


def hash_labels(columns: Sequence[Column]) -> Hashes:
    """One hash for each row of these columns, whose cells are matched as a forecaster matches labels."""
    hashes = np.zeros(len(columns[0]), np.uint64)
    for column in columns:
        values, rows = distinct(column)
        hashes = _mix_all(hashes ^ hash_texts([f"{label_key(value)}|" for value in values])[rows])
    return hashes


def hash_texts(texts: Sequence[str]) -> Hashes:
    encoded = [text.encode() for text in texts]
    lengths = np.array([len(each) for each in encoded], np.int64)
    return _hash_texts(np.frombuffer(b"".join(encoded), np.uint8), lengths)


@kernel
def _hash_texts(data: NDArray[np.uint8], lengths: Ints) -> Hashes:
    """The length, and then each eight bytes, goes through the mixer."""
    hashes, start = np.empty(len(lengths), np.uint64), 0
    for row in range(len(lengths)):
        text = data[start : start + lengths[row]]
        size = _without_zero_fraction(text)
        value = _mix(np.uint64(size))
        for first in range(0, size, 8):
            word = np.uint64(0)
            for at in range(first, min(first + 8, size)):
                word = (word << np.uint64(8)) | np.uint64(text[at])
            value = _mix(value ^ word)
        hashes[row], start = value, start + lengths[row]
    return hashes


@kernel
def _without_zero_fraction(text: NDArray[np.uint8]) -> int:
    """The length of a text, less the ".0" that a whole number gets in a column of floats."""
    if len(text) < 3 or text[-2] != _DOT or text[-1] != _ZERO:
        return len(text)
    for at in range(len(text) - 2):
        if not (_ZERO <= text[at] <= _NINE or (at == 0 and text[at] == _MINUS)):
            return len(text)
    return len(text) - 2


@kernel
def _mix(value: Any) -> Any:
    """The finaliser of SplitMix64, which takes 0 to 0."""
    value = (value ^ (value >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    value = (value ^ (value >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return value ^ (value >> np.uint64(31))


@kernel
def _mix_all(values: Hashes) -> Hashes:
    for row in range(len(values)):
        values[row] = _mix(values[row])
    return values
