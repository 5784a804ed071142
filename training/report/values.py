"""A feature's values in the user's own terms: to cut rows into slices, and to say what a cluster is."""

import calendar
import math
from dataclasses import dataclass

import numpy as np

from giveortake.models.arrays import Floats, Ints
from giveortake.models.evaluation.verdict import rounded
from giveortake.models.inputs.columns import DateColumn
from giveortake.models.inputs.dates import DAY
from giveortake.models.table.schema import Schema
from giveortake.training.report.slices import MISSING

BINS = 5
TRAITS = 3
# A cluster's mean must be this many standard deviations from all rows' to be worth a mention.
NOTABLE = 0.5
# Numbers with at most this many different values are named one by one, as a 0 or 1 is.
FEW_VALUES = 3
CALENDAR_LABELS = {"weekday": tuple(calendar.day_name), "month": tuple(calendar.month_name)}


@dataclass(frozen=True)
class Values:
    """One feature in a sample of rows."""

    name: str
    values: Floats
    source: str = ""  # the name of the column that it was made from
    labels: tuple[str, ...] = ()  # if the values are indices into these
    first_date: float | None = None  # if the values are days since this many seconds after 1970

    @classmethod
    def of(cls, schema: Schema, features: Floats, at: int) -> "Values":
        feature, values = schema.features[at], features[:, at]
        column = next(column for column in schema.columns if column.name == feature.column)
        part = feature.name.removeprefix(column.name).strip(" ()")
        if isinstance(column, DateColumn):
            first = None if part else column.first
            return cls(feature.name, values, column.name, CALENDAR_LABELS.get(part, ()), first)
        if column.describe()["type"] == "text" and not part:
            return cls(f"{column.name} (length)", values, column.name)
        return cls(column.name if feature.labels else feature.name, values, column.name, feature.labels)

    @classmethod
    def of_columns(cls, schema: Schema, features: Floats, names: list[str]) -> list["Values"]:
        """Each column by its feature that has labels, or else by its first."""
        places: dict[str, int] = {}
        for at, feature in enumerate(schema.features):
            if feature.labels or feature.column not in places:
                places[feature.column] = at
        return [cls.of(schema, features, places[name]) for name in names]

    def show(self, value: float, resolution: float = 0.0) -> str:
        if self.labels:
            return self.labels[int(value)] if value >= 0 else "(not seen in training)"
        if self.first_date is not None:
            return str(np.datetime64(int(self.first_date + value * DAY), "s"))[:10]
        if value.is_integer() and abs(value) < 10_000:
            return str(int(value))  # it may be a year
        if not resolution:
            return rounded(value, 6)
        return rounded(round(value, 1 - math.floor(math.log10(resolution))), 10)

    def span(self, low: float, high: float, resolution: float) -> str:
        return " to ".join(dict.fromkeys(self.show(float(end), float(resolution)) for end in (low, high)))

    def cut(self, bins: int = BINS) -> tuple[Ints, list[str]]:
        """Each row's slice, and the slices' labels: one for each label, or for equal parts of the numbers."""
        known = ~np.isnan(self.values)
        values, codes = self.values[known], np.empty(len(known), np.int64)
        distinct, codes[known] = np.unique(values, return_inverse=True)
        if self.labels or len(distinct) <= bins + 2:
            labels = [self.show(value) for value in distinct.tolist()]
        else:
            edges = np.quantile(values, np.arange(1, bins) / bins, method="lower")
            parts = codes[known] = np.unique(np.searchsorted(edges, values), return_inverse=True)[1]
            members = (values[parts == part] for part in np.unique(parts))
            labels = [self.span(own.min(), own.max(), np.diff(edges).min()) for own in members]
        codes[~known] = len(labels)
        return codes, labels if known.all() else [*labels, MISSING]

    def usual_span(self, rows: Ints) -> str:
        """The middle 80% of these rows' values."""
        low, high = np.nanquantile(self.values[rows], [0.1, 0.9], method="nearest")
        return self.span(low, high, high - low)

    def trait(self, rows: Ints) -> tuple[float, str]:
        """How far these rows stand out from all rows in this feature, and how to say it."""
        everyone, own = (values[~np.isnan(values)] for values in (self.values, self.values[rows]))
        if len(own) < len(rows) / 2:
            return _apart(1 - len(own) / len(rows), 1 - len(everyone) / len(self.values)), "mostly missing"
        distinct, counts = np.unique(own, return_counts=True)
        usual, share = distinct[counts.argmax()], counts.max() / len(own)
        if self.labels or (len(distinct) <= FEW_VALUES and len(np.unique(everyone)) <= FEW_VALUES):
            label = self.show(float(usual))
            text = label if share >= 0.995 else f"{label} for {share:.0%}"
            return _apart(share, float(np.mean(everyone == usual))), text
        # A span that holds most of the other rows too says nothing, however far the mean has moved.
        low, high = np.quantile(own, [0.1, 0.9], method="nearest")
        if np.mean((low <= everyone) & (everyone <= high)) >= 0.8:
            return 0.0, ""
        return abs(own.mean() - everyone.mean()) / (everyone.std() or math.inf), self.usual_span(rows)


def traits(candidates: list[Values], rows: Ints) -> list[tuple[str, str]]:
    """The few features that most set these rows apart, each with its usual values there."""
    if not len(rows):
        return []
    strongest: dict[str, tuple[str, str]] = {}
    for size, text, each in sorted(((*each.trait(rows), each) for each in candidates), key=lambda t: -t[0]):
        if size >= NOTABLE:
            strongest.setdefault(each.source, (each.name, text))
    return list(strongest.values())[:TRAITS]


def _apart(share: float, usual: float) -> float:
    return (share - usual) / (math.sqrt(usual * (1 - usual)) or math.inf)
