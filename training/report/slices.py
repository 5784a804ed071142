"""Coverage and width in parts of the rows, and which parts are weak."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy.special import betainc

from giveortake.models.arrays import Ints
from giveortake.models.evaluation.outcomes import Outcomes
from giveortake.models.evaluation.scores import wilson
from giveortake.models.evaluation.verdict import SHORTFALL
from giveortake.training.report.page import Finding
from giveortake.training.report.values import Values

# The chance that any slice of a report is called weak though all hold the level.
FALSE_CALL = 0.05
SHOWN_SLICES, NAMED_SLICES = 8, 4


@dataclass
class Slice:
    label: str
    rows: int
    covered: int
    width: float
    effect: float  # this many of the rows are worth one independent row
    flag: str = ""
    extra: dict[str, object] = field(default_factory=dict)

    @property
    def coverage(self) -> float:
        return self.covered / self.rows

    @property
    def range(self) -> tuple[float, float]:
        return wilson(self.covered / self.effect, self.rows / self.effect)

    def chance(self, level: float) -> float:
        """Of so few covered rows, if the level held here: a binomial tail."""
        missed = (self.rows - self.covered) / self.effect
        return float(betainc(missed, self.covered / self.effect + 1, 1 - level)) if missed else 1.0


Order = Callable[[Slice], float]


def largest_first(each: Slice) -> float:
    return -each.rows


def least_covered_first(each: Slice) -> float:
    """By the top of the range, so that a slice with one row and one miss is not the worst."""
    return each.range[1]


@dataclass
class Cut:
    """All the rows, sliced one way. `order` sorts slices that have no order of their own."""

    name: str
    slices: list[Slice]
    order: Order | None = None

    @classmethod
    def by(cls, values: Values, outcomes: Outcomes, effect: float) -> "Cut":
        return cls.of(values.name, *values.cut(), outcomes, effect, largest_first if values.named else None)

    @classmethod
    def of(
        cls, name: str, codes: Ints, labels: list[str], outcomes: Outcomes, effect: float, order: Order | None
    ) -> "Cut":
        rows, covered = np.bincount(codes), np.bincount(codes, outcomes.covered)
        widths = np.bincount(codes, outcomes.upper - outcomes.lower) / rows
        slices = [
            Slice(label, int(rows[at]), int(covered[at]), float(widths[at]), effect)
            for at, label in enumerate(labels)
        ]
        return cls(name, slices, order)

    @property
    def weak(self) -> bool:
        return any(each.flag for each in self.slices)

    def shown(self) -> list[Slice]:
        """Weak and large slices, then the rest as one."""
        if (order := self.order) is None:
            return self.slices
        ranked = sorted(self.slices, key=lambda each: (not each.flag, order(each)))
        if len(ranked) <= SHOWN_SLICES + 1:
            return ranked
        rest = ranked[SHOWN_SLICES:]
        rows, covered = sum(each.rows for each in rest), sum(each.covered for each in rest)
        width = sum(each.width * each.rows for each in rest) / rows
        return [*ranked[:SHOWN_SLICES], Slice(f"{len(rest):,} others", rows, covered, width, rest[0].effect)]


def flag_weak(cuts: Sequence[Cut], level: float, overall: float) -> list[Finding]:
    """Flag the slices that fall short by more than chance, and name the clearest. When all the rows together
    fall short too, a slice must do worse than they do: flags on every slice would point nowhere."""
    usual, every = min(level, overall), [(cut.name, each) for cut in cuts for each in cut.slices]
    chances = [each.chance(usual) if each.coverage < usual - SHORTFALL else 1.0 for _, each in every]
    weak = [every[at] for at in np.argsort(chances, kind="stable") if chances[at] * len(every) < FALSE_CALL]
    for _, each in weak:
        each.flag = each.flag or "weak"
    if not weak:
        return []
    named = "; ".join(
        f"{each.coverage:.0%} where {name} is {each.label} ({each.rows:,} rows)"
        for name, each in weak[:NAMED_SLICES]
    )
    more = f"; and {len(weak) - NAMED_SLICES:,} more" * (len(weak) > NAMED_SLICES)
    title = f"{len(weak):,} slices are weak" if len(weak) > 1 else "One slice is weak"
    return [Finding(title, f"Coverage is {named}{more}.", "slices")]
