"""The Flask app: its routes, who may call them, and how errors are answered."""

from pathlib import Path

from flask import Flask, Response, request
from werkzeug.exceptions import MethodNotAllowed

from giveortake.service import playground
from giveortake.service.access import check_key, check_local
from giveortake.service.http.context import EXTENSION, Resources
from giveortake.service.http.outline import outline_of
from giveortake.service.http.queues import WorkQueues
from giveortake.service.http.replies import encode
from giveortake.service.http.spool import SpoolSpace
from giveortake.service.problems import INTERNAL_ERROR, PROBLEM_TYPE, problem_for
from giveortake.service.protocols import invocations, open_inference
from giveortake.service.registry.watcher import Registry
from giveortake.service.routes import (
    catalog,
    evaluate,
    forecast,
    history,
    outcomes,
    predict,
    probes,
    reference,
)
from giveortake.service.settings import Settings
from giveortake.service.telemetry.logs import trace
from giveortake.service.telemetry.middleware import LOG_FIELDS, with_telemetry

BLUEPRINTS = (
    predict.blueprint,
    forecast.blueprint,
    history.blueprint,
    evaluate.blueprint,
    outcomes.blueprint,
    catalog.blueprint,
    probes.blueprint,
    open_inference.blueprint,
    invocations.blueprint,
    reference.blueprint,
    playground.blueprint,
)
# These work without the key. Any other blueprint needs it, so a new route is guarded by default.
PUBLIC = frozenset({"probes", "reference", "playground"})


def create_app(settings: Settings, scratch: Path, watch: bool = False) -> Flask:
    """An app with its models loaded and warm.

    `scratch` is a folder that the workers of one server share. With `watch`, a thread keeps the models in
    step with their files for as long as the process lives.
    """
    registry = Registry(settings, scratch)
    registry.load()
    outline_of(b"{}")  # Loads its kernel.
    if watch:
        registry.watch()

    store = None
    if settings.store:
        from giveortake.service.live.store import LiveStore  # Only a server with a store loads SQLAlchemy.

        store = LiveStore(settings.store, lambda: registry.models)
        store.start()

    app = Flask(__name__, static_folder=None)
    app.extensions[EXTENSION] = Resources(registry, WorkQueues(), SpoolSpace(settings.limits), store)
    # Each would answer with a redirect, in HTML.
    app.url_map.merge_slashes = app.url_map.strict_slashes = app.url_map.redirect_defaults = False
    for blueprint in BLUEPRINTS:
        app.register_blueprint(blueprint)

    @app.before_request
    def admit() -> None:
        rule, environ = request.url_rule, request.environ
        if rule is None:
            return
        environ[LOG_FIELDS]["route"] = rule.rule
        blueprint_name = rule.endpoint.partition(".")[0]
        if settings.api_key:
            if blueprint_name not in PUBLIC:
                check_key(environ, settings.api_key)
        elif not settings.no_auth and blueprint_name != probes.blueprint.name:
            check_local(environ, settings)

    app.register_error_handler(Exception, _answer_error)
    app.wsgi_app = with_telemetry(app.wsgi_app)  # type: ignore[method-assign, assignment]
    return app


def _answer_error(error: Exception) -> Response:
    problem, log_fields = problem_for(error, request.method, request.path), request.environ[LOG_FIELDS]
    problem.request_id, log_fields["code"] = log_fields["request_id"], problem.code
    if problem.code == INTERNAL_ERROR:
        log_fields |= trace(error)
    if request.path.startswith("/v2"):  # The Open Inference Protocol's clients read "error".
        problem.error = problem.detail
    response = Response(encode(problem), problem.status, content_type=PROBLEM_TYPE)
    if problem.status == 401:
        response.headers["WWW-Authenticate"] = "Bearer"
    if isinstance(error, MethodNotAllowed):
        response.headers["Allow"] = ", ".join(error.valid_methods or ())
    return response
