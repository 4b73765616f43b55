"""Prometheus metrics. All come from the database, so every API process gives the same."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from prometheus_client import generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from stopwise.contract.figures import FIGURES, Interval
from stopwise.contract.queues import QueueStatus
from stopwise.server.service import status
from stopwise.server.service.sessions import Sessions
from stopwise.server.store import job_queue
from stopwise.server.store.context import AppContext
from stopwise.server.store.job_queue import JOB_KINDS

_OF_A_QUEUE: dict[str, tuple[str, Callable[[QueueStatus], float]]] = {
    "items": ("Items in the data set.", lambda queue: queue.items),
    "labels": ("Items with a current human answer.", lambda queue: queue.labels),
    "leased": ("Items that annotators hold.", lambda queue: queue.leased),
    "lag": ("Label changes that the serving model has not seen.", lambda queue: queue.lag),
    "expected_error": ("Expected error on new data.", lambda queue: queue.expected_error.mean),
    "expected_error_low": ("Low end of its 90% interval.", lambda queue: queue.expected_error.low),
    "expected_error_high": ("High end of its 90% interval.", lambda queue: queue.expected_error.high),
    "job_failing": ("1 while one of its jobs keeps failing.", lambda queue: bool(queue.workers.error)),
}
_OF_A_SEARCH: dict[str, tuple[str, Callable[[int, Interval], float]]] = {
    "found": ("Items of the class that a search has found.", lambda found, _: found),
    "remaining": ("Unread items of that class, as expected.", lambda _, remaining: remaining.mean),
    "remaining_low": ("Low end of their 90% interval.", lambda _, remaining: remaining.low),
    "remaining_high": ("High end of their 90% interval.", lambda _, remaining: remaining.high),
}
_OF_AN_INTERVAL = {
    "mean": "A class's expected {}.",
    "low": "Low end of the 90% interval of its {}.",
    "high": "High end of the 90% interval of its {}.",
}
_OF_A_WORKER = {
    "job_runs": ("Jobs run since the worker started.", "runs", 1),
    "job_failures": ("Jobs that failed.", "failures", 1),
    "job_seconds": ("Time spent in jobs.", "microseconds", 1e-6),
}


@dataclass
class _Scrape(Collector):
    sessions: Sessions
    only: str | None

    def collect(self) -> Iterator[Metric]:
        yield from _of_queues(status.of_all(self.sessions, self.only))
        if not self.only:
            yield from _of_jobs(self.sessions.app)


def exposition(sessions: Sessions, only: str | None) -> bytes:
    """With `only`, of that queue and nothing else."""
    return generate_latest(_Scrape(sessions, only))


def _of_queues(queues: list[QueueStatus]) -> Iterator[Metric]:
    for name, (meaning, value_of) in _OF_A_QUEUE.items():
        gauge = GaugeMetricFamily(f"stopwise_queue_{name}", meaning, labels=["queue"])
        for queue in queues:
            gauge.add_metric([queue.name], value_of(queue))
        yield gauge
    stopped = GaugeMetricFamily("stopwise_queue_stopped", "1 if it asks no more.", labels=["queue", "reason"])
    for queue in queues:
        stopped.add_metric([queue.name, queue.stop.reason if queue.stop else ""], bool(queue.stop))
    yield stopped
    for name, (meaning, count_of) in _OF_A_SEARCH.items():
        gauge = GaugeMetricFamily(f"stopwise_queue_{name}", meaning, labels=["queue"])
        for queue in queues:
            if queue.found is not None and queue.remaining:
                gauge.add_metric([queue.name], count_of(queue.found, queue.remaining))
        yield gauge
    for figure in FIGURES:
        for end, meaning in _OF_AN_INTERVAL.items():
            name = f"stopwise_class_{figure}_{end}".removesuffix("_mean")
            gauge = GaugeMetricFamily(name, meaning.format(figure), labels=["queue", "class"])
            for queue in queues:
                for found in queue.per_class:
                    gauge.add_metric([queue.name, found.name], getattr(getattr(found, figure), end))
            yield gauge


def _of_jobs(app: AppContext) -> Iterator[Metric]:
    with app.database.read() as connection:
        workers, due = job_queue.live_workers(connection), job_queue.count_due(connection)
    alive = Counter(kind for totals in workers.values() for kind in totals)
    for name, meaning, counts in [
        ("workers", "Live workers that take this kind of job.", alive),
        ("jobs_due", "Jobs that are waiting or running.", due),
    ]:
        gauge = GaugeMetricFamily(f"stopwise_{name}", meaning, labels=["kind"])
        for kind in JOB_KINDS:
            gauge.add_metric([kind], counts.get(kind, 0))
        yield gauge
    for name, (meaning, field, unit) in _OF_A_WORKER.items():
        counter = CounterMetricFamily(f"stopwise_{name}", meaning, labels=["worker", "kind"])
        for worker, totals in workers.items():
            for kind, total in totals.items():
                counter.add_metric([worker, kind], total[field] * unit)
        yield counter
