"""Levenberg-Marquardt training of one network, with weight decay set by MacKay's evidence rule."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from scipy.linalg import lapack

from giveortake.models.arrays import Floats, Singles
from giveortake.models.jit import kernel
from giveortake.models.learners.networks import Networks, weight_count

# Jacobian rows made at a time: they stay in the processor's cache.
CHUNK = 512
# The curvature only steers a step, so a sample of rows per weight is enough; the gradient uses all rows.
CURVATURE_ROWS_PER_WEIGHT = 4
CURVATURE_ROWS_AT_LEAST = 1000
# The evidence rule needs a rough fit to start from, and changes slowly.
EVIDENCE_FROM, EVIDENCE_EVERY = 5, 3
SETTLED = 1e-4


def layers_of(theta: Singles, sizes: Sequence[int]) -> list[Singles]:
    """Views of flat weights as (inputs + 1, outputs) matrices."""
    layers, at = [], 0
    for inputs, outputs in pairwise(sizes):
        layers.append(theta[at : at + (inputs + 1) * outputs].reshape(inputs + 1, outputs))
        at += layers[-1].size
    return layers


def initial_weights(sizes: Sequence[int], rng: np.random.Generator) -> Singles:
    parts = [rng.normal(0, 0.7 / np.sqrt(i), (i + 1) * o) for i, o in pairwise(sizes)]
    return np.concatenate(parts).astype(np.float32)


def forward(theta: Singles, sizes: Sequence[int], inputs: Singles) -> tuple[Singles, list[Singles]]:
    """The output, and what fed each layer. Weights past the layers' own are the skip."""
    layers, fed = layers_of(theta, sizes), [inputs]
    for layer in layers[:-1]:
        sums = fed[-1] @ layer[:-1]
        sums += layer[-1]
        fed.append(np.tanh(sums, out=sums))
    output = fed[-1] @ layers[-1][:-1, 0] + layers[-1][-1, 0]
    skip = theta[weight_count(sizes) :]
    return (output + inputs @ skip if len(skip) else output), fed


def backward(theta: Singles, sizes: Sequence[int], fed: list[Singles], scale: Singles) -> list[Singles]:
    """Per layer, the derivative of `scale` x output with respect to that layer's sums."""
    slopes = [scale[:, None]]
    for layer, below in zip(layers_of(theta, sizes)[:0:-1], fed[:0:-1], strict=True):
        spread = slopes[0] * layer[:-1, 0] if layer.shape[1] == 1 else slopes[0] @ layer[:-1].T
        slopes.insert(0, _through_tanh(spread, below))
    return slopes


def gradient(fed: list[Singles], slopes: list[Singles], count: int) -> Singles:
    """The Jacobian's column sums, without forming it."""
    ones = np.ones(len(fed[0]), np.float32)
    parts = [
        p for below, slope in zip(fed, slopes, strict=True) for p in ((below.T @ slope).ravel(), ones @ slope)
    ]
    if sum(map(len, parts)) < count:
        parts.append(slopes[-1][:, 0] @ fed[0])
    return np.concatenate(parts)


def jacobian(fed: list[Singles], slopes: list[Singles], count: int) -> Singles:
    """(rows, weights)."""
    out, at = np.empty((len(fed[0]), count), np.float32), 0
    for below, slope in zip(fed, slopes, strict=True):
        at = _outer_rows(below, slope, out, at)
    if at < count:
        out[:, at:] = fed[0] * slopes[-1]
    return out


# OpenBLAS can flag a correct product of five float32 columns as invalid. A step to a real NaN is rejected.
@np.errstate(invalid="ignore")
def fit_network(
    inputs: Singles,
    target: Floats,
    weights: Floats | None = None,
    *,
    hidden: int | Sequence[int],
    seed: int,
    skip: bool = False,
    decay: float | None = None,
    huber: float | None = None,
    iterations: int = 60,
) -> Networks:
    """Minimise the weighted squared error plus `decay` x the squared weights, on inputs and a target of
    about unit scale. With no `decay`, the evidence rule sets it. Errors past `huber` count linearly."""
    rng = np.random.default_rng(seed)
    inputs, y = np.ascontiguousarray(inputs, np.float32), target.astype(np.float32)
    sizes = [inputs.shape[1], *np.atleast_1d(hidden).tolist(), 1]
    theta = np.append(initial_weights(sizes, rng), np.zeros(sizes[0] * skip, np.float32))
    row_weights = np.ones_like(y) if weights is None else (weights / weights.mean()).astype(np.float32)
    penalty = np.full(len(theta), 0.01 if decay is None else decay)
    groups = _decay_groups(sizes, skip)

    def loss(errors: Singles) -> float:
        size = np.abs(errors)
        inner = size if huber is None else np.minimum(size, huber)
        return float(np.sum(row_weights * inner * (2 * size - inner), dtype=np.float64))

    output, fed = forward(theta, sizes, inputs)
    misfit, damping = loss(y - output), 0.01 * len(y)
    for iteration in range(iterations):
        errors = y - output
        pull = row_weights if huber is None else row_weights * huber / np.maximum(np.abs(errors), huber)
        curvature = _curvature(theta, sizes, fed, pull, rng)
        if decay is None and iteration >= EVIDENCE_FROM and iteration % EVIDENCE_EVERY == 0:
            penalty = _evidence(curvature, penalty, groups, theta, misfit, len(y))
        downhill = gradient(fed, backward(theta, sizes, fed, pull * errors), len(theta)) - penalty * theta
        before = misfit + penalty @ theta**2
        for _ in range(12):
            _, step, failed = lapack.dposv(
                _plus_diagonal(curvature, penalty + damping), downhill, overwrite_a=1
            )
            if not failed:
                trial = (theta + step).astype(np.float32)
                trial_output, trial_fed = forward(trial, sizes, inputs)
                trial_misfit = loss(y - trial_output)
                gain = before - trial_misfit - penalty @ trial**2
                if gain > 0:
                    break
            damping *= 4
        else:
            break
        theta, output, fed, misfit = trial, trial_output, trial_fed, trial_misfit
        # Nielsen's rule: damp less the better the quadratic model foretold the gain.
        damping *= max(0.2, 1 - (2 * gain / (step @ (damping * step + downhill)) - 1) ** 3)
        if gain < SETTLED * before and iteration > 2 * EVIDENCE_FROM:
            break
    split = weight_count(sizes)
    return Networks(np.array(sizes), theta[None, :split].copy(), theta[None, split:].copy())


def _curvature(
    theta: Singles, sizes: Sequence[int], fed: list[Singles], pull: Singles, rng: np.random.Generator
) -> Floats:
    """The Gauss-Newton matrix J'J."""
    wanted = max(CURVATURE_ROWS_AT_LEAST, CURVATURE_ROWS_PER_WEIGHT * len(theta))
    if wanted < len(pull):
        rows = rng.choice(len(pull), wanted, replace=False)
        fed, pull = [below[rows] for below in fed], pull[rows] * np.float32(len(pull) / wanted)
    slopes = backward(theta, sizes, fed, np.sqrt(pull))
    total = np.zeros((len(theta), len(theta)))
    for start in range(0, len(pull), CHUNK):
        part = slice(start, start + CHUNK)
        block = jacobian([below[part] for below in fed], [slope[part] for slope in slopes], len(theta))
        total += block.T @ block
    return total


def _plus_diagonal(matrix: Floats, diagonal: Floats) -> Floats:
    out = matrix.copy()
    out.flat[:: len(out) + 1] += diagonal
    return out.T  # symmetric, and LAPACK wants column order


def _decay_groups(sizes: Sequence[int], skip: bool) -> np.ndarray:
    """Weights that share a decay: those out of each input, so that an idle input fades; each later layer."""
    groups = [np.repeat(np.arange(sizes[0] + 1), sizes[1])]
    later = [weight_count(pair) for pair in pairwise(sizes[1:])] + [sizes[0]] * skip
    groups += [np.full(count, sizes[0] + 1 + index) for index, count in enumerate(later)]
    return np.concatenate(groups)


def _evidence(
    curvature: Floats, penalty: Floats, groups: np.ndarray, theta: Singles, misfit: float, rows: int
) -> Floats:
    """Each group's decay: noise variance x its well-determined weights / its squared weights."""
    # The floor stands in for what float32 rounding took from the matrix.
    floor = 1e-7 * curvature.diagonal().mean()
    factor, failed = lapack.dpotrf(_plus_diagonal(curvature, penalty + floor), overwrite_a=1)
    if failed:
        return penalty
    inverse, _ = lapack.dtrtri(factor, overwrite_c=1)
    determined = np.bincount(groups, 1 - (penalty + floor) * np.einsum("ij,ij->i", inverse, inverse)).clip(0)
    noise = misfit / max(rows - determined.sum(), 0.1 * rows)
    size = np.bincount(groups, theta.astype(np.float64) ** 2)
    # One pseudo-weight of the typical size keeps a group from being shut off for good.
    typical = size.sum() / max(determined.sum(), 1)
    decays: Floats = noise * (determined + 0.1) / (size + 0.001 * typical + 1e-12)
    return np.take(decays, groups)


@kernel
def _through_tanh(spread: Singles, activation: Singles) -> Singles:
    flat, values = spread.reshape(-1), activation.reshape(-1)
    for i in range(len(flat)):
        flat[i] *= np.float32(1) - values[i] * values[i]
    return spread


@kernel
def _outer_rows(below: Singles, slope: Singles, out: Singles, at: int) -> int:
    """Write each row's outer product of (below, 1) and slope from column `at`; return where it ends."""
    fan, width = below.shape[1], np.uint64(slope.shape[1])
    for row in range(len(out)):
        for i in range(fan + 1):
            x, start = below[row, i] if i < fan else np.float32(1), np.uint64(at + i * slope.shape[1])
            for j in range(width):
                out[row, start + j] = x * slope[row, j]
    return int(at + (fan + 1) * slope.shape[1])
