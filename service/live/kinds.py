"""What the store does differently for a table model and for a forecaster."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from giveortake.formats.names import fold
from giveortake.models.arrays import Ints
from giveortake.models.bundle.file import Bundle
from giveortake.models.conformal.dependence import DesignEffects, design_effect
from giveortake.models.evaluation.overlap import backtest_overlap, steps_together
from giveortake.models.evaluation.stored import backtest_of, held_out_of
from giveortake.models.forecast.model import Forecaster
from giveortake.models.inputs.contract import InputColumn
from giveortake.models.table.model import TableModel

# The options of training that name a column which need not be a feature.
ROLES = ("group", "time", "weight", "calibrate_by")


@dataclass(frozen=True)
class Kind(ABC):
    bundle: Bundle

    # With a history, rows are matched by series and time, and outcomes join it. Without, they need an `id`.
    has_history: ClassVar[bool]
    part: ClassVar[str]  # what coverage is always split by
    answer_columns: ClassVar[tuple[str, ...]]  # those that are recorded

    @property
    @abstractmethod
    def columns(self) -> dict[str, InputColumn | None]:
        """The inputs that are recorded, with the model's column where it has one. No other is ever stored."""

    @property
    @abstractmethod
    def held_out_coverage(self) -> dict[int, float]:
        """By part."""

    @property
    @abstractmethod
    def calibration_worth(self) -> float:
        """How many independent rows set the bounds."""

    @abstractmethod
    def design_effects(self, rows_by_step: Ints, in_full_run: bool = False) -> DesignEffects:
        """Of served rows that are as dependent as training's were. A table's rows are all at step 0.

        `in_full_run` takes them as a part of a long run of rows, for a counter that adds such parts up.
        """


class TableKind(Kind):
    has_history, part = False, "cluster"
    answer_columns = ("estimate", "lower", "upper", "cluster", "unfamiliar")

    @property
    def columns(self) -> dict[str, InputColumn | None]:
        """The features, and the columns that training gave a role, such as its group or weight."""
        schema, settings = self.bundle.model_as(TableModel).schema, self.bundle.settings
        roles = {fold(settings[role]) for role in ROLES if settings.get(role)}
        features: dict[str, InputColumn | None] = {column.name: column for column in schema.columns}
        return features | {
            name: None for name in schema.unused if fold(name) in roles and name not in features
        }

    @property
    def held_out_coverage(self) -> dict[int, float]:
        clusters = held_out_of(self.bundle)["clusters"]
        return {each["cluster"]: each["covered"] / each["rows"] for each in clusters if each["rows"]}

    @property
    def calibration_worth(self) -> float:
        return self.bundle.calibration_worth

    def design_effects(self, rows_by_step: Ints, in_full_run: bool = False) -> DesignEffects:
        held_out = held_out_of(self.bundle)
        coverage = design_effect(held_out["dependence"])
        return DesignEffects(coverage, max(coverage, design_effect(held_out.get("error_dependence", {}))))


class ForecastKind(Kind):
    has_history, part = True, "step"
    answer_columns = ("step", "estimate", "lower", "upper")

    @property
    def columns(self) -> dict[str, InputColumn | None]:
        return dict.fromkeys((*self._model.schema.series, self._model.schema.time))

    @property
    def held_out_coverage(self) -> dict[int, float]:
        return {each["step"]: each["coverage"] for each in backtest_of(self.bundle)["by_step"]}

    @property
    def calibration_worth(self) -> float:
        return self.bundle.calibration_worth / self._across

    def design_effects(self, rows_by_step: Ints, in_full_run: bool = False) -> DesignEffects:
        """The store does not count series, so all are taken to be forecast at every origin."""
        counts, series = rows_by_step[1:], len(self._model.past.keys)
        steps, origins = np.arange(1, len(counts) + 1), np.ceil(counts / series)
        overlap = steps_together(counts, steps if in_full_run else np.clip(origins, 1, steps))
        correlations = self._model.method.correlations
        together = 1.0 if correlations is None else float(correlations.of([])[0].max())
        # As in `evaluate`, the evidence of a bias is the stretches of time that are as long as the mean step.
        stretches = math.floor(origins.max() / np.average(steps, weights=counts))
        return DesignEffects(overlap * self._across, overlap * (1 + together * (series - 1)), stretches - 1)

    @property
    def _model(self) -> Forecaster:
        return self.bundle.model_as(Forecaster)

    @property
    def _across(self) -> float:
        """A bundle that does not say how far its series miss together counts them all as one."""
        series = len(self._model.past.keys)
        return backtest_overlap(backtest_of(self.bundle), series) or series


def kind_of(bundle: Bundle) -> Kind:
    return ForecastKind(bundle) if isinstance(bundle.model, Forecaster) else TableKind(bundle)
