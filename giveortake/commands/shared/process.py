"""Setting up the process. A command owns its process, so it may do what the Python API must not."""

import os
import shutil
import signal
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")


def prepare_process() -> None:
    """Set what libraries and worker processes read as they start."""
    os.environ.update(dict.fromkeys(THREAD_VARIABLES, "1"))
    # Workers start with `python -m`, which would let the user's own files shadow modules.
    os.environ["PYTHONSAFEPATH"] = "1"


def exit_on_termination() -> None:
    """Unwind as on Ctrl-C, so that no half-written file stays behind."""
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, lambda received, frame: sys.exit(128 + received))


@contextmanager
def writable_kernel_cache() -> Iterator[None]:
    """numba ignores a NUMBA_CACHE_DIR that it cannot write to, as in a read-only image, so it gets a copy."""
    folder, owner, copy = os.environ.get("NUMBA_CACHE_DIR"), os.getpid(), None
    if folder and Path(folder).is_dir() and not os.access(folder, os.W_OK):
        with suppress(OSError):  # Without room for the copy, the kernels are compiled again.
            copy = tempfile.mkdtemp(prefix="giveortake-kernels-")
            for path in Path(folder).glob("*/*.nb[ci]"):
                Path(copy, path.parent.name).mkdir(exist_ok=True)
                shutil.copyfile(path, Path(copy, path.parent.name, path.name))
            os.environ["NUMBA_CACHE_DIR"] = copy
    try:
        yield
    finally:
        # The server's forked workers leave through here too.
        if copy and os.getpid() == owner:
            shutil.rmtree(copy, ignore_errors=True)
