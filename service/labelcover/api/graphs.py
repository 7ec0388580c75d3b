"""/graphs"""

from dataclasses import fields as dataclass_fields
from typing import Any, get_args

from marshmallow import fields, validate

from labelcover.api.common import (
    ASYNC,
    PREFER,
    LongWorkSchema,
    PageQuery,
    page_of,
    prefers_async,
    row_page,
)
from labelcover.api.fields import (
    NODE_ID,
    File,
    Flag,
    Input,
    Items,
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
from labelcover.api.options import option_fields
from labelcover.api.routing import Heavy, Reply, Routes
from labelcover.ingest.options import ColumnType, Role
from labelcover.ingest.upload import Edges, GraphInput, Upload
from labelcover.project.intake import intake, uploads
from labelcover.project.items import graphs
from labelcover.project.items.tables import GraphRow, UploadRow
from labelcover.runtime.errors import BadInput
from labelcover.runtime.storage.base import new_id
from labelcover.runtime.storage.store import UnitOfWork
from labelcover.selection.request import LARGEST, WEIGHING

routes = Routes("Graphs")

READING = Heavy("upload_seconds", f"Send a graph with `Prefer: {ASYNC}`, to have a job read it.")
SCORING = Heavy("request_seconds", "Ask for less at once, or use /recommend with `Prefer: respond-async`.")


class ShapeFields(Input):
    class Meta:
        include = option_fields("shape")


class TableOverrides(Input):
    class Meta:
        include = option_fields("table")


class EdgeFields(ShapeFields):
    edges = Items(
        "Pairs of node ids. In a weighted graph, each pair is followed by its weight",
        {"type": "array", "items": {"type": [*NODE_ID["type"], "number"]}, "minItems": 2, "maxItems": 3},
    )
    nodes = Items("Further nodes, such as those without edges", NODE_ID)


class GraphFiles(Input):
    class Meta:
        include = option_fields("table", "file", "shape", "nodes")

    file = File("The graph")
    nodes = File("A table with an id column, and other columns to show annotators")
    features = File("`.npy` or sparse `.npz` in the row order of `nodes`, or a table with an id column")


class GraphJson(EdgeFields):
    class Meta:
        include = option_fields("hidden", "labels", "changes")

    name = Text("A name for people")


class GraphForm(GraphFiles):
    class Meta:
        include = option_fields("hidden", "labels")

    name = Text("A name for people; by default, the file's")


class Trial(Input):
    dry_run = Flag("Store nothing, and say what would happen")


class GrowthJson(GraphJson, Trial):
    pass


class GrowthForm(GraphForm, Trial):
    pass


class ColumnSchema(Output):
    name = fields.String()
    type = fields.String(metadata={"enum": list(get_args(ColumnType))})
    role = fields.String(allow_none=True, **about("Null if it is only shown", enum=[*get_args(Role), None]))
    hidden = fields.Boolean(**about("Whether invitations are never shown it"))


class GraphSchema(Warned):
    id = fields.String()
    name = fields.String()
    version = fields.Integer()
    nodes = fields.Integer()
    edges = fields.Integer()
    components = fields.Integer()
    isolated = fields.Integer()
    features = fields.Integer(**about("The width of the features, or 0"))
    columns = fields.List(
        fields.Nested(ColumnSchema), attribute="recipe.columns", **about("Those of its nodes")
    )
    read_as = mapping("What was assumed in reading it, and what was dropped")
    created_at = Time()


class VoteCounts(Output):
    added = fields.Integer()
    changed = fields.Integer()
    unchanged = fields.Integer()


class Counts(Output):
    added = fields.Integer(attribute="counts.added", **about("New nodes", sometimes=True))
    replaced = fields.Integer(
        attribute="counts.replaced", **about("Known nodes that get other cells or features", sometimes=True)
    )
    unchanged = fields.Integer(
        attribute="counts.unchanged", **about("Known nodes that were sent as they are", sometimes=True)
    )
    votes = fields.Nested(
        VoteCounts, attribute="counts.votes", **about("Those of the label column", sometimes=True)
    )


class GrownSchema(GraphSchema, Counts):
    dry_run = fields.Boolean()


class CreatedSchema(GraphSchema):
    votes = fields.Nested(VoteCounts, **about("Those of `label_column`", sometimes=True))


class UploadSchema(LongWorkSchema, Counts):
    name = fields.String(allow_none=True)
    graph_id = fields.String(allow_none=True, **about("The graph that it adds to, or has made"))
    dry_run = fields.Boolean()


class WeighingFields(Input):
    budget = Number("The most to spend, in the unit of `cost_column`", minimum=0)
    cost_column = Text("The column of the node table with each node's cost")
    importance_column = Text("The column of the node table with what each target counts for")


class CurveQuery(WeighingFields):
    r = fields.List(
        Whole("A radius", 0, LARGEST),
        validate=validate.Length(max=10, error="must have at most {max} radii"),
        **about("Radii, as in `1,2,3`, which is the default"),
    )
    k = Whole("The most picks", 1, LARGEST, load_default=500)


class CurveSchema(Output):
    r = fields.Integer()
    covered = fields.List(
        fields.Integer(), **about("After 1, 2, ... picks. It ends early once all is covered")
    )
    coverage = fields.List(fields.Float())
    exact = fields.Boolean()
    spent = fields.List(fields.Float(), **about("With `cost_column`: the running cost", sometimes=True))
    weighted_covered = fields.List(fields.Float(), **about("With `importance_column`", sometimes=True))
    weighted_coverage = fields.List(fields.Float(), **about("With `importance_column`", sometimes=True))


class Curves(Output):
    items = ReadyList(CurveSchema)
    next = fields.String(allow_none=True, dump_default=None)


class Evaluation(Input):
    sets = fields.List(
        NodeIds("Node ids"),
        required=True,
        validate=validate.Length(1, 10_000, error="must have from {min} to {max} sets"),
        error_messages={"invalid": "must be a list of lists of node ids"},
    )
    r = Whole("The radius", 0, LARGEST, load_default=2)


class ScoreSchema(Output):
    covered = fields.Integer()
    coverage = fields.Float()
    mean_distance = fields.Float(allow_none=True, **about("Over the nodes outside the set that it reaches"))
    unreachable = fields.Integer()
    hops = fields.List(fields.Integer(), **about("How many nodes are 0, 1, 2, ... hops from the set"))
    rank = fields.Integer(**about("1 is best: the fewest unreachable, then the least mean distance"))


class Scores(Curves):
    items = ReadyList(ScoreSchema)


def take_graph(body: dict[str, Any], with_labels: bool = False) -> GraphInput | None:
    """Remove the fields that make up a graph from a request's, and return that graph if there is one."""
    kind = Edges if "edges" in body or isinstance(body.get("nodes"), list) else Upload
    names = [
        one.name for one in dataclass_fields(kind) if with_labels or one.metadata.get("group") != "labels"
    ]
    given = {name: body.pop(name) for name in names if name in body}
    return kind(**given) if given else None


UPLOAD: dict[str, Any] = {"heavy": READING, "creates": True, "headers": PREFER}


@routes(
    "POST /graphs", {201: CreatedSchema(), 202: UploadSchema()}, json=GraphJson(), form=GraphForm(), **UPLOAD
)
def create_graph(work: UnitOfWork, body: dict[str, Any]) -> Reply:
    """Upload a graph.

    With `features` or a `text_column`, and no `file`, a nearest-neighbour graph is built.
    """
    if (sent := take_graph(body, with_labels=True)) is None:
        raise BadInput("nothing_to_read")
    if prefers_async():
        return _accepted(uploads.submit(work, sent, body.get("name")))
    made = intake.create(work, sent, body.get("name") or graphs.usual_name(sent), new_id())
    return Reply(made.graph | made.counts, 201, {"Location": f"/graphs/{made.graph['id']}"})


@routes("GET /graphs", {200: page_of(GraphSchema)}, query=PageQuery())
def list_graphs(work: UnitOfWork, query: dict[str, Any]) -> dict[str, Any]:
    """List graphs, newest first."""
    return row_page(work, GraphRow, query)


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
    if (sent := take_graph(body, with_labels=True)) and prefers_async():
        return _accepted(uploads.submit(work, sent, body.get("name"), id, dry_run))
    grown = intake.grow(work, id, sent, body.get("name"), dry_run)
    answer = grown.graph | {"counts": grown.counts, "dry_run": dry_run}
    return Reply(answer, 200, {"Cache-Control": "no-store"} if dry_run else {})


def _accepted(upload: UploadRow) -> Reply:
    return Reply(upload, 202, {"Location": f"/uploads/{upload.id}", "Preference-Applied": ASYNC})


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
