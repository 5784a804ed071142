"""A backtest in figures, beside the seasonal naive forecast."""

from typing import Any

import numpy as np

from giveortake.models.arrays import Floats, Ints
from giveortake.models.evaluation.overlap import series_correlation
from giveortake.models.evaluation.scores import bias_share, summarise
from giveortake.models.forecast.held_out import HeldOutForecasts
from giveortake.training.forecast.cases import Cases


def summarise_backtest(
    tested: HeldOutForecasts | None, cases: Cases | None, level: float, horizon: int
) -> dict[str, Any]:
    """`cases` are those that calibrated the bounds."""
    head = {"level": level, "calibration_windows": _windows(cases, horizon)}
    if tested is None or not len(tested.step):
        return head | {"rows": 0, "by_step": []}
    order = np.argsort(tested.step, kind="stable")
    steps = np.split(order, np.flatnonzero(np.diff(tested.step[order])) + 1)
    return head | {
        **_measure(tested, order, level),
        "series": len(np.unique(tested.series)),
        "series_correlation": series_correlation(tested),
        "origins": int(np.count_nonzero(np.diff(tested.series) | np.diff(tested.origin))) + 1,
        "by_step": [{"step": int(tested.step[rows[0]]), **_measure(tested, rows, level)} for rows in steps],
    }


def _windows(cases: Cases | None, horizon: int) -> int:
    """Stretches of one horizon in one series: about how many independent forecasts the scores amount to."""
    return max(len(np.unique(cases.series)), round(cases.distinct_values() / horizon)) if cases else 0


def _measure(tested: HeldOutForecasts, rows: Ints, level: float) -> dict[str, Any]:
    truth, unit = tested.truth[rows], tested.naive_error[rows]
    volume = float(np.abs(truth).sum())

    def errors(median: Floats, mean: Floats, prefix: str) -> dict[str, float | None]:
        """Absolute errors are those of the median, which is what makes them least."""
        error, size = np.abs(truth - median), np.abs(truth) + np.abs(median)
        return {
            f"{prefix}rmse": float(np.sqrt(np.mean((mean - truth) ** 2))),
            f"{prefix}bias": bias_share((truth - mean).sum(), truth.sum(), volume),
            f"{prefix}wape": float(100 * error.sum() / volume) if volume else None,
            f"{prefix}mae": float(error.mean()),
            f"{prefix}smape": float(np.mean(200 * error / np.where(size > 0, size, 1))),
            f"{prefix}mase": float(np.mean(error[unit > 0] / unit[unit > 0])) if unit.any() else None,
        }

    measured = summarise(truth, tested.lower[rows], tested.upper[rows], level)
    kept = {name: measured[name] for name in ("rows", "covered", "coverage", "width", "interval_score")}
    naive = tested.naive[rows]
    return kept | errors(tested.median[rows], tested.estimate[rows], "") | errors(naive, naive, "naive_")
