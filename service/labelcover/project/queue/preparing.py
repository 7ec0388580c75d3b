"""Preparing a queue's picks ahead, so that an annotator's request only has to read them."""

import time
from functools import partial

import sqlalchemy as sa
from sqlalchemy.orm import aliased

from labelcover.labels.classes import ClassList
from labelcover.project.acceptances import verdicts
from labelcover.project.acceptances.audit import Audit
from labelcover.project.acceptances.tables import AcceptanceRow
from labelcover.project.assignments import assignments
from labelcover.project.assignments.tables import AssignmentRow
from labelcover.project.finish import finishes, plans
from labelcover.project.items import locks
from labelcover.project.items.tables import GraphRow
from labelcover.project.queue import finishing, picking
from labelcover.project.queue.settings import DEPTH, QueueSettings
from labelcover.project.queue.stock import Pick
from labelcover.project.queue.tables import QueueRow
from labelcover.project.votes import known, labels, rules
from labelcover.project.votes.tables import LabelRow
from labelcover.runtime.errors import BadInput
from labelcover.runtime.storage.store import Task, UnitOfWork

STALE_SHARE, MOST_STALE = 0.025, 100
"""A strategy's picks are made anew once this share of the labels has changed, or so many of them."""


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
    graph, queue, classes = (
        work.get(GraphRow, graph_id),
        queue_of(work, graph_id),
        rules.class_list(work, graph_id),
    )
    after = labels.revision(work, graph_id).latest  # Before the labels, so that those it lacks come after it.
    settings, source = queue.settings, (basis(queue.settings, classes), graph.version, after)
    changes = (
        after - queue.prepared_after if source[:2] == (queue.prepared_from, queue.prepared_version) else None
    )
    if changes == 0 and (
        queue.has_all or (not is_wanted if settings.finishing else _is_stocked(work, graph_id))
    ):
        return
    latest = next(verdicts.newest_first(work, graph_id), None)
    audit = Audit(work, latest) if latest else None
    awaited = dict(zip(("audit", "conflict"), audit.waiting(), strict=True)) if audit else {}
    if finish := finishes.current(work, graph_id):
        state = known.state(work, graph_id, finish.graph, classes)
        finish, stock = finishing.stock(work, finish, state, settings, is_wanted)
    elif changes and _may_stay(work, queue, changes, classes, awaited):
        return
    else:
        pace = 2 * changes if changes else DEPTH
        left_over = remainder(work, graph_id, settings)
        stock = picking.stock(work, graph, classes, settings, bool(after), pace, left_over)
    stock.may_end |= bool(settings.acceptance and audit and audit.open)
    for purpose, some in awaited.items():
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


def _may_stay(
    work: UnitOfWork, queue: QueueRow, changes: int, classes: ClassList, awaited: dict[str, list[str]]
) -> bool:
    """Tell whether too little has changed to pick again. A new class, or a hunt for one, never waits."""
    graph_id, settings = queue.graph_id, queue.settings
    if settings.acceptance or settings.wanted:
        return False
    labelled = LabelRow.graph_id == graph_id, LabelRow.status == "labelled"
    count = work.session.scalar(sa.select(sa.func.count()).where(*labelled)) or 0
    if changes >= min(STALE_SHARE * count, MOST_STALE) or not _is_stocked(work, graph_id):
        return False
    oldest = sa.select(LabelRow.label).where(*labelled).group_by(LabelRow.label)
    has_new = oldest.having(sa.func.min(LabelRow.revision) > queue.prepared_after).exists()
    prepared = assignments.nodes(work, assignments.is_a(graph_id, "prepared", "audit", "conflict"))
    is_same = all(map(prepared.issuperset, awaited.values()))
    return is_same and (classes.multi_label or not work.session.scalar(sa.select(has_new)))


def _is_stocked(work: UnitOfWork, graph_id: str) -> bool:
    """Tell whether anybody could be given `DEPTH` picks."""
    node, other = AssignmentRow.node, aliased(AssignmentRow)
    has_vote = sa.exists().where(
        LabelRow.graph_id == graph_id, LabelRow.node == node, LabelRow.status != "guessed"
    )
    is_taken = (other.until + 0 > time.time()) | assignments.is_audit(graph_id, other)
    free = sa.select(node).where(
        assignments.is_a(graph_id, "prepared", "label"),
        ~has_vote,
        ~sa.exists().where(other.graph_id == graph_id, other.node == node, is_taken),
    )
    return len(work.session.scalars(free.order_by(AssignmentRow.id.desc()).limit(DEPTH)).all()) == DEPTH
