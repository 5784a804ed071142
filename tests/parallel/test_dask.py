"""--dask against a real scheduler and two worker processes on loopback."""

import json
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import joblib
import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner
from distributed import Client
from polars.testing import assert_frame_equal

from giveortake.commands.main import main
from giveortake.errors import Refusal
from giveortake.parallel import dask as backend
from giveortake.parallel.local import workers


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return result


class Cluster:
    def __init__(self, folder, stack):
        self.folder, self.stack, self.workers = folder, stack, {}
        contact = folder / "scheduler.json"
        self.scheduler = self.start("scheduler", "--port=0", f"--scheduler-file={contact}")
        wait_for(lambda: contact.exists() and contact.read_text().endswith("}"))
        self.address = json.loads(contact.read_text())["address"]

    def start(self, role, *options):
        local = ["--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"]
        command = [sys.executable, "-m", f"distributed.cli.dask_{role}", *local, *options]
        environment = os.environ | {
            "DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES": "1",
            "DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT": "5s",  # how long a dead worker's results are awaited
        }
        process = subprocess.Popen(command, cwd=self.folder, env=environment, stderr=subprocess.DEVNULL)
        self.stack.enter_context(process)
        self.stack.callback(process.kill)
        return process

    def fill(self, count):
        alive = [process for process in self.workers.values() if process.poll() is None]
        for _ in range(count - len(alive)):
            name = f"worker-{len(self.workers)}"
            options = ["--no-nanny", "--nthreads=1", f"--name={name}", f"--local-directory={self.folder}"]
            self.workers[name] = self.start("worker", self.address, *options)
        with Client(self.address) as client:
            client.wait_for_workers(count, timeout=120)
        return self


@contextmanager
def running(folder):
    with ExitStack() as stack:
        yield Cluster(folder, stack)


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    with running(tmp_path_factory.mktemp("dask")) as cluster:
        yield cluster


@pytest.fixture
def cluster(shared):
    return shared.fill(2)


@contextmanager
def losing_a_worker(cluster):
    """One worker is frozen, so that it cannot finish, and is killed once it holds a task."""
    name, victim = next((name, p) for name, p in cluster.workers.items() if p.poll() is None)

    def kill(client, address):
        try:
            wait_for(lambda: client.processing()[address])
        finally:
            victim.kill()
            victim.wait()

    with Client(cluster.address, set_as_default=False) as client, ThreadPoolExecutor() as pool:
        (address,) = (
            at for at, worker in client.scheduler_info()["workers"].items() if worker["name"] == name
        )
        victim.send_signal(signal.SIGSTOP)
        killed = pool.submit(kill, client, address)
        yield
        killed.result()


def command(*arguments):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.stderr
    return result.stdout


@pytest.mark.parametrize("job", ["train", "train-forecast", "predict"])
def test_answers_equal_the_local_ones_even_when_a_worker_is_killed(
    job, cluster, tmp_path, penguins_csv, turnover_csv, table_bundle_path
):
    bundle, penguins = tmp_path / "model.joblib", pl.read_csv(penguins_csv, null_values="NA")
    (parts := tmp_path / "parts").mkdir()
    for part in range(12):
        penguins[30 * part : 30 * part + 30].write_parquet(parts / f"{part:02}.parquet")

    def answers(*where):
        if job == "train":
            command(job, penguins_csv, "--target=body_mass_g", "--effort=fast", "-o", bundle, *where)
            shown = command("predict", bundle, penguins_csv)
        elif job == "train-forecast":
            command(
                job, turnover_csv, "--target=turnover", "--time=month", "--horizon=6", "-o", bundle, *where
            )
            shown = command("forecast", bundle)
        else:
            shown = command(job, table_bundle_path, parts, *where)
        return pl.read_csv(shown.encode())

    local = answers("--jobs=1")
    assert_frame_equal(answers("--dask", cluster.address), local, rel_tol=1e-6)
    with losing_a_worker(cluster):
        assert_frame_equal(answers("--dask", cluster.address), local, rel_tol=1e-6)


def test_tasks_with_large_arguments_outlive_a_worker(cluster, tmp_path):
    def task(values, index):
        if index == 3 and not (tmp_path / "killed").exists():
            (tmp_path / "killed").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return values[index], os.getpid()

    values = np.arange(2_000_000.0)
    with workers(dask=cluster.address):
        answers = joblib.Parallel()(joblib.delayed(task)(values, index) for index in range(8))
    assert [value for value, _ in answers] == list(range(8))
    assert {process for _, process in answers} <= {process.pid for process in cluster.workers.values()}
    assert (tmp_path / "killed").exists()


def test_a_refusal_on_a_worker_reaches_the_user(cluster):
    def task():
        raise Refusal("bad_cell", "Row 3 is wrong.", row=3)

    with pytest.raises(Refusal, match="Row 3 is wrong"), workers(dask=cluster.address):
        joblib.Parallel()([joblib.delayed(task)()])


def test_workers_of_another_release_are_refused(cluster, monkeypatch):
    monkeypatch.setattr(backend, "version", lambda name: "99")
    with pytest.raises(Refusal, match="does not have giveortake 99"), workers(dask=cluster.address):
        joblib.Parallel()([joblib.delayed(abs)(-1)])


def test_a_task_that_kills_every_worker_ends_the_job(cluster):
    with pytest.raises(Refusal, match="more memory"), workers(dask=cluster.address):
        joblib.Parallel()([joblib.delayed(os._exit)(1)])


def test_a_lost_scheduler_ends_the_job(tmp_path, monkeypatch):
    monkeypatch.setattr(backend, "CONNECT_SECONDS", 2)
    with running(tmp_path) as cluster:
        cluster.fill(2)
        with pytest.raises(Refusal, match="scheduler was lost"), workers(dask=cluster.address):
            joblib.Parallel()([joblib.delayed(os.kill)(cluster.scheduler.pid, signal.SIGKILL)])
        with pytest.raises(Refusal, match="No Dask scheduler answers"), workers(dask=cluster.address):
            pass
