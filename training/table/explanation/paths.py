"""Choose the few paths whose explanations come closest to those of many."""

from dataclasses import replace
from functools import partial

import numpy as np
from scipy.optimize import nnls

from giveortake.models.arrays import Floats, Ints
from giveortake.models.table.explanation.columns import owners
from giveortake.models.table.explanation.explainer import Explainer, draw_steps, most_paths
from giveortake.models.table.model import TableModel
from giveortake.models.table.schema import Schema
from giveortake.training.table.explanation.references import (
    NEIGHBOURS,
    evenly_spaced,
    in_order,
    make_references,
    strengths,
)

# References are made from a sample of this many rows, or fewer if the table is wide.
SAMPLE_ROWS, SAMPLE_CELLS, FEWEST_SAMPLE_ROWS = 2000, 1_000_000, 200
# The trial of the candidate paths scores at most so many points: in all, per training row, and in cells.
TRIAL_POINTS, TRIAL_POINTS_PER_ROW, TRIAL_CELLS = 80_000, 60, 20_000_000
# Within that, it explains about this many rows from as many references as it can.
TRIAL_ROWS, FEWEST_TRIAL_ROWS, FEWEST_REFERENCES, MOST_REFERENCES = 48, 2, 24, 96
# Paths are added until their squared error is this share of the shares' own squares.
TOLERANCE = 0.018
# How much an error in the width's shares counts, beside one in the estimate's.
WIDTH_WEIGHT = 0.5
# Shares this small beside the answers, as those of a constant width, are only rounding errors.
ROUNDING = 1e-12


def with_explainer(model: TableModel, features: Floats) -> TableModel:
    """`features` are training rows in random order."""
    function = partial(model.estimates_and_widths, level=model.level, method=model.recommended)
    owned, width = owners(model.schema), features.shape[1]
    sample = features[: max(min(SAMPLE_ROWS, SAMPLE_CELLS // width), FEWEST_SAMPLE_ROWS)]
    answers = function(sample)
    points = min(TRIAL_POINTS, TRIAL_POINTS_PER_ROW * len(features), TRIAL_CELLS // width)
    columns = len(model.schema.columns)
    references = np.clip(points // (2 * columns * TRIAL_ROWS), FEWEST_REFERENCES, MOST_REFERENCES)
    candidates = _candidates(sample, model.schema, answers, int(references))

    count = int(np.clip(points // candidates.cost, FEWEST_TRIAL_ROWS, min(2 * TRIAL_ROWS, len(sample))))
    tried = sample[np.argsort(answers[:, 0], kind="stable")[evenly_spaced(len(sample), count)]]
    errors = _errors(candidates.shares_by_path(function, tried, owned), answers)
    chosen, weights = _choose(errors, most_paths(columns))
    return replace(
        model, explainer=Explainer(candidates.references[chosen], candidates.steps[chosen], weights)
    )


def _candidates(sample: Floats, schema: Schema, answers: Floats, count: int) -> Explainer:
    """Two paths from each reference, in opposite orders. Together they are exact for pairs of columns."""
    order = in_order(sample, schema.features, answers[:, 0])
    strength = strengths(order, answers)
    count = min(count, len(sample) // NEIGHBOURS)
    references = make_references(sample, order, strength, answers[:, 0], count)
    by_column = np.zeros(len(schema.columns))
    np.maximum.at(by_column, owners(schema), strength)
    steps = draw_steps(np.argsort(-by_column, kind="stable"), 2 * count, np.random.default_rng(0))
    return Explainer(np.repeat(references, 2, axis=0), steps, np.full(2 * count, 0.5 / count))


def _errors(shares: Floats, answers: Floats) -> Floats:
    """(paths, terms): how far each path's shares are from the average of all, and its base from the mean
    answer. The estimate's terms are scaled so that their squares add up to the relative error."""
    terms = []
    for output, weight in enumerate((1.0, WIDTH_WEIGHT)):
        own, bases = shares[:, output, 1:].reshape(len(shares), -1), shares[:, output, 0, :1]
        average = own.mean(axis=0)
        if (size := np.linalg.norm(average)) > ROUNDING * np.abs(answers).max():
            off = (bases - answers[:, output].mean()) * np.sqrt(shares.shape[-1])
            terms += [weight * (own - average) / size, weight * off / size]
    return np.hstack(terms) if terms else np.zeros((len(shares), 1))


def _choose(errors: Floats, most: int) -> tuple[Ints, Floats]:
    """Up to `most` paths, with weights under which their errors cancel. Each step takes the path that would
    help most if the others kept their proportions, and then fits all the weights again."""
    products = errors @ errors.T
    sizes = np.diag(products)
    chosen, weights = np.array([sizes.argmin()]), np.ones(1)
    for _ in range(2 * most):
        along = products[:, chosen] @ weights
        error = along[chosen] @ weights
        if len(chosen) >= most or error <= TOLERANCE:
            break
        gains = np.maximum(error - along, 0) ** 2 / np.maximum(error - 2 * along + sizes, 1e-300)
        gains[chosen] = -1
        chosen = np.append(chosen, gains.argmax())
        # The row of ones fixes the weights' scale. Any scale gives the same proportions.
        weights = nnls(
            np.vstack([errors[chosen].T, np.ones(len(chosen))]), np.append(np.zeros(errors.shape[1]), 1)
        )[0]
        chosen, weights = chosen[weights > 0], weights[weights > 0] / weights.sum()
    return chosen, weights
