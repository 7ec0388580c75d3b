"""Listing a graph's labels, with their votes."""

from collections.abc import Iterator
from typing import NamedTuple

import sqlalchemy as sa

from labelcover.labels import sets
from labelcover.labels.consensus import Consensus, LabelStatus, counted, decide
from labelcover.labels.votes import VOTE_STATUSES, Vote, VoteStatus
from labelcover.project.assignments import assignments
from labelcover.project.votes import rules, stored
from labelcover.project.votes.tables import LabelRow, VoteRow
from labelcover.runtime.storage.store import UnitOfWork

NODES_AT_ONCE = 2000


class Label(NamedTuple):
    node: str
    consensus: Consensus
    votes: list[Vote]


class Filter(NamedTuple):
    after: str = ""
    node: str | None = None
    status: LabelStatus | None = None
    label: str | None = None
    annotator: str | None = None

    def passes(self, consensus: Consensus) -> bool:
        return self.status in (None, consensus.status) and self.label in (None, *sets.split(consensus.label))


def labels(work: UnitOfWork, graph_id: str, which: Filter, at_once: int = NODES_AT_ONCE) -> Iterator[Label]:
    """In the order of their nodes. They are read only as far as they are used."""
    chosen = _nodes(graph_id, which)
    if which.status is not None:
        chosen = chosen.where(LabelRow.status == which.status)
    if which.label is not None:
        chosen = chosen.where(stored.has_class(LabelRow.label, which.label))
    audited, choose = assignments.held_out(work, graph_id), rules.of(work, graph_id).choose
    for node, votes in _with_votes(work, graph_id, chosen, which.after, at_once):
        found = decide(votes, choose)
        if which.passes(found):  # Votes may have come since the nodes were read.
            yield Label(node, found._replace(holdout=True) if node in audited else found, votes)


def own(work: UnitOfWork, graph_id: str, which: Filter, at_once: int = NODES_AT_ONCE) -> Iterator[Label]:
    """As `labels`, if the annotator's ordinary votes were all there is. It tells nothing of the others'."""
    for node, votes in _with_votes(work, graph_id, _nodes(graph_id, which), which.after, at_once):
        theirs = [vote for vote in votes if vote.annotator == which.annotator and not vote.is_ruling]
        if theirs and which.passes(found := decide(theirs)):
            yield Label(node, found._replace(holdout=False), theirs)


def _nodes(graph_id: str, which: Filter) -> sa.Select:
    chosen = sa.select(LabelRow.node).where(LabelRow.graph_id == graph_id).order_by(LabelRow.node)
    if which.annotator is not None:
        theirs = (stored.nodes_of(graph_id, which.annotator, table) for table in stored.TABLES.values())
        chosen = chosen.where(LabelRow.node.in_(sa.union_all(*theirs)))
    return chosen if which.node is None else chosen.where(LabelRow.node == which.node)


def _with_votes(
    work: UnitOfWork, graph_id: str, chosen: sa.Select, after: str, at_once: int
) -> Iterator[tuple[str, list[Vote]]]:
    page = chosen.limit(min(at_once, NODES_AT_ONCE))
    while nodes := work.session.scalars(page.where(LabelRow.node > after)).all():
        votes = counted(stored.on_nodes(work, graph_id, nodes))
        yield from ((node, votes[node]) for node in nodes if node in votes)
        after = nodes[-1]


def latest_of(
    work: UnitOfWork, graph_id: str, annotator: str, status: VoteStatus | None, start: int, count: int
) -> tuple[list[VoteRow], int]:
    """Give some of a person's ordinary votes that still count, the latest first, and the number of all."""
    theirs = sa.select(VoteRow).filter_by(graph_id=graph_id, annotator=annotator, final=False, outdated=False)
    theirs = theirs.where(VoteRow.status.in_([status] if status else VOTE_STATUSES))
    some = theirs.order_by(VoteRow.updated_at.desc(), VoteRow.node).offset(start).limit(count)
    total = work.session.scalars(theirs.with_only_columns(sa.func.count())).one()
    return list(work.session.scalars(some)), total
