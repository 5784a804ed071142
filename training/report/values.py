"""A feature's values in the user's own terms: to cut rows into slices, and to say what a cluster is."""

import math
from dataclasses import dataclass

import numpy as np

from giveortake.models.arrays import Floats, Ints
from giveortake.models.evaluation.verdict import rounded
from giveortake.models.inputs.columns import CategoryColumn, DateColumn
from giveortake.models.inputs.contract import InputColumn
from giveortake.models.inputs.dates import DAY
from giveortake.models.table.schema import Schema
from giveortake.training.report.page import short

BINS = 5
TRAITS = 3
# A cluster's mean must be this many standard deviations from all rows' to be worth a mention.
NOTABLE = 0.5


@dataclass(frozen=True)
class Values:
    """One feature in a sample of rows. With no column, they are plain numbers."""

    name: str
    values: Floats
    column: InputColumn | None = None
    source: str = ""  # the name of the column that it was made from

    @classmethod
    def of(cls, schema: Schema, features: Floats, at: int) -> "Values":
        feature = schema.features[at]
        column = next(column for column in schema.columns if column.name == feature.column)
        return cls(
            short(feature.name), features[:, at], column if feature.name == column.name else None, column.name
        )

    @property
    def named(self) -> bool:
        """Whether each value is a word."""
        return isinstance(self.column, CategoryColumn)

    def show(self, value: float, resolution: float = 0.0) -> str:
        column = self.column
        if isinstance(column, CategoryColumn):
            return short(column.labels[int(value)]) if value >= 0 else "(not seen in training)"
        if isinstance(column, DateColumn):
            return str(np.datetime64(int(column.first + value * DAY), "s"))[:10]
        if value.is_integer() and abs(value) < 10_000:
            return str(int(value))  # it may be a year
        if not resolution:
            return rounded(value, 6)
        return rounded(round(value, 1 - math.floor(math.log10(resolution))), 10)

    def span(self, low: float, high: float, resolution: float) -> str:
        return " to ".join(dict.fromkeys(self.show(float(end), float(resolution)) for end in (low, high)))

    def cut(self) -> tuple[Ints, list[str]]:
        """Each row's slice, and the slices' labels: one for each word, or for each fifth of the numbers."""
        known = ~np.isnan(self.values)
        values, codes = self.values[known], np.empty(len(known), np.int64)
        distinct, codes[known] = np.unique(values, return_inverse=True)
        if self.named or len(distinct) <= BINS + 2:
            labels = [self.show(value) for value in distinct.tolist()]
        else:
            edges = np.quantile(values, np.arange(1, BINS) / BINS, method="lower")
            bins = codes[known] = np.unique(np.searchsorted(edges, values), return_inverse=True)[1]
            members = (values[bins == b] for b in np.unique(bins))
            labels = [self.span(own.min(), own.max(), np.diff(edges).min()) for own in members]
        codes[~known] = len(labels)
        return codes, labels + ["(missing)"] * (not known.all())

    def trait(self, own: Ints) -> tuple[float, str]:
        """How far these rows stand out from all rows in this feature, and how to say it."""
        everyone, values = self.values[~np.isnan(self.values)], self.values[own][~np.isnan(self.values[own])]
        if len(values) < len(own) / 2:
            return _apart(1 - len(values) / len(own), 1 - len(everyone) / len(self.values)), "mostly missing"
        if not self.named:
            ends = np.quantile(values, [0.1, 0.9], method="nearest")
            return abs(values.mean() - everyone.mean()) / (everyone.std() or math.inf), self.span(
                ends[0], ends[1], np.ptp(ends)
            )
        distinct, counts = np.unique(values, return_counts=True)
        usual, share = distinct[counts.argmax()], counts.max() / len(values)
        label = self.show(float(usual)) + f" ({share:.0%})" * bool(share < 0.995)
        return _apart(share, float(np.mean(everyone == usual))), label


def traits(candidates: list[Values], own: Ints) -> list[tuple[str, str]]:
    """The few features that most set these rows apart, each with its usual values there."""
    if not len(own):
        return []
    strongest: dict[str, tuple[str, str]] = {}
    for size, text, each in sorted(((*each.trait(own), each) for each in candidates), key=lambda t: -t[0]):
        if size >= NOTABLE:
            strongest.setdefault(each.source, (each.name, text))
    return list(strongest.values())[:TRAITS]


def _apart(share: float, usual: float) -> float:
    return (share - usual) / (math.sqrt(usual * (1 - usual)) or math.inf)
