"""What a route can ask of the running app."""

from dataclasses import dataclass
from typing import Any

from flask import current_app, request

from service.observed import NOTES
from service.registry import Registry
from service.served import Served
from service.settings import Limits

EXTENSION = "giveortake"


def registry() -> Registry:
    found: Registry = current_app.extensions[EXTENSION]
    return found


@dataclass(slots=True)
class Call:
    """One request to one model. It holds what Flask's proxies would look up again on every use."""

    environ: dict[str, Any]
    served: Served
    limits: Limits

    @classmethod
    def to(cls, name: str | None, kind: str | None) -> "Call":
        models = registry()
        call = cls(request.environ, models.find(name, kind), models.settings.limits)
        call.note(model=call.served.name, model_id=call.served.bundle.id)
        return call

    def note(self, **fields: Any) -> None:
        """Add to the request's log line."""
        self.environ[NOTES].update(fields)
