"""Coverage in one plain sentence, the same in the terminal, over HTTP and in a report."""

from collections.abc import Sequence

from giveortake.errors import Notice
from giveortake.models.evaluation.results import Figures

# A shortfall in coverage that people would mind.
SHORTFALL = 0.03
# A test that cannot rule out a shortfall of this size has not shown that the intervals hold.
UNDETECTED_SHORTFALL = 0.07
MOST_LISTED = 8


def rounded(value: float, digits: int = 3) -> str:
    """As people write it: 410, 12,300 or 0.0456."""
    if not 1e-4 <= abs(value) < 1e12:
        return f"{value + 0.0:.{digits}g}"
    return f"{float(f'{value:.{digits}g}'):,.12g}"


def percent(level: float) -> str:
    return f"{100 * level:.6g}%"


def listed(names: Sequence[str]) -> str:
    shown = ", ".join(names[:MOST_LISTED])
    return f"{shown} and {len(names) - MOST_LISTED:,} more" if len(names) > MOST_LISTED else shown


def named_parts(part: str, numbers: Sequence[int]) -> str:
    """Such as "step 1" or "clusters 2, 5". Empty if there are none."""
    if not numbers:
        return ""
    return f"{part if len(numbers) == 1 else part + 's'} {listed([str(number) for number in numbers])}"


def untested_parts(part: str, level: float, trained_level: float) -> list[Notice]:
    if level == trained_level:
        return []
    message = f"{part.capitalize()}s are tested only at the bundle's own level, {trained_level:g}."
    return [Notice(f"{part}s_untested", message)]


def bias_in_words(measured: Figures) -> str:
    side = "less" if measured.mean_signed_error > 0 else "more"
    each = f"{rounded(abs(measured.mean_signed_error))} a row"
    if measured.bias is None:
        return f"they are {each} {side} than the truth"
    return f"they add up to {rounded(100 * abs(measured.bias), 2)}% {side} than the truth ({each})"


def bias_per_row(mean_signed_error: float) -> str:
    """In the target's units, for rows whose true values have no total to take a share of."""
    return f"{'+' if mean_signed_error < 0 else ''}{rounded(-mean_signed_error, 2)} each"


def verdict(level: float, measured: Figures) -> str:
    span = f"{100 * measured.coverage_low:.1f} to {100 * measured.coverage_high:.1f}"
    return (
        f"Asked for {percent(level)}, covered {measured.coverage:.1%} ({span}); "
        f"typically give or take {rounded(measured.give_or_take)}."
    )


def looks_short(level: float, measured: Figures) -> bool:
    """Whether coverage is under the level by enough to mention, or beyond doubt."""
    return bool(measured.coverage < level - SHORTFALL or measured.coverage_high < level)


def too_few_to_tell(level: float, measured: Figures) -> bool:
    return bool(measured.coverage_low < level - UNDETECTED_SHORTFALL)


def held_out_finding(level: float, measured: Figures) -> str:
    """What training's own test says."""
    if measured.coverage_high < level:
        return "The intervals fall short of the level."
    if looks_short(level, measured):
        return "The intervals fell short here, though chance could explain it."
    if too_few_to_tell(level, measured):
        return "There is too little data to tell whether the intervals hold."
    return "The intervals are cautious." if measured.coverage_low > level else "The intervals hold."
