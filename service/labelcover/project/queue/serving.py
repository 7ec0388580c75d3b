"""A graph's queue: handing out the picks that were prepared ahead, each to one annotator at a time."""

import time
from collections import namedtuple
from dataclasses import replace
from typing import Any

import sqlalchemy as sa

from labelcover.labels import sets
from labelcover.labels.classes import ClassList
from labelcover.project.annotators import roster
from labelcover.project.annotators.tables import AnnotatorRow
from labelcover.project.assignments import assignments, leases
from labelcover.project.assignments.tables import AssignmentRow
from labelcover.project.items import graphs, locks
from labelcover.project.items.tables import GraphRow
from labelcover.project.queue import callers, offers, preparing
from labelcover.project.queue.offers import Item
from labelcover.project.queue.settings import QueueSettings
from labelcover.project.queue.tables import QueueRow
from labelcover.project.votes import rules, stored
from labelcover.project.votes.rules import Version
from labelcover.project.votes.tables import RevisionRow
from labelcover.runtime.errors import Conflict, Unauthorized
from labelcover.runtime.storage.statements import inlined, parameters
from labelcover.runtime.storage.store import UnitOfWork

RENEWED_AFTER = 0.1
"""Asking again renews leases once this share of their time has gone. A vote always renews them."""

_NOTHING_LEFT = (
    "Nothing more is left for you: every other node is labelled, held by someone, or has your vote."
)

[_person] = parameters("person")
_QUEUE = QueueRow.__table__.c
_Queue = namedtuple("_Queue", _QUEUE.keys())  # type: ignore[misc]
"""It reads like a `QueueRow`, and is far quicker to make."""
_WITH_QUEUE = inlined(
    rules.WITH_RULES.add_columns(*_QUEUE, sa.func.coalesce(RevisionRow.latest, 0), AnnotatorRow.kind)
    .outerjoin(QueueRow, QueueRow.graph_id == GraphRow.id)
    .outerjoin(RevisionRow, RevisionRow.graph_id == GraphRow.id)
    .outerjoin(AnnotatorRow, (AnnotatorRow.graph_id == GraphRow.id) & (AnnotatorRow.name == _person))
)


def describe(work: UnitOfWork, graph_id: str) -> dict[str, Any]:
    queue, row = preparing.queue_of(work, graph_id), AssignmentRow
    held = sa.select(row).where(assignments.is_held(graph_id), row.recommendation_id.is_(None))
    return vars(queue.settings) | {
        "leases": work.session.scalars(held.order_by(row.holder, row.id)).all(),
        "warnings": queue.warnings,
    }


def update(work: UnitOfWork, graph_id: str, **fields: Any) -> None:
    """The fields that are not given stay, but a new `strategy` starts afresh. Leases stay too."""
    locks.lock_assignments(work, graph_id)
    row = preparing.queue_of(work, graph_id)
    afresh: dict[str, Any] = {"acceptance": None} if "strategy" in fields else {}
    if fields.get("strategy", row.settings.strategy) != row.settings.strategy:
        afresh["wanted"] = None
    row.settings = replace(row.settings, **afresh | fields).checked()
    preparing.remainder(work, graph_id, row.settings)  # Refuse now what could not be prepared later.
    work.session.add(row)
    refresh_later(work, graph_id)


def expect_decision(work: UnitOfWork, graph_id: str) -> None:
    """A new acceptance may come to accept what the queue has prepared as left over."""
    if queue := work.session.get(QueueRow, graph_id):
        queue.may_end |= bool(queue.settings.acceptance)


def refuse_to_lose(work: UnitOfWork, graph_id: str, acceptance_id: str) -> None:
    if preparing.queue_of(work, graph_id).settings.acceptance == acceptance_id:
        raise Conflict("queue_serves_acceptance")


def refresh_later(work: UnitOfWork, graph_id: str, has_queue: bool | None = None) -> None:
    """Have the picks follow a change, if the graph has a queue."""
    if work.session.get(QueueRow, graph_id) if has_queue is None else has_queue:
        name, task = preparing.task(graph_id)
        work.afterwards[name] = task


def next_items(
    work: UnitOfWork,
    graph_id: str,
    annotator: str,
    k: int,
    tab: str = "",
    waits: int = 0,
    invited: bool = False,
) -> tuple[list[dict[str, Any]], str | None]:
    """Also says why there are fewer than `k`. `waits` counts the times that this request has waited."""
    locks.lock_assignments(work, graph_id)
    graph, rule, (*cells, revision, kind) = rules.read(work, graph_id, _WITH_QUEUE, {"person": annotator})
    queue: Any = _Queue(*cells) if any(cells) else None
    if invited and not kind:  # The name was erased while this request waited.
        raise Unauthorized("invitation_revoked")
    if kind == "model":
        items = _for_model(work, graph, annotator, k, queue)
        return _shown(work, graph, rule.classes, items), _NOTHING_LEFT if len(items) < k else None
    callers.note(graph_id, annotator, k)
    if queue is None or queue.prepared_from != preparing.basis(queue.settings, rule.classes):
        work.share(*preparing.task(graph_id))
    now, seconds = time.time(), queue.settings.lease
    sources = offers.read(work, queue, annotator, tab, k, now)
    held = sources["held"]
    new = offers.choose(queue, sources, max(0, k - len(held)), now + seconds)
    if not (held or new) and leases.give_back_idle(work, graph_id, annotator, now):
        new = offers.choose(queue, offers.read(work, queue, annotator, tab, k, now), k, now + seconds)
    is_fresh = (queue.prepared_version, queue.prepared_after) == (graph.version, revision)
    count, is_current = len(held) + len(new), is_fresh or waits > 1  # A second wait began after this request.
    callers.note(graph_id, annotator, max(0, k - count))
    if queue.settings.finishing:  # Its next items depend on the answers to these, so fewer than k will do.
        must_wait = (not count and not queue.has_all) or (count < k and not (is_current or held))
    else:  # With all nodes prepared, later changes add only a few.
        must_wait = count < k and not (queue.has_all and (is_current or bool(new)))
    if must_wait or (queue.may_end and not is_current and callers.of(graph_id).people <= callers.CROWD):
        work.share(*preparing.task(graph_id, is_wanted=not count))
    refresh_later(work, graph_id, not is_fresh)

    roster.enrol(work, graph_id, {} if kind else {annotator: "person"})
    if any(item.until < now + (1 - RENEWED_AFTER) * seconds for item in held):
        renewed = leases.renew(work, graph_id, annotator, tab, now)
        held = [item._replace(until=renewed[item.node]) for item in held if item.node in renewed]
    assignments.add(
        work, graph_id, "lease", map(Item._asdict, new), holder=annotator, tab=tab, seconds=seconds
    )
    items = [*held, *new][:k]
    return _shown(work, graph, rule.classes, items), _note(queue, len(items)) if len(items) < k else None


def _note(queue: QueueRow, count: int) -> str:
    if not queue.settings.finishing:
        return _NOTHING_LEFT
    if count:
        return "The finish chooses any further items once these are answered."
    return " ".join(["The finish has nothing for you to label.", *queue.warnings])


def _for_model(work: UnitOfWork, graph: Version, name: str, k: int, queue: QueueRow | None) -> list[Item]:
    """The first nodes that lack its guess, but for audits. It keeps none of them from people."""
    loaded, settings = graphs.load(work, graph.blob), queue.settings if queue else QueueSettings()
    done = loaded.find([*stored.guessed_by(work, graph.id, name), *assignments.audited(work, graph.id)])
    is_open = loaded.subjects
    is_open[done[done >= 0]] = False
    nodes = loaded.names(loaded.upload_order[is_open[loaded.upload_order]][:k])
    assignments.add(work, graph.id, "lease", ({"node": node} for node in nodes), purpose="label", holder=name)
    return [Item(node, "label", "guess", until=time.time() + settings.lease) for node in nodes]


def _shown(work: UnitOfWork, graph: Version, classes: ClassList, items: list[Item]) -> list[dict[str, Any]]:
    def suggestion(item: Item) -> dict[str, Any] | None:
        label = item.label and classes.current(item.label)
        if label is None or not classes.allows(label):
            return None
        return sets.shown(label, classes.multi_label) | {"confidence": item.confidence}

    loaded = graphs.load(work, graph.blob)
    rows = loaded.rows(loaded.find([item.node for item in items]), graph.recipe.hidden)
    return [
        item._asdict() | {"data": data, "suggestion": suggestion(item)}
        for item, data in zip(items, rows, strict=True)
    ]
