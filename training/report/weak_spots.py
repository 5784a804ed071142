"""Which slices are weak, and the sentences that say so."""

from collections.abc import Sequence

from giveortake.models.evaluation.verdict import percent, rounded
from giveortake.training.report.page import Finding, whole_share
from giveortake.training.report.slices import LOST, SHORT, TOO_HIGH, TOO_LOW, Cut, Slice

# The chance that a report flags any slice for its coverage though all hold the level, and the same for bias.
FALSE_FLAG = 0.025
NAMED_SLICES = 6
# The widest slice is named if it has this many rows, and is this many times as wide as all rows.
FEWEST_FOR_WIDTH, NOTABLE_WIDTH = 30, 1.25


def flag_weak(cuts: Sequence[Cut]) -> None:
    """The slices share the chance of a false flag evenly (Bonferroni)."""
    every = [each for cut in cuts for each in cut.slices]
    for each in every:
        if each.coverage_chance * len(every) < FALSE_FLAG and not each.flags:
            each.flags.append(SHORT)
        if each.bias_chance * len(every) < FALSE_FLAG:
            each.flag_bias()


def name_weak(cuts: Sequence[Cut], level: float, unit: str) -> list[Finding]:
    """A finding for each of the clearest flags. Their slices get an anchor, and must then be shown."""
    flagged = [(cut, each) for cut in cuts for each in cut.flagged if each.stands_out]
    flagged.sort(key=lambda pair: min(pair[1].coverage_chance, pair[1].bias_chance))
    findings = []
    for at, (cut, each) in enumerate(flagged[:NAMED_SLICES]):
        each.anchor = f"weak-{at + 1}"
        text = f"{_faults(each, level)} ({each.rows:,} {unit})."
        findings.append(Finding(_where(cut, each), text, each.anchor))
    if rest := flagged[NAMED_SLICES:]:
        findings.append(Finding(f"And {len(rest):,} more", "Look for the red rows.", findings[0].anchor))
    return findings


def name_widest(cuts: Sequence[Cut], width: float) -> list[Finding]:
    """Wide intervals are no fault, but they show where the model knows least."""
    large = [(cut, each) for cut in cuts for each in cut.slices if each.rows >= FEWEST_FOR_WIDTH]
    if not large or not width:
        return []
    cut, each = max(large, key=lambda pair: pair[1].width)
    if each.width < NOTABLE_WIDTH * width:
        return []
    each.anchor = each.anchor or "widest"
    text = f"It is least sure here: the intervals are {each.width / width:.1f} times as wide as on average."
    return [Finding(_where(cut, each), text, each.anchor)]


def _where(cut: Cut, each: Slice) -> str:
    return f"In {cut.name} {each.label} ({each.note})" if each.note else f"Where {cut.name} is {each.label}"


def _faults(each: Slice, level: float) -> str:
    faults = []
    if SHORT in each.flags or LOST in each.flags:
        faults.append(f"only {each.coverage:.0%} of true values fell inside their {percent(level)} interval")
    for side in {TOO_LOW, TOO_HIGH}.intersection(each.flags):
        size = rounded(abs(each.mean_signed_error)) if each.bias is None else whole_share(each.bias)
        faults.append(f"the estimates were {size} {side}")
    return ", and ".join(faults).capitalize()
