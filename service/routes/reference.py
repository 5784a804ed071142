"""The API's contract, and a page to read and try it. Every asset is served from here."""

from flask import Blueprint, Response, render_template, request
from flask_swagger_ui import get_swaggerui_blueprint

from giveortake.service.access import has_key
from giveortake.service.http.context import resources
from giveortake.service.http.queues import LOOP_WORK, Turn

blueprint = Blueprint("reference", __name__, template_folder="templates")
blueprint.register_blueprint(get_swaggerui_blueprint("/docs/assets", "/openapi.yaml"))


@blueprint.get("/docs")
def page() -> str:
    return render_template("reference.html")


@blueprint.get("/openapi.yaml")
def openapi() -> Response:
    """Examples hold a model's column names and categories, so they need the key as its description does."""
    # Few workers are ever asked, so none loads these at start.
    from giveortake.service.contract.openapi import served_contract

    registry = resources().registry
    key = registry.settings.api_key
    models = registry.models if not key or has_key(request.environ, key) else {}
    bundles = tuple((name, loaded.bundle) for name, loaded in sorted(models.items()))
    defaults = tuple(
        name for name, loaded in models.items() if loaded is registry.default(loaded.bundle.kind)
    )
    text = Turn(resources().queues).run(lambda: served_contract(bundles, defaults), LOOP_WORK)
    return Response(text, content_type="application/yaml", headers={"Cache-Control": "no-store"})
