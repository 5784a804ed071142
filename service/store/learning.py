"""Each bundle's learner and its correction, kept in the store so that all workers and replicas share them."""

from dataclasses import astuple

import msgspec
import numpy as np

from giveortake.models.arrays import Floats
from giveortake.models.correction.correction import Correction
from giveortake.models.correction.evidence import EVIDENCE, NewOutcomes, Records, Sample
from giveortake.models.correction.feedback import Feedback
from giveortake.models.correction.knots import MIDDLE
from giveortake.models.correction.learner import SNAPSHOT, Learner
from giveortake.service.store.database import Transaction
from giveortake.service.store.matching import Judged
from giveortake.service.store.records import bundle_id, levels_of
from giveortake.service.store.schema import CORRECTIONS


class StoredLearner(msgspec.Struct):
    sample: bytes
    weights: bytes
    feedback: tuple[float, float, float]
    snapshots: bytes
    losses: list[float]
    outcomes: int
    delay: float


def learn(transaction: Transaction, judged: Judged, now: float) -> bool:
    """Teach each bundle the outcomes of the rows that it served. Says whether a correction changed."""
    judged, changed = judged.take(np.flatnonzero(judged.changed & (judged.records["spread"] > 0))), False
    for bundle in np.unique(judged.records["bundle"]).tolist():
        own, id = judged.take(np.flatnonzero(judged.records["bundle"] == bundle)), bundle_id(bundle)
        stored = transaction.rows(
            transaction.select(CORRECTIONS, "learner", "correction").where(CORRECTIONS.c.bundle == id)
        )
        learner, before = (_decode(stored[0][0]), stored[0][1]) if stored else (Learner(), b"null")
        revised = own.take(np.flatnonzero(~own.first))
        learner.revise(
            _new_outcomes(revised.records, revised.before), _new_outcomes(revised.records, revised.truths)
        )
        first = own.take(np.flatnonzero(own.first))
        learner.add(_new_outcomes(first.records, first.truths))
        correction = msgspec.json.encode(learner.correction(now))
        transaction.delete(CORRECTIONS, CORRECTIONS.c.bundle == id)
        row = {"bundle": id, "updated_at": now, "correction": correction, "learner": _encode(learner)}
        transaction.insert(CORRECTIONS, [row])
        changed |= correction != before
    return changed


def read_correction(transaction: Transaction, bundle: str) -> Correction | None:
    stored = transaction.rows(
        transaction.select(CORRECTIONS, "correction").where(CORRECTIONS.c.bundle == bundle)
    )
    correction: Correction | None = (
        msgspec.json.decode(stored[0][0], type=Correction | None) if stored else None
    )
    return correction


def _new_outcomes(records: Records, truths: Floats) -> NewOutcomes:
    # Rounded as the knots were, so that an outcome on a knot is exactly on it.
    with np.errstate(over="ignore"):
        distances = (truths - records["estimate"]).astype(np.float32)[:, None] - records["knots"]
    return NewOutcomes.of(
        keys=records["key"],
        steps=records["step"],
        served_at=records["served_at"],
        levels=levels_of(records),
        lower=records["lower"],
        upper=records["upper"],
        truth=truths,
        distances=distances,
        spread=records["spread"].astype(np.float64),
        middle=records["estimate"] + records["knots"][:, MIDDLE],
    )


def _encode(learner: Learner) -> bytes:
    sample = learner.sample
    return msgspec.msgpack.encode(
        StoredLearner(
            sample.rows.tobytes(),
            sample.weights.tobytes(),
            astuple(learner.feedback),
            learner.snapshots.tobytes(),
            learner.losses.tolist(),
            learner.outcomes,
            learner.delay,
        )
    )


def _decode(data: bytes) -> Learner:
    stored = msgspec.msgpack.decode(data, type=StoredLearner)
    return Learner(
        Sample(np.frombuffer(stored.sample, EVIDENCE).copy(), np.frombuffer(stored.weights, "<f8")),
        Feedback(*stored.feedback),
        np.frombuffer(stored.snapshots, SNAPSHOT),
        np.array(stored.losses),
        stored.outcomes,
        stored.delay,
    )
