"""Estimates with calibrated prediction intervals: 42, give or take 3.

`train` and `train_forecast` fit a model, `load` opens a saved one, and `compare` tests one against another.
`Regressor` is for scikit-learn.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from giveortake.api.comparison import compare
    from giveortake.api.forecast import SeriesForecaster, train_forecast
    from giveortake.api.loading import load
    from giveortake.api.table import TablePredictor, train
    from giveortake.errors import GiveOrTakeError, GiveOrTakeWarning
    from giveortake.estimators import Regressor
else:
    # Each name is imported on first use, so that a command or a server loads only what it needs.
    _MODULES = {
        "GiveOrTakeError": "errors",
        "GiveOrTakeWarning": "errors",
        "Regressor": "estimators",
        "SeriesForecaster": "api.forecast",
        "TablePredictor": "api.table",
        "compare": "api.comparison",
        "load": "api.loading",
        "train": "api.table",
        "train_forecast": "api.forecast",
    }

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__


__all__ = [
    "GiveOrTakeError",
    "GiveOrTakeWarning",
    "Regressor",
    "SeriesForecaster",
    "TablePredictor",
    "compare",
    "load",
    "train",
    "train_forecast",
]
