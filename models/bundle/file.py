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
from typing import Any, TypeVar

import numpy as np

from giveortake.errors import Refusal
from giveortake.formats.atomic import atomic
from giveortake.models.bundle.migrations import FORMAT, migrate
from giveortake.models.bundle.stored import NUMERIC_KINDS, from_plain, to_plain
from giveortake.models.contract import Model

SomeModel = TypeVar("SomeModel", bound=Model)

ID_LENGTH = 8
HEADER_BYTES = 256
# What stands in the checksum's place while the file is hashed.
BLANK = "0" * 64
# Importing a kind's module registers every stored class that its model is made of.
HOMES = {"table": "giveortake.models.table.model", "forecast": "giveortake.models.forecast.model"}


@dataclass(frozen=True, eq=False)
class Bundle:
    model: Model
    settings: dict[str, Any]
    evaluation: dict[str, Any]
    parent: str | None = None
    format: int = FORMAT  # of the file that it was read from

    @cached_property
    def id(self) -> str:
        """The start of the file's checksum: equal contents have equal ids."""
        return _encode(self)[1][:ID_LENGTH]

    @property
    def kind(self) -> str:
        return self.model.kind

    @property
    def calibration_worth(self) -> float:
        """How many independent rows calibrated the bundle."""
        return self.model.calibration_worth(self.evaluation)

    def model_as(self, wanted: type[SomeModel]) -> SomeModel:
        """The model, or a refusal if it is of the other kind."""
        if not isinstance(self.model, wanted):
            raise wrong_kind("The bundle", self.model, wanted.kind)
        return self.model

    def describe(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "kind": self.kind,
            "format": self.format,
            "parent": self.parent,
            **self.model.describe(),
            "settings": self.settings,
            "evaluation": self.evaluation,
        }


def wrong_kind(holder: str, model: Model, wanted: str) -> Refusal:
    found = f"{holder} holds a {model.kind} model, and this needs a {wanted} model"
    return Refusal("wrong_kind", f"{found}. Use `{model.verb}` with it.")


def to_bytes(bundle: Bundle) -> bytes:
    return _encode(bundle)[0]


def save(bundle: Bundle, path: Path) -> None:
    with atomic(path) as file:
        file.write(to_bytes(bundle))


def load(path: Path, kind: str | None = None) -> Bundle:
    """Open a bundle, or refuse it. With `kind`, a bundle of the other kind is refused too."""
    try:
        with Path(path).open("rb") as file:
            head = file.read(HEADER_BYTES)
            _read_header(head, path)  # before reading what may be a huge file of another kind
            data = head + file.read()
    except OSError as error:
        message = f"Cannot read the bundle {path}: {error.strerror}. Give the file that training wrote."
        raise Refusal("unreadable_bundle", message) from error
    bundle = from_bytes(data, path)
    if kind is not None and kind != bundle.kind:
        raise wrong_kind(str(path), bundle.model, kind)
    return bundle


def from_bytes(data: bytes, path: Path | str = "The bundle") -> Bundle:
    checksum = _read_header(data[:HEADER_BYTES], path)
    if hashlib.sha256(data.replace(checksum.encode(), BLANK.encode(), 1)).hexdigest() != checksum:
        raise Refusal(
            "damaged_bundle",
            f"{path} does not match its checksum: it was cut short or altered. Copy it again, or retrain.",
        )
    bundle = _decode(data, path)
    vars(bundle)["id"] = checksum[:ID_LENGTH]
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


def _read_header(head: bytes, path: Path | str) -> str:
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
        f"{path} is not a giveortake bundle, or is cut short. Give a file that training wrote.",
    )


def _decode(data: bytes, path: Path | str) -> Bundle:
    # Anyone can compute a checksum, so what follows it is still untrusted, and can fail in any way.
    try:
        plain = _Reader(io.BytesIO(data)).load()
        migrate(plain)
        importlib.import_module(HOMES[plain["kind"]])
        model, settings, evaluation = from_plain((plain["model"], plain["settings"], plain["evaluation"]))
        bundle = Bundle(model, settings, evaluation, plain["parent"], plain["format"])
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
