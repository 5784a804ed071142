"""Whether a new model is worse than an old one: paired tests on the rows that both answered."""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import stdtr, stdtrit

from giveortake.errors import Notice, Refusal
from giveortake.formats.names import fold
from giveortake.formats.table import Table, quote
from giveortake.models.arrays import Floats, Ints
from giveortake.models.bundle.file import Bundle
from giveortake.models.evaluation.contract import Evaluated
from giveortake.models.evaluation.evaluate import evaluate_rows
from giveortake.models.evaluation.forecast import caught_up
from giveortake.models.evaluation.outcomes import Outcomes
from giveortake.models.evaluation.results import Comparison, Difference
from giveortake.models.evaluation.verdict import percent

# Training twice gives models that differ by a percent or two, which enough rows would find every time.
TOLERANCE, COVERAGE_TOLERANCE = 0.02, 0.01
# The chance of stopping an equal model.
FALSE_ALARM = 0.05
# The interval score gets the most of it, since it also reflects the other two.
SCORE_ALARM, ERROR_ALARM, COVERAGE_ALARM = (FALSE_ALARM * share for share in (0.7, 0.15, 0.15))
# With fewer expected misses than this, a wider interval would look worse only because none happened.
FEWEST_MISSES = 5
# A normal error that misses a 90% interval does so by an eighth of its width, on average. So widening it by
# more than a quarter saves little more of a miss.
USEFUL_WIDENING = 0.25
# The share of the widening that a miss gains from, since some miss by less. With 0.9, equal forecasters of
# different widths are stopped about as often as `SCORE_ALARM` says.
SAVED_SHARE = 0.9


@dataclass(frozen=True)
class _Pairs:
    """Two evaluations of the same data, and the indices of the rows that they share."""

    old: Evaluated
    new: Evaluated
    old_rows: Ints
    new_rows: Ints
    least_error: float = 0.0

    def noise(self, values: Floats) -> tuple[float, float]:
        """The standard error of the mean of one value for each pair, and its degrees of freedom."""
        found = self.old.design_effect(values, self.old_rows), self.new.design_effect(values, self.new_rows)
        effect, degrees = max(each[0] for each in found), min(each[1] for each in found)
        if len(values) * (1 - self.old.result.level) < FEWEST_MISSES - 1e-9:
            degrees = 0
        error = float(values.std()) * math.sqrt(effect / max(len(values) - 1, 1))
        return max(error, self.least_error), degrees

    def chance(self, values: Floats) -> float:
        """Of so high a mean, if the true one is zero."""
        (error, degrees), mean = self.noise(values), float(values.mean())
        if degrees < 1:
            return 1.0
        return float(stdtr(degrees, -mean / error)) if error else float(mean <= 0)

    def reach(self, values: Floats) -> float | None:
        """Half of the 95% range of the mean."""
        error, degrees = self.noise(values)
        return float(stdtrit(degrees, 0.975)) * error if degrees >= 1 else None


def compare(old: Bundle, new: Bundle, table: Table, level: float | None = None) -> Comparison:
    """The level is the old model's, unless it is given."""
    old, new = on_equal_terms(old, new)
    before = evaluate_rows(old, table, level)
    return compare_evaluated(before, evaluate_rows(new, table, before.result.level))


def compare_evaluated(old: Evaluated, new: Evaluated) -> Comparison:
    """Of two models on the same data, at the same level."""
    level = old.result.level
    pairs = _Pairs(old, new, *old.shared_rows(new))
    before, after = pairs.old.outcomes.take(pairs.old_rows), pairs.new.outcomes.take(pairs.new_rows)
    if not len(before.truth) or not np.array_equal(before.truth, after.truth):
        found = "The two models have no rows in common, or read their true values differently"
        raise Refusal("not_comparable", f"{found}. Give rows that come after the training of both.")
    effect = max(old.result.design_effect, new.result.design_effect)
    scored = replace(pairs, least_error=_error_of_a_calm_spell(before, after, level, effect))
    differences = {
        "interval score": _loss(
            scored, before.interval_scores(level), after.interval_scores(level), SCORE_ALARM
        ),
        "RMSE": _loss(pairs, before.errors**2, after.errors**2, ERROR_ALARM, power=0.5),
        "coverage": _coverage(pairs, before.covered.astype(np.float64), after.covered.astype(np.float64)),
    }
    notices = _notices(old.result.warnings, new.result.warnings)
    worse = any(each.worse for each in differences.values())
    return Comparison(
        worse=worse,
        better=not worse and any(each.better for each in differences.values()),
        finding=_finding(differences, notices),
        level=level,
        rows=len(before.truth),
        interval_score=differences["interval score"],
        rmse=differences["RMSE"],
        coverage=differences["coverage"],
        old=before.measure(level, pairs.old.result.design_effect),
        new=after.measure(level, pairs.new.result.design_effect),
        tolerance=TOLERANCE,
        false_alarm_rate=FALSE_ALARM,
        warnings=notices,
    )


def on_equal_terms(old: Bundle, new: Bundle) -> tuple[Bundle, Bundle]:
    """Two forecasters go on from one history, so that the later trained has no lead for that alone."""
    if old.kind != new.kind:
        found = f"The old bundle holds a {old.kind} model, and the new one a {new.kind} model"
        raise Refusal("not_comparable", f"{found}. Give two of one kind.")
    if fold(old.model.target) != fold(new.model.target):
        found = (
            f"The old model estimates {quote(old.model.target)}, and the new one {quote(new.model.target)}"
        )
        raise Refusal("not_comparable", f"{found}. Give two models of one target.")
    return (caught_up(old, new), caught_up(new, old)) if old.kind == "forecast" else (old, new)


def _notices(old: list[Notice], new: list[Notice]) -> list[Notice]:
    """Without those that say nothing of a comparison, such as that only one of the models uses a column."""
    return [
        each
        for each in dict.fromkeys(old + new)
        if not each.code.endswith("_untested")
        and (each.code != "extra_column" or (each in old and each in new))
    ]


def _error_of_a_calm_spell(old: Outcomes, new: Outcomes, level: float, design_effect: float) -> float:
    """The standard error that the difference in interval score has from misses that did not happen.

    A wider interval pays for itself in the rare periods with many misses. Rows from a calm spell show only
    its cost, and show it so steadily that it looks certain.
    """
    (narrow, _), (wide, covered) = sorted(
        (float(np.mean(each.upper - each.lower)), float(each.covered.mean())) for each in (old, new)
    )
    absent_share = max(1 - (1 - covered) / (1 - level), 0)
    saved = SAVED_SHARE * min(wide - narrow, USEFUL_WIDENING * narrow)
    return saved * math.sqrt(absent_share * level / (1 - level) * design_effect / len(old.truth))


def _loss(pairs: _Pairs, old: Floats, new: Floats, false_alarm: float, power: float = 1.0) -> Difference:
    """The figure is the mean of these losses, to this power. Its range is by the delta method."""
    # In units of the largest, so that the square of a loss stays finite.
    unit = float(max(old.max(), new.max())) or 1.0
    old, new, allowed = old / unit, new / unit, (1 + TOLERANCE) ** (1 / power)
    pairs = replace(pairs, least_error=pairs.least_error / unit)
    change = low = high = None
    if old.any():
        ratio = float(new.mean() / old.mean())
        change = ratio**power - 1
        if (reach := pairs.reach(new - ratio * old)) is not None:
            reach /= float(old.mean())
            low, high = max(ratio - reach, 0) ** power - 1, (ratio + reach) ** power - 1
    p_value, p_better = pairs.chance(new - allowed * old), pairs.chance(old - allowed * new)
    figures = float(old.mean() * unit) ** power, float(new.mean() * unit) ** power
    return Difference(*figures, change, low, high, p_value, p_value <= false_alarm, p_better <= false_alarm)


def _coverage(pairs: _Pairs, old: Floats, new: Floats) -> Difference:
    """Covering less counts against a model only if it is also under the level, beyond chance."""
    change, reach = float(np.mean(new - old)), pairs.reach(new - old)
    low, high = (None, None) if reach is None else (change - reach, change + reach)
    p_value, p_better = (
        pairs.chance(old - new - COVERAGE_TOLERANCE),
        pairs.chance(new - old - COVERAGE_TOLERANCE),
    )
    worse = p_value <= COVERAGE_ALARM and pairs.new.result.undercovered
    better = p_better <= COVERAGE_ALARM and pairs.old.result.undercovered
    return Difference(float(old.mean()), float(new.mean()), change, low, high, p_value, worse, better)


def _finding(differences: dict[str, Difference], notices: list[Notice]) -> str:
    if worse := [name for name, each in differences.items() if each.worse]:
        finding = f"The new model is worse, in {' and '.join(worse)}."
    elif better := [name for name, each in differences.items() if each.better]:
        finding = f"The new model is better, in {' and '.join(better)}."
    elif differences["coverage"].change_low is None:
        finding = "There are too few rows to tell."
    else:
        finding = f"These rows do not show that either model is more than {percent(TOLERANCE)} better."
    if any(notice.code == "rows_seen" for notice in notices):
        finding += " A model was trained on some of these rows, so the comparison is not fair."
    return finding
