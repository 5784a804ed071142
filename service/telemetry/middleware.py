"""Around every request: an id, a log line and the request metrics."""

import itertools
import re
import secrets
from collections.abc import Iterable
from http import HTTPMethod
from time import perf_counter
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from giveortake.service.telemetry.logs import log
from giveortake.service.telemetry.metrics import count_request

# Routes add fields to the request's log line through this entry of the WSGI environment.
LOG_FIELDS = "giveortake.log_fields"
VALID_REQUEST_ID = re.compile(r"[\w.:=-]{1,128}", re.ASCII)
KNOWN_METHODS = frozenset(method.value for method in HTTPMethod)
# Asked every few seconds, so they are logged only when they fail.
QUIET_ROUTES = frozenset(
    {"/health", "/health/live", "/health/ready", "/metrics", "/ping", "/v2/health/live", "/v2/health/ready"}
)


def with_telemetry(app: WSGIApplication) -> WSGIApplication:
    prefix, numbers = secrets.token_hex(6), itertools.count()

    def middleware(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        began, request_id = perf_counter(), environ.get("HTTP_X_REQUEST_ID")
        if not (request_id and VALID_REQUEST_ID.fullmatch(request_id)):
            request_id = f"{prefix}-{next(numbers):x}"
        # The route is its pattern. The path, the query and even the method hold whatever the client likes.
        fields = environ[LOG_FIELDS] = {"request_id": request_id, "route": "unknown"}
        method = environ["REQUEST_METHOD"] if environ["REQUEST_METHOD"] in KNOWN_METHODS else "other"

        def record_and_start(status: str, headers: list[tuple[str, str]], exc_info: Any = None) -> Any:
            seconds, code, route = perf_counter() - began, int(status[:3]), fields["route"]
            count_request(route, code, seconds)
            if code >= 400 or route not in QUIET_ROUTES:
                level = "info" if code < 500 else "error"
                log(level, "request", method=method, status=code, ms=int(seconds * 1e6) / 1e3, **fields)
            headers.append(("X-Request-Id", request_id))
            return start_response(status, headers, exc_info)

        return app(environ, record_and_start)

    return middleware
