"""What a user can say about training a forecaster."""

from dataclasses import dataclass

from giveortake.errors import Refusal
from giveortake.training.settings import Settings

MOST_STEPS = 2000
LONGEST_SEASON = 10_080  # a week of minutes


@dataclass(frozen=True)
class ForecastSettings(Settings):
    target: str
    time: str
    horizon: int
    series: tuple[str, ...] = ()
    season: tuple[float, ...] = ()  # inferred if empty; 1 means none
    known: tuple[str, ...] = ()
    gaps: str = "missing"
    recipe: str = "pooled"
    holidays: str | None = None  # a country or region, or the path of a file
    static: tuple[str, ...] = ()
    past: tuple[str, ...] = ()
    stockout: str | None = None
    time_parts: tuple[str, ...] = ()  # every --time, if it was given more than once
    wide: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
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
        if self.static and not self.series:
            raise Refusal("bad_option", "--static describes each of several series. Name them with --series.")
        for option in ("known", "holidays", "static", "past", "stockout"):
            if self.recipe == "paper" and getattr(self, option):
                found = "The paper's recipe uses a series' own lags alone."
                raise Refusal("bad_option", f"{found} Drop --{option}, or use --recipe pooled.")
