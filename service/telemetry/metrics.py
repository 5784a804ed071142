"""Prometheus metrics. Each worker counts into files of its own, and a scrape adds them up."""

import os
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from typing import Any

from prometheus_client import REGISTRY, CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.multiprocess import MultiProcessCollector

from giveortake.models.bundle.file import Bundle
from giveortake.service.telemetry.metric_files import FOLDER_VARIABLE

METRICS_TYPE = "text/plain; version=0.0.4; charset=utf-8"
BUCKETS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 2.5, 10, 60)
OUTCOMES = ("loaded", "removed", "failed")

REQUESTS = Counter("giveortake_requests", "Requests answered.", ["route", "status"])
LATENCY = Histogram(
    "giveortake_request_seconds", "Time until the answer is ready.", ["route"], buckets=BUCKETS
)
ROWS = Counter("giveortake_rows", "Rows answered.", ["model"])
UNFAMILIAR = Counter(
    "giveortake_unfamiliar_rows", "Rows answered that are unlike any in training.", ["model"]
)
FLAGGED = Counter("giveortake_flagged_rows", "Rows given an error in place of an answer.", ["model"])
RELOADS = Counter("giveortake_reloads", "Bundle files that changed, by outcome.", ["model", "outcome"])
# These carry the id, so that a recalibrated bundle starts with a clean record.
EVALUATED = Counter("giveortake_evaluated_rows", "Rows sent with their true values.", ["model", "id"])
COVERED = Counter("giveortake_covered_rows", "Evaluated rows inside their interval.", ["model", "id"])
PROMISED = Counter("giveortake_promised_rows", "Evaluated rows times the level asked for.", ["model", "id"])


class ModelMeters:
    """One loaded bundle's counters. They start at zero, since Prometheus misses a series' first rise."""

    def __init__(self, name: str, id: str) -> None:
        self._rows, self._unfamiliar, self._flagged = (m.labels(name) for m in (ROWS, UNFAMILIAR, FLAGGED))
        self._evaluated, self._covered, self._promised = (
            m.labels(name, id) for m in (EVALUATED, COVERED, PROMISED)
        )
        for outcome in OUTCOMES:
            RELOADS.labels(name, outcome)

    def count_rows(self, rows: int, unfamiliar: int = 0, flagged: int = 0) -> None:
        self._rows.inc(rows)
        if unfamiliar:
            self._unfamiliar.inc(unfamiliar)
        if flagged:
            self._flagged.inc(flagged)

    def count_coverage(self, rows: float, covered: float, level: float) -> None:
        self._evaluated.inc(rows)
        self._covered.inc(covered)
        self._promised.inc(rows * level)


def count_request(route: str, status: int, seconds: float) -> None:
    requests, latency = _request_meters(route, status)
    requests.inc()
    latency.observe(seconds)


@cache
def _request_meters(route: str, status: int) -> tuple[Counter, Histogram]:
    return REQUESTS.labels(route, status), LATENCY.labels(route)


def exposition(loaded: Mapping[str, Bundle], more: Iterable[Metric] = ()) -> bytes:
    """All workers' counts, and the models that this worker serves."""

    class Loaded:
        def collect(self) -> Iterator[Metric]:
            labels = ["model", "id", "kind"]
            info = GaugeMetricFamily("giveortake_model_info", "Loaded models.", labels=labels)
            rows = GaugeMetricFamily(
                "giveortake_calibration_rows", "Rows that set the widths.", labels=labels[:2]
            )
            for name, bundle in loaded.items():
                info.add_metric([name, bundle.id, bundle.kind], 1)
                rows.add_metric([name, bundle.id], bundle.calibration_worth)
            yield from (info, rows, *more)

    registry: Any = CollectorRegistry()
    if FOLDER_VARIABLE in os.environ:
        MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
    else:  # An app that runs in one process, without gunicorn.
        registry.register(REGISTRY)
    registry.register(Loaded())
    return generate_latest(registry)
