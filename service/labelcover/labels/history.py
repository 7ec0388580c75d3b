"""What happened to a graph's votes."""

from collections.abc import Iterator
from typing import Literal, NamedTuple, get_args

from labelcover.labels.votes import VOTE_STATUSES, Source, Vote, VoteStatus

Action = Literal["vote", "correction", "retraction", "merge"]
ACTIONS: tuple[Action, ...] = get_args(Action)


class Event(NamedTuple):
    at: float
    node: str
    annotator: str
    """Whose vote it is, whoever retracted it or merged its class."""
    action: Action
    status: VoteStatus | None
    label: str | None
    previous: str | None
    """The label that the vote had before."""
    final: bool
    source: Source
    blind: bool = True
    """False where the vote itself tells that its author may have seen a prediction."""
    id: int = 0


def events(before: list[Vote], after: list[Vote], at: float, change: Action) -> Iterator[Event]:
    """What leads from some nodes' votes to their new ones. `change` is the action of a vote that changed."""
    old, new = ({v.key: v for v in votes if v.status in VOTE_STATUSES} for votes in (before, after))
    for key, vote in old.items():
        if key not in new:
            yield Event(
                at, vote.node, vote.annotator, "retraction", None, None, vote.label, False, vote.source
            )
    for key, vote in new.items():
        was = old.get(key)
        # A ruling that is given again is news, since the last one counts.
        if not was or not vote.says_as(was) or (vote.is_ruling and vote.updated_at != was.updated_at):
            action, previous = (change, was.label) if was else ("vote", None)
            said = vote.status, vote.label, previous, bool(vote.final), vote.source, vote.blind
            yield Event(at, vote.node, vote.annotator, action, *said)
