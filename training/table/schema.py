"""Understanding a training table: which rows count, what each column is, and what is left out."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from giveortake.errors import Notice, Refusal
from giveortake.formats.names import LISTED, find_column, fold, listing
from giveortake.formats.table import Table, quote
from giveortake.models.arrays import Floats, Ints
from giveortake.models.inputs.cells import require
from giveortake.models.inputs.columns import NumberColumn
from giveortake.models.inputs.labels import read_labels
from giveortake.models.inputs.numbers import NumberRule
from giveortake.models.table.schema import Schema, side_by_side
from giveortake.training.inputs.codes import retype_by_target
from giveortake.training.inputs.columns import (
    FittedColumn,
    LeftOut,
    check_size,
    fit_categories,
    fit_dates,
    fit_numbers,
    force_numbers,
)
from giveortake.training.inputs.kinds import advise
from giveortake.training.inputs.number_rules import infer_numbers, number_rule, with_sizes
from giveortake.training.inputs.text import force_text, infer_with_text
from giveortake.training.inputs.time_rules import infer_times

COPY_CORRELATION = 0.9999


@dataclass(frozen=True)
class Understood:
    """The kept rows as arrays. `rows` are their indices in the table, and `times` only give their order."""

    schema: Schema
    features: Floats
    target: Floats
    groups: Ints | None
    times: Floats | None
    weights: Floats | None
    rows: Ints
    notices: list[Notice]


def infer_schema(
    table: Table,
    *,
    target: str,
    ignore: Sequence[str] = (),
    categorical: Sequence[str] = (),
    numeric: Sequence[str] = (),
    text: Sequence[str] = (),
    exposure: str | None = None,
    group: str | None = None,
    time: str | None = None,
    weight: str | None = None,
    prediction: str | None = None,
) -> Understood:
    if not len(table):
        raise Refusal("no_rows", "The table has no rows to learn from.")
    single = {
        "--target": target,
        "--group": group,
        "--time": time,
        "--weight": weight,
        "--prediction": prediction,
        "--exposure": exposure,
    }
    named = {option: find_column(table, name) for option, name in single.items() if name is not None}
    target = named["--target"]
    numeric = [find_column(table, name) for name in numeric]
    roles = _roles(table, {option: [name] for option, name in named.items()})
    overrides = _roles(
        table, {"--ignore": ignore, "--categorical": categorical, "--numeric": numeric, "--text": text}
    )
    for name in (target, named.get("--prediction", target), named.get("--exposure", target)):
        if overrides.get(name, "--numeric") != "--numeric":
            raise _two_options(name, roles[name], overrides[name])

    notices = list(table.notices)
    target_rule, values = _read_target(table, target, target in numeric, notices)
    rows = _usable_rows(table, target, values, notices)
    if len(rows) < len(table):
        table, values = table.take(rows), values[rows]
    for role in "weight", "exposure":
        if f"--{role}" in named:
            name = named[f"--{role}"]
            _, amounts = _read_amounts(table, name, role, notices)
            if len(kept := np.flatnonzero(amounts)) < len(rows):
                found = f"{len(rows) - len(kept):,} rows whose {role} is 0"
                first = table.place(int(amounts.argmin()))
                notices.append(Notice("rows_dropped", f"Dropped {found}, first {first}.", name))
                table, values, rows = table.take(kept), values[kept], rows[kept]
    weights = _read_amounts(table, named["--weight"], "weight", [])[1] if weight is not None else None

    fitted = [_fit_prediction(table, named["--prediction"], notices)] if prediction is not None else []
    times = None
    if time is not None:
        times, timed = _fit_time(table, named["--time"], notices)
        fitted += [] if overrides.get(named["--time"]) == "--ignore" else timed
    # Features stand in the order of their names, so that the order of the columns cannot matter.
    refusals = []
    for name in sorted(table.columns.keys() - roles.keys(), key=lambda name: (fold(name), name)):
        try:
            if each := _fit_feature(table, name, overrides.get(name), values, notices):
                fitted.append(each)
                notices += _copy_notices(each, values, target)
        except Refusal as refusal:
            refusals.append(refusal)
    if refusals:
        raise _together(*refusals)
    fitted = retype_by_target(table, fitted, values, roles.keys() | overrides.keys(), notices)
    fitted = fitted or _last_resort(table, target, notices)
    if exposure is not None:
        fitted.append(_fit_exposure(table, named["--exposure"]))

    used = {each.column.name for each in fitted} | {target}
    unused = tuple(sorted(name for name in table.columns if name not in used))
    schema = Schema(
        tuple(each.column for each in fitted),
        target,
        target_rule,
        unused,
        named.get("--prediction"),
        named.get("--exposure"),
        flags_gaps=True,
    )
    features = side_by_side([feature for each in fitted for feature in each.features])
    groups = _read_groups(table, named["--group"]) if group is not None else None
    return Understood(schema, features, np.array(values), groups, times, weights, rows, notices)


def _together(first: Refusal, *others: Refusal) -> Refusal:
    """Every column that needs mending, a line each, so that one run finds them all."""
    lines = [refusal.message for refusal in (first, *others[:LISTED])]
    if rest := others[LISTED:]:
        lines.append(f"Also refused: {listing([str(refusal.column) for refusal in rest])}.")
    return Refusal(first.code, "\n".join(lines), first.column, first.row)


def _usable_rows(table: Table, target: str, values: Floats, notices: list[Notice]) -> Ints:
    known = ~np.isnan(values)
    rows = np.flatnonzero(known)
    if len(rows) < len(table):
        found = f"{len(table) - len(rows):,} of {len(table):,} rows that have no {quote(target)}"
        notices.append(
            Notice("rows_dropped", f"Dropped {found}, first {table.place(int(known.argmin()))}.", target)
        )
    above, last = values[rows[:-1]], values[rows[-1]]
    if (
        np.count_nonzero(above) >= 10
        and np.isclose(above.sum(), last, 1e-6, 0)
        and last > 2 * above.max() > 0
    ):
        found = f"its {quote(target)} is the sum of all the others, and totals are not data"
        notices.append(Notice("total_row", f"Left out {table.place(rows[-1])}: {found}.", target))
        return rows[:-1]
    return rows


def _fit_feature(
    table: Table, name: str, override: str | None, target: Floats, notices: list[Notice]
) -> FittedColumn | None:
    try:
        if override == "--categorical":
            return fit_categories(table, name)
        if override == "--numeric":
            return fit_numbers(table, name, *force_numbers(table, name, notices))
        if override == "--text":
            return force_text(table, name)
        return None if override else infer_with_text(table, name, target, notices)
    except LeftOut as reason:
        code, why = reason.args
        option = {"row_number": "--numeric", "identifier": "--categorical, --numeric or --text"}.get(code)
        advice = f" To use it, name it with {option}." if option else ""
        notices.append(Notice(code, f"Left out {quote(name)}: {why}.{advice}", name))
        return None


def _fit_time(table: Table, name: str, notices: list[Notice]) -> tuple[Floats, list[FittedColumn]]:
    rule, times = infer_times(table, name, notices)
    if np.ptp(require(table, name, times, "a time")) == 0:
        message = f"Column {quote(name)} has the same time in every row. Leave out --time."
        raise Refusal("bad_option", message, name)
    if rule.calendar:
        return times, [fit_dates(name, rule, times, bounded=False)]
    return times, [fit_numbers(table, name, with_sizes(NumberRule(), times), times, bounded=False)]


def _last_resort(table: Table, target: str, notices: list[Notice]) -> list[FittedColumn]:
    """With nothing else to learn from, a column that counts up is meant as the feature."""
    counters = [notice.column for notice in notices if notice.code == "row_number" and notice.column]
    if not counters:
        reasons = " ".join(notice.message for notice in notices[-2:] if notice.message.startswith("Left out"))
        raise Refusal(
            "no_features", f"No column is left to predict {quote(target)} from. {reasons or 'Add one.'}"
        )
    notices[:] = [notice for notice in notices if notice.code != "row_number"]
    return [fit_numbers(table, name, *infer_numbers(table, name, notices)) for name in counters]


def _two_options(name: str, first: str, second: str) -> Refusal:
    return Refusal(
        "bad_option", f"Column {quote(name)} is given to both {first} and {second}. Choose one.", name
    )


def _roles(table: Table, options: dict[str, Sequence[str]]) -> dict[str, str]:
    """The option that names each column. No column may have two."""
    roles: dict[str, str] = {}
    for option, names in options.items():
        for name in (find_column(table, name) for name in names):
            if roles.setdefault(name, option) != option:
                raise _two_options(name, roles[name], option)
    return roles


def _read_target(table: Table, name: str, forced: bool, notices: list[Notice]) -> tuple[NumberRule, Floats]:
    if forced:
        rule, values = force_numbers(table, name, notices)
    else:
        errors: dict[int, Refusal] = {}
        rule, values = number_rule(table, name, notices, errors)
        if rule.yes_no and not errors:
            notices.append(
                Notice("yes_no_target", f"Read the target {quote(name)} as 1 for yes and 0 for no.", name)
            )
        if errors and len(errors) > np.count_nonzero(~np.isnan(values)):
            row = min(errors)
            found = f"The target {quote(name)} holds text, such as {quote(table.cell(name, row))}"
            message = f"{found} on {table.place(row)}. Choose a column of numbers."
            raise Refusal("text_target", message, name, table.number(row))
        if errors:
            refusal = errors[min(errors)]
            advice = f"Or pass --numeric {quote(name)} to drop such rows."
            raise advise(refusal, advice) if refusal.code == "not_a_number" else refusal
    if np.isnan(values).all():
        raise Refusal(
            "no_rows", f"The target {quote(name)} is empty in every row. Give rows where it is known.", name
        )
    check_size(table, name, values)
    return with_sizes(rule, values), values


def _fit_prediction(table: Table, name: str, notices: list[Notice]) -> FittedColumn:
    rule, values = infer_numbers(table, name, notices)
    require(table, name, values, "an estimate")
    try:
        return fit_numbers(table, name, rule, values)
    except LeftOut as reason:
        raise Refusal(
            "bad_option", f"Column {quote(name)} cannot be the prediction: {reason.args[1]}.", name
        ) from None


def _read_groups(table: Table, name: str) -> Ints:
    codes, _, _ = read_labels(table, name, missing=frozenset({""}))
    require(table, name, np.where(codes < 0, np.nan, 0.0), "a group")
    return codes


def _read_amounts(table: Table, name: str, role: str, notices: list[Notice]) -> tuple[NumberRule, Floats]:
    """Weights or exposures."""
    rule, amounts = infer_numbers(table, name, notices)
    require(table, name, amounts, "a weight" if role == "weight" else "an exposure")
    check_size(table, name, amounts)
    if amounts.min() < 0 or not amounts.any():
        row = int(amounts.argmin())
        reason = f"the {role} is {amounts[row]:g}. {role.capitalize()}s cannot be negative, or all zero."
        raise table.refusal(f"bad_{role}", name, row, reason)
    return rule, np.array(amounts)


def _fit_exposure(table: Table, name: str) -> FittedColumn:
    """Unlike a feature, it may be the same in every row."""
    rule, values = _read_amounts(table, name, "exposure", [])
    typical = float(np.quantile(values, 0.5, method="higher"))
    return FittedColumn(
        NumberColumn(name, rule, float(values.min()), float(values.max()), typical, False), [values]
    )


def _copy_notices(fitted: FittedColumn, target: Floats, target_name: str) -> list[Notice]:
    """A warning if the column is the target again, in any unit or on any scale that keeps the order."""
    step = len(target) // 2000 + 1
    values, target = fitted.features[0][::step], target[::step]
    known = ~np.isnan(values)
    values, target = values[known], target[known]
    if len(values) < 10 or np.ptp(values) == 0 or np.ptp(target) == 0:
        return []
    ranks = np.array([np.searchsorted(np.sort(each), each) for each in (values, target)], np.float64)
    if abs(np.min(np.corrcoef(ranks))) < COPY_CORRELATION:
        return []
    name = fitted.column.name
    found = f"Column {quote(name)} looks like a copy of the target {quote(target_name)}."
    return [
        Notice("copies_target", f"{found} If it is not known beforehand, pass --ignore {quote(name)}.", name)
    ]
