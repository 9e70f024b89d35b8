"""Renders the service's state for Prometheus. Every API process reports the same figures."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import accumulate

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.registry import Collector
from prometheus_client.utils import floatToGoString

from upheld.store import backlog
from upheld.store.errors import Unavailable
from upheld.store.handle import Store
from upheld.store.health import require_writable
from upheld.store.live.meter import BUCKETS
from upheld.store.live.presence import ROLES, count_present

COUNTERS = {
    "jobs": ("Jobs that a worker ended.", ["kind", "status"]),
    "recommendations": ("Results, by recommendation.", ["recommendation"]),
    "claims": ("Claims in results, by verdict.", ["verdict"]),
    "jobs_cut_short": ("Results with pending claims, by reason; `deadline` counts deadline hits.", ["reason"]),
    "leases_lost": ("Times that a worker went silent while it held jobs.", []),
    "webhook_attempts": ("Attempts to deliver a webhook.", ["outcome"]),
    "webhooks_abandoned": ("Webhooks that were given up on.", []),
    "http_requests": ("Requests to the API.", ["method", "route", "status"]),
}
# Present from the start, since `increase` cannot see a counter's first step from nothing.
ALERTED_ON = [
    ("leases_lost",),
    ("webhooks_abandoned",),
    ("webhook_attempts", "failure"),
    ("jobs_cut_short", "deadline"),
]


class ServiceCollector(Collector):
    def __init__(self, store: Store) -> None:
        self._store = store

    def collect(self) -> Iterator[Metric]:
        backlogs, writable = {}, False
        with suppress(Unavailable), self._store.transaction() as tx:
            backlogs = backlog.measure(tx)
            require_writable(tx)
            writable = True
        present = count_present(self._store.live)
        yield _gauge("store_up", "Whether it works.", "store", postgres=writable, redis=present is not None)
        depths = {str(queue): waiting.depth for queue, waiting in backlogs.items()}
        yield _gauge("queue_depth", "Jobs, batch rows or webhooks that are waiting.", "queue", **depths)
        ages = {str(queue): waiting.oldest_seconds for queue, waiting in backlogs.items()}
        yield _gauge("queue_oldest_seconds", "Age of the oldest waiting work.", "queue", **ages)
        if present is None:
            return
        yield _gauge("processes", "Running processes.", "role", **{role: present[role] for role in ROLES})
        totals = dict.fromkeys(ALERTED_ON, 0.0) | self._store.meter.totals()
        for name, (meaning, label_names) in COUNTERS.items():
            counter = CounterMetricFamily(f"upheld_{name}", meaning, labels=label_names)
            for series in sorted(series for series in totals if series[0] == name):
                counter.add_metric(series[1:], totals[series])
            yield counter
        yield _stage_times(totals)


def _gauge(name: str, meaning: str, label: str, **values: float) -> Metric:
    gauge = GaugeMetricFamily(f"upheld_{name}", meaning, labels=[label])
    for label_value, value in values.items():
        gauge.add_metric([label_value], value)
    return gauge


def _stage_times(totals: Mapping[tuple[str, ...], float]) -> Metric:
    histogram = HistogramMetricFamily("upheld_stage_seconds", "Time in each stage.", labels=["queue", "stage"])
    for series in sorted(series[:-1] for series in totals if (series[0], series[-1]) == ("stage_seconds", "sum")):
        counts = accumulate(totals.get((*series, str(index)), 0) for index in range(len(BUCKETS)))
        buckets = list(zip(map(floatToGoString, BUCKETS), counts, strict=True))
        histogram.add_metric(series[1:], buckets, totals[(*series, "sum")])
    return histogram
