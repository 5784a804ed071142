"""How large a row's error is likely to be, as a log-linear model of its error features."""

from dataclasses import dataclass

import numpy as np

from giveortake.models.arrays import Floats, Singles
from giveortake.models.bundle.stored import stored
from giveortake.models.jit import kernel
from giveortake.models.learners.trees import Trees


@stored("difficulty")
@dataclass(frozen=True)
class LogLinear:
    """A positive amount, such as a row's mean absolute error on the warped scale. Its logarithm is linear
    in the row's error features, and trees may add to it."""

    terms: Floats  # (3, error features): the slope, and the lowest and highest value that it applies to
    intercept: float
    least: float
    most: float
    trees: Trees | None = None

    def apply(self, clues: Singles) -> Floats:
        amounts = _log_linear(clues, self.terms, self.intercept, self.least, self.most)
        return amounts * np.exp(self.trees.predict(clues)[:, 0]) if self.trees else amounts


def with_anchors(clues: Singles, anchors: Floats, centres: Floats, unit: Floats | float) -> Singles:
    """The error features, then how far each anchor lies from the centre, with a sign and without."""
    offsets = np.arcsinh((anchors.T - centres) / unit).T
    return np.concatenate([clues, offsets, np.abs(offsets)], axis=1, dtype=np.float32).copy("C")


@kernel
def _log_linear(clues: Singles, terms: Floats, intercept: float, least: float, most: float) -> Floats:
    if terms.shape != (3, clues.shape[1]):
        raise ValueError("The error features do not fit the log-linear model.")
    out = np.empty(len(clues))
    for row in range(len(clues)):
        total = intercept
        for j in range(clues.shape[1]):
            total += terms[0, j] * min(max(clues[row, j], terms[1, j]), terms[2, j])
        out[row] = min(max(np.exp(total), least), most)
    return out
