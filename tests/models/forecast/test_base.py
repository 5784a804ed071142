"""The base forecast's parts, against plain references and against series whose future is known."""

import numpy as np
import pytest

from giveortake.models.forecast.base import smoothing, windows
from giveortake.models.forecast.base.effects import Effects
from giveortake.models.forecast.base.forecast import Base
from giveortake.models.forecast.base.lags import Lags
from giveortake.models.forecast.base.scaling import Scaling


def base_forecast(past, periods, horizon):
    past = np.atleast_2d(past).astype(float)
    drivers = np.zeros((len(past), past.shape[1] + horizon, 0))
    outlook = Base(periods, horizon, Effects.unknown(0)).outlook(past, drivers)
    return outlook.scaling.to_values(outlook.centre), outlook


@pytest.fixture
def holed():
    values = np.random.default_rng(0).normal(size=(3, 41)).cumsum(axis=1)
    values[0, :9] = values[1, 20:24] = np.nan
    return values


def test_filters_agree_with_the_kalman_filter_in_matrix_form(holed):
    results = smoothing.run_filters(holed, smoothing.GRID[1:], np.full(3, np.inf))
    seen = np.array([1.0, 0, 1])
    for row, values in enumerate(holed):
        values = values[np.isfinite(values).argmax() :]
        for g, (noise, level, slope, damping, first, swing, fading) in enumerate(smoothing.GRID[1:].T):
            move, steady = np.array([[1, 1, 0], [0, damping, 0], [0, 0, fading]]), swing / (1 - fading**2)
            state = np.array([values[0], 0, 0])
            doubt = np.array([[noise + steady, 0, -steady], [0, first, 0], [-steady, 0, steady]])
            squares, logs = [], 0.0
            for value in values[1:]:
                state, doubt = move @ state, move @ doubt @ move.T + np.diag([level, slope, swing])
                if np.isfinite(value):
                    variance, error = seen @ doubt @ seen + noise, value - seen @ state
                    gain = doubt @ seen / variance
                    state, doubt = state + gain * error, doubt - np.outer(gain, gain) * variance
                    squares, logs = [*squares, error**2 / variance], logs + np.log(variance)
            expected = [
                *state,
                seen @ doubt @ seen,
                doubt[1, 1],
                np.sqrt(squares).mean(),
                np.mean(squares),
                logs,
            ]
            np.testing.assert_allclose(results[:8, row, g], expected, rtol=1e-8, atol=1e-10)


def test_window_statistics_skip_what_is_unknown(holed):
    np.testing.assert_allclose(windows.mean(holed, 30)[:, 0], np.nanmean(holed[:, -30:], axis=1))
    ages, known = np.arange(-40, 1), np.isfinite(holed[1])
    slope, at_origin = np.polyfit(ages[known], holed[1, known], 1, w=np.sqrt(0.9 ** -ages[known]))
    np.testing.assert_allclose(np.array(windows.line(holed, memory=0.9))[:, 1, 0], [at_origin, slope])
    centred = np.convolve(holed[2], [1, 2, 2, 2, 1], "valid") / 8
    np.testing.assert_allclose(windows.moving_mean(holed, 4)[2, 2:-2], centred)


@pytest.mark.parametrize("curved", [False, True])
def test_scaling_goes_there_and_back(curved):
    scaling, values = (
        Scaling(np.array([[7.0]]), np.array([[float(curved)]]), np.array([[0.0, 0.9, -0.4]])),
        [[0, 3, 500.0]],
    )
    np.testing.assert_allclose(scaling.to_values(scaling.to_model(np.array(values))), values, atol=1e-12)


@pytest.mark.parametrize(
    ("periods", "length"), [((12,), 96), ((365.25 / 7,), 300), ((24, 168), 900), ((7, 365.25), 1400)]
)
def test_seasons_are_carried_forward(periods, length):
    t = np.arange(length + 30)
    clean = 100 + sum(12 * np.sin(2 * np.pi * t / period + 1) for period in periods)
    noisy = clean + np.random.default_rng(0).normal(0, 1, len(t))
    estimate, _ = base_forecast(noisy[:length], periods, 30)
    assert np.abs(estimate - clean[length:]).mean() < 1


def test_noise_is_not_taken_for_a_season():
    noise = np.random.default_rng(0).normal(100, 5, (200, 48))
    estimate, _ = base_forecast(noise, (12,), 12)
    # Four cycles' plain means would vary by 5 / sqrt(4).
    assert estimate.std(axis=1).mean() < 1


def test_a_random_walks_expected_error_grows_with_the_root_of_the_step():
    walks = np.random.default_rng(0).normal(size=(100, 300)).cumsum(axis=1) - 500
    _, outlook = base_forecast(walks, (), 16)
    error = (outlook.error * outlook.traits.unit).mean(axis=0)
    np.testing.assert_allclose(error[[0, 3, 15]], [1, 2, 4], rtol=0.12)


def test_an_origin_is_the_same_alone_and_among_longer_ones():
    rng = np.random.default_rng(0)
    batch = rng.gamma(9, 3, (2, 400))
    for length in (1, 3, 17, 60):
        padded = np.vstack([np.append(np.full(400 - length, np.nan), batch[0, -length:]), batch[1]])
        (_, together), (_, alone) = (
            base_forecast(past, (7, 30.5), 5) for past in (padded, batch[0, -length:])
        )
        for name in ("centre", "error", "leads", "context", "risks"):
            np.testing.assert_allclose(getattr(together, name)[:1], getattr(alone, name), atol=1e-5)


def test_lag_features_read_nothing_from_the_origin_on_or_of_another_series():
    rng, cases = np.random.default_rng(0), np.arange(10)
    values, first, origin = rng.normal(size=2000), np.full(10, 300), np.full(10, 1200)
    changed = np.where((np.arange(2000) < 300) | (np.arange(2000) >= 1200), 99.0, values)
    before, after = (
        Lags(each, np.zeros(2000), first, origin, origin + cases).features((7.0, 365.25), 1500)
        for each in (values, changed)
    )
    np.testing.assert_allclose(before[0], after[0], atol=1e-6)
    np.testing.assert_allclose(before[1], values[1172:1200].mean())
