"""A table model's clusters as slices, each described by what sets its rows apart."""

from collections.abc import Collection

import numpy as np

from giveortake.models.arrays import Floats, Ints
from giveortake.models.table.model import TableModel
from giveortake.training.report.slices import LOST, Cut, Slicer, largest_first
from giveortake.training.report.values import Values, traits

SHOWN_CLUSTERS = 24


def cluster_cut(slicer: Slicer, members: Ints, lost: Collection[int]) -> Cut:
    """`members` are each row's cluster, and `lost` the clusters that failed the evaluation's own test."""
    numbers, codes = np.unique(members, return_inverse=True)
    slices = slicer.slices(codes, [str(number) for number in numbers])
    for number, each in zip(numbers.tolist(), slices, strict=True):
        if number in lost:
            each.flags.append(LOST)
    return Cut("cluster", slices, largest_first, SHOWN_CLUSTERS)


def describe_clusters(cut: Cut, candidates: list[Values], estimate: Floats, members: Ints) -> None:
    """Write the note of each cluster that may be shown. The arrays are of the candidates' rows."""
    estimates = Values("estimate", estimate)
    for each in dict.fromkeys([*cut.shown(), *cut.flagged]):
        if len(rows := np.flatnonzero(members == int(each.label))):
            found = [*traits(candidates, rows), (estimates.name, estimates.usual_span(rows))]
            each.note = "; ".join(f"{name}: {text}" for name, text in found)


def calendar_values(model: TableModel, features: Floats, columns: list[Values]) -> list[Values]:
    """The parts of these columns that are dates, such as the hour, which a cluster may turn on."""
    dates = {each.source for each in columns if each.first_date is not None}
    return [
        Values.of(model.schema, features, at)
        for at, feature in enumerate(model.schema.features)
        if feature.column in dates and feature.name != feature.column
    ]
