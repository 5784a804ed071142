import json
import os
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from http.client import HTTPResponse, IncompleteRead

import polars as pl
import psutil
import pytest


def head(length, media_type="application/json"):
    headers = f"Host: localhost\r\nContent-Type: {media_type}\r\nContent-Length: {length}"
    return f"POST /predict HTTP/1.1\r\n{headers}\r\n\r\n".encode()


def read_answer(connection):
    with HTTPResponse(connection) as response:
        response.begin()
        return response.status, response.read()


@pytest.fixture(scope="module")
def batch(penguins_csv):
    return pl.read_csv(penguins_csv).sample(150_000, with_replacement=True, seed=0).write_csv().encode()


def test_stalled_uploads_hold_up_nothing(serve, table_bundle_path, penguin):
    server = serve(table_bundle_path, "--stall-seconds", 600)
    body = json.dumps({"instances": [penguin]}).encode()
    with ExitStack() as stack:
        stalled = [stack.enter_context(server.connect()) for _ in range(100)]
        for connection in stalled:
            connection.sendall(head(len(body)) + body[:9])
        assert server.get("/health/ready").ok
        assert server.post("/predict", data=body).ok
        stalled[0].sendall(body[9:])
        assert read_answer(stalled[0])[0] == 200


def test_small_requests_are_answered_during_a_long_batch(server, batch, penguins_csv, penguin):
    csv, before = {"Content-Type": "text/csv"}, len(server.logs("request"))
    with ThreadPoolExecutor(1) as pool:
        long = pool.submit(server.post, "/predict", data=batch, headers=csv)
        while not long.done():
            assert server.post("/predict", json={"instances": [penguin]}).ok
            assert server.post("/predict", data=penguins_csv.read_bytes(), headers=csv).ok
    assert long.result().text.count("\n") == 150_001
    rows = [line["rows"] for line in server.logs("request")[before:]]
    # A batch on the event loop would let through only the few that came during its upload.
    assert rows.index(150_000) > 10


def test_sigterm_finishes_requests_in_flight_and_leaves_nothing_behind(
    serve, table_bundle_path, batch, tmp_path
):
    server = serve(table_bundle_path, env={"HOME": str(tmp_path), "XDG_RUNTIME_DIR": str(tmp_path)})
    assert not list(tmp_path.iterdir()), "gunicorn made its control socket"
    with server.connect() as idle, server.connect() as busy:
        busy.sendall(head(len(batch), "text/csv") + batch[:-9])
        server.get("/health/live")
        server.process.terminate()
        assert idle.recv(1) == b""
        busy.sendall(batch[-9:])
        status, answer = read_answer(busy)
    assert (status, answer.count(b"\n")) == (200, 150_001)
    assert server.process.wait(60) == 0
    assert list(server.log.parent.iterdir()) == [server.log]


def test_ctrl_c_ends_it_quietly(serve, table_bundle_path, penguins_csv):
    server = serve(table_bundle_path)
    assert server.post("/predict", data=penguins_csv.read_bytes(), headers={"Content-Type": "text/csv"}).ok
    os.killpg(server.process.pid, signal.SIGINT)
    assert server.process.wait(60) == 0
    assert {line["level"] for line in server.logs()} == {"info"}


def test_a_client_that_stops_reading_is_dropped_short_of_the_stated_length(serve, table_bundle_path, batch):
    server = serve(table_bundle_path, "--stall-seconds", 1)
    (worker,) = server.workers()
    with server.connect() as connection:
        connection.sendall(head(len(batch), "text/csv") + batch)
        with HTTPResponse(connection) as response:
            response.begin()
            server.until(lambda: not any(each.status == "ESTABLISHED" for each in worker.net_connections()))
            with pytest.raises(IncompleteRead):
                response.read()
    assert {line["level"] for line in server.logs()} == {"info"}


def test_one_connection_carries_many_requests_even_after_a_refusal(server, penguin):
    good = json.dumps({"instances": [penguin]}).encode()
    with server.connect() as connection:
        for media_type, status in (("application/json", 200), ("image/png", 415), ("application/json", 200)):
            connection.sendall(head(len(good), media_type) + good)
            assert read_answer(connection)[0] == status
        connection.sendall(b"HEAD /models HTTP/1.1\r\nHost: localhost\r\n\r\n")
        assert connection.recv(1000).endswith(b"\r\n\r\n")


def test_it_runs_from_a_folder_with_its_own_modules(serve, tmp_path, table_bundle_path, penguin):
    for name in ("models", "service", "formats", "commands", "gunicorn.conf"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit('the wrong module')")
    shutil.copy(table_bundle_path, tmp_path)
    assert serve(cwd=tmp_path).post("/predict", json={"instances": [penguin]}).ok


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs Linux")
def test_workers_follow_the_cpus_allowed(serve, table_bundle_path):
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(allowed)})
    try:
        server = serve(table_bundle_path, env={"GIVEORTAKE_WORKERS": ""})
    finally:
        os.sched_setaffinity(0, allowed)
    assert server.logs("listening")[0]["workers"] == 1


def test_the_master_loads_no_library_that_would_hang_its_workers(server):
    master, (worker,) = psutil.Process(server.process.pid), server.workers()
    libraries = [" ".join(each.path for each in process.memory_maps()) for process in (master, worker)]
    assert not any(name in libraries[0] for name in ("polars", "sklearn", "llvmlite"))
    assert "llvmlite" in libraries[1]
    assert master.num_threads() == 1


def test_the_health_check_follows_readiness(serve, server, tmp_path):
    for target, status in ((server, 0), (serve(tmp_path), 1)):
        variables = os.environ | {"GIVEORTAKE_BIND": target.url.removeprefix("http://")}
        assert (
            subprocess.run(
                [sys.executable, "-m", "giveortake.service.server.healthcheck"], env=variables
            ).returncode
            == status
        )
