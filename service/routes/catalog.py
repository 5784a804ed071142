"""What is loaded, and how it has been doing."""

from flask import Blueprint, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from giveortake.service.http.context import registry
from giveortake.service.http.replies import json_reply
from giveortake.service.telemetry.metrics import exposition

blueprint = Blueprint("catalog", __name__)


@blueprint.get("/models")
def models() -> Response:
    loaded = registry()
    entries = [
        loaded_model.label
        | {
            "kind": loaded_model.bundle.kind,
            "level": loaded_model.bundle.model.level,
            "default": loaded_model is loaded.default(loaded_model.bundle.kind),
        }
        for _, loaded_model in sorted(loaded.models.items())
    ]
    return json_reply({"models": entries})


@blueprint.get("/models/<name>")
def model(name: str) -> Response:
    loaded_model = registry().find(name)
    return json_reply({"name": loaded_model.name, **loaded_model.bundle.describe()})


@blueprint.get("/metrics")
def metrics() -> Response:
    loaded = {name: loaded_model.bundle for name, loaded_model in registry().models.items()}
    return Response(exposition(loaded), content_type=CONTENT_TYPE_PLAIN_0_0_4)
