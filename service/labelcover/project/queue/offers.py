"""Which nodes of a queue an annotator may be given now, and in what order."""

import random
import time
from collections.abc import Iterator
from functools import cache
from itertools import chain
from typing import Any, NamedTuple

import sqlalchemy as sa

from labelcover.labels.votes import VOTE_STATUSES
from labelcover.project.assignments import assignments
from labelcover.project.assignments.tables import LeaseRow, PickRow, PreparedRow
from labelcover.project.queue.tables import QueueRow
from labelcover.project.votes.tables import EventRow, LabelRow, VoteRow
from labelcover.runtime.storage.store import UnitOfWork

BLIND_SHARE = 0.25
"""Of ordinary items, those without a suggestion. Audit and overlap items have none, and must blend in."""


class Offer(NamedTuple):
    node: str
    reason: str
    label: str | None = None
    confidence: float | None = None


class _Sources(NamedTuple):
    """Each is one statement, so a node that passes from a lease to a label is seen as either."""

    audits: sa.Select
    conflicts: sa.Select
    prepared: sa.Select


@cache
def _sources() -> _Sources:
    """Building them takes longer than running them."""
    graph_id, now, annotator, most = list[Any](map(sa.bindparam, ("graph", "now", "person", "most")))

    def has(table: Any, node: Any, *which: Any) -> sa.Exists:
        return (
            sa.exists().where(table.graph_id == graph_id, table.node == node, *which).correlate(node.class_)
        )

    def free(node: Any, chosen: sa.Select, order: Any) -> sa.Select:
        held = assignments.is_held(graph_id, now), PickRow.holder.is_distinct_from(annotator)
        taken = (
            has(LeaseRow, node, LeaseRow.until > now),
            node.in_(sa.select(PickRow.node).where(*held).correlate(None)),
            has(VoteRow, node, VoteRow.annotator == annotator, VoteRow.status.in_(VOTE_STATUSES)),
        )
        return chosen.where(*(~one for one in taken)).order_by(order).limit(most)

    audits = sa.select(PickRow.node).where(assignments.is_audit(graph_id)).correlate(None)
    answered = LabelRow.status.in_(("labelled", "unlabelable")), LabelRow.basis != "model"
    tied = sa.select(LabelRow.node).where(LabelRow.graph_id == graph_id, LabelRow.status == "conflict")
    row = PreparedRow
    overtaken = has(EventRow, row.node, EventRow.id > sa.bindparam("after"), EventRow.status != "skipped")
    prepared = sa.select(row.node, row.label, row.confidence).filter_by(
        graph_id=graph_id, kind=sa.bindparam("kind")
    )
    return _Sources(
        free(PickRow.node, audits.where(~has(LabelRow, PickRow.node, *answered)), sa.func.random()),
        free(LabelRow.node, tied.where(LabelRow.node.not_in(audits)), LabelRow.node),
        free(row.node, prepared.where(~overtaken, row.node.not_in(audits)), row.rank),
    )


def choose(work: UnitOfWork, queue: QueueRow, annotator: str, count: int) -> list[Offer]:
    """Open audits and conflicts, and then prepared picks of each kind in their shares."""
    settings, sources = queue.settings, _sources()
    ordinary = "remainder" if settings.acceptance else settings.strategy
    given = {"graph": queue.graph_id, "now": time.time(), "person": annotator, "most": 2 * count}

    def rows(source: sa.Select, **more: Any) -> list[sa.Row]:
        return list(work.session.connection().execute(source, given | more))

    def urgent() -> Iterator[Offer]:
        yield from (Offer(node, ordinary) for [node] in rows(sources.audits))
        yield from (Offer(node, "conflict") for [node] in rows(sources.conflicts))

    def prepared(kind: str) -> Iterator[Offer]:
        for node, *guess in rows(sources.prepared, kind=kind, after=queue.prepared_after):
            shown = guess if random.random() >= BLIND_SHARE else ()
            yield Offer(node, "review" if kind == "review" else ordinary, *shown)

    first_of_all, shares = urgent(), {"overlap": settings.overlap, "review": settings.review}
    shares["first"] = 1 - sum(shares.values())
    streams = {kind: prepared(kind) for kind in shares}
    offers: dict[str, Offer] = {}
    for kind in random.choices(list(shares), list(shares.values()), k=count):
        candidates = chain(
            first_of_all, streams[kind], streams["first"], *(streams.values() if queue.has_all else ())
        )
        if offer := next((one for one in candidates if one.node not in offers), None):
            offers[offer.node] = offer
    return list(offers.values())
