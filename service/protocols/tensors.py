"""The Open Inference Protocol's tensors, as JSON or as binary data, to and from columns."""

import struct
from typing import Any

import numpy as np

from giveortake.errors import Refusal
from giveortake.formats.table import quote

NUMBERS = {
    "BOOL": np.dtype("?"),
    **{f"INT{8 * size}": np.dtype(f"<i{size}") for size in (1, 2, 4, 8)},
    **{f"UINT{8 * size}": np.dtype(f"<u{size}") for size in (1, 2, 4, 8)},
    **{f"FP{8 * size}": np.dtype(f"<f{size}") for size in (2, 4, 8)},
}
DATATYPES = (*NUMBERS, "BYTES")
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


def datatype_of(column: Any) -> str:
    dtype = column.dtype if isinstance(column, np.ndarray) else np.dtype(object)
    return next((datatype for datatype, numeric in NUMBERS.items() if numeric == dtype), "BYTES")


def write_tensor(name: str, column: Any, values: list[Any], binary: bool) -> tuple[dict[str, Any], bytes]:
    """The tensor's JSON, and its binary data. `values` is the column as JSON would have it."""
    datatype = datatype_of(column)
    numeric = datatype != "BYTES"
    tensor: dict[str, Any] = {"name": name, "datatype": datatype, "shape": [len(values)]}
    if not numeric:
        values = ["" if value is None else str(value) for value in values]
    if not binary:
        return tensor | {"data": values}, b""
    data = (
        column.tobytes()
        if numeric
        else b"".join(LENGTH.pack(len(text)) + text for text in map(str.encode, values))
    )
    return tensor | {"parameters": {"binary_data_size": len(data)}}, data


def _refusal(name: str, fault: str) -> Refusal:
    return Refusal("bad_tensor", f"The tensor {quote(name)} {fault}.", name)
