"""A forecaster's true values, which its forecasts go on from.

They are kept as Arrow tables, one for each request that changed any. A later cell replaces an earlier one,
and an empty cell replaces nothing.
"""

import io

import numpy as np
import polars as pl

from giveortake.errors import Notice
from giveortake.formats.table import Table
from giveortake.models.arrays import Flags, Floats
from giveortake.models.bundle.file import Bundle
from giveortake.models.forecast.actuals import in_history, other_inputs
from giveortake.models.forecast.far_values import FarValues, with_plausible_history
from giveortake.models.forecast.model import Forecaster
from giveortake.models.forecast.series.drivers import read_stockouts
from giveortake.models.forecast.series.history import NEVER
from giveortake.models.sizing import JobSize, announce
from giveortake.service.settings import MEGABYTE
from giveortake.service.store.database import Transaction
from giveortake.service.store.keys import Hashes, hash_labels
from giveortake.service.store.schema import ACTUALS

# Columns beside the user's: the hash of series and time, when the row came, and the bundle that took it.
HASH, RECEIVED_AT, BUNDLE = "\0hash", "\0received_at", "\0bundle"
# Under --gaps zero, it marks an empty value that was sent once its time had come. The others are plans.
UNKNOWN = "\0unknown"
# Past this many tables, they are written again as one.
MOST_PARTS = 16
# Every worker reads them all whenever they change. These keep it under 1 GB.
MOST_ROWS, MOST_MB = 1_000_000, 96


def read_parts(transaction: Transaction) -> list[bytes]:
    return [arrow for (arrow,) in transaction.rows(transaction.select(ACTUALS, "arrow").order_by("revision"))]


def merge(parts: list[bytes], *more: pl.DataFrame) -> pl.DataFrame:
    frames = [frame for frame in (*map(pl.read_ipc, parts), *more) if frame.height]
    if len(frames) <= 1:
        return frames[0] if frames else pl.DataFrame(schema={HASH: pl.UInt64, RECEIVED_AT: pl.Float64})
    rows = pl.concat(frames, how="diagonal_relaxed")
    if not (again := rows[HASH].is_duplicated()).any():
        return rows
    latest = rows.filter(again).group_by(HASH, maintain_order=True).agg(pl.all().last(ignore_nulls=True))
    return pl.concat([rows.filter(~again), latest.select(rows.columns)])


def label_hashes(model: Forecaster, frame: pl.DataFrame) -> Hashes:
    if not frame.height:
        return np.zeros(0, np.uint64)
    return hash_labels([frame[name] for name in (*model.schema.series, model.schema.time)])


def stamped(values: pl.DataFrame, bundle: Bundle, now: float) -> pl.DataFrame:
    """One request's values, with the store's own columns."""
    model = bundle.model_as(Forecaster)
    if _has_empty_cells_among_zeros(model, values):
        is_unknown = pl.col(model.target).is_null() & pl.Series(_have_passed(model, values))
        values = values.with_columns(pl.when(is_unknown).then(True).alias(UNKNOWN))
    hashes = pl.Series(HASH, label_hashes(model, values))
    return values.with_columns(hashes, pl.lit(now).alias(RECEIVED_AT), pl.lit(bundle.id).alias(BUNDLE))


def with_passed_plans(model: Forecaster, rows: pl.DataFrame) -> pl.DataFrame:
    """Under --gaps zero, a time that has passed with only its plan is zero, as it would be with no row."""
    if not _has_empty_cells_among_zeros(model, rows):
        return rows
    passed = pl.Series(_have_passed(model, rows) & ~in_history(model, as_table(model, rows)))
    is_zero = passed & pl.col(UNKNOWN).is_null() if UNKNOWN in rows.columns else passed
    return rows.with_columns(pl.col(model.target).fill_null(pl.when(is_zero).then(0.0)))


def hiding_demand(model: Forecaster, rows: pl.DataFrame) -> Hashes:
    """The rows that are marked as stock-outs or as unknown. No forecast is judged against them."""
    hidden = np.zeros(rows.height, np.bool_)
    if (name := model.schema.stockout) in rows.columns:
        hidden |= read_stockouts(Table({name: rows[name]}), name)[:, 0] > 0
    if UNKNOWN in rows.columns:
        hidden |= (rows[UNKNOWN].is_not_null() & rows[model.target].is_null()).to_numpy()
    hashes: Hashes = rows[HASH].to_numpy()[hidden]
    return hashes


def _has_empty_cells_among_zeros(model: Forecaster, rows: pl.DataFrame) -> bool:
    return (
        model.schema.gaps == "zero"
        and model.shares_present
        and rows.height > 0
        and rows[model.target].has_nulls()
    )


def _have_passed(model: Forecaster, rows: pl.DataFrame) -> Flags:
    """Whether any of the rows has a value at this row's time or later."""
    read = model.schema.read(as_table(model, rows), model.past.phase_of, [])
    passed: Flags = read.ticks <= read.ticks[~np.isnan(read.values)].max(initial=-NEVER)
    return passed


def values_of(rows: pl.DataFrame, target: str) -> tuple[Hashes, Floats]:
    """The hashes that have a value, in rising order, and those values."""
    if target not in rows.columns:
        return np.zeros(0, np.uint64), np.zeros(0)
    known = rows.select(HASH, target).drop_nulls().sort(HASH)
    return known[HASH].to_numpy(), known[target].cast(pl.Float64).to_numpy()


def changed_rows(stored: pl.DataFrame, fresh: pl.DataFrame) -> pl.DataFrame:
    """The fresh rows that the store does not have just as they are."""
    compared = [name for name in fresh.columns if name != RECEIVED_AT]
    if any(stored.schema.get(name) != fresh.schema[name] for name in compared):
        return fresh
    return fresh.join(stored, on=compared, how="anti", nulls_equal=True, maintain_order="left")


def add(transaction: Transaction, parts: list[bytes], fresh: pl.DataFrame) -> None:
    if len(parts) < MOST_PARTS:
        _insert(transaction, fresh)
    else:
        replace_all(transaction, merge(parts, fresh))


def replace_all(transaction: Transaction, rows: pl.DataFrame) -> None:
    transaction.delete(ACTUALS)
    _insert(transaction, rows)


def _insert(transaction: Transaction, rows: pl.DataFrame) -> None:
    file = io.BytesIO()
    rows.write_ipc(file, compression="lz4", compat_level=pl.CompatLevel.oldest())
    transaction.insert(ACTUALS, [{"revision": transaction.advance("revision"), "arrow": file.getvalue()}])


def own_rows(model: Forecaster, rows: pl.DataFrame) -> pl.DataFrame:
    """Without those that another model of the same name left, whose columns or series were different."""
    labels = [*model.schema.series, model.schema.time]
    if not {*labels, model.target} <= set(rows.columns):
        return rows.clear()
    rows = rows.drop_nulls(labels)
    return rows.filter(label_hashes(model, rows) == rows[HASH].to_numpy())


def as_table(model: Forecaster, rows: pl.DataFrame) -> Table:
    schema = model.schema
    names = (*schema.series, schema.time, schema.target, *other_inputs(model))
    return Table({name: rows[name] for name in names if name in rows.columns}, decimal=".")


def superseded(bundle: Bundle, rows: pl.DataFrame) -> pl.Series:
    """The rows that came before this bundle, and that its own history reaches past. Its values win."""
    model = bundle.model_as(Forecaster)
    return pl.Series(in_history(model, as_table(model, rows)) & np.asarray(rows[BUNDLE] != bundle.id))


def with_stored_values(bundle: Bundle, rows: pl.DataFrame) -> tuple[Forecaster, FarValues]:
    """The bundle's forecaster with these rows laid over its history, and the values that it set aside."""
    model = bundle.model_as(Forecaster)
    announce(JobSize(f"{rows.height:,} stored values", rows.height * rows.width))
    if (rows := own_rows(model, rows)).height:
        rows = with_passed_plans(model, rows.filter(~superseded(bundle, rows)))
    if not rows.height:
        return model, FarValues(rows, np.zeros(0, np.bool_))
    return with_plausible_history(model, as_table(model, rows))


def far_notices(model: Forecaster, rows: pl.DataFrame) -> list[Notice]:
    if not rows.height:
        return []
    schema, more = model.schema, f" So are {rows.height - 1:,} more." if rows.height > 1 else ""
    *key, when, value = rows.select(*schema.series, schema.time, schema.target).row(0)
    found = f"{value:g} for {schema.name(tuple(key))} at {when} is very far from its forecast.{more}"
    effect = "Forecasts leave such a value out, unless the next one bears it out."
    return [Notice("far_value", f"{found} {effect} If it is a mistake, send the right one.", schema.target)]


def have_room(stored: pl.DataFrame, fresh: pl.DataFrame) -> bool:
    """Whether the two, once merged, are within the limits."""
    new = np.count_nonzero(~np.isin(fresh[HASH].to_numpy(), stored[HASH].to_numpy(), assume_unique=True))
    size = stored.estimated_size() + fresh.estimated_size() * new / fresh.height
    return bool(stored.height + new <= MOST_ROWS and size <= MOST_MB * MEGABYTE)


def delete_old(transaction: Transaction, bundle: Bundle | None, cutoff: float) -> None:
    """Delete the values that came before the cutoff, but for those that the loaded bundle goes on from.

    With no bundle loaded under the name, it cannot be told which are needed. They go once all are old.
    """
    rows = merge(read_parts(transaction))
    old = rows.filter(pl.col(RECEIVED_AT) < cutoff)
    if bundle is None or not isinstance(bundle.model, Forecaster):
        old = old if old.height == rows.height else old.clear()
    elif (own := own_rows(bundle.model, old)).height:
        old = old.join(own.filter(~superseded(bundle, own)), on=HASH, how="anti")
    if old.height:
        replace_all(transaction, rows.join(old, on=HASH, how="anti", maintain_order="left"))
