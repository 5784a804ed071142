"""Calling a database that may be down, full or frozen, without holding up requests for it."""

import threading
from collections.abc import Callable
from concurrent import futures
from contextvars import copy_context
from typing import Any, TypeVar

import gevent
from gevent.threadpool import ThreadPool

from giveortake.errors import Refusal
from giveortake.service.store.database import Database, StoreFailure
from giveortake.service.store.quick import (
    NeedsThread,
    QuickPostgreSQL,
    QuickSQLite,
    Statement,
    Values,
    run_statement,
)
from giveortake.service.telemetry.logs import log
from giveortake.service.telemetry.store_metrics import STORE_ERRORS

Result = TypeVar("Result")

# How long a prediction waits for the store. A long job waits for as long as the store answers the probe.
PATIENCE_SECONDS = 5.0
THREADS = 8
NO_ANSWER = "timeout"


class Guard:
    """Once a call has failed, calls fail at once until `probe` finds the database in order."""

    def __init__(self, database: Database) -> None:
        self.database = database
        self.failure: str | None = None
        self._for_loop, self._for_threads = ThreadPool(THREADS), futures.ThreadPoolExecutor(THREADS)
        self._prober = futures.ThreadPoolExecutor(1)
        self._probing: futures.Future[None] | None = None
        self._is_prepared = False
        self._quick = (
            QuickSQLite(database) if database.is_file else QuickPostgreSQL(database, self._on_thread)
        )

    def statement(self, statement: Statement, values: Values) -> int:
        if not self.failure and _is_on_loop():
            try:
                with gevent.Timeout(PATIENCE_SECONDS, StoreFailure(NO_ANSWER)):
                    return self._quick.run(statement, values)
            except NeedsThread:
                pass
            except StoreFailure as failure:
                self._fail(failure)
                raise

        def on_thread() -> int:
            with self.database.connect() as connection:
                return run_statement(connection, statement, values)

        return self.brief(on_thread)

    def brief(self, job: Callable[[], Result]) -> Result:
        """On the event loop, other requests go on meanwhile."""
        return self._guarded(lambda: self._started(job), is_brief=True)

    def long(self, job: Callable[[], Result]) -> Result:
        """Not for the event loop. The job can still see Flask's request."""
        return self._guarded(lambda: self._for_threads.submit(copy_context().run, job), is_brief=False)

    def upkeep(self, job: Callable[[], None]) -> None:
        """Run a job that nobody waits for, if the database is in order. A failure is only counted."""
        try:
            if not self.failure:
                job()
        except StoreFailure as failure:
            self._fail(failure)

    def probe(self) -> None:
        """Look at the database, and on finding it back, make sure of its tables."""
        if self._probing is None or self._probing.done():
            self._probing = self._prober.submit(self._look)
        try:
            self._probing.result(PATIENCE_SECONDS)
        except TimeoutError:
            self._fail(StoreFailure(NO_ANSWER))
        except StoreFailure as failure:
            self._fail(failure)
        except Refusal as refusal:
            self._fail(StoreFailure(refusal.code))
        else:
            if self.failure:
                log("info", "store_recovered")
            self.failure, self._is_prepared = None, True

    def close(self) -> None:
        self._for_loop.kill()
        self._for_threads.shutdown(wait=False)
        self._prober.shutdown(wait=False)
        self._quick.close()
        self.database.engine.dispose()

    def _look(self) -> None:
        if self._is_prepared:
            self.database.check_version()
        else:
            self.database.prepare()

    def _on_thread(self, job: Callable[[], Result]) -> Result:
        """From the event loop, under the caller's time-out."""
        self._for_loop.apply(_complete, (future := futures.Future[Result](), job))
        return future.result()

    def _started(self, job: Callable[[], Result]) -> futures.Future[Result]:
        if not _is_on_loop():
            future = self._for_threads.submit(job)
            futures.wait([future], PATIENCE_SECONDS)
            return future
        future = futures.Future()
        with gevent.Timeout(PATIENCE_SECONDS, False):
            self._for_loop.apply(_complete, (future, job))
        return future

    def _guarded(self, start: Callable[[], futures.Future[Result]], is_brief: bool) -> Result:
        try:
            if self.failure:
                raise StoreFailure(self.failure)
            future = start()
            while not (is_brief or self.failure or futures.wait([future], 0.1).done):
                pass
            if not future.done():
                future.cancel()
                raise StoreFailure(NO_ANSWER)
            return future.result()
        except StoreFailure as failure:
            self._fail(failure)
            raise

    def _fail(self, failure: StoreFailure) -> None:
        STORE_ERRORS.labels("full" if failure.full else "unavailable").inc()
        if not self.failure:
            log("warning", "store_failed", cause=failure.cause)
        # A full store can still be read, and a small row may still fit.
        if not failure.full or not self._is_prepared:
            self.failure, self._is_prepared = failure.cause, False
            if not self.database.is_file:
                self._quick.close()  # Its idle connections may be dead too.


def _is_on_loop() -> bool:
    return threading.current_thread() is threading.main_thread()


def _complete(future: futures.Future[Any], job: Callable[[], Any]) -> None:
    if future.set_running_or_notify_cancel():
        try:
            future.set_result(job())
        except Exception as error:
            future.set_exception(error)
