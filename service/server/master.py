"""gunicorn's master process. It only forks and watches: a library that ran here could hang the workers."""

import fcntl
import os
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

from gunicorn.app.base import BaseApplication
from gunicorn.arbiter import Arbiter

from giveortake.errors import Refusal
from giveortake.service.server.address import listen, url_of
from giveortake.service.settings import Settings
from giveortake.service.telemetry.logs import log

# One worker per core, so each library gets one thread.
THREAD_VARIABLES = ("POLARS_MAX_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
# Long enough to compile the kernels on a first start, and for the largest batch to finish after SIGTERM.
PATIENCE_SECONDS = 120
# Longer than load balancers keep an idle connection (60 s), so that it is never closed under their request.
KEEPALIVE_SECONDS = 75
MEMORY_FOLDER = Path("/dev/shm")


def serve(settings: Settings) -> None:
    """Serve until a signal says to stop. Call it in a process that has not used polars or scikit-learn."""
    for path in settings.paths:
        if not path.exists():
            raise Refusal("no_such_path", f"{path} does not exist. Give a bundle, or a folder of bundles.")
    listener = listen(settings.bind, guarded=bool(settings.api_key) or settings.no_auth)
    scratch, master = _make_scratch(), os.getpid()
    os.environ.update(dict.fromkeys(THREAD_VARIABLES, "1"), PROMETHEUS_MULTIPROC_DIR=str(scratch))
    try:
        Master(settings, url_of(listener), listener.detach(), scratch).run()
    finally:
        # A forked worker leaves through this frame too.
        if os.getpid() == master:
            refusal = scratch / "refusal"
            message = refusal.read_text() if refusal.exists() else None
            shutil.rmtree(scratch, ignore_errors=True)
            if message:
                raise Refusal("cannot_start", message)


def _make_scratch() -> Path:
    """What workers share while the server runs: metrics, and the last good copy of each bundle."""
    try:
        scratch = Path(tempfile.mkdtemp(prefix="giveortake-"))
    except OSError as error:
        message = "There is no writable temporary folder. Mount one at /tmp, or set TMPDIR."
        raise Refusal("no_scratch", message) from error
    fcntl.flock(
        os.open(scratch, os.O_RDONLY), fcntl.LOCK_SH
    )  # systemd-tmpfiles leaves a locked folder alone.
    return scratch


def _cores() -> int:
    from joblib import cpu_count  # Loads numpy, so it waits until the thread limits are set.

    return int(cpu_count())  # It follows cgroup quotas and CPU affinity.


class Master(BaseApplication):  # type: ignore[misc]
    def __init__(self, settings: Settings, url: str, descriptor: int, scratch: Path) -> None:
        self.settings, self.url, self.descriptor, self.scratch = settings, url, descriptor, scratch
        super().__init__()

    def load_config(self) -> None:
        config = {
            "bind": f"fd://{self.descriptor}",
            "workers": self.settings.workers or _cores(),
            "worker_class": "giveortake.service.server.worker.Worker",
            "timeout": PATIENCE_SECONDS,
            "graceful_timeout": PATIENCE_SECONDS,
            "keepalive": KEEPALIVE_SECONDS,
            "limit_request_line": 8190,
            "forwarder_headers": "",
            "sendfile": False,  # It would overtake the headers that the worker holds back.
            "control_socket_disable": True,
            # The heartbeat touches a file every second, which can block on a disk.
            "worker_tmp_dir": str(MEMORY_FOLDER if os.access(MEMORY_FOLDER, os.W_OK) else self.scratch),
            "logger_class": "giveortake.service.server.worker.Logger",
            "when_ready": lambda _: log("info", "listening", url=self.url, workers=self.cfg.workers),
        }
        for name, value in config.items():
            self.cfg.set(name, value)

    def load(self) -> Any:
        """Runs in each worker, which takes no connection until its models are loaded and warm."""
        from giveortake.service.app import create_app
        from giveortake.service.registry.watcher import Registry

        registry = Registry(self.settings, self.scratch)
        try:
            registry.start()
        except Refusal as refusal:
            (self.scratch / "refusal").write_text(refusal.message, errors="replace")
            sys.exit(Arbiter.WORKER_BOOT_ERROR)
        return create_app(registry)
