"""The app in process, and real servers: `giveortake serve` under gunicorn, on a free loopback port."""

import json
import os
import signal
import socket
import subprocess
import time
from contextlib import ExitStack, contextmanager, suppress
from urllib.parse import urlsplit

import psutil
import pytest
import requests
from prometheus_client.parser import text_string_to_metric_families

from giveortake.service.app import create_app
from giveortake.service.http.context import EXTENSION
from giveortake.service.settings import Settings

# Only ever reached by a failing test, or by a first start that compiles the kernels.
PATIENCE = 120


class Server:
    def __init__(self, process, log, key):
        self.process, self.log, self.url = process, log, None
        self.headers = {"Authorization": f"Bearer {key}"} if key else {}

    def request(self, method, path, headers=None, **options):
        """Sends the key, if the server has one; a header given as None is left out."""
        with requests.Session() as session:
            session.trust_env = False
            headers = self.headers | (headers or {})
            return session.request(method, self.url + path, headers=headers, timeout=PATIENCE, **options)

    def get(self, path, **options):
        return self.request("GET", path, **options)

    def post(self, path, **options):
        return self.request("POST", path, **options)

    def connect(self):
        address = urlsplit(self.url)
        return socket.create_connection((address.hostname, address.port), timeout=PATIENCE)

    def metric(self, name, **labels):
        """The sum over the series that have these labels."""
        families = text_string_to_metric_families(self.get("/metrics").text)
        samples = (sample for family in families for sample in family.samples if sample.name == name)
        return sum(sample.value for sample in samples if labels.items() <= sample.labels.items())

    def logs(self, event=None):
        lines = self.log.read_text().split("\n")[:-1]
        return [entry for entry in map(json.loads, lines) if event in (None, entry["event"])]

    def workers(self):
        return psutil.Process(self.process.pid).children()

    def until(self, condition):
        """Wait until condition() gives something true, and return that."""
        end = time.monotonic() + PATIENCE
        while not (result := condition()):
            assert self.process.poll() is None and time.monotonic() < end, self.log.read_text()[-3000:]
            time.sleep(0.05)
        return result


@contextmanager
def running(executable, folder, *arguments, env=None, cwd=None):
    log = folder / "server.log"
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("GIVEORTAKE_")}
    variables = inherited | {"GIVEORTAKE_WORKERS": "1", "TMPDIR": str(folder)} | (env or {})
    command = [executable, "serve", *map(str, arguments), "--bind", "127.0.0.1:0"]
    with log.open("w") as file:
        process = subprocess.Popen(command, env=variables, cwd=cwd, stderr=file, start_new_session=True)
    try:
        server = Server(process, log, variables.get("GIVEORTAKE_API_KEY"))
        server.until(lambda: '"listening"' in log.read_text())
        server.url = server.logs("listening")[0]["url"]
        server.get("/health/live").raise_for_status()
        yield server
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


@pytest.fixture
def serve(executable, tmp_path_factory):
    """serve(*paths_and_options, env=None, cwd=None) starts a server that ends with the test."""
    with ExitStack() as stack:
        yield lambda *arguments, **options: stack.enter_context(
            running(executable, tmp_path_factory.mktemp("server"), *arguments, **options)
        )


@pytest.fixture(scope="session")
def server(executable, tmp_path_factory, table_bundle_path, forecast_bundle_path):
    """Shared: "penguins" and "turnover", one worker, no key."""
    with running(
        executable, tmp_path_factory.mktemp("server"), table_bundle_path, forecast_bundle_path
    ) as shared:
        yield shared


@pytest.fixture(scope="session")
def guarded(executable, tmp_path_factory, table_bundle_path):
    """Shared: "penguins", with a key and small limits."""
    limits = [
        "--max-body-mb",
        2,
        "--max-rows",
        1000,
        "--max-json-mb",
        1,
        "--max-json-rows",
        100,
        "--stall-seconds",
        1,
    ]
    key = {"GIVEORTAKE_API_KEY": "open sesame"}
    with running(
        executable, tmp_path_factory.mktemp("server"), table_bundle_path, *limits, env=key
    ) as shared:
        yield shared


@pytest.fixture(scope="session")
def make_app(tmp_path_factory, table_bundle_path, forecast_bundle_path):
    """make_app(*paths, **settings) is an app in this process. By default it has "penguins" and "turnover"."""

    def make(*paths, **settings):
        paths = paths or (table_bundle_path, forecast_bundle_path)
        app = create_app(Settings(paths, **settings), tmp_path_factory.mktemp("scratch"))
        if store := app.extensions[EXTENSION].store:
            stack.callback(store.close)
        return app

    with ExitStack() as stack:
        yield make


@pytest.fixture(scope="session")
def client(make_app):
    """Shared: Flask's test client of the default app."""
    return make_app().test_client()


@pytest.fixture
def penguin():
    return {
        "species": "Adelie",
        "island": "Torgersen",
        "bill_length_mm": 39.1,
        "bill_depth_mm": 18.7,
        "flipper_length_mm": 181,
        "sex": "male",
    }
