"""The bundle: a fitted model with its settings and evaluation, in one file of plain data.

The file is a pickle that `joblib.load` opens, and it names one callable, `numpy.ndarray`. Our own loader
imports nothing that a file names: it builds the arrays itself and refuses every other name.
"""

import hashlib
import importlib
import io
import itertools
import pickle
import pickletools
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from giveortake.errors import Refusal
from giveortake.formats.atomic import atomic
from giveortake.models.bundle.stored import NUMERIC_KINDS, from_plain, to_plain

FORMAT = 1
ID_LENGTH = 8
HEADER_BYTES = 256
# What stands in the checksum's place while the file is hashed.
BLANK = "0" * 64
# Importing a kind's module registers every stored class that its model is made of.
HOMES = {"table": "giveortake.models.table.model", "forecast": "giveortake.models.forecast.model"}


@dataclass(frozen=True, eq=False)
class Bundle:
    model: Any
    settings: dict[str, Any]
    evaluation: dict[str, Any]
    parent: str | None = None

    @cached_property
    def id(self) -> str:
        """The start of the file's checksum: equal contents have equal ids."""
        return _encode(self)[1][:ID_LENGTH]

    @cached_property
    def kind(self) -> str:
        return {home: kind for kind, home in HOMES.items()}[type(self.model).__module__]

    def describe(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "kind": self.kind,
            "format": FORMAT,
            "parent": self.parent,
            **self.model.describe(),
            "settings": self.settings,
            "evaluation": self.evaluation,
        }


def save(bundle: Bundle, path: Path) -> None:
    with atomic(path) as file:
        file.write(_encode(bundle)[0])


def load(path: Path, kind: str | None = None) -> Bundle:
    """Open a bundle, or refuse it. With `kind`, a bundle of the other kind is refused too."""
    try:
        with Path(path).open("rb") as file:
            head = file.read(HEADER_BYTES)
            checksum = _read_header(head, path)
            data = head + file.read()
    except OSError as error:
        message = f"Cannot read the bundle {path}: {error.strerror}. Give the file that training wrote."
        raise Refusal("unreadable_bundle", message) from error
    if hashlib.sha256(data.replace(checksum.encode(), BLANK.encode(), 1)).hexdigest() != checksum:
        raise Refusal(
            "damaged_bundle",
            f"{path} does not match its checksum: it was cut short or altered. Copy it again, or retrain.",
        )
    bundle = _decode(data, path)
    vars(bundle)["id"] = checksum[:ID_LENGTH]
    if kind not in (None, bundle.kind):
        command = "forecast" if bundle.kind == "forecast" else "predict"
        raise Refusal(
            "wrong_kind",
            f"{path} holds a {bundle.kind} model, and this needs a {kind} model. "
            f"It answers to `giveortake {command}`.",
        )
    return bundle


def _encode(bundle: Bundle) -> tuple[bytes, str]:
    """The file's bytes, and their checksum."""
    header = {"product": "giveortake", "format": FORMAT, "checksum": BLANK, "kind": bundle.kind}
    body = {name: getattr(bundle, name) for name in ("parent", "settings", "evaluation", "model")}
    buffer = io.BytesIO()
    writer = _Writer(buffer, protocol=5)
    writer.fast = True  # No memo, so the bytes depend on values alone, not on which objects were shared.
    writer.dump(to_plain(header | body))
    checksum = hashlib.sha256(buffer.getbuffer()).hexdigest()
    return buffer.getvalue().replace(BLANK.encode(), checksum.encode(), 1), checksum


def _read_header(head: bytes, path: Path) -> str:
    """Check the first values without unpickling anything, and return the stated checksum."""
    values = (value for op, value, _ in pickletools.genops(head) if op.name.startswith(("SHORT_", "BININT")))
    try:
        header = list(itertools.islice(values, 6))
    except (ValueError, Warning):
        header = []
    match header:
        case ["product", "giveortake", "format", int(version), *_] if version > FORMAT:
            raise Refusal(
                "newer_bundle",
                f"{path} is a bundle of format {version}, and this release reads up to format {FORMAT}. "
                "Upgrade giveortake.",
            )
        case ["product", "giveortake", "format", int(), "checksum", str(checksum)]:
            return checksum
    raise Refusal(
        "not_a_bundle",
        f"{path} is not a giveortake bundle, or is cut short. "
        "Give a file written by `giveortake train` or `giveortake train-forecast`.",
    )


def _decode(data: bytes, path: Path) -> Bundle:
    # Anyone can compute a checksum, so what follows it is still untrusted, and can fail in any way.
    try:
        plain = _Reader(io.BytesIO(data)).load()
        importlib.import_module(HOMES[plain["kind"]])
        model, settings, evaluation = from_plain((plain["model"], plain["settings"], plain["evaluation"]))
        bundle = Bundle(model, settings, evaluation, plain["parent"])
        if bundle.kind != plain["kind"]:
            raise ValueError("its model is of another kind than it states")
    except ImportError:
        raise
    except Exception as error:
        raise Refusal(
            "invalid_bundle",
            f"{path} holds something that no bundle may: {error!s:.100}. Nothing in it was run. "
            "Train it again with this release.",
        ) from error
    return bundle


class _Writer(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        """Arrays go through numpy's public constructor, whose name no release will change."""
        if type(value) is not np.ndarray:
            return NotImplemented
        little = value.astype(value.dtype.newbyteorder("<"), copy=False)
        return np.ndarray, (little.shape, little.dtype.str, bytearray(little.tobytes()))


class _Reader(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if (module, name) != ("numpy", "ndarray"):
            raise pickle.UnpicklingError(f"a call to {f'{module}.{name}'!r}")

        def numeric_array(shape: tuple[int, ...], dtype: str, data: bytearray) -> Any:
            if np.dtype(dtype).kind not in NUMERIC_KINDS:
                raise pickle.UnpicklingError("an array that is not numeric")
            return np.frombuffer(data, dtype).reshape(shape)

        return numeric_array
