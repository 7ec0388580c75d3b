"""What makes a prediction wrong, when people err, skip and undo.

The rule is fixed before any item is drawn, and is the same for every item, so being wrong is a property of
the item. Asking again only where the first answer disagrees is a part of the rule, and no second try.
"""

from collections.abc import Collection, Iterable
from typing import Literal, NamedTuple

from labelcover.labels.classes import ClassList
from labelcover.labels.history import Event

Judgement = Literal["right", "wrong", "waiting"]
TO_OVERTURN = 2
RULE = (
    "A prediction is wrong if the first blind answer disagrees with it, unless the next two people both "
    "agree with it."
)
"""In the words of a promise."""


class Answer(NamedTuple):
    person: str
    label: str | None
    """None says that the item cannot be labelled, which disagrees with any prediction."""
    blind: bool = True
    """Whether its author had seen no prediction for the item."""
    given: bool = True
    """False for a retraction or a skip: either takes back what its author said before."""


class FailedCheck(NamedTuple):
    node: str
    prediction: str
    label: str | None
    """What people said. None says that the item cannot be labelled."""


def answers(events: Iterable[Event], classes: ClassList) -> list[Answer]:
    """Read people's answers from one item's history, under the names that the classes have now.

    A ruling on other answers is not blind, since its author has seen those.
    """
    found: list[Answer] = []
    for event in events:
        if event.source == "person" and event.action != "merge":
            blind = event.blind and not (event.final and blind_answers(found).keys() - {event.annotator})
            label = event.label and classes.since(event.label, event.at)
            found.append(Answer(event.annotator, label, blind, event.status in ("labelled", "unlabelable")))
    return found


def blind_answers(history: Iterable[Answer]) -> dict[str, str | None]:
    """Give each person's answer that counts, in their order.

    One that is replaced or taken back was never given. Once a person has seen the prediction, nothing that
    they do counts, and what they said before stands.
    """
    standing: dict[str, str | None] = {}
    swayed = set()
    for answer in history:
        if not answer.blind or answer.person in swayed:
            swayed.add(answer.person)
        elif answer.given:
            standing[answer.person] = answer.label
        else:
            standing.pop(answer.person, None)
    return standing


def judge(prediction: str, history: Collection[Answer], team: Collection[str] | None = None) -> Judgement:
    """Judge a prediction by an item's answers, in the order of time.

    `team` has everyone who could be asked, and None stands for any number of people. With fewer than three,
    the first answer decides. An item without a blind answer is `waiting`, however many have skipped it. A
    bound may wait for it or count it as wrong, but never leave it out.
    """
    standing = blind_answers(history)
    if not standing:
        return "waiting"
    first, *further = (label == prediction for label in [*standing.values()][: 1 + TO_OVERTURN])
    if first or sum(further) == TO_OVERTURN:
        return "right"
    asked = standing.keys() | {answer.person for answer in history if not answer.blind}
    can_ask = team is None or len({*team} - asked) >= TO_OVERTURN - len(further)
    return "waiting" if all(further) and can_ask else "wrong"
