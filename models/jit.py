"""Compiling a function into a kernel, which numba keeps on disk."""

import hashlib
import inspect
from collections.abc import Callable
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile on the first call, and run without the GIL."""
    # numba names a cache file after its function, and notices a change only in that function's own file.
    function.__qualname__ += "_" + _digest_of_imports(cast(ModuleType, inspect.getmodule(function)))
    try:
        compiled = numba.njit(function, nogil=True, error_model="numpy", cache=True)
    except RuntimeError:  # No folder is writable, so each process compiles for itself.
        compiled = numba.njit(function, nogil=True, error_model="numpy")
    return cast(Function, compiled)


@cache
def _digest_of_imports(module: ModuleType) -> str:
    """Changes with the kernels and constants that a module imports, which numba builds into its kernels."""
    digest = hashlib.sha256()
    for value in vars(module).values():
        if _is_constant(value):
            digest.update(repr(value).encode())
        elif inspect.isfunction(source := getattr(value, "py_func", None)):
            digest.update(source.__qualname__.encode() + Path(inspect.getfile(source)).read_bytes())
    return digest.hexdigest()[:8]


def _is_constant(value: object) -> bool:
    return all(map(_is_constant, value)) if isinstance(value, tuple) else isinstance(value, int | float)
