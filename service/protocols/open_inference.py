"""The Open Inference Protocol over HTTP, as KServe and Triton speak it. A model's version is its id."""

from typing import Any

from flask import Blueprint, Response
from msgspec import UNSET

from giveortake.errors import Refusal
from giveortake.formats.table import Table, quote
from giveortake.models.query import Query, kept_names
from giveortake.models.table.model import TableModel
from giveortake.service.contract.answers import (
    InferAnswer,
    InferParameters,
    ModelMetadata,
    ModelReady,
    Tensor,
)
from giveortake.service.contract.checking import checked
from giveortake.service.contract.requests import InferRequest
from giveortake.service.http.context import Call
from giveortake.service.http.documents import read_document
from giveortake.service.http.media import JSON
from giveortake.service.http.options import PREDICT, from_text
from giveortake.service.http.replies import bytes_reply, encode, json_reply
from giveortake.service.http.request import first_guess_at_work, parse, receive
from giveortake.service.http.scoring import Scoring
from giveortake.service.protocols.tensors import datatype_for, datatype_of, read_tensors, write_tensor

HEADER_LENGTH = "Inference-Header-Content-Length"
INFER = InferRequest()
ANY_LENGTH = [-1]

blueprint = Blueprint("inference_protocol", __name__, url_prefix="/v2/models/<name>")


def _call(name: str, version: str | None) -> Call:
    call = Call.to(name, "table")
    if version not in (None, call.loaded_model.bundle.id):
        raise Refusal("unknown_model", f"The only version of {quote(name)} is {call.loaded_model.bundle.id}.")
    return call


@blueprint.get("")
@blueprint.get("/versions/<version>")
def metadata(name: str, version: str | None = None) -> Response:
    bundle = _call(name, version).loaded_model.bundle
    model = bundle.model_as(TableModel)
    example = model.schema.example()
    answer = model.predict(Table.from_records([example]), Query())
    inputs = [Tensor(column, datatype_for(value), ANY_LENGTH) for column, value in example.items()]
    outputs = [Tensor(column, datatype_of(values), ANY_LENGTH) for column, values in answer.columns.items()]
    return json_reply(ModelMetadata(name, [bundle.id], "giveortake", inputs, outputs))


@blueprint.get("/ready")
@blueprint.get("/versions/<version>/ready")
def model_ready(name: str, version: str | None = None) -> Response:
    return json_reply(ModelReady(_call(name, version).loaded_model.name, ready=True))


@blueprint.post("/infer")
@blueprint.post("/versions/<version>/infer")
def infer(name: str, version: str | None = None) -> Response:
    call = _call(name, version)
    with receive(call, JSON) as body:
        return call.turn.run(lambda: _infer(call, body.read_all()), first_guess_at_work(body))


def _infer(call: Call, data: bytes) -> Response:
    length = call.environ.get("HTTP_INFERENCE_HEADER_CONTENT_LENGTH", str(len(data)))
    if not (length.isdecimal() and len(length) < 20 and int(length) <= len(data)):
        raise Refusal("malformed_body", f"{HEADER_LENGTH} must count the bytes of JSON that start the body.")
    request = checked(
        INFER, read_document(data[: int(length)], call.limits.max_json_rows, keys_are_columns=False)
    )
    table = Table(read_tensors(request["inputs"], memoryview(data)[int(length) :], call.limits.max_json_rows))
    # Clients add parameters of their own, such as a priority, and may send only scalars.
    options = {
        name: from_text(PREDICT, name, [str(value)]) if isinstance(value, str | int | float) else value
        for name, value in request["parameters"].items()
        if name in PREDICT.fields
    }
    scoring = Scoring(call, parse(call, PREDICT, options, JSON, table))
    outputs, parts = _outputs(request, scoring)
    warnings = " ".join(notice.message for notice in scoring.notices())
    correction = scoring.correction.as_text() if scoring.correction else UNSET
    answer = InferAnswer(
        model_name=call.loaded_model.name,
        model_version=call.loaded_model.bundle.id,
        id=request.get("id") or UNSET,
        parameters=InferParameters(scoring.last.level, scoring.last.method, warnings, correction),
        outputs=outputs,
    )
    head = encode(answer)
    if not any(parts):
        return bytes_reply(head, JSON)
    return bytes_reply(
        b"".join([head, *parts]), "application/octet-stream", [(HEADER_LENGTH, str(len(head)))]
    )


def _outputs(request: dict[str, Any], scoring: Scoring) -> tuple[list[Tensor], list[bytes]]:
    """The tensors that were asked for, or else all, and the binary data of each."""
    columns = scoring.columns()
    # A kept column goes back in the datatype that it came in.
    datatypes = {name: datatype_of(column) for name, column in scoring.last.columns.items()}
    sent = {tensor["name"]: tensor["datatype"] for tensor in request["inputs"]}
    datatypes |= {name: sent[name] for name in kept_names(columns) if name in sent}
    binary = request["parameters"].get("binary_data_output") is True
    wanted = {
        output["name"]: output["parameters"].get("binary_data", binary) for output in request["outputs"]
    }
    outputs, parts = [], []
    for name, as_binary in (wanted or dict.fromkeys(columns, binary)).items():
        if name not in columns:
            raise Refusal("bad_tensor", f"There is no output {quote(name)}. They are {', '.join(columns)}.")
        tensor, part = write_tensor(name, datatypes.get(name, "BYTES"), columns[name], as_binary)
        outputs.append(tensor)
        parts.append(part)
    return outputs, parts
