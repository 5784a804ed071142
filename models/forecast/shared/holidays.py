"""A bundle's holidays. It keeps their dates, so no later calendar changes an answer."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from giveortake.models.arrays import Flags, Ints
from giveortake.models.bundle.stored import stored

FAR = 10_000  # days, where there is no holiday on that side


@stored("holidays")
@dataclass(frozen=True)
class Holidays:
    source: str  # a country or region, or the name of a file
    names: tuple[str, ...]
    days: Ints  # since 1970, sorted
    codes: Ints  # each day's place in `names`, or -1 for a name too rare to learn
    public: Flags  # a day off, where others are only observances such as Valentine's Day
    last_day: int  # up to which the list is complete

    @cached_property
    def days_off(self) -> Ints:
        return np.unique(self.days[self.public])

    @cached_property
    def by_name(self) -> list[Ints]:
        return [self.days[self.codes == code] for code in range(len(self.names))]


def distances(holidays: Ints, days: Ints) -> tuple[Ints, Ints]:
    """The days since the last of `holidays` and until the next. Both are 0 on one."""
    padded = np.concatenate([[days.min() - FAR], holidays, [days.max() + FAR]])
    since = days - padded[np.searchsorted(holidays, days, "right")]
    return since, padded[np.searchsorted(holidays, days) + 1] - days
