"""A bundle that is loaded, warm and named."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from giveortake.errors import Refusal
from giveortake.models.bundle.file import Bundle, load
from giveortake.models.table.model import TableModel
from giveortake.service.telemetry.metrics import ModelMeters


@dataclass(frozen=True)
class LoadedModel:
    name: str
    bundle: Bundle
    meters: ModelMeters
    # How many columns an explanation has a part for, about.
    input_columns: int
    # How many numbers a table model makes of a row.
    features: int

    @classmethod
    def load(cls, name: str, path: Path) -> Self:
        """A first answer loads the kernels, and proves the bundle before it replaces one that works."""
        bundle = load(path)
        table, query = bundle.model.example()
        list(bundle.model.answers(table, replace(query, quantiles=(0.5,), thresholds=(0.0,))))
        features = len(bundle.model.schema.features) if isinstance(bundle.model, TableModel) else 1
        return cls(name, bundle, ModelMeters(name, bundle.id), len(table.columns) if table else 0, features)

    @property
    def label(self) -> dict[str, str]:
        return {"name": self.name, "id": self.bundle.id}

    def check_id(self, model_id: str | None) -> None:
        if model_id not in (None, self.bundle.id):
            message = (
                f'The model "{self.name}" now has the id {self.bundle.id}, not the one that was asked for.'
            )
            raise Refusal("model_changed", message)
