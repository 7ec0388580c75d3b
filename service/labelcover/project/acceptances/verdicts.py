"""Where an acceptance stands. It is worked out from the votes on each reading, so it is never out of date."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from labelcover.graph.core import Graph
from labelcover.labels import sets
from labelcover.labels.node_labels import NodeLabels
from labelcover.learning.answers import Answers
from labelcover.messages import Message
from labelcover.project.acceptances import classes, promise, risk
from labelcover.project.acceptances.audit import Audit
from labelcover.project.acceptances.tables import AcceptanceRow
from labelcover.project.annotators import roster
from labelcover.project.items import graphs
from labelcover.project.items.tables import GraphRow
from labelcover.project.runs import predictions
from labelcover.project.votes.known import node_labels
from labelcover.runtime.errors import Conflict
from labelcover.runtime.storage.store import UnitOfWork

MOST_REOPENINGS = 100


@dataclass(frozen=True)
class Verdict:
    shown: dict[str, Any]
    """What the API gives."""
    graph: Graph
    """Its present version."""
    known: NodeLabels
    answers: Answers
    """The frozen predictions, under the names that the classes have now."""
    places: np.ndarray
    """Each node's place among them, or -1."""
    accepted: np.ndarray | None
    """A mask. None while the audit is open."""
    contradicted: np.ndarray = field(default_factory=lambda: np.empty(0, np.int64))
    """The places of the predictions that passed, and that people have since settled otherwise."""


def planned(row: AcceptanceRow) -> dict[str, Any]:
    """What is known before anyone labels."""
    plan = row.plan
    undecided = ("accepted", "threshold", "remaining", "error_bound", "errors", "promise", "decided_at")
    return {
        **{
            name: getattr(row, name)
            for name in ("id", "run_id", "graph_id", "recommendation_id", "seed", "created_at")
        },
        **vars(row.target),
        **dict.fromkeys(undecided),
        "state": "auditing",
        "audit_size": plan.size,
        "audit_open": plan.size,
        "smallest_audit": plan.smallest,
        "unlabelled": plan.population,
        "forecast": plan.forecast[1],
        "forecast_range": plan.forecast[::2],
        "contradicted": 0,
        "withdrawn": False,
        "classes": [],
        "missed_classes": [],
        "reopened": [],
        "warnings": [],
    }


def verdict(work: UnitOfWork, row: AcceptanceRow) -> Verdict:
    owner, audit = work.get(GraphRow, row.graph_id), Audit(work, row)
    graph = graphs.load(work, owner.blob)
    known, places = node_labels(work, row.graph_id, graph), predictions.places(work, audit.run, graph)
    shown: dict[str, Any] = planned(row) | {
        "audit_open": len(audit.open),
        "reopened": audit.reopened()[-MOST_REOPENINGS:],
    }
    shown["warnings"] = _warnings(audit, owner)
    if audit.open:
        return Verdict(shown, graph, known, audit.answers, places, None)

    is_wrong = np.r_[audit.errors(), audit.erased.errors].astype(bool)
    decision = risk.decide(row.plan, row.target, np.r_[audit.ranks, audit.erased.ranks], is_wrong)
    in_share = np.zeros(audit.graph.n + 1, bool)  # The last stands for -1.
    in_share[audit.ranking[: decision.share]] = True
    in_share[audit.ranking[audit.ranks]] = in_share[-1] = False
    share, (erased, erased_errors) = in_share[places], audit.erased.counts.tolist()
    contradicted = _contradicted(audit, known, places, share)
    refuting, total = len(contradicted) + erased_errors, row.plan.total - erased
    shown |= {"state": "decided", "decided_at": audit.decided_at(), "errors": int(is_wrong.sum())}
    shown |= {"contradicted": refuting, "withdrawn": refuting > decision.most_errors, "total": total}
    shown |= _by_class(audit, decision.share)

    accepted = share & ~known.having(lambda one: one.is_answered)  # A person's answer takes its place.
    accepted &= not (shown["withdrawn"] or shown["missed_classes"])
    count = int(accepted.sum())
    errors = min(decision.most_errors - _confirmed(audit, contradicted), count) if count else 0
    shown |= {
        "accepted": count,
        "remaining": int((known.in_data_set & ~known.having(lambda one: one.is_settled) & ~accepted).sum()),
        "error_bound": errors / max(count if row.target.scope == "accepted" else total, 1),
        "threshold": float(audit.answers.confidence[places[accepted]].min()) if count else None,
    }
    if shown["withdrawn"]:
        shown["warnings"].append(Message("promise_withdrawn", nodes=refuting))
    if shown["error_bound"] > row.target.max_error:
        shown["warnings"].append(Message("promise_weakened", nodes=int(in_share.sum()) - count + erased))
    shown["promise"] = promise.sentence(row, owner, shown, decision.most_errors)
    return Verdict(shown, graph, known, audit.answers, places, accepted, contradicted)


def _warnings(audit: Audit, owner: GraphRow) -> list[Message]:
    warnings, (unseen, disputed) = [], audit.waiting()
    if owner.version != audit.run.graph_version:
        warnings.append(
            Message("acceptance_of_old_version", version=audit.run.graph_version, latest=owner.version)
        )
    if skipped := sum(one.status == "skipped" for one in audit.said.values()):
        warnings.append(Message("audit_nodes_skipped", nodes=skipped))
    if unseen:
        warnings.append(Message("audit_nodes_not_blind", nodes=len(unseen)))
    team = _team(audit) if disputed else []
    if waiting := sum(
        audit.judge(audit.predicted[id], audit.events[id], team) == "waiting" for id in disputed
    ):
        warnings.append(Message("audit_nodes_disputed", nodes=waiting))
    return warnings


def _team(audit: Audit) -> list[str]:
    return [name for name, kind in roster.kinds(audit.work, audit.row.graph_id).items() if kind == "person"]


def _contradicted(audit: Audit, known: NodeLabels, places: np.ndarray, share: np.ndarray) -> np.ndarray:
    """The predictions of the share that people have since settled otherwise, as places in the run."""
    nodes = np.flatnonzero(share & known.having(lambda one: one.is_settled))
    said = np.array([one and one.label for one in known.kinds], object)[known.which[nodes]]
    predicted = np.array(audit.answers.labels, object)[audit.answers.codes[places[nodes]]]
    return places[nodes[said != predicted]]


def _confirmed(audit: Audit, nodes: np.ndarray) -> int:
    """Count those that are wrong by the audit's own rule. Only they are sure to be among what it bounds."""
    if not len(nodes):
        return 0
    predicted, team = audit.predictions(nodes), _team(audit)
    events = audit.histories([*predicted])
    return sum(audit.judge(label, events[id], team) == "wrong" for id, label in predicted.items())


def _by_class(audit: Audit, share: int) -> dict[str, Any]:
    pairs, ranks = audit.pairs(), np.r_[audit.ranks, audit.erased.ranks]
    within = [pair for pair, rank in zip(pairs, ranks, strict=True) if rank < share]
    sizes = np.bincount(audit.answers.codes[audit.graph.subjects]).tolist()
    predicted = sets.by_class(zip(audit.answers.labels, sizes, strict=False))
    missed = classes.mostly_missed(classes.errors(within), share / max(len(within), 1), predicted)
    return {"classes": classes.errors(pairs), "missed_classes": missed}


def newest_first(work: UnitOfWork, graph_id: str) -> Iterator[AcceptanceRow]:
    rows = work.select(AcceptanceRow).filter_by(graph_id=graph_id).order_by(AcceptanceRow.id.desc())
    return iter(work.session.scalars(rows).all())


def in_force(work: UnitOfWork, graph_id: str) -> Verdict | None:
    """The latest acceptance that accepts any prediction."""
    found = (verdict(work, row) for row in newest_first(work, graph_id))
    return next((one for one in found if one.shown["accepted"]), None)


def remainder(found: Verdict) -> np.ndarray:
    """The nodes that are neither accepted nor answered: those without a prediction, then the least sure."""
    assert found.accepted is not None
    nodes = np.flatnonzero(
        found.known.subjects & ~found.accepted & ~found.known.having(lambda one: one.is_answered)
    )
    places = found.places[nodes]
    return nodes[np.argsort(found.answers.confidence[places] * (places >= 0), kind="stable")]


def require_decided(found: Verdict) -> Verdict:
    if found.accepted is None:
        raise Conflict("acceptance_not_decided", open=found.shown["audit_open"])
    return found
