"""What a user can say about training a forecaster."""

import math
from dataclasses import asdict, dataclass
from typing import Any

from formats.problems import Refusal
from models.conformal import check_probability

MOST_STEPS = 2000
LONGEST_SEASON = 10_080  # a week of minutes


@dataclass(frozen=True)
class ForecastSettings:
    """A floor of None is 0 for each series that is never negative; -inf means that there is none."""

    target: str
    time: str
    horizon: int
    series: tuple[str, ...] = ()
    season: tuple[float, ...] = ()  # inferred if empty; 1 means none
    known: tuple[str, ...] = ()
    gaps: str = "missing"
    recipe: str = "pooled"
    level: float = 0.9
    floor: float | None = None
    cap: float | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        check_probability(self.level)
        floor, cap = (
            -math.inf if self.floor is None else self.floor,
            math.inf if self.cap is None else self.cap,
        )
        if not floor < cap:
            raise Refusal("bad_option", f"The floor must lie below the cap, but got {floor:g} and {cap:g}.")
        if not 1 <= self.horizon <= MOST_STEPS:
            raise Refusal("bad_option", f"The horizon is 1 to {MOST_STEPS:,} steps, but got {self.horizon}.")
        for season in self.season:
            if not (season == 1 or 2 <= season <= LONGEST_SEASON):
                message = f"A season is 2 to {LONGEST_SEASON:,} steps, or 1 for none, but got {season:g}."
                raise Refusal("bad_option", message)
        if len(self.season) > 3:
            raise Refusal("bad_option", f"Give at most 3 seasons, but got {len(self.season)}.")
        if self.gaps not in ("missing", "zero"):
            raise Refusal("bad_option", f"Gaps are missing or zero, but got {self.gaps}.")
        if self.recipe not in ("pooled", "paper"):
            raise Refusal("bad_option", f"The recipe is pooled or paper, but got {self.recipe}.")
        if self.recipe == "paper" and self.known:
            message = (
                "The paper's recipe uses a series' own lags alone. Drop --known, or use --recipe pooled."
            )
            raise Refusal("bad_option", message)

    def describe(self) -> dict[str, Any]:
        """In strict JSON."""
        plain = {
            name: list(value) if isinstance(value, tuple) else value for name, value in asdict(self).items()
        }
        return {name: "none" if value in (-math.inf, math.inf) else value for name, value in plain.items()}
