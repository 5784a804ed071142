"""gunicorn's master process. It only forks and watches: a library that ran here could hang the workers."""

import fcntl
import itertools
import os
import shutil
import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

from gunicorn.app.base import BaseApplication
from gunicorn.arbiter import Arbiter

from giveortake.errors import Refusal
from giveortake.service.server.address import listen, url_of
from giveortake.service.settings import Settings
from giveortake.service.telemetry.logs import log
from giveortake.service.telemetry.metric_files import count_into, create_files

# One worker per core, so each library gets one thread.
THREAD_VARIABLES = ("POLARS_MAX_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
# Long enough to compile the kernels on a first start, and for the largest batch to finish after SIGTERM.
TIMEOUT_SECONDS = 120
# Longer than load balancers keep an idle connection (60 s), so that it is never closed under their request.
KEEPALIVE_SECONDS = 75
MEMORY_FOLDER = Path("/dev/shm")


def serve(settings: Settings) -> None:
    """Serve until a signal says to stop. Call it in a process that has not used polars or scikit-learn."""
    for path in settings.paths:
        if not path.exists():
            raise Refusal("no_such_path", f"{path} does not exist. Give a bundle, or a folder of bundles.")
    listener = listen(settings.bind, guarded=bool(settings.api_key) or settings.no_auth)
    os.environ.update(dict.fromkeys(THREAD_VARIABLES, "1"))
    settings = replace(settings, workers=settings.workers or _cores())
    scratch, master = _make_scratch(settings.workers or 1), os.getpid()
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


def _make_scratch(workers: int) -> Path:
    """What workers share while the server runs: metrics, and the last good copy of each bundle."""
    scratch = None
    try:
        scratch = Path(tempfile.mkdtemp(prefix="giveortake-"))
        create_files(scratch, workers)
    except OSError as error:
        if scratch:
            shutil.rmtree(scratch, ignore_errors=True)
        message = "There is no temporary folder with room to write. Mount one at /tmp, or set TMPDIR."
        raise Refusal("no_scratch", message) from error
    # systemd-tmpfiles leaves a locked folder alone.
    fcntl.flock(os.open(scratch, os.O_RDONLY), fcntl.LOCK_SH)
    return scratch


def _assign_place(arbiter: Any, worker: Any) -> None:
    """The lowest number that no living worker has. It names the worker's metric files."""
    taken = {other.place for other in arbiter.WORKERS.values()}
    worker.place = next(place for place in itertools.count() if place not in taken)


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
            "workers": self.settings.workers,
            "worker_class": "giveortake.service.server.worker.Worker",
            "timeout": TIMEOUT_SECONDS,
            "graceful_timeout": TIMEOUT_SECONDS,
            "keepalive": KEEPALIVE_SECONDS,
            "limit_request_line": 8190,
            "forwarder_headers": "",
            "control_socket_disable": True,
            # The heartbeat touches a file every second, which can block on a disk.
            "worker_tmp_dir": str(MEMORY_FOLDER if os.access(MEMORY_FOLDER, os.W_OK) else self.scratch),
            "logger_class": "giveortake.service.server.worker.Logger",
            "pre_fork": _assign_place,
            "post_fork": lambda _, worker: count_into(worker.place),
            "when_ready": lambda _: log("info", "listening", url=self.url, workers=self.cfg.workers),
        }
        for name, value in config.items():
            self.cfg.set(name, value)

    def load(self) -> Any:
        """Runs in each worker, which takes no connection until its models are loaded and warm."""
        from giveortake.service.app import create_app

        try:
            return create_app(self.settings, self.scratch, watch=True)
        except Refusal as refusal:
            (self.scratch / "refusal").write_text(refusal.message, errors="replace")
            sys.exit(Arbiter.WORKER_BOOT_ERROR)
