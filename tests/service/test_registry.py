import dataclasses
import shutil
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from giveortake.models.bundle.file import save


@pytest.fixture
def versions(table_bundle):
    """Bundles that differ in their ids."""
    return [dataclasses.replace(table_bundle, parent=str(number)) for number in range(3)]


def loaded(server):
    return {model["name"]: model["id"] for model in server.get("/models").json()["models"]}


def in_each_worker(server, condition):
    """Pause the other workers, so that it is known which one answers."""
    for worker in (workers := server.workers()):
        others = [other for other in workers if other != worker]
        for other in others:
            other.suspend()
        server.until(condition)
        for other in others:
            other.resume()


def test_every_worker_follows_the_folder_and_each_change_counts_once(serve, tmp_path, versions, penguin):
    first, second, third = versions
    server = serve(tmp_path, "--workers", 2)
    server.until(lambda: len(server.workers()) == 2)
    assert server.get("/health/ready").status_code == server.post("/predict").status_code == 503

    save(first, tmp_path / "m.joblib")
    in_each_worker(server, lambda: loaded(server) == {"m": first.id})
    assert server.get("/health/ready").status_code == 200

    save(second, tmp_path / "m.joblib")
    save(third, tmp_path / "a.joblib")
    (tmp_path / ".m.joblib").write_text("being copied")
    in_each_worker(server, lambda: loaded(server) == {"a": third.id, "m": second.id})
    in_each_worker(
        server, lambda: server.post("/predict", json={"instances": [penguin]}).json()["model"]["name"] == "m"
    )

    (tmp_path / "a.joblib").unlink()
    in_each_worker(server, lambda: loaded(server) == {"m": second.id})
    counts = [
        server.metric("giveortake_reloads_total", outcome=each) for each in ("loaded", "removed", "failed")
    ]
    assert counts == [3, 1, 0]
    assert (
        server.metric("giveortake_rows_total")
        == server.metric("giveortake_requests_total", route="/predict", status="200")
        == 2
    )


def test_no_request_fails_while_bundles_are_swapped_and_corrupted(serve, tmp_path, versions, penguin):
    save(versions[0], path := tmp_path / "m.joblib")
    server, done = serve(path), threading.Event()

    def ask():
        answers = []
        while not done.wait(0.01):
            answers.append(server.post("/predict", json={"instances": [penguin]}))
        return answers

    with ThreadPoolExecutor(2) as pool:
        clients = [pool.submit(ask) for _ in range(2)]
        try:
            path.write_bytes(path.read_bytes()[:5000])
            assert "checksum" in server.until(lambda: server.logs("model_failed"))[0]["message"]
            assert loaded(server) == {"m": versions[0].id}
            save(versions[1], path)
            server.until(lambda: server.logs()[-1].get("model_id") == versions[1].id)
        finally:
            done.set()
    answers = [answer for client in clients for answer in client.result()]
    assert {answer.status_code for answer in answers} == {200}
    assert {answer.json()["model"]["id"] for answer in answers} == {versions[0].id, versions[1].id}
    assert server.metric("giveortake_reloads_total", model="m", outcome="failed") == 1


def test_a_killed_workers_successor_keeps_the_last_good_model_and_the_default(
    serve, tmp_path, versions, penguin
):
    save(versions[0], tmp_path / "m.joblib")
    server = serve(tmp_path)
    save(versions[1], tmp_path / "a.joblib")
    (tmp_path / "m.joblib").write_text("broken")
    server.until(lambda: server.logs("model_failed") and "a" in loaded(server))
    server.post("/predict", json={"instances": [penguin]})
    (worker,) = server.workers()
    worker.kill()
    server.until(lambda: worker not in server.workers())
    assert server.post("/predict", json={"instances": [penguin]}).json()["model"] == {
        "name": "m",
        "id": versions[0].id,
    }
    assert server.metric("giveortake_rows_total", model="m") == 2


def test_a_hangup_with_a_broken_bundle_does_not_end_the_server(serve, tmp_path, versions):
    save(versions[0], path := tmp_path / "m.joblib")
    server = serve(path)
    (worker,) = server.workers()
    path.write_text("broken")
    server.process.send_signal(signal.SIGHUP)
    server.until(lambda: worker not in server.workers())
    assert loaded(server) == {"m": versions[0].id}


def test_among_several_models_the_short_route_needs_a_default(serve, tmp_path, versions, penguin):
    for name, bundle in zip("ab", versions, strict=False):
        save(bundle, tmp_path / f"{name}.joblib")
    body = {"instances": [penguin]}
    assert "GIVEORTAKE_DEFAULT" in serve(tmp_path).post("/predict", json=body).json()["detail"]
    server = serve(env={"GIVEORTAKE_MODELS": str(tmp_path), "GIVEORTAKE_DEFAULT": "b"})
    assert server.post("/predict", json=body).json()["model"]["name"] == "b"
    (tmp_path / "b.joblib").unlink()
    server.until(lambda: server.get("/health/ready").status_code == 503)
    assert server.post("/predict", json=body).status_code == 503


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["nowhere"], "does not exist"),
        (["broken.joblib"], "not a giveortake bundle"),
        (["a", "--default", "n"], "but the models are m"),
        (["a", "b"], "Rename one"),
    ],
)
def test_a_start_that_cannot_work_is_refused(giveortake, tmp_path, table_bundle_path, arguments, message):
    (tmp_path / "broken.joblib").write_text("broken")
    for folder in "ab":
        (tmp_path / folder).mkdir()
        shutil.copy(table_bundle_path, tmp_path / folder / "m.joblib")
    errors = giveortake(
        "serve", *arguments, "--bind", "127.0.0.1:0", "--workers", 1, status=2, cwd=tmp_path
    ).stderr
    assert message in errors.splitlines()[-1]
    assert "Traceback" not in errors
