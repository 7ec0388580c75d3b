"""Recommending nodes, with what the service remembers of a graph: its labels and reservations."""

import pickle
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from labelcover.ingest.upload import GraphInput, read_graph
from labelcover.labels.state import LabelState
from labelcover.messages import quoted
from labelcover.project.assignments import assignments
from labelcover.project.finish import acceptances
from labelcover.project.finish.tables import AcceptanceRow
from labelcover.project.items import embeddings, graph_file, graphs
from labelcover.project.items.tables import GraphRow
from labelcover.project.picks.tables import RecommendationRow
from labelcover.project.queue.tables import QueueRow
from labelcover.project.votes import class_vectors, known, labels
from labelcover.runtime.errors import BadInput
from labelcover.runtime.jobs import durable
from labelcover.runtime.progress import Progress, part, silent
from labelcover.runtime.settings import Settings
from labelcover.runtime.storage.base import new_id
from labelcover.runtime.storage.store import UnitOfWork
from labelcover.runtime.storage.tables import JobRow
from labelcover.runtime.waiting import SingleFlight
from labelcover.selection.amounts import require_column
from labelcover.selection.registry import STRATEGIES
from labelcover.selection.request import NODE_LISTS, Request
from labelcover.selection.result import Result
from labelcover.selection.select import select, taken

TRIES_WITHOUT_LOCK = 3
_together = SingleFlight()


def recommend(work: UnitOfWork, graph: str | GraphInput, request: Request) -> RecommendationRow:
    """Answer now, for a stored graph's id or for a graph that was sent. The latter stores nothing."""
    _check(graph, request, work.settings.request_seconds, "Send it with `Prefer: respond-async`.")
    row = RecommendationRow(request=request, audit=request.audit, job=None)
    if isinstance(graph, str):
        stored = work.get(GraphRow, graph)
        finish(work, row, stored, compute(work, stored, request))
    else:
        row.result = work.compute(_select_inline, graph, work.settings, request)
    return row


def submit(work: UnitOfWork, graph: str | GraphInput, request: Request) -> RecommendationRow:
    """Leave it to a job."""
    _check(graph, request, work.settings.job_seconds, "Lower it.")
    durable.check_room(work)
    row = RecommendationRow(id=new_id(), request=request, audit=request.audit)
    if isinstance(graph, str):
        row.graph_id, blob = graph, work.get(GraphRow, graph).blob
    else:
        blob, facts = graphs.prepare(work, graph, f"recommendations/{row.id}")
        row.inline = {"blob": blob, "read_as": facts.read_as, "warnings": facts.warnings}
    loaded = graphs.load(work, blob)
    for name in NODE_LISTS:
        loaded.positions(
            getattr(request, name) or (), name
        )  # An unknown node is refused now, not in the job.
    for name in ("cost_column", "importance_column"):
        if (column := getattr(request, name)) is not None:
            require_column(loaded, name, column)
    work.add(row)
    if row.inline:
        work.discard(f"recommendations/{row.id}", after_owner_id=row.id)
    durable.enqueue(work, [JobRow(id=row.id, kind="recommendation", owner_id=row.id, graph_id=row.graph_id)])
    return row


def _check(graph: str | GraphInput, request: Request, seconds: int, remedy: str) -> None:
    if not isinstance(graph, str) and (request.reserve or request.audit or request.annotator):
        raise BadInput(
            "`reserve`, `audit` and `annotator` need a stored graph. Upload it, and give `graph_id`."
        )
    if request.seconds >= seconds:
        raise BadInput(f"`time_limit` is not below the {seconds:,} s that this server allows here. {remedy}")


def run_job(work: UnitOfWork, job: JobRow, progress: Progress) -> None:
    row = work.get(RecommendationRow, job.id)
    if inline := row.inline:
        result = select(graphs.load(work, inline["blob"]), row.request, progress=progress)
        durable.succeed(work, job)
        row.request = row.request.without_lists()
        row.result = replace(result, read_as=inline["read_as"], warnings=inline["warnings"] + result.warnings)
    else:
        graph = work.get(GraphRow, str(row.graph_id))
        result = compute(work, graph, row.request, progress, slow=True)
        durable.succeed(work, job)
        finish(work, row, graph, result)


def compute(
    work: UnitOfWork, graph: GraphRow, request: Request, progress: Progress = silent, slow: bool = False
) -> Result:
    """Pick, and write no row yet. Picks that are to be reserved stay free until the work is committed."""
    learns, file = STRATEGIES[request.strategy].needs_embedding, graphs.path(work, graph.blob)
    embedding = embeddings.path(work, graph.blob, part(progress, 0, 0.5)) if learns else None
    if request.wanted:
        request = replace(request, wanted=labels.class_list(work, graph.id).current(request.wanted))
    vectors = class_vectors.of_classes(work, graph, request.wanted) if learns else {}
    progress = part(progress, 0.5, 1) if learns else progress

    def state() -> LabelState:
        return replace(
            known.state(work, graph.id, graph_file.read_graph(file), request.annotator), name_vectors=vectors
        )

    def pick() -> Result:
        asked = file, request, state(), embedding
        make = partial(work.compute, _select_stored, *asked, progress)
        if learns:  # Callers who waited for one embedding often go on to ask the same of it.
            return _together.call(pickle.dumps(asked), make, work.check)
        return _with_audit_notes(work, graph.id, request, make())

    def is_free(result: Result) -> bool:
        return not np.isin(result.picks, taken(request, state())).any()

    if not request.reserve:
        return pick()
    # Slow work keeps no one waiting while it computes, unless others keep taking its picks.
    for _ in range(TRIES_WITHOUT_LOCK if slow or request.optimize else 0):
        if is_free(result := pick()):
            work.lock(f"reserve {graph.id}")
            assignments.lock_leases(work, graph.id)
            if is_free(result):
                return result
    work.lock(f"reserve {graph.id}")
    result = pick()
    assignments.lock_leases(work, graph.id)  # The queue has gone on meanwhile.
    return result if not work.session.get(QueueRow, graph.id) or is_free(result) else pick()


def _with_audit_notes(work: UnitOfWork, graph_id: str, request: Request, result: Result) -> Result:
    if request.audit and request.restricts:
        result.warnings.append(
            "`candidates`, `exclude` or `labelled` narrowed this audit. The accuracy that it measures is "
            "about the nodes that it could draw, not about the whole graph."
        )
    if request.audit and request.targets is not None:
        result.warnings.append(
            "`targets` does not narrow an audit, so the accuracy that it measures is not about the targets. "
            "For that, send them as `candidates`."
        )
    if request.audit and (again := assignments.recent(work, graph_id) & {*result.ids}):
        result.warnings.append(
            f"Earlier recommendations also picked {quoted(sorted(again))}. As audit picks, their labels will "
            "be held out of training. To avoid that, store a round's labels before you ask for an audit."
        )
    return result


def finish(work: UnitOfWork, row: RecommendationRow, graph: GraphRow, result: Result) -> None:
    """Store a recommendation's result, and hold its picks if it asked for that."""
    row.graph_id, row.graph_version, row.result = graph.id, graph.version, result
    row.reserved_until = time.time() + row.request.reserve if row.request.reserve else None
    restricted, row.request = row.request.restricts, row.request.without_lists()
    assignments.record(work, work.add(row), restricted)


def _select_inline(given: GraphInput, settings: Settings, request: Request) -> Result:
    reading = read_graph(given, settings)
    result = select(reading.graph, request)
    return replace(result, read_as=reading.read_as, warnings=reading.warnings + result.warnings)


def _select_stored(
    file: Path, request: Request, state: LabelState, embedding: Path | None, progress: Progress
) -> Result:
    rows = embeddings.read(embedding) if embedding else None
    return select(graph_file.read_graph(file), request, state, rows, progress)


def delete(work: UnitOfWork, id: str) -> None:
    row = work.get(RecommendationRow, id)
    acceptances.refuse_to_delete(work, AcceptanceRow.recommendation_id, id, "audit")
    durable.delete(work, row)
