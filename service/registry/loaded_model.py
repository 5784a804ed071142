"""A bundle that is loaded, warm and named."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from giveortake.errors import Refusal
from giveortake.formats.table import Table
from giveortake.models.bundle.file import Bundle, load
from giveortake.models.query import Query
from giveortake.service.telemetry.metrics import ModelMeters


@dataclass(frozen=True)
class LoadedModel:
    name: str
    bundle: Bundle
    meters: ModelMeters

    @classmethod
    def load(cls, name: str, path: Path) -> Self:
        """A first answer loads the kernels, and proves the bundle before it replaces one that works."""
        bundle = load(path)
        example = bundle.model.describe()["example"]
        rows = Table.from_records(example["instances"]) if "instances" in example else None
        query = Query(quantiles=(0.5,), thresholds=(0.0,), horizon=example.get("horizon"))
        if bundle.kind == "table":
            bundle.model.predict(rows, query)
        else:
            bundle.model.forecast(rows, query, example.get("series"))
        return cls(name, bundle, ModelMeters(name, bundle.id))

    @property
    def label(self) -> dict[str, str]:
        return {"name": self.name, "id": self.bundle.id}

    def check_id(self, model_id: str | None) -> None:
        if model_id not in (None, self.bundle.id):
            message = (
                f'The model "{self.name}" now has the id {self.bundle.id}, not the one that was asked for.'
            )
            raise Refusal("model_changed", message)
