"""The OpenAPI contract, made from the table of operations. `make openapi` writes it to openapi.yaml."""

import copy
from collections.abc import Callable
from functools import cache
from importlib.metadata import version
from itertools import chain
from typing import Any

import msgspec
import yaml
from apispec import APISpec
from apispec.ext.marshmallow import MarshmallowPlugin

from giveortake.models.bundle.file import Bundle
from giveortake.service.contract.answers import Problem
from giveortake.service.contract.examples import series_key
from giveortake.service.contract.operations import HISTORY, OPERATIONS, TABLES, Operation
from giveortake.service.http.media import JSON
from giveortake.service.problems import PROBLEM_TYPE

Entry = dict[str, Any]
Bundles = tuple[tuple[str, Bundle], ...]  # with their names

DESCRIPTION = """Estimates with calibrated prediction intervals.

Rows come as JSON, or as a CSV, Parquet or Arrow body with the options in the query string. Any body may be
gzipped. A route without a model's name asks the default model. On a server with a key, authorize to see the
loaded models' examples."""
KEY = {
    "type": "http",
    "scheme": "bearer",
    "description": "Needed when the server has GIVEORTAKE_API_KEY set.",
}
TEXT = {"type": "string"}
TABLE_HEADERS = {
    "Giveortake-Model-Id": "The id of the bundle that answered.",
    "Giveortake-Level": "The level of the intervals.",
    "Giveortake-Method": "The method that lower and upper repeat.",
    "Giveortake-Correction": "How outcomes have changed the answer: shift, stretch and outcomes.",
    "Giveortake-Warnings": "Warning codes, with commas between.",
}
PATH_PARAMETERS = {"name": "The stem of the bundle's file.", "version": "The bundle's id."}
SERIES_KEY = {
    "name": "key",
    "in": "query",
    "description": "One series' key, such as sku=A.",
    "schema": {"type": "object"},
}
MOST_EXAMPLES = 10
PARAMETER_EXAMPLES: dict[str, Callable[[str, Bundle], Any]] = {
    "name": lambda name, _: name,
    "candidate": lambda name, _: name,
    "version": lambda _, bundle: bundle.id,
    "key": lambda _, bundle: series_key(bundle),
}


@cache
def contract() -> Entry:
    """It is shared, so copy it before changing it."""
    spec = APISpec(
        "giveortake",
        version("giveortake"),
        "3.1.0",
        plugins=[MarshmallowPlugin()],
        info={"description": DESCRIPTION},
        security=[{"key": []}, {}],
    )
    spec.components.security_scheme("key", KEY)
    answer_schemas = _add_answers(spec)
    refused = {PROBLEM_TYPE: {"schema": answer_schemas[Problem]}}
    spec.components.response("Refused", {"description": "What went wrong.", "content": refused})
    for tag, operations in OPERATIONS.items():
        for operation in operations:
            for path in operation.paths:
                entry = {"tags": [tag], **_operation(operation, answer_schemas.get(operation.answer))}
                spec.path(path, operations={operation.method: entry}, parameters=_path_parameters(path))
    return _plain_values(spec.to_dict())


def served_contract(bundles: Bundles, defaults: tuple[str, ...]) -> str:
    """The contract with these models' examples. `defaults` names those that answer the short routes."""
    return as_yaml(_with_examples(bundles, defaults)) if bundles else _plain_contract()


@cache
def _plain_contract() -> str:
    return as_yaml(contract())


def _with_examples(bundles: Bundles, defaults: tuple[str, ...]) -> Entry:
    """Each example is listed under its model's name, in one order, so that those shown first go together."""
    document = copy.deepcopy(contract())
    for operation in chain.from_iterable(OPERATIONS.values()):
        suited = [(name, bundle) for name, bundle in bundles if operation.kind in (None, bundle.kind)]
        for path in operation.paths:
            shown = (
                suited[:MOST_EXAMPLES]
                if "{name}" in path
                else [each for each in suited if each[0] in defaults]
            )
            if not shown:
                continue
            entry = document["paths"][path][operation.method]
            # An operation's own parameters take the place of its path's.
            entry["parameters"] = copy.deepcopy(document["paths"][path].get("parameters", [])) + entry.get(
                "parameters", []
            )
            for parameter in entry["parameters"]:
                if make := PARAMETER_EXAMPLES.get(parameter["name"]):
                    parameter["examples"] = {name: {"value": make(name, bundle)} for name, bundle in shown}
            if operation.example:
                bodies = {name: {"value": operation.example(bundle)} for name, bundle in shown}
                entry["requestBody"]["content"][JSON]["examples"] = bodies
    return _plain_values(document)


def _plain_values(document: Entry) -> Entry:
    """Through JSON, so that no two entries are one object, which YAML would write as an alias."""
    plain: Entry = msgspec.json.decode(msgspec.json.encode(document, enc_hook=str))
    return plain


def as_yaml(document: Entry) -> str:
    dumper = getattr(yaml, "CSafeDumper", yaml.SafeDumper)  # Only a PyYAML built with libyaml has it.
    return yaml.dump(document, Dumper=dumper, sort_keys=False)


def _add_answers(spec: APISpec) -> dict[Any, Entry]:
    """Add the schema of each answer, and return the reference to each."""
    named = [operation.answer for operations in OPERATIONS.values() for operation in operations]
    choices = [answer for answer in named if isinstance(answer, tuple)]
    single = [answer for answer in named if answer and answer not in choices]
    structs = [*dict.fromkeys([*single, *(struct for choice in choices for struct in choice)]), Problem]
    references, components = msgspec.json.schema_components(
        structs, ref_template="#/components/schemas/{name}"
    )
    for name, schema in components.items():
        spec.components.schema(name, schema)
    found = dict(zip(structs, references, strict=True))
    return found | {choice: {"oneOf": [found[struct] for struct in choice]} for choice in choices}


def _operation(operation: Operation, answer_schema: Entry | None) -> Entry:
    answer: Entry = {
        "description": "The answer.",
        "content": _content(answer_schema, operation.other_answers),
    }
    if operation.answer and operation.other_answers == TABLES:
        answer["headers"] = {
            name: {"description": text, "schema": TEXT} for name, text in TABLE_HEADERS.items()
        }
    entry: Entry = {
        "summary": operation.summary,
        "responses": {"200": answer, "4XX": "Refused", "5XX": "Refused"},
    }
    if operation.options:
        entry["parameters"] = [{"in": "query", "schema": operation.options}]
    if operation is HISTORY:
        entry["parameters"] = [SERIES_KEY]
    if operation.body:
        content = _content(operation.body, operation.other_bodies)
        entry["requestBody"] = {"required": operation.body_required, "content": content}
    if operation.public:
        entry["security"] = []
    return entry


def _content(json_schema: Any, other_types: tuple[str, ...]) -> Entry:
    content = {JSON: {"schema": json_schema}} if json_schema else {}
    for media_type in other_types:
        content[media_type] = {
            "schema": TEXT if media_type.startswith("text/") else TEXT | {"format": "binary"}
        }
    return content


def _path_parameters(path: str) -> list[Entry]:
    return [
        {"name": name, "in": "path", "description": text, "schema": TEXT}
        for name, text in PATH_PARAMETERS.items()
        if f"{{{name}}}" in path
    ]


if __name__ == "__main__":
    print(as_yaml(contract()), end="")
