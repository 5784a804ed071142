"""Around every request: an id, a log line and the request metrics."""

import itertools
import re
import secrets
from collections.abc import Iterable
from time import perf_counter
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication

from giveortake.service.telemetry.logs import log
from giveortake.service.telemetry.metrics import count_request

# Routes add fields to the request's log line through this entry of the WSGI environment.
NOTES = "giveortake.notes"
CLIENT_ID = re.compile(r"[\w.:=-]{1,128}", re.ASCII)
# Asked every few seconds, so they are logged only when they fail.
QUIET = frozenset(
    {"/health/live", "/health/ready", "/metrics", "/ping", "/v2/health/live", "/v2/health/ready"}
)


def observed(app: WSGIApplication) -> WSGIApplication:
    prefix, numbers = secrets.token_hex(6), itertools.count()

    def observe(environ: dict[str, Any], start_response: StartResponse) -> Iterable[bytes]:
        began, given = perf_counter(), environ.get("HTTP_X_REQUEST_ID")
        request_id = given if given and CLIENT_ID.fullmatch(given) else f"{prefix}-{next(numbers):x}"
        # The route is its pattern, never the path or query, which hold whatever the client likes.
        notes = environ[NOTES] = {"request_id": request_id, "route": "unknown"}

        def start(status: str, headers: list[tuple[str, str]], exc_info: Any = None) -> Any:
            seconds, code, route = perf_counter() - began, int(status[:3]), notes["route"]
            count_request(route, code, seconds)
            if code >= 400 or route not in QUIET:
                level = "info" if code < 500 else "error"
                method = environ["REQUEST_METHOD"]
                log(level, "request", method=method, status=code, ms=int(seconds * 1e6) / 1e3, **notes)
            headers.append(("X-Request-Id", request_id))
            return start_response(status, headers, exc_info)

        return app(environ, start)

    return observe
