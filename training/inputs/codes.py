"""Whether whole numbers are codes or amounts, judged by how the target depends on them.

Neighbouring amounts have similar effects on the target. Neighbouring codes, such as postcodes, do not.
"""

from collections.abc import Collection

import numpy as np

from giveortake.errors import Notice
from giveortake.formats.table import Table, quote
from giveortake.models.arrays import Floats
from giveortake.models.inputs.columns import CategoryColumn, NumberColumn
from giveortake.training.inputs.columns import FittedColumn, fit_categories, fit_numbers
from giveortake.training.inputs.kinds import is_named_ordered
from giveortake.training.inputs.number_rules import infer_numbers

MOST_ROWS, MOST_CONTROLS = 20_000, 50
# Fewer values than this cannot show whether neighbours are alike.
FEWEST_VALUES = 8
# In standard errors: how plainly the values must differ in their effects, or neighbours be alike.
EVIDENCE = 4.0
# Many rows prove even slight effects, such as those of rounding. Codes must explain one of these shares:
# of the target's variance, or of what the other columns leave of it.
LEAST_SHARE, LEAST_SHARE_OF_REST = 0.005, 0.1
RANK_VARIANCE = 1 / 12
# Codes that follow a map, as postcodes do, have somewhat similar neighbours.
MOST_CORRELATION, MOST_CORRELATION_OF_LONG_CODES = 0.25, 0.5


def retype_by_target(
    table: Table, fitted: list[FittedColumn], target: Floats, stated: Collection[str], notices: list[Notice]
) -> list[FittedColumn]:
    """The columns, with whole numbers retyped where the data says so. `stated` ones stay as they are."""
    rows = slice(None, None, len(target) // MOST_ROWS + 1)
    by_name = {notice.column: notice for notice in notices if notice.code == "typed_by_name"}
    numbers = [each for each in fitted if isinstance(each.column, NumberColumn)][:MOST_CONTROLS]
    retyped, residuals = [], None
    for each in fitted:
        name, as_numbers = each.column.name, each
        if isinstance(each.column, CategoryColumn) and name in by_name:
            as_numbers = fit_numbers(table, name, *infer_numbers(table, name, []))
        # A day of the month can look like a code, yet its order matters, so such names stay numbers.
        if name not in stated and not is_named_ordered(name) and _may_be_codes(as_numbers, rows):
            residuals = residuals or _Residuals(numbers, target, rows)
            kind = _judge(as_numbers.features[0][rows], residuals.keeping(name))
            if kind == "codes" and as_numbers is each:
                each = fit_categories(table, name)
                found = f"Column {quote(name)}: read its numbers as labels, as near ones have unlike targets."
                advice = f"If they are amounts, pass --numeric {quote(name)}."
                notices.append(Notice("typed_by_target", f"{found} {advice}", name))
            elif kind == "amounts" and as_numbers is not each:
                each = as_numbers
                notices.remove(by_name[name])
        retyped.append(each)
    return retyped


def _may_be_codes(fitted: FittedColumn, rows: slice) -> bool:
    """Codes repeat, and either have one length or are handed out in turn. Years are no codes."""
    column = fitted.column
    if not isinstance(column, NumberColumn) or not column.rule.whole or column.rule.unit or column.low < 0:
        return False
    values = fitted.features[0][rows]
    counts = np.unique(values[~np.isnan(values)], return_counts=True)[1]
    if len(counts) < FEWEST_VALUES or (counts == 1).sum() > counts.sum() / 5:
        return False
    # A spreadsheet drops the leading zero of a long code.
    digits = [len(f"{value:.0f}") for value in (column.low, column.high)]
    one_length = digits[0] == digits[1] or (digits[0] >= 4 and digits[1] == digits[0] + 1)
    in_turn = len(counts) > (column.high - column.low) / 2
    return (one_length or in_turn) and not 1800 <= column.low <= column.high <= 2200


class _Residuals:
    """The target's ranks, less what a line through the numeric columns explains."""

    def __init__(self, numbers: list[FittedColumn], target: Floats, rows: slice) -> None:
        ranks = _ranks(target[rows])
        controls = np.column_stack(
            [np.ones(len(ranks)), *(_standardised(each.features[0][rows]) for each in numbers)]
        )
        # With few rows for each column, the line would fit the noise.
        controls = controls[:, : max(len(ranks) // 10, 1)]
        effects = controls * np.linalg.lstsq(controls, ranks)[0]
        self._rest = ranks - effects.sum(axis=1)
        self._effects = dict(zip((each.column.name for each in numbers), effects.T[1:], strict=False))

    def keeping(self, name: str) -> Floats:
        """With this column's own effect left in."""
        kept: Floats = self._rest + self._effects.get(name, 0.0)
        return kept


def _ranks(values: Floats) -> Floats:
    """From -0.5 to 0.5. Equal values share one rank."""
    _, groups, counts = np.unique(values, return_inverse=True, return_counts=True)
    ranks: Floats = (np.cumsum(counts) - counts / 2)[groups] / len(values) - 0.5
    return ranks


def _standardised(values: Floats) -> Floats:
    """With outliers held at three standard deviations, and 0 for a missing value."""
    known = values[~np.isnan(values)]
    if not len(known) or not np.ptp(known):
        return np.zeros(len(values))
    scores: Floats = np.nan_to_num((values - known.mean()) / known.std())
    return np.clip(scores, -3, 3)


def _judge(values: Floats, residuals: Floats) -> str | None:
    """Returns "codes", "amounts", or None if the data does not say."""
    known = ~np.isnan(values)
    distinct, groups, counts = np.unique(values[known], return_inverse=True, return_counts=True)
    residuals, size = residuals[known] - residuals[known].mean(), len(distinct)
    means = np.bincount(groups, residuals) / counts
    noise = np.sum((residuals - means[groups]) ** 2) / (len(groups) - size)
    # Each value's effect, scaled so that all are equally noisy.
    effects = means * np.sqrt(counts)
    total = float(effects @ effects)
    if total <= noise * (size - 1) * (1 + EVIDENCE * np.sqrt(2 / (size - 1) + 2 / (len(groups) - size))):
        return None
    real_share, error = 1 - noise * (size - 1) / total, 1 / np.sqrt(size)
    correlation = float(effects[1:] @ effects[:-1]) / total
    trend = abs(np.corrcoef(np.arange(size), effects)[0, 1]) if np.ptp(effects) else 0.0
    most = MOST_CORRELATION_OF_LONG_CODES if distinct[-1] >= 1000 else MOST_CORRELATION
    if correlation < real_share * most and correlation + 2 * error < real_share * (most + 0.5):
        explained = real_share * total / len(groups)
        matters = explained > min(LEAST_SHARE * RANK_VARIANCE, LEAST_SHARE_OF_REST * residuals.var())
        return "codes" if matters and trend < min(3 * error, 0.6) else None
    return "amounts" if correlation > max(EVIDENCE * error, 0.8 * real_share) else None
