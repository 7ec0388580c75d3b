"""Storing and retracting votes."""

import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from labelcover.ingest.formats.source import Source
from labelcover.ingest.formats.votes import checks, files
from labelcover.ingest.formats.votes.rows import read_rows
from labelcover.ingest.formats.votes.submission import Submission
from labelcover.labels import spelling
from labelcover.labels.consensus import Consensus
from labelcover.labels.votes import ANONYMOUS, VOTE_STATUSES, Vote
from labelcover.messages import quoted
from labelcover.project.assignments import assignments
from labelcover.project.items import graph_file, graphs
from labelcover.project.items.tables import GraphRow
from labelcover.project.votes import labels
from labelcover.project.votes.tables import VoteRow
from labelcover.runtime.errors import BadInput, BadRow, NotFound
from labelcover.runtime.settings import Settings
from labelcover.runtime.storage.store import UnitOfWork

_WEIGHT = {"empty": -1, "withdrawn": 1}
"""Between readings of one version of an annotation, a vote beats a reading that found no choice. A
retraction, or knowing it to be a copied prediction, beats the vote, until someone edits the annotation."""


@dataclass
class Receipt:
    """What became of a submission."""

    added: int = 0
    changed: int = 0
    unchanged: int = 0
    removed: int = 0
    rejected: list[BadRow] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    changes: list[tuple[str, Consensus | None, Consensus | None]] = field(default_factory=list)
    """The nodes whose label changes, as it was and as it is. Those that had one come first."""
    multi_label: bool = False


def from_rows(work: UnitOfWork, graph_id: str, rows: list[Any], annotator: str | None = None) -> Submission:
    several = labels.class_list(work, work.get(GraphRow, graph_id).id).multi_label
    return read_rows(((f"labels[{at}]", row) for at, row in enumerate(rows)), annotator, several)


def from_file(work: UnitOfWork, graph_id: str, source: Source, **overrides: Any) -> Submission:
    graph = graphs.path(work, work.get(GraphRow, graph_id).blob)
    overrides["classes"] = labels.class_list(work, graph_id)
    return work.compute(_read_file, graph, source, work.settings, overrides)


def _read_file(graph: Path, source: Source, settings: Settings, overrides: dict[str, Any]) -> Submission:
    return files.read_file(source, settings, graph_file.read_graph(graph), **overrides)


def store(
    work: UnitOfWork, graph_id: str, submission: Submission, partial: bool = False, prune: bool = False
) -> Receipt:
    """Add votes. A person's new vote on a node replaces their earlier one."""
    if prune and (partial or not submission.whole_tasks):
        raise BadInput("`prune` goes with Label Studio's full JSON export only, and not with `partial`.")
    labels.lock(work, graph_id)
    work.session.expire_all()  # The class list may have changed while the votes were read.
    graph, classes = graphs.load(work, work.get(GraphRow, graph_id).blob), labels.class_list(work, graph_id)
    votes = checks.checked(graph, classes, submission)
    gone, absent = _missing_from_export(work, graph_id, submission, prune)
    receipt = Receipt(removed=len(gone), rejected=submission.rejected, multi_label=classes.multi_label)
    with labels.changing(work, graph_id, {vote.node for vote in votes + gone}) as change:
        votes = checks.allowed(votes, change.before, submission)
        if not partial:
            submission.refuse_bad_rows("Mend these rows, or set `partial=true` to skip them.")
        if submission.is_our_export:
            votes = _own_holdouts(votes, change.before, assignments.audited(work, graph_id))
        receipt.warnings += submission.warnings
        _write(work, graph_id, votes, change.before, receipt)
        _delete(work, graph_id, gone)
    assignments.end_leases(work, graph_id, {(vote.node, vote.annotator) for vote in votes})
    moved = [
        (node, old, new)
        for node, (old, new) in change.labels.items()
        if (old and old.label) != (new and new.label)
    ]
    receipt.changes = sorted(moved, key=lambda one: one[1] is None or one[1].label is None)

    counts = labels.vote_counts(work, graph_id)
    receipt.warnings += spelling.of_classes(counts["class"]) + spelling.of_annotators(counts["annotator"])
    receipt.warnings += checks.advice(votes, submission)
    if absent:
        receipt.warnings.append(
            f"{absent:,} stored votes are on Label Studio tasks that this export does not list. They were "
            "kept. If those tasks or annotations were deleted, upload it again with `prune=true`."
        )
    return receipt


def _own_holdouts(votes: list[Vote], earlier: list[Vote], audited: set[str]) -> list[Vote]:
    """Our export marks each vote on a held-out node. Sent back, that must not outlast the node's reason."""
    held = audited | {vote.node for vote in earlier if vote.holdout and vote.status in VOTE_STATUSES}
    cast = {(vote.node, vote.annotator) for vote in earlier if vote.status in VOTE_STATUSES}
    return [
        v._replace(holdout=None) if v.holdout and v.node in held and (v.node, v.annotator) in cast else v
        for v in votes
    ]


def _write(work: UnitOfWork, graph_id: str, votes: list[Vote], earlier: list[Vote], receipt: Receipt) -> None:
    stored = {vote.key: vote for vote in earlier}
    standing = {(vote.node, vote.annotator): vote for vote in earlier if vote.status in VOTE_STATUSES}
    written, overruled, barred, now = [], [], [], time.time()
    for vote in votes:
        old = stored.get(vote.key)
        # One of our own votes may repeat what the same person said in Label Studio, and then adds nothing.
        before = old if vote.annotation_id else standing.get((vote.node, vote.annotator))
        new = vote._replace(
            holdout=bool(before and before.holdout) if vote.holdout is None else vote.holdout,
            final=_stays_final(vote, before) if vote.final is None else vote.final,
            project_id=vote.project_id or (old.project_id if old else None),
            updated_at=vote.updated_at or now,
        )
        same = before is not None and new.says_as(before)
        if (old and _is_stale(vote, old)) or (same and not vote.annotation_id):
            receipt.unchanged += 1
            if old and old.status == "withdrawn" and vote.status in VOTE_STATUSES:
                barred.append(vote.node)
            continue
        if before and vote.annotator == ANONYMOUS and before.label not in (None, vote.label):
            overruled.append(vote.node)
        written.append(new)
        receipt.unchanged += same
        receipt.changed += before is not None and not same
        receipt.added += before is None and vote.status in VOTE_STATUSES
    _delete(work, graph_id, [vote for vote in written if vote.key in stored])
    _insert(work, graph_id, written)
    if overruled:
        receipt.warnings.append(
            f"The labels of {quoted(overruled)} replaced others, since neither named an annotator. If they "
            "are different people's votes, send both again, each with its `annotator`."
        )
    if barred:
        receipt.warnings.append(
            f"The annotations on {quoted(barred)} do not count: they were retracted here, rejected in "
            "review, or copied from predictions. To make one count, update it in Label Studio, or send it "
            "as a vote of your own."
        )


def _stays_final(vote: Vote, before: Vote | None) -> bool:
    return bool(before and before.final and (before.status, before.label) == (vote.status, vote.label))


def rewrite(work: UnitOfWork, graph_id: str, votes: list[Vote]) -> None:
    """Replace stored votes, within `labels.changing`."""
    _delete(work, graph_id, votes)
    _insert(work, graph_id, votes)


def _insert(work: UnitOfWork, graph_id: str, votes: Iterable[Vote]) -> None:
    owner = {"graph_id": graph_id, "workspace": work.workspace}
    work.insert(VoteRow, [dict(zip(labels.VOTE_COLUMNS, vote, strict=False), **owner) for vote in votes])


def _delete(work: UnitOfWork, graph_id: str, votes: list[Vote]) -> None:
    if votes:
        names = ("node", "annotator", "annotation_id")
        same = [getattr(VoteRow, name) == sa.bindparam(name) for name in names]
        keys = [dict(zip(names, vote.key, strict=True)) for vote in votes]
        work.session.connection().execute(sa.delete(VoteRow).where(VoteRow.graph_id == graph_id, *same), keys)


def _is_stale(vote: Vote, old: Vote) -> bool:
    """Whether Label Studio has already told us better, as when an old export follows a webhook."""
    if vote.updated_at is None or old.updated_at is None:
        return False
    return (vote.updated_at, _WEIGHT.get(vote.status, 0)) < (old.updated_at, _WEIGHT.get(old.status, 0))


def _missing_from_export(
    work: UnitOfWork, graph_id: str, submission: Submission, prune: bool
) -> tuple[list[Vote], int]:
    """The votes that a full export shows to be deleted, and the count of those that it says nothing of."""
    if not (tasks := submission.whole_tasks):
        return [], 0
    older = VoteRow.task_id.is_not(None) & (VoteRow.updated_at <= submission.as_of)
    present = {vote.annotation_id for vote in submission.votes}
    missing = [
        vote for vote in labels.votes_where(work, graph_id, older) if vote.annotation_id not in present
    ]
    gone = [vote for vote in missing if vote.task_id in tasks]
    # An export speaks for its own project alone, and several projects may label one graph.
    absent = [
        vote for vote in missing if vote.task_id not in tasks and vote.project_id in submission.projects
    ]
    return (gone + absent, 0) if prune else (gone, len(absent))


def retract(
    work: UnitOfWork,
    graph_id: str,
    node: str | None,
    annotator: str | None,
    label: str | None = None,
    invited: bool = False,
) -> None:
    if node is None and annotator is None and label is None:
        raise BadInput("Say which votes to retract: give `node`, `annotator`, `label` or several of them.")
    given = {"node": node, "annotator": annotator, "label": label}
    named = [getattr(VoteRow, name) == value for name, value in given.items() if value is not None]
    named += [VoteRow.final == sa.false()] if invited else []
    votes = remove(work, graph_id, sa.and_(VoteRow.status.in_(VOTE_STATUSES), *named))
    if not votes:
        raise NotFound("No vote matches. GET the graph's labels to see each vote's node and annotator.")
    # Label Studio still has its annotations, and its next export must not bring them back.
    _insert(
        work,
        graph_id,
        (v._replace(status="withdrawn", label=None, final=False) for v in votes if v.annotation_id),
    )


def remove(work: UnitOfWork, graph_id: str, which: sa.ColumnElement[bool]) -> list[Vote]:
    labels.lock(work, graph_id)
    votes = labels.votes_where(work, work.get(GraphRow, graph_id).id, which)
    with labels.changing(work, graph_id, {vote.node for vote in votes}):
        _delete(work, graph_id, votes)
    return votes
