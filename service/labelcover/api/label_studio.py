"""/graphs/{id}/label-studio: Label Studio's ML backend and webhook."""

from functools import partial
from typing import Any

from flask import Response
from marshmallow import EXCLUDE, INCLUDE

from labelcover.api import inputs, outputs
from labelcover.api.problems import RejectedRow
from labelcover.api.routing import Routes
from labelcover.ingest.formats.votes.label_config import Choices, read_config, write_config
from labelcover.ingest.formats.votes.label_studio import node_of
from labelcover.project.items.tables import GraphRow
from labelcover.project.label_studio import label_studio
from labelcover.project.queue import serving
from labelcover.project.votes import classes, rules
from labelcover.runtime.errors import Conflict
from labelcover.runtime.storage.store import UnitOfWork

routes = Routes("Label Studio")


class Setup(inputs.Schema):
    schema = inputs.Text("The project's labelling config", None)


class Tasks(inputs.Schema):
    tasks = inputs.Items("Tasks whose `data` has a `node_id`", {}, required=True)
    label_config = inputs.Text("The project's labelling config", None)


class Event(inputs.Schema):
    action = inputs.Text("Such as ANNOTATION_CREATED or START_TRAINING. Unknown ones are ignored")


class Tags(inputs.Schema):
    from_name = inputs.Text("For Label Studio: the name of the Choices tag", load_default="label")
    to_name = inputs.Text("For Label Studio: the name of the tag that it labels", load_default="text")


class WebhookQuery(inputs.Schema):
    label_column = inputs.Text("The name of the tag that has the class, where the config has several")


class Up(outputs.Schema):
    status = outputs.text()


class ModelVersion(outputs.Schema):
    model_version = outputs.text()


class Guesses(ModelVersion):
    results = outputs.list_of(outputs.anything(), "For each task in turn: a prediction, or `[]` for none")


class Handled(Up):
    rejected = outputs.ready_list(RejectedRow, "Annotations that could not be votes", sometimes=True)
    run_id = outputs.text("The run that START_TRAINING queued", sometimes=True)


@routes("GET /graphs/{id}/label-studio/config", {200: None}, query=Tags(), media=("application/xml",))
def label_studio_config(work: UnitOfWork, id: str, query: dict[str, Any]) -> Response:
    """Get a labelling config for Label Studio, made from the class list."""
    found, listed = classes.describe(work, id)["items"], rules.class_list(work, id)
    if not found:
        raise Conflict("no_classes_yet")
    return Response(
        write_config(listed, [*listed.items] or found, Choices(**query)), mimetype="application/xml"
    )


@routes("GET /graphs/{id}/label-studio/health", {200: Up()})
def label_studio_health(work: UnitOfWork, id: str) -> dict[str, Any]:
    """Tell Label Studio that the backend is up."""
    work.get(GraphRow, id)
    return {"status": "UP"}


@routes("POST /graphs/{id}/label-studio/setup", {200: ModelVersion()}, json=Setup(unknown=EXCLUDE))
def label_studio_setup(work: UnitOfWork, id: str, body: dict[str, Any]) -> dict[str, Any]:
    """Name the model that will predict: the graph's latest run."""
    return {"model_version": label_studio.model_version(work, id)}


@routes("POST /graphs/{id}/label-studio/predict", {200: Guesses()}, json=Tasks(unknown=EXCLUDE))
def label_studio_predict(work: UnitOfWork, id: str, body: dict[str, Any]) -> dict[str, Any]:
    """Predict tasks from the graph's latest run. Audit picks get no prediction."""
    version = label_studio.model_version(work, id)
    known = partial(label_studio.known_classes, work, id)
    choices = read_config(body["label_config"], known) if body.get("label_config") else Choices()
    guesses = label_studio.answer(work, id, list(map(node_of, body["tasks"])), choices)
    return {"model_version": version, "results": [guess or [] for guess in guesses]}


@routes(
    "POST /graphs/{id}/label-studio/webhook",
    {200: Handled()},
    json=Event(unknown=INCLUDE),
    query=WebhookQuery(unknown=EXCLUDE),
)
def label_studio_webhook(work: UnitOfWork, id: str, body: dict[str, Any], query: dict) -> dict[str, Any]:
    """Store an annotation as a vote before answering, retract a deleted one, or queue a run."""
    # A stray query is let through: Label Studio would show nobody the refusal, and the label would be lost.
    handled = label_studio.handle(work, id, body, query.get("label_column"))
    serving.refresh_later(work, id)
    return {"status": "ok", **handled}
