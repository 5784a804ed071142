"""Seasonal patterns, which may drift from cycle to cycle, and are shrunk by their noise."""

from dataclasses import dataclass

import numpy as np

from giveortake.models.arrays import Floats, Ints
from giveortake.models.forecast.base.windows import TINY, known_or_zero, line, moving_mean

# How much a cycle weighs against the next one. The memories are averaged by how well they predict a cycle.
MEMORIES = np.array([1.0, 0.9, 0.75, 0.55])
# Errors within a cycle are far from independent, so their likelihood counts for only this share.
TEMPER = 0.15
# In mean absolute residuals: a holiday or an outage moves its phase no further than this.
OUTLIER = 3.0
# A harmonic's noise is judged with those whose frequency is within this factor.
BAND = 1.5
# A phase's mean counts only when this many cycles show it, or it would absorb the effects of drivers.
CYCLES_NEEDED = 3


@dataclass(frozen=True)
class Pattern:
    """One season. All but `past` broadcast to (origins, steps)."""

    past: Floats
    future: Floats
    variance: Floats  # of the estimate of `future`
    alternatives: list[Floats]  # what other estimates of the pattern would add to `future`
    noisiness: Floats  # the log of a phase's residuals over the average phase's


@dataclass(frozen=True)
class Cycles:
    """Windows laid out as (origins, cycles, phases), with phase 0 at step 1. A period may be fractional."""

    places: Ints  # (cycles, phases); negative before the window starts
    cells: Ints  # for each place in the window, its flat cell

    @staticmethod
    def of(width: int, period: float) -> "Cycles":
        starts = width - np.round(np.arange(np.ceil(width / period), 0, -1) * period).astype(np.int64)
        places = starts[:, None] + np.arange(int(period))
        return Cycles(places, np.searchsorted(places.ravel(), np.arange(width), "right") - 1)

    def fold(self, windows: Floats) -> tuple[Floats, Floats]:
        """The values with 0 for the unknown, and 1 where they are known."""
        folded = np.where(self.places >= 0, windows[:, np.maximum(self.places, 0)], np.nan)
        return known_or_zero(folded), 1.0 - np.isnan(folded)

    def unfold(self, folded: Floats) -> Floats:
        """A single cycle stands for all."""
        flat = folded.reshape(len(folded), -1)
        return flat[:, self.cells % flat.shape[1]]


def phase_means(windows: Floats, period: float) -> Floats:
    """For each place, the mean of its window at that phase of the cycle, or 0 with too few cycles."""
    cycles = Cycles.of(windows.shape[1], period)
    folded, known = cycles.fold(windows)
    counts = known.sum(axis=1, keepdims=True)
    return cycles.unfold(
        folded.sum(axis=1, keepdims=True) / np.maximum(counts, 1) * (counts >= CYCLES_NEEDED)
    )


def remove_seasons(
    windows: Floats, periods: tuple[float, ...], horizon: int, intermittent: Floats
) -> tuple[Floats, list[Pattern]]:
    """Backfit: fixed patterns first, so that a short season's drift cannot swallow a longer season."""
    layouts = [Cycles.of(windows.shape[1], period) for period in periods]
    patterns: list[Pattern] = []
    pasts: list[Floats] = [np.zeros((1, 1))] * len(periods)
    for drifting in (False, True):
        for i, (period, cycles) in enumerate(zip(periods, layouts, strict=True)):
            swings, known = cycles.fold(_detrended(windows, int(period)) + pasts[i])
            if drifting:
                phases = np.round(np.arange(horizon) % period).astype(np.int64) % int(period)
                patterns.append(_drifting(swings, known, cycles, phases, intermittent))
                past = patterns[-1].past
            else:
                past = cycles.unfold(shrunk_pattern(swings, known, intermittent))
            windows, pasts[i] = windows + pasts[i] - past, past
    return windows, patterns


def shrunk_pattern(swings: Floats, known: Floats, intermittent: Floats) -> Floats:
    """From (origins, cycles, phases), the (origins, 1, phases) pattern that does not drift."""
    fixed, residuals, freedom = _fixed(swings, known, intermittent)
    gains, _ = _gains(fixed, residuals, freedom, known.sum(axis=(1, 2)) / swings.shape[2])
    return _filtered(fixed, gains)


def _detrended(windows: Floats, span: int) -> Floats:
    # With the line gone, a moving mean that is cut short at the ends stays about unbiased.
    level = windows - line(windows)[1] * np.arange(1 - windows.shape[1], 1)
    return level - moving_mean(level, span)


def _fixed(swings: Floats, known: Floats, intermittent: Floats) -> tuple[Floats, Floats, Floats]:
    """Each phase's mean, the clipped residuals, and their degrees of freedom."""
    counts = known.sum(axis=1, keepdims=True)
    means = swings.sum(axis=1, keepdims=True) / np.maximum(counts, 1)
    residuals = (swings - means) * known
    total = counts.sum(axis=(1, 2))
    freedom = total - (counts > 0).sum(axis=(1, 2))
    typical = np.abs(residuals).sum(axis=(1, 2)) / np.maximum(np.sqrt(total * freedom), 1)
    reach = (OUTLIER * typical[:, None] / np.maximum(1 - intermittent, TINY))[:, None]
    residuals = np.minimum(np.maximum(residuals, -reach), reach)
    shift = residuals.sum(axis=1, keepdims=True) / np.maximum(counts, 1)
    return means + shift, (residuals - shift) * known, freedom


def _drifting(swings: Floats, known: Floats, cycles: Cycles, phases: Ints, intermittent: Floats) -> Pattern:
    fixed, residuals, freedom = _fixed(swings, known, intermittent)
    swings, counts = (fixed + residuals) * known, known.sum(axis=1, keepdims=True)
    order = np.arange(swings.shape[1])
    # (memories, 1, cycles, cycles): the weight of each cycle in the pattern of each other
    nearness = MEMORIES[:, None, None, None] ** np.abs(order[:, None] - order)
    sums, weights = nearness @ swings, nearness @ known
    smooth = sums / np.maximum(weights, TINY)
    left_out = (sums - swings) / np.maximum(weights - known, TINY)
    misses = (np.abs(swings - left_out) * (known * (counts > 1))).sum(axis=(2, 3))
    probability = -TEMPER * freedom * np.log(misses + TINY)
    probability = np.exp(probability - probability.max(axis=0))
    probability /= probability.sum(axis=0)
    pattern = np.einsum("mo,mocp->ocp", probability, smooth)

    squares = np.einsum("mc,oc->mo", nearness[:, 0, -1] ** 2, known.sum(axis=2))
    cycles_seen = weights[:, :, -1].sum(axis=2) ** 2 / np.maximum(squares, TINY) / swings.shape[2]
    gains, variance = _gains(pattern[:, -1:], residuals, freedom, (probability * cycles_seen).sum(axis=0))
    shrunk, latest = _filtered(pattern, gains), pattern[:, -1]
    alternatives = [
        latest - shrunk[:, -1],
        smooth[-1, :, -1] - latest,
        fixed[:, 0] - latest,
        (swings[:, -1] - latest) * known[:, -1],
    ]
    sizes = np.abs(residuals).sum(axis=1)
    usual = sizes.sum(axis=1, keepdims=True) / np.maximum(counts.sum(axis=2), 1)
    noisiness = (sizes + 2 * usual + TINY) / (counts[:, 0] + 2)
    return Pattern(
        cycles.unfold(shrunk),
        shrunk[:, -1, phases],
        variance,
        [(each - each.mean(axis=1, keepdims=True))[:, phases] for each in alternatives],
        np.log(noisiness / noisiness.mean(axis=1, keepdims=True))[:, phases],
    )


def _gains(pattern: Floats, residuals: Floats, freedom: Floats, cycles_seen: Floats) -> tuple[Floats, Floats]:
    """Wiener gains, half judged over all harmonics and half one by one; and the noise that they pass."""
    phases = pattern.shape[2]
    power = np.abs(np.fft.rfft(pattern[:, 0])[:, 1:]) ** 2
    noise = (np.abs(np.fft.rfft(residuals)[:, :, 1:]) ** 2).sum(axis=1)
    noise = _band_means(noise) * (phases / np.maximum(freedom * cycles_seen, TINY))[:, None] + TINY**2
    overall = 1 - 1 / np.maximum((power / noise).mean(axis=1, keepdims=True), 1)
    each = 1 - 1 / np.maximum((power + _band_means(power)) / 2 / noise, 1)
    # The noise is unknown until a good part of a second cycle has been seen.
    gains = (overall + each) / 2 * np.clip(2 * freedom / phases - 0.2, 0, 1)[:, None]
    return gains, 2 * (gains * noise).sum(axis=1, keepdims=True) / phases**2


def _band_means(spectrum: Floats) -> Floats:
    harmonic = np.arange(1, spectrum.shape[1] + 1)
    first = np.ceil(harmonic / BAND).astype(np.int64) - 1
    last = np.minimum((harmonic * BAND).astype(np.int64), len(harmonic)) - 1
    sums = np.cumsum(spectrum, axis=1)
    means: Floats = np.maximum(sums[:, last] - sums[:, first] + spectrum[:, first], 0) / (last - first + 1)
    return means


def _filtered(pattern: Floats, gains: Floats) -> Floats:
    spectrum = np.fft.rfft(pattern)
    spectrum[:, :, 0] = 0
    spectrum[:, :, 1:] *= gains[:, None]
    return np.fft.irfft(spectrum, pattern.shape[2])
