"""Refusals as problem documents (RFC 9457)."""

from http import HTTPStatus
from typing import Any

import msgspec

PROBLEM_TYPE = "application/problem+json"

# Every other refusal is about what a well-formed request holds, and is a 422.
STATUSES = {
    "malformed_body": 400,
    "bad_json": 400,
    "too_deep": 400,
    "unauthorized": 401,
    "unknown_model": 404,
    "not_acceptable": 406,
    "stalled_upload": 408,
    "model_changed": 409,
    "body_too_large": 413,
    "too_many_rows": 413,
    "unsupported_media_type": 415,
    "not_ready": 503,
    "no_space": 507,
}


def problem_document(status: int, code: str, detail: str, **members: Any) -> bytes:
    detail = detail.encode(errors="replace").decode()
    present = {name: value for name, value in members.items() if value is not None}
    title = HTTPStatus(status).phrase
    return msgspec.json.encode({"title": title, "status": status, "code": code, "detail": detail, **present})
