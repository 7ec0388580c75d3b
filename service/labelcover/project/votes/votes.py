"""Taking votes and guesses."""

from collections import defaultdict
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import sqlalchemy as sa

from labelcover.ingest.formats.source import Source
from labelcover.ingest.formats.votes import files
from labelcover.ingest.formats.votes.rows import read_rows
from labelcover.ingest.formats.votes.submission import Submission
from labelcover.labels import sets, spelling
from labelcover.labels.classes import ClassList
from labelcover.labels.votes import SOURCES, VOTE_STATUSES, Vote
from labelcover.messages import Message
from labelcover.project.annotators import roster
from labelcover.project.annotators.tables import AnnotatorRow
from labelcover.project.assignments import assignments, leases
from labelcover.project.items import graph_file, graphs, locks
from labelcover.project.votes import checks, labels, outdating, replacing, rules, stored
from labelcover.project.votes.rules import Version
from labelcover.project.votes.tables import LabelRow, ReplacementRow, VoteRow
from labelcover.runtime.errors import BadInput, BadRow, Conflict, Forbidden
from labelcover.runtime.settings import Settings
from labelcover.runtime.storage.statements import among, each, gathered, inlined, parameters
from labelcover.runtime.storage.store import UnitOfWork

MOST_NEW_CLASSES = 10
"""That one request of an invitation may start."""

Read = Callable[[Version, ClassList], Submission]
"""Reads the votes that were sent, for a graph with this class list."""


class Sender(NamedTuple):
    invited: bool = False
    tab: str | None = None
    """The window that the votes' nodes were shown in. They then replace no answer of another one."""
    partial: bool = False
    prune: bool = False
    blind: bool = True
    """False where the author chose the nodes, or saw their predictions."""


@dataclass
class Receipt:
    """What became of a submission."""

    added: int
    changed: int
    unchanged: int
    removed: int
    rejected: list[BadRow]
    warnings: list[Message]
    changes: labels.Changes = field(default_factory=dict)
    multi_label: bool = False
    has_queue: bool = False


def from_rows(rows: list[Any], annotator: str | None = None, source: str = "person") -> Read:
    placed = [(f"labels[{at}]", row) for at, row in enumerate(rows)]
    return lambda _, classes: read_rows(placed, annotator, classes.multi_label, source)


def from_file(work: UnitOfWork, file: Source, **options: Any) -> Read:
    def read(graph: Version, classes: ClassList) -> Submission:
        given = graphs.path(work, graph.blob), file, work.settings, options | {"classes": classes}
        return work.compute(_read_file, *given)

    return read


def _read_file(graph: Path, file: Source, settings: Settings, options: dict[str, Any]) -> Submission:
    submission = files.read_file(file, settings, graph_file.read_graph(graph), **options)
    submission.is_file = True
    return submission


_graph, _people, _nodes = parameters("graph", "people", "nodes")
_label = each("labels")
_known = sa.select(gathered(AnnotatorRow.name)).where(
    AnnotatorRow.graph_id == _graph, among(AnnotatorRow.name, _people)
)
_in_use = sa.exists().where(
    LabelRow.graph_id == _graph, LabelRow.status == "labelled", LabelRow.label == _label
)
_UNDER_LOCK = inlined(
    rules.WITH_RULES.add_columns(
        *(_known.where(AnnotatorRow.kind == kind).scalar_subquery() for kind in SOURCES),
        sa.exists(sa.select(_label).where(~_in_use)),
        sa.exists().where(ReplacementRow.graph_id == _graph, among(ReplacementRow.node, _nodes)),
        sa.exists().where(assignments.is_a(_graph, "prepared")),
    )
)


def store(work: UnitOfWork, graph_id: str, read: Read, sender: Sender) -> Receipt:
    """Add votes. A person's new vote on a node replaces their earlier one."""
    graph, first_rule, _ = rules.read(work, graph_id)
    submission = read(graph, first_rule.classes)
    if sender.prune and (sender.partial or not submission.whole_tasks):
        raise BadInput("prune_needs_full_export")
    blob = graph.blob
    votes = checks.checked(graphs.load(work, blob), first_rule.classes, submission)
    if not sender.blind:
        votes = [vote._replace(blind=False) for vote in votes]

    # All that is slow has been done. The class list may have changed meanwhile.
    nodes = {vote.node for vote in votes}
    locks.lock_votes(
        work, graph_id, None if submission.whole_tasks or len(nodes) >= labels.MANY_NODES else nodes
    )
    said = {vote.label for vote in votes if vote.label}
    asked = {"labels": [label for label in said if checks.unlisted([label], first_rule.classes)]}
    asked |= {"people": [*{vote.annotator for vote in votes}], "nodes": [*nodes]}
    graph, rule, (*names, has_new_label, has_replaced, has_queue) = rules.read(
        work, graph_id, _UNDER_LOCK, asked
    )
    if rule.classes.multi_label != first_rule.classes.multi_label:
        raise Conflict("multi_label_switched")
    if graph.blob != blob:  # Nodes may have been erased.
        graphs.load(work, graph.blob).positions([*nodes], "labels")
    gone, marks = _missing_from_export(work, graph_id, submission, sender.prune)
    before = stored.on_nodes(work, graph_id, {vote.node for vote in votes + gone})
    votes = replacing.without_erased(votes, before)
    known = {name: kind for kind, some in zip(SOURCES, names, strict=True) for name in some}
    votes = checks.of_their_kind(checks.renamed(votes, rule.classes), known, submission)
    newcomers = {vote.annotator: vote.source for vote in votes if vote.annotator not in known}
    if sender.invited:
        _limit_new_classes(work, graph_id, checks.unlisted(said, rule.classes))
    elif newcomers or has_new_label:
        submission.warnings += _about_new_names(work, graph_id, votes)

    roster.enrol(work, graph_id, newcomers)
    votes, given_at = _answering(work, graph_id, votes, before, known, submission, sender)
    if has_replaced:
        votes = outdating.marked(work, graph_id, votes, given_at)
    if not sender.partial:
        submission.refuse_bad_rows(Message("mend_or_partial"))
    if submission.is_our_export:
        votes = _own_holdouts(votes, before, assignments.held_out(work, graph_id))
    plan = replacing.plan(votes, before, submission.is_file)
    warnings = [
        *submission.warnings,
        *_about_plan(plan, before, submission),
        *checks.advice(votes, submission),
    ]
    changes = labels.apply(work, graph_id, rule, before, plan.written + marks, plan.deleted + gone)
    counts = len(plan.added), len(plan.changed), plan.unchanged, len(gone)
    return Receipt(*counts, submission.rejected, warnings, changes, rule.classes.multi_label, has_queue)


def _limit_new_classes(work: UnitOfWork, graph_id: str, names: set[str]) -> None:
    if (
        len(names) > MOST_NEW_CLASSES
        and len(names - stored.class_counts(work, graph_id).keys()) > MOST_NEW_CLASSES
    ):
        raise Forbidden("too_many_new_classes", most=MOST_NEW_CLASSES)


def _about_new_names(work: UnitOfWork, graph_id: str, votes: list[Vote]) -> list[Message]:
    """A slip shows when a name is first used, so only then are all the names read."""
    counts = stored.counts(work, graph_id, "label", "annotator")
    counts.update((vote.label, vote.annotator) for vote in votes)
    classes = sets.by_class((label, count) for (label, _), count in counts.items())
    return spelling.of_classes(classes) + spelling.of_annotators({annotator for _, annotator in counts})


def _answering(
    work: UnitOfWork,
    graph_id: str,
    votes: list[Vote],
    before: list[Vote],
    known: Collection[str],
    submission: Submission,
    sender: Sender,
) -> tuple[list[Vote], dict[tuple[str, str], float]]:
    """End the leases that the votes answer, and reject those on nodes that are not the sender's to answer.

    Returns the others, and for each first answer when its node was given to its author.
    """
    nodes = defaultdict(set)
    for vote in votes:
        if vote.annotator in known and not vote.is_ruling:  # A newcomer has no leases.
            nodes[vote.annotator].add(vote.node)
    tab = sender.tab or ""
    given = {name: leases.answer(work, graph_id, name, tab, nodes[name]) for name in sorted(nodes)}
    cast = {(vote.node, vote.annotator): vote for vote in before if vote.status in VOTE_STATUSES}
    kept, given_at = [], {}
    for vote in votes:
        lease, earlier = given.get(vote.annotator, {}).get(vote.node), cast.get((vote.node, vote.annotator))
        if sender.invited and not lease and not earlier:
            raise Forbidden("node_not_given", node=vote.node)
        if tab and earlier and not earlier.outdated and (not lease or lease.tab != tab):
            submission.reject(vote.place, Message("answered_in_another_tab", node=vote.node))
            continue
        kept.append(vote)
        if lease and (tab or not earlier) and not submission.is_file:
            given_at[vote.node, vote.annotator] = lease.at
    return kept, given_at


def _about_plan(plan: replacing.Plan, before: list[Vote], submission: Submission) -> list[Message]:
    warnings = [Message("annotations_withdrawn", nodes=plan.barred)] if plan.barred else []
    if plan.outdated:
        warnings.append(Message("votes_outdated", nodes=plan.outdated))
    replaced = (new for old, new in plan.changed if old.label not in (None, new.label) and not old.outdated)
    if nodes := [vote.node for vote in replaced if vote.unsigned and vote.source == "person"]:
        if submission.is_file:  # It may be a correction, or another person's file.
            raise Conflict("unnamed_file_differs", nodes=nodes)
        warnings.append(Message("unnamed_votes_replaced", nodes=nodes))
    rulings = {(vote.node, vote.annotator): vote.label for vote in before if vote.is_ruling}
    if nodes := [
        v.node for v in plan.written if not v.final and rulings.get((v.node, v.annotator), v.label) != v.label
    ]:
        warnings.append(Message("ruling_stands", nodes=nodes))
    return warnings


def _own_holdouts(votes: list[Vote], earlier: list[Vote], audited: set[str]) -> list[Vote]:
    """Our export marks each vote on a held-out node. Sent back, that must not outlast the node's reason."""
    held = audited | {vote.node for vote in earlier if vote.holdout and vote.status in VOTE_STATUSES}
    cast = {(vote.node, vote.annotator) for vote in earlier if vote.status in VOTE_STATUSES}
    return [
        v._replace(holdout=None) if v.holdout and v.node in held and (v.node, v.annotator) in cast else v
        for v in votes
    ]


def _missing_from_export(
    work: UnitOfWork, graph_id: str, submission: Submission, prune: bool
) -> tuple[list[Vote], list[Vote]]:
    """The votes that a full export of Label Studio shows to be deleted, and the marks that they leave."""
    if not (tasks := submission.whole_tasks):
        return [], []
    older = (
        VoteRow.task_id.is_not(None)
        & (VoteRow.status != "withdrawn")
        & (VoteRow.updated_at <= submission.as_of)
    )
    present = {vote.annotation_id for vote in submission.votes}
    missing = [vote for vote in stored.of_people(work, graph_id, older) if vote.annotation_id not in present]
    gone = [vote for vote in missing if vote.task_id in tasks]
    # An export speaks for its own project alone, and several projects may label one graph.
    absent = [
        vote for vote in missing if vote.task_id not in tasks and vote.project_id in submission.projects
    ]
    if absent and not prune:
        submission.warnings.append(Message("tasks_not_in_export", votes=len(absent)))
    return gone + absent if prune else gone, [replacing.withdrawn(vote, submission.as_of) for vote in gone]
