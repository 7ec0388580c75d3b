"""What an acceptance's audit has found, from the history of its votes.

A node is an error if any person has ever answered other than its prediction. So a dispute counts as an
error, and a second look at only the labels that the model contradicts cannot improve the result.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import TypedDict

from labelcover.labels.classes import ClassList
from labelcover.labels.history import Event
from labelcover.messages import quoted


class Reopening(TypedDict):
    at: float
    reason: str


@dataclass
class Findings:
    wrong: set[str] = field(default_factory=set)
    decided_at: float | None = None
    """When the last node got its first answer."""
    wrong_then: set[str] = field(default_factory=set)
    reopened: list[Reopening] = field(default_factory=list)


def replay(
    predicted: Mapping[str, str], events: Iterable[Event], classes: ClassList, since: float
) -> Findings:
    """`predicted` is each audit node's label, under the names of the time `since`."""
    found, waiting = Findings(), set(predicted)
    for event in events:
        if event.source == "model" or event.action == "merge":
            continue
        answers = event.status in ("labelled", "unlabelable")
        is_news = (
            answers
            and event.node not in found.wrong
            and event.label != classes.since(predicted[event.node], since, event.at)
        )
        if is_news:
            found.wrong.add(event.node)
        if found.decided_at and (is_news or (event.action != "vote" and event.label != event.previous)):
            reason = (
                f"The audit node {quoted([event.node])} got a {event.action} from "
                f"{quoted([event.annotator])}."
            )
            found.reopened.append({"at": event.at, "reason": reason})
        waiting -= {event.node} if answers else set()
        if not waiting and not found.decided_at:
            found.decided_at, found.wrong_then = event.at, set(found.wrong)
    found.reopened += [
        {"at": merge["at"], "reason": f"{quoted(merge['names'])} became {quoted([merge['to']])}."}
        for merge in classes.merges
        if found.decided_at and merge["at"] > found.decided_at
    ]
    found.reopened.sort(key=lambda one: one["at"])
    return found
