"""A vote is about the text that its author saw. Once that is replaced, it is kept but counts no more."""

import time
from collections.abc import Collection, Mapping

import sqlalchemy as sa

from labelcover.labels.votes import Vote
from labelcover.project.assignments import leases
from labelcover.project.items import locks
from labelcover.project.items.tables import GraphRow
from labelcover.project.votes import labels, rules, stored
from labelcover.project.votes.tables import ReplacementRow
from labelcover.runtime.storage.statements import among, upsert
from labelcover.runtime.storage.store import UnitOfWork


def outdate(work: UnitOfWork, graph_id: str, nodes: Collection[str]) -> None:
    """Note that the graph's present version replaces these nodes' texts. Those with answers go to review.

    It takes locks, so on SQLite the work must not have written any row before.
    """
    if not nodes:
        return
    locks.lock_votes(work, graph_id)
    locks.lock_assignments(work, graph_id)
    shared = {
        "graph_id": graph_id,
        "workspace": work.workspace,
        "version": work.get(GraphRow, graph_id).version,
    }
    rows = [{**shared, "node": node, "at": time.time()} for node in nodes]
    work.session.connection().execute(upsert(work.store.engine.dialect.name, ReplacementRow), rows)
    leases.give_back(work, graph_id, None, nodes=nodes)
    before = stored.on_nodes(work, graph_id, nodes)
    earlier = [vote._replace(outdated=True) for vote in before if not vote.outdated]
    labels.apply(work, graph_id, rules.of(work, graph_id), before, earlier, action=None)


def replaced(work: UnitOfWork, graph_id: str, nodes: Collection[str] | None = None) -> set[str]:
    """Give those of the nodes, or of all, that have had another text."""
    chosen = sa.select(ReplacementRow.node).filter_by(graph_id=graph_id)
    return {
        *work.session.scalars(chosen if nodes is None else chosen.where(among(ReplacementRow.node, nodes)))
    }


def replaced_since(work: UnitOfWork, graph_id: str, version: int) -> dict[str, float]:
    """When each node's text was last replaced, for those that have another than in this version."""
    chosen = sa.select(ReplacementRow.node, ReplacementRow.at).filter_by(graph_id=graph_id)
    return dict(work.session.execute(chosen.where(ReplacementRow.version > version)).all())


def marked(
    work: UnitOfWork, graph_id: str, votes: list[Vote], given_at: Mapping[tuple[str, str], float]
) -> list[Vote]:
    """Mark the new votes that are about an earlier text. `given_at` has the times of their leases."""
    chosen = sa.select(ReplacementRow).filter_by(graph_id=graph_id)
    rows = work.session.scalars(chosen.where(among(ReplacementRow.node, {vote.node for vote in votes})))
    replaced = {row.node: row for row in rows}

    def is_earlier(vote: Vote, last: ReplacementRow) -> bool:
        seen_at = vote.updated_at or given_at.get((vote.node, vote.annotator), last.at)
        return seen_at < last.at or (vote.version or last.version) < last.version

    return [
        vote._replace(outdated=True)
        if vote.node in replaced and is_earlier(vote, replaced[vote.node])
        else vote
        for vote in votes
    ]
