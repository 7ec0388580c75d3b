"""The job that trains a run."""

from typing import NamedTuple

import numpy as np

from labelcover.graph.core import Graph
from labelcover.graph.search import distances
from labelcover.labels import sets
from labelcover.labels.guesses import Guesses
from labelcover.learning.answers import answers
from labelcover.learning.evaluation import locality, metrics
from labelcover.learning.learner import TrainingSet
from labelcover.learning.names import stacked
from labelcover.learning.trust import PlacedGuesses
from labelcover.messages import Message
from labelcover.project.assignments import assignments
from labelcover.project.items import embeddings, graphs
from labelcover.project.items.tables import GraphRow
from labelcover.project.runs import predictions
from labelcover.project.runs.runs import PORTABLE, WEIGHTS, announce, folder
from labelcover.project.runs.tables import RunRow
from labelcover.project.votes import class_vectors, labels, stored
from labelcover.runtime.errors import Conflict
from labelcover.runtime.jobs import durable
from labelcover.runtime.progress import Progress, part
from labelcover.runtime.storage import arrays
from labelcover.runtime.storage.store import UnitOfWork
from labelcover.runtime.storage.tables import JobRow


class _Labels(NamedTuple):
    nodes: np.ndarray
    labels: list[str]
    classes: np.ndarray
    """Each one's first class. Those that the run does not know, and none at all, come after its own."""


def _split(run: RunRow, graph: Graph, holdout: bool) -> _Labels:
    rows = [row for row in run.labels if row["holdout"] == holdout]
    nodes = graph.positions([row["node"] for row in rows], "labels").astype(np.int64)
    order = np.argsort(nodes)  # The databases sort text differently, and a run must not depend on that.
    each = [rows[at].get("labels", [rows[at]["label"]]) for at in order]
    number = {name: place for place, name in enumerate(run.classes)}
    first = [number.setdefault(some[0] if some else "", len(number)) for some in each]
    return _Labels(nodes[order], list(map(sets.join, each)), np.array(first, np.int64))


def _training_set(
    work: UnitOfWork, run: RunRow, graph: Graph, given: _Labels, progress: Progress
) -> TrainingSet:
    vectors = class_vectors.vectors(work, run.graph_blob, run.recipe, run.described or [])
    guesses = Guesses.of(graph, stored.guesses(work, run.graph_id) if run.guesses is None else run.guesses)
    return TrainingSet(
        graph,
        given.nodes,
        given.classes,
        len(run.classes),
        lambda: embeddings.read(embeddings.path(work, run.graph_blob, progress)),
        stacked(vectors, run.classes),
        metrics.members(given.labels, run.classes).toarray() > 0 if run.multi_label else None,
        PlacedGuesses.of(guesses, run.classes, graph.n),
    )


def run_job(work: UnitOfWork, job: JobRow, progress: Progress) -> None:
    try:
        from labelcover.learning.train import train
    except ImportError as error:
        raise Conflict("no_worker_trains") from error
    run = work.get(RunRow, job.id)
    work.get(GraphRow, run.graph_id)
    graph = graphs.load(work, run.graph_blob)
    given, held = _split(run, graph, False), _split(run, graph, True)
    data = _training_set(work, run, graph, given, part(progress, 0.0, 0.15))
    trained, hops = train(data, run.config, part(progress, 0.05, 0.95)), distances(graph, given.nodes)
    measured = metrics.held_out(
        trained.probabilities[held.nodes],
        run.classes,
        held.labels,
        given.labels,
        run.multi_label,
        _unsettled(work, run),
    )
    caveats = _about_narrow_audits(work, run)
    measured["note"] = " ".join([*caveats, measured["note"]])
    rows = trained.probabilities
    if run.multi_label:  # The report goes by each node's likeliest class.
        rows = rows / np.maximum(rows.sum(axis=1, keepdims=True), 1e-30)
    report = locality.report(
        graph,
        hops,
        rows,
        trained.embedding,
        *_likeliest(given, run, rows),
        *_likeliest(held, run, rows),
        run.config.seed,
        _whole_answers(trained.probabilities[graph.subjects], run, given) if run.multi_label else None,
    )
    files = {WEIGHTS: work.scratch(), predictions.FILE: work.scratch()}
    files[WEIGHTS].write_bytes(trained.weights)
    arrays.write_arrays(files[predictions.FILE], {"probabilities": trained.probabilities, "hops": hops})
    if trained.portable is not None:
        files[PORTABLE] = work.scratch()
        arrays.write_arrays(files[PORTABLE], {**trained.portable})
    blob = work.put(folder(run), files)

    durable.succeed(work, job)
    run.blob, run.device, run.versions, run.losses = blob, trained.device, trained.versions, trained.losses
    run.portable = PORTABLE in files
    run.metrics, run.report, run.warnings = measured, report, run.warnings + caveats + report["warnings"]
    announce(work, run, "succeeded")


def _whole_answers(rows: np.ndarray, run: RunRow, given: _Labels) -> tuple[np.ndarray, np.ndarray]:
    found = answers(rows, run.classes, multi_label=True)
    numbers = {label: number for number, label in enumerate(found.labels)}
    return found.codes, np.array([numbers.get(label, -1) for label in given.labels], np.int64)


def _likeliest(given: _Labels, run: RunRow, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Nodes with one class each: of several, the one that the run finds likeliest."""
    if not run.multi_label:
        return given.nodes, given.classes
    known = [sets.join({*sets.split(label)} & {*run.classes}) for label in given.labels]
    has = metrics.members(known, run.classes).toarray()
    some = has.any(axis=1)
    return given.nodes[some], (has * (1 + rows[given.nodes])).argmax(axis=1)[some]


def _unsettled(work: UnitOfWork, run: RunRow) -> int:
    """Count the audit's nodes that people have skipped or disagree on. They tend to be the hard ones."""
    lacking = assignments.held_out(work, run.graph_id) - {row["node"] for row in run.labels}
    found = labels.consensus(work, run.graph_id, lacking).values()
    return sum(one.status in ("skipped", "conflict") for one in found)


def _about_narrow_audits(work: UnitOfWork, run: RunRow) -> list[Message]:
    narrow = assignments.narrowly_audited(work, run.graph_id)
    audits = [narrow[row["node"]] for row in run.labels if row["holdout"] and row["node"] in narrow]
    if not audits:
        return []
    return [Message("narrow_audit", count=len(audits), audits=sorted({*audits}))]
