"""Fitted things as plain data, which is all that a bundle may hold."""

import dataclasses
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

Fitted = TypeVar("Fitted")

TAG = "__kind__"
_CLASSES: dict[str, type] = {}
_KINDS: dict[type, str] = {}


def stored(kind: str) -> Callable[[type[Fitted]], type[Fitted]]:
    """Let a dataclass into bundles. `kind` and the field names are part of the bundle format."""

    def register(cls: type[Fitted]) -> type[Fitted]:
        _CLASSES[kind], _KINDS[cls] = cls, kind
        return cls

    return register


def to_plain(value: Any) -> Any:
    if type(value) in _KINDS:
        fields = {f.name: to_plain(getattr(value, f.name)) for f in dataclasses.fields(value) if f.init}
        return {TAG: _KINDS[type(value)], **fields}
    if isinstance(value, dict):
        return {key: to_plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        items = [to_plain(item) for item in value]
        return tuple(items) if isinstance(value, tuple) else items
    return value.item() if isinstance(value, np.generic) else value


def from_plain(value: Any) -> Any:
    if isinstance(value, dict):
        items = {key: from_plain(item) for key, item in value.items()}
        return _CLASSES[items.pop(TAG)](**items) if TAG in items else items
    if isinstance(value, list | tuple):
        return type(value)(from_plain(item) for item in value)
    return value
