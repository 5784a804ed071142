"""Each run is a fresh interpreter, on two small modules whose kernels call one another."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

INNER = """
from giveortake.models.jit import kernel

@kernel
def inner(x):
    return {} * x
"""
OUTER = """
from giveortake.models.jit import kernel
from inner import inner

@kernel
def outer(x):
    return inner(x) + 1
"""
MAIN = """
import os, sys
from giveortake.commands.shared.process import writable_kernel_cache

if sys.argv[1:]:  # Permissions do not stop root, so the refusal is simulated.
    os.access = lambda path, mode, access=os.access: access(path, mode) and path != sys.argv[1]
with writable_kernel_cache():
    from outer import outer
    print(outer(1), len(outer.stats.cache_hits), outer.stats.cache_path)
"""


@pytest.fixture
def folder(tmp_path):
    for name, text in {"inner": INNER.format(10), "outer": OUTER, "main": MAIN}.items():
        (tmp_path / f"{name}.py").write_text(text)
    return tmp_path


def run(folder, *arguments, **variables):
    """The answer, whether it came from the cache, and where that is. Not even root can write in this home."""
    command, environment = [sys.executable, "-B", "main.py", *arguments], {"HOME": os.devnull, **variables}
    answer, hits, place = subprocess.check_output(command, cwd=folder, env=environment, text=True).split()
    return int(answer), hits == "1", place


def test_a_kernel_is_kept_until_one_that_it_calls_in_another_file_changes(folder):
    assert [run(folder)[:2] for _ in range(2)] == [(11, False), (11, True)]
    (folder / "inner.py").write_text(INNER.format(20))
    assert run(folder)[:2] == (21, False)


def test_kernels_run_where_nothing_is_writable(folder):
    (folder / "__pycache__").touch()
    assert run(folder) == (11, False, "None")


def test_a_command_starts_warm_from_a_read_only_cache_and_leaves_no_copy(folder):
    cache = str(folder / "kernels")
    assert run(folder, NUMBA_CACHE_DIR=cache)[:2] == (11, False)
    answer, is_warm, place = run(folder, cache, NUMBA_CACHE_DIR=cache)
    assert (answer, is_warm) == (11, True)
    assert not place.startswith(cache) and not Path(place).exists()
