"""What new votes do to those that are stored: add to them, replace one, or repeat one."""

import time
from dataclasses import dataclass, field

from labelcover.labels.votes import ERASED, VOTE_STATUSES, Vote

_WEIGHT = {"empty": -1, "withdrawn": 1}
"""Between readings of one version of an annotation, a vote beats a reading that found no choice. A
retraction, or knowing it to be a copied prediction, beats the vote, until someone edits the annotation."""
_TICK = 1e-6
"""Seconds between the rulings of one request, so that the last of them counts."""


@dataclass
class Plan:
    written: list[Vote] = field(default_factory=list)
    deleted: list[Vote] = field(default_factory=list)
    added: list[Vote] = field(default_factory=list)
    changed: list[tuple[Vote, Vote]] = field(default_factory=list)
    """Each vote as it was and as it is."""
    unchanged: int = 0
    barred: list[str] = field(default_factory=list)
    """The nodes of annotations that do not count, since they were withdrawn."""
    outdated: list[str] = field(default_factory=list)
    """Those of votes that do not count, since they are about an earlier text."""


def withdrawn(annotation: Vote, at: float = 0) -> Vote:
    """The mark that keeps an export of Label Studio from bringing back an annotation as it was until `at`."""
    return annotation._replace(
        status="withdrawn", label=None, final=False, updated_at=max(annotation.updated_at or 0, at)
    )


def without_erased(votes: list[Vote], earlier: list[Vote]) -> list[Vote]:
    """Label Studio still has the annotations of an erased person, and must not bring their name back."""
    theirs = {(vote.node, vote.annotation_id) for vote in earlier if vote.annotator.startswith(ERASED)}
    return [vote for vote in votes if not (vote.annotation_id and (vote.node, vote.annotation_id) in theirs)]


def plan(votes: list[Vote], earlier: list[Vote], is_file: bool) -> Plan:
    """`earlier` has the stored votes on their nodes, in the order of time."""
    stored, sent = {vote.key: vote for vote in earlier}, {vote.key for vote in votes}
    counting = [vote for vote in earlier if vote.status in VOTE_STATUSES]
    ordinary = {(vote.node, vote.annotator): vote for vote in counting if not vote.is_ruling}
    in_force = {vote.node: vote for vote in counting if vote.final}
    made, now = Plan(), time.time()
    for vote in votes:
        old = stored.get(vote.key)
        # One of our own votes may repeat what the same person said in Label Studio, and then adds nothing.
        before = None if vote.annotation_id else ordinary.get((vote.node, vote.annotator))
        if vote.annotation_id or (vote.is_ruling and (old or not (before and before.final))):
            before = old
        now += _TICK * vote.is_ruling
        new = vote._replace(
            holdout=bool(before and before.holdout) if vote.holdout is None else vote.holdout,
            final=_stays_final(vote, before) if vote.final is None else vote.final,
            project_id=vote.project_id or (old.project_id if old else None),
            updated_at=vote.updated_at or now,
            outdated=(is_file and _repeats_outdated(vote, before))
            if vote.outdated is None
            else vote.outdated,
        )
        if new.outdated and not (before and before.outdated and vote.outdated):
            made.outdated.append(vote.node)
        same = before is not None and new.says_as(before) and not _overrules(vote, in_force, sent)
        is_overtaken = new.outdated and before is not None and not before.outdated
        if is_overtaken or (old and _is_stale(vote, old)) or (same and not vote.annotation_id):
            made.unchanged += 1
            if old and old.status == "withdrawn" and vote.status in VOTE_STATUSES:
                made.barred.append(vote.node)
            continue
        made.written.append(new)
        if old and old.final != new.final:  # An annotation that became, or ceased to be, the ground truth.
            made.deleted.append(old)
        if same:
            made.unchanged += 1
        elif before:
            made.changed.append((before, new))
        elif vote.status in VOTE_STATUSES:
            made.added.append(new)
    return made


def _overrules(vote: Vote, in_force: dict[str, Vote], sent: set[tuple]) -> bool:
    """Whether a ruling that is given again must now be the last. It need not where that is sent again too."""
    last = in_force.get(vote.node)
    return vote.is_ruling and last is not None and last.label != vote.label and last.key not in sent


def _repeats_outdated(vote: Vote, before: Vote | None) -> bool:
    """A file that says the same again may be the old file, so it does not vouch for the new text."""
    return bool(before and before.outdated and not vote.annotation_id and before.label == vote.label)


def _stays_final(vote: Vote, before: Vote | None) -> bool:
    """An annotation stays the ground truth through an export that does not say."""
    return bool(before and before.final and (before.status, before.label) == (vote.status, vote.label))


def _is_stale(vote: Vote, old: Vote) -> bool:
    """Whether Label Studio has already told us better, as when an old export follows a webhook."""
    if vote.updated_at is None or old.updated_at is None:
        return False
    return (vote.updated_at, _WEIGHT.get(vote.status, 0)) < (old.updated_at, _WEIGHT.get(old.status, 0))
