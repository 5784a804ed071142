"""Fitted things as plain data, which is all that a bundle may hold."""

import dataclasses
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

Fitted = TypeVar("Fitted")

TAG = "__kind__"
NUMERIC_KINDS = "biuf"
_SCALARS = (type(None), bool, int, float, str)
_CLASSES: dict[str, type] = {}
_KINDS: dict[type, str] = {}


def stored(kind: str) -> Callable[[type[Fitted]], type[Fitted]]:
    """Let a dataclass into bundles. `kind` and the field names are part of the bundle format."""

    def register(cls: type[Fitted]) -> type[Fitted]:
        _CLASSES[kind], _KINDS[cls] = cls, kind
        return cls

    return register


def to_plain(value: Any) -> Any:
    """Only dicts, lists, tuples, scalars and numeric arrays come out. Anything else is our own mistake."""
    if isinstance(value, np.generic):
        value = value.item()
    if type(value) in _SCALARS:
        return value
    if isinstance(value, np.ndarray) and value.dtype.kind in NUMERIC_KINDS:
        return np.asarray(value)
    if type(value) in (list, tuple):
        return type(value)(map(to_plain, value))
    if type(value) is dict and TAG not in value:
        return {to_plain(key): to_plain(item) for key, item in value.items()}
    if type(value) in _KINDS:
        fields = {f.name: to_plain(getattr(value, f.name)) for f in dataclasses.fields(value) if f.init}
        return {TAG: _KINDS[type(value)], **fields}
    raise TypeError(f"A bundle holds plain data and @stored dataclasses, not {value!r:.80} ({type(value)}).")


def from_plain(plain: Any) -> Any:
    """The inverse of `to_plain`. The module of each stored class must have been imported."""
    seen: set[int] = set()

    def restore(value: Any) -> Any:
        if type(value) not in (dict, list, tuple) or not value:
            return value
        # Bundles never share a container. A few bytes of shared ones could expand without limit.
        if id(value) in seen:
            raise ValueError("a container appears twice")
        seen.add(id(value))
        if type(value) is not dict:
            return type(value)(map(restore, value))
        items = {key: restore(item) for key, item in value.items()}
        return _CLASSES[items.pop(TAG)](**items) if TAG in items else items

    return restore(plain)
