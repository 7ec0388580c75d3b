"""The routes about the service itself: /health, /ready, /metrics, /methods and /codes."""

from importlib.metadata import version
from importlib.util import find_spec
from typing import Any

from flask import Response
from prometheus_client import CONTENT_TYPE_LATEST

from labelcover.api import observe, outputs
from labelcover.api.routing import Routes, service
from labelcover.features import encoder
from labelcover.learning.registry import MODELS
from labelcover.messages import catalogue
from labelcover.project.upkeep import health
from labelcover.runtime.errors import Unavailable
from labelcover.runtime.storage.store import UnitOfWork
from labelcover.selection.registry import STRATEGIES

routes = Routes("Service")

VERSION = version("labelcover")


class Health(outputs.Schema):
    status = outputs.text()
    version = outputs.text()


class Ready(outputs.Schema):
    status = outputs.text()
    workers = outputs.whole("Live workers on all machines. With none, jobs wait")


class Method(outputs.Schema):
    name = outputs.text()
    summary = outputs.text()


class StrategySchema(Method):
    optimises = outputs.flag("Whether it takes `g` and `optimize`")
    weighs = outputs.flag("Whether it takes `budget`, `cost_column` and `importance_column`")
    uniform = outputs.flag("Whether it takes `audit`")
    needs_class = outputs.flag("Whether it needs `class`")
    revisits = outputs.flag("Whether it picks among the nodes that have votes")


class ModelSchema(Method):
    settings = outputs.mapping("Those that it takes beside `seed` and `device`, with their defaults")


class Methods(outputs.Schema):
    strategies = outputs.list_of(StrategySchema)
    models = outputs.list_of(ModelSchema)
    encoders = outputs.list_of(outputs.text(), "None without the `text` extra")
    llms = outputs.list_of(outputs.text(), "The language models that the operator has named")


class Catalogue(outputs.Schema):
    codes = outputs.mapping(
        "The sentence of each code, with each of its `values` in braces", values=outputs.text()
    )


@routes("GET /codes", {200: Catalogue()}, public=True)
def get_codes() -> dict[str, Any]:
    """List the codes of all problems and warnings. A code keeps its meaning, but its sentence may change."""
    return {"codes": dict(sorted(catalogue().items()))}


@routes("GET /methods", {200: Methods()}, public=True)
def get_methods() -> dict[str, Any]:
    """List the strategies, the models and the encoders, each default first, and the language models."""
    encoders = list(encoder.allowed(service().settings)) if find_spec("sentence_transformers") else []
    names = {"encoders": encoders, "llms": list(service().settings.language_models())}
    return {"strategies": STRATEGIES.values(), "models": MODELS.values(), **names}


@routes("GET /health", {200: Health()}, public=True)
def get_health() -> dict[str, Any]:
    """Say that the process answers."""
    return {"status": "ok", "version": VERSION}


@routes("GET /ready", {200: Ready()}, public=True)
def get_ready() -> dict[str, Any]:
    """Say whether requests can be served: the kernels are loaded, and the database and blob store work."""
    if not service().pool.is_warm:
        raise Unavailable("still_starting")
    with service().admitted("", heavy=False):
        return health.check(service().store)


@routes("GET /metrics", {200: None}, media=("text/plain",))
def get_metrics(work: UnitOfWork) -> Response:
    """Get metrics for Prometheus: requests to all of this machine's processes, and jobs on all machines."""
    return Response(observe.metrics(work.store), content_type=CONTENT_TYPE_LATEST)
