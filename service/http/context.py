"""What a route can ask of the running app."""

from dataclasses import dataclass
from typing import Any

from flask import current_app, request

from giveortake.service.registry.loaded_model import LoadedModel
from giveortake.service.registry.watcher import Registry
from giveortake.service.settings import Limits
from giveortake.service.telemetry.middleware import NOTES

EXTENSION = "giveortake"


def registry() -> Registry:
    found: Registry = current_app.extensions[EXTENSION]
    return found


@dataclass(slots=True)
class Call:
    """One request to one model. It holds what Flask's proxies would look up again on every use."""

    environ: dict[str, Any]
    loaded_model: LoadedModel
    limits: Limits

    @classmethod
    def to(cls, name: str | None, kind: str | None) -> "Call":
        models = registry()
        call = cls(request.environ, models.find(name, kind), models.settings.limits)
        call.note(model=call.loaded_model.name, model_id=call.loaded_model.bundle.id)
        return call

    def note(self, **fields: Any) -> None:
        """Add to the request's log line."""
        self.environ[NOTES].update(fields)
