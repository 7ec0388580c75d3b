"""What the votes on a node add up to."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from typing import Literal, NamedTuple, get_args

from labelcover.labels import sets
from labelcover.labels.votes import VOTE_STATUSES, Vote

LabelStatus = Literal["labelled", "conflict", "skipped", "unlabelable", "guessed"]
LABEL_STATUSES: tuple[LabelStatus, ...] = get_args(LabelStatus)
SETTLED: tuple[LabelStatus, ...] = ("labelled", "unlabelable")
ANSWERED: tuple[LabelStatus, ...] = (*SETTLED, "conflict")


class Consensus(NamedTuple):
    status: LabelStatus
    label: str | None
    """Only people's votes make one."""
    holdout: bool
    """Kept out of training, to measure accuracy."""
    final: bool = False
    """Whether a lead's ruling decided it."""
    guess: str | None = None
    """What most models say, while no person has answered."""

    @property
    def best(self) -> str | None:
        return self.guess if self.label is None else self.label

    @property
    def is_answered(self) -> bool:
        """Whether any person has done more than skip it."""
        return self.status in ANSWERED

    @property
    def is_settled(self) -> bool:
        """Whether people have decided it."""
        return self.status in SETTLED


Choose = Callable[[list[Vote]], str | None]
"""The label that two or more labelled votes on one node give, or None for a conflict."""


def counted(votes: Iterable[Vote]) -> dict[str, list[Vote]]:
    """Each node's votes that count, from votes in the order of time: one for each annotator, and rulings."""
    by_node = defaultdict(list)
    for vote in votes:
        if vote.status in VOTE_STATUSES:
            by_node[vote.node].append(vote)
    return {node: cast if len(cast) == 1 else _latest(cast) for node, cast in by_node.items()}


def _latest(votes: list[Vote]) -> list[Vote]:
    """Label Studio can show one person a node twice. Their last label counts, even before a skip."""
    skips_first = sorted(votes, key=lambda vote: vote.status != "skipped")
    latest = {(vote.annotator, vote.is_ruling): vote for vote in skips_first}
    return [latest[key] for key in sorted(latest)]


def majority(votes: list[Vote]) -> str | None:
    (label, most), *second = Counter(vote.label for vote in votes).most_common(2)
    return None if second and second[0][1] == most else label


def majority_of_each(votes: list[Vote]) -> str | None:
    """Where a node may have several classes: those that most votes have. A tie on any is a conflict."""
    counts = Counter(name for vote in votes for name in sets.split(vote.label))
    if any(2 * count == len(votes) for count in counts.values()):
        return None
    label = sets.join(name for name, count in counts.items() if 2 * count > len(votes))
    return label if len(label.encode()) <= sets.LONGEST_LABEL else None


def decide(votes: list[Vote], choose: Choose = majority) -> Consensus:
    """The consensus of one node's `counted` votes."""
    holdout = any(vote.holdout for vote in votes)
    was_answered = any(vote.source == "person" and vote.status != "skipped" for vote in votes)
    votes = [vote for vote in votes if not vote.outdated]
    if finals := [vote for vote in votes if vote.final]:
        last = max(finals, key=lambda vote: vote.updated_at or 0)
        return Consensus("unlabelable" if last.label is None else "labelled", last.label, holdout, final=True)

    people = [vote for vote in votes if vote.source == "person"]
    labelled = [vote for vote in people if vote.status == "labelled"]
    given_up = sum(vote.status == "unlabelable" for vote in people)
    if not labelled and not given_up:
        if was_answered:  # Only about an earlier text, so it goes to review as a tie does.
            return Consensus("conflict", None, holdout)
        guess = _chosen([vote for vote in votes if vote.status == "labelled"], choose)
        return Consensus("skipped" if people or not votes else "guessed", None, holdout, guess=guess)

    label = _chosen(labelled, choose)
    if given_up:  # That a node cannot be labelled is a vote like any other.
        support = _support(labelled, choose)
        if given_up >= support:
            return Consensus("unlabelable" if given_up > support else "conflict", None, holdout)
    return Consensus("conflict" if label is None else "labelled", label, holdout)


def _chosen(labelled: list[Vote], choose: Choose) -> str | None:
    if len(labelled) > 1:
        return choose(labelled)
    return labelled[0].label if labelled else None


def _support(labelled: list[Vote], choose: Choose) -> int:
    """The votes of the leading class. Where a node may have several classes, all votes make up one label."""
    if choose is majority_of_each:
        return len(labelled)
    return max(Counter(vote.label for vote in labelled).values(), default=0)


def tally(votes: Iterable[Vote], choose: Choose = majority) -> dict[str, Consensus]:
    """The consensus of each node, from votes in the order of time."""
    return {node: decide(cast, choose) for node, cast in counted(votes).items()}
