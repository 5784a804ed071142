"""How the bounds that were really served have done, from the store's running sums."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

import numpy as np
import sqlalchemy as sql
from msgspec import UNSET, structs, to_builtins

from giveortake.errors import Notice, Refusal
from giveortake.models.arrays import Floats, Ints
from giveortake.models.bundle.file import Bundle
from giveortake.models.conformal.dependence import DesignEffects
from giveortake.models.correction.evidence import Records
from giveortake.models.evaluation.alarm import PARTS_ALARM, Expectation, Sample, conclude
from giveortake.models.evaluation.coverage import ExpectedCoverage
from giveortake.models.evaluation.results import Evaluation, fields_of
from giveortake.models.evaluation.verdict import named_parts
from giveortake.service.contract.answers import AppliedCorrection, ModelLabel
from giveortake.service.contract.store import BundleFigures, Coverage, PartFigures, PeriodFigures
from giveortake.service.live.kinds import kind_of
from giveortake.service.registry.loaded_model import LoadedModel
from giveortake.service.store import tallies
from giveortake.service.store.database import Transaction
from giveortake.service.store.records import LEVEL_DIGITS, RECORD, bundle_id
from giveortake.service.store.schema import PENDING, SERVED
from giveortake.service.store.served_rows import judged_pages, read_pages
from giveortake.service.store.tallies import (
    ABOVE,
    BELOW,
    ERROR,
    PART_BITS,
    PROMISED,
    ROWS,
    regroup,
    totals_of,
)

MINUTES = {"minute": 1, "hour": 60, "day": 1440, "week": 10_080}
# 1970 began on a Thursday, and a week begins on a Monday.
WEEK_START = 4 * MINUTES["day"]
# The default period is the shortest that cuts the span into at most this many.
USUAL_PERIODS = 120
MOST_PERIODS = 10_000
# Days show how much their rows have in common once there are this many.
FEWEST_DAYS = 5
# The share of the changes from day to day that count as usual, and their mean square if they are normal.
USUAL_STEPS, USUAL_STEPS_MEAN = 0.75, 0.3685
# The median width is that of at most this many pages, spread over the span.
SAMPLED_PAGES = 64


def served_coverage(
    transaction: Transaction,
    loaded: LoadedModel,
    since: float,
    by: Sequence[str],
    period: str | None,
    correction: AppliedCorrection | None,
) -> dict[str, Any]:
    """The keys of a `Coverage`, and of an evaluation if any row has an outcome."""
    figures = ServedFigures(transaction, loaded.bundle, since)
    parts, (period, over_time) = figures.parts(), figures.over_time(period)
    answer = Coverage(
        model=ModelLabel(**loaded.label),
        served=count_served(transaction, since),
        level=figures.level,
        correction=correction,
        period=period,
        over_time=over_time,
        bundles=figures.bundles(),
        clusters=parts if figures.kind.part == "cluster" else UNSET,
        by_step=parts if figures.kind.part == "step" else UNSET,
    )
    document: dict[str, Any] = to_builtins(answer)
    return document | figures.evaluation(by, parts).to_dict() if figures.rows else document


class ServedFigures:
    """Of the rows that were served at `since` or later and have an outcome, by any bundle of the model."""

    def __init__(self, transaction: Transaction, bundle: Bundle, since: float) -> None:
        self._transaction, self._bundle, self._since, self.kind = transaction, bundle, since, kind_of(bundle)
        by_minute, by_part = tallies.read_tallies(transaction, since)
        self._minutes, self._by_minute = by_minute["label"].astype(np.int64), by_minute["sums"]
        self._parts, self._by_part = by_part["label"], by_part["sums"]
        self.sums: Floats = self._by_part.sum(axis=0)
        self.rows = round(self.sums[ROWS])
        self.level = _level(self.sums) if self.rows else bundle.model.level
        self._effects = self._effects_of(self.sums, self._design_effects()) if self.rows else DesignEffects()

    def evaluation(self, by: Sequence[str], parts: list[PartFigures]) -> Evaluation:
        notices: list[Notice] = []
        segments = {}
        if by:
            from giveortake.service.live.segments import segment_sums

            for name, sums in segment_sums(self._transaction, self.kind, self._since, by, notices).items():
                segments[name] = Sample(totals_of(sums), self._effects_of(sums))
        sample = Sample(totals_of(self.sums), self._effects, self._give_or_take())
        lost = named_parts(self.kind.part, [getattr(each, self.kind.part) for each in parts if each.lost])
        expected = Expectation.of(self._bundle, self.level, self.kind.calibration_worth)
        return conclude(expected, sample, segments, notices, lost)

    def over_time(self, period: str | None) -> tuple[str, list[PeriodFigures]]:
        span = int(np.ptp(self._minutes)) if self.rows else 0
        period = period or next(
            (name for name, size in MINUTES.items() if span < size * USUAL_PERIODS), "week"
        )
        starts, sums = self._by_period(period)
        if len(starts) > MOST_PERIODS:
            found = f"The answer would have {len(starts):,} periods, over the limit of {MOST_PERIODS:,}."
            raise Refusal("answer_too_large", f'{found} Give a longer "period", or a later "since".')
        return period, [
            PeriodFigures(
                **self._figures(own), start=datetime.fromtimestamp(60 * start, UTC), level=_level(own)
            )
            for start, own in zip(starts.tolist(), sums, strict=True)
        ]

    def bundles(self) -> list[BundleFigures]:
        ids, sums = regroup(self._parts >> PART_BITS, self._by_part)
        return [
            BundleFigures(**self._figures(own), id=bundle_id(id))
            for id, own in zip(ids.tolist(), sums, strict=True)
        ]

    def parts(self) -> list[PartFigures]:
        """The level is for all rows together, so a part answers to its own held-out coverage, if lower."""
        (numbers, sums), held_out, parts = self._sums_by_part(), self.kind.held_out_coverage, []
        for number, own in zip(numbers.tolist(), sums, strict=True):
            totals, effects, worth = totals_of(own), self._effects_of(own), self.kind.calibration_worth
            if self.kind.part == "step":  # One step overlaps less than all do, and has scores of its own.
                effects = self._effects_of(own, self.kind.design_effects(np.bincount([number]) * totals.rows))
            else:
                worth *= own[ROWS] / self.rows
            part = PartFigures(**fields_of(totals.figures(effects.coverage)), **{self.kind.part: number})
            if number in held_out and _level(own) == self._bundle.model.level:
                expected = ExpectedCoverage.around(min(held_out[number], _level(own)), 1 + worth)
                test = expected.test(totals.covered, totals.rows, PARTS_ALARM / len(sums), effects.coverage)
                part = structs.replace(
                    part, held_out_coverage=held_out[number], p_value=test.p_value, lost=test.failed
                )
            parts.append(part)
        return parts

    def _sums_by_part(self) -> tuple[Records, Floats]:
        """Clusters are of the loaded bundle alone, since another's are different."""
        numbers = self._parts & ((1 << PART_BITS) - 1)
        if self.kind.part == "step":
            return regroup(numbers, self._by_part)
        own = self._parts >> PART_BITS == int(self._bundle.id, 16)
        return numbers[own], self._by_part[own]

    def _figures(self, sums: Floats) -> dict[str, Any]:
        return fields_of(totals_of(sums).figures(self._effects_of(sums).coverage))

    def _effects_of(self, sums: Floats, effects: DesignEffects | None = None) -> DesignEffects:
        """Some of the rows are by default as dependent as all of them. They are worth one row at least."""
        effects, rows = effects or self._effects, float(sums[ROWS])
        return replace(effects, coverage=min(effects.coverage, rows), errors=min(effects.errors, rows))

    def _design_effects(self) -> DesignEffects:
        """As in training's held-out rows, or more if the days differ by more than that explains."""
        least, days = self.kind.design_effects(self._rows_by_step()), self._by_period("day")[1]
        if len(days) < FEWEST_DAYS:
            return least
        totals, missed = totals_of(self.sums), days[:, BELOW] + days[:, ABOVE]
        share = missed.sum() / self.rows
        coverage = _design_effect_of_days(missed, days[:, ROWS], share * (1 - share))
        errors = _design_effect_of_days(days[:, ERROR], days[:, ROWS], totals.error_spread**2)
        return DesignEffects(
            max(least.coverage, coverage), max(least.errors, errors), min(least.degrees, len(days) - 1)
        )

    def _rows_by_step(self) -> Ints:
        if self.kind.part != "step":
            return np.array([self.rows])
        steps, sums = self._sums_by_part()
        return np.bincount(steps.astype(np.int64), sums[:, ROWS]).astype(np.int64)

    def _by_period(self, period: str) -> tuple[Records, Floats]:
        return regroup(self._minutes - (self._minutes - WEEK_START) % MINUTES[period], self._by_minute)

    def _give_or_take(self) -> float:
        pages = judged_pages(self._transaction, self._since)
        sampled = next(read_pages(self._transaction, pages[:: len(pages) // SAMPLED_PAGES + 1]))
        records = sampled.records.take(sampled.judged(self._since))
        return float(np.median(records["upper"] - records["lower"])) / 2


def count_served(transaction: Transaction, since: float) -> int:
    """With or without an outcome. A key that was served twice counts twice."""
    whole = sql.select(sql.func.sum(SERVED.c.rows)).where(
        SERVED.c.model == transaction.model, SERVED.c.first_at >= since
    )
    straddling = transaction.select(SERVED, "records").where(
        SERVED.c.first_at < since, SERVED.c.last_at >= since
    )
    rest = b"".join(
        data
        for (data,) in (
            *transaction.rows(straddling),
            *transaction.rows(transaction.select(PENDING, "records")),
        )
    )
    return int(transaction.rows(whole)[0][0] or 0) + int(
        np.sum(np.frombuffer(rest, RECORD)["served_at"] >= since)
    )


def _level(sums: Floats) -> float:
    return round(float(sums[PROMISED] / sums[ROWS]), LEVEL_DIGITS)


def _design_effect_of_days(sums: Floats, rows: Floats, variance: float) -> float:
    """How many times more the days' sums vary than those of independent rows would.

    It uses the smaller changes from one day to the next, so that a real break is not taken for noise.
    """
    if not variance:
        return 1.0
    steps = np.diff(sums / rows) ** 2 / (1 / rows[1:] + 1 / rows[:-1])
    usual = np.sort(steps)[: round(USUAL_STEPS * len(steps))].mean() / USUAL_STEPS_MEAN
    return float(min(usual / variance, rows.mean()))
