"""What is loaded, and how it has been doing."""

from flask import Blueprint, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from service.context import registry
from service.metrics import exposition
from service.replies import json_reply

blueprint = Blueprint("catalog", __name__)


@blueprint.get("/models")
def models() -> Response:
    loaded = registry()
    entries = [
        served.label
        | {
            "kind": served.bundle.kind,
            "level": served.bundle.model.level,
            "default": served is loaded.default(served.bundle.kind),
        }
        for _, served in sorted(loaded.models.items())
    ]
    return json_reply({"models": entries})


@blueprint.get("/models/<name>")
def model(name: str) -> Response:
    served = registry().find(name)
    return json_reply({"name": served.name, **served.bundle.describe()})


@blueprint.get("/metrics")
def metrics() -> Response:
    loaded = {name: served.bundle for name, served in registry().models.items()}
    return Response(exposition(loaded), content_type=CONTENT_TYPE_PLAIN_0_0_4)
