"""What planners decide by: the stock for a lead time, and intervals for sums of series."""

import warnings

import numpy as np
import polars as pl

from benchmarks.forecasts.operations import ours, peers
from benchmarks.forecasts.operations.sets import LEVEL, OperationsSet, score
from benchmarks.hardware import print_table
from giveortake.models.forecast.model import Forecaster
from giveortake.models.query import Query

SERVICE = 0.95
# Each method is asked for these quantiles, and the least one that gives the service is taken.
TRIED = tuple(round(0.9 + 0.005 * step, 3) for step in range(19))
# The peer's models see this many years, which keeps their fits within minutes.
PEER_YEARS = 15


def report_stock(data: OperationsSet, model: Forecaster) -> None:
    """Service is the share of lead times, one horizon long, whose demand the stock meets."""
    demand, names = data.truth.sum(axis=2), [f"total_quantile_{each}" for each in TRIED]
    mean, dispersion = (each[:, :, 0] for each in peers.tsb(data))
    stocks = {
        "giveortake": ours.forecasts(data, model, names, total=True, quantiles=TRIED)[0][..., -1],
        "tsb_negative_binomial": np.array(
            [peers.negative_binomial(data.horizon * mean, dispersion, each) for each in TRIED]
        ),
    }
    rows, asked = [], TRIED.index(SERVICE)
    for name, stock in stocks.items():
        service, units = (demand <= stock).mean(axis=(1, 2)), stock.mean(axis=(1, 2))
        rows.append([name, units[asked], f"{service[asked]:.1%}", np.interp(SERVICE, service, units)])
    header = ["Method", f"Units at quantile {SERVICE}", "Their service", f"Units for {SERVICE:.0%} service"]
    print_table(header, rows, f"{data.name}: stock for {data.horizon} steps")


def report_sums(data: OperationsSet, model: Forecaster, by: str) -> None:
    """From the first origin: one sum for each value of `by`, and one of all series."""
    keys = data.grid.filter(at=0).select(data.series)
    groups = keys[by].unique().sort().to_list()
    members = {f"by {by}": np.array([keys[by] == each for each in groups]), "all": np.ones((1, len(keys)))}
    theirs, rows = _min_trace(data, np.vstack(list(members.values())).astype(float)), []
    for (name, summing), options in zip(members.items(), ({"by": (by,)}, {"sum": True}), strict=True):
        answer = pl.DataFrame(model.forecast(None, Query(level=LEVEL, **options)).columns)
        answer = answer.sort(*options.get("by", ()), "step").select(ours.BOUNDED)
        own = answer.to_numpy().T.reshape(3, len(summing), -1)
        for method, forecasts in ({"giveortake": own} | theirs).items():
            scores = score(summing @ data.truth[0], *forecasts[:, : len(summing)])
            rows.append([name, method, scores["interval_score"], scores["rmse"], scores["coverage"]])
        theirs = {method: forecasts[:, len(summing) :] for method, forecasts in theirs.items()}
    print_table(["Sums", "Method", "Interval score", "RMSE", "Coverage"], rows, f"{data.name}: sums")


def report_coverage_of_sums(data: OperationsSet, model: Forecaster) -> None:
    """From every origin, by each key column, of the series that have a value at every step."""
    keys, rows = data.grid.filter(at=0).select(data.series).cast(pl.String), []
    for by in data.series:
        parts = []
        for origin, truth in zip(data.origins, data.truth, strict=True):
            if not (whole := ~np.isnan(truth).any(axis=1)).any():
                continue
            fresh, query = ours.table(data.fresh(origin)), Query(level=LEVEL, by=(by,))
            answer = model.forecast(fresh, query, keys.filter(whole).to_dicts()).columns
            groups = answer[by][:: data.horizon]
            sums = [truth[whole & (keys[by] == group).to_numpy()].sum(axis=0) for group in groups]
            parts.append([np.concatenate(sums), *(answer[name] for name in ours.BOUNDED)])
        scores = score(*np.hstack(parts))
        rows.append([f"by {by}", f"{scores['coverage']:.3f}", f"{scores['bias']:+.1%}"])
    print_table(["Sums", "Coverage", "Bias"], rows, f"{data.name}: sums")


def _min_trace(data: OperationsSet, summing: np.ndarray) -> dict[str, np.ndarray]:
    """AutoETS at every level, reconciled by hierarchicalforecast: (3, sums and then series, steps)."""
    from hierarchicalforecast.methods import MinTrace
    from scipy.stats import norm
    from statsforecast.models import AutoETS

    season, percent = peers.SEASONS[data.every][0], round(100 * LEVEL)
    matrix = np.vstack([summing, np.eye(summing.shape[1])])
    past = matrix @ np.nan_to_num(data.values[:, : data.first][:, -PEER_YEARS * season :])
    with warnings.catch_warnings(action="ignore"):
        runs = [AutoETS(season).forecast(y, data.horizon, level=[percent], fitted=True) for y in past]
    mean, upper, fitted = (np.array([run[n] for run in runs]) for n in ("mean", f"hi-{percent}", "fitted"))
    results = {}
    for method in ("mint_shrink", "wls_var"):
        reconciled = MinTrace(method).fit_predict(
            matrix, mean, y_insample=past, y_hat_insample=fitted, level=[percent], seed=0,
            sigmah=(upper - mean) / norm.ppf((1 + LEVEL) / 2), intervals_method="normality",
        )  # fmt: skip
        bounds = np.moveaxis(reconciled["quantiles"], 2, 0)
        results[f"MinTrace, {method}"] = np.array([reconciled["mean"], *bounds])
    return results
