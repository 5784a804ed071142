"""Coverage, width and bias in parts of the rows."""

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import groupby

import numpy as np
from scipy.special import betainc, stdtr

from giveortake.models.arrays import Floats, Ints
from giveortake.models.evaluation.outcomes import Outcomes
from giveortake.models.evaluation.results import Evaluation, Segment
from giveortake.models.evaluation.scores import bias_share, wilson
from giveortake.models.evaluation.verdict import SHORTFALL

SHORT, LOST, TOO_LOW, TOO_HIGH = "falls short", "lost", "too low", "too high"
MISSING = "(missing)"
# A mean error matters once it is this share of the slice's mean absolute error.
NOTABLE_BIAS = 0.15
# Where all rows are biased, a segment is singled out from this many times their mean error.
MORE_BIASED = 1.5
# With fewer rows, one large error passes for a bias.
FEWEST_FOR_BIAS = 20
USUAL_SLICES, MOST_SLICES = 8, 50


@dataclass(eq=False)
class Slice:
    """The chances are of a coverage so low, and of a bias so large, where all is well. 1 means not tested."""

    label: str
    rows: int
    coverage: float
    coverage_low: float
    coverage_high: float
    width: float
    bias: float | None  # by what share the estimates add up to more than the truth
    mean_signed_error: float = 0.0  # of the truth minus the estimate
    coverage_chance: float = 1.0
    bias_chance: float = 1.0
    flags: list[str] = field(default_factory=list)
    anchor: str = ""  # its id in the page, if a finding links to it
    note: str = ""  # what its rows have in common, if the label does not say
    stands_out: bool = True  # false if its flags only repeat a fault of all rows together

    @classmethod
    def of_segment(cls, segment: Segment, whole: Evaluation) -> "Slice":
        """It keeps the flags that the evaluation gave it."""
        own = cls(
            MISSING if segment.value is None else segment.value,
            segment.rows,
            segment.coverage,
            segment.coverage_low,
            segment.coverage_high,
            segment.width,
            segment.bias,
            segment.mean_signed_error,
            segment.p_value,
            segment.bias_p_value,
        )
        if segment.undercovered:
            own.flags.append(SHORT)
        if segment.biased:
            own.flag_bias()
        less_covered = not whole.undercovered or segment.coverage < whole.coverage - SHORTFALL
        like_the_whole = (
            whole.biased and 0 < segment.mean_signed_error / whole.mean_signed_error < MORE_BIASED
        )
        own.stands_out = (segment.undercovered and less_covered) or (segment.biased and not like_the_whole)
        return own

    def flag_bias(self) -> None:
        self.flags.append(TOO_LOW if self.mean_signed_error > 0 else TOO_HIGH)


def largest_first(each: Slice) -> float:
    return -each.rows


def least_covered_first(each: Slice) -> float:
    """By the top of the range, so that a slice with one row and one miss is not the worst."""
    return each.coverage_high


@dataclass(eq=False)
class Cut:
    """All the rows, sliced one way. `order` sorts slices that have no order of their own."""

    name: str
    slices: list[Slice]
    order: Callable[[Slice], float] | None = None
    usual: int = USUAL_SLICES  # how many slices are shown, unless more are flagged

    @property
    def flagged(self) -> list[Slice]:
        return [each for each in self.slices if each.flags]

    def shown(self) -> list[Slice]:
        if (order := self.order) is None:
            return self.slices
        ranked = sorted(self.slices, key=lambda each: (not each.anchor, not each.flags, order(each)))
        return ranked[: max(self.usual, min(len(self.flagged), MOST_SLICES))]


def segment_cut(column: str, slices: list[Slice]) -> Cut:
    """The user asked for these slices, so all are shown unless they are very many."""
    return Cut(column, slices, least_covered_first if len(slices) > MOST_SLICES else None, MOST_SLICES)


def evaluated_segments(evaluation: Evaluation | None) -> list[Cut]:
    """One cut for each column that the evaluation was asked to split by."""
    if evaluation is None:
        return []
    by_column = groupby(evaluation.segments, key=lambda segment: segment.column)
    return [
        segment_cut(column, [Slice.of_segment(each, evaluation) for each in own]) for column, own in by_column
    ]


@dataclass(frozen=True)
class Slicer:
    """Measures slices of some rows. An effect is the number of rows that are worth one independent row."""

    outcomes: Outcomes
    level: float
    coverage_effect: float
    error_effect: float | None  # None leaves the bias untested

    def slices(self, codes: Ints, labels: list[str]) -> list[Slice]:
        """`codes` are each row's place in `labels`, and every label has a row."""
        outcomes, rows = self.outcomes, np.bincount(codes)

        def mean(values: Floats) -> Floats:
            return np.bincount(codes, values) / rows

        coverage, width = mean(outcomes.covered.astype(np.float64)), mean(outcomes.upper - outcomes.lower)
        error, truth, size = mean(outcomes.errors), mean(outcomes.truth), mean(np.abs(outcomes.truth))
        worth = rows / self.coverage_effect
        coverage_chances = self._coverage_chances(coverage, worth)
        bias_chances = self._bias_chances(rows, width, mean)
        return [
            Slice(
                label,
                int(rows[at]),
                float(coverage[at]),
                *wilson(coverage[at] * worth[at], worth[at]),
                float(width[at]),
                bias_share(error[at], truth[at], size[at]),
                float(error[at]),
                float(coverage_chances[at]),
                float(bias_chances[at]),
            )
            for at, label in enumerate(labels)
        ]

    # In both tests a slice must also do worse than all rows together: flags on every slice point nowhere.
    def _coverage_chances(self, coverage: Floats, worth: Floats) -> Floats:
        """A binomial tail."""
        usual = min(self.level, float(self.outcomes.covered.mean()))
        tail = betainc((1 - coverage) * worth, coverage * worth + 1, 1 - usual)
        return np.where(coverage < usual - SHORTFALL, tail, 1.0)

    def _bias_chances(self, rows: Ints, width: Floats, mean: Callable[[Floats], Floats]) -> Floats:
        """A t test. A slice that happens to hold no large error has too small a spread of its own, so it has
        at least that of all rows, in proportion to its width."""
        if self.error_effect is None:
            return np.ones(len(rows))
        errors, usual_width = self.outcomes.errors, np.average(width, weights=rows)
        error, relative_width = mean(errors), width / usual_width if usual_width else 1.0
        excess = np.minimum(np.abs(error), np.abs(error - errors.mean() * relative_width))
        variance = np.maximum(
            mean(errors**2) - error**2, errors.var() * np.maximum(relative_width, 0.25) ** 2
        )
        tested = (rows >= FEWEST_FOR_BIAS) & (excess > NOTABLE_BIAS * mean(np.abs(errors))) & (variance > 0)
        worth, chances = rows[tested] / self.error_effect, np.ones(len(rows))
        chances[tested] = 2 * stdtr(
            np.maximum(worth - 1, 1), -excess[tested] * np.sqrt(worth / variance[tested])
        )
        return chances
