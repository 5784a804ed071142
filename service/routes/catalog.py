"""What is loaded, and the metrics."""

from flask import Blueprint, Response
from msgspec import convert

from giveortake.service.contract.answers import ModelDescription, Models, ModelSummary, with_more_keys
from giveortake.service.http.context import registry, resources
from giveortake.service.http.replies import json_reply
from giveortake.service.telemetry.metrics import METRICS_TYPE, exposition

blueprint = Blueprint("catalog", __name__)


@blueprint.get("/models")
def models() -> Response:
    summaries = []
    for name, loaded in sorted(registry().models.items()):
        bundle = loaded.bundle
        is_default = loaded is registry().default(bundle.kind)
        summaries.append(ModelSummary(name, bundle.id, bundle.kind, bundle.model.level, is_default))
    return json_reply(Models(summaries))


@blueprint.get("/models/<name>")
def model(name: str) -> Response:
    described = {"name": name, **registry().find(name).bundle.describe()}
    return json_reply(with_more_keys(convert(described, ModelDescription), described))


@blueprint.get("/metrics")
def metrics() -> Response:
    bundles = {name: loaded.bundle for name, loaded in registry().models.items()}
    store = resources().store
    return Response(exposition(bundles, store.gauges() if store else ()), content_type=METRICS_TYPE)
