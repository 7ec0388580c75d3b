"""A graph's queue: handing out the picks that were prepared ahead, each to one annotator at a time."""

import time
from dataclasses import replace
from typing import Any

import sqlalchemy as sa

from labelcover.labels import sets
from labelcover.project.assignments import assignments
from labelcover.project.assignments.tables import LeaseRow
from labelcover.project.items import graphs
from labelcover.project.items.tables import GraphRow
from labelcover.project.queue import offers, preparing
from labelcover.project.queue.settings import QueueSettings
from labelcover.project.queue.tables import QueueRow
from labelcover.project.votes import history, labels
from labelcover.runtime.storage.store import UnitOfWork

MOST_AT_ONCE = preparing.DEPTH


def _locked_row(work: UnitOfWork, graph_id: str) -> QueueRow:
    assignments.lock_leases(work, graph_id)
    return preparing.queue_of(work, graph_id)


def describe(work: UnitOfWork, graph_id: str) -> dict[str, Any]:
    row = work.session.get(QueueRow, work.get(GraphRow, graph_id).id)
    held = (
        sa.select(LeaseRow).where(assignments.is_leased(graph_id)).order_by(LeaseRow.annotator, LeaseRow.rank)
    )
    state = {"leases": work.session.scalars(held).all(), "warnings": row.warnings if row else []}
    return vars(row.settings if row else QueueSettings()) | state


def update(work: UnitOfWork, graph_id: str, **fields: Any) -> None:
    """The fields that are not given stay, but a new `strategy` starts afresh. Leases stay too."""
    row = _locked_row(work, graph_id)
    afresh: dict[str, Any] = {"acceptance": None} if "strategy" in fields else {}
    if fields.get("strategy", row.settings.strategy) != row.settings.strategy:
        afresh["wanted"] = None
    row.settings = replace(row.settings, **afresh | fields).checked()
    preparing.check(work, graph_id, row.settings)
    work.session.add(row)
    refresh_later(work, graph_id)


def refresh_later(work: UnitOfWork, graph_id: str) -> None:
    """Have the picks follow a change, if the graph has a queue."""
    if work.session.get(QueueRow, graph_id):
        name, task = preparing.task(graph_id)
        work.afterwards[name] = task


def next_items(work: UnitOfWork, graph_id: str, annotator: str, k: int) -> list[dict[str, Any]]:
    queue, now = _locked_row(work, graph_id), time.time()
    graph, classes = work.get(GraphRow, graph_id), labels.class_list(work, graph_id)
    own = sa.select(LeaseRow).where(assignments.is_leased(graph_id), LeaseRow.annotator == annotator)
    leases = list(work.session.scalars(own.order_by(LeaseRow.rank)))
    if len(leases) < k:
        is_current = queue.prepared_from == preparing.basis(graph, queue.settings, classes)
        is_fresh = is_current and queue.prepared_after == history.last(work, graph_id)
        offered = offers.choose(work, queue, annotator, k - len(leases)) if is_current else []
        # With all nodes prepared, later votes can add only second opinions and the nodes of retractions.
        if len(leases) + len(offered) < k and not (queue.has_all and (is_fresh or offered)):
            work.share(*preparing.task(graph_id))
        if not is_fresh:
            refresh_later(work, graph_id)
        owner = {"graph_id": graph_id, "workspace": work.workspace, "annotator": annotator}
        first, until = leases[-1].rank + 1 if leases else 0, now + queue.settings.lease
        new = [
            LeaseRow(**owner, **one._asdict(), until=until, rank=at) for at, one in enumerate(offered, first)
        ]
        if new:
            ended = sa.delete(LeaseRow).where(LeaseRow.graph_id == graph_id, LeaseRow.until <= time.time())
            work.session.connection().execute(ended)
            work.insert(
                LeaseRow, [{c.name: getattr(one, c.name) for c in LeaseRow.__table__.c} for one in new]
            )
        leases += new
    loaded = graphs.load(work, graph.blob)
    rows = loaded.rows(loaded.find([lease.node for lease in leases[:k]]))

    def suggestion(lease: LeaseRow) -> dict[str, Any] | None:
        if lease.label is None:
            return None
        return sets.shown(classes.current(lease.label), classes.multi_label) | {
            "confidence": lease.confidence
        }

    return [
        {
            "node": one.node,
            "data": data,
            "reason": one.reason,
            "suggestion": suggestion(one),
            "until": one.until,
        }
        for one, data in zip(leases, rows, strict=False)
    ]
