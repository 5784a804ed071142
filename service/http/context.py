"""What a route can ask of the running app."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self
from wsgiref.types import WSGIEnvironment

from flask import current_app, request

from giveortake.service.http.queues import Turn, WorkQueues
from giveortake.service.http.spool import SpoolSpace
from giveortake.service.registry.loaded_model import LoadedModel
from giveortake.service.registry.watcher import Registry
from giveortake.service.settings import Limits
from giveortake.service.telemetry.middleware import LOG_FIELDS

if TYPE_CHECKING:
    from giveortake.service.live.store import LiveStore

EXTENSION = "giveortake"


@dataclass(frozen=True)
class Resources:
    """What the requests of one app share."""

    registry: Registry
    queues: WorkQueues
    spool_space: SpoolSpace
    store: "LiveStore | None"


def resources() -> Resources:
    found: Resources = current_app.extensions[EXTENSION]
    return found


def registry() -> Registry:
    return resources().registry


@dataclass(slots=True)
class Call:
    """One request to one model. It holds what Flask's proxies would look up again on every use."""

    environ: WSGIEnvironment
    loaded_model: LoadedModel
    limits: Limits
    spool_space: SpoolSpace
    turn: Turn
    store: "LiveStore | None"

    @classmethod
    def to(cls, name: str | None, kind: str | None) -> Self:
        """The current request, to the named model or else to the default one of this kind."""
        shared = resources()
        loaded, limits = shared.registry.find(name, kind), shared.registry.settings.limits
        call = cls(request.environ, loaded, limits, shared.spool_space, Turn(shared.queues), shared.store)
        call.note(model=loaded.name, model_id=loaded.bundle.id)
        return call

    def note(self, **fields: Any) -> None:
        """Add to the request's log line. Never pass what a client sent."""
        self.environ[LOG_FIELDS].update(fields)
