"""The routes about the service itself: /health, /ready, /metrics, /methods and /codes."""

from importlib.metadata import version
from importlib.util import find_spec
from typing import Any

from flask import Response
from marshmallow import fields
from prometheus_client import CONTENT_TYPE_LATEST

from labelcover.api import observe
from labelcover.api.fields import Output, about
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


class Health(Output):
    status = fields.String()
    version = fields.String()


class Ready(Output):
    status = fields.String()
    workers = fields.Integer(**about("Live workers on all machines. With none, jobs wait"))


class Method(Output):
    name = fields.String()
    summary = fields.String()


class StrategySchema(Method):
    optimises = fields.Boolean(**about("Whether it takes `g` and `optimize`"))
    weighs = fields.Boolean(**about("Whether it takes `budget`, `cost_column` and `importance_column`"))
    uniform = fields.Boolean(**about("Whether it takes `audit`"))
    needs_class = fields.Boolean(**about("Whether it needs `class`"))
    revisits = fields.Boolean(**about("Whether it picks among the nodes that have votes"))


class ModelSchema(Method):
    settings = fields.Dict(**about("Those that it takes beside `seed` and `device`, with their defaults"))


class Methods(Output):
    strategies = fields.List(fields.Nested(StrategySchema))
    models = fields.List(fields.Nested(ModelSchema))
    encoders = fields.List(fields.String(), **about("None without the `text` extra"))


class Catalogue(Output):
    codes = fields.Dict(
        values=fields.String(), **about("The sentence of each code, with each of its `values` in braces")
    )


@routes("GET /codes", {200: Catalogue()}, public=True)
def get_codes() -> dict[str, Any]:
    """List the codes of all problems and warnings. A code keeps its meaning, but its sentence may change."""
    return {"codes": dict(sorted(catalogue().items()))}


@routes("GET /methods", {200: Methods()}, public=True)
def get_methods() -> dict[str, Any]:
    """List the strategies, the models and the encoders, each default first."""
    encoders = list(encoder.allowed(service().settings)) if find_spec("sentence_transformers") else []
    return {"strategies": STRATEGIES.values(), "models": MODELS.values(), "encoders": encoders}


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
