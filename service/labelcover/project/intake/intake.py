"""Storing and growing graphs, in one transaction with their votes."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from labelcover.ingest import columns, edge_columns, labelling
from labelcover.ingest.changes import Changes
from labelcover.ingest.formats.votes.submission import Submission
from labelcover.ingest.given import GraphInput
from labelcover.ingest.labelling import Sheet
from labelcover.ingest.recipe import Recipe
from labelcover.ingest.upload import changes_only_columns, check
from labelcover.labels.classes import ClassList
from labelcover.messages import Message
from labelcover.project.items import graph_file, graphs, locks
from labelcover.project.items.tables import GraphRow
from labelcover.project.queue import serving
from labelcover.project.votes import feed, outdating, rules, stored, votes
from labelcover.project.votes.rules import Version
from labelcover.project.votes.tables import LabelRow
from labelcover.runtime.errors import BadRows, Conflict
from labelcover.runtime.progress import Progress, silent
from labelcover.runtime.storage.store import UnitOfWork


@dataclass
class Outcome:
    """What an upload did, or would do."""

    graph: dict[str, Any]
    """The fields of its row."""
    counts: dict[str, Any] = field(default_factory=dict)
    """`added`, `replaced`, `unchanged` and, where it has a label column, `votes`."""


def create(work: UnitOfWork, given: GraphInput, name: str, id: str, progress: Progress = silent) -> Outcome:
    prepared = graphs.prepare(work, given, f"graphs/{id}", progress=progress)
    submission = work.compute(Sheet.votes, prepared.sheet, ClassList()) if prepared.sheet else None
    row = work.add(graphs.new_row(prepared, id, name))
    return _finish(work, row, prepared, submission)


def grow(
    work: UnitOfWork,
    id: str,
    given: GraphInput | None,
    name: str | None,
    dry_run: bool = False,
    progress: Progress = silent,
) -> Outcome:
    """Change a graph. What adds to it makes a new version, and an earlier one stays while a run needs it."""
    work.lock(f"grow {id}")
    row = work.get(GraphRow, id)
    prepared = graphs.Prepared(row.blob, _facts(row), Changes(), None)
    if given:
        same = _same_version(work, row, given) if changes_only_columns(given, row.recipe) else None
        prepared = same or graphs.prepare(work, given, f"graphs/{id}", row, progress)
    submission = None
    if prepared.sheet:
        classes, in_use = rules.class_list(work, id), [*stored.class_counts(work, id)]
        submission = work.compute(Sheet.votes, prepared.sheet, classes, in_use)
    if submission or prepared.changes.outdated:  # Locks come before rows.
        locks.lock_votes(work, id)
        locks.lock_assignments(work, id)

    if is_new := prepared.blob != row.blob:
        work.discard(row.blob, after_owner_id=id)
        row.blob, row.version = prepared.blob, row.version + 1
    for column, value in prepared.facts._asdict().items():
        setattr(row, column, value)
    row.name = name or row.name
    outdating.outdate(work, id, prepared.changes.outdated)
    outcome = _finish(work, row, prepared, submission)
    if is_new:
        feed.announce(work, id, "graph", version=row.version)
    if dry_run:
        _undo(work)
    elif submission or prepared.changes.outdated:
        serving.refresh_later(work, id)
    return outcome


def _undo(work: UnitOfWork) -> None:
    """Drop the work's rows, and leave its blobs in the trash."""
    work.session.rollback()
    work.afterwards.clear()
    work.new_folders.clear()
    work.has_trash = True


def _facts(row: GraphRow) -> graphs.Facts:
    return graphs.Facts(*(getattr(row, name) for name in graphs.Facts._fields))


def _same_version(work: UnitOfWork, row: GraphRow, given: GraphInput) -> graphs.Prepared | None:
    """None where the change decides which of the edges' columns are learnt from."""
    check(given, work.settings, row.recipe)
    if not (changed := work.compute(_with_columns, graphs.path(work, row.blob), row.recipe, given)):
        return None
    recipe, sheet = changed
    warnings = [one for one in row.warnings if not (sheet and one.code == "label_column_hidden")]
    return graphs.Prepared(row.blob, _facts(row)._replace(recipe=recipe, warnings=warnings), Changes(), sheet)


def _with_columns(file: Path, recipe: Recipe, given: GraphInput) -> tuple[Recipe, Sheet | None] | None:
    graph = graph_file.read_graph(file)
    recipe = columns.changed(columns.labelled(recipe, graph, given, given.label_column), graph, given)
    if (table := graph.edge_table) and edge_columns.types(table, recipe) != list(table.types):
        return None
    return recipe, labelling.of_stored(graph, recipe, given) if given.label_column else None


def _finish(
    work: UnitOfWork, row: GraphRow, prepared: graphs.Prepared, submission: Submission | None
) -> Outcome:
    counts: dict[str, Any] = {
        name: getattr(prepared.changes, name) for name in ("added", "replaced", "unchanged")
    }
    if submission and prepared.sheet:
        receipt = _store_votes(work, row.id, prepared.sheet, submission)
        counts["votes"] = {name: getattr(receipt, name) for name in ("added", "changed", "unchanged")}
        row.warnings = [*row.warnings, *(one for one in receipt.warnings if one not in row.warnings)]
    return Outcome({one.key: getattr(row, one.key) for one in sa.inspect(GraphRow).columns}, counts)


def _store_votes(work: UnitOfWork, graph_id: str, sheet: Sheet, submission: Submission) -> votes.Receipt:
    def read(_: Version, classes: ClassList) -> Submission:
        if classes.multi_label != submission.multi_label:
            raise Conflict("multi_label_switched")
        if sheet.is_download:  # What people have said already must not count twice.
            before = stored.on_nodes(work, graph_id, {vote.node for vote in submission.votes})
            labels = sa.select(LabelRow.node, LabelRow.label).filter_by(graph_id=graph_id)
            said = {(vote.node, vote.label) for vote in before if vote.source == "person"}
            said |= {(row.node, row.label) for row in work.session.execute(labels)}
            submission.votes = [vote for vote in submission.votes if (vote.node, vote.label) not in said]
        return submission

    try:
        return votes.store(work, graph_id, read, votes.Sender())
    except BadRows:
        submission.refuse_bad_rows(Message("mend_label_cells"))  # An upload has no `partial`.
        raise
