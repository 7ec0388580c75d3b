"""/recommend and /recommendations"""

from typing import Any

from flask import Response
from marshmallow import fields

from labelcover.api import common, inputs, outputs
from labelcover.api.graphs import SCORING, EdgeFields, GraphFiles, ShapeFields, WeighingFields, take_graph
from labelcover.api.label_studio import Tags
from labelcover.api.routing import Download, Heavy, Reply, Routes
from labelcover.api.streaming import LongList, json_response
from labelcover.api.waiting import PREFER_WAIT
from labelcover.ingest.formats.votes.label_config import Choices
from labelcover.project.acceptances import acceptances
from labelcover.project.export import exports
from labelcover.project.picks import recommendations
from labelcover.project.picks.tables import RecommendationRow
from labelcover.project.queue.settings import SCORES
from labelcover.reports.drawing import Drawing
from labelcover.runtime.errors import BadInput
from labelcover.runtime.jobs import durable
from labelcover.runtime.storage.store import UnitOfWork
from labelcover.selection.registry import DEFAULT_STRATEGY, FINISH, STRATEGIES
from labelcover.selection.request import ENGINES, LARGEST, LARGEST_SEED, Request

routes = Routes("Recommendations")

RECOMMENDING = Heavy(
    "request_seconds", f"Send it again with the header `Prefer: {common.ASYNC}`, to run it as a job."
)


class RequestFields(WeighingFields):
    k = inputs.Whole("How many new nodes to pick. Give this, `g` or `budget`", 1, LARGEST)
    g = inputs.Number(
        "The fraction of the targets to cover, with a minimal set", exclusiveMinimum=0, maximum=1
    )
    r = inputs.Whole("The radius in hops (default 2)", 0, LARGEST)
    strategy = inputs.Choice(f"How to pick (default `{DEFAULT_STRATEGY}`)", [*STRATEGIES, FINISH.name])
    labelled = inputs.NodeIds(
        "Already labelled: their balls count as covered. The graph's stored labels are added"
    )
    exclude = inputs.NodeIds("Never pick these")  # type: ignore[assignment]
    candidates = inputs.NodeIds("Pick only among these")
    targets = inputs.NodeIds("Only these need covering (default: all)")
    seed = inputs.Whole("Breaks ties and drives sampling (default 0)", 0, LARGEST_SEED)
    engine = inputs.Choice("`igraph` and `compiled` are exact; `auto` samples where balls are huge", ENGINES)
    optimize = inputs.Flag("Improve on greedy, and try to prove the optimum")
    time_limit = inputs.Number("Seconds that `optimize` may take (default 10)", exclusiveMinimum=0)
    reserve = inputs.Number("Seconds to hold the picks, so that other callers get other nodes", minimum=0)
    audit = inputs.Flag("With the strategy `random`: hold the labels of these picks out of training")
    annotator = inputs.Text("Leave out the nodes that this person skipped")
    wanted = inputs.Name("With the strategy `find`: the class to find", data_key="class")
    with_data = inputs.Flag("Give each pick's row of the node table")


class RecommendJson(EdgeFields, RequestFields):
    graph_id = inputs.Text("A stored graph. Give this or `edges`")


class RecommendForm(GraphFiles, RequestFields):
    graph_id = inputs.Text("A stored graph. Give this or `file`")


def _weighted(description: str) -> fields.Field:
    return outputs.number(description, sometimes=True)


class PickSchema(outputs.Schema):
    id = outputs.text()
    gain = outputs.whole("Targets that this pick newly covers")
    covered = outputs.whole("The running total")
    reason = outputs.text("Why `find` or `review` picked it", sometimes=True)
    data = outputs.mapping("With `with_data`: its row of the node table", sometimes=True)
    cost = _weighted("With `cost_column`")
    spent = _weighted("The running total of `cost`")
    weighted_gain = _weighted("With `importance_column`: the importance that this pick newly covers")
    weighted_covered = _weighted("The running total of `weighted_gain`")


class RecommendationSchema(outputs.Warned, common.LongWorkSchema):
    id = outputs.text("Null where nothing was stored", null=True)
    created_at = outputs.time(null=True)
    graph_id = outputs.text(null=True)
    graph_version = outputs.whole(null=True)
    strategy = outputs.text()
    k = outputs.whole(null=True)
    g = outputs.number(null=True)
    r = outputs.whole()
    seed = outputs.whole()
    nodes = outputs.ready_list(PickSchema, "In the order to label them")
    covered = outputs.whole(null=True)
    total = outputs.whole(null=True)
    coverage = outputs.number(null=True)
    stopped = outputs.choice(["budget", "target", "exhausted"], null=True)
    exact = outputs.flag("False where sampling chose the picks", null=True)
    bound = outputs.whole(
        "Proved: for `k`, the most that k nodes can cover; for `g`, the fewest picks. "
        "Where there is a `weighted_bound`, it is that, rounded to its safe side",
        null=True,
    )
    optimal = outputs.flag("Whether the answer meets its bound", null=True)
    optimize = outputs.flag("Only if it was asked for", sometimes=True)
    wanted = outputs.text("As asked", sometimes=True, data_key="class")
    budget = _weighted("As asked")
    cost_column = outputs.text("As asked", sometimes=True)
    importance_column = outputs.text("As asked", sometimes=True)
    spent = _weighted("With `cost_column`: what the picks cost")
    weighted_covered = _weighted("With `importance_column`: the importance of the covered targets")
    weighted_total = _weighted("The importance of all targets")
    weighted_coverage = _weighted("The share of that importance which is covered")
    weighted_bound = _weighted("Proved: the most importance that can be covered; for `g`, the least cost")
    audit = outputs.flag()
    reserved_until = outputs.time(null=True)
    read_as = outputs.mapping("How a graph that came with the request was read", sometimes=True)


class FillingIn(inputs.Schema):
    fill_in = inputs.Flag(
        "For `csv`: end with an empty column `label`, so that it uploads as votes once filled in"
    )


class ExportQuery(Tags, FillingIn):
    format = inputs.Choice(
        "`csv` as `/download` gives it, or `label-studio` for a JSON list of tasks",
        ("json", "csv", "label-studio"),
    )
    score = inputs.Choice("For Label Studio: the `confidence` (the default), or the picks' `order`", SCORES)


class Task(outputs.Schema):
    """A Label Studio task."""

    data = outputs.mapping("`node_id`, `text`, `rank` and the node's data")
    meta = outputs.mapping("The recommendation's id")
    predictions = outputs.list_of(outputs.mapping())


class PlacedNodeSchema(outputs.Schema):
    id = outputs.text()
    x = outputs.number()
    y = outputs.number()
    rank = outputs.whole("The rank of the nearest pick, if that is within r hops", null=True)
    hops = outputs.whole("The distance to that pick", null=True)


class Layout(outputs.Schema):
    nodes = outputs.ready_list(PlacedNodeSchema, "With x and y from 0 to 1")
    edges = outputs.list_of(outputs.list_of(outputs.whole()), "Pairs of places in `nodes`")
    sampled = outputs.flag("Whether this is only a part of the graph")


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
    headers=common.PREFER,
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
    graph, checked = sent or stored, Request(**asked).checked(may_finish=True)
    if common.prefers_async():
        row = recommendations.submit(work, graph, checked)
        return Reply(
            describe(row), 202, {"Location": f"/recommendations/{row.id}", "Preference-Applied": common.ASYNC}
        )
    row = recommendations.recommend(work, graph, checked)
    return Reply(describe(row), 200, {} if row.id else {"Cache-Control": "no-store"})


@routes("GET /recommendations", {200: common.page_of(RecommendationSchema)}, query=common.GraphPageQuery())
def list_recommendations(work: UnitOfWork, query: dict[str, Any]) -> dict[str, Any]:
    """List recommendations, newest first."""
    page = common.row_page(work, RecommendationRow, query)
    return page | {"items": list(map(describe, page["items"]))}


@routes(
    "GET /recommendations/{id}",
    {200: RecommendationSchema()},
    query=ExportQuery(),
    media=("text/csv", Task()),
    headers=PREFER_WAIT,
    download=Download("download_picks", "Download a recommendation's picks as CSV.", FillingIn()),
)
def get_recommendation(work: UnitOfWork, id: str, query: dict[str, Any]) -> dict[str, Any] | Response:
    """Get a stored recommendation, or export its picks."""
    row = common.job(work, RecommendationRow, id)
    if query.get("format") == "csv":
        return common.download(exports.as_csv(work, row, query.get("fill_in", False)), f"picks-{row.id}.csv")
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
