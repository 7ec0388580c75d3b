"""A finish as users read it: its state, its promise in words, and what stands in its way."""

import math
from collections import Counter
from typing import Any, TypedDict

import numpy as np

from labelcover.labels import sets
from labelcover.labels.judging import RULE
from labelcover.messages import Message, quoted
from labelcover.selection.finish.planning import Forecast
from labelcover.selection.finish.status import Status

NEARLY_ALL = 0.8
"""A target is said to need everything if it needs this share of the labels even where all goes well."""


class ClassReport(TypedDict):
    name: str
    labelled: int
    predicted: int
    checked: int
    missed: int
    missed_estimate: int
    min_recall: float | None


def percent(share: float) -> str:
    """It rounds up, as a bound must."""
    return f"{math.ceil(round(share * 10_000, 6)) / 100:g}%"


def report(status: Status, forecast: Forecast) -> dict[str, Any]:
    goal, is_done, total = status.goal, status.state == "done", status.known.total
    open_count = int(status.is_open.sum()) + len(status.ties)
    labelled = int(status.known.having(lambda one: one.is_answered).sum()) - is_done * len(status.ties)
    bound = status.most_errors / max(open_count if goal.scope == "accepted" else total, 1)
    return vars(goal) | {
        "state": status.state,
        "total": total,
        "labelled": labelled,
        "forecast": (Forecast(0, 0, 0) if is_done else forecast)._asdict(),
        "checked": len(status.draws),
        "tries": status.ledger.tries,
        "accepted": open_count * is_done,
        "error_bound": bound if is_done else None,
        "promise": _promise(status, open_count, bound) if is_done else None,
        "classes": _classes(status),
        "warnings": _warnings(status, labelled + forecast.low >= NEARLY_ALL * total),
    }


def _promise(status: Status, accepted: int, bound: float) -> str:
    goal = status.goal
    if not accepted:
        return "People have answered every node, so no prediction is accepted."
    whole = "them" if goal.scope == "accepted" else f"the whole data set's {status.known.total:,} labels"
    recalls = "".join(
        f", and at least {100 * share:g}% of the nodes of {quoted([name])} are labelled as that class"
        for name, share in goal.min_recall.items()
    )
    return (
        f"{accepted:,} predictions are accepted. With {100 * goal.confidence:g}% confidence, at most "
        f"{percent(bound)} of {whole} are wrong{recalls}, counting people's own labels as right. {RULE}"
    )


def _classes(status: Status) -> list[ClassReport]:
    checked = Counter(name for _, finding, _ in status.draws for name in sets.split(finding.label))
    found = [
        ClassReport(
            name=name,
            labelled=status.labelled[name],
            predicted=status.accepted[name],
            checked=checked[name],
            missed=len(status.misses.get(name, ())),
            missed_estimate=round(sum(status.misses.get(name, ()))),
            min_recall=status.goal.min_recall.get(name),
        )
        for name in {*+status.labelled, *+status.accepted, *status.goal.min_recall}
    ]
    return sorted(found, key=lambda one: (-one["missed_estimate"], one["name"]))


def _warnings(status: Status, needs_everything: bool) -> list[Message]:
    if status.state == "done":
        allowed = status.goal.allowed(int(status.is_open.sum()), status.known.total)
        weakened = [Message("finish_weakened")] * (status.most_errors > allowed)
        return [Message("finish_accepts_ties", nodes=len(status.ties))] * bool(status.ties) + weakened
    warnings, limit, skipped = [], int(status.claims[0].limit), int(status.is_skipped.sum())
    if status.is_refuted or status.ledger.refuted:
        warnings.append(Message("finish_refuted"))
    is_left = status.is_open & ~status.is_skipped & np.isin(status.ledger.parts, [*status.behind])
    if status.is_held_by_skips or (status.is_skipped[status.wanted].any() and not is_left.any()):
        warnings.append(Message("finish_held_by_skips", nodes=skipped))
    elif skipped > min(claim.limit for claim in status.claims) / 4:
        warnings.append(Message("finish_slowed_by_skips", nodes=skipped))
    elif needs_everything:
        warnings.append(Message("finish_needs_everything", errors=limit))
    failing = {claim.name for claims in status.behind.values() for claim in claims}
    if lost := sorted(failing.intersection(status.lost)):
        warnings.append(Message("finish_misses_classes", classes=lost))
    if unseen := len(status.awaiting_others()[0]):
        warnings.append(Message("finish_answers_not_blind", nodes=unseen))
    if status.conflicts and not np.any(~status.is_skipped[status.wanted]) and not status.behind:
        warnings.append(Message("finish_held_by_conflicts", nodes=status.conflicts))
    return warnings
