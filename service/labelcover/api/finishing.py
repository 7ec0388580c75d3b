"""/acceptances, /graphs/{id}/dataset and /graphs/{id}/progress"""

from typing import Any, get_args

from flask import Response
from marshmallow import fields

from labelcover.api.common import GraphPageQuery, NodePageQuery, download, node_page, page_of, row_page
from labelcover.api.fields import (
    Choice,
    Flag,
    Input,
    Number,
    Output,
    ReadyList,
    Text,
    Time,
    Warned,
    Whole,
    about,
    mapping,
    several,
)
from labelcover.api.routing import Heavy, Reply, Routes
from labelcover.api.runs import MetricsSchema
from labelcover.project.export import dataset
from labelcover.project.finish import acceptances, advice, standing, verdicts
from labelcover.project.finish.risk import LARGEST_AUDIT, Scope, Target
from labelcover.project.finish.tables import AcceptanceRow
from labelcover.project.queue import serving
from labelcover.runtime.storage.store import UnitOfWork
from labelcover.selection.request import LARGEST_SEED

routes = Routes("Finishing")

_COMPUTING = Heavy("request_seconds", "Raise that limit.")
_MEDIA = {
    "csv": "text/csv",
    "jsonl": "application/jsonl",
    "parquet": "application/vnd.apache.parquet",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}


class Accepting(Input):
    run_id = Text("The run whose predictions to accept", required=True)
    max_error = Number(
        "The share that may be wrong, such as 0.05", required=True, exclusiveMinimum=0, exclusiveMaximum=1
    )
    scope = Choice(
        "A share of the `accepted` predictions, the default, or of the whole `dataset`", get_args(Scope)
    )
    confidence = Number("The chance that the promise holds (default 0.95)", minimum=0.5, exclusiveMaximum=1)
    audit_size = Whole("Nodes for people to label. By default 300 at 5%, and more for less", 1, LARGEST_AUDIT)
    seed = Whole("Drives the draw (default 0)", 0, LARGEST_SEED)
    dry_run = Flag("Only forecast: draw no audit, and store nothing")


class Reopening(Output):
    at = Time()
    reason = fields.String()


class AcceptanceSchema(Warned):
    id = fields.String(allow_none=True, **about("Null for a dry run"))
    created_at = Time()
    graph_id = fields.String()
    run_id = fields.String()
    recommendation_id = fields.String(allow_none=True, **about("The audit to label"))
    max_error = fields.Float()
    scope = fields.String(metadata={"enum": list(get_args(Scope))})
    confidence = fields.Float()
    seed = fields.Integer()
    state = fields.String(metadata={"enum": ["auditing", "decided"]})
    unlabelled = fields.Integer(**about("The nodes that it began with, its audit included"))
    audit_size = fields.Integer()
    audit_open = fields.Integer(**about("Audit nodes that no person has answered"))
    smallest_audit = fields.Integer(**about("The size that the target needs if the audit finds no error"))
    forecast = fields.Integer(
        **about("How many should pass, if the run's confidence is about right. No promise")
    )
    forecast_range = fields.List(fields.Integer(), **about("Its 10th and 90th percentiles"))
    decided_at = Time(allow_none=True)
    errors = fields.Integer(
        allow_none=True, **about("Audit nodes on which any person has contradicted the run")
    )
    accepted = fields.Integer(allow_none=True)
    threshold = fields.Float(allow_none=True, **about("The lowest confidence among the accepted"))
    remaining = fields.Integer(
        allow_none=True, **about("Nodes that are neither accepted nor settled by people")
    )
    error_bound = fields.Float(allow_none=True, **about("The share that the audit bounds the errors by"))
    promise = fields.String(allow_none=True)
    reopened = fields.List(fields.Nested(Reopening), **about("What changed after the first decision"))


class DatasetQuery(NodePageQuery):
    acceptance = Text("Mark the predictions that this acceptance has accepted")
    run = Text("Whose predictions to give. By default the latest run of this version of the graph")
    format = Choice("All but `json` give the whole in one file", ("json", *_MEDIA))


class DatasetRow(Output):
    node = fields.String()
    label = fields.String(allow_none=True)
    labels = several()
    source = fields.String(allow_none=True, metadata={"enum": [*dataset.SOURCES, None]})
    confidence = fields.Float(allow_none=True, **about("Of a run's prediction"))
    data = mapping("Its row of the node table")


class ClassCount(Output):
    name = fields.String()
    count = fields.Integer()


class RunProgress(Output):
    id = fields.String()
    created_at = Time()
    graph_version = fields.Integer()
    model = fields.String()
    labels = fields.Integer(**about("Those that it learnt from"))
    metrics = fields.Nested(MetricsSchema)
    changed = fields.Float(
        allow_none=True, **about("The share of predictions that differ from the run before")
    )
    stale = fields.Boolean(**about("Whether the votes or the graph have changed since"))


class Unseen(Output):
    share = fields.Float(allow_none=True, **about("The chance that a node is of a class that no label has"))
    random_labels = fields.Integer()
    note = fields.String()


class AdviceSchema(Output):
    action = fields.String(metadata={"enum": list(advice.ACTIONS)})
    reason = fields.String()


class ProgressSchema(Output):
    nodes = fields.Integer()
    statuses = fields.Dict(
        fields.String(), fields.Integer(), **about("The nodes of each, and the `unlabelled`")
    )
    classes = ReadyList(ClassCount)
    runs = fields.List(fields.Nested(RunProgress), **about(f"The last {standing.MOST_RUNS}, oldest first"))
    unseen = fields.Nested(Unseen)
    advice = fields.Nested(AdviceSchema)


@routes(
    "POST /acceptances",
    {201: AcceptanceSchema(), 200: AcceptanceSchema()},
    json=Accepting(),
    heavy=_COMPUTING,
    creates=True,
)
def create_acceptance(work: UnitOfWork, body: dict[str, Any]) -> Reply:
    """Start to accept a run's surest predictions, with a guarantee on their errors.

    It draws an audit, which the graph's queue serves first, and decides once people have labelled that.
    """
    target = Target(**{name: body[name] for name in ("max_error", "scope", "confidence") if name in body})
    dry_run = body.get("dry_run", False)
    row = acceptances.create(
        work, body["run_id"], target, body.get("audit_size"), body.get("seed", 0), dry_run
    )
    if dry_run:
        return Reply(verdicts.planned(row) | {"id": None}, 200, {"Cache-Control": "no-store"})
    return Reply(verdicts.planned(row), 201, {"Location": f"/acceptances/{row.id}"})


@routes("GET /acceptances", {200: page_of(AcceptanceSchema)}, query=GraphPageQuery())
def list_acceptances(work: UnitOfWork, query: dict[str, Any]) -> dict[str, Any]:
    """List acceptances, newest first."""
    page = row_page(work, AcceptanceRow, query)
    return page | {"items": [verdicts.verdict(work, row).shown for row in page["items"]]}


@routes("GET /acceptances/{id}", {200: AcceptanceSchema()})
def get_acceptance(work: UnitOfWork, id: str) -> dict[str, Any]:
    """Get an acceptance's state, and once it is decided, its promise."""
    return verdicts.verdict(work, work.get(AcceptanceRow, id)).shown


@routes("DELETE /acceptances/{id}", {204: None})
def delete_acceptance(work: UnitOfWork, id: str) -> None:
    """Delete an acceptance. Its audit's labels stay, and can then be learnt from."""
    graph_id = work.get(AcceptanceRow, id).graph_id
    serving.refuse_to_lose(work, graph_id, id)
    acceptances.delete(work, id)
    serving.refresh_later(work, graph_id)


@routes(
    "GET /graphs/{id}/dataset",
    {200: page_of(DatasetRow, ready=True)},
    query=DatasetQuery(),
    media=tuple(_MEDIA.values()),
)
def get_dataset(work: UnitOfWork, id: str, query: dict[str, Any]) -> dict[str, Any] | Response:
    """Get every node with its best label, in the order of the upload. A person's label always wins."""
    found = dataset.read(work, id, query.get("acceptance"), query.get("run"))
    if (kind := query.get("format", "json")) == "json":
        return node_page(found.rows, len(found.order), query)
    return download(getattr(found, kind)(), f"dataset-{id}.{kind}", _MEDIA[kind])


@routes("GET /graphs/{id}/progress", {200: ProgressSchema()}, heavy=_COMPUTING)
def get_progress(work: UnitOfWork, id: str) -> dict[str, Any]:
    """Get how far the labelling has come, and advice on whether to go on."""
    return standing.progress(work, id)
