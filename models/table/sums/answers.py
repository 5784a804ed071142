"""From the answers for rows, batch by batch, to one answer for their sums."""

from collections.abc import Iterable

import numpy as np

from giveortake.formats.table import Column
from giveortake.models.query import Answer, Query, kept_names, quantile_column, threshold_column
from giveortake.models.table.explanation.columns import WHY
from giveortake.models.table.sums.distribution import SumDistribution
from giveortake.models.table.sums.errors import SumErrors
from giveortake.models.table.sums.keys import SumKeys
from giveortake.models.table.sums.summands import Summands, Sums
from giveortake.models.table.sums.tally import Tally, Totals
from giveortake.models.table.sums.terms import COUNT


def add_up(batches: Iterable[Answer], errors: SumErrors, query: Query, cap: float) -> Sums:
    """A sum with a flagged row has no answer, as it would be too small."""
    keys, tally, totals, flagged = SumKeys(), Tally(errors), Totals(), dict[int, str]()
    extras = [*map(quantile_column, query.quantiles), *map(threshold_column, query.thresholds)]
    for batch in batches:
        assert isinstance(batch, Summands)
        by, floor = kept_names(batch.columns), batch.floor
        shares = [name for name in batch.columns if name.startswith(WHY) and name not in by]
        names = ["estimate", "lower", "upper", *extras, *shares]
        sums = keys.assign({name: batch.columns[name] for name in by}, len(batch))
        tally.add(sums, batch.terms)
        totals.add(sums, np.array([batch.columns[name] for name in names]))
        for row in sorted(batch.errors):
            flagged.setdefault(int(sums[row]), f"One of its rows has no answer. {batch.errors[row]}")

    level = batch.level
    added: dict[str, Column] = dict(zip(names, totals.values, strict=True))
    distribution = SumDistribution(tally, added["estimate"], floor, cap)
    results = [
        *distribution.bounds(level),
        *map(distribution.quantile, query.quantiles),
        *map(distribution.chance_above, query.thresholds),
    ]
    # A sum of one row keeps that row's own answer.
    is_single = tally.totals.values[COUNT] == 1
    for name, values in zip(["lower", "upper", *extras], results, strict=True):
        added[name] = np.where(is_single, added[name], values)
        added[name][list(flagged)] = np.nan
    return Sums(keys.columns() | added, level, errors=flagged, first_rows=keys.first_rows)
