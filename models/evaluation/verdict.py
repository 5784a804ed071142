"""Coverage in one plain sentence, the same in the terminal, over HTTP and in a report."""

from typing import Any

# A shortfall in coverage that people would mind.
SHORTFALL = 0.03


def rounded(value: float, digits: int = 3) -> str:
    """As people write it: 410, 12,300 or 0.0456."""
    if not 1e-4 <= abs(value) < 1e12:
        return f"{value + 0.0:.{digits}g}"
    return f"{float(f'{value:.{digits}g}'):,.12g}"


def percent(level: float) -> str:
    return f"{100 * level:.6g}%"


def verdict(level: float, measured: dict[str, Any]) -> str:
    span = f"{100 * measured['coverage_low']:.1f} to {100 * measured['coverage_high']:.1f}"
    return (
        f"Asked for {percent(level)}, covered {measured['coverage']:.1%} ({span}); "
        f"typically give or take {rounded(measured['give_or_take'])}."
    )


def looks_short(level: float, measured: dict[str, Any]) -> bool:
    """Whether coverage is under the level by enough to mention, or beyond doubt."""
    return bool(measured["coverage"] < level - SHORTFALL or measured["coverage_high"] < level)


def held_out_finding(level: float, measured: dict[str, Any]) -> str:
    """What training's own test says."""
    if measured["coverage_high"] < level:
        return "The intervals fall short of the level."
    if looks_short(level, measured):
        return "The intervals fell short here, though chance could explain it."
    return "The intervals are cautious." if measured["coverage_low"] > level else "The intervals hold."
