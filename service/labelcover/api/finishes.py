"""/graphs/{id}/finish"""

from typing import Any, get_args

from flask import g

from labelcover.api import inputs, outputs
from labelcover.api.routing import Heavy, Routes
from labelcover.project.queue import goals
from labelcover.runtime.errors import NotFound
from labelcover.runtime.storage.store import UnitOfWork
from labelcover.selection.finish.goal import Goal, Scope
from labelcover.selection.finish.status import State
from labelcover.selection.request import LARGEST_SEED

routes = Routes("Finishing")

COMPUTING = Heavy("request_seconds", "Raise that limit.")
MOST_RECALLS = 100


class GoalInput(inputs.Schema):
    max_error = inputs.Number(
        "The share that may be wrong (default 0.05)", exclusiveMinimum=0, exclusiveMaximum=1
    )
    confidence = inputs.Number(
        "The chance that the promise holds (default 0.95)", minimum=0.5, exclusiveMaximum=1
    )
    scope = inputs.Choice(
        "A share of the whole `dataset`, the default, or of the `accepted` predictions", get_args(Scope)
    )
    min_recall = inputs.Shares(
        "For some classes, the least share of their nodes that must be labelled as that class", MOST_RECALLS
    )
    seed = inputs.Whole("Drives the picks and the draws (default 0)", 0, LARGEST_SEED)


class ForecastSchema(outputs.Schema):
    low = outputs.whole()
    likely = outputs.whole()
    high = outputs.whole()


class EarlierForecast(ForecastSchema):
    labelled = outputs.whole("The nodes that people had answered by then")


class FinishClass(outputs.Schema):
    name = outputs.text()
    labelled = outputs.whole("Nodes that people have given this class")
    predicted = outputs.whole("Other nodes that are predicted to have it")
    checked = outputs.whole("Drawn nodes that have it")
    missed = outputs.whole("Those of them whose prediction lacks it")
    missed_estimate = outputs.whole("The nodes that those stand for. No promise")
    min_recall = outputs.number("As asked", null=True)


class FinishSchema(outputs.Warned):
    max_error = outputs.number()
    confidence = outputs.number()
    scope = outputs.choice(get_args(Scope))
    min_recall = outputs.mapping(keys=outputs.text(), values=outputs.number())
    seed = outputs.whole()
    state = outputs.choice(get_args(State))
    total = outputs.whole("The labels that the data set will have")
    labelled = outputs.whole("Nodes that people have answered")
    forecast = outputs.nested(ForecastSchema, "The nodes that people will still have to label. No promise")
    forecasts = outputs.ready_list(EarlierForecast, "Some of those for this target so far, oldest first")
    checked = outputs.whole("Drawn nodes that have a blind answer")
    tries = outputs.whole("One more each time that the evidence is given up for new predictions")
    accepted = outputs.whole("Predictions that the promise covers. There are none until it is done")
    error_bound = outputs.number("Once it is done: the share that the errors are bounded by", null=True)
    promise = outputs.text("Once it is done", null=True)
    classes = outputs.list_of(FinishClass, "The most missed is first")


@routes("PUT /graphs/{id}/finish", {200: FinishSchema()}, json=GoalInput(), heavy=COMPUTING)
def set_finish(work: UnitOfWork, id: str, body: dict[str, Any]) -> dict[str, Any]:
    """Say how many errors the data set may have.

    The service then picks, trains, checks and stops by itself, and `next` serves what that needs. A field
    that is left out takes its default. The labels and the evidence so far count towards any new target.
    """
    return goals.set_finish(work, id, Goal(**body).checked()).shown()


@routes("GET /graphs/{id}/finish", {200: FinishSchema()})
def get_finish(work: UnitOfWork, id: str) -> dict[str, Any]:
    """Get a finish's state, the labels that it still needs, and once it is done, its promise."""
    if not (finish := goals.planned_finish(work, id, g.waits)):
        raise NotFound("finish_not_set")
    return finish.shown()


@routes("DELETE /graphs/{id}/finish", {204: None})
def delete_finish(work: UnitOfWork, id: str) -> None:
    """Stop finishing, and give the queue back to its strategy. A later PUT goes on from the same evidence."""
    goals.delete_finish(work, id)
