"""The Flask app: its routes, the key that guards them, and the one form that every error takes."""

import errno
import hmac
from collections.abc import Callable
from typing import Any

from flask import Flask, Request, Response, request
from werkzeug.exceptions import HTTPException
from werkzeug.routing import MapAdapter

from giveortake.errors import Refusal
from giveortake.service import playground
from giveortake.service.http.context import EXTENSION
from giveortake.service.http.problems import PROBLEM_TYPE, STATUSES, problem_document
from giveortake.service.http.replies import Reply
from giveortake.service.protocols import invocations, open_inference
from giveortake.service.registry.watcher import Registry
from giveortake.service.routes import catalog, evaluate, forecast, history, predict, probes, reference
from giveortake.service.telemetry.logs import trace
from giveortake.service.telemetry.middleware import NOTES, observed

BLUEPRINTS = (
    predict.blueprint,
    forecast.blueprint,
    history.blueprint,
    evaluate.blueprint,
    catalog.blueprint,
    probes.blueprint,
    open_inference.blueprint,
    invocations.blueprint,
    reference.blueprint,
    playground.blueprint,
)
# These show no model and no data. Any other route needs the key, so a new one is guarded by default.
PUBLIC = frozenset({"probes", "reference", "playground"})


class App(Flask):
    """Flask without the steps that this service never needs, which one row would pay for every time."""

    def ensure_sync(self, func: Callable[..., Any]) -> Callable[..., Any]:
        return func

    def process_response(self, response: Response) -> Response:
        return response if isinstance(response, Reply) else super().process_response(response)

    def create_url_adapter(self, request: Request | None) -> MapAdapter | None:
        """Routes match on the path alone, so the Host header need not be parsed, or trusted."""
        if request is None:
            return None
        return MapAdapter(self.url_map, "", request.root_path, "", "http", request.path, request.method)


def create_app(registry: Registry) -> Flask:
    app = App(__name__, static_folder=None)
    app.extensions[EXTENSION] = registry
    # Either would answer with a redirect, in HTML.
    app.url_map.merge_slashes = app.url_map.strict_slashes = False
    for blueprint in BLUEPRINTS:
        app.register_blueprint(blueprint)
    key = registry.settings.api_key

    @app.before_request
    def admit() -> None:
        if rule := request.url_rule:
            request.environ[NOTES]["route"] = rule.rule
            if key and rule.endpoint.partition(".")[0] not in PUBLIC:
                _check_key(key)

    app.register_error_handler(Exception, _problem)
    app.wsgi_app = observed(app.wsgi_app)  # type: ignore[method-assign, assignment]
    return app


def _check_key(key: str) -> None:
    scheme, _, given = request.environ.get("HTTP_AUTHORIZATION", "").partition(" ")
    if not hmac.compare_digest(given.strip().encode("latin-1"), key.encode()) or scheme.lower() != "bearer":
        raise Refusal(
            "unauthorized", "The key is missing or wrong. Send the header Authorization: Bearer KEY."
        )


def _problem(error: Exception) -> Response:
    notes, headers, place = request.environ[NOTES], {}, {}
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        error = Refusal("no_space", "The server's temporary folder is full. Send fewer rows at a time.")
    if isinstance(error, Refusal):
        status, code, detail = STATUSES.get(error.code, 422), error.code, error.message
        place = {"row": error.row, "column": error.column}
    elif isinstance(error, HTTPException):
        status, code = error.code or 500, error.name.lower().replace(" ", "_")
        detail = f"{error.name}: {request.method} {request.path:.80}. /docs lists the routes."
        headers = {name: value for name, value in error.get_headers() if name == "Allow"}
    else:
        status, code, detail = 500, "internal_error", "The server failed. Its log has this request's id."
        notes |= trace(error)
    if status == 401:
        headers["WWW-Authenticate"] = "Bearer"
    notes["code"] = code
    # The Open Inference Protocol's clients read "error".
    also = detail if request.path.startswith("/v2") else None
    body = problem_document(status, code, detail, **place, error=also, request_id=notes["request_id"])
    return Response(body, status, headers, content_type=PROBLEM_TYPE)
