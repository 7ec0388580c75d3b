"""Preparing a queue's picks ahead, so that an annotator's request only has to read them."""

import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import sqlalchemy as sa

from labelcover.graph.threads import single_threaded_blas
from labelcover.labels.classes import ClassList
from labelcover.labels.state import LabelState
from labelcover.learning import current
from labelcover.learning.answers import answers
from labelcover.learning.items import Nodes
from labelcover.messages import Message
from labelcover.project.acceptances import verdicts
from labelcover.project.acceptances.audit import Audit
from labelcover.project.acceptances.tables import AcceptanceRow
from labelcover.project.assignments import assignments
from labelcover.project.assignments.tables import AssignmentRow
from labelcover.project.finish import finishes, plans
from labelcover.project.items import embeddings, graph_file, graphs, locks
from labelcover.project.items.tables import GraphRow
from labelcover.project.queue import finishing
from labelcover.project.queue.opinions import second_opinions
from labelcover.project.queue.settings import DEPTH, RECENT_SECONDS, QueueSettings
from labelcover.project.queue.stock import Pick, Stock
from labelcover.project.queue.tables import QueueRow
from labelcover.project.votes import history, known, labels, rules
from labelcover.project.votes.tables import LabelRow
from labelcover.runtime.errors import BadInput
from labelcover.runtime.storage.store import Task, UnitOfWork
from labelcover.selection.select import select

PER_PERSON = 6
"""Twice `DEPTH` picks are prepared, and so many more for each lease, or for each recent voter."""
DEEPEST = 2000


def task(graph_id: str, is_wanted: bool = False) -> tuple[str, Task]:
    """`is_wanted` says that somebody has found nothing to label."""
    return plans.lock_name(graph_id), partial(_prepare, graph_id, is_wanted)


def queue_of(work: UnitOfWork, graph_id: str) -> QueueRow:
    """A graph's queue. One that is new has not been added to the session."""
    row = work.session.get(QueueRow, work.get(GraphRow, graph_id).id, populate_existing=True)
    return row or QueueRow(graph_id=graph_id, workspace=work.workspace, settings=QueueSettings(), warnings=[])


def remainder(work: UnitOfWork, graph_id: str, settings: QueueSettings) -> list[str] | None:
    """What the queue's acceptance leaves over. If it accepts nothing, the one in force takes its place."""
    if settings.acceptance is None:
        return None
    row = work.get(AcceptanceRow, settings.acceptance)
    if row.graph_id != graph_id:
        raise BadInput("of_another_graph", what="acceptance", graph_id=row.graph_id)
    found = verdicts.verdict(work, row)
    if found.accepted is None:
        return []  # The queue serves its audit, and then goes on.
    serving = found if found.shown["accepted"] else verdicts.in_force(work, graph_id)
    return serving.graph.names(verdicts.remainder(serving)) if serving else None


def basis(settings: QueueSettings, classes: ClassList) -> str:
    """Picks that were prepared on another basis are not served."""
    return f"{settings!r} {classes.version}"


def _prepare(graph_id: str, is_wanted: bool, work: UnitOfWork) -> None:
    graph, rule, _ = rules.read(work, graph_id)
    queue, classes = queue_of(work, graph_id), rule.classes
    after = labels.revision(work, graph_id).latest  # Before the labels, so that those it lacks come after it.
    settings, source = queue.settings, (basis(queue.settings, classes), graph.version, after)
    is_fresh = source == (queue.prepared_from, queue.prepared_version, queue.prepared_after)
    if is_fresh and (queue.has_all or (not is_wanted if settings.finishing else _is_stocked(work, graph_id))):
        return
    if finish := finishes.current(work, graph_id):
        state = known.state(work, graph_id, finish.graph, classes)
        finish, stock = finishing.stock(work, finish, state, settings, is_wanted)
    else:
        stock = _of_strategy(work, graph, classes, settings, has_labels=bool(after))
    if latest := next(verdicts.newest_first(work, graph_id), None):
        audit = Audit(work, latest)
        stock.may_end |= bool(settings.acceptance and audit.open)
        for purpose, some in zip(("audit", "conflict"), audit.waiting(), strict=True):
            stock.picks.setdefault(purpose, []).extend(map(Pick, some))

    locks.lock_assignments(work, graph_id)
    queue = queue_of(work, graph_id)
    queue.prepared_from, queue.prepared_version, queue.prepared_after = source
    queue.has_all, queue.warnings, queue.may_end = stock.has_all, stock.warnings, stock.may_end
    work.session.add(queue)
    work.session.execute(sa.delete(AssignmentRow).where(assignments.is_a(graph_id, "prepared")))
    for purpose, picks in stock.picks.items():
        assignments.add(work, graph_id, "prepared", map(Pick._asdict, picks), purpose=purpose)
    if finish:
        finishing.store(work, finish)


def _of_strategy(
    work: UnitOfWork, graph: GraphRow, classes: ClassList, settings: QueueSettings, has_labels: bool
) -> Stock:
    settings = replace(settings, wanted=settings.wanted and classes.current(settings.wanted))
    embedding = embeddings.path(work, graph.blob) if settings.needs_embedding or has_labels else None
    file, leased = graphs.path(work, graph.blob), assignments.leased(work, graph.id)
    loaded, priors = graph_file.read_graph(file), known.to_learn_from(work, graph, classes, settings.wanted)
    state = replace(known.state(work, graph.id, loaded, classes), **priors)
    voters = history.people_since(work, graph.id, time.time() - RECENT_SECONDS)
    depth = min(2 * DEPTH + PER_PERSON * max(len(leased), voters), DEEPEST) + len(state.skipped)
    left_over = remainder(work, graph.id, settings)
    first, has_all, warnings = work.compute(_first, file, embedding, state, settings, depth, left_over)

    # Nodes that somebody holds were not picked, and are to be served if they come free.
    held = loaded.names(np.setdiff1d(np.concatenate([state.reserved, state.audited]), state.settled))
    waiting = [node for node in held if has_all or node in leased]
    if left_over is not None:
        waiting = [*set(waiting).intersection(left_over)]
    seconds = second_opinions(work, graph, state, settings, len(first) if has_all else None)
    return Stock({"label": [*map(Pick, waiting), *first]} | seconds, has_all, warnings)


def _is_stocked(work: UnitOfWork, graph_id: str) -> bool:
    """Whether anybody could be given `DEPTH` picks, where no vote has come since they were prepared."""
    skipped = work.session.scalars(sa.select(LabelRow.node).filter_by(graph_id=graph_id, status="skipped"))
    taken = {
        *skipped,
        *assignments.nodes(work, assignments.is_held(graph_id)),
        *assignments.audited(work, graph_id),
    }
    return len(assignments.nodes(work, assignments.is_a(graph_id, "prepared", "label")) - taken) >= DEPTH


@single_threaded_blas()  # The team's own requests need a core.
def _first(
    file: Path,
    embedding: Path | None,
    state: LabelState,
    settings: QueueSettings,
    depth: int,
    left_over: list[str] | None,
) -> tuple[list[Pick], bool, list[Message]]:
    """Nodes for a first vote, whether those are all, and the strategy's warnings."""
    graph, views = graph_file.read_graph(file), embeddings.read(embedding) if embedding else None
    if left_over is not None:
        nodes, warnings = graph.find(left_over), []
        nodes = nodes[~np.isin(nodes, np.concatenate([state.reserved, state.audited]))][:depth]
    elif count := min(depth, int(np.delete(graph.subjects, state.unavailable(audit=False)).sum())):
        result = select(graph, settings.request(count), replace(state, skipped=state.skipped[:0]), views)
        nodes, warnings = result.picks, result.warnings
    else:
        return [], True, []
    picks = [Pick(node) for node in graph.names(nodes)]
    if views and len(nodes) and (fitted := current.probabilities(Nodes(graph, views), state, nodes))[0]:
        found = answers(fitted[1], fitted[0], state.members is not None)
        columns = zip(picks, found.codes, found.confidence.tolist(), strict=True)
        picks = [Pick(one.node, found.labels[code], confidence) for one, code, confidence in columns]
    return picks, len(nodes) < depth, warnings
