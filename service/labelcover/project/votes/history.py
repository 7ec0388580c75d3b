"""Reading a graph's history of votes."""

from collections.abc import Collection, Iterator

import sqlalchemy as sa

from labelcover.labels.history import ACTIONS, Event
from labelcover.project.votes.tables import EventRow
from labelcover.runtime.storage.statements import among
from labelcover.runtime.storage.store import Store, UnitOfWork

_IS_VOTE = EventRow.action.in_(ACTIONS)
_EVENTS = (
    sa.select(*(getattr(EventRow, name) for name in Event._fields)).where(_IS_VOTE).order_by(EventRow.id)
)
_AT_ONCE = 2000


def read(store: Store, graph_id: str, after: int = 0, **matching: str) -> Iterator[Event]:
    """Oldest first. They are read only as far as they are used, which may be after the work has ended."""
    chosen = _EVENTS.filter_by(graph_id=graph_id, **matching).limit(_AT_ONCE)
    while True:
        with store.session() as session:
            some = [Event(*row) for row in session.execute(chosen.where(EventRow.id > after))]
        yield from some
        if len(some) < _AT_ONCE:
            return
        after = some[-1].id


def of_nodes(work: UnitOfWork, graph_id: str, nodes: Collection[str], after: int) -> list[Event]:
    later = _EVENTS.where(EventRow.graph_id == graph_id, EventRow.id > after, among(EventRow.node, nodes))
    return [Event(*row) for row in work.session.execute(later)]


def last_change(work: UnitOfWork, graph_id: str) -> float:
    """When a vote last gained, lost or changed a label, or 0."""
    changes = sa.select(EventRow.at).where(
        EventRow.graph_id == graph_id, EventRow.label.is_not(None) | EventRow.previous.is_not(None)
    )
    return work.session.scalar(changes.order_by(EventRow.id.desc()).limit(1)) or 0


def last(work: UnitOfWork, graph_id: str) -> int:
    """The id of the latest event, or 0."""
    return work.session.scalar(sa.select(sa.func.max(EventRow.id)).where(EventRow.graph_id == graph_id)) or 0


def people_since(work: UnitOfWork, graph_id: str, since: float) -> int:
    """How many have voted since then, among the latest thousand events."""
    events = sa.select(EventRow.annotator, EventRow.at).where(EventRow.graph_id == graph_id, _IS_VOTE)
    latest = work.session.execute(events.order_by(EventRow.id.desc()).limit(1000))
    return len({annotator for annotator, at in latest if at > since})
