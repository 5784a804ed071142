"""The Open Inference Protocol's tensors, as JSON or as binary data, to and from columns."""

import struct
from types import NoneType
from typing import Any

import numpy as np

from giveortake.errors import Refusal
from giveortake.formats.table import quote
from giveortake.service.contract.answers import Tensor

NUMBERS = {
    "BOOL": np.dtype("?"),
    **{f"INT{8 * size}": np.dtype(f"<i{size}") for size in (1, 2, 4, 8)},
    **{f"UINT{8 * size}": np.dtype(f"<u{size}") for size in (1, 2, 4, 8)},
    **{f"FP{8 * size}": np.dtype(f"<f{size}") for size in (2, 4, 8)},
}
DATATYPES = (*NUMBERS, "BYTES")
# By numpy's kind of number: the values that it holds, and what stands for none.
PYTHON_TYPES: dict[str, set[type]] = {"b": {bool}, "i": {int}, "u": {int}, "f": {int, float}}
MISSING = {"b": False, "i": -1, "u": -1, "f": np.nan}
LENGTH = struct.Struct("<I")


def read_tensors(tensors: list[dict[str, Any]], binary: memoryview, most_rows: int) -> dict[str, Any]:
    """One column for each tensor. Those with a binary_data_size take their bytes from `binary`, in order."""
    columns: dict[str, Any] = {}
    for tensor in tensors:
        name, (rows, *rest) = tensor["name"], tensor["shape"]
        if name in columns:
            raise _refusal(name, "is given twice")
        if rows > most_rows:
            raise Refusal(
                "too_many_rows", f"The request is over the limit of {most_rows:,} rows. Send it in parts."
            )
        if rows != (first := tensors[0]["shape"][0]):
            raise _refusal(name, f"has {rows} rows, but the first has {first}")
        if any(size != 1 for size in rest):
            raise _refusal(name, "has more than one value a row. Send one named tensor for each feature")
        size = tensor["parameters"].get("binary_data_size")
        if size is None:
            values = tensor.get("data")
            if not isinstance(values, list):
                raise _refusal(name, 'needs a list as its "data"')
            for _ in rest:
                values = [
                    value[0] if isinstance(value, list) and len(value) == 1 else value for value in values
                ]
        elif size > len(binary):
            raise _refusal(name, "states more binary data than the body holds")
        else:
            values, binary = _from_bytes(name, tensor["datatype"], binary[:size], rows), binary[size:]
        if len(values) != rows:
            raise _refusal(name, f"has {len(values)} values, but its shape says {rows}")
        columns[name] = values
    if len(binary):
        raise Refusal("bad_tensor", f"The body ends with {len(binary)} bytes that belong to no tensor.")
    return columns


def _from_bytes(name: str, datatype: str, data: memoryview, rows: int) -> Any:
    if datatype != "BYTES":
        if len(data) % NUMBERS[datatype].itemsize:
            raise _refusal(name, f"has {len(data)} bytes, which is not a whole number of {datatype} values")
        return np.frombuffer(data, NUMBERS[datatype])
    texts: list[str] = []
    end = 0
    try:
        while len(texts) < rows:
            start = end + LENGTH.size
            end = start + LENGTH.unpack_from(data, end)[0]
            texts.append(str(data[start:end], "utf-8"))
    except (struct.error, UnicodeDecodeError):
        end = -1
    if end != len(data):
        raise _refusal(name, f"is not {rows} UTF-8 strings, each after its 4-byte length")
    return texts


def datatype_for(value: object) -> str:
    """In which to send a feature that has this value."""
    return "FP64" if type(value) in (int, float) else "BYTES"


def datatype_of(column: Any) -> str:
    dtype = column.dtype if isinstance(column, np.ndarray) else np.dtype(object)
    return next((datatype for datatype, numeric in NUMBERS.items() if numeric == dtype), "BYTES")


def write_tensor(name: str, datatype: str, values: list[Any], binary: bool) -> tuple[Tensor, bytes]:
    """The tensor's JSON, and its binary data. None stands for the results of a flagged row."""
    numbers = _as_numbers(values, NUMBERS[datatype]) if datatype in NUMBERS else None
    if numbers is not None:
        tensor, data = Tensor(name, datatype, [len(values)]), numbers.tobytes() if binary else b""
        if not binary:
            tensor.data = numbers.tolist()  # JSON has no NaN, so that is written as null.
    else:
        texts = ["" if value is None else str(value) for value in values]
        tensor, data = Tensor(name, "BYTES", [len(values)]), b""
        if binary:
            data = b"".join(LENGTH.pack(len(text)) + text for text in map(str.encode, texts))
        else:
            tensor.data = texts
    if binary:
        tensor.parameters = {"binary_data_size": len(data)}
    return tensor, data


def _as_numbers(values: list[Any], dtype: np.dtype[Any]) -> Any:
    """None if this type cannot hold the values, as when a kept JSON tensor is not what it says."""
    if not set(map(type, values)) <= PYTHON_TYPES[dtype.kind] | {NoneType}:
        return None
    if None in values:
        values = [MISSING[dtype.kind] if value is None else value for value in values]
    try:
        with np.errstate(over="ignore"):
            return np.array(values, dtype)
    except OverflowError:
        return None


def _refusal(name: str, fault: str) -> Refusal:
    return Refusal("bad_tensor", f"The tensor {quote(name)} {fault}.", name)
