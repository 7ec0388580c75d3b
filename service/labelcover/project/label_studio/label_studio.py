"""Acting as Label Studio's ML backend and webhook.

Its messages carry its own tokens, so no part of one is logged or stored but the annotation.
"""

import logging
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import sqlalchemy as sa

from labelcover.ingest.formats.votes.context import Context
from labelcover.ingest.formats.votes.identity import check_tasks
from labelcover.ingest.formats.votes.label_config import Choices, note_config
from labelcover.ingest.formats.votes.label_studio import add_annotation, note_tags, number, part
from labelcover.ingest.formats.votes.submission import Submission
from labelcover.ingest.formats.votes.tags import Tags
from labelcover.labels.classes import ClassList
from labelcover.learning.config import Config, resolve
from labelcover.project.assignments import assignments
from labelcover.project.assignments.tables import AssignmentRow
from labelcover.project.finish import finishes
from labelcover.project.items import graphs
from labelcover.project.items.tables import GraphRow
from labelcover.project.queue.tables import QueueRow
from labelcover.project.runs import runs
from labelcover.project.runs.predictions import Predictions, latest_run
from labelcover.project.runs.tables import RunRow
from labelcover.project.votes import outdating, retracting, rules, stored, votes
from labelcover.project.votes.rules import Version
from labelcover.project.votes.tables import LabelRow, VoteRow
from labelcover.runtime.errors import BadInput
from labelcover.runtime.storage.store import UnitOfWork

log = logging.getLogger(__name__)


def model_version(work: UnitOfWork, graph_id: str) -> str:
    return _version(latest_run(work, work.get(GraphRow, graph_id).id))


def _version(run: RunRow | None) -> str:
    return f"labelcover-{run.id if run else 'untrained'}"


def predict(work: UnitOfWork, graph_id: str, ids: list[str], choices: Choices) -> list[dict[str, Any] | None]:
    """The latest run's prediction for each node, where it has one that an annotator may see."""
    run = latest_run(work, work.get(GraphRow, graph_id).id)
    finish = run and finishes.current(work, graph_id)
    # Label Studio keeps a prediction, and a finish may draw any node later, for a blind answer.
    if run is None or (finish and finish.status.state != "done"):
        return [None] * len(ids)
    stored = Predictions(work, run)
    found, classes = stored.graph.find(ids), rules.class_list(work, graph_id)
    nodes, choices = found[found >= 0], choices.knowing(classes.aliases)
    given = stored.answers(classes, nodes)
    # An annotator who sees a guess leans to it, which would flatter the accuracy that audit picks measure.
    audited = assignments.audited(work, graph_id)
    guesses = {
        node: choices.prediction(_version(run), given.labels[code], confidence)
        for node, code, confidence in zip(
            stored.graph.names(nodes), given.codes, given.confidence.tolist(), strict=True
        )
        if node not in audited
    }
    return [guesses.get(node) for node in ids]


def with_score(guess: dict[str, Any] | None, version: str, score: float) -> dict[str, Any]:
    """Label Studio's uncertainty sampling serves the lowest score first, and needs one for every task."""
    return (guess or {"model_version": version, "result": []}) | {"score": score}


def answer(work: UnitOfWork, graph_id: str, ids: list[str], choices: Choices) -> list[dict[str, Any] | None]:
    """`predict`, with the scores that the graph's queue asks for."""
    guesses, queue = predict(work, graph_id, ids, choices), work.session.get(QueueRow, graph_id)
    if not (queue and queue.settings.label_studio_score == "order"):
        return guesses
    tied = sa.select(LabelRow.node).filter_by(graph_id=graph_id, status="conflict")
    is_prepared = assignments.is_a(graph_id, "prepared", "label")
    prepared = sa.select(AssignmentRow.node).where(is_prepared).order_by(AssignmentRow.id)
    order = [
        *sorted(assignments.audited(work, graph_id)),
        *work.session.scalars(tied),
        *work.session.scalars(prepared),
    ]
    score = {node: at / len(order) for at, node in reversed([*enumerate(order)])}
    version = model_version(work, graph_id)
    return [
        with_score(guess, version, score.get(node, 1.0)) for node, guess in zip(ids, guesses, strict=True)
    ]


def known_classes(work: UnitOfWork, graph_id: str) -> set[str]:
    """Give the names that tell which of a config's tags is about this graph's classes."""
    classes = rules.class_list(work, graph_id)
    return {*(classes.names or stored.class_counts(work, graph_id)), *classes.aliases}


def handle(work: UnitOfWork, graph_id: str, event: dict[str, Any], tag: str | None) -> dict[str, Any]:
    """Act on one webhook event. Events that we have no use for are fine."""
    work.get(GraphRow, graph_id)
    action = event.get("action")
    if action in ("ANNOTATION_CREATED", "ANNOTATION_UPDATED", "ANNOTATIONS_CREATED"):
        read = partial(_submission, work, event, Tags(partial(known_classes, work, graph_id), tag))
        rejected = votes.store(work, graph_id, read, votes.Sender(partial=True)).rejected
        for row in rejected:
            log.warning("A Label Studio annotation is no vote: %s", row["reason"])
        return {"rejected": rejected}
    if action == "ANNOTATIONS_DELETED":
        _remove(work, graph_id, VoteRow.annotation_id, part(event, "annotations", list))
    elif action == "TASKS_DELETED":
        _remove(work, graph_id, VoteRow.task_id, part(event, "tasks", list))
    elif action == "START_TRAINING":
        return {"run_id": runs.submit(work, graph_id, _last_config(work, graph_id)).id}
    return {}


def _submission(
    work: UnitOfWork, event: dict[str, Any], tags: Tags, graph: Version, classes: ClassList
) -> Submission:
    submission, in_bulk = (
        Submission(multi_label=classes.multi_label),
        event["action"] == "ANNOTATIONS_CREATED",
    )
    if in_bulk:
        tasks = {number(task, "id"): task for task in part(event, "task", list)}
        pairs = {
            f"annotation[{at}]": (tasks.get(number(annotation, "task")), annotation)
            for at, annotation in enumerate(part(event, "annotation", list))
        }
    else:
        pairs = {"annotation": (part(event, "task", dict), part(event, "annotation", dict))}
    with suppress(BadInput):  # Without a config, the annotations tell the tags.
        note_config(tags, part(part(event, "project", dict), "label_config", str))
    note_tags(tags, [annotation for _, annotation in pairs.values()])
    for place, (task, annotation) in pairs.items():
        guess = in_bulk and bool(annotation.get("parent_prediction"))
        add_annotation(submission, place, task, annotation, tags, guess)
    data = {place: task.get("data") for place, (task, _) in pairs.items() if task}
    replaced = outdating.replaced(work, graph.id, {vote.node for vote in submission.votes})
    context = Context(graphs.load(work, graph.blob), graph.recipe, replaced=replaced)
    # Label Studio never sends an event again, and nobody reads the answer to it.
    doubtful = check_tasks(context, submission, data)
    submission.votes += [vote._replace(outdated=True) for vote in doubtful]
    return submission


def _remove(work: UnitOfWork, graph_id: str, column: Any, records: list[Any]) -> None:
    ids = [number(record, "id") for record in records]
    # Written into the statement, since a bulk deletion can have more ids than a query takes parameters.
    is_named = column.in_(sa.bindparam("ids", ids, expanding=True, literal_execute=True))
    retracting.delete_annotations(work, graph_id, is_named)


def _last_config(work: UnitOfWork, graph_id: str) -> Config:
    run = latest_run(work, graph_id)
    if run is None:
        return resolve()
    # Label Studio would show nobody the refusal that `cuda` gets while no GPU worker is up.
    return replace(run.config, device="auto") if run.config.device == "cuda" else run.config
