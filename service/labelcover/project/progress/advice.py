"""Whether to go on labelling."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, TypedDict, get_args

from labelcover.messages import quoted

Action = Literal["go_on", "find_classes", "review", "audit", "finish"]
ACTIONS: tuple[Action, ...] = get_args(Action)
STABLE = 0.03
"""The share of predictions that may change between runs, for them to count as stable."""
UNSEEN = 0.03
PASSING = 0.75
"""The part of the allowed errors that a run may expect, for an audit to accept nearly all."""
MORE_LABELS = 1.1
"""Stability says something only between runs of which one has this many times the labels."""


class Advice(TypedDict):
    action: Action
    reason: str


@dataclass(frozen=True)
class Standing:
    labelled: int
    left: int
    """Nodes that no person has answered."""
    classes: int
    conflicts: int
    missing: list[str]
    """Listed classes without a label."""
    unseen: float | None
    learnt_from: int | None
    """The labels of the latest run on this version of the graph."""
    trainable: int
    changed: float | None
    """The share of its predictions that differ from those of a run with fewer labels."""
    expected_errors: float
    """The sum of the latest run's doubts over the nodes that are left."""
    allowed_errors: float
    audit_open: int = 0
    """Of the latest acceptance."""
    has_failed: bool = False
    """Whether that is of the latest run, and accepts nothing."""
    missed: Sequence[str] = ()
    """The classes for which it does so."""
    accepted: int = 0
    """By the acceptance in force, unless so many rows have come since that another would be cheaper."""
    remaining: int = 0


def say(action: Action, reason: str) -> Advice:
    return Advice(action=action, reason=reason)


def _nodes(count: int) -> str:
    return f"{count:,} node{'s' * (count != 1)}"


def advise(now: Standing, finish: Mapping[str, Any] | None = None) -> Advice:
    """`finish` is as the API gives it. It is the advice wherever there is more to label and no acceptance."""
    if not finish:
        action, reason = (found := _by_hand(now))["action"], found["reason"]
        if action in ("go_on", "audit") and not now.audit_open:
            return say(
                action,
                f"Set a finish, and the service trains, checks and stops by itself. Without one: {reason}",
            )
        return found
    if finish["state"] == "done":
        return say("finish", f"{finish['promise']} Download the data set.")
    low, likely, high = finish["forecast"].values()
    if likely <= now.conflicts:
        return _by_hand(replace(now, audit_open=0))
    more = f"Label what the queue serves. About {likely:,} more labels are needed, from {low:,} to {high:,}."
    return say("go_on", " ".join([more, *finish["warnings"]]))


def _by_hand(now: Standing) -> Advice:
    if now.audit_open:
        return say("audit", f"The acceptance's audit waits for {_nodes(now.audit_open)} to be labelled.")
    if now.conflicts:
        return say(
            "review",
            f"Annotators disagree on {_nodes(now.conflicts)}. Another vote, or a final one, settles each.",
        )
    if not now.left:
        return say("finish", "People have answered every node. Download the data set.")
    if now.accepted:
        rest = f"Label the other {_nodes(now.remaining)}, and download" if now.remaining else "Download"
        return say("finish", f"{now.accepted:,} predictions are accepted. {rest} the data set.")
    if now.missed:
        return say(
            "find_classes",
            f"The audit shows that most of {quoted(now.missed)} is missed. Have the queue find each, and "
            "train again.",
        )
    if now.has_failed:
        return say("go_on", "Nothing of the latest run is accepted. Train again, to learn from its audit.")
    if now.missing and now.labelled >= 3 * (now.classes + len(now.missing)):
        return say(
            "find_classes",
            f"No label is {quoted(now.missing)} yet. Look for each by having the queue find it.",
        )
    if (now.unseen or 0) > UNSEEN:
        return say(
            "find_classes", f"About {now.unseen:.0%} of the nodes may be of classes that no label has yet."
        )
    if now.learnt_from is None or now.trainable >= MORE_LABELS * max(now.learnt_from, 1):
        return say(
            "go_on", "No run has learnt from the latest labels. Train one, to see how much they change."
        )
    if now.changed is None:
        return say(
            "go_on", "Label a tenth more or so and train again, to see whether the predictions still change."
        )
    if now.changed > STABLE:
        return say(
            "go_on", f"The last labels changed {now.changed:.0%} of the predictions, so more may still help."
        )
    if now.expected_errors > PASSING * now.allowed_errors:
        return say(
            "go_on",
            f"The run expects {now.expected_errors:,.0f} errors, and the data set may have "
            f"{now.allowed_errors:,.0f}. People would have to label the doubtful nodes after an audit too. "
            "Label them now and train again, so that the model learns from them.",
        )
    return say(
        "audit",
        f"The last labels changed {now.changed:.1%} of the predictions, and accuracy can have moved by no "
        "more. Stable is not the same as right, so start an acceptance, whose audit will tell.",
    )
