"""Taking votes and guesses back."""

import time
from typing import Any, NamedTuple

import sqlalchemy as sa

from labelcover.labels import sets
from labelcover.labels.votes import VOTE_STATUSES
from labelcover.project.annotators.tables import AnnotatorRow, InvitationRow
from labelcover.project.assignments import assignments, leases
from labelcover.project.assignments.tables import AssignmentRow
from labelcover.project.items import locks
from labelcover.project.votes import labels, replacing, rules, stored
from labelcover.project.votes.tables import VoteRow
from labelcover.runtime.errors import BadInput, NotFound
from labelcover.runtime.storage.statements import among
from labelcover.runtime.storage.store import UnitOfWork


class Match(NamedTuple):
    """Which votes. A field that is None matches any."""

    node: str | None = None
    annotator: str | None = None
    label: str | None = None

    def condition(self, table: Any) -> sa.ColumnElement[bool]:
        named = [
            getattr(table, name) == getattr(self, name)
            for name in ("node", "annotator")
            if getattr(self, name) is not None
        ]
        named += [] if self.label is None else [stored.has_class(table.label, self.label)]
        return sa.and_(table.status.in_(VOTE_STATUSES), *named)


def retract(
    work: UnitOfWork, graph_id: str, match: Match, final: bool | None = None, tab: str | None = None
) -> None:
    """`final` takes only rulings, or none. One person's vote on one node is an undo: they hold it again."""
    locks.lock_votes(work, graph_id, None if match.node is None else [match.node])
    rule = rules.of(work, graph_id)
    if match == Match():
        raise BadInput("retraction_names_nothing")
    votes = [vote for vote in stored.where(work, graph_id, match.condition) if final in (None, vote.final)]
    lease = match.node and match.annotator and leases.latest(work, graph_id, match.annotator, match.node)
    if not votes or (tab and lease and lease.tab != tab):
        raise NotFound("no_vote_matches")
    # A vote for several classes loses only the one that is named.
    others = {vote: {*sets.split(vote.label)} - {match.label} for vote in votes if match.label is not None}
    kept = [vote._replace(label=sets.join(names)) for vote, names in others.items() if names]
    gone = [vote for vote in votes if not others.get(vote)]
    if any(not vote.is_ruling for vote in gone):
        if lease:
            leases.reopen(work, lease)
        elif match.node and match.annotator:  # An invitation must still reach the node.
            assignments.add(
                work, graph_id, "lease", [{"node": match.node}], purpose="label", holder=match.annotator
            )
    marks = [replacing.withdrawn(vote) for vote in gone if vote.annotation_id]
    before = stored.on_nodes(work, graph_id, {vote.node for vote in votes})
    labels.apply(work, graph_id, rule, before, kept + marks, gone)
    if match.node is None:
        _forget_unused(work, graph_id, {vote.annotator for vote in votes})


def _forget_unused(work: UnitOfWork, graph_id: str, names: set[str]) -> None:
    """A name that nothing uses any more is free again, as for a model whose file was sent as a person's."""
    users = (
        InvitationRow.annotator,
        AssignmentRow.holder,
        *(one.annotator for one in stored.TABLES.values()),
    )
    is_used = (
        sa.exists().where(name.class_.graph_id == graph_id, name == AnnotatorRow.name) for name in users
    )
    theirs = AnnotatorRow.graph_id == graph_id, among(AnnotatorRow.name, names)
    work.session.connection().execute(sa.delete(AnnotatorRow).where(*theirs, ~sa.or_(*is_used)))


def delete_annotations(work: UnitOfWork, graph_id: str, which: sa.ColumnElement[bool]) -> None:
    """For those that Label Studio has deleted."""
    locks.lock_votes(work, graph_id)
    votes = stored.of_people(work, graph_id, which & VoteRow.task_id.is_not(None))
    before = stored.on_nodes(work, graph_id, {vote.node for vote in votes})
    labels.apply(
        work,
        graph_id,
        rules.of(work, graph_id),
        before,
        [replacing.withdrawn(vote, time.time()) for vote in votes],
        votes,
    )
