"""What a user can say about any training, and about training a table."""

import math
from dataclasses import asdict, dataclass
from typing import Any

from giveortake.errors import Refusal
from giveortake.models.conformal.ranks import check_probability

EFFORTS = ("fast", "standard")


@dataclass(frozen=True, kw_only=True)
class Settings:
    """A floor of None is 0 for a target that is never negative; -inf means that there is none."""

    level: float = 0.9
    floor: float | None = None
    cap: float | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        check_probability(self.level)
        floor = -math.inf if self.floor is None else self.floor
        cap = math.inf if self.cap is None else self.cap
        if not floor < cap:
            raise Refusal("bad_option", f"The floor must lie below the cap, but got {floor:g} and {cap:g}.")

    def describe(self) -> dict[str, Any]:
        """In strict JSON."""
        plain = {
            name: list(value) if isinstance(value, tuple) else value for name, value in asdict(self).items()
        }
        return {name: "none" if value in (-math.inf, math.inf) else value for name, value in plain.items()}


@dataclass(frozen=True)
class TableSettings(Settings):
    """None leaves the choice to training."""

    target: str
    effort: str = "standard"
    ignore: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()
    numeric: tuple[str, ...] = ()
    text: tuple[str, ...] = ()
    exposure: str | None = None
    group: str | None = None
    time: str | None = None
    weight: str | None = None
    prediction: str | None = None
    clusters: int | None = None
    bias: float | None = None
    cluster_on: tuple[str, ...] = ()
    calibrate_by: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.effort not in EFFORTS:
            raise Refusal("bad_option", f"The effort is fast or standard, but got {self.effort}.")
        if self.bias is not None and not 0 <= self.bias <= 1:
            raise Refusal("bad_option", f"The bias is a share from 0 to 1, but got {self.bias:g}.")

    @property
    def fast(self) -> bool:
        return self.effort == "fast"
