"""A table model whose scores are a mixture of its own and those of fresh rows."""

from dataclasses import dataclass, replace

import numpy as np

from giveortake.models.arrays import Floats, Ints
from giveortake.models.conformal.batches import Batch, Sketch
from giveortake.models.conformal.ranks import rows_needed
from giveortake.models.conformal.segments import UNSEEN, rows_by_code
from giveortake.models.table.intervals import Adaptive
from giveortake.models.table.intervals.contract import IntervalMethod
from giveortake.models.table.intervals.local import LocalCalibration, part_codes
from giveortake.models.table.model import TableModel
from giveortake.training.recalibration.fresh_rows import FreshRows
from giveortake.training.recalibration.weighing import ChangeTest, Weighed
from giveortake.training.table.intervals.local import MOST_PARTS, Scores, weigh_parts


@dataclass(frozen=True)
class Mixed:
    model: TableModel
    worth: float  # of all its scores, in independent rows
    weight: float  # of the fresh rows
    moved: float  # the share of the weight that went from earlier rows to later ones
    changed: bool


class Mixer:
    """The worths are those of the model's scores and of the fresh rows, in independent rows."""

    def __init__(self, model: TableModel, old_worth: float, fresh: FreshRows, worth: float) -> None:
        self._model, self._fresh, self._worth = model, fresh, worth
        self._test = ChangeTest((Adaptive.name,), model.level)
        self._earlier = model.batches or (_own_batch(model, old_worth),)
        self._old_weights = self._test.weigh(self._earlier).weights
        self._scores = {
            each.name: self._moved(each, 0.0).score(fresh.rows, fresh.profiles[each.name], fresh.truth)
            for each in model.intervals
        }

    def mix(self, own_clusters: list[int]) -> Mixed:
        """The rows of `own_clusters` get scores of their own, and have no say in those of the rest."""
        model = self._model
        weighed = self._test.weigh([*self._earlier, self._new_batch(own_clusters)])
        moved = 1 - float(np.minimum(weighed.weights[:-1], self._old_weights).sum())

        def mixed(old: IntervalMethod) -> IntervalMethod:
            scores = weighed.scores(old.name, rows_needed(model.level))
            return replace(self._moved(old, moved), scores=old.scores if scores is None else scores)

        intervals = tuple(map(mixed, model.intervals))
        local = self._local(weighed, {each.name: each.scores for each in intervals})
        model = replace(
            model, intervals=intervals, local=local, batches=self._test.shortened(weighed.batches)
        )
        return Mixed(model, weighed.worth, float(weighed.weights[-1]), moved, weighed.changed)

    def _moved(self, method: IntervalMethod, share: float) -> IntervalMethod:
        return method.towards(self._fresh.rows, self._fresh.profiles[method.name], self._fresh.truth, share)

    def _new_batch(self, own_clusters: list[int]) -> Batch:
        codes = part_codes(self._fresh.segments, self._fresh.rows.cluster, own_clusters)
        largest = sorted(rows_by_code(codes), key=lambda rows: (codes[rows[0]] > UNSEEN, -len(rows)))
        parts = {
            int(codes[rows[0]]): self._batch(rows)
            for rows in largest[: MOST_PARTS + 1]
            if codes[rows[0]] != UNSEEN
        }
        shared = np.flatnonzero(codes >= UNSEEN)
        return (
            replace(self._batch(shared), parts=parts)
            if len(shared)
            else Batch(self._worth / len(codes), {}, parts)
        )

    def _batch(self, rows: Ints) -> Batch:
        worth = _part_worth(len(rows), len(self._fresh.truth), self._worth)
        sketches = {name: Sketch.of(scores[rows]) for name, scores in self._scores.items()}
        return Batch(worth, sketches, brief=self._fresh.brief)

    def _local(self, weighed: Weighed, pooled: Scores) -> LocalCalibration | None:
        own: dict[int, dict[str, Floats]] = {
            part: {name: scores for name in pooled if (scores := each.scores(name)) is not None}
            for part, each in self._test.weigh_parts(weighed).items()
        }
        rule = self._model.local.rule if self._model.local else None
        return LocalCalibration(rule, weigh_parts(own, pooled, self._model.level)) if rule or own else None


def _own_batch(model: TableModel, worth: float) -> Batch:
    parts = {
        part: Batch(
            _part_worth(own.rows, model.calibration_rows, worth),
            {name: Sketch.of(scores) for name, scores in own.scores.items()},
        )
        for part, own in (model.local.parts if model.local else {}).items()
    }
    return Batch(worth, {method.name: Sketch.of(method.scores) for method in model.intervals}, parts)


def _part_worth(rows: int, all_rows: int, all_worth: float) -> float:
    """A part has fewer rows of each day or group, so they are less alike."""
    return rows / (1 + (all_rows / all_worth - 1) * rows / all_rows)
