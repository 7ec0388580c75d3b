"""Training runs: asking for one, and the job that does it."""

from collections import Counter
from collections.abc import Iterable
from operator import itemgetter
from typing import Any

import numpy as np
import sqlalchemy as sa

from labelcover.graph.core import Graph
from labelcover.labels import sets, spelling
from labelcover.labels.classes import MOST_CLASSES
from labelcover.labels.guesses import said_in
from labelcover.labels.node_labels import NodeLabels
from labelcover.learning.config import Config
from labelcover.learning.registry import MODELS
from labelcover.messages import Message, quoted
from labelcover.project.assignments import assignments
from labelcover.project.guesses.tables import GuessRow
from labelcover.project.items import graphs
from labelcover.project.runs import predictions
from labelcover.project.runs.tables import RunRow, ScoringRow, UsedLabel
from labelcover.project.votes import checks, feed, known, rules, votes
from labelcover.runtime.errors import BadInput, Conflict
from labelcover.runtime.jobs import durable
from labelcover.runtime.storage.base import new_id
from labelcover.runtime.storage.store import UnitOfWork
from labelcover.runtime.storage.tables import JobRow, WorkerRow

WEIGHTS = "model.safetensors"
PORTABLE = "model.arrow"
"""What `unseen.predict` takes. Only a run that is `portable` has it."""


def files(portable: bool) -> list[str]:
    """Name the files of a run that has succeeded."""
    return [WEIGHTS, predictions.FILE, *[PORTABLE] * portable]


def submit(work: UnitOfWork, graph_id: str, config: Config, inline: list[Any] | None = None) -> RunRow:
    """Queue a run on the labels as they stand now, or on `inline` ones."""
    graph = graphs.in_use(work, graph_id)
    listing, loaded = rules.class_list(work, graph_id), graphs.load(work, graph.blob)
    if inline is None:
        found, sent = known.node_labels(work, graph_id, loaded), None
        guessed: Iterable[str | None] = work.session.scalars(
            sa.select(GuessRow.label).distinct().where(GuessRow.graph_id == graph_id, ~GuessRow.outdated)
        ).all()
    else:
        submission = votes.from_rows(inline)(rules.read(work, graph_id)[0], listing)
        good = checks.checked(loaded, listing, submission)
        submission.refuse_bad_rows(Message("mend_rows"))
        found, sent = NodeLabels.of_votes(loaded, good, listing.multi_label), said_in(good)
        guessed = {label for _, label, *_ in sent}
    used, warnings = _used_labels(work, graph_id, loaded, found, listing.multi_label)
    sizes = Counter(name for row in used if not row["holdout"] for name in row.get("labels", [row["label"]]))
    described = listing.items if graph.recipe.encoder and MODELS[config.model].reads_names else []
    said = {*sizes, *(name for label in filter(listing.allows, guessed) for name in sets.split(label))}
    classes = sorted({*said, *(item["name"] for item in described)})
    if len(classes) < (1 if listing.multi_label and said else 2):
        kinds = (found.kinds[code] for code in found.which[found.which > 0])
        counts = Counter("held out" if one.label and one.holdout else one.status for one in kinds if one)
        raise BadInput(
            "too_few_classes",
            classes=quoted(classes) or "none",
            nodes=[f"{count:,} {status}" for status, count in counts.items()] or ["no votes"],
            hint=" " + Message("list_classes_to_start") if graph.recipe.encoder else "",
        )
    if len(classes) > MOST_CLASSES:
        raise BadInput("too_many_classes", classes=len(classes), most=MOST_CLASSES)
    warnings = spelling.of_classes(Counter(said - sizes.keys()) + sizes) + warnings

    chosen = _queue_for(work, config.device)
    durable.check_room(work)
    run = RunRow(id=new_id(), graph_id=graph_id, graph_version=graph.version, graph_blob=graph.blob)
    run.config, run.labels, run.classes, run.warnings = config, used, classes, warnings
    run.recipe, run.described, run.multi_label = graph.recipe, [*described], listing.multi_label
    run.guesses = sent
    work.add(run)
    durable.enqueue(work, [JobRow(id=run.id, kind="run", owner_id=run.id, graph_id=graph_id)], chosen)
    announce(work, run, "queued")
    return run


def announce(work: UnitOfWork, run: RunRow, status: str) -> None:
    feed.announce(work, run.graph_id, "run", status, run_id=run.id)


def _used_labels(
    work: UnitOfWork, graph_id: str, graph: Graph, found: NodeLabels, multi_label: bool
) -> tuple[list[UsedLabel], list[Message]]:
    """Those to learn from and those to measure by."""
    training, held = found.split(graph.find([*assignments.held_out(work, graph_id)]))
    used: list[UsedLabel] = []
    for nodes, holdout in ((training, False), (held, True)):
        for node, label in zip(graph.names(nodes), found.labels(nodes), strict=True):
            used.append({"node": node, "label": label, "holdout": holdout})
            if multi_label:
                used[-1] |= {"label": ", ".join(sets.split(label)), "labels": sets.split(label)}
    tied = graph.names(np.flatnonzero(found.having(lambda one: one.status == "conflict")))
    warnings = [Message("ties_left_out", nodes=tied)] if tied else []
    return sorted(used, key=itemgetter("node")), warnings


def _queue_for(work: UnitOfWork, device: str) -> str:
    workers = work.session.scalars(sa.select(WorkerRow)).all()
    if workers and not any(worker.trains for worker in workers):
        raise Conflict("no_worker_trains")
    has_gpu = any("gpu" in worker.queues for worker in workers)
    if device == "cuda" and not has_gpu:
        raise Conflict("no_gpu_worker")
    return "gpu" if has_gpu and device != "cpu" else "cpu"


def delete(work: UnitOfWork, id: str) -> None:
    run = work.get(RunRow, id)
    for scoring in work.session.scalars(work.select(ScoringRow).filter_by(run_id=id)).all():
        durable.delete(work, scoring)
    work.session.flush()
    durable.delete(work, run)
    work.discard(folder(run))
    announce(work, run, "deleted")


def folder(run: RunRow) -> str:
    return f"graphs/{run.graph_id}/runs/{run.id}"
