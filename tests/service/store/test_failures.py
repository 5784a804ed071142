"""Real servers that are killed, and databases that are down, frozen or full."""

import os
import select
import signal
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import polars as pl
import pytest
import requests
import sqlalchemy as sql

from giveortake.service.live import guard
from giveortake.service.telemetry.store_metrics import UNRECORDED
from tests.service.conftest import running
from tests.service.small_disk import fill, with_small_disk


def body(rows):
    return {"id": "order", "columns": rows.to_dict(as_series=False)}


def test_what_was_acknowledged_survives_sigkill_and_counts_once(serve, models, address, orders):
    """Two servers share the store. One is killed under load, and the other takes everything again."""
    victim, survivor = (serve(models / "sales.joblib", "--store", address) for _ in range(2))
    rows, answered, acknowledged = orders(20_000, shift=4), [], []

    def work(parts):
        with suppress(requests.RequestException):
            for part in parts:
                assert victim.post("/predict", json=body(part.drop("sales"))).json()["warnings"] == []
                answered.append(part)
                if len(answered) % 2:
                    # Both servers at once, so that the same outcomes race.
                    racer = pool.submit(survivor.post, "/models/sales/outcomes", json=body(part))
                    first = victim.post("/models/sales/outcomes", json=body(part)).json()
                    assert first["matched"] + racer.result().json()["matched"] == part.height
                    acknowledged.append(part)

    with ThreadPoolExecutor(6) as pool:
        clients = [
            pool.submit(work, share.iter_slices(size))
            for share, size in zip(rows.iter_slices(7000), (1, 20, 1100), strict=True)
        ]
        victim.until(lambda: len(answered) > 30 or any(each.done() and each.exception() for each in clients))
        os.killpg(victim.process.pid, signal.SIGKILL)
        for client in clients:
            client.result()

    def report(parts):
        return survivor.post("/models/sales/outcomes", json=body(pl.concat(parts))).json()

    assert report(acknowledged)["repeated"] == sum(map(len, acknowledged))
    assert report(answered)["unmatched"] == 0
    found = survivor.get("/models/sales/coverage").json()
    assert found["rows"] == found["correction"]["outcomes"] == sum(map(len, answered))
    assert (
        round(survivor.metric("giveortake_correction_shift", model="sales"), 3)
        == found["correction"]["shift"]
    )


class Forwarder:
    """Passes connections on to the database while its `state` is "up". It can be "down" or "frozen" too."""

    def __init__(self, address):
        url, self.state = sql.make_url(address), "up"
        self._target, self._listener = (url.host, url.port), socket.create_server(("127.0.0.1", 0))
        self.address = url.set(host="127.0.0.1", port=self._listener.getsockname()[1]).render_as_string(False)
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def close(self):
        self.state = "closed"
        self._thread.join()

    def _run(self):
        peers = {}
        with self._listener, ExitStack() as stack:
            while self.state != "closed":
                ready = select.select([self._listener, *peers], [], [], 0.02)[0]
                if self.state == "frozen":
                    time.sleep(0.02)
                    continue
                for end in ready:
                    if end is self._listener:
                        near = stack.enter_context(end.accept()[0])
                        far = stack.enter_context(socket.create_connection(self._target))
                        peers |= {near: far, far: near}
                    elif end in peers and not self._pass_on(end, peers[end]):
                        del peers[(other := peers.pop(end))]
                        end.close()
                        other.close()

    def _pass_on(self, source, sink):
        with suppress(OSError):
            if self.state == "up" and (data := source.recv(1 << 16)):
                sink.sendall(data)
                return True
        return False


@pytest.fixture
def forwarder(postgresql):
    yield (started := Forwarder(postgresql))
    started.close()


def warnings_of(shop, rows):
    shop.predict(rows)
    return [each["code"] for each in shop.last["warnings"] if each["code"].startswith("store")]


def wait_for_recovery(shop, rows):
    end = time.monotonic() + 60
    while warnings_of(shop, rows):
        assert time.monotonic() < end
        time.sleep(0.1)


@pytest.mark.parametrize("state", ["down", "frozen"])
def test_predictions_go_on_while_postgresql_is_away_and_it_recovers(
    forwarder, open_shop, orders, state, monkeypatch
):
    shop, rows = open_shop(forwarder.address), orders(5, seed=2)
    shop.days([1], shift=10)
    corrected, unrecorded = shop.predict(rows, id=None), UNRECORDED.labels("sales")._value.get()
    with monkeypatch.context() as patch:
        patch.setattr(guard, "PATIENCE_SECONDS", 0.3)
        forwarder.state = state
        assert shop.predict(rows).drop("order").equals(corrected)
        assert warnings_of(shop, rows) == ["store_unavailable"]
        assert UNRECORDED.labels("sales")._value.get() == unrecorded + 10
        assert (
            shop.post("/models/sales/outcomes", rows, status=503, id="order")["code"] == "store_unavailable"
        )
        assert shop.post("/forecast")["warnings"][-1]["code"] == "store_unavailable"
    forwarder.state = "up"
    wait_for_recovery(shop, rows)
    assert shop.report(rows) == (5, 0, 0)


def test_a_server_starts_before_its_database(forwarder, open_shop, orders):
    forwarder.state = "down"
    shop = open_shop(forwarder.address)
    assert warnings_of(shop, orders(5)) == ["store_unavailable"]
    forwarder.state = "up"
    wait_for_recovery(shop, orders(5))
    assert shop.report(orders(5)) == (5, 0, 0)


def test_a_full_store_refuses_outcomes_whole_and_recovers(small_shop, orders):
    rows, most_pages = orders(5000), 1
    small_shop.predict(rows)

    @sql.event.listens_for(small_shop.store.database.engine, "before_cursor_execute")
    def limit(_, cursor, *__):
        cursor.connection.execute(f"PRAGMA max_page_count = {most_pages}")

    assert warnings_of(small_shop, orders(900, seed=2)) == ["store_full"]
    assert small_shop.post("/models/sales/outcomes", rows, status=507, id="order")["code"] == "store_full"
    assert small_shop.coverage()["rows"] == 0
    most_pages = 10**6
    assert small_shop.report(rows) == (5000, 0, 0)


def test_predictions_go_on_when_the_disk_is_really_full(executable, tmp_path, models, orders):
    folder, rows = tmp_path / "small", orders(2000)
    arguments = models / "sales.joblib", "--store", folder / "store.db"
    with running(with_small_disk(executable, folder), tmp_path, *arguments) as server:

        def warnings(rows):
            return [each["code"] for each in server.post("/predict", json=body(rows)).json()["warnings"]]

        assert warnings(rows) == []
        filler = fill(server, folder)
        for count in (1, 2000):
            assert "store_full" in warnings(orders(count, seed=2))
        assert server.post("/models/sales/outcomes", json=body(rows)).status_code == 507
        assert server.metric("giveortake_unrecorded_rows_total") == 2001
        assert server.metric("giveortake_store_errors_total", reason="full") >= 3
        filler.unlink()
        assert server.post("/models/sales/outcomes", json=body(rows)).json()["matched"] == 2000


def test_postgresql_saying_that_its_disk_is_full_is_a_507(open_shop, postgresql, orders):
    shop, rows = open_shop(postgresql), orders(5)
    shop.predict(rows)
    with shop.store.database.connect() as connection:
        connection.exec_driver_sql(
            "CREATE FUNCTION no_room() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END'"
        )
        for table in ("pending", "outcomes"):
            connection.exec_driver_sql(
                f"CREATE TRIGGER no_room BEFORE INSERT ON giveortake_{table} EXECUTE FUNCTION no_room()"
            )
        assert warnings_of(shop, orders(5, seed=2)) == ["store_full"]
        shop.post("/models/sales/outcomes", rows, status=507, id="order")
        connection.exec_driver_sql("DROP FUNCTION no_room CASCADE")
    assert shop.report(rows) == (5, 0, 0)


def test_a_row_is_recorded_though_another_worker_holds_the_files_lock(small_shop, orders):
    with small_shop.store.database.connect() as other:
        other.exec_driver_sql("BEGIN IMMEDIATE")
        (later := threading.Timer(0.2, other.commit)).start()
        assert warnings_of(small_shop, orders(1)) == []
        later.join()
    assert small_shop.report(orders(1)) == (1, 0, 0)
