"""How the bounds that were really served have done, from the store's running sums."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

import numpy as np
import sqlalchemy as sql
from msgspec import UNSET, to_builtins

from giveortake.errors import Notice, Refusal
from giveortake.models.arrays import Floats
from giveortake.models.bundle.file import Bundle
from giveortake.models.correction.evidence import Records
from giveortake.models.evaluation.alarm import PARTS_ALARM, DesignEffects, Expectation, Sample, conclude
from giveortake.models.evaluation.coverage import ExpectedCoverage
from giveortake.models.evaluation.results import Evaluation, fields_of
from giveortake.models.evaluation.verdict import named_parts
from giveortake.service.contract.answers import AppliedCorrection, ModelLabel
from giveortake.service.contract.store import BundleFigures, Coverage, PartFigures, PeriodFigures
from giveortake.service.live.bundles import held_out_design_effect
from giveortake.service.registry.loaded_model import LoadedModel
from giveortake.service.store import tallies
from giveortake.service.store.database import Shelf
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
# The smallest three quarters of squared normal variables have this mean.
USUAL_STEPS, USUAL_STEPS_MEAN = 0.75, 0.3685
# The median width is that of at most this many pages, spread over the span.
SAMPLED_PAGES = 64


def served_coverage(
    shelf: Shelf,
    loaded: LoadedModel,
    since: float,
    by: Sequence[str],
    period: str | None,
    correction: AppliedCorrection | None,
) -> dict[str, Any]:
    """The keys of a `Coverage`, and of an evaluation if any row has an outcome."""
    figures = ServedFigures(shelf, loaded.bundle, since)
    parts, (period, over_time) = figures.parts(), figures.over_time(period)
    answer = Coverage(
        model=ModelLabel(**loaded.label),
        served=count_served(shelf, since),
        level=figures.level,
        correction=correction,
        period=period,
        over_time=over_time,
        bundles=figures.bundles(),
        clusters=parts if figures.by_cluster else UNSET,
        by_step=UNSET if figures.by_cluster else parts,
    )
    document: dict[str, Any] = to_builtins(answer)
    return document | figures.evaluation(by, parts).to_dict() if figures.rows else document


class ServedFigures:
    """Of the rows that were served at `since` or later and have an outcome, by any bundle of the model."""

    def __init__(self, shelf: Shelf, bundle: Bundle, since: float) -> None:
        self._shelf, self._bundle, self._since = shelf, bundle, since
        # A table's rows are split by cluster, and a forecast's by step.
        self.by_cluster = bundle.kind == "table"
        by_minute, by_part = tallies.read_tallies(shelf, since)
        self._minutes, self._by_minute = by_minute["label"].astype(np.int64), by_minute["sums"]
        self._parts, self._by_part = by_part["label"], by_part["sums"]
        self.sums: Floats = self._by_part.sum(axis=0)
        self.rows = round(self.sums[ROWS])
        self.level = _level(self.sums) if self.rows else bundle.model.level
        self._effects = self._design_effects() if self.rows else DesignEffects()

    def evaluation(self, by: Sequence[str], parts: list[PartFigures]) -> Evaluation:
        notices: list[Notice] = []
        segments = {}
        if by:
            from giveortake.service.live.segments import segment_sums

            for name, sums in segment_sums(self._shelf, self._bundle, self._since, by, notices).items():
                segments[name] = Sample(totals_of(sums), self._effects_of(sums))
        sample = Sample(totals_of(self.sums), self._effects, self._give_or_take())
        word = "cluster" if self.by_cluster else "step"
        lost = named_parts(word, [getattr(each, word) for each in parts if each.lost])
        return conclude(Expectation.of(self._bundle, self.level), sample, segments, notices, lost)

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
        """By step. Or by cluster, for the loaded bundle alone, since another's clusters are different."""
        held_out, numbers = self._bundle.evaluation, self._parts & ((1 << PART_BITS) - 1)
        if self.by_cluster:
            own = self._parts >> PART_BITS == int(self._bundle.id, 16)
            word, entries, numbers, sums = "cluster", held_out["clusters"], numbers[own], self._by_part[own]
            before = {each[word]: each["covered"] / each["rows"] for each in entries if each["rows"]}
        else:
            word, (numbers, sums) = "step", regroup(numbers, self._by_part)
            before = {each[word]: each["coverage"] for each in held_out["by_step"]}
        return [
            PartFigures(
                **self._figures(each), **{word: number}, **self._test(each, before.get(number), len(sums))
            )
            for number, each in zip(numbers.tolist(), sums, strict=True)
        ]

    def _test(self, sums: Floats, held_out: float | None, parts: int) -> dict[str, Any]:
        """The level is for all rows together, so a part answers to its own held-out coverage, if lower."""
        if held_out is None or _level(sums) != self._bundle.model.level:
            return {}
        totals, share = totals_of(sums), sums[ROWS] / self.rows if self.by_cluster else 1.0
        expected = ExpectedCoverage.around(
            min(held_out, self.level), 1 + self._bundle.calibration_worth * share
        )
        test = expected.test(
            totals.covered, totals.rows, PARTS_ALARM / parts, self._effects_of(sums).coverage
        )
        return {"held_out_coverage": held_out, "p_value": test.p_value, "lost": test.failed}

    def _figures(self, sums: Floats) -> dict[str, Any]:
        return fields_of(totals_of(sums).figures(self._effects_of(sums).coverage))

    def _effects_of(self, sums: Floats) -> DesignEffects:
        """A part of the rows is taken to be as dependent as all of them, but worth one row at least."""
        effects, rows = self._effects, float(sums[ROWS])
        return replace(effects, coverage=min(effects.coverage, rows), errors=min(effects.errors, rows))

    def _design_effects(self) -> DesignEffects:
        """As in training's held-out rows, or more if the days differ by more than that explains."""
        least, days = min(held_out_design_effect(self._bundle), self.rows), self._by_period("day")[1]
        if len(days) < FEWEST_DAYS:
            return DesignEffects(least, least)
        totals, missed = totals_of(self.sums), days[:, BELOW] + days[:, ABOVE]
        share = missed.sum() / self.rows
        coverage = _between(missed, days[:, ROWS], share * (1 - share))
        errors = _between(days[:, ERROR], days[:, ROWS], totals.error_spread**2)
        return DesignEffects(max(least, coverage), max(least, errors), len(days) - 1)

    def _by_period(self, period: str) -> tuple[Records, Floats]:
        return regroup(self._minutes - (self._minutes - WEEK_START) % MINUTES[period], self._by_minute)

    def _give_or_take(self) -> float:
        pages = judged_pages(self._shelf, self._since)
        sampled = next(read_pages(self._shelf, pages[:: len(pages) // SAMPLED_PAGES + 1]))
        records = sampled.records.take(sampled.judged(self._since))
        return float(np.median(records["upper"] - records["lower"])) / 2


def count_served(shelf: Shelf, since: float) -> int:
    """With or without an outcome. A key that was served twice counts twice."""
    whole = sql.select(sql.func.sum(SERVED.c.rows)).where(
        SERVED.c.model == shelf.model, SERVED.c.first_at >= since
    )
    straddling = shelf.select(SERVED, "records").where(SERVED.c.first_at < since, SERVED.c.last_at >= since)
    rest = b"".join(
        data for (data,) in (*shelf.rows(straddling), *shelf.rows(shelf.select(PENDING, "records")))
    )
    return int(shelf.rows(whole)[0][0] or 0) + int(np.sum(np.frombuffer(rest, RECORD)["served_at"] >= since))


def _level(sums: Floats) -> float:
    return round(float(sums[PROMISED] / sums[ROWS]), LEVEL_DIGITS)


def _between(sums: Floats, rows: Floats, variance: float) -> float:
    """How many times more these groups' sums vary than those of independent rows would.

    It goes by the smaller steps from one group to the next, so that a real change does not excuse itself.
    """
    if not variance:
        return 1.0
    steps = np.diff(sums / rows) ** 2 / (1 / rows[1:] + 1 / rows[:-1])
    usual = np.sort(steps)[: round(USUAL_STEPS * len(steps))].mean() / USUAL_STEPS_MEAN
    return float(min(usual / variance, rows.mean()))
