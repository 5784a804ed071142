"""What a JSON text holds, counted in one pass before any of it is decoded."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from giveortake.formats.table import MAX_COLUMNS
from giveortake.models.arrays import Ints
from giveortake.models.jit import kernel

QUOTE, BACKSLASH, COLON, OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT = b'"\\:[]{}'
# One for each column, and room for those of the options.
MOST_LISTS = MAX_COLUMNS + 100


class Outline(NamedTuple):
    depth: int
    containers: int
    keys: int
    texts: int  # keys included
    lists: Ints  # (lists, 2): the start and stop of each list that is in no other. Empty if they are many.


def outline_of(data: bytes) -> Outline:
    """Of a text that is not valid JSON, the counts mean little."""
    return Outline(*_scan(np.frombuffer(data, np.uint8)))


@kernel
def _scan(text: NDArray[np.uint8]) -> tuple[int, int, int, int, Ints]:
    depth = deepest = containers = keys = texts = open_lists = found = 0
    lists = np.zeros((min(len(text) // 2 + 1, MOST_LISTS), 2), np.int64)
    # Unsigned indices spare the check for negative ones.
    at, end, one = np.uint64(0), np.uint64(len(text)), np.uint64(1)
    while at < end:
        byte = text[at]
        at += one
        if byte == QUOTE:
            texts += 1
            while at < end and text[at] != QUOTE:
                if text[at] == BACKSLASH:
                    at += one
                at += one
            at += one
        elif byte < COLON:  # digits, commas and spaces
            continue
        elif byte == COLON:
            keys += 1
        elif byte in (OPEN_LIST, OPEN_OBJECT):
            depth, containers = depth + 1, containers + 1
            deepest = max(deepest, depth)
            open_lists += byte == OPEN_LIST
            if byte == OPEN_LIST and open_lists == 1 and found < len(lists):
                lists[found, 0] = at - one
        elif byte in (CLOSE_LIST, CLOSE_OBJECT):
            depth -= 1
            open_lists -= byte == CLOSE_LIST
            if byte == CLOSE_LIST and open_lists == 0 and found < len(lists):
                lists[found, 1] = at
                found += 1
    return deepest, containers, keys, texts, lists[: found if found < len(lists) else 0]
