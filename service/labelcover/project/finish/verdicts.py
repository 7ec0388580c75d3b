"""Where an acceptance stands. It is worked out from the votes on each reading, so it is never out of date."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from labelcover.graph.core import Graph
from labelcover.labels.node_labels import NodeLabels
from labelcover.learning.answers import Answers
from labelcover.messages import Message
from labelcover.project.finish import acceptances, audit, risk
from labelcover.project.finish.risk import Target
from labelcover.project.finish.tables import AcceptanceRow
from labelcover.project.items import graphs
from labelcover.project.items.tables import GraphRow
from labelcover.project.runs.tables import RunRow
from labelcover.project.votes import history, rules
from labelcover.project.votes.known import node_labels
from labelcover.runtime.errors import Conflict
from labelcover.runtime.storage import arrays
from labelcover.runtime.storage.store import UnitOfWork

MOST_REOPENINGS = 100


@dataclass(frozen=True)
class Verdict:
    shown: dict[str, Any]
    """What the API gives."""
    graph: Graph
    known: NodeLabels
    answers: Answers
    """The frozen predictions, under the names that the classes have now."""
    accepted: np.ndarray | None
    """A mask. None while the audit is open."""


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
        "reopened": [],
        "warnings": [],
    }


def verdict(work: UnitOfWork, row: AcceptanceRow) -> Verdict:
    run = work.get(RunRow, row.run_id)
    owner = work.get(GraphRow, row.graph_id)
    classes = rules.class_list(work, row.graph_id)
    graph = graphs.load(work, run.graph_blob)
    frozen = arrays.read_arrays(work.blobs.path(f"{row.blob}/{acceptances.FILE}"))
    ranking, ranks, names = frozen["ranking"], frozen["audit"], frozen["labels"].to_pylist()
    ids = graph.names(ranking[ranks])
    # Before the history, which then has every vote behind these.
    known = node_labels(work, row.graph_id, graph)
    predicted = {id: names[code] for id, code in zip(ids, frozen["codes"][ranking[ranks]], strict=True)}
    found = audit.replay(
        predicted, history.of_nodes(work, row.graph_id, ids, row.after_event), classes, row.created_at
    )
    answered, settled = known.having(lambda one: one.is_answered), known.having(lambda one: one.is_settled)
    waiting = ranking[ranks][~answered[ranking[ranks]]]
    shown: dict[str, Any] = planned(row) | {
        "audit_open": len(waiting),
        "reopened": found.reopened[-MOST_REOPENINGS:],
    }
    answers = Answers(
        [classes.since(name, row.created_at) for name in names], frozen["codes"], frozen["confidence"]
    )
    if owner.version != run.graph_version:
        shown["warnings"].append(
            Message("acceptance_of_old_version", version=run.graph_version, latest=owner.version)
        )
    if len(waiting):
        if skipped := int(known.having(lambda one: one.status == "skipped")[waiting].sum()):
            shown["warnings"].append(Message("audit_nodes_skipped", nodes=skipped))
        return Verdict(shown, graph, known, answers, None)

    total = known.total

    def decided(wrong: set[str]) -> tuple[np.ndarray, int]:
        decision = risk.decide(row.plan, row.target, total, ranks, np.array([id in wrong for id in ids]))
        return np.delete(ranking[: decision.share], ranks[ranks < decision.share]), decision.most_errors

    share, most_errors = decided(found.wrong)
    nodes = share[~answered[share]]  # Labels that have come since take the place of their predictions.
    bound = min(most_errors, len(nodes)) / max(len(nodes) if row.target.scope == "accepted" else total, 1)
    accepted = np.zeros(graph.n, bool)
    accepted[nodes] = True
    remaining = int((known.in_data_set & ~settled & ~accepted).sum())
    shown |= {"state": "decided", "accepted": len(nodes), "remaining": remaining}
    shown |= {"errors": len(found.wrong), "error_bound": bound, "decided_at": found.decided_at}
    shown["threshold"] = float(answers.confidence[nodes[-1]]) if len(nodes) else None
    if bound > row.target.max_error:
        shown["warnings"].append(Message("promise_weakened", nodes=len(share) - len(nodes)))
    shown["promise"] = _promise(row.target, shown, total, owner.tries)
    if found.reopened:
        first = len(decided(found.wrong_then)[0])
        shown["promise"] += f" It had first accepted {first:,}, and was reopened by later changes."
    return Verdict(shown, graph, known, answers, accepted)


def _percent(share: float) -> str:
    return f"{math.ceil(round(share * 10_000, 6)) / 100:g}%"


def _promise(target: Target, shown: dict[str, Any], total: int, tries: int) -> str:
    sure, rate = f"{100 * target.confidence:g}%", _percent(max(target.max_error, shown["error_bound"]))
    if not shown["accepted"]:
        return (
            f"Nothing is accepted: the audit found {shown['errors']:,} errors in {shown['audit_size']:,} "
            f"labels, too many to show {rate} with {sure} confidence. It would help to label more and train "
            "again, to review the labels, to audit more, or to allow more errors."
        )
    claim = (
        f"at most {rate} of them are wrong"
        if target.scope == "accepted"
        else f"at most {rate} of the whole data set's {total:,} labels are wrong once people have labelled "
        f"the other {shown['remaining']:,}, counting people's own labels as right"
    )
    others = (
        f"; this is one of {tries:,} tries on this graph, and the chance that any of them is broken is up to "
        f"{_percent(min(1, tries * (1 - target.confidence)))}"
    )
    return (
        f"{shown['accepted']:,} predictions are accepted, and with {sure} confidence {claim}, measured "
        f"against the people who labelled the audit of {shown['audit_size']:,}{others * (tries > 1)}."
    )


def remainder(found: Verdict) -> np.ndarray:
    """The nodes that are neither accepted nor answered, the least sure first."""
    assert found.accepted is not None
    nodes = np.flatnonzero(
        found.known.subjects & ~found.accepted & ~found.known.having(lambda one: one.is_answered)
    )
    return nodes[np.argsort(found.answers.confidence[nodes], kind="stable")]


def require_decided(found: Verdict) -> Verdict:
    if found.accepted is None:
        raise Conflict("acceptance_not_decided", open=found.shown["audit_open"])
    return found
