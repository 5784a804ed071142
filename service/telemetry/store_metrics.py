"""The store's counters. Coverage itself goes to the same counters as an evaluation's."""

from collections.abc import Mapping

from prometheus_client import Counter
from prometheus_client.core import GaugeMetricFamily, Metric

from giveortake.models.correction.correction import Correction

RECORDED = Counter("giveortake_recorded_rows", "Served rows that the store has.", ["model"])
UNRECORDED = Counter("giveortake_unrecorded_rows", "Served rows that the store did not take.", ["model"])
OUTCOMES = Counter("giveortake_outcomes", "True values taken, by result.", ["model", "result"])
STORE_ERRORS = Counter("giveortake_store_errors", "Calls to the store that failed.", ["reason"])


def start_at_zero(models: list[str]) -> None:
    """Prometheus misses the first rise of a series that does not."""
    for reason in ("unavailable", "full"):
        STORE_ERRORS.labels(reason)
    for name in models:
        UNRECORDED.labels(name)
        for result in ("matched", "unmatched", "repeated"):
            OUTCOMES.labels(name, result)


def correction_gauges(corrections: Mapping[tuple[str, str], Correction | None]) -> list[Metric]:
    """`corrections` goes by each model's name and id."""
    labels = ["model", "id"]
    shift = GaugeMetricFamily(
        "giveortake_correction_shift", "In standard deviations of a row.", labels=labels
    )
    stretch = GaugeMetricFamily("giveortake_correction_stretch", "The factor on the widths.", labels=labels)
    for values, correction in corrections.items():
        shift.add_metric(values, correction.shift if correction else 0.0)
        stretch.add_metric(values, correction.stretch if correction else 1.0)
    return [shift, stretch]
