"""Liveness, readiness and version, under each convention's names. They need no key and show no model."""

from importlib.metadata import version

from flask import Blueprint, Response

from giveortake.errors import Refusal
from giveortake.service.contract.answers import Live, Ready, ServerMetadata
from giveortake.service.http.context import registry
from giveortake.service.http.replies import json_reply

VERSION = version("giveortake")

blueprint = Blueprint("probes", __name__)


@blueprint.get("/health/live")
@blueprint.get("/v2/health/live")
def live() -> Response:
    return json_reply(Live(live=True))


@blueprint.get("/health")
@blueprint.get("/health/ready")
@blueprint.get("/v2/health/ready")
@blueprint.route("/ping", methods=["GET", "POST"])
def ready() -> Response:
    if not registry().ready:
        raise Refusal("not_ready", "No model is loaded yet, or the default one is missing.")
    return json_reply(Ready(ready=True))


@blueprint.get("/v2")
def server() -> Response:
    return json_reply(ServerMetadata("giveortake", VERSION, extensions=["binary_tensor_data"]))


@blueprint.get("/version")
def plain_version() -> Response:
    return Response(VERSION, content_type="text/plain")
