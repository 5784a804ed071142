"""Ridge regression with a log link, for amounts whose variance grows as a power of their mean."""

from dataclasses import dataclass

import numpy as np

from giveortake.models.arrays import Floats, Singles
from giveortake.models.table.error_scale import LogLinear
from giveortake.training.table.sample import most_related

STEPS, STEP_SIZE = 10, 0.8
TAIL_FREEDOM = 3
# A wide table gives only its most related inputs, which keeps the work linear in its width.
MOST_INPUTS = 150


@dataclass(frozen=True)
class Tweedie:
    """The loss for a variance of mean^power, with the score as the mean's logarithm. Power 2 is the gamma
    family, in which a target may pull as if it were at most `largest_ratio` times its mean."""

    power: float
    largest_ratio: float = np.inf

    def value(self, target: Floats, score: Floats) -> Floats:
        if self.power == 2:
            ratios, most = target * np.exp(-score), self.largest_ratio
            return score + np.minimum(ratios, most) + most * np.log(np.maximum(ratios / most, 1))
        low, high = self.power - 1, 2 - self.power
        return target * np.exp(-low * score) / low + np.exp(high * score) / high

    def descent(self, target: Floats, score: Floats) -> tuple[Floats, Floats | float]:
        surprise = np.minimum(target * np.exp(-score), self.largest_ratio) - 1
        if self.power == 2:
            return surprise, 1.0
        curvature = np.exp((2 - self.power) * score)
        # The observed curvature keeps one large target from throwing a step too far.
        return curvature * surprise, curvature * (1 + (self.power - 1) * np.maximum(surprise, 0))


def fit_log_linear(
    clues: Singles,
    target: Floats,
    weights: Floats,
    loss: Tweedie,
    signals: int,
    penalties: tuple[float, float],
    dispersion: float | None = None,
) -> LogLinear:
    """By Fisher scoring. The penalties are for the first `signals` columns and for the inputs after them.
    With the target's `dispersion`, this is a model of its mean. Column 0 is then a rough logarithm of the
    target, whose slope starts at 1 and which is not cut; and the clearer an effect, the less it is shrunk."""
    width, columns = clues.shape[1], np.arange(clues.shape[1])
    if width > signals + MOST_INPUTS:
        columns = np.append(
            columns[:signals], signals + most_related(clues[:, signals:], target, MOST_INPUTS)
        )
        clues = clues[:, columns]
    is_input = columns >= signals
    centre = clues.mean(0, dtype=np.float64)
    design = clues - centre.astype(np.float32)
    spread = np.sqrt(np.einsum("ij,ij->j", design, design) / len(design)).astype(np.float64)
    # Three standard deviations, but a flag's two values are never cut.
    reach = np.maximum(3 * spread, np.where(is_input & (spread < 1), 2.0, 0.0))
    unit = np.where(is_input, 1.0, np.maximum(spread, 1e-6))  # the inputs have their own unit
    penalty, slopes = np.where(is_input, penalties[1], penalties[0]).astype(np.float64), np.zeros(len(centre))
    if dispersion:
        reach[0], slopes[0] = np.inf, unit[0]
    low, high = np.maximum(clues.min(0), centre - reach), np.minimum(clues.max(0), centre + reach)
    np.clip(design, (low - centre).astype(np.float32), (high - centre).astype(np.float32), out=design)
    design = np.column_stack([np.ones(len(design), np.float32), design / unit.astype(np.float32)])

    usual = max(float(np.average(target, weights=weights)), 1e-300)
    target, weights, penalty = target / usual, weights / weights.mean(), np.append(1e-6, penalty)
    theta, ridge = np.append(0.0, slopes), penalty
    theta[0] = -np.log(np.mean(weights * np.exp(design @ theta)))
    for step in range(STEPS):
        scores = np.clip(design @ theta.astype(np.float32), -60, 60).astype(np.float64)
        slope, curvature = loss.descent(target, scores)
        if not step or (loss.power != 2 and step % 3 == 0):
            if dispersion and step:
                # A prior with heavy tails (Student's t), by reweighting.
                penalty = ridge / (1 + ridge * theta**2 / (TAIL_FREEDOM * dispersion))
            rooted = design * np.sqrt(weights * curvature).astype(np.float32)[:, None]
            inverse = np.linalg.inv(rooted.T @ rooted + np.diag(penalty))
        theta += STEP_SIZE * inverse @ ((weights * slope).astype(np.float32) @ design - penalty * theta)
    terms = np.zeros((3, width))
    terms[:, columns] = theta[1:] / unit, low, high
    intercept = float(theta[0] + np.log(usual) - terms[0, columns] @ centre)
    least, most = usual * np.exp([scores.min(), scores.max()]) * [1 / 1.5, 1.5]
    return LogLinear(terms, intercept, float(least), float(most))
