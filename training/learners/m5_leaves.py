"""The linear models of a grown M5 tree: fitted with term dropping, pruned, then smoothed."""

import numpy as np

from giveortake.models.arrays import Floats, Ints, Singles
from giveortake.models.jit import kernel
from giveortake.training.learners.m5_splits import END, FEATURE, LEFT, START

# Rows multiplied at a time: they stay in the processor's cache.
CHUNK = 256
# Akaike's price of a term, in noise variances.
TERM_PRICE = 2.0
# The parent's model counts as this many rows in its child's.
SMOOTHING_ROWS = 15


@kernel
def fit_and_prune(
    nodes: Ints, order: Ints, inputs: Singles, target: Floats, weights: Floats, ridge: Floats
) -> Floats:
    """(nodes, inputs + 1): each node's slopes and intercept. A pruned node becomes a leaf in `nodes`."""
    models = np.zeros((len(nodes), inputs.shape[1] + 1))
    tested = np.zeros((len(nodes), inputs.shape[1]), np.bool_)
    errors, parameters = np.zeros(len(nodes)), np.zeros(len(nodes), np.int64)
    terms, block = np.empty(inputs.shape[1], np.int64), np.empty(CHUNK * (inputs.shape[1] + 2))
    for node in range(len(nodes) - 1, -1, -1):
        rows, left, count = order[nodes[node, START] : nodes[node, END]], nodes[node, LEFT], 0
        for i in range(inputs.shape[1] if left >= 0 else 0):
            if tested[left, i] or tested[left + 1, i] or i == nodes[node, FEATURE]:
                tested[node, i], terms[count], count = True, i, count + 1
        below = (errors[left] + errors[left + 1], parameters[left] + parameters[left + 1] + 1)
        to_beat = _expected_error(*below, len(rows)) if left >= 0 else np.inf
        products = _cross_products(rows, terms[:count], inputs, target, weights, block)
        # The subtree's error stands for the noise, so that a quiet node is not flattened by the ridge.
        fit = _regress(products, terms[:count], len(rows), ridge, to_beat**2, models[node])
        for i in terms[:count]:
            models[node, -1] -= models[node, i] * inputs[rows[0], i]
        if _expected_error(*fit, len(rows)) <= to_beat:
            nodes[node, LEFT] = -1
        errors[node], parameters[node] = fit if nodes[node, LEFT] < 0 else below
    return models


@kernel
def _expected_error(squared_error: float, parameters: int, rows: int) -> float:
    """The training RMSE, inflated to what new rows would show. An exact fit still pays for its size."""
    factor = (rows + 2 * parameters) / (rows - parameters) if rows > parameters else 10.0
    return float(np.sqrt(max(squared_error / rows, 1e-10)) * factor)


@kernel
def _cross_products(
    rows: Ints, terms: Ints, inputs: Singles, target: Floats, weights: Floats, block: Floats
) -> Floats:
    """Weighted products of (terms, 1, target). Terms count from the first row's, which keeps their digits."""
    size = len(terms) + 2
    products, origin = np.zeros((size, size)), np.empty(len(terms))
    for j in range(len(terms)):
        origin[j] = inputs[rows[0], terms[j]]
    for start in range(0, len(rows), CHUNK):
        part = block[: min(CHUNK, len(rows) - start) * size].reshape(-1, size)
        for at in range(len(part)):
            row = rows[start + at]
            root = np.sqrt(weights[row])
            for j in range(len(terms)):
                part[at, j] = root * (inputs[row, np.uint64(terms[j])] - origin[j])
            part[at, size - 2], part[at, size - 1] = root, root * target[row]
        added = np.dot(part.T, part)
        for i in range(size):
            for j in range(size):
                products[i, j] += added[i, j]
    return products


@kernel
def _regress(
    products: Floats, terms: Ints, rows: int, ridge: Floats, noise: float, model: Floats
) -> tuple[float, int]:
    """Ridge regression, less the terms not worth their price. Gives its squared error and parameter count."""
    count, y = len(terms), len(terms) + 1
    noise += 1e-9 * products[count, count]  # Enough to outweigh rounding when terms copy each other.
    _sweep(products, count)
    for j in range(count):
        products[j, j] += noise * ridge[terms[j]]
    for j in range(count):
        _sweep(products, j)
    price = TERM_PRICE * products[y, y] / max(rows - count - 1, 1)
    while True:
        weakest, least = -1, price
        for j in range(count):
            if products[j, j] < 0 and products[j, y] ** 2 / -products[j, j] < least:
                weakest, least = j, products[j, y] ** 2 / -products[j, j]
        if weakest < 0:
            break
        _sweep(products, weakest)
    error, parameters, model[-1] = products[y, y], 1, products[count, y]
    for j in range(count):
        if products[j, j] < 0:
            model[terms[j]] = products[j, y]
            error, parameters = error - noise * ridge[terms[j]] * products[j, y] ** 2, parameters + 1
    return error, parameters


@kernel
def _sweep(matrix: Floats, term: int) -> None:
    """The sweep operator: puts a term into the regression, or takes it out. Terms in have negative pivots."""
    pivot = matrix[term, term]
    for i in range(len(matrix)):
        if i != term:
            factor = matrix[i, term] / pivot
            for j in range(len(matrix)):
                matrix[i, j] -= factor * matrix[term, j]
    for j in range(len(matrix)):
        matrix[j, term] = matrix[term, j] = matrix[term, j] / abs(pivot)
    matrix[term, term] = -1 / pivot


@kernel
def smooth(nodes: Ints, models: Floats) -> None:
    """Fold into each leaf's model its blend with every model on the way up to the root."""
    share = np.ones(len(nodes))
    inherited = np.zeros(models.shape)
    for node in range(len(nodes)):
        left = nodes[node, LEFT]
        for child in range(left, left + 2 if left >= 0 else left):
            rows = nodes[child, END] - nodes[child, START]
            share[child] = share[node] * rows / (rows + SMOOTHING_ROWS)
            for i in range(models.shape[1]):
                inherited[child, i] = inherited[node, i] + (share[node] - share[child]) * models[node, i]
        for i in range(models.shape[1]):
            models[node, i] = inherited[node, i] + share[node] * models[node, i]
