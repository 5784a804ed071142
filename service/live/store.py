"""One worker's view of the store: each model's correction and history, and the upkeep."""

import math
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial

from prometheus_client.core import Metric

from giveortake.errors import Notice, Refusal
from giveortake.models.bundle.file import Bundle
from giveortake.models.contract import Model
from giveortake.models.correction.answers import Limits
from giveortake.models.correction.correction import Correction
from giveortake.models.correction.serving import can_correct, limits_of
from giveortake.models.forecast.model import Forecaster
from giveortake.service.contract.answers import AppliedCorrection
from giveortake.service.http.options import Options
from giveortake.service.http.spool import SpoolSpace
from giveortake.service.live.answering import LiveAnswers
from giveortake.service.live.guard import Guard
from giveortake.service.live.kernels import load_kernels
from giveortake.service.live.kinds import Kind, kind_of
from giveortake.service.registry.loaded_model import LoadedModel
from giveortake.service.settings import StoreSettings
from giveortake.service.store import expiry
from giveortake.service.store.database import READ_REVISION, Database, StoreFailure
from giveortake.service.store.learning import read_correction
from giveortake.service.store.schema import ACTUALS
from giveortake.service.store.served_rows import file_pending
from giveortake.service.store.tallies import EVER
from giveortake.service.telemetry.logs import log, trace
from giveortake.service.telemetry.store_metrics import correction_gauges, start_at_zero

# A worker trusts what it read for this long, and outcomes are acknowledged this long after they changed it.
# So every answer that follows the acknowledgement has them, on any replica, whatever its clock says.
LEASE_SECONDS = 0.02
PROBE_SECONDS, FILE_SECONDS, EXPIRE_SECONDS = 1.0, 5.0, 600.0
DAY = 86_400
UNUSABLE_FILE = ("SQLITE_NOTADB", "SQLITE_CANTOPEN", "SQLITE_READONLY")


@dataclass(slots=True)
class ModelState:
    """A bundle, with the correction and the history that the stored outcomes give it."""

    bundle: Bundle
    kind: Kind
    model: Model  # a forecaster goes on from the stored values
    adapts: bool
    limits: Limits
    columns: tuple[str, ...]  # that are recorded
    correction: Correction | None = None
    history_notices: tuple[Notice, ...] = ()
    revision: int = -1
    read_at: float = -LEASE_SECONDS

    @property
    def applied(self) -> AppliedCorrection | None:
        """The correction as an answer states it."""
        if (own := self.correction) is None:
            return None
        return AppliedCorrection(round(own.shift, 3) + 0.0, round(own.stretch, 3), own.outcomes)


class LiveStore:
    lease_seconds = LEASE_SECONDS

    def __init__(self, settings: StoreSettings, models: Callable[[], Mapping[str, LoadedModel]]) -> None:
        self.settings, self._models = settings, models
        self.database = Database(settings.address)
        self.guard = Guard(self.database)
        # The models with small requests that this worker has added since it last filed them.
        self.unfiled: set[str] = set()
        self._states: dict[str, ModelState] = {}
        self._history_locks = defaultdict[str, threading.Lock](threading.Lock)
        self._closing = threading.Event()

    def start(self) -> None:
        """A file that cannot be a store is refused. A database server that is down may come later."""
        try:
            self.database.prepare()
        except StoreFailure as failure:
            if failure.cause.startswith(UNUSABLE_FILE):
                found = f"SQLite cannot use {self.settings.address} ({failure.cause})"
                message = f"{found}. Give a store or a new file, in a folder that can be written."
                raise Refusal("bad_store", message) from None
        start_at_zero(list(self._models()))
        self.guard.probe()
        for loaded in self._models().values():
            load_kernels(loaded.bundle)
        self._threads = [
            self._repeat(self.guard.probe, PROBE_SECONDS),
            self._repeat(partial(self.guard.upkeep, self._catch_up), FILE_SECONDS),
            self._repeat(partial(self.guard.upkeep, self.expire), self._expiry_seconds, FILE_SECONDS),
        ]

    def close(self) -> None:
        self._closing.set()
        for thread in self._threads:
            thread.join()
        self.guard.close()

    @property
    def cutoff(self) -> float:
        """Rows that were served before this count as deleted."""
        return max(time.time() - self.settings.keep_days * DAY, EVER)

    def known_state(self, loaded: LoadedModel) -> ModelState:
        """As it was last read."""
        state, bundle = self._states.get(loaded.name), loaded.bundle
        if state is None or state.bundle is not bundle:
            adapts, kind = self.settings.adapt and can_correct(bundle.model), kind_of(bundle)
            state = ModelState(bundle, kind, bundle.model, adapts, limits_of(bundle), tuple(kind.columns))
            self._states[loaded.name] = state
        return state

    def state(self, loaded: LoadedModel) -> ModelState:
        """With every outcome that has been acknowledged. Raises `StoreFailure`."""
        if not self.known_state(loaded).kind.has_history:
            return self._state(loaded)
        with self._history_locks[loaded.name]:  # so that a long history is in memory only once
            return self._state(loaded)

    def _state(self, loaded: LoadedModel) -> ModelState:
        known, now = self.known_state(loaded), time.monotonic()
        if now < known.read_at + LEASE_SECONDS or not (known.adapts or known.kind.has_history):
            return known
        if self.guard.statement(READ_REVISION, {"model": loaded.name}) == known.revision:
            known.read_at = max(known.read_at, now)
            return known
        revision, correction, parts = self.guard.brief(partial(self._read_changes, loaded.name, known))
        fresh = replace(known, revision=revision, correction=correction, read_at=now, history_notices=())
        if parts:
            _take_history(fresh, parts)
        if (latest := self._states[loaded.name]).bundle is known.bundle and latest.read_at <= now:
            self._states[loaded.name] = fresh
        return fresh

    def latest_state(self, loaded: LoadedModel) -> ModelState:
        """If the store fails, as it was last read."""
        try:
            return self.state(loaded)
        except StoreFailure:
            return self.known_state(loaded)

    def forecaster(self, loaded: LoadedModel) -> Forecaster:
        """The model with the stored values in its history."""
        return replace(loaded.bundle, model=self.latest_state(loaded).model).model_as(Forecaster)

    def gauges(self) -> list[Metric]:
        """Metrics are read on the event loop and must not wait, so these may be seconds old."""
        known = {name: self._states.get(name) for name in self._models()}
        return correction_gauges(
            {(name, each.bundle.id): each.correction for name, each in known.items() if each}
        )

    def answering(self, loaded: LoadedModel, options: Options, space: SpoolSpace) -> LiveAnswers:
        return LiveAnswers(self, loaded, options, space)

    def expire(self) -> None:
        cutoff = self.cutoff
        for name in expiry.stored_models(self.database):
            more, loaded = True, self._models().get(name)
            while more and not self._closing.is_set():
                with self.database.writing(name) as transaction:
                    more = expiry.delete_some(transaction, cutoff)
                self.database.let_others_write()
            with self.database.writing(name) as transaction:
                expiry.delete_learners(transaction, cutoff, loaded.bundle.id if loaded else None)
                if transaction.rows(transaction.select(ACTUALS, "revision").limit(1)):
                    from giveortake.service.store import actuals

                    actuals.delete_old(transaction, loaded.bundle if loaded else None, cutoff)

    def _read_changes(self, name: str, known: ModelState) -> tuple[int, Correction | None, list[bytes]]:
        with self.database.reading(name) as transaction:
            correction = read_correction(transaction, known.bundle.id) if known.adapts else None
            parts = transaction.select(ACTUALS, "arrow").order_by("revision")
            stored = transaction.rows(parts) if known.kind.has_history else ()
            return transaction.counter("revision"), correction, [arrow for (arrow,) in stored]

    def _catch_up(self) -> None:
        """Read what other workers have learned, and move this one's small requests into pages."""
        for loaded in self._models().values():
            self.state(loaded)
        for name in list(self.unfiled):
            self.unfiled.discard(name)
            with self.database.writing(name) as transaction:
                file_pending(transaction)

    @property
    def _expiry_seconds(self) -> float:
        return max(min(EXPIRE_SECONDS, self.settings.keep_days * DAY / 10), PROBE_SECONDS)

    def _repeat(self, job: Callable[[], None], seconds: float, first: float = math.inf) -> threading.Thread:
        def run() -> None:
            wait = min(first, seconds)
            while not self._closing.wait(wait):
                wait = seconds
                try:
                    job()
                except Exception as error:
                    log("error", "store_upkeep_failed", **trace(error))

        thread = threading.Thread(target=run, daemon=True)
        thread.start()
        return thread


def _take_history(state: ModelState, parts: list[bytes]) -> None:
    from giveortake.service.store import actuals  # A worker that is sent only JSON rows never loads polars.

    try:
        model, far = actuals.with_stored_values(state.bundle, actuals.merge(parts))
        notices = actuals.far_notices(model, far.rows.filter(far.is_latest))
    except Refusal as refusal:
        model = state.bundle.model_as(Forecaster)
        message = f"The stored outcomes do not fit this bundle, and were not used. {refusal.message}"
        notices = [Notice("outcomes_unused", message)]
    state.model, state.history_notices = model, tuple(notices)
