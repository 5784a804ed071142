"""Understanding a training table: which rows count, what each column is, and what is left out."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from formats.names import find_column
from formats.problems import Notice, Refusal
from formats.table import Table, quote
from models.arrays import Floats, Ints
from models.schema import Schema, side_by_side
from models.values.labels import read_labels
from models.values.numbers import NumberRule
from training.columns import (
    Fitted,
    LeftOut,
    check_size,
    fit_categories,
    fit_dates,
    fit_numbers,
    force_numbers,
    infer_column,
)
from training.rules import infer_numbers, infer_times, number_rule, with_sizes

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
    group: str | None = None,
    time: str | None = None,
    weight: str | None = None,
    prediction: str | None = None,
) -> Understood:
    if not len(table):
        raise Refusal("no_rows", "The table has no rows to learn from.")
    target = find_column(table, target)
    numeric = [name for name in (find_column(table, name) for name in numeric)]
    single = {"--group": group, "--time": time, "--weight": weight, "--prediction": prediction}
    named = {option: find_column(table, name) for option, name in single.items() if name is not None}
    roles = _roles(table, {"--target": [target], **{option: [name] for option, name in named.items()}})
    ignored = {find_column(table, name) for name in ignore}
    forced = _roles(
        table, {"--categorical": categorical, "--numeric": [n for n in numeric if n not in roles]}
    )
    for name in (ignored | forced.keys()) & {target, named.get("--prediction")}:
        raise Refusal(
            "bad_option",
            f"Column {quote(name)} is the {roles[name]}, so it cannot also be ignored or a category.",
        )

    notices = list(table.notices)
    target_rule, values = _read_target(table, target, target in numeric, notices)
    rows = np.flatnonzero(~np.isnan(values))
    if len(rows) < len(table):
        first = table.place(int(np.isnan(values).argmax()))
        count = f"{len(table) - len(rows):,} of {len(table):,} rows"
        notices.append(
            Notice("rows_dropped", f"Dropped {count} that have no {quote(target)}, first {first}.", target)
        )
        table, values = table.take(rows), values[rows]

    fitted: list[Fitted] = []
    counters: dict[str, Notice] = {}
    times = None
    # Features stand in the order of their names, so that the order of the columns cannot matter.
    for name in sorted(table.columns, key=lambda name: (roles.get(name) != "--prediction", _order(name))):
        role = roles.get(name)
        try:
            if role == "--time":
                rule, times = infer_times(table, name, notices)
                _require(table, name, times, "a time")
                if name not in ignored:
                    counted = with_sizes(NumberRule(), times)
                    fitted.append(
                        fit_dates(name, rule, times, bounded=False)
                        if rule.calendar
                        else fit_numbers(table, name, counted, times, bounded=False)
                    )
            elif role == "--prediction":
                fitted.append(_fit_prediction(table, name, notices))
            elif role or name in ignored:
                continue
            elif forced.get(name) == "--categorical":
                fitted.append(fit_categories(table, name))
            elif name in forced:
                fitted.append(fit_numbers(table, name, *force_numbers(table, name, notices)))
            else:
                fitted.append(infer_column(table, name, notices))
                notices += _copy_notices(fitted[-1], values, target)
        except LeftOut as reason:
            code, why = reason.args
            option = {"row_number": "--numeric", "identifier": "--categorical"}.get(code)
            advice = f" Pass {option} {quote(name)} to use it." if option else ""
            notices.append(Notice(code, f"Left out {quote(name)}: {why}.{advice}", name))
            if code == "row_number":
                counters[name] = notices[-1]
    if not fitted and counters:
        # With nothing else to learn from, a column that counts up is meant as the feature.
        fitted = [fit_numbers(table, name, *infer_numbers(table, name, notices)) for name in counters]
        notices = [notice for notice in notices if notice not in counters.values()]
    if not fitted:
        reasons = " ".join(notice.message for notice in notices[-3:] if notice.message.startswith("Left out"))
        raise Refusal(
            "no_features", f"No column is left to predict {quote(target)} from. {reasons or 'Add one.'}"
        )

    used = {each.column.name for each in fitted} | {target}
    unused = tuple(sorted(name for name in table.columns if name not in used))
    schema = Schema(
        tuple(each.column for each in fitted), target, target_rule, unused, named.get("--prediction")
    )
    features = side_by_side([feature for each in fitted for feature in each.features])
    groups = _read_groups(table, named["--group"]) if group is not None else None
    weights = _read_weights(table, named["--weight"], notices) if weight is not None else None
    return Understood(schema, features, np.array(values), groups, times, weights, rows, notices)


def _order(name: str) -> tuple[str, str]:
    from formats.names import fold

    return fold(name), name


def _roles(table: Table, options: dict[str, Sequence[str]]) -> dict[str, str]:
    """The option that names each column. No column may have two."""
    roles: dict[str, str] = {}
    for option, names in options.items():
        for name in (find_column(table, name) for name in names):
            if roles.setdefault(name, option) != option:
                message = f"Column {quote(name)} is given to both {roles[name]} and {option}. Choose one."
                raise Refusal("bad_option", message, name)
    return roles


def _read_target(table: Table, name: str, forced: bool, notices: list[Notice]) -> tuple[NumberRule, Floats]:
    if forced:
        rule, values = force_numbers(table, name, notices)
    else:
        rule, errors = number_rule(table, name, notices), dict[int, Refusal]()
        values = rule.read(table, name, errors)
        if errors and len(errors) > np.count_nonzero(~np.isnan(values)):
            row = min(errors)
            found = f"The target {quote(name)} holds text, such as {quote(table.cell(name, row))} ({table.place(row)})."
            raise Refusal("text_target", f"{found} Choose a column of numbers.", name, table.number(row))
        if errors:
            raise errors[min(errors)]
    if np.isnan(values).all():
        raise Refusal(
            "no_rows", f"The target {quote(name)} is empty in every row. Give rows where it is known.", name
        )
    check_size(table, name, values)
    return with_sizes(rule, values), values


def _fit_prediction(table: Table, name: str, notices: list[Notice]) -> Fitted:
    rule, values = infer_numbers(table, name, notices)
    _require(table, name, values, "an estimate")
    try:
        return fit_numbers(table, name, rule, values)
    except LeftOut as reason:
        raise Refusal(
            "bad_option", f"Column {quote(name)} cannot be the prediction: {reason.args[1]}.", name
        ) from None


def _read_groups(table: Table, name: str) -> Ints:
    codes, _, _ = read_labels(table, name, missing=frozenset({""}))
    _require(table, name, np.where(codes < 0, np.nan, 0.0), "a group")
    return codes


def _read_weights(table: Table, name: str, notices: list[Notice]) -> Floats:
    _, weights = infer_numbers(table, name, notices)
    _require(table, name, weights, "a weight")
    check_size(table, name, weights)
    if weights.min() < 0 or not weights.any():
        row = int(weights.argmin())
        reason = f"the weight is {weights[row]:g}. Weights cannot be negative, or all zero."
        raise table.refusal("bad_weight", name, row, reason)
    return np.array(weights)


def _require(table: Table, name: str, values: Floats, what: str) -> None:
    if (missing := np.isnan(values)).any():
        reason = f"the cell is empty, but every row needs {what}. Fill it in, or remove the row."
        raise table.refusal("missing_value", name, int(missing.argmax()), reason)


def _copy_notices(fitted: Fitted, target: Floats, target_name: str) -> list[Notice]:
    """A warning if the column is the target again, in any unit or under any transform that keeps the order."""
    step = len(target) // 5000 + 1
    values, target = fitted.features[0][::step], target[::step]
    known = ~np.isnan(values)
    values, target = values[known], target[known]
    if len(values) < 10 or np.ptp(values) == 0 or np.ptp(target) == 0:
        return []
    ranks = [np.searchsorted(np.sort(each), each) for each in (values, target)]
    if abs(np.corrcoef(*ranks)[0, 1]) < COPY_CORRELATION:
        return []
    name = fitted.column.name
    found = f"Column {quote(name)} looks like a copy of the target {quote(target_name)}."
    return [
        Notice("copies_target", f"{found} If it is not known beforehand, pass --ignore {quote(name)}.", name)
    ]
