"""Which votes of a submission are taken: by the graph, its class list, and who sends them."""

from collections.abc import Collection, Mapping

from labelcover.graph.core import Graph
from labelcover.ingest.formats.votes.submission import Submission
from labelcover.labels import sets
from labelcover.labels.classes import ClassList
from labelcover.labels.votes import ANONYMOUS, Source, Vote
from labelcover.messages import Message
from labelcover.messages.hints import suggestion

MOST_SUGGESTED = 20


def checked(graph: Graph, classes: ClassList, submission: Submission) -> list[Vote]:
    """The good votes, each once, with their classes' present names. The others are rejected."""
    faults = _unlisted(
        {classes.current(vote.label) for vote in submission.votes if vote.label}, classes, submission
    )
    kept: dict[tuple, Vote] = {}
    found = graph.find([vote.node for vote in submission.votes])
    for vote, position in zip(renamed(submission.votes, classes), found, strict=True):
        if position < 0:
            whole = graph.with_prefix(vote.node) if submission.bad_rows < MOST_SUGGESTED else []
            fault = (
                Message("vote_lacks_prefix", node=vote.node, ids=whole)
                if whole
                else Message("vote_on_unknown_node", node=vote.node)
            )
            submission.reject(vote.place, fault)
        elif vote.label in faults:
            submission.reject(vote.place, faults[vote.label])
        elif not (first := kept.setdefault(vote.key, vote)).says_as(vote) or first.source != vote.source:
            twice = Message("votes_differ", annotator=vote.annotator, node=vote.node, other=first.place)
            submission.reject(vote.place, twice)
    return list(kept.values())


def renamed(votes: list[Vote], classes: ClassList) -> list[Vote]:
    """With the present names of the classes that were merged."""
    if not classes.aliases:
        return votes
    return [vote._replace(label=classes.current(vote.label)) if vote.label else vote for vote in votes]


def unlisted(labels: Collection[str | None], classes: ClassList) -> set[str]:
    return {name for label in labels for name in sets.split(label) if name not in classes.listed}


def _unlisted(labels: set[str], classes: ClassList, submission: Submission) -> dict[str | None, Message]:
    """Why a closed list refuses each of the labels that it does. An open one only warns."""
    names = sorted(unlisted(labels, classes)) if classes.items else []
    hints = {name: suggestion(name, classes.names) for name in names[:MOST_SUGGESTED]}
    if not classes.closed:
        submission.warnings += [Message("new_class", name=name, hint=hint) for name, hint in hints.items()]
        return {}
    return {
        label: Message("class_not_listed", name=name, hint=hints.get(name, ""))
        for label in labels
        for name in unlisted([label], classes)
    }


def of_their_kind(votes: list[Vote], known: Mapping[str, Source], submission: Submission) -> list[Vote]:
    """Reject a person's vote under a model's name, and a guess under a person's."""
    kinds, kept = {ANONYMOUS: "person", **known}, []
    for vote in votes:
        kind = kinds.setdefault(vote.annotator, vote.source)
        if kind == vote.source:
            kept.append(vote)
        else:
            submission.reject(
                vote.place, Message("annotator_of_other_kind", annotator=vote.annotator, kind=kind)
            )
    return kept


def advice(votes: list[Vote], submission: Submission) -> list[Message]:
    warnings = [submission.hint] if submission.hint else []
    if any(vote.status == "skipped" and vote.annotator == ANONYMOUS for vote in votes):
        warnings.append(Message("anonymous_skips"))
    if submission.bad_rows > len(submission.rejected):
        warnings.append(Message("more_bad_rows", rows=submission.bad_rows))
    return warnings
