"""Compiled kernels on disk, in place of numba's own cache.

numba's cache fails when no folder is writable, even if it is warm. It misses a change to a kernel that is
called from another file. And it sets up the whole compiler before it reads, which is most of a warm start.
"""

import hashlib
import os
import pickle
import stat
import sys
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.runtime.nrt import rtsys
from numba.core.serialize import dumps

from giveortake.formats.atomic import atomic

COMPILING = "Compiling for this machine. That is done only once, so later runs start faster."
NOT_KEPT = "Compiling, with no writable folder to keep the result in. Set NUMBA_CACHE_DIR to one."


class KernelCache(NullCache):
    def __init__(self, function: Any, options: dict[str, Any]) -> None:
        self.function, self.options = function, options

    def load_overload(self, signature: Any, context: Any) -> Any:
        name = self.file_name(signature, context.codegen())
        for folder in filter(is_private, folders()):
            with suppress(OSError, EOFError, pickle.UnpicklingError):
                parts = pickle.loads((folder / name).read_bytes())
                rtsys.initialize(context)
                return CompileResult._rebuild(context, *parts)
        announce(digest(toolchain(context.codegen())))
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        # Machine code that holds this process's addresses is no good to another.
        if (folder := writable_folder()) and not compiled.library.has_dynamic_globals:
            name = self.file_name(signature, compiled.codegen)
            with suppress(OSError), atomic(folder / name) as file:
                file.write(dumps(compiled._reduce()))

    def file_name(self, signature: Any, codegen: Any) -> str:
        key = digest((toolchain(codegen), self.options, signature, list(ingredients(self.function))))
        return f"{self.function.__module__}.{self.function.__name__}-{key}.kernel"


def ingredients(function: Any) -> Iterator[object]:
    """All that is baked into a kernel: its own code, its constants, and the kernels it calls."""
    yield function.__defaults__
    codes = [function.__code__]
    for code in codes:
        yield code.co_code, code.co_names
        for value in (*code.co_consts, *map(function.__globals__.get, code.co_names)):
            if hasattr(value, "co_code"):
                codes.append(value)
            elif hasattr(value, "py_func") and value.py_func is not function:
                yield from ingredients(value.py_func)
            elif isinstance(value, np.ndarray):
                yield value.dtype, value.tolist()
            elif isinstance(value, int | float | str | tuple | type | np.generic):
                yield value


def toolchain(codegen: Any) -> object:
    return sys.version_info[:2], numba.__version__, np.__version__, codegen.magic_tuple()


def digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:20]


def folders() -> list[Path]:
    """Every folder is read, and the first writable one is written."""
    found = [Path(__file__).with_name("__pycache__")]
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        found.insert(0, Path(chosen, "giveortake"))
    with suppress(RuntimeError):  # A container's user may have no home at all.
        found.append(Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "giveortake"))
    return found


def is_private(folder: Path) -> bool:
    """Whoever can write a kernel can run code as us, so a folder that strangers control is never used."""
    try:
        status = folder.stat()
    except OSError:
        return False
    return status.st_uid in (os.geteuid(), Path(__file__).stat().st_uid) and not status.st_mode & stat.S_IWOTH


@cache
def writable_folder() -> Path | None:
    for folder in folders():
        with suppress(OSError):
            folder.mkdir(0o755, parents=True, exist_ok=True)
            if is_private(folder):
                tempfile.TemporaryFile(dir=folder).close()
                return folder
    return None


@cache
def announce(toolchain: str) -> None:
    """Once for an installation: the first process to make the marker speaks."""
    with suppress(OSError):
        if folder := writable_folder():
            (folder / f"announced-{toolchain}").touch(exist_ok=False)
        print(COMPILING if folder else NOT_KEPT, file=sys.stderr)
