"""Each run is a fresh interpreter on a copy of the two cache modules, which starts as a new installation."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from giveortake import models
from giveortake.models.kernel_cache import COMPILING, NOT_KEPT, is_private

OUTER = """
from inner import inner
from models.jit import kernel

@kernel
def outer(x):
    return inner(x) + 1

print(outer(1), len(outer.stats.cache_hits))
"""
INNER = """
from models.jit import kernel

FACTOR = {}

@kernel
def inner(x):
    return FACTOR * x
"""


@pytest.fixture
def installation(tmp_path):
    (tmp_path / "models").mkdir()
    for name in "__init__.py", "jit.py", "kernel_cache.py":
        source = Path(models.__file__).with_name(name).read_text()
        (tmp_path / "models" / name).write_text(source.replace("giveortake.models", "models"))
    (tmp_path / "outer.py").write_text(OUTER)
    (tmp_path / "inner.py").write_text(INNER.format(10))
    return tmp_path


def run(installation, **variables):
    """The answer, whether it came from the cache, and what was said. Not even root can write in this home."""
    environment = {"HOME": os.devnull, **{name: str(value) for name, value in variables.items()}}
    command = [sys.executable, "-B", "outer.py"]
    done = subprocess.run(command, cwd=installation, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    answer, hits = map(int, done.stdout.split())
    return answer, bool(hits), done.stderr.strip()


def test_compiling_is_announced_once_and_follows_a_change_in_another_file(installation):
    assert run(installation) == (11, False, COMPILING)
    assert run(installation) == (11, True, "")
    (installation / "inner.py").write_text(INNER.format(20))
    assert run(installation) == (21, False, "")


def test_kernels_run_where_nothing_is_writable_and_are_kept_in_any_folder_offered(installation):
    (installation / "models" / "__pycache__").touch()
    assert run(installation) == (11, False, NOT_KEPT)
    assert run(installation, NUMBA_CACHE_DIR=installation / ".cache") == (11, False, COMPILING)
    assert run(installation, HOME=installation) == (11, True, "")
    (installation / ".cache" / "giveortake").chmod(0o777)
    assert run(installation, HOME=installation) == (11, False, NOT_KEPT)


def test_a_read_only_folder_is_trusted_and_a_world_writable_one_is_not(tmp_path):
    for mode, trusted in (0o555, True), (0o1777, False), (0o700, True):
        tmp_path.chmod(mode)
        assert is_private(tmp_path) == trusted
