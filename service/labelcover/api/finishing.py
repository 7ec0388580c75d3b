"""/acceptances, /graphs/{id}/dataset and /graphs/{id}/progress"""

from typing import Any, get_args

from flask import Response, g

from labelcover.api import inputs, outputs
from labelcover.api.common import (
    PARQUET,
    GraphPageQuery,
    NodePageQuery,
    download,
    node_page,
    page_of,
    row_page,
)
from labelcover.api.finishes import COMPUTING, FinishSchema
from labelcover.api.routing import Download, Reply, Routes
from labelcover.api.runs import MetricsSchema
from labelcover.project.acceptances import acceptances, verdicts
from labelcover.project.acceptances.risk import LARGEST_AUDIT, Scope, Target
from labelcover.project.acceptances.tables import AcceptanceRow
from labelcover.project.export import dataset
from labelcover.project.progress import advice, standing
from labelcover.project.queue import goals, serving
from labelcover.runtime.storage.store import UnitOfWork
from labelcover.selection.request import LARGEST_SEED

routes = Routes("Finishing")

_MEDIA = {
    "csv": "text/csv",
    "jsonl": "application/jsonl",
    "parquet": PARQUET,
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}


class Accepting(inputs.Schema):
    run_id = inputs.Text("The run whose predictions to accept", required=True)
    max_error = inputs.Number(
        "The share that may be wrong, such as 0.05", required=True, exclusiveMinimum=0, exclusiveMaximum=1
    )
    scope = inputs.Choice(
        "A share of the `accepted` predictions, the default, or of the whole `dataset`", get_args(Scope)
    )
    confidence = inputs.Number(
        "The chance that the promise holds (default 0.95)", minimum=0.5, exclusiveMaximum=1
    )
    audit_size = inputs.Whole(
        "Nodes for people to label. By default 300 at 5%, and more for less or for a large data set",
        1,
        LARGEST_AUDIT,
    )
    seed = inputs.Whole("Drives the draw (default 0)", 0, LARGEST_SEED)
    dry_run = inputs.Flag("Only forecast: draw no audit, and store nothing")


class Reopening(outputs.Schema):
    at = outputs.time()
    reason = outputs.text()


class ClassErrorsSchema(outputs.Schema):
    name = outputs.text()
    audited = outputs.whole("Audit nodes that people gave this class")
    missed = outputs.whole("Those of them whose prediction lacks it")


class AcceptanceSchema(outputs.Warned):
    id = outputs.text("Null for a dry run", null=True)
    created_at = outputs.time()
    graph_id = outputs.text()
    run_id = outputs.text()
    recommendation_id = outputs.text("The audit to label", null=True)
    max_error = outputs.number()
    scope = outputs.choice(get_args(Scope))
    confidence = outputs.number()
    seed = outputs.whole()
    state = outputs.choice(["auditing", "decided"])
    unlabelled = outputs.whole("The nodes that it began with, its audit included")
    audit_size = outputs.whole()
    audit_open = outputs.whole("Audit nodes that no person has answered")
    smallest_audit = outputs.whole("The size that the target needs if the audit finds no error")
    forecast = outputs.whole("How many should pass. No promise")
    forecast_range = outputs.list_of(outputs.whole(), "Its 10th and 90th percentiles")
    decided_at = outputs.time(null=True)
    errors = outputs.whole("Audit nodes that count against the run", null=True)
    accepted = outputs.whole(null=True)
    threshold = outputs.number("The lowest confidence among the accepted", null=True)
    remaining = outputs.whole("Nodes that are neither accepted nor settled by people", null=True)
    error_bound = outputs.number("The share that the audit bounds the errors by", null=True)
    promise = outputs.text(null=True)
    contradicted = outputs.whole("Predictions that passed, and that people have since settled otherwise")
    withdrawn = outputs.flag("Whether those are more than the audit allowed for. Nothing is then accepted")
    classes = outputs.list_of(ClassErrorsSchema, "Once it is decided. The most missed is first")
    missed_classes = outputs.list_of(outputs.text(), "Those that are mostly missed. Nothing is then accepted")
    reopened = outputs.list_of(Reopening, "What changed after the first decision")


class DatasetSources(inputs.Schema):
    acceptance = inputs.Text(
        "Mark what this acceptance has accepted. By default a finish that is done, or the latest acceptance"
    )
    run = inputs.Text("Whose predictions to give. By default the finish's or the acceptance's, or the latest")


class DatasetQuery(NodePageQuery, DatasetSources):
    node = inputs.List(inputs.Text("A node's id", None), "Only this node. Repeat it for several")
    format = inputs.Choice(
        "All but `json` give the whole in one file, as `/download` does", ("json", *_MEDIA)
    )


class DatasetFile(DatasetSources):
    format = inputs.Choice("The kind of file (default `csv`)", [*_MEDIA])


class DatasetRow(outputs.Schema):
    node = outputs.text()
    label = outputs.text(null=True)
    labels = outputs.several()
    source = outputs.choice(dataset.SOURCES, null=True)
    confidence = outputs.number("Of a run's prediction", null=True)
    data = outputs.mapping("Its row of the node table")


class ClassCount(outputs.Schema):
    name = outputs.text()
    count = outputs.whole()


class RunProgress(outputs.Schema):
    id = outputs.text()
    created_at = outputs.time()
    graph_version = outputs.whole()
    model = outputs.text()
    labels = outputs.whole("Those that it learnt from")
    metrics = outputs.nested(MetricsSchema)
    changed = outputs.number("The share of predictions that differ from the run before", null=True)
    stale = outputs.flag("Whether the votes or the graph have changed since")


class Unseen(outputs.Schema):
    share = outputs.number("The chance that a node is of a class that no label has", null=True)
    random_labels = outputs.whole()
    note = outputs.text()


class AuditProgress(outputs.Schema):
    drawn = outputs.whole("The picks of all audits that measure accuracy")
    answered = outputs.whole()


class AdviceSchema(outputs.Schema):
    action = outputs.choice(advice.ACTIONS)
    reason = outputs.text()


class ProgressSchema(outputs.Schema):
    nodes = outputs.whole()
    statuses = outputs.mapping(
        "The nodes of each, and the `unlabelled`", keys=outputs.text(), values=outputs.whole()
    )
    classes = outputs.ready_list(ClassCount)
    runs = outputs.list_of(RunProgress, f"The last {standing.MOST_RUNS}, oldest first")
    unseen = outputs.nested(Unseen)
    audit = outputs.nested(AuditProgress)
    finish = outputs.nested(FinishSchema, "As GET /graphs/{id}/finish gives it", null=True)
    advice = outputs.nested(AdviceSchema)


@routes(
    "POST /acceptances",
    {201: AcceptanceSchema(), 200: AcceptanceSchema()},
    json=Accepting(),
    heavy=COMPUTING,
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
    serving.expect_decision(work, row.graph_id)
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
    """Delete an acceptance. Its audit's labels stay."""
    graph_id = work.get(AcceptanceRow, id).graph_id
    serving.refuse_to_lose(work, graph_id, id)
    acceptances.delete(work, id)
    serving.refresh_later(work, graph_id)


@routes(
    "GET /graphs/{id}/dataset",
    {200: page_of(DatasetRow, ready=True)},
    query=DatasetQuery(),
    media=tuple(_MEDIA.values()),
    download=Download("download_dataset", "Download every node with its best label.", DatasetFile()),
)
def get_dataset(work: UnitOfWork, id: str, query: dict[str, Any]) -> dict[str, Any] | Response:
    """Get every node with its best label, in the order of the upload. A person's label always wins."""
    found = dataset.read(
        work, id, query.get("acceptance"), query.get("run"), goals.planned_finish(work, id, g.waits)
    )
    if "node" in query:
        found.keep(query["node"])
    if (kind := query.get("format", "json")) == "json":
        return node_page(found.rows, len(found.order), query)
    return download(getattr(found, kind)(), f"dataset-{id}.{kind}", _MEDIA[kind])


@routes("GET /graphs/{id}/progress", {200: ProgressSchema()}, heavy=COMPUTING)
def get_progress(work: UnitOfWork, id: str) -> dict[str, Any]:
    """Get how far the labelling has come, and advice on whether to go on."""
    finish = goals.planned_finish(work, id, g.waits)
    return standing.progress(work, id, finish.shown() if finish else None)
