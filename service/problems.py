"""The one form that every error takes: a problem document (RFC 9457)."""

import errno
from http import HTTPStatus

from msgspec import UNSET
from werkzeug.exceptions import HTTPException

from giveortake.errors import Refusal, as_keywords
from giveortake.service.contract.answers import Problem

PROBLEM_TYPE = "application/problem+json"

# Every other refusal is about what a well-formed request holds, and is a 422.
STATUSES = {
    "malformed_body": 400,
    "bad_json": 400,
    "too_deep": 400,
    "unauthorized": 401,
    "foreign_host": 403,
    "unknown_model": 404,
    "no_store": 404,
    "not_acceptable": 406,
    "stalled_upload": 408,
    "model_changed": 409,
    "body_too_large": 413,
    "too_many_rows": 413,
    "answer_too_large": 413,
    "job_too_large": 413,
    "unsupported_media_type": 415,
    "not_ready": 503,
    "store_unavailable": 503,
    "no_space": 507,
    "store_full": 507,
}
INTERNAL_ERROR = "internal_error"


def in_http_words(message: str) -> str:
    return as_keywords(message, {"encoding": "a charset in Content-Type"})


def problem(status: int, code: str, detail: str) -> Problem:
    return Problem(HTTPStatus(status).phrase, status, code, detail.encode(errors="replace").decode())


def problem_for(error: BaseException, method: str, path: str) -> Problem:
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        error = Refusal("no_space", "The server's temporary folder is full. Send fewer rows at a time.")
    if isinstance(error, Refusal):
        found = problem(STATUSES.get(error.code, 422), error.code, in_http_words(error.message))
        found.row = UNSET if error.row is None else error.row
        found.column = UNSET if error.column is None else error.column
        return found
    if isinstance(error, HTTPException):
        detail = f"{error.name}: {method:.20} {path:.80}. /docs lists the routes."
        return problem(error.code or 500, error.name.lower().replace(" ", "_"), detail)
    return problem(500, INTERNAL_ERROR, "The server failed. Its log has this request's id.")
