"""Checking a submission against its graph, its class list and the votes that it would replace."""

from labelcover.graph.core import Graph
from labelcover.ingest.formats.votes.submission import Submission
from labelcover.labels import sets
from labelcover.labels.classes import ClassList
from labelcover.labels.votes import ANONYMOUS, VOTE_STATUSES, Vote
from labelcover.messages import quoted
from labelcover.messages.hints import suggestion

_MOST_SUGGESTED = 20


def checked(graph: Graph, classes: ClassList, submission: Submission) -> list[Vote]:
    """The good votes, each once, with their classes' present names. The others are rejected."""
    now = {label: classes.current(label) for label in {vote.label for vote in submission.votes} if label}
    faults = _unlisted({*now.values()}, classes, submission)
    if submission.multi_label and not classes.multi_label:
        faults |= dict.fromkeys([*now.values(), ""], "`multi_label` was switched off meanwhile.")
    kept: dict[tuple, Vote] = {}
    for vote, found in zip(
        submission.votes, graph.find([vote.node for vote in submission.votes]), strict=True
    ):
        if vote.label and now[vote.label] != vote.label:
            vote = vote._replace(label=now[vote.label])
        if found < 0:
            reason = f"the graph has no node {quoted([vote.node])}."
            remedy = graph.prefix_advice(vote.node) if submission.bad_rows < _MOST_SUGGESTED else ""
            remedy = remedy or "Ids must match exactly, in case, accents and zeros."
            submission.reject(vote.place, f"{reason} {remedy}")
        elif vote.label in faults:
            submission.reject(vote.place, faults[vote.label])
        elif not (first := kept.setdefault(vote.key, vote)).says_as(vote):
            reason = f"{vote.annotator!r} votes differently on {quoted([vote.node])} at {first.place}."
            submission.reject(vote.place, f"{reason} Keep one, or give each its `annotator`.")
    return list(kept.values())


def _unlisted(labels: set[str], classes: ClassList, submission: Submission) -> dict[str | None, str]:
    """Why a closed list refuses each of the labels that it does. An open one only warns."""
    listed = set(classes.names)
    unlisted = sorted({name for label in labels for name in sets.split(label)} - listed) if listed else []
    hints = {name: suggestion(name, listed) for name in unlisted[:_MOST_SUGGESTED]}
    if not classes.closed:
        submission.warnings += [
            f"{quoted([name])} is not on the class list, and counts as a new class.{hint}"
            for name, hint in hints.items()
        ]
        return {}
    return {
        label: f"{quoted([name])} is not on the class list, which is closed.{hints.get(name, '')}"
        for label in labels
        for name in sets.split(label)
        if name not in listed
    }


def allowed(votes: list[Vote], earlier: list[Vote], submission: Submission) -> list[Vote]:
    """Reject the votes that would replace a weightier one under the same name."""
    stored, kept = {vote.key: vote for vote in earlier if vote.status in VOTE_STATUSES}, []
    for vote in votes:
        old = stored.get(vote.key)
        if old and old.source == "person" and vote.source == "model":
            reason = f"{vote.annotator!r} has voted on {quoted([vote.node])} as a person."
            submission.reject(vote.place, f"{reason} Give the model an `annotator` of its own.")
        elif old and old.final and submission.by_invitation:
            submission.reject(vote.place, "this is a final vote, which only the workspace's key can change.")
        else:
            kept.append(vote)
    return kept


def advice(votes: list[Vote], submission: Submission) -> list[str]:
    warnings = [submission.hint] if submission.hint else []
    if any(vote.status == "skipped" and vote.annotator == ANONYMOUS for vote in votes):
        warnings.append(
            "A skipped node is picked again, except for whoever skipped it. These skips name nobody, so ask "
            f"for picks with `annotator` set to {ANONYMOUS!r}, or give such nodes the status `unlabelable`."
        )
    if submission.bad_rows > len(submission.rejected):
        warnings.append(f"In all, {submission.bad_rows:,} bad rows were skipped. `rejected` has the first.")
    return warnings
