"""/graphs"""

from dataclasses import fields as dataclass_fields
from typing import Any, get_args

from labelcover.api import common, inputs, outputs
from labelcover.api.options import option_fields
from labelcover.api.routing import Heavy, Reply, Routes
from labelcover.ingest.given import Edges, GraphInput, Upload
from labelcover.ingest.options import ColumnType, Role
from labelcover.project.intake import intake, uploads
from labelcover.project.items import graphs
from labelcover.project.items.tables import GraphRow, UploadRow
from labelcover.project.votes import labels
from labelcover.runtime.errors import BadInput
from labelcover.runtime.storage.base import new_id
from labelcover.runtime.storage.store import UnitOfWork
from labelcover.selection.request import LARGEST, WEIGHING

routes = Routes("Graphs")

READING = Heavy("upload_seconds", f"Send a graph with `Prefer: {common.ASYNC}`, to have a job read it.")
SCORING = Heavy("request_seconds", "Ask for less at once, or use /recommend with `Prefer: respond-async`.")


class ShapeFields(inputs.Schema):
    class Meta:
        include = option_fields("shape")


class TableOverrides(inputs.Schema):
    class Meta:
        include = option_fields("table")


class EdgeFields(ShapeFields):
    edges = inputs.Items(
        "Pairs of node ids. A pair may be followed by an object with the edge's other columns, "
        "or in a weighted graph by its weight",
        {
            "type": "array",
            "items": {"type": [*inputs.NODE_ID["type"], "number", "object"]},
            "minItems": 2,
            "maxItems": 3,
        },
    )
    nodes = inputs.Items("Further nodes, such as those without edges", inputs.NODE_ID)


class GraphFiles(inputs.Schema):
    class Meta:
        include = option_fields("table", "file", "shape", "nodes")

    file = inputs.File("The graph")
    nodes = inputs.File("A table with an id column, and other columns to show annotators and to learn from")
    features = inputs.File(
        "`.npy` or sparse `.npz` in the row order of `nodes`, or a table with an id column"
    )


class GraphJson(EdgeFields):
    class Meta:
        include = option_fields("hidden", "labels", "changes")

    name = inputs.Text("A name for people")


class GraphForm(GraphFiles):
    class Meta:
        include = option_fields("hidden", "labels")

    name = inputs.Text("A name for people; by default, the file's")


class Trial(inputs.Schema):
    dry_run = inputs.Flag("Store nothing, and say what would happen")


class GrowthJson(GraphJson, Trial):
    feature_columns = option_fields("nodes")["feature_columns"]


class GrowthForm(GraphForm, Trial):
    pass


class ColumnSchema(outputs.Schema):
    name = outputs.text()
    type = outputs.choice(get_args(ColumnType))
    role = outputs.choice(get_args(Role), "Null if it is only shown", null=True)
    hidden = outputs.flag("Whether invitations are never shown it")


class GraphSchema(outputs.Warned):
    id = outputs.text()
    name = outputs.text()
    version = outputs.whole()
    nodes = outputs.whole()
    edges = outputs.whole()
    components = outputs.whole()
    isolated = outputs.whole()
    features = outputs.whole("The width of the features, or 0")
    columns = outputs.list_of(ColumnSchema, "Those of its nodes", attribute="recipe.columns")
    read_as = outputs.mapping("What was assumed in reading it, and what was dropped")
    created_at = outputs.time()


class ListedGraph(GraphSchema):
    labelled = outputs.whole("The nodes that people have given a label")


class GraphPage(outputs.Schema):
    items = outputs.list_of(ListedGraph)
    next = outputs.text("The URL of the next page", null=True)


class VoteCounts(outputs.Schema):
    added = outputs.whole()
    changed = outputs.whole()
    unchanged = outputs.whole()


class Counts(outputs.Schema):
    added = outputs.whole("New nodes", sometimes=True, attribute="counts.added")
    replaced = outputs.whole(
        "Known nodes that get other cells or features", sometimes=True, attribute="counts.replaced"
    )
    unchanged = outputs.whole(
        "Known nodes that were sent as they are", sometimes=True, attribute="counts.unchanged"
    )
    votes = outputs.nested(VoteCounts, "Those of the label column", sometimes=True, attribute="counts.votes")


class GrownSchema(GraphSchema, Counts):
    dry_run = outputs.flag()


class CreatedSchema(GraphSchema):
    votes = outputs.nested(VoteCounts, "Those of `label_column`", sometimes=True)


class UploadSchema(common.LongWorkSchema, Counts):
    name = outputs.text(null=True)
    graph_id = outputs.text("The graph that it adds to, or has made", null=True)
    dry_run = outputs.flag()


class WeighingFields(inputs.Schema):
    budget = inputs.Number("The most to spend, in the unit of `cost_column`", minimum=0)
    cost_column = inputs.Text("The column of the node table with each node's cost")
    importance_column = inputs.Text("The column of the node table with what each target counts for")


class CurveQuery(WeighingFields):
    r = inputs.List(
        inputs.Whole("A radius", 0, LARGEST), "Radii, as in `1,2,3`, which is the default", most=10
    )
    k = inputs.Whole("The most picks", 1, LARGEST, load_default=500)


class CurveSchema(outputs.Schema):
    r = outputs.whole()
    covered = outputs.list_of(outputs.whole(), "After 1, 2, ... picks. It ends early once all is covered")
    coverage = outputs.list_of(outputs.number())
    exact = outputs.flag()
    spent = outputs.list_of(outputs.number(), "With `cost_column`: the running cost", sometimes=True)
    weighted_covered = outputs.list_of(outputs.number(), "With `importance_column`", sometimes=True)
    weighted_coverage = outputs.list_of(outputs.number(), "With `importance_column`", sometimes=True)


class Curves(outputs.Schema):
    items = outputs.ready_list(CurveSchema)
    next = outputs.text(null=True, dump_default=None)


class Evaluation(inputs.Schema):
    sets = inputs.List(inputs.NodeIds("Node ids"), "The sets to score", least=1, most=10_000, required=True)
    r = inputs.Whole("The radius", 0, LARGEST, load_default=2)


class ScoreSchema(outputs.Schema):
    covered = outputs.whole()
    coverage = outputs.number()
    mean_distance = outputs.number("Over the nodes outside the set that it reaches", null=True)
    unreachable = outputs.whole()
    hops = outputs.list_of(outputs.whole(), "How many nodes are 0, 1, 2, ... hops from the set")
    rank = outputs.whole("1 is best: the fewest unreachable, then the least mean distance")


class Scores(Curves):
    items = outputs.ready_list(ScoreSchema)


def take_graph(body: dict[str, Any], with_labels: bool = False) -> GraphInput | None:
    """Remove the fields that make up a graph from a request's, and return that graph if there is one."""
    kind = Edges if "edges" in body or isinstance(body.get("nodes"), list) else Upload
    names = [
        one.name for one in dataclass_fields(kind) if with_labels or one.metadata.get("group") != "labels"
    ]
    given = {name: body.pop(name) for name in names if name in body}
    return kind(**given) if given else None


UPLOAD: dict[str, Any] = {"heavy": READING, "creates": True, "headers": common.PREFER}


@routes(
    "POST /graphs", {201: CreatedSchema(), 202: UploadSchema()}, json=GraphJson(), form=GraphForm(), **UPLOAD
)
def create_graph(work: UnitOfWork, body: dict[str, Any]) -> Reply:
    """Upload a graph.

    With `nodes` or `features`, and no `file`, a nearest-neighbour graph is built.
    """
    if (sent := take_graph(body, with_labels=True)) is None:
        raise BadInput("nothing_to_read")
    if common.prefers_async():
        return accepted(uploads.submit(work, sent, body.get("name")))
    made = intake.create(work, sent, body.get("name") or graphs.usual_name(sent), new_id())
    return Reply(made.graph | made.counts, 201, {"Location": f"/graphs/{made.graph['id']}"})


@routes("GET /graphs", {200: GraphPage()}, query=common.PageQuery())
def list_graphs(work: UnitOfWork, query: dict[str, Any]) -> dict[str, Any]:
    """List graphs, newest first."""
    page = common.row_page(work, GraphRow, query)
    counts = labels.labelled_counts(work, [row.id for row in page["items"]])
    return page | {"items": [vars(row) | {"labelled": counts.get(row.id, 0)} for row in page["items"]]}


@routes("GET /graphs/{id}", {200: GraphSchema()})
def get_graph(work: UnitOfWork, id: str) -> GraphRow:
    """Get a graph's counts, and how it was read."""
    return work.get(GraphRow, id)


@routes(
    "PATCH /graphs/{id}",
    {200: GrownSchema(), 202: UploadSchema()},
    json=GrowthJson(),
    form=GrowthForm(),
    query=Trial(),
    **UPLOAD,
)
def grow_graph(work: UnitOfWork, id: str, body: dict[str, Any], query: dict[str, Any]) -> Reply:
    """Add nodes, edges and features as a new version, change columns, or rename the graph.

    Rows are the same only by their ids or, without any, by equal content. Labels stay, but a labelled node
    whose text is replaced goes to review.
    """
    dry_run = any([body.pop("dry_run", False), query.get("dry_run")])
    if not body:
        raise BadInput("nothing_to_read")
    if (sent := take_graph(body, with_labels=True)) and common.prefers_async():
        return accepted(uploads.submit(work, sent, body.get("name"), id, dry_run))
    grown = intake.grow(work, id, sent, body.get("name"), dry_run)
    answer = grown.graph | {"counts": grown.counts, "dry_run": dry_run}
    return Reply(answer, 200, {"Cache-Control": "no-store"} if dry_run else {})


def accepted(upload: UploadRow) -> Reply:
    return Reply(upload, 202, {"Location": f"/uploads/{upload.id}", "Preference-Applied": common.ASYNC})


@routes("DELETE /graphs/{id}", {204: None})
def delete_graph(work: UnitOfWork, id: str) -> None:
    """Delete a graph with its labels, recommendations and runs."""
    graphs.delete(work, id)


@routes("GET /graphs/{id}/curve", {200: Curves()}, query=CurveQuery(), heavy=SCORING)
def get_curve(work: UnitOfWork, id: str, query: dict[str, Any]) -> dict[str, Any]:
    """Get greedy coverage against k for each radius. Stored labels play no part."""
    weighing = {name: query[name] for name in WEIGHING if name in query}
    curves = graphs.curves(work, id, query.get("r", [1, 2, 3]), query["k"], weighing)
    return {"items": [{name: part for name, part in vars(one).items() if part is not None} for one in curves]}


@routes("POST /graphs/{id}/evaluate", {200: Scores()}, json=Evaluation(), heavy=SCORING)
def evaluate_sets(work: UnitOfWork, id: str, body: dict[str, Any]) -> dict[str, Any]:
    """Score sets of nodes, in the order sent."""
    return {"items": list(map(vars, graphs.evaluate(work, id, body["sets"], body["r"])))}
