"""Recommending nodes, with what the service remembers of a graph: its labels and reservations."""

import pickle
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import sqlalchemy as sa

from labelcover.graph.core import Graph
from labelcover.ingest.given import GraphInput
from labelcover.ingest.upload import read_graph
from labelcover.labels.classes import ClassList
from labelcover.labels.state import LabelState
from labelcover.messages import Message
from labelcover.project.assignments import assignments
from labelcover.project.assignments.tables import Purpose
from labelcover.project.finish import finishes, plans
from labelcover.project.items import embeddings, graph_file, graphs, locks
from labelcover.project.items.tables import GraphRow
from labelcover.project.picks.tables import RecommendationRow
from labelcover.project.votes import known, rules
from labelcover.runtime.errors import BadInput
from labelcover.runtime.jobs import durable
from labelcover.runtime.progress import Progress, part, silent
from labelcover.runtime.settings import Settings
from labelcover.runtime.storage.base import new_id
from labelcover.runtime.storage.store import UnitOfWork
from labelcover.runtime.storage.tables import JobRow
from labelcover.runtime.waiting import SingleFlight
from labelcover.selection.amounts import require_column
from labelcover.selection.registry import FINISH
from labelcover.selection.request import NODE_LISTS, Request
from labelcover.selection.result import Result, Stopped
from labelcover.selection.select import scored, select, taken

TRIES_WITHOUT_LOCK = 3
RECENT = 20
_picking = SingleFlight()


def recommend(work: UnitOfWork, graph: str | GraphInput, request: Request) -> RecommendationRow:
    """Answer now, for a stored graph's id or for a graph that was sent. The latter stores nothing."""
    _check(graph, request)
    if request.seconds >= work.settings.request_seconds:
        raise BadInput("time_limit_past_request", most=work.settings.request_seconds)
    row = RecommendationRow(request=request, audit=request.audit, job=None)
    if isinstance(graph, str):
        stored = graphs.in_use(work, graph)
        finish(work, row, stored, compute(work, stored, request))
    else:
        row.result = work.compute(_select_inline, graph, work.settings, request)
    return row


def submit(work: UnitOfWork, graph: str | GraphInput, request: Request) -> RecommendationRow:
    """Leave it to a job."""
    _check(graph, request)
    if request.seconds >= work.settings.job_seconds:
        raise BadInput("time_limit_past_job", most=work.settings.job_seconds)
    durable.check_room(work)
    row = RecommendationRow(id=new_id(), request=request, audit=request.audit)
    if isinstance(graph, str):
        row.graph_id, blob = graph, graphs.in_use(work, graph).blob
        if request.method is FINISH:
            finishes.required(work, graph)
    else:
        blob, facts, *_ = graphs.prepare(work, graph, f"recommendations/{row.id}")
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


def _check(graph: str | GraphInput, request: Request) -> None:
    if not isinstance(graph, str) and (
        request.reserve or request.audit or request.annotator or request.method is FINISH
    ):
        raise BadInput("needs_stored_graph")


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
    if request.method is FINISH:
        return _of_finish(work, graph.id, request)
    learns, file = request.method.needs_embedding, graphs.path(work, graph.blob)
    embedding = embeddings.path(work, graph.blob, part(progress, 0, 0.5)) if learns else None
    # A batch's graph has no row yet, and so no classes.
    classes = rules.class_list(work, graph.id) if graph in work.session else ClassList()
    request = replace(request, wanted=request.wanted and classes.current(request.wanted))
    priors = known.to_learn_from(work, graph, classes, request.wanted) if learns else known.Priors()
    progress = part(progress, 0.5, 1) if learns else progress

    def state() -> LabelState:
        loaded = graph_file.read_graph(file)
        found = known.state(work, graph.id, loaded, classes, request.annotator)
        if request.audit:
            found = replace(found, reserved=np.union1d(found.reserved, pending(work, graph.id, loaded)))
        return replace(found, **priors)

    def pick() -> Result:
        asked = file, request, state(), embedding
        make = partial(work.compute, _select_stored, *asked, progress)
        if learns:  # Callers who waited for one embedding often go on to ask the same of it.
            return _picking.call(pickle.dumps(asked), make, work.check)
        return _with_audit_notes(request, make())

    def is_free(result: Result) -> bool:
        return not np.isin(result.picks, taken(request, state())).any()

    if not request.reserve:
        return pick()
    # Slow work keeps no one waiting while it computes, unless others keep taking its picks.
    for _ in range(TRIES_WITHOUT_LOCK if slow or request.optimize else 0):
        if is_free(result := pick()):
            work.lock(f"reserve {graph.id}")
            locks.lock_assignments(work, graph.id)
            if is_free(result):
                return result
    work.lock(f"reserve {graph.id}")
    result = pick()
    locks.lock_assignments(work, graph.id)  # The queue has gone on meanwhile.
    return result if is_free(result) else pick()


def _of_finish(work: UnitOfWork, graph_id: str, request: Request) -> Result:
    """Unlike other picks, these rest on a plan, which is stored with them."""
    found, nodes = plans.batch(work, graph_id, request.count, request.annotator)
    result = work.compute(_scored, graphs.path(work, found.owner.blob), nodes, request)
    locks.lock_assignments(work, graph_id)
    if request.reserve and (leased := assignments.leased(work, graph_id)).intersection(result.ids):
        free = np.array([id not in leased for id in result.ids])  # The queue has gone on meanwhile.
        result = scored(found.graph, nodes[free], request)
    plans.store(work, found)
    stopped: Stopped = "target" if found.status.state == "done" else "budget" if result.ids else "exhausted"
    return replace(result, stopped=stopped, warnings=found.shown()["warnings"])


def _scored(file: Path, nodes: np.ndarray, request: Request) -> Result:
    return scored(graph_file.read_graph(file), nodes, request)


def _with_audit_notes(request: Request, result: Result) -> Result:
    if request.audit and request.restricts:
        result.warnings.append(Message("audit_narrowed"))
    if request.audit and request.targets is not None:
        result.warnings.append(Message("audit_ignores_targets"))
    return result


def pending(work: UnitOfWork, graph_id: str, graph: Graph) -> np.ndarray:
    """The unanswered picks of the last few rounds, which no audit may take.

    Picks that would leave less than half of the unanswered nodes are a ranking of them, and no round.
    """
    is_open = graph.subjects & ~known.node_labels(work, graph_id, graph).having(lambda one: one.is_answered)
    results = sa.select(RecommendationRow.result).filter_by(graph_id=graph_id, audit=False)
    found = np.empty(0, np.int64)
    for result in work.session.scalars(results.order_by(RecommendationRow.id.desc()).limit(RECENT)):
        picks = graph.find(result.ids if result else [])
        more = np.union1d(found, picks[(picks >= 0) & is_open[picks]])
        if 2 * len(more) <= is_open.sum():
            found = more
    return found


def finish(
    work: UnitOfWork, row: RecommendationRow, graph: GraphRow, result: Result, purpose: Purpose | None = None
) -> None:
    """Store a recommendation's result, and set its picks aside if they are reserved or have a purpose."""
    request = row.request
    row.graph_id, row.graph_version, row.result = graph.id, graph.version, result
    row.request = request.without_lists()
    row.reserved_until = time.time() + request.reserve if request.reserve else None
    purpose = purpose or ("audit" if row.audit else "review" if request.method.revisits else None)
    shared = {"recommendation_id": work.add(row).id, "holder": request.annotator, "until": row.reserved_until}
    if purpose or row.reserved_until:
        picks = ({"node": node, "purpose": purpose or "label"} for node in result.ids)
        assignments.add(work, graph.id, "pick", picks, restricted=request.restricts, **shared)


def release(work: UnitOfWork, id: str) -> None:
    work.get(RecommendationRow, id).reserved_until = None
    assignments.release(work, id)


def _select_inline(given: GraphInput, settings: Settings, request: Request) -> Result:
    reading = read_graph(given, settings)
    result = select(reading.graph, request)
    return replace(result, read_as=reading.read_as, warnings=reading.warnings + result.warnings)


def _select_stored(
    file: Path, request: Request, state: LabelState, embedding: Path | None, progress: Progress
) -> Result:
    rows = embeddings.read(embedding) if embedding else None
    return select(graph_file.read_graph(file), request, state, rows, progress)
