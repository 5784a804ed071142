"""The mean of a Gaussian process with a Matern 3/2 covariance: the member for small tables."""

from dataclasses import dataclass

import numpy as np

from giveortake.models.arrays import Floats, Singles
from giveortake.models.bundle.stored import stored
from giveortake.models.jit import kernel


@stored("gaussian_process")
@dataclass(frozen=True)
class GaussianProcess:
    projection: Floats  # (inputs, axes): to coordinates in which the covariance is (1 + r) exp(-r)
    points: Floats  # (axes, training rows)
    amounts: Floats  # (training rows,)

    def __post_init__(self) -> None:
        if self.points.shape != (self.projection.shape[1], len(self.amounts)):
            raise ValueError(f"Points of shape {self.points.shape} do not fit the process.")

    def predict(self, inputs: Singles) -> Floats:
        return _posterior_mean(inputs, self.projection, self.points, self.amounts)


@kernel
def _posterior_mean(inputs: Singles, projection: Floats, points: Floats, amounts: Floats) -> Floats:
    if inputs.shape[1] != len(projection):
        raise ValueError("The inputs do not fit the process.")
    out, squares = np.zeros((len(inputs), 1)), np.empty(len(amounts))
    for row in range(len(inputs)):
        squares[:] = 0
        for axis in range(len(points)):
            position = 0.0
            for i in range(len(projection)):
                position += inputs[row, i] * projection[i, axis]
            for point in range(len(squares)):
                squares[point] += (points[axis, point] - position) ** 2
        total = 0.0
        for point in range(len(squares)):
            distance = np.sqrt(squares[point])
            total += amounts[point] * (1 + distance) * np.exp(-distance)
        out[row, 0] = total
    return out
