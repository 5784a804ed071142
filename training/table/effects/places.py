"""Coordinates, and the grids whose cells give each neighbourhood an effect."""

import re
from collections.abc import Sequence

import numpy as np

from giveortake.models.arrays import Floats
from giveortake.models.table.schema import Feature
from giveortake.training.table.effects.design import Key, Place, number_levels

_NORTH = re.compile(r"lat(itud[a-z]*)?|northing|breite(ngrad)?|y(coord[a-z]*)?")
_EAST = re.compile(r"lon|lng|long(itud[a-z]*)?|easting|l(ä|ae)nge(ngrad)?|x(coord[a-z]*)?")
MOST_PAIRS, MOST_GRIDS = 2, 10
FEWEST_VALUES = 30
# Each grid's cells are this share as wide as the last one's, until they hold this few rows each.
FINER, CELL_ROWS = 0.6, 1.6
GOLDEN = 0.618034


def coordinate_pairs(features: Sequence[Feature], matrix: Floats) -> list[tuple[int, int]]:
    """Numbers named like pickup_lat and pickup_lon: alike but for the word that names the axis."""
    found: tuple[dict[tuple[str, ...], int], ...] = ({}, {})
    for at, feature in enumerate(features):
        words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z0-9])", " ", feature.name).lower())
        for axis, pattern in zip(found, (_NORTH, _EAST), strict=True):
            rest = tuple(word for word in words if not pattern.fullmatch(word))
            if len(rest) < len(words) and feature.name == feature.column and not feature.levels:
                axis[rest] = at
    pairs = [(north, found[1][rest]) for rest, north in found[0].items() if rest in found[1]]
    varied = [pair for pair in pairs if all(len(np.unique(matrix[:5000, j])) >= FEWEST_VALUES for j in pair)]
    return varied[:MOST_PAIRS]


def grids(pair: tuple[int, int], matrix: Floats, most: int = MOST_GRIDS) -> list[Key]:
    """Coarse to fine. Each is shifted its own way, so that their borders fall in different places."""
    low, high = np.nanquantile(matrix[:, pair], [0.02, 0.98], axis=0)
    keys: list[Key] = []
    levels = 0
    for step in range(2 * MOST_GRIDS):
        widths = np.maximum(high - low, 1e-9) / 4 * FINER**step
        origins = low + widths * (np.array([GOLDEN, GOLDEN**2 / 2]) * step % 1)
        keys.append(
            tuple(Place(j, float(w), float(o)) for j, w, o in zip(pair, widths, origins, strict=True))
        )
        coarser, levels = levels, int(number_levels(matrix, keys[-1]).max()) + 1
        # Rows at the very same spot share a cell however fine it is.
        if levels * CELL_ROWS > len(matrix) or (step > 5 and levels < 1.1 * coarser):
            break
    return [keys[at] for at in np.unique(np.linspace(0, len(keys) - 1, most).round().astype(int))]
