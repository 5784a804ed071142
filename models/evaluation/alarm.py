"""From sums over rows to an evaluation: the tests, their share of the false alarms, and the finding.

This needs no model, so it also serves estimates and bounds that were given earlier and recorded.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from giveortake.errors import Notice
from giveortake.formats.table import quote
from giveortake.models.bundle.file import Bundle
from giveortake.models.conformal.dependence import TIME_ROLES, DesignEffects, design_effect
from giveortake.models.evaluation.bias import BiasTest, ExpectedErrors
from giveortake.models.evaluation.coverage import CoverageTest, ExpectedCoverage
from giveortake.models.evaluation.outcomes import Outcomes, Totals
from giveortake.models.evaluation.results import CheckedFigures, Evaluation, Segment, fields_of
from giveortake.models.evaluation.stored import held_out_of
from giveortake.models.evaluation.verdict import (
    SHORTFALL,
    bias_in_words,
    listed,
    looks_short,
    percent,
    verdict,
)

# The chance that one evaluation of a sound model raises the alarm.
FALSE_ALARM = 0.01
# Half of it goes to the coverage of all rows, and the other tests share the rest.
OVERALL_ALARM, BIAS_ALARM, PARTS_ALARM, SEGMENTS_ALARM = (FALSE_ALARM * n for n in (0.5, 0.15, 0.2, 0.15))
# A model learns about a small segment from the other rows too, so it knows it as if from this many at least.
LEAST_SEGMENT_WORTH = 200


@dataclass(frozen=True)
class Sample:
    """Some rows, summed."""

    totals: Totals
    effects: DesignEffects
    give_or_take: float | None = None

    @classmethod
    def of(cls, outcomes: Outcomes, level: float, effects: DesignEffects) -> "Sample":
        return cls(outcomes.totals(level), effects, outcomes.give_or_take)


@dataclass(frozen=True)
class Expectation:
    """What a bundle gives at one level, as long as nothing has changed since it was calibrated."""

    level: float
    calibration_rows: int
    coverage: ExpectedCoverage
    errors: ExpectedErrors

    @classmethod
    def of(cls, bundle: Bundle, level: float, worth: float) -> "Expectation":
        """`worth` is how many independent rows set the bounds."""
        coverage = ExpectedCoverage.around(level, worth + 1)
        return cls(level, bundle.model.calibration_rows, coverage, expected_errors(bundle))


def expected_errors(bundle: Bundle) -> ExpectedErrors:
    stored = bundle.evaluation
    spread = stored.get("error_spread") or stored.get("rmse") or stored.get("mae") or 0.0
    worth = _error_worth(bundle) if "error_dependence" in stored else bundle.calibration_worth
    # Recalibration changes the rows behind the bounds but not the estimates, so it records this worth.
    return ExpectedErrors(spread, max(stored.get("error_worth") or worth, 1))


def _error_worth(bundle: Bundle) -> float:
    """How many independent rows showed a table model's mean error."""
    held_out, rows = held_out_of(bundle), bundle.model.calibration_rows
    roles = held_out["error_dependence"]
    # A model that goes on from its last period may stay as far off as a held-out period was.
    lasting = sum(roles[role]["correlation"] for role in TIME_ROLES[2:] if role in roles)
    return 1 / (max(design_effect(roles), design_effect(held_out["dependence"])) / rows + lasting)


# By column and value. The value is None for the rows where it is missing.
SegmentSamples = dict[tuple[str, str | None], Sample]


def conclude(
    expected: Expectation,
    sample: Sample,
    segments: SegmentSamples | None = None,
    notices: Sequence[Notice] = (),
    lost_parts: str = "",
) -> Evaluation:
    """`lost_parts` names the clusters or steps that failed tests of their own, such as "clusters 2, 5"."""
    totals, effects, level = sample.totals, sample.effects, expected.level
    coverage = expected.coverage.test(totals.covered, totals.rows, OVERALL_ALARM, effects.coverage)
    bias = expected.errors.test(totals, BIAS_ALARM, effects.errors, effects.degrees)
    overall = _checked(sample, coverage, bias)
    parts = _check_segments(expected, totals, segments or {})
    alarms = _alarms(overall, parts, lost_parts)
    finding = " ".join(alarms) or _without_alarm(level, overall, coverage, notices)
    return Evaluation(
        **fields_of(overall) | {"lost": bool(alarms)},
        level=level,
        finding=finding,
        verdict=f"{finding} {verdict(level, overall)}",
        alarm_below=coverage.alarm_below,
        false_alarm_rate=FALSE_ALARM,
        calibration_rows=expected.calibration_rows,
        segments=parts,
        warnings=list(notices),
    )


def _checked(sample: Sample, coverage: CoverageTest, bias: BiasTest) -> CheckedFigures:
    return CheckedFigures(
        **fields_of(sample.totals.figures(sample.effects.coverage, sample.give_or_take)),
        p_value=coverage.p_value,
        bias_low=bias.low,
        bias_high=bias.high,
        bias_p_value=bias.p_value,
        biased=bias.failed,
        undercovered=coverage.failed,
        lost=coverage.failed or bias.failed,
        design_effect=sample.effects.coverage,
    )


def _check_segments(expected: Expectation, whole: Totals, samples: SegmentSamples) -> list[Segment]:
    """Each segment has two tests, and all the tests share `SEGMENTS_ALARM` evenly (Bonferroni)."""
    segments, level = [], expected.level
    spread = max(expected.errors.spread, whole.error_spread)
    for (column, value), sample in samples.items():
        totals, effects, false_alarm = sample.totals, sample.effects, SEGMENTS_ALARM / (2 * len(samples))
        share = totals.rows / whole.rows
        worth = _segment_worth(expected.coverage.inside + expected.coverage.outside, share)
        coverage = ExpectedCoverage.around(level, worth).test(
            totals.covered, totals.rows, false_alarm, effects.coverage
        )
        if totals.covered / totals.rows >= level - SHORTFALL:
            coverage = coverage._replace(failed=False)
        # The model's own widths say how large this segment's errors should be, beside those of all rows.
        relative_width = totals.width / whole.width / share if whole.width else 1.0
        errors = ExpectedErrors(spread * relative_width, _segment_worth(expected.errors.worth, share))
        bias = errors.test(totals, false_alarm, effects.errors, effects.degrees)
        segments.append(Segment(**fields_of(_checked(sample, coverage, bias)), column=column, value=value))
    return segments


def _segment_worth(worth: float, share: float) -> float:
    return min(worth, max(worth * share, LEAST_SEGMENT_WORTH))


def _alarms(overall: CheckedFigures, segments: list[Segment], lost_parts: str) -> list[str]:
    """A sentence for each alarm. Parts are named only where all rows together pass."""
    alarms = []
    if overall.undercovered:
        alarms.append("Coverage is lost.")
    else:
        if lost_parts:
            alarms.append(f"Coverage is lost in {lost_parts}.")
        if weak := [_where(each) for each in segments if each.undercovered]:
            alarms.append(f"Coverage falls short where {listed(weak)}.")
    if overall.biased:
        alarms.append(f"The estimates are biased: {bias_in_words(overall)}.")
    elif biased := [_where(each) for each in segments if each.biased]:
        alarms.append(f"The estimates are biased where {listed(biased)}.")
    return alarms


def _where(segment: Segment) -> str:
    return f"{quote(segment.column)} is {'missing' if segment.value is None else quote(segment.value)}"


def _without_alarm(
    level: float, overall: CheckedFigures, coverage: CoverageTest, notices: Sequence[Notice]
) -> str:
    if any(notice.code == "rows_seen" for notice in notices):
        return "Rows that were trained on cannot show that coverage holds."
    if not coverage.alarm_below:
        return "There are too few rows to tell."
    if looks_short(level, overall):
        return f"Coverage is under {percent(level)}, but no further than chance can explain."
    return "There is no sign of lost coverage."
