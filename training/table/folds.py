"""Which rows may inform which: every split of training, at every stage, comes from here."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from giveortake.errors import Refusal
from giveortake.models.arrays import Floats, Ints
from giveortake.training.table.effects.parts import deal_groups

FEWEST_ROWS = 12
# Under --time, this share of the rows is only ever learned from.
FIRST_PERIOD = 0.3
# More held-out rows than this would cost time, and teach the later stages little more.
MOST_HELD_OUT = 100_000

Split = tuple[Ints, Ints]


@dataclass(frozen=True)
class Folds:
    """A row is predicted only from other lanes and from earlier periods. A group stays in one lane,
    and a moment in one period. None means that rows are not told apart in that way."""

    lanes: Ints | None
    periods: Ints | None
    # Held-out rows are taken from the first lanes only, and when they are few of many, in one split.
    held_lanes: int
    most_splits: int = 1  # the held-out rows are shared between this many

    def take(self, rows: Ints) -> "Folds":
        lanes, periods = (None if labels is None else labels[rows] for labels in (self.lanes, self.periods))
        return replace(self, lanes=lanes, periods=periods)

    @cached_property
    def splits(self) -> list[Split]:
        """(fitting rows, held-out rows), with no row held out twice."""
        return [(fit, held) for fit, held in self._all() if len(fit) > 1 and len(held)]

    def _all(self) -> Iterator[Split]:
        lanes, periods = self.lanes, self.periods
        sides: list[tuple[Any, Any]]
        if lanes is None:
            sides = [(np.True_, np.True_)]
        elif lanes.max() >= self.held_lanes:
            sides = [(lanes >= self.held_lanes, lanes < self.held_lanes)]
        else:
            sides = [(lanes != lane, lanes == lane) for lane in range(self.held_lanes)]
        spans = (
            [(np.True_, np.True_)]
            if periods is None
            else [(periods < p, periods == p) for p in np.unique(periods)]
        )
        for earlier, now in spans:
            for other, own in sides:
                yield (
                    np.flatnonzero(earlier & other),
                    np.flatnonzero(now & own)[: MOST_HELD_OUT // self.most_splits],
                )

    def cross_fit(self, predict: Callable[[Ints, Ints], Floats], count: int) -> Floats:
        """`predict(fitting, held)` for all `count` rows. Rows with nothing before them inform themselves:
        they serve later rows, and `checked` leaves them out."""
        rest = np.delete(np.arange(count), self.checked)
        splits = self.splits + [(rest, rest)] * bool(len(rest))
        values = np.concatenate([predict(fit, held) for fit, held in splits])
        ordered = np.empty_like(values)
        ordered[np.concatenate([held for _, held in splits])] = values
        return ordered

    @cached_property
    def checked(self) -> Ints:
        """The rows that some split holds out."""
        return np.sort(np.concatenate([np.empty(0, np.int64), *(held for _, held in self.splits)]))


def make_folds(
    rows: int, groups: Ints | None, times: Floats | None, fast: bool, has_effects: bool = False
) -> Folds:
    """The rows are in random order."""
    # Small tables get more folds, so that the folds' models are nearly the final one.
    # Effects are cross-fitted in many more parts, and leave the members less to learn.
    many = 2500 if fast else 5000 if has_effects else 25_000
    count = 3 if rows >= many else 5 if fast or rows >= 1500 else 9
    if fast and rows >= 20_000 and groups is None:
        count = 2
    if times is None:
        lanes = count if rows <= MOST_HELD_OUT else max(3 * count, count * rows // MOST_HELD_OUT + 1)
        return Folds(_lanes(rows, groups, lanes), None, count)
    if groups is None:
        return Folds(None, _periods(times, 5 if fast else 8), 0, 8)
    return Folds(_lanes(rows, groups, 3), _periods(times, 5), 3, 15)


def _lanes(rows: int, groups: Ints | None, count: int) -> Ints:
    if groups is None:
        return np.arange(rows) % count
    dealt = deal_groups(groups)
    if (found := dealt.max() + 1) < 4:
        message = f"--group needs at least 4 groups, to test on new ones, and there are {found}."
        raise Refusal("too_few_groups", f"{message} Leave it out to use the column as a feature.")
    return dealt % count


def _periods(times: Floats, count: int) -> Ints:
    moments = np.unique(times)
    if len(moments) < 4:
        message = (
            f"--time needs at least 4 different times, to test on later ones, and there are {len(moments)}."
        )
        raise Refusal("too_few_times", message)
    starts = np.quantile(times, np.linspace(FIRST_PERIOD, 1, count + 1)[:-1], method="lower")
    starts = np.unique(starts[starts > moments[0]])
    return np.searchsorted(starts if len(starts) >= 3 else moments[-3:], times, "right")
