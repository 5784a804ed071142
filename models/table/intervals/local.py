"""Parts of the rows that have conformal scores of their own.

A part is a segment of the --calibrate-by column, or a cluster whose lost coverage was restored.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from giveortake.errors import Notice
from giveortake.formats.names import bind
from giveortake.formats.table import Table, quote
from giveortake.models.arrays import Floats, Ints
from giveortake.models.bundle.stored import stored
from giveortake.models.conformal.mixing import mix
from giveortake.models.conformal.segments import UNSEEN, SegmentRule, rows_by_code
from giveortake.models.table.intervals.contract import IntervalMethod
from giveortake.models.table.schema import Schema

# A part's scores are kept at this many ranks at most, which allows levels up to 0.9995.
MOST_RANKS = 1999

Methods = Mapping[str, IntervalMethod]


def cluster_part(cluster: int) -> int:
    """Segments are numbered from 0 up, and clusters from below `UNSEEN` down. It is its own inverse."""
    return UNSEEN - 1 - cluster


@stored("part_scores")
@dataclass(frozen=True)
class PartScores:
    """By method: the part's own sorted scores, and their weight beside the scores of all rows."""

    scores: dict[str, Floats]
    weights: dict[str, float]

    @property
    def rows(self) -> int:
        return len(next(iter(self.scores.values())))

    def resized(self, method: IntervalMethod) -> IntervalMethod:
        pooled, weight = method.scores, self.weights[method.name]
        if not weight:
            return method
        return replace(
            method, scores=mix(pooled, self.scores[method.name], weight, min(len(pooled), MOST_RANKS))
        )


@stored("local_calibration")
@dataclass(frozen=True)
class LocalCalibration:
    """Rows outside all of the `parts` use the scores of all rows."""

    rule: SegmentRule | None = None
    parts: dict[int, PartScores] = field(default_factory=dict)

    @property
    def clusters(self) -> list[int]:
        return sorted(cluster_part(part) for part in self.parts if part < UNSEEN)

    def notes(self) -> list[str]:
        notes = []
        if self.rule:
            own = sum(part > UNSEEN for part in self.parts)
            notes.append(
                f"Calibrated by {quote(self.rule.column)}: {own:,} of its values have scores of their own."
            )
        if self.clusters:
            notes.append(f"Clusters that are calibrated apart: {', '.join(map(str, self.clusters))}.")
        return notes

    def segments(self, table: Table, notices: list[Notice]) -> Ints:
        if self.rule and (found := bind(table, [self.rule.column])):
            return self.rule.read(table, found[self.rule.column])
        if self.rule:
            found_none = f"There is no column {quote(self.rule.column)}, which the bundle was calibrated by"
            message = f"{found_none}, so the level holds only for all rows together. Add it."
            notices.append(Notice("no_segment", message, self.rule.column))
        return np.full(len(table), UNSEEN)


def part_codes(segments: Ints, members: Ints, own_clusters: list[int]) -> Ints:
    """Each row's part. A cluster with scores of its own comes before a segment."""
    if not own_clusters:
        return segments
    return np.where(np.isin(members, own_clusters), UNSEEN - 1 - members, segments)


class LocalMethods:
    """The interval methods as each part has them. They are worked out when a part first occurs."""

    def __init__(self, calibration: LocalCalibration, pooled: Methods, schema: Schema | None = None) -> None:
        self._parts, self._clusters, self._pooled = calibration.parts, calibration.clusters, pooled
        self._rule, self._schema = calibration.rule, schema
        self._methods: dict[int, Methods] = {}

    def segments_of(self, features: Floats) -> Ints:
        """Each row's segment, if the column is a feature that holds it as a category or as a number."""
        rule, schema = self._rule, self._schema
        if not (rule and schema and rule.column in schema.first_features):
            return np.full(len(features), UNSEEN)
        at = schema.first_features[rule.column]
        values, labels = features[:, at], schema.features[at].labels
        if not labels:
            return rule.read(Table({rule.column: values.copy()}), rule.column)
        # A missing value comes after the labels, and an unseen label, which is -1, comes last.
        codes = np.append(rule.read(Table({rule.column: [*labels, None]}), rule.column), UNSEEN)
        return codes[np.nan_to_num(values, nan=len(labels)).astype(np.int64)]

    def of(self, part: int) -> Methods:
        if part not in self._parts:
            return self._pooled
        if part not in self._methods:
            self._methods[part] = {
                name: self._parts[part].resized(each) for name, each in self._pooled.items()
            }
        return self._methods[part]

    def split(self, segments: Ints, members: Ints) -> Iterator[tuple[Ints, Methods]]:
        """The rows of each part that has scores of its own, with its methods."""
        codes = part_codes(segments, members, self._clusters)
        for rows in rows_by_code(codes):
            if (part := int(codes[rows[0]])) in self._parts:
                yield rows, self.of(part)
