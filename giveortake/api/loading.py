"""Opening a saved model."""

from pathlib import Path
from typing import Any

from giveortake.api.data.sources import FilePath, style_named
from giveortake.api.forecast import SeriesForecaster
from giveortake.api.problems import public
from giveortake.api.table import TablePredictor
from giveortake.models.bundle import file


@public
def load(path: FilePath, *, frames: str | None = None) -> TablePredictor | SeriesForecaster | Any:
    """Open a bundle that Python or the command line wrote. Loading runs no code from the file.

    Args:
        path: The bundle.
        frames: "pandas", "polars" or "arrow": the kind of frame in which a forecaster answers when it is
            given no history. The default is polars.

    Returns:
        A `TablePredictor` or a `SeriesForecaster`, whichever the file holds.

    Examples:
        >>> import giveortake as got
        >>> from giveortake.examples import PENGUINS
        >>> model = got.train(PENGUINS, target="body_mass_g", effort="fast", output="penguins.joblib")
        >>> got.load("penguins.joblib").id == model.id
        True
    """
    bundle = file.load(Path(path).expanduser())
    kind = {"table": TablePredictor, "forecast": SeriesForecaster}[bundle.kind]
    return kind(bundle, style=None if frames is None else style_named(frames))
