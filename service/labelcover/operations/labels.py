"""What the votes on a graph add up to."""

import time
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import attrgetter
from typing import Any, NamedTuple

import sqlalchemy as sa

from labelcover.formats import ballots
from labelcover.storage.store import Work
from labelcover.storage.tables import Recommendation, Vote

STATUSES = ("labelled", "conflict", "skipped", "unlabelable")
_NODES_AT_ONCE = 5000


class Cast(NamedTuple):
    node: str
    annotator: str
    status: str
    label: str | None
    holdout: bool


class Label(NamedTuple):
    node: str
    status: str
    label: str | None
    holdout: bool
    """Kept out of training, to measure accuracy."""
    votes: list[Any]


def tally(votes: Iterable[Any], audited: set[str]) -> Iterator[Label]:
    """The label of each node, from votes that are in the order of their nodes, and then of time."""
    for node, cast in groupby(votes, attrgetter("node")):
        counted = list(cast)
        status, label = counted[0].status, counted[0].label
        if len(counted) > 1:
            # Label Studio can show one person a node twice. Their last label counts, even before a skip.
            latest = {vote.annotator: vote for vote in sorted(counted, key=lambda v: v.status != "skipped")}
            counted = sorted(latest.values(), key=attrgetter("annotator"))
            status, label = _outcome(counted)
        yield Label(node, status, label, node in audited or any(vote.holdout for vote in counted), counted)


def _outcome(votes: list[Any]) -> tuple[str, str | None]:
    leaders = Counter(vote.label for vote in votes if vote.status == "labelled").most_common(2)
    if any(vote.status == "unlabelable" for vote in votes):
        return "unlabelable", None
    if not leaders:
        return "skipped", None
    return (
        ("conflict", None) if leaders[1:] and leaders[0][1] == leaders[1][1] else ("labelled", leaders[0][0])
    )


def stored(work: Work, graph_id: str, after: str | None = None, only: str | None = None) -> Iterator[Label]:
    """A graph's labels, in the order of their nodes. They are read only as far as they are used."""
    while True:
        chosen = [Vote.graph_id == graph_id, Vote.status.in_(ballots.STATUSES)]
        if only is not None:
            chosen.append(Vote.node == only)
        if after is not None:
            chosen.append(Vote.node > after)
        nodes = sa.select(Vote.node).where(*chosen).distinct().order_by(Vote.node).limit(_NODES_AT_ONCE)
        some = work.session.scalars(nodes).all()
        if not some:
            return
        after = some[-1]
        chosen.append(Vote.node <= after)
        votes = sa.select(*(getattr(Vote, name) for name in Cast._fields)).where(*chosen)
        rows = work.session.connection().execute(votes.order_by(Vote.node, Vote.updated_at)).all()
        # A tuple's fields are far quicker to read than a row's.
        yield from tally(map(Cast._make, rows), audit_picks(work, graph_id))
        if len(some) < _NODES_AT_ONCE:
            return


def audit_picks(work: Work, graph_id: str) -> set[str]:
    return _picks_of(work, graph_id, Recommendation.audit == sa.true())


def reserved_picks(work: Work, graph_id: str) -> set[str]:
    return _picks_of(work, graph_id, Recommendation.reserved_until > time.time())


def _picks_of(work: Work, graph_id: str, which: sa.ColumnElement[bool]) -> set[str]:
    answers = sa.select(Recommendation.answer).where(Recommendation.graph_id == graph_id, which)
    return {node for answer in work.session.scalars(answers) if answer for node in answer["ids"]}
