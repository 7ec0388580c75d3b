"""A graph's feed: its votes, the labels that they change, and news of its runs, finish and versions."""

import time
from collections.abc import Iterable, Mapping
from typing import Any, Literal, get_args

import sqlalchemy as sa
from sqlalchemy.orm import Session

from labelcover.labels.consensus import Consensus
from labelcover.labels.history import Event
from labelcover.project.votes.tables import EventRow, RevisionRow
from labelcover.runtime.errors import Conflict
from labelcover.runtime.storage.statements import among, insert
from labelcover.runtime.storage.store import UnitOfWork
from labelcover.runtime.storage.tables import JobRow

News = Literal["run", "finish", "graph", "erasure"]
TYPES = ("vote", "label", *get_args(News))
Changes = Mapping[str, tuple[Consensus | None, Consensus | None]]
"""Each node whose consensus has changed, with that as it was and as it is."""

_OF_NOBODY = dict.fromkeys(("status", "label", "previous")) | {
    "node": "",
    "annotator": "",
    "final": False,
    "source": "person",
    "blind": True,
}


def record(work: UnitOfWork, graph_id: str, votes: Iterable[Event], changes: Changes) -> None:
    """Add votes, and then the labels that people's votes have changed. The work holds the `RevisionRow`."""
    owner = {"graph_id": graph_id, "workspace": work.workspace}
    rows: list[dict[str, Any]] = [dict(zip(Event._fields[:-1], one, strict=False), **owner) for one in votes]
    shared = _OF_NOBODY | owner | {"action": "label", "at": time.time()}
    for node, (old, new) in changes.items():
        (was, previous), (status, label) = _of_people(old), _of_people(new)
        if (was, previous) != (status, label):
            rows.append(shared | {"node": node, "status": status, "label": label, "previous": previous})
    work.insert(EventRow, rows)


def _of_people(one: Consensus | None) -> tuple[str | None, str | None]:
    return (one.status, one.label) if one and one.status != "guessed" else (None, None)


def announce(work: UnitOfWork, graph_id: str, kind: News, status: str | None = None, **details: Any) -> None:
    """Add news. It holds up the graph's votes until the work is committed, so let it come last."""
    work.session.flush()
    _announce(work.session, work.workspace, graph_id, action=kind, status=status, details=details)


def _announce(session: Session, workspace: str, graph_id: str, **fields: Any) -> None:
    connection, owner = session.connection(), {"graph_id": graph_id, "workspace": workspace}
    holding = insert(connection.dialect.name, RevisionRow).on_conflict_do_update(
        index_elements=["graph_id"], set_={"latest": RevisionRow.latest}
    )
    connection.execute(holding, owner | {"latest": 0, "removed": 0})
    connection.execute(sa.insert(EventRow), _OF_NOBODY | owner | fields | {"at": time.time()})


def announce_failure(session: Session, job: JobRow) -> None:
    if job.kind == "run" and job.graph_id:
        _announce(
            session, job.workspace, job.graph_id, action="run", status="failed", details={"run_id": job.id}
        )


def announce_finish(work: UnitOfWork, graph_id: str, state: str) -> None:
    """Add the state of a finish, unless it is the one that was told last."""
    told = sa.select(EventRow.status).filter_by(graph_id=graph_id, node="", action="finish")
    if work.session.scalar(told.order_by(EventRow.id.desc()).limit(1)) != state:
        announce(work, graph_id, "finish", state)


def read(work: UnitOfWork, graph_id: str, after: int, limit: int) -> list[sa.Row]:
    later = sa.select(EventRow.__table__).where(EventRow.graph_id == graph_id, EventRow.id > after)
    return list(work.session.execute(later.order_by(EventRow.id).limit(limit)))


def require_cursor(work: UnitOfWork, graph_id: str, cursor: int) -> None:
    """No event is removed without a later one that tells of it, so only a restore moves the end back."""
    last = work.session.scalar(sa.select(sa.func.max(EventRow.id)).filter_by(graph_id=graph_id)) or 0
    if cursor > last:
        raise Conflict("cursor_past_feed", cursor=cursor, last=last)


def has_news(work: UnitOfWork, graph_id: str, kind: News, after: int) -> bool:
    told = sa.select(EventRow.id).filter_by(graph_id=graph_id, node="", action=kind)
    return work.session.scalar(told.where(EventRow.id > after).limit(1)) is not None


def forget_earlier_labels(work: UnitOfWork, graph_id: str, nodes: Iterable[str]) -> None:
    """Leave only the last label of each node, so that no erased vote can be told from those before it."""
    theirs = EventRow.graph_id == graph_id, among(EventRow.node, [*nodes]), EventRow.action == "label"
    last = sa.select(sa.func.max(EventRow.id)).where(*theirs).group_by(EventRow.node).correlate(None)
    work.session.connection().execute(sa.delete(EventRow).where(*theirs, EventRow.id.not_in(last)))
    work.session.connection().execute(sa.update(EventRow).where(*theirs).values(previous=None))
