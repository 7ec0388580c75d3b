"""What the votes on a graph add up to."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from operator import attrgetter
from typing import Any

import sqlalchemy as sa

from labelcover.storage.store import Work
from labelcover.storage.tables import Recommendation, Vote

STATUSES = ("labelled", "conflict", "skipped", "unlabelable")
_NODES_AT_ONCE = 5000


@dataclass(frozen=True)
class Label:
    node: str
    status: str
    label: str | None
    holdout: bool
    """Kept out of training, to measure accuracy."""
    votes: list[Any]


def tally(votes: Iterable[Any], audited: set[str]) -> Iterator[Label]:
    """The label of each node, from votes that are in the order of their nodes, and then of time."""
    for node, cast in groupby(votes, attrgetter("node")):
        # Label Studio can show one person a node twice. Their last label counts, even beside a later skip.
        latest = {vote.annotator: vote for vote in sorted(cast, key=lambda vote: vote.status != "skipped")}
        counted = sorted(latest.values(), key=attrgetter("annotator"))
        leaders = Counter(vote.label for vote in counted if vote.status == "labelled").most_common(2)
        if any(vote.status == "unlabelable" for vote in counted):
            status = "unlabelable"
        elif not leaders:
            status = "skipped"
        else:
            status = "conflict" if len(leaders) == 2 and leaders[0][1] == leaders[1][1] else "labelled"
        holdout = node in audited or any(vote.holdout for vote in counted)
        yield Label(node, status, leaders[0][0] if status == "labelled" else None, holdout, counted)


def stored(work: Work, graph_id: str, after: str | None = None) -> Iterator[Label]:
    """A graph's labels, in the order of their nodes. They are read only as far as they are used."""
    audited = audit_picks(work, graph_id)
    while True:
        chosen = [Vote.graph_id == graph_id, Vote.status != "void"]
        if after is not None:
            chosen.append(Vote.node > after)
        nodes = sa.select(Vote.node).where(*chosen).distinct().order_by(Vote.node)
        after = work.session.scalar(nodes.offset(_NODES_AT_ONCE - 1).limit(1))
        if after is not None:
            chosen.append(Vote.node <= after)
        votes = sa.select(Vote.__table__).where(*chosen).order_by(Vote.node, Vote.updated_at)
        yield from tally(work.session.execute(votes).all(), audited)
        if after is None:
            return


def audit_picks(work: Work, graph_id: str) -> set[str]:
    return picks_of(work, graph_id, Recommendation.audit == sa.true())


def picks_of(work: Work, graph_id: str, which: sa.ColumnElement[bool]) -> set[str]:
    answers = sa.select(Recommendation.answer).where(Recommendation.graph_id == graph_id, which)
    return {node for answer in work.session.scalars(answers) if answer for node in answer["ids"]}
