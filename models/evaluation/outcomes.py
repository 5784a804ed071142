"""True values beside what was said of them, and what both kinds of bundle conclude from that."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from giveortake.errors import Notice
from giveortake.models.arrays import Flags, Floats, Ints
from giveortake.models.bundle.file import Bundle
from giveortake.models.evaluation.coverage import FALSE_ALARM
from giveortake.models.evaluation.scores import summarise
from giveortake.models.evaluation.verdict import looks_short, percent, verdict


@dataclass(frozen=True)
class Outcomes:
    """Each row's true value, and what was said of it."""

    truth: Floats
    estimate: Floats
    lower: Floats
    upper: Floats

    @property
    def covered(self) -> Flags:
        return (self.lower <= self.truth) & (self.truth <= self.upper)

    def take(self, rows: Ints | Flags) -> "Outcomes":
        return Outcomes(self.truth[rows], self.estimate[rows], self.lower[rows], self.upper[rows])

    def measure(self, level: float, effect: float = 1.0) -> dict[str, Any]:
        """`effect` is the design effect, which widens the range of the coverage."""
        errors = self.truth - self.estimate
        return summarise(self.truth, self.lower, self.upper, level, effect) | {
            "give_or_take": float(np.median(self.upper - self.lower)) / 2,
            "below": int(np.sum(self.truth < self.lower)),
            "above": int(np.sum(self.truth > self.upper)),
            "mean_signed_error": float(np.mean(errors)),
            "mae": float(np.mean(np.abs(errors))),
            "rmse": float(np.sqrt(np.mean(errors**2))),
        }


def conclude(
    bundle: Bundle,
    level: float,
    measured: dict[str, Any],
    overall: dict[str, Any],
    part: str,
    parts: list[dict[str, Any]],
    notices: list[Notice],
) -> dict[str, Any]:
    """What both kinds of bundle report. `parts` are the clusters or the steps, each with its own test."""
    if level != bundle.model.level:
        message = f"{part.capitalize()}s are tested only at the bundle's own level, {bundle.model.level:g}."
        notices = [*notices, Notice(f"{part}s_untested", message)]
    weak = [str(each[part]) for each in parts if each["lost"]]
    if overall["lost"]:
        finding = "Coverage is lost."
    elif weak:
        more = f" and {len(weak) - 8} more" * (len(weak) > 8)
        finding = f"Coverage is lost in {part}{'s' * (len(weak) > 1)} {', '.join(weak[:8])}{more}."
    elif any(notice.code == "rows_seen" for notice in notices):
        finding = "Rows that were trained on cannot show that coverage holds."
    elif not overall["alarm_below"]:
        finding = "There are too few rows to tell."
    elif looks_short(level, measured):
        finding = f"Coverage is under {percent(level)}, but no further than chance can explain."
    else:
        finding = "There is no sign of lost coverage."
    return {
        "level": level,
        "verdict": f"{finding} {verdict(level, measured)}",
        "finding": finding,
        **measured,
        **overall,
        "lost": overall["lost"] or bool(weak),
        "calibration_rows": bundle.model.calibration_rows,
        "false_alarm_rate": FALSE_ALARM,
        "warnings": [asdict(notice) for notice in notices],
    }
