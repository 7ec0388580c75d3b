"""What an annotator holds, and which further nodes of a queue they may be given now."""

import random
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain
from typing import Any, NamedTuple

import sqlalchemy as sa
from sqlalchemy.orm import aliased

from labelcover.labels.consensus import ANSWERED, SETTLED
from labelcover.labels.judging import TO_OVERTURN
from labelcover.labels.votes import VOTE_STATUSES
from labelcover.project.annotators.tables import AnnotatorRow
from labelcover.project.assignments import assignments, leases
from labelcover.project.assignments.tables import AssignmentRow, Purpose
from labelcover.project.queue.tables import QueueRow
from labelcover.project.votes.tables import LabelRow, VoteRow
from labelcover.runtime.storage.statements import inlined, parameters
from labelcover.runtime.storage.store import UnitOfWork

BLIND_SHARE = 0.25
"""Of ordinary items, those without a suggestion. Audit and overlap items have none, and must blend in."""
FINISH_OVERLAP = 0.25
"""The share of second votes, for as long as a finish asks for some to measure the team's agreement."""


class Item(NamedTuple):
    node: str
    purpose: Purpose
    reason: str
    label: str | None = None
    confidence: float | None = None
    until: float = 0.0


def _statement() -> sa.CompoundSelect:
    """All in one statement, so that a node which passes from a lease to a label is seen as either."""
    graph, now, person, tab, most, after = parameters("graph", "now", "person", "window", "most", "after")
    row, other = AssignmentRow, aliased(AssignmentRow)

    def has(table: Any, node: Any, *which: Any) -> sa.Exists:
        """The offset makes PostgreSQL look up each node. Until it has statistics, its joins are quadratic."""
        found = sa.select(table.node).where(table.graph_id == graph, table.node == node, *which)
        return found.correlate(node.class_).offset(sa.literal_column("0")).exists()

    def source(name: str, table: Any, order: Any, *which: Any) -> sa.Select:
        columns = (row.__table__.c[field] for field in Item._fields[1:])
        shown: list[Any] = [
            one if table is row else sa.cast(sa.null(), one.type).label(one.name) for one in columns
        ]
        if table is LabelRow:  # A node whose text has changed is no tie, though it has that status.
            shown[1] = sa.case((has(VoteRow, table.node, VoteRow.outdated), "review"), else_="conflict")
        place = row.id if table is row else sa.literal(0)
        return (
            sa.select(sa.literal(name).label("source"), place.label("place"), table.node, *shown)
            .where(*which)
            .order_by(order)
        )

    def free(name: str, table: Any, order: Any, *which: Any) -> sa.Select:
        # A reservation keeps a node from all but the person that it names.
        is_held = other.until + 0 > now, (other.kind == "lease") | other.holder.is_distinct_from(person)
        counts = VoteRow.status.in_(VOTE_STATUSES), ~VoteRow.outdated
        is_voted = has(VoteRow, table.node, VoteRow.annotator == person, *counts)
        is_audit = has(
            other, table.node, other.purpose.in_(assignments.AUDITS), other.recommendation_id.is_not(None)
        )
        is_for_audit = table is row and name in ("audit", "conflict")
        conditions = ~has(other, table.node, *is_held), ~is_voted, *([] if is_for_audit else [~is_audit])
        return source(name, table, order, *which, *conditions).limit(most)

    def prepared(purpose: Purpose, overtaken: Any, *which: Any) -> sa.Select:
        is_waiting = assignments.is_a(graph, "prepared", purpose), ~has(LabelRow, row.node, overtaken)
        return free(purpose, row, row.id, *is_waiting, *which)

    is_settled = has(LabelRow, row.node, LabelRow.status.in_(SETTLED))
    colleagues = sa.select(sa.func.count()).where(
        AnnotatorRow.graph_id == graph, AnnotatorRow.kind == "person", AnnotatorRow.name != person
    )
    sources = (
        source("held", row, row.id, leases.is_open(graph, person, tab, now)),
        free("audit", row, sa.func.random(), assignments.is_audit(graph), ~is_settled),
        free("conflict", LabelRow, LabelRow.node, LabelRow.graph_id == graph, LabelRow.status == "conflict"),
        # What the rule of a finish or an acceptance waits for. A smaller team could overturn no answer.
        prepared("audit", LabelRow.revision > after),
        prepared("conflict", LabelRow.revision > after, colleagues.scalar_subquery() >= TO_OVERTURN),
        prepared("label", LabelRow.status.in_(ANSWERED)),
        prepared("overlap", LabelRow.revision > after),
        prepared("review", LabelRow.revision > after),
    )
    return sa.union_all(*(sa.select(one.subquery()) for one in sources))


_SOURCES = inlined(_statement())


def read(
    work: UnitOfWork, queue: QueueRow, annotator: str, tab: str, k: int, now: float
) -> dict[str, list[Item]]:
    """The items that are `held`, and those that are free for each purpose, in their order."""
    given = {"graph": queue.graph_id, "now": now, "person": annotator, "window": tab}
    rows = work.session.connection().execute(_SOURCES, given | {"most": 2 * k, "after": queue.prepared_after})
    sources = defaultdict(list)
    for name, _, *fields in sorted(rows.all(), key=lambda row: 0 if row[0] == "audit" else row[1]):
        sources[name].append(Item(*fields))
    return sources


def choose(queue: QueueRow, sources: dict[str, list[Item]], count: int, until: float) -> list[Item]:
    """Open audits and conflicts, and then prepared picks of each purpose in their shares."""
    settings = queue.settings

    def offered(purpose: Purpose) -> Iterator[Item]:
        reason = "review" if purpose == "review" else settings.reason
        for one in sources[purpose]:
            suggestion = (one.label, one.confidence) if random.random() >= BLIND_SHARE else (None, None)
            yield Item(one.node, purpose, one.reason or reason, *suggestion, until)

    shares: dict[Purpose, float] = {"overlap": settings.overlap, "review": settings.review}
    if settings.finishing and not settings.overlap:
        shares["overlap"] = FINISH_OVERLAP * (1 - settings.review)
    shares["label"] = 1 - sum(shares.values())
    urgent, streams = (
        chain(offered("audit"), offered("conflict")),
        {purpose: offered(purpose) for purpose in shares},
    )
    chosen: dict[str, Item] = {}
    for purpose in random.choices(list(shares), list(shares.values()), k=count):
        candidates = chain(
            urgent, streams[purpose], streams["label"], *(streams.values() if queue.has_all else ())
        )
        if item := next((one for one in candidates if one.node not in chosen), None):
            chosen[item.node] = item
        elif purpose == "label":  # Or second votes would fill in for it, far beyond their share.
            break
    return list(chosen.values())
