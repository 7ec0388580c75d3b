"""Changing a graph's votes, and keeping its labels and its history in step with them."""

import time
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from functools import cache, partial
from typing import NamedTuple

import sqlalchemy as sa

from labelcover.labels import history, weighted
from labelcover.labels.consensus import Consensus, counted, tally
from labelcover.labels.votes import Vote
from labelcover.project.items import locks
from labelcover.project.votes import feed, rules, stored
from labelcover.project.votes.feed import Changes
from labelcover.project.votes.rules import Rules
from labelcover.project.votes.tables import LabelRow, RevisionRow
from labelcover.runtime.storage.statements import among, insert, upsert
from labelcover.runtime.storage.store import UnitOfWork

REFIT_SHARE = 0.02
"""Annotators' weights are fitted again once this share of the votes behind them has changed."""
MANY_NODES = 16
"""A change to this many must lock all of a graph's votes, and fits the weights before it answers."""
CONSENSUS = [getattr(LabelRow, name) for name in Consensus._fields]


class Revision(NamedTuple):
    latest: int = 0
    removed: int = 0
    unweighed: int = 0


_REVISION = [getattr(RevisionRow, name) for name in Revision._fields]


def apply(
    work: UnitOfWork,
    graph_id: str,
    rule: Rules,
    before: list[Vote],
    written: Sequence[Vote] = (),
    deleted: Sequence[Vote] = (),
    action: history.Action | None = "correction",
) -> Changes:
    """Write and delete votes, under their locks. `before` has all the votes that their nodes have so far.

    `action` is what the history calls a vote that changes. With None, the history gets nothing.
    """
    nodes, replaced = (
        {vote.node for vote in (*written, *deleted)},
        {vote.key for vote in (*written, *deleted)},
    )
    if not nodes:
        return {}
    before = [vote for vote in before if vote.node in nodes]
    after = stored.in_order([*(vote for vote in before if vote.key not in replaced), *written])
    old, new = tally(before, rule.choose), tally(after, rule.choose)
    events = list(history.events(before, after, time.time(), action)) if action else []
    shared = {
        votes[0].node for some in (before, after) for votes in weighted.overlapping(counted(some).values())
    }

    revision = _relabel(work, graph_id, new, old.keys() - new, sum(event.node in shared for event in events))
    stored.write(work, graph_id, [*written], [*deleted])
    feed.record(work, graph_id, events, _differences(old, new))

    if rule.is_weighted and revision.unweighed > max(REFIT_SHARE * rule.weights.votes, weighted.FEWEST):
        if len(nodes) < MANY_NODES:
            work.afterwards[f"reweigh {graph_id}"] = partial(_reweigh_later, graph_id)
        else:
            moved = reweigh(work, graph_id).items()
            old |= {node: was for node, (was, _) in moved if was and node not in nodes}
            new |= {node: now for node, (_, now) in moved if now}
    return _differences(old, new)


def _differences(old: Mapping[str, Consensus], new: Mapping[str, Consensus]) -> Changes:
    return {node: (old.get(node), new.get(node)) for node in {**old, **new} if old.get(node) != new.get(node)}


def _reweigh_later(graph_id: str, work: UnitOfWork) -> None:
    if revision(work, graph_id).unweighed:  # Another process may have been asked too.
        reweigh(work, graph_id)


def reweigh(work: UnitOfWork, graph_id: str) -> Changes:
    """Fit the annotators' weights, and tally the nodes whose label may depend on them."""
    weights = weighted.Weights()
    if rules.of(work, graph_id).is_weighted:  # Fitting is slow, so others go on voting meanwhile.
        weights = weighted.fit(weighted.overlapping(counted(stored.shared(work, graph_id)).values()))
    locks.lock_votes(work, graph_id)
    rule = rules.save(work, graph_id, rules.of(work, graph_id)._replace(weights=weights))
    nodes = {vote.node for vote in stored.shared(work, graph_id, disputed=True)}
    changes = _differences(
        consensus(work, graph_id, nodes), tally(stored.on_nodes(work, graph_id, nodes), rule.choose)
    )
    _follow(work, graph_id, changes)
    work.session.execute(sa.update(RevisionRow).filter_by(graph_id=graph_id).values(unweighed=0))
    return changes


def disagreements(work: UnitOfWork, graph_id: str) -> Changes:
    """Where the stored labels are not what the votes add up to. It takes the lock on all votes."""
    locks.lock_votes(work, graph_id)
    return _differences(
        consensus(work, graph_id), tally(stored.where(work, graph_id), rules.of(work, graph_id).choose)
    )


def agree_with_votes(work: UnitOfWork, graph_id: str) -> bool:
    return not disagreements(work, graph_id)


def tally_again(work: UnitOfWork, graph_id: str) -> None:
    reweigh(work, graph_id)
    _follow(work, graph_id, disagreements(work, graph_id))


def _follow(work: UnitOfWork, graph_id: str, changes: Changes) -> None:
    """Change labels whose votes stay as they are."""
    new = {node: now for node, (_, now) in changes.items() if now}
    _relabel(work, graph_id, new, changes.keys() - new)
    feed.record(work, graph_id, (), changes)


@cache
def _revising(dialect: str) -> sa.Insert:
    statement = insert(dialect, RevisionRow)
    added = statement.excluded
    latest = RevisionRow.latest + added.latest
    removed = sa.case((added.removed > 0, latest), else_=RevisionRow.removed)
    values = {"latest": latest, "removed": removed, "unweighed": RevisionRow.unweighed + added.unweighed}
    return statement.on_conflict_do_update(index_elements=["graph_id"], set_=values).returning(*_REVISION)


def _relabel(
    work: UnitOfWork,
    graph_id: str,
    new: Mapping[str, Consensus],
    gone: Collection[str] = (),
    unweighed: int = 0,
) -> Revision:
    connection, owner = work.session.connection(), {"graph_id": graph_id, "workspace": work.workspace}
    count, work.session.info["relabelled"] = len(new) + len(gone), True
    added = Revision(count, count if gone else 0, unweighed)
    revision = Revision(
        *connection.execute(_revising(connection.dialect.name), owner | added._asdict()).one()
    )
    if gone:
        connection.execute(
            sa.delete(LabelRow).where(LabelRow.graph_id == graph_id, among(LabelRow.node, gone))
        )
    if new:
        rows = [
            {**owner, "node": node, "revision": revision.latest, **one._asdict()} for node, one in new.items()
        ]
        connection.execute(upsert(connection.dialect.name, LabelRow), rows)
    return revision


def has_changed(work: UnitOfWork) -> bool:
    """Whether this work has changed any label."""
    return "relabelled" in work.session.info


def revision(work: UnitOfWork, graph_id: str) -> Revision:
    return Revision(*work.session.execute(sa.select(*_REVISION).filter_by(graph_id=graph_id)).first() or ())


def consensus(work: UnitOfWork, graph_id: str, nodes: Collection[str] | None = None) -> dict[str, Consensus]:
    """Of some nodes, or of all. Audits play no part."""
    chosen = sa.select(LabelRow.node, *CONSENSUS).where(LabelRow.graph_id == graph_id)
    rows = work.session.connection().execute(
        chosen if nodes is None else chosen.where(among(LabelRow.node, nodes))
    )
    return {node: Consensus(*fields) for node, *fields in rows}


def sizes(work: UnitOfWork, graph_id: str) -> Counter[Consensus]:
    """How many nodes have each consensus."""
    groups = sa.select(sa.func.count(), *CONSENSUS).where(LabelRow.graph_id == graph_id).group_by(*CONSENSUS)
    return Counter({Consensus(*fields): count for count, *fields in work.session.execute(groups)})


def labelled_counts(work: UnitOfWork, graph_ids: Collection[str]) -> dict[str, int]:
    groups = sa.select(LabelRow.graph_id, sa.func.count()).filter_by(status="labelled")
    chosen = groups.where(among(LabelRow.graph_id, graph_ids)).group_by(LabelRow.graph_id)
    return dict(work.session.execute(chosen).all())
