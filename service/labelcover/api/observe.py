"""Request ids, the access log and Prometheus metrics."""

import logging
import os
import re
import secrets
import time
from collections.abc import Iterator
from contextlib import ExitStack, suppress

from flask import Flask, Response, g, request
from prometheus_client import REGISTRY, CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector

from labelcover.project.upkeep import health
from labelcover.runtime import logs
from labelcover.runtime.errors import Unavailable
from labelcover.runtime.jobs.durable import QUEUES
from labelcover.runtime.storage.store import Store

log = logging.getLogger(__name__)

REQUESTS = Counter("labelcover_requests", "HTTP requests answered", ["method", "route", "status"])
SECONDS = Histogram(
    "labelcover_request_seconds",
    "Time to answer",
    ["method", "route"],
    buckets=(0.005, 0.025, 0.1, 0.25, 1, 2.5, 10, 60, 300),
)


def install(app: Flask) -> None:
    @app.before_request
    def begin() -> None:
        sent = request.headers.get("X-Request-Id", "")
        g.request_id = sent if re.fullmatch(r"[\w.-]{1,64}", sent, re.ASCII) else secrets.token_hex(8)
        g.started, g.log_context = time.perf_counter(), ExitStack()
        g.log_context.enter_context(logs.about(request_id=g.request_id))

    @app.after_request
    def end(response: Response) -> Response:
        # Only the route's pattern: the path and the query are the caller's text, and could hold a key.
        rule, seconds = request.url_rule, time.perf_counter() - g.started
        method, route = (
            (request.method, re.sub("<(?:path:)?(.*?)>", r"{\1}", rule.rule)) if rule else ("other", "other")
        )
        REQUESTS.labels(method, route, response.status_code).inc()
        SECONDS.labels(method, route).observe(seconds)
        facts = {
            "status": response.status_code,
            "ms": round(1000 * seconds, 1),
            "workspace": g.get("workspace"),
        }
        log.info("%s %s", method, route, extra={"fields": facts})
        g.log_context.close()
        response.headers["X-Request-Id"] = g.request_id
        return response


class _Stored(Collector):
    def __init__(self, store: Store) -> None:
        self.store = store

    def collect(self) -> Iterator[GaugeMetricFamily]:
        with suppress(Unavailable):  # The HTTP metrics matter most when the database is down.
            by_status, workers = health.counts(self.store)
            jobs = GaugeMetricFamily("labelcover_jobs", "Jobs on all machines", labels=["kind", "status"])
            for kind, status, count in by_status:
                jobs.add_metric([kind, status], count)
            live = GaugeMetricFamily("labelcover_workers", "Live workers on all machines", labels=["queue"])
            for queue in QUEUES:
                live.add_metric([queue], sum(queue in queues for queues in workers))
            yield from (jobs, live)


def metrics(store: Store) -> bytes:
    registry = CollectorRegistry()
    registry.register(_Stored(store))
    if "PROMETHEUS_MULTIPROC_DIR" in os.environ:
        MultiProcessCollector(registry)
    else:
        registry.register(REGISTRY)
    return generate_latest(registry)
