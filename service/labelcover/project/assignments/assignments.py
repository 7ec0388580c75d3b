"""The picks that bind: those that someone holds, and those of audits."""

import time
from collections.abc import Collection
from typing import Any

import sqlalchemy as sa

from labelcover.project.assignments.tables import LeaseRow, PickRow
from labelcover.project.picks.tables import RecommendationRow
from labelcover.runtime.storage.store import UnitOfWork

RECENT = 20
ACCEPTANCE = "acceptance"
"""The `strategy` of an acceptance's audit. It leans to confident nodes, so it measures no accuracy."""


def record(work: UnitOfWork, row: RecommendationRow, restricted: bool, drawn_by: str | None = None) -> None:
    """Give an answered recommendation's picks their rows, if they bind."""
    request = row.request
    if row.result and row.result.ids and (row.audit or row.reserved_until):
        shared = {
            "recommendation_id": row.id,
            "graph_id": row.graph_id,
            "workspace": work.workspace,
            "holder": request.annotator,
            "held_until": row.reserved_until,
            "strategy": drawn_by or request.strategy,
            "audit": row.audit,
            "restricted": restricted,
        }
        work.insert(PickRow, [shared | {"node": node} for node in row.result.ids])


def release(work: UnitOfWork, row: RecommendationRow) -> None:
    row.reserved_until = None
    work.session.execute(
        sa.update(PickRow).where(PickRow.recommendation_id == row.id).values(held_until=None)
    )


def is_held(graph_id: str, now: Any = None) -> sa.ColumnElement[bool]:
    return (PickRow.graph_id == graph_id) & (PickRow.held_until > (time.time() if now is None else now))


def lock_leases(work: UnitOfWork, graph_id: str) -> None:
    """Held only briefly, by whoever is about to give out a node."""
    work.lock(f"lease {graph_id}")


def leased(work: UnitOfWork, graph_id: str) -> set[str]:
    return set(work.session.scalars(sa.select(LeaseRow.node).where(is_leased(graph_id))))


def is_leased(graph_id: str, now: Any = None) -> sa.ColumnElement[bool]:
    return (LeaseRow.graph_id == graph_id) & (LeaseRow.until > (time.time() if now is None else now))


_graph, _now, _item, _person = list[Any](map(sa.bindparam, ("graph", "now", "item", "person")))
_LEASES = sa.select(LeaseRow.node, LeaseRow.annotator).where(is_leased(_graph, _now))
_END_LEASE = sa.delete(LeaseRow).filter_by(graph_id=_graph, node=_item, annotator=_person)


def end_leases(work: UnitOfWork, graph_id: str, done: Collection[tuple[str, str]]) -> None:
    """End the leases of these nodes and annotators."""
    connection = work.session.connection()
    held = connection.execute(_LEASES, {"graph": graph_id, "now": time.time()})
    for node, annotator in sorted(pair for pair in map(tuple, held) if pair in done):
        connection.execute(_END_LEASE, {"graph": graph_id, "item": node, "person": annotator})


def free_leases(work: UnitOfWork, graph_id: str, annotator: str | None) -> None:
    """End one person's leases, or everyone's."""
    lock_leases(work, graph_id)
    held = sa.delete(LeaseRow).where(LeaseRow.graph_id == graph_id)
    work.session.execute(held if annotator is None else held.where(LeaseRow.annotator == annotator))


def is_audit(graph_id: str) -> sa.ColumnElement[bool]:
    return (PickRow.graph_id == graph_id) & (PickRow.audit == sa.true())


def audited(work: UnitOfWork, graph_id: str) -> set[str]:
    return set(work.session.scalars(sa.select(PickRow.node).where(is_audit(graph_id))))


def drawn_by_acceptances(work: UnitOfWork, graph_id: str) -> set[str]:
    """Those that no plain audit has drawn too."""
    rows = work.session.execute(sa.select(PickRow.node, PickRow.strategy).where(is_audit(graph_id))).all()
    return {node for node, _ in rows} - {node for node, strategy in rows if strategy != ACCEPTANCE}


def narrowly_audited(work: UnitOfWork, graph_id: str) -> dict[str, str]:
    """The audit picks that were drawn from only a part of the graph, each with its recommendation."""
    rows = sa.select(PickRow.node, PickRow.recommendation_id).where(
        is_audit(graph_id), PickRow.restricted, PickRow.strategy != ACCEPTANCE
    )
    return dict(work.session.execute(rows).tuples().all())


def recent(work: UnitOfWork, graph_id: str) -> set[str]:
    """The picks of the last few recommendations for training, which annotators may still be working on."""
    row = RecommendationRow
    results = sa.select(row.result).where(row.graph_id == graph_id, row.audit == sa.false())
    latest = work.session.scalars(results.order_by(row.id.desc()).limit(RECENT))
    return {node for result in latest if result for node in result.ids}
