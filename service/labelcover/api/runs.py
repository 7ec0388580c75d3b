"""/train and /runs"""

from typing import Any

from flask import Response
from marshmallow import fields

from labelcover.api import common, inputs, outputs
from labelcover.api.routing import Download, Heavy, Reply, Routes
from labelcover.api.votes import VOTE
from labelcover.api.waiting import PREFER_WAIT
from labelcover.learning.config import CHOICES, RANGES, resolve
from labelcover.project.acceptances import acceptances
from labelcover.project.items.nodes import with_data
from labelcover.project.runs import predictions, runs, unseen
from labelcover.project.runs.tables import RunRow
from labelcover.reports import plots
from labelcover.runtime.storage.store import UnitOfWork

routes = Routes("Training")


def _setting(name: str, description: str) -> fields.Field:
    if name in CHOICES:
        return inputs.Choice(description, CHOICES[name])
    least, most = RANGES[name]
    if isinstance(least, int):
        return inputs.Whole(description, least, int(most))
    return inputs.Number(description, minimum=least, maximum=most)


class Training(inputs.Schema):
    graph_id = inputs.Text("The graph", required=True)
    labels = inputs.Items(
        "Votes to train on, in place of the stored ones. They are kept with the run only", VOTE
    )
    model = _setting("model", "`auto`, the default, is made for few labels and no validation set")
    seed = _setting("seed", "The same seed gives the same run on the CPU (default 0)")
    device = _setting("device", "`auto`, the default, takes a GPU where a worker has one")
    preset = _setting("preset", "The paper's settings: 3 layers of width 16, no dropout, 400 epochs")
    jk = _setting("jk", "Jumping knowledge")
    norm = _setting("norm", "Normalisation between layers")
    layers = _setting("layers", "Depth")
    hidden = _setting("hidden", "Width")
    heads = _setting("heads", "Attention heads of `gat`")
    epochs = _setting("epochs", "The last epoch's weights are kept")
    dropout = _setting("dropout", "Dropout rate")
    learning_rate = _setting("learning_rate", "For Adam")
    weight_decay = _setting("weight_decay", "For Adam")


class AccuracySchema(outputs.Schema):
    accuracy = outputs.number("On held-out labels alone; null without them", null=True)
    interval = outputs.list_of(outputs.number(), "Its 95% Wilson interval", null=True)
    held_out = outputs.whole()


def _figure(description: str) -> tuple[fields.Field, fields.Field]:
    """Make the fields of a figure and of its 95% interval. They are null where it was not measured."""
    return outputs.number(description, null=True), outputs.list_of(outputs.number(), null=True)


class ClassAccuracySchema(AccuracySchema):
    label = outputs.text()
    precision, precision_interval = _figure("The share of its predictions that are right")
    recall, recall_interval = _figure("The share of its nodes that are found, which is its `accuracy`")
    f1, f1_interval = _figure("The harmonic mean of those two")


class ConfusionSchema(outputs.Schema):
    labels = outputs.list_of(outputs.text())
    counts = outputs.anything(
        "A row for each true class, and a column for each predicted one",
        metadata={"type": "array", "items": {"type": "array", "items": {"type": "integer"}}},
    )


class MetricsSchema(AccuracySchema):
    majority_baseline = outputs.number("The accuracy of always giving the commonest class", null=True)
    per_class = outputs.ready_list(ClassAccuracySchema)
    note = outputs.text()
    macro_f1, macro_f1_interval = _figure("The mean F1 of the classes that are held out or predicted")
    micro_f1, micro_f1_interval = _figure("The F1 of all classes' counts together")
    confusion = outputs.nested(ConfusionSchema, null=True)
    positive = outputs.text("With two classes, the rarer in training", null=True)
    roc_auc, roc_auc_interval = _figure("With two classes")
    average_precision, average_precision_interval = _figure("Of the `positive` class")


class UsedLabelSchema(outputs.Schema):
    node = outputs.text()
    label = outputs.text()
    labels = outputs.several()
    holdout = outputs.flag()


class RunSummary(outputs.Warned, common.LongWorkSchema):
    graph_id = outputs.text()
    graph_version = outputs.whole()
    settings = outputs.mapping("The model, the seed and the hyperparameters", attribute="config.__dict__")
    classes = outputs.list_of(outputs.text(), "What it can predict")
    device = outputs.text(null=True)
    versions = outputs.mapping("Of the libraries that trained it", null=True)
    metrics = outputs.nested(MetricsSchema, null=True)


class RunSchema(RunSummary):
    labels = outputs.ready_list(UsedLabelSchema, "The exact labels used")
    losses = outputs.list_of(outputs.number(), "The training loss at each epoch", null=True)


class InfluenceSchema(outputs.Schema):
    node = outputs.text()
    label = outputs.text()
    influence = outputs.number("The chance that a random walk as long as the model is deep ends there")


class GuessSchema(outputs.Schema):
    label = outputs.text()
    labels = outputs.several()
    confidence = outputs.number()
    probabilities = outputs.mapping(keys=outputs.text(), values=outputs.number())
    hops = outputs.whole("To the nearest training label; null if there is no path", null=True)


class PredictionSchema(GuessSchema):
    node = outputs.text()
    influence = outputs.ready_list(
        InfluenceSchema, "With `node`: the labels that influence it most", sometimes=True
    )
    data = outputs.mapping("With `with_data`: its row of the node table", sometimes=True)


class PredictionFilter(inputs.Schema):
    label = inputs.Text("Only those of this class")
    min_confidence = inputs.Number("Only those at least this sure", minimum=0, maximum=1)
    max_confidence = inputs.Number("Only those at most this sure", minimum=0, maximum=1)
    order = inputs.Choice(
        "By id (the default), as uploaded, the least sure first, or the surest first", predictions.ORDERS
    )


class PredictionQuery(common.NodePageQuery, PredictionFilter):
    node = inputs.Text("Only this node, with the labels that influence it most", None)
    format = inputs.Choice("`csv` gives all in one file, as `/download` does", ("json", "csv"))
    with_data = inputs.Flag("Give each one's row of the node table")


NEW_ITEM = {
    "type": "object",
    "properties": {
        "text": {"type": ["string", "null"]},
        "data": {"type": ["object", "null"], "description": "A row as the upload had it, by column"},
        "features": {"type": ["array", "null"], "items": {"type": "number"}},
        "neighbours": {"type": ["array", "null"], "items": inputs.NODE_ID},
    },
}


class NewItems(inputs.Schema):
    items = inputs.Items(
        f"Up to {unseen.MOST_ITEMS:,}. Each has what the graph's nodes have: a `text`, `data` or `features`",
        NEW_ITEM,
        required=True,
    )


class NewPrediction(GuessSchema):
    node = outputs.text("Null: it is no node of the graph", null=True)


class NewPredictions(outputs.Schema):
    items = outputs.ready_list(NewPrediction)


class ReportSchema(outputs.Warned):
    by_hops = outputs.list_of(
        outputs.mapping(), "Confidence and held-out accuracy by hops from the training set"
    )
    distances = outputs.list_of(outputs.mapping(), "Embedding distance against graph distance")
    loss = outputs.list_of(outputs.mapping(), "Loss against embedding distance to the training set")
    loss_on = outputs.text("`held_out`, or `predicted` where the loss is against the model's own guess")
    homophily = outputs.mapping("The estimated share of edges within a class, beside chance")
    plots = outputs.mapping("Each plot's name and its SVG", keys=outputs.text(), values=outputs.text())


class ReportQuery(inputs.Schema):
    plot = inputs.Choice("Give this plot alone, as an SVG image", plots.REPORT_PLOTS)


class ModelQuery(inputs.Schema):
    format = inputs.Choice("`safetensors`, the default, or a `bundle`", ("safetensors", "bundle"))


class PlotQuery(inputs.Schema):
    plot = inputs.Choice("The plot", plots.REPORT_PLOTS, required=True)


@routes("POST /train", {202: RunSchema()}, json=Training(), creates=True)
def train(work: UnitOfWork, body: dict[str, Any]) -> Reply:
    """Train a GNN on a graph's labels."""
    settings = dict(body)
    graph_id, inline = settings.pop("graph_id"), settings.pop("labels", None)
    run = runs.submit(work, graph_id, resolve(**settings), inline)
    return Reply(run, 202, {"Location": f"/runs/{run.id}"})


@routes("GET /runs", {200: common.page_of(RunSummary)}, query=common.GraphPageQuery())
def list_runs(work: UnitOfWork, query: dict[str, Any]) -> dict[str, Any]:
    """List runs, newest first."""
    return common.row_page(work, RunRow, query)


@routes("GET /runs/{id}", {200: RunSchema()}, headers=PREFER_WAIT)
def get_run(work: UnitOfWork, id: str) -> RunRow:
    """Get a run's state, settings, labels and metrics."""
    return common.job(work, RunRow, id)


@routes("GET /runs/{id}/summary", {200: RunSummary()}, headers=PREFER_WAIT)
def get_run_summary(work: UnitOfWork, id: str) -> RunRow:
    """Get a run without its labels and losses, which can be long. Wait on this while it trains."""
    return common.job(work, RunRow, id)


@routes("POST /runs/{id}/cancel", {200: RunSchema()})
def cancel_run(work: UnitOfWork, id: str) -> RunRow:
    """Stop a run."""
    run = work.get(RunRow, id)
    if common.cancel(work, id, run.status):
        runs.announce(work, run, "cancelled")
    return run


@routes("DELETE /runs/{id}", {204: None})
def delete_run(work: UnitOfWork, id: str) -> None:
    """Delete a run with its weights and predictions."""
    acceptances.refuse_to_lose(work, work.get(RunRow, id))
    runs.delete(work, id)


@routes(
    "GET /runs/{id}/predictions",
    {200: common.page_of(PredictionSchema, ready=True)},
    query=PredictionQuery(),
    media=("text/csv",),
    download=Download("download_predictions", "Download a run's predictions as CSV.", PredictionFilter()),
)
def list_predictions(work: UnitOfWork, id: str, query: dict[str, Any]) -> dict[str, Any] | Response:
    """List a run's prediction for each node."""
    run = work.get(RunRow, id)
    stored = predictions.Predictions(work, run)
    filters = {
        name: query[name] for name in ("label", "min_confidence", "max_confidence", "order") if name in query
    }
    nodes = stored.chosen(**filters) if filters or "node" not in query else stored.position(query["node"])
    if "node" in query:
        nodes = nodes[nodes == stored.position(query["node"])]
    if query.get("format") == "csv":
        return common.download(stored.csv(nodes), f"predictions-{id}.csv")
    if "node" in query:
        page: dict[str, Any] = {"items": [stored.explained(query["node"]) for _ in nodes], "next": None}
    else:
        page = common.node_page(
            lambda start, count: stored.page(nodes[start : start + count]), len(nodes), query
        )
    if query.get("with_data"):
        page["items"] = with_data(work, run.graph_blob, page["items"])
    return page


@routes(
    "POST /runs/{id}/predict",
    {200: NewPredictions()},
    json=NewItems(),
    heavy=Heavy("request_seconds", "Send fewer items at once."),
)
def predict(work: UnitOfWork, id: str, body: dict[str, Any]) -> dict[str, Any]:
    """Predict items that the graph does not have, in the order sent. Nothing is stored.

    Without `neighbours`, an item is linked to the nodes that are most like it.
    """
    return {"items": unseen.predict(work, work.get(RunRow, id), body["items"])}


@routes(
    "GET /runs/{id}/report",
    {200: ReportSchema()},
    query=ReportQuery(),
    media=("image/svg+xml",),
    download=Download("download_plot", "Download one plot of the locality report as SVG.", PlotQuery()),
)
def get_report(work: UnitOfWork, id: str, query: dict[str, Any]) -> dict[str, Any] | Response:
    """Get the locality report, as data and as plots."""
    run = work.get(RunRow, id)
    predictions.require_succeeded(run, "run")
    report = run.report
    assert report
    drawn = plots.of_report(report, run.losses or [])
    return Response(drawn[query["plot"]], mimetype="image/svg+xml") if query else {**report, "plots": drawn}


@routes("GET /runs/{id}/model", {200: None}, query=ModelQuery(), media=(common.ZIP,), heavy=common.PACKING)
def get_model(work: UnitOfWork, id: str, query: dict[str, Any]) -> Response:
    """Download a run's model: its network's weights, or a bundle with all that `labelcover.load` needs."""
    run = work.get(RunRow, id)
    if query.get("format") == "bundle":
        return common.download(unseen.as_bundle(work, run), f"model-{id}.zip", common.ZIP)
    return common.download(predictions.path(work, run, runs.WEIGHTS), f"{id}.safetensors", common.BYTES)
