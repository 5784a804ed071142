"""The API's contract, and a page to read and try it. Every asset is served from here."""

from flask import Blueprint, Response, current_app
from flask_swagger_ui import get_swaggerui_blueprint

blueprint = Blueprint("reference", __name__)

# The standalone layout would load a badge from swagger.io.
_page = {"app_name": "giveortake API", "layout": "BaseLayout", "validatorUrl": None}
_swagger = get_swaggerui_blueprint("/docs", "/openapi.yaml", _page)
_swagger.add_url_rule("", "page", lambda: _show())
blueprint.register_blueprint(_swagger)


def _show() -> str:
    """/docs itself. A redirect to /docs/ would name a scheme and host that a proxy may have changed."""
    return current_app.view_functions["reference.swagger_ui.show"]()  # type: ignore[return-value]


@blueprint.get("/openapi.yaml")
def openapi() -> Response:
    from service.contract import contract  # Few workers are ever asked, so none loads it at start.

    return Response(contract(), content_type="application/yaml")
