"""The rows that share each value of a column, summed for their tests."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

from giveortake.formats.table import Table
from giveortake.models.arrays import Ints
from giveortake.models.conformal.dependence import DesignEffects
from giveortake.models.conformal.segments import SegmentRule, rows_by_code
from giveortake.models.evaluation.alarm import Sample, SegmentSamples
from giveortake.models.evaluation.outcomes import Outcomes


@dataclass(frozen=True)
class Segmentation:
    codes: Ints  # (rows,): an index into `values`
    values: tuple[str | None, ...]  # the last is None, for a missing value

    @classmethod
    def read(cls, table: Table, name: str) -> "Segmentation":
        rule = SegmentRule.of(table, name)
        return cls(rule.read(table, name), rule.values)

    def take(self, rows: Ints) -> "Segmentation":
        return Segmentation(self.codes[rows], self.values)

    def __iter__(self) -> Iterator[tuple[str | None, Ints]]:
        """Each value that occurs, with its rows in their order."""
        for rows in rows_by_code(self.codes):
            yield self.values[self.codes[rows[0]]], rows


def sample_segments(
    outcomes: Outcomes, level: float, by: Mapping[str, Segmentation], effects: Callable[[Ints], DesignEffects]
) -> SegmentSamples:
    """`effects` gives the design effects of the rows at some indices."""
    return {
        (column, value): Sample.of(outcomes.take(rows), level, effects(rows))
        for column, segmentation in by.items()
        for value, rows in segmentation
    }
