"""A graph's labels: keeping them in step with its votes, and reading them."""

import time
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import sqlalchemy as sa

from labelcover.labels import history, sets, weighted
from labelcover.labels.classes import ClassList
from labelcover.labels.consensus import (
    Choose,
    Consensus,
    LabelStatus,
    counted,
    decide,
    majority,
    majority_of_each,
    tally,
)
from labelcover.labels.votes import VOTE_STATUSES, Vote
from labelcover.project.assignments import assignments
from labelcover.project.votes.tables import (
    ClassListRow,
    EventRow,
    LabelRow,
    RevisionRow,
    VoteCountRow,
    VoteRow,
)
from labelcover.runtime.storage.database import in_parts
from labelcover.runtime.storage.store import UnitOfWork

REFIT_SHARE = 0.02
"""Annotators' weights are fitted again once this share of the votes behind them has changed."""
# Building a statement takes longer than running it, and every vote runs these.
_CLASSES = sa.select(ClassListRow).filter_by(graph_id=sa.bindparam("graph"))
_COUNTS = sa.select(VoteCountRow.kind, VoteCountRow.name, VoteCountRow.votes).filter_by(
    graph_id=sa.bindparam("graph")
)
_REVISION = sa.select(RevisionRow.latest, RevisionRow.removed).filter_by(graph_id=sa.bindparam("graph"))
_REVISE = sa.update(RevisionRow).filter_by(graph_id=sa.bindparam("graph"))
CONSENSUS = [getattr(LabelRow, name) for name in Consensus._fields]
_NODES_AT_ONCE = 2000
VOTE_COLUMNS = Vote._fields[: Vote._fields.index("place")]
_VOTES = sa.select(*(getattr(VoteRow, name) for name in VOTE_COLUMNS))


class Label(NamedTuple):
    node: str
    consensus: Consensus
    votes: list[Vote]


class Revision(NamedTuple):
    latest: int = 0
    removed: int = 0


def votes_where(work: UnitOfWork, graph_id: str, which: sa.ColumnElement[bool]) -> list[Vote]:
    """By node, and then in the order of time."""
    chosen = _VOTES.where(VoteRow.graph_id == graph_id, which)
    order = VoteRow.node, VoteRow.updated_at, VoteRow.annotation_id
    return [Vote(*row) for row in work.session.connection().execute(chosen.order_by(*order))]


def _votes_on(work: UnitOfWork, graph_id: str, nodes: Collection[str]) -> list[Vote]:
    return [vote for among in in_parts(VoteRow.node, nodes) for vote in votes_where(work, graph_id, among)]


def lock(work: UnitOfWork, graph_id: str) -> None:
    work.lock(f"votes {graph_id}")


def _class_row(work: UnitOfWork, graph_id: str) -> ClassListRow | None:
    return work.session.scalar(_CLASSES, {"graph": graph_id})


def class_list(work: UnitOfWork, graph_id: str) -> ClassList:
    row = _class_row(work, graph_id)
    return row.classes if row else ClassList()


def _rule(row: ClassListRow | None) -> Choose:
    if row and row.classes.consensus == "weighted":
        return row.weights.choose
    return majority_of_each if row and row.classes.multi_label else majority


def shared_votes(work: UnitOfWork, graph_id: str) -> list[Vote]:
    """All votes on the nodes that have several labelled ones."""
    nodes = sa.select(VoteRow.node).where(VoteRow.graph_id == graph_id, VoteRow.status == "labelled")
    several = nodes.group_by(VoteRow.node).having(sa.func.count() > 1).correlate(None)
    return votes_where(work, graph_id, VoteRow.node.in_(several))


@dataclass
class Change:
    before: list[Vote]
    labels: dict[str, tuple[Consensus | None, Consensus | None]] = field(default_factory=dict)
    """Once it is made: each consensus that has changed, as it was and as it is."""


@contextmanager
def changing(
    work: UnitOfWork, graph_id: str, nodes: Collection[str], action: history.Action = "correction"
) -> Iterator[Change]:
    """Change the votes on `nodes` within this, under `lock`."""
    change = Change(_votes_on(work, graph_id, nodes))
    yield change
    after, owner = _votes_on(work, graph_id, nodes), {"graph_id": graph_id, "workspace": work.workspace}
    events = list(history.events(change.before, after, time.time(), action))
    work.insert(
        EventRow, [dict(zip(history.Event._fields[:-1], one, strict=False), **owner) for one in events]
    )
    _recount(work, graph_id, change.before, after)

    row = _class_row(work, graph_id)
    if row and row.classes.consensus == "weighted":
        shared = {
            votes[0].node
            for some in (change.before, after)
            for votes in weighted.overlapping(counted(some).values())
        }
        changed = row.weights.changed + sum(event.node in shared for event in events)
        row.weights = replace(row.weights, changed=changed)
        if changed > REFIT_SHARE * row.weights.votes or action == "merge":
            after += [vote for vote in _weigh(work, row) if vote.node not in nodes]
            nodes = {*nodes, *(vote.node for vote in after)}
    change.labels = _relabel(work, graph_id, nodes, tally(after, _rule(row)))


def _weigh(work: UnitOfWork, row: ClassListRow) -> list[Vote]:
    """Fit the annotators' weights, and give the votes whose consensus depends on them."""
    votes = shared_votes(work, row.graph_id)
    if row.classes.consensus == "weighted":
        row.weights = weighted.fit(weighted.overlapping(counted(votes).values()))
    return votes


def follow_rule(work: UnitOfWork, row: ClassListRow) -> None:
    """Tally again, under `lock`, after a change to how a graph's votes add up."""
    votes = _weigh(work, row)
    _relabel(work, row.graph_id, {vote.node for vote in votes}, tally(votes, _rule(row)))


def agree_with_votes(work: UnitOfWork, graph_id: str) -> bool:
    lock(work, graph_id)
    votes = votes_where(work, graph_id, sa.true())
    same_labels = consensus(work, graph_id) == tally(votes, _rule(_class_row(work, graph_id)))
    return same_labels and vote_counts(work, graph_id) == _counts(votes)


def tally_again(work: UnitOfWork, graph_id: str) -> None:
    lock(work, graph_id)
    for table in (LabelRow, VoteCountRow):
        work.session.execute(sa.delete(table).where(table.graph_id == graph_id))
    _revise(work, graph_id, 1, removing=True)
    votes = votes_where(work, graph_id, sa.true())
    _recount(work, graph_id, [], votes)
    _relabel(work, graph_id, (), tally(votes, _rule(_class_row(work, graph_id))))


def _relabel(
    work: UnitOfWork, graph_id: str, nodes: Collection[str], new: dict[str, Consensus]
) -> dict[str, tuple[Consensus | None, Consensus | None]]:
    """Replace the labels of `nodes`."""
    old = consensus(work, graph_id, nodes)
    changes = {node: (old.get(node), new.get(node)) for node in old | new if old.get(node) != new.get(node)}
    if not changes:
        return changes
    latest = _revise(work, graph_id, len(changes), removing=bool(changes.keys() - new))
    for among in in_parts(LabelRow.node, changes.keys() & old):
        work.session.connection().execute(sa.delete(LabelRow).where(LabelRow.graph_id == graph_id, among))
    owner = {"graph_id": graph_id, "workspace": work.workspace, "revision": latest}
    work.insert(
        LabelRow, [{**owner, "node": node, **one._asdict()} for node, (_, one) in changes.items() if one]
    )
    return changes


def revision(work: UnitOfWork, graph_id: str) -> Revision:
    return Revision(*work.session.connection().execute(_REVISION, {"graph": graph_id}).first() or ())


def _revise(work: UnitOfWork, graph_id: str, changes: int, removing: bool) -> int:
    """Count so many changes to labels, and give the revision that they make."""
    before, work.session.info["relabelled"] = revision(work, graph_id), True
    latest = before.latest + changes
    after = Revision(latest, latest if removing else before.removed)._asdict()
    if before.latest:
        work.session.connection().execute(_REVISE, {"graph": graph_id, **after})
    else:
        work.insert(RevisionRow, [{"graph_id": graph_id, "workspace": work.workspace, **after}])
    return latest


def has_changed(work: UnitOfWork) -> bool:
    """Whether this work has changed any label."""
    return "relabelled" in work.session.info


def _recount(work: UnitOfWork, graph_id: str, before: list[Vote], after: list[Vote]) -> None:
    owner, connection = {"graph_id": graph_id, "workspace": work.workspace}, work.session.connection()
    if (added := _counts(after)) != (removed := _counts(before)):
        counts = vote_counts(work, graph_id)
        for kind, totals in counts.items():
            names = [name for name in added[kind] | removed[kind] if added[kind][name] != removed[kind][name]]
            for among in in_parts(VoteCountRow.name, names):
                mine = VoteCountRow.graph_id == graph_id, VoteCountRow.kind == kind, among
                connection.execute(sa.delete(VoteCountRow).where(*mine))
            now = totals + added[kind] - removed[kind]
            work.insert(
                VoteCountRow, [{**owner, "kind": kind, "name": n, "votes": now[n]} for n in names if now[n]]
            )


def _counts(votes: Iterable[Vote]) -> dict[str, Counter[str]]:
    labelled = [vote for vote in votes if vote.status == "labelled"]
    return {
        "class": Counter(name for vote in labelled for name in sets.split(vote.label)),
        "annotator": Counter(vote.annotator for vote in labelled),
    }


def vote_counts(work: UnitOfWork, graph_id: str) -> dict[str, Counter[str]]:
    """The labelled votes for each `class`, and by each `annotator`."""
    counts = _counts([])
    for kind, name, votes in work.session.connection().execute(_COUNTS, {"graph": graph_id}):
        counts[kind][name] = votes
    return counts


def consensus(work: UnitOfWork, graph_id: str, nodes: Collection[str] | None = None) -> dict[str, Consensus]:
    """Of some nodes, or of all in their order. Audits play no part."""
    chosen = sa.select(LabelRow.node, *CONSENSUS).where(LabelRow.graph_id == graph_id).order_by(LabelRow.node)
    return {
        row[0]: Consensus(*row[1:])
        for among in ([sa.true()] if nodes is None else in_parts(LabelRow.node, nodes))
        for row in work.session.connection().execute(chosen.where(among))
    }


def sizes(work: UnitOfWork, graph_id: str) -> Counter[Consensus]:
    """How many nodes have each consensus."""
    groups = sa.select(sa.func.count(), *CONSENSUS).where(LabelRow.graph_id == graph_id).group_by(*CONSENSUS)
    return Counter({Consensus(*row[1:]): row[0] for row in work.session.execute(groups)})


def listed(
    work: UnitOfWork,
    graph_id: str,
    after: str | None = None,
    node: str | None = None,
    status: LabelStatus | None = None,
    label: str | None = None,
    annotator: str | None = None,
    at_once: int = _NODES_AT_ONCE,
) -> Iterator[Label]:
    """Labels with their votes, in the order of their nodes. They are read only as far as they are used."""
    chosen = sa.select(LabelRow.node).where(LabelRow.graph_id == graph_id).order_by(LabelRow.node)
    for column, value in ((LabelRow.node, node), (LabelRow.status, status)):
        chosen = chosen if value is None else chosen.where(column == value)
    if label is not None:
        # LIKE would ignore case on SQLite.
        padded = sets.SEPARATOR + LabelRow.label + sets.SEPARATOR
        chosen = chosen.where(sa.func.replace(padded, sets.SEPARATOR + label + sets.SEPARATOR, "") != padded)
    if annotator is not None:
        own = sa.exists().where(VoteRow.graph_id == graph_id, VoteRow.node == LabelRow.node)
        chosen = chosen.where(own.where(VoteRow.annotator == annotator, VoteRow.status.in_(VOTE_STATUSES)))
    audited, rule = assignments.audited(work, graph_id), _rule(_class_row(work, graph_id))
    while nodes := work.session.scalars(
        chosen.where(LabelRow.node > (after or "")).limit(min(at_once, _NODES_AT_ONCE))
    ).all():
        for id, votes in counted(_votes_on(work, graph_id, nodes)).items():
            found = decide(votes, rule)  # Votes may have come since the nodes were read.
            if status in (None, found.status):
                yield Label(id, found._replace(holdout=True) if id in audited else found, votes)
        after = nodes[-1]
