"""/recommend and /recommendations"""

from typing import Any

from flask import Response
from marshmallow import fields

from labelcover.api import common
from labelcover.api.common import (
    ASYNC,
    PREFER,
    GraphPageQuery,
    LongWorkSchema,
    download,
    page_of,
    prefers_async,
    row_page,
)
from labelcover.api.fields import (
    Choice,
    Flag,
    Name,
    NodeIds,
    Number,
    Output,
    ReadyList,
    Text,
    Time,
    Warned,
    Whole,
    about,
    mapping,
)
from labelcover.api.graphs import SCORING, EdgeFields, GraphFiles, ShapeFields, WeighingFields, take_graph
from labelcover.api.label_studio import Tags
from labelcover.api.routing import Heavy, Reply, Routes
from labelcover.api.streaming import LongList, json_response
from labelcover.ingest.formats.votes.label_config import Choices
from labelcover.project.export import exports
from labelcover.project.finish import acceptances
from labelcover.project.picks import recommendations
from labelcover.project.picks.tables import RecommendationRow
from labelcover.project.queue.settings import SCORES
from labelcover.reports.drawing import Drawing
from labelcover.runtime.errors import BadInput
from labelcover.runtime.jobs import durable
from labelcover.runtime.storage.store import UnitOfWork
from labelcover.selection.registry import DEFAULT_STRATEGY, STRATEGIES
from labelcover.selection.request import ENGINES, LARGEST, LARGEST_SEED, Request

routes = Routes("Recommendations")

RECOMMENDING = Heavy(
    "request_seconds", f"Send it again with the header `Prefer: {ASYNC}`, to run it as a job."
)


class RequestFields(WeighingFields):
    k = Whole("How many new nodes to pick. Give this, `g` or `budget`", 1, LARGEST)
    g = Number("The fraction of the targets to cover, with a minimal set", exclusiveMinimum=0, maximum=1)
    r = Whole("The radius in hops (default 2)", 0, LARGEST)
    strategy = Choice(f"How to pick (default `{DEFAULT_STRATEGY}`)", list(STRATEGIES))
    labelled = NodeIds("Already labelled: their balls count as covered. The graph's stored labels are added")
    exclude = NodeIds("Never pick these")  # type: ignore[assignment]
    candidates = NodeIds("Pick only among these")
    targets = NodeIds("Only these need covering (default: all)")
    seed = Whole("Breaks ties and drives sampling (default 0)", 0, LARGEST_SEED)
    engine = Choice("`igraph` and `compiled` are exact; `auto` samples where balls are huge", ENGINES)
    optimize = Flag("Improve on greedy, and try to prove the optimum")
    time_limit = Number("Seconds that `optimize` may take (default 10)", exclusiveMinimum=0)
    reserve = Number("Seconds to hold the picks, so that other callers get other nodes", minimum=0)
    audit = Flag("With the strategy `random`: hold the labels of these picks out of training")
    annotator = Text("Leave out the nodes that this person skipped")
    wanted = Name("With the strategy `find`: the class to find", data_key="class")
    with_data = Flag("Give each pick's row of the node table")


class RecommendJson(EdgeFields, RequestFields):
    graph_id = Text("A stored graph. Give this or `edges`")


class RecommendForm(GraphFiles, RequestFields):
    graph_id = Text("A stored graph. Give this or `file`")


def _weighted(description: str) -> fields.Float:
    return fields.Float(**about(description, sometimes=True))


class PickSchema(Output):
    id = fields.String()
    gain = fields.Integer(**about("Targets that this pick newly covers"))
    covered = fields.Integer(**about("The running total"))
    reason = fields.String(**about("Why `find` or `review` picked it", sometimes=True))
    data = fields.Dict(**about("With `with_data`: its row of the node table", sometimes=True))
    cost = _weighted("With `cost_column`")
    spent = _weighted("The running total of `cost`")
    weighted_gain = _weighted("With `importance_column`: the importance that this pick newly covers")
    weighted_covered = _weighted("The running total of `weighted_gain`")


class RecommendationSchema(Warned, LongWorkSchema):
    id = fields.String(allow_none=True, **about("Null where nothing was stored"))
    created_at = Time(allow_none=True)
    graph_id = fields.String(allow_none=True)
    graph_version = fields.Integer(allow_none=True)
    strategy = fields.String()
    k = fields.Integer(allow_none=True)
    g = fields.Float(allow_none=True)
    r = fields.Integer()
    seed = fields.Integer()
    nodes = ReadyList(PickSchema, **about("In the order to label them"))
    covered = fields.Integer(allow_none=True)
    total = fields.Integer(allow_none=True)
    coverage = fields.Float(allow_none=True)
    stopped = fields.String(allow_none=True, metadata={"enum": ["budget", "target", "exhausted", None]})
    exact = fields.Boolean(allow_none=True, **about("False where sampling chose the picks"))
    bound = fields.Integer(
        allow_none=True,
        **about(
            "Proved: for `k`, the most that k nodes can cover; for `g`, the fewest picks. "
            "Where there is a `weighted_bound`, it is that, rounded to its safe side"
        ),
    )
    optimal = fields.Boolean(allow_none=True, **about("Whether the answer meets its bound"))
    optimize = fields.Boolean(**about("Only if it was asked for", sometimes=True))
    wanted = fields.String(data_key="class", **about("As asked", sometimes=True))
    budget = _weighted("As asked")
    cost_column = fields.String(**about("As asked", sometimes=True))
    importance_column = fields.String(**about("As asked", sometimes=True))
    spent = _weighted("With `cost_column`: what the picks cost")
    weighted_covered = _weighted("With `importance_column`: the importance of the covered targets")
    weighted_total = _weighted("The importance of all targets")
    weighted_coverage = _weighted("The share of that importance which is covered")
    weighted_bound = _weighted("Proved: the most importance that can be covered; for `g`, the least cost")
    audit = fields.Boolean()
    reserved_until = Time(allow_none=True)
    read_as = fields.Dict(**about("How a graph that came with the request was read", sometimes=True))


class ExportQuery(Tags):
    format = Choice("`csv`, or `label-studio` for a JSON list of tasks", ("json", "csv", "label-studio"))
    score = Choice("For Label Studio: the `confidence` (the default), or the picks' `order`", SCORES)
    fill_in = Flag("For `csv`: end with an empty column `label`, so that it uploads as votes once filled in")


class Task(Output):
    """A Label Studio task."""

    data = mapping("`node_id`, `text`, `rank` and the node's data")
    meta = mapping("The recommendation's id")
    predictions = fields.List(fields.Dict())


class PlacedNodeSchema(Output):
    id = fields.String()
    x = fields.Float()
    y = fields.Float()
    rank = fields.Integer(allow_none=True, **about("The rank of the nearest pick, if that is within r hops"))
    hops = fields.Integer(allow_none=True, **about("The distance to that pick"))


class Layout(Output):
    nodes = ReadyList(PlacedNodeSchema, **about("With x and y from 0 to 1"))
    edges = fields.List(fields.List(fields.Integer()), **about("Pairs of places in `nodes`"))
    sampled = fields.Boolean(**about("Whether this is only a part of the graph"))


_FIGURES = ("covered", "total", "coverage", "stopped", "exact", "bound", "optimal")


def describe(row: RecommendationRow) -> dict[str, Any]:
    """What is not yet known is null."""
    names = ("id", "graph_id", "graph_version", "status", "progress", "error", "created_at")
    return {
        **{name: getattr(row, name) for name in (*names, "audit", "reserved_until")},
        **{name: getattr(row.request, name) for name in ("strategy", "k", "g", "r", "seed")},
        **{name: value for name in ("optimize", "wanted") if (value := getattr(row.request, name))},
        **row.request.weighing,
        **(row.result.shown() if row.result else {"nodes": [], "warnings": [], **dict.fromkeys(_FIGURES)}),
    }


@routes(
    "POST /recommend",
    {200: RecommendationSchema(), 202: RecommendationSchema()},
    json=RecommendJson(),
    form=RecommendForm(),
    headers=PREFER,
    heavy=RECOMMENDING,
    creates=True,
)
def recommend(work: UnitOfWork, body: dict[str, Any]) -> Reply:
    """Ask which nodes to label.

    The graph is a stored one, inline `edges`, or a multipart `file`. The last two store no graph.
    """
    asked = dict(body)
    stored, sent = asked.pop("graph_id", None), take_graph(asked)
    if stored and (shaping := [name for name in ShapeFields().fields if name in body]):
        raise BadInput("reading_option_with_stored_graph", field=shaping[0])
    if (stored is None) == (sent is None):
        raise BadInput("not_one_graph")
    graph, checked = sent or stored, Request(**asked).checked()
    if prefers_async():
        row = recommendations.submit(work, graph, checked)
        return Reply(
            describe(row), 202, {"Location": f"/recommendations/{row.id}", "Preference-Applied": ASYNC}
        )
    row = recommendations.recommend(work, graph, checked)
    return Reply(describe(row), 200, {} if row.id else {"Cache-Control": "no-store"})


@routes("GET /recommendations", {200: page_of(RecommendationSchema)}, query=GraphPageQuery())
def list_recommendations(work: UnitOfWork, query: dict[str, Any]) -> dict[str, Any]:
    """List recommendations, newest first."""
    page = row_page(work, RecommendationRow, query)
    return page | {"items": list(map(describe, page["items"]))}


@routes(
    "GET /recommendations/{id}",
    {200: RecommendationSchema()},
    query=ExportQuery(),
    media=("text/csv", Task()),
)
def get_recommendation(work: UnitOfWork, id: str, query: dict[str, Any]) -> dict[str, Any] | Response:
    """Get a stored recommendation, or export its picks."""
    row = work.get(RecommendationRow, id)
    if query.get("format") == "csv":
        return download(exports.as_csv(work, row, query.get("fill_in", False)), f"picks-{row.id}.csv")
    if query.get("format") == "label-studio":
        return json_response(
            LongList(
                exports.as_tasks(
                    work, row, Choices(query["from_name"], query["to_name"]), query.get("score") == "order"
                )
            )
        )
    return describe(row)


@routes("GET /recommendations/{id}/layout", {200: Layout()}, heavy=SCORING)
def get_layout(work: UnitOfWork, id: str) -> Drawing:
    """Get a drawing of the graph with the picks and their balls. Of a large graph it is a sample."""
    return exports.as_drawing(work, work.get(RecommendationRow, id))


@routes("POST /recommendations/{id}/cancel", {200: RecommendationSchema()})
def cancel_recommendation(work: UnitOfWork, id: str) -> dict[str, Any]:
    """Stop an asynchronous recommendation."""
    row = work.get(RecommendationRow, id)
    common.cancel(work, id, row.status)
    return describe(row)


@routes("DELETE /recommendations/{id}/reservation", {204: None})
def release_reservation(work: UnitOfWork, id: str) -> None:
    """Free a recommendation's reserved picks."""
    recommendations.release(work, id)


@routes("DELETE /recommendations/{id}", {204: None})
def delete_recommendation(work: UnitOfWork, id: str) -> None:
    """Delete a recommendation. If it was an audit, its picks' labels are no longer held out."""
    row = work.get(RecommendationRow, id)
    acceptances.refuse_to_lose(work, row)
    durable.delete(work, row)
