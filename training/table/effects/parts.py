"""Cross-fitting inside one fit: whatever is learned from the target reaches a row from other parts only."""

from dataclasses import dataclass

import numpy as np

from giveortake.models.arrays import Floats, Ints, Singles
from giveortake.training.learners.sparse_ridge import FITS

# Fit k serves part k. The last fit sees every part, and serves new rows.
PARTS = SERVED = FITS - 1
# With both groups and times, the parts are this many sets of groups in each period.
GROUP_SETS = 3


@dataclass(frozen=True)
class Parts:
    labels: Ints  # (rows,)
    sees: Singles  # (PARTS, FITS): 1 where a fit sees a part, else 0


def make_parts(rows: int, groups: Ints | None, times: Floats | None) -> Parts:
    """A part is informed by other groups, and by earlier times. The rows are in random order."""
    sets = PARTS if times is None else 1 if groups is None else GROUP_SETS
    dealt = np.arange(rows) if groups is None else deal_groups(groups)
    periods = np.zeros(rows, np.int64)
    if times is not None:
        starts = np.quantile(times, np.linspace(0, 1, PARTS // sets + 1)[1:-1], method="lower")
        periods = np.searchsorted(np.unique(starts[starts > times.min()]), times, "right")
    period, own_set = np.divmod(np.arange(PARTS), sets)
    sees = np.ones((PARTS, FITS), np.float32)
    if times is not None:
        sees[:, :PARTS] *= period[:, None] < period
    if sets > 1:
        sees[:, :PARTS] *= own_set[:, None] != own_set
    return Parts(periods * sets + dealt % sets, sees)


def deal_groups(groups: Ints) -> Ints:
    """Each row's group, numbered in the order in which the groups first appear, which is random."""
    _, first, members = np.unique(groups, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[members]
