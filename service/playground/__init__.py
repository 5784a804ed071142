"""The playground at /: a page that tries the loaded models through the same routes as any other client."""

from flask import Blueprint, Response, render_template

from giveortake.service.http.context import registry

# The page loads nothing from elsewhere, and no inline script runs even if a name did get into the markup.
POLICY = "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

blueprint = Blueprint(
    "playground", __name__, static_folder="static", static_url_path="/playground", template_folder="."
)


@blueprint.get("/")
def page() -> str:
    return render_template("index.html", guarded=bool(registry().settings.api_key))


@blueprint.after_request
def restrict(response: Response) -> Response:
    response.headers["Content-Security-Policy"] = POLICY
    return response
