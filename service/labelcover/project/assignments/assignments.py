"""Which nodes are held or audited, and setting aside the picks of a recommendation."""

import time
from collections.abc import Collection, Iterable
from typing import Any

import sqlalchemy as sa

from labelcover.project.assignments.tables import AssignmentRow, Kind, Purpose
from labelcover.runtime.storage.statements import among
from labelcover.runtime.storage.store import UnitOfWork

AUDITS: tuple[Purpose, ...] = ("audit", "acceptance")


def add(work: UnitOfWork, graph_id: str, kind: Kind, rows: Iterable[dict[str, Any]], **shared: Any) -> None:
    shared |= {"graph_id": graph_id, "workspace": work.workspace, "kind": kind, "created_at": time.time()}
    work.insert(AssignmentRow, [shared | row for row in rows])


def release(work: UnitOfWork, recommendation_id: str) -> None:
    work.session.execute(
        sa.update(AssignmentRow).filter_by(recommendation_id=recommendation_id).values(until=None)
    )


def is_held(graph_id: Any, now: Any = None, row: Any = AssignmentRow) -> sa.ColumnElement[bool]:
    """By a lease or by a reservation."""
    return (row.graph_id == graph_id) & (row.until > (time.time() if now is None else now))


def is_a(graph_id: Any, kind: Kind, *purposes: Purpose, row: Any = AssignmentRow) -> sa.ColumnElement[bool]:
    chosen = (row.graph_id == graph_id) & (row.kind == kind)
    return chosen & row.purpose.in_(purposes) if purposes else chosen


def is_audit(graph_id: Any, row: Any = AssignmentRow) -> sa.ColumnElement[bool]:
    return is_a(graph_id, "pick", *AUDITS, row=row)


def nodes(work: UnitOfWork, *which: sa.ColumnElement[bool]) -> set[str]:
    return set(work.session.scalars(sa.select(AssignmentRow.node).where(*which)))


def leased(work: UnitOfWork, graph_id: str) -> set[str]:
    return nodes(work, is_held(graph_id), AssignmentRow.recommendation_id.is_(None))


def people_served(work: UnitOfWork, graph_id: str, since: float = 0) -> int:
    """Count those whom the queue has given a node since then."""
    leases = is_a(graph_id, "lease"), AssignmentRow.reason.is_not(None), AssignmentRow.created_at > since
    return work.session.scalar(sa.select(sa.func.count(AssignmentRow.holder.distinct())).where(*leases)) or 0


def audited(work: UnitOfWork, graph_id: str) -> set[str]:
    return nodes(work, is_audit(graph_id))


def held_out(work: UnitOfWork, graph_id: str) -> set[str]:
    """The picks of plain audits. An acceptance judges frozen predictions, so runs may learn from its own."""
    return nodes(work, is_a(graph_id, "pick", "audit"))


def predictions_shown(
    work: UnitOfWork, graph_id: str, some: Collection[str] | None = None
) -> dict[tuple[str, str | None], float]:
    """When each node first came with a suggestion, and to whom. A review's picks tell anyone (None)."""
    row = AssignmentRow
    tells = (is_a(graph_id, "lease") & row.label.is_not(None)) | is_a(graph_id, "pick", "review")
    first = sa.select(row.node, row.holder, sa.func.min(row.created_at)).group_by(row.node, row.holder)
    rows = work.session.execute(first.where(tells, *([] if some is None else [among(row.node, some)])))
    return {(node, holder): at for node, holder, at in rows}


def narrowly_audited(work: UnitOfWork, graph_id: str) -> dict[str, str]:
    """The audit picks that were drawn from only a part of the graph, each with its recommendation."""
    rows = sa.select(AssignmentRow.node, AssignmentRow.recommendation_id)
    narrow = rows.where(is_a(graph_id, "pick", "audit"), AssignmentRow.restricted)
    return {node: str(recommendation) for node, recommendation in work.session.execute(narrow)}


def doubted(work: UnitOfWork, graph_id: str) -> dict[str, float]:
    """When each node was first given out for a doubtful label or a tie."""
    given = is_a(graph_id, "lease", "review", "conflict") | is_a(graph_id, "pick", "review")
    first = sa.select(AssignmentRow.node, sa.func.min(AssignmentRow.created_at)).where(given)
    return dict(work.session.execute(first.group_by(AssignmentRow.node)).all())
