"""The API's contract, and a page to read and try it. Every asset is served from here."""

from flask import Blueprint, Response
from flask_swagger_ui import get_swaggerui_blueprint

blueprint = Blueprint("reference", __name__)

# The standalone layout would load a badge from swagger.io.
_page = {"app_name": "giveortake API", "layout": "BaseLayout", "validatorUrl": None}
blueprint.register_blueprint(get_swaggerui_blueprint("/docs", "/openapi.yaml", _page))


@blueprint.get("/openapi.yaml")
def openapi() -> Response:
    # Few workers are ever asked, so none loads these at start.
    from giveortake.service.contract.openapi import as_yaml, contract

    return Response(as_yaml(contract()), content_type="application/yaml")
