"""Leases: a node is its holder's for as long as they are at work, and again after an undo."""

import math
import time
from collections.abc import Collection
from operator import attrgetter
from typing import NamedTuple

import sqlalchemy as sa
from sqlalchemy.orm import aliased

from labelcover.project.assignments import assignments
from labelcover.project.assignments.tables import AssignmentRow
from labelcover.project.items import locks
from labelcover.runtime.storage.statements import among, inlined, parameters
from labelcover.runtime.storage.store import UnitOfWork

IDLE_SECONDS = 60

_graph, _person, _window, _nodes, _now = parameters("graph", "person", "window", "nodes", "now")
_row = AssignmentRow


def _update(ids: sa.Select | sa.CompoundSelect) -> sa.Update:
    """It locks its rows in the order of their ids, so that two requests of one person cannot deadlock."""
    locked = sa.select(_row.id).where(_row.id.in_(ids)).order_by(_row.id).with_for_update()
    return sa.update(_row).where(_row.id.in_(locked.correlate(None)))


def _ids(*which: sa.ColumnElement[bool]) -> sa.Select:
    return sa.select(_row.id).where(*which).correlate(None)


def is_open(graph_id: object, annotator: object, tab: object, now: object) -> sa.ColumnElement[bool]:
    """The leases that a person holds in one tab."""
    is_theirs = (_row.holder == annotator) & (_row.tab == tab) & _row.recommendation_id.is_(None)
    return assignments.is_held(graph_id, now) & is_theirs


_OPEN = _ids(is_open(_graph, _person, _window, _now))
_RENEWED = sa.case((_row.until > _now, _now + _row.seconds), else_=_row.until)
_RENEW = _update(_OPEN).where(_row.until > _now).values(until=_RENEWED).returning(_row.node, _row.until)
# `holder || ''` keeps the database from reading all of a person's rows, in place of those of a few nodes.
_GIVEN = _row.graph_id == _graph, among(_row.node, _nodes), _row.holder + "" == _person
_ANSWER = inlined(
    _update(sa.union_all(_OPEN, _ids(*_GIVEN)))
    .values(
        until=sa.case((_row.kind == "pick", _row.until), (among(_row.node, _nodes), None), else_=_RENEWED),
        tab=sa.case((_row.until.is_(None), _row.tab), else_=_window),
    )
    .returning(_row.id, _row.node, _row.kind, _row.tab, _row.created_at)
)


class Given(NamedTuple):
    tab: str
    """The one that answered it first."""
    at: float


def renew(work: UnitOfWork, graph_id: str, annotator: str, tab: str, now: float) -> dict[str, float]:
    """Returns when each lease now ends."""
    given = {"graph": graph_id, "person": annotator, "window": tab, "now": now}
    return {row.node: row.until for row in work.session.connection().execute(_RENEW, given)}


def answer(
    work: UnitOfWork, graph_id: str, annotator: str, tab: str, nodes: Collection[str]
) -> dict[str, Given]:
    """End a person's leases on these nodes, and renew their others.

    Returns those of the nodes that they were ever given, each with its latest lease.
    """
    given = {"graph": graph_id, "person": annotator, "window": tab, "nodes": nodes, "now": time.time()}
    rows = sorted(work.session.connection().execute(_ANSWER, given).all(), key=attrgetter("id"))
    return {
        row.node: Given(row.tab, row.created_at) if row.kind == "lease" else Given(tab, math.inf)
        for row in rows
        if row.node in nodes
    }


def given(work: UnitOfWork, graph_id: str, annotator: str) -> set[str]:
    """The nodes that a person holds or has held."""
    return assignments.nodes(work, _row.graph_id == graph_id, _row.holder == annotator)


def latest(work: UnitOfWork, graph_id: str, annotator: str, node: str) -> AssignmentRow | None:
    theirs = sa.select(_row).where(*_GIVEN, _row.recommendation_id.is_(None)).order_by(_row.id.desc())
    return work.session.scalar(theirs.limit(1), {"graph": graph_id, "person": annotator, "nodes": [node]})


def reopen(work: UnitOfWork, lease: AssignmentRow) -> None:
    """Hold a node again after an undo, unless somebody else has since been given it, as after a skip."""
    locks.lock_assignments(work, lease.graph_id)
    other, now = aliased(_row), time.time()
    is_taken = sa.exists().where(
        assignments.is_held(lease.graph_id, now, other),
        other.node == lease.node,
        other.purpose.not_in(["overlap", "review"]),
    )
    work.session.execute(
        sa.update(_row).where(_row.id == lease.id, ~is_taken).values(until=now + _row.seconds)
    )


def give_back(
    work: UnitOfWork,
    graph_id: str,
    annotator: str | None,
    tab: str | None = None,
    nodes: Collection[str] | None = None,
) -> None:
    """End everyone's leases, or one person's, or those of one tab. Votes on their nodes are still taken."""
    named = [
        column == value for column, value in ((_row.holder, annotator), (_row.tab, tab)) if value is not None
    ]
    named += [] if nodes is None else [among(_row.node, nodes)]
    _end(work, assignments.is_held(graph_id), *named)


def give_back_idle(work: UnitOfWork, graph_id: str, annotator: str, now: float) -> bool:
    """End the leases of a person's tabs that have gone quiet, as after a crash. Tell if there were any."""
    is_idle = _row.until - _row.seconds < now - IDLE_SECONDS
    return _end(work, assignments.is_held(graph_id, now), _row.holder == annotator, is_idle) > 0


def _end(work: UnitOfWork, *which: sa.ColumnElement[bool]) -> int:
    ending = _update(_ids(*which, _row.recommendation_id.is_(None))).where(_row.until.is_not(None))
    return work.session.connection().execute(ending.values(until=0)).rowcount
