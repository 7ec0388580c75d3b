"""Erasing items: their ids, cells, features, edges and votes, from every version and every run."""

from collections.abc import Sequence
from dataclasses import replace

import sqlalchemy as sa

from labelcover.project.acceptances.tables import AcceptanceRow
from labelcover.project.assignments.tables import AssignmentRow
from labelcover.project.erasure import files, traces
from labelcover.project.erasure.files import Version
from labelcover.project.finish import finishes
from labelcover.project.finish.finishes import Finish
from labelcover.project.items import graphs
from labelcover.project.items.tables import GraphRow
from labelcover.project.llm_runs.tables import LlmPartRow, LlmRunRow
from labelcover.project.picks.tables import RecommendationRow
from labelcover.project.queue.tables import QueueRow
from labelcover.project.runs import runs
from labelcover.project.runs.tables import RunRow
from labelcover.project.votes import feed, labels, rules, stored
from labelcover.project.votes.tables import EventRow, ReplacementRow
from labelcover.runtime.errors import BadInput
from labelcover.runtime.storage.statements import among
from labelcover.runtime.storage.store import UnitOfWork
from labelcover.runtime.storage.tables import TrashRow
from labelcover.selection.request import NODE_LISTS


def erase(work: UnitOfWork, graph_id: str, ids: Sequence[str]) -> None:
    """The graph keeps the number of its version, so that its runs and promises are still about it."""
    graph, erased = traces.lock_graph(work, graph_id), set(ids)
    graphs.load(work, graph.blob).positions(ids, "node")
    every = traces.rows_of(work, RunRow, graph_id)
    versions, emptied = _versions(work, graph, every, ids)
    touched = [run for run in every if run.graph_blob in versions]
    moved = [(run, files.run(work, run, versions[run.graph_blob].removal)) for run in touched if run.blob]

    # What is kept of the evidence depends on the votes.
    traces.lock_labelling(work, graph_id)
    version_of = {run.id: versions[run.graph_blob] for run in touched}
    for row in traces.rows_of(work, AcceptanceRow, graph_id):
        if row.run_id in version_of:
            moved.append((row, files.acceptance(work, row, version_of[row.run_id].removal)))
    current, finish = versions[graph.blob], finishes.row_of(work, graph_id)
    if finish:
        found = finishes.read(work, graph_id, finish, finish.goal)
        _move_finish(work, found, current, files.finish(work, found, current))

    for row, blob in moved:
        work.discard(row.blob)
        row.blob = blob
    for run in touched:
        _from_run(run, versions[run.graph_blob], erased)
    for run in (run for run in every if run.graph_blob in emptied):
        _delete_run(work, run)
    _move_graph(work, graph, versions, {run.graph_blob for run in every if run.graph_blob not in emptied})
    _from_requests(work, graph_id, erased)
    traces.clear(work, graph, erased)
    _from_labelling(work, graph_id, erased)


def _versions(
    work: UnitOfWork, graph: GraphRow, every: Sequence[RunRow], ids: Sequence[str]
) -> tuple[dict[str, Version], set[str]]:
    """Store each version that has any of the nodes without them. Also gives those that had nothing else."""
    versions, emptied = {}, set()
    for blob in dict.fromkeys([graph.blob, *(run.graph_blob for run in every)]):
        before = graphs.load(work, blob)
        removal = files.removal_of(before, ids)
        if not before.subjects[removal.kept].any():
            if blob == graph.blob:
                raise BadInput("erasure_of_all_nodes")
            emptied.add(blob)
        elif not removal.is_kept.all():
            its_runs = [run for run in every if run.graph_blob == blob]
            versions[blob] = files.version(work, graph.id, blob, removal, its_runs)
    return versions, emptied


def _move_finish(work: UnitOfWork, found: Finish, after: Version, blob: str) -> None:
    row = found.row
    assert row
    for old in filter(None, (row.blob, row.previous_blob)):
        work.discard(old)
    row.blob, row.previous_blob, row.merges = blob, None, len(found.classes.merges)
    row.answered -= int(found.status.known.having(lambda one: one.is_answered)[~after.removal.is_kept].sum())


def _move_graph(work: UnitOfWork, graph: GraphRow, versions: dict[str, Version], needed: set[str]) -> None:
    """Every earlier version goes at once, but for those that runs need."""
    current, old = versions[graph.blob], graph.blob
    is_version = TrashRow.after_owner_id == graph.id, TrashRow.folder.startswith("graphs/")
    traces.discard_now(work, *is_version, ~among(TrashRow.folder, needed))
    work.discard(old)
    for version in (one for blob, one in versions.items() if blob != old):
        work.discard(version.blob, after_owner_id=graph.id)
    graph.blob, graph.recipe = current.blob, current.recipe(graph.recipe)
    for name, size in graphs.sizes(current.graph).items():
        setattr(graph, name, size)


def _from_run(run: RunRow, version: Version, erased: set[str]) -> None:
    run.graph_blob, run.recipe = version.blob, version.recipe(run.recipe)
    run.labels = [row for row in run.labels if row["node"] not in erased]
    if run.guesses:
        said = []
        for name, label, nodes, sureness in run.guesses:
            kept = [at for at, node in enumerate(nodes) if node not in erased]
            said.append((name, label, [nodes[at] for at in kept], [sureness[at] for at in kept]))
        run.guesses = [one for one in said if one[2]]


def _delete_run(work: UnitOfWork, run: RunRow) -> None:
    """It has no node left to tell of."""
    queue = work.session.get(QueueRow, run.graph_id)
    for row in work.session.scalars(sa.select(AcceptanceRow).filter_by(run_id=run.id)).all():
        work.discard(row.blob)
        if queue and queue.settings.acceptance == row.id:
            queue.settings = replace(queue.settings, acceptance=None)
    runs.delete(work, run.id)


def _from_requests(work: UnitOfWork, graph_id: str, erased: set[str]) -> None:
    for row in traces.rows_of(work, RecommendationRow, graph_id):
        lists = {name: getattr(row.request, name) for name in NODE_LISTS}
        left = {name: [id for id in some if id not in erased] for name, some in lists.items() if some}
        row.request, row.result = replace(row.request, **left), row.result and row.result.without(erased)
    for row in traces.rows_of(work, LlmRunRow, graph_id):
        examples = {id: label for id, label in row.prompt.examples.items() if id not in erased}
        row.prompt = replace(row.prompt, examples=examples)
        for part in work.session.scalars(sa.select(LlmPartRow).filter_by(run_id=row.id)):
            part.nodes = [id for id in part.nodes if id not in erased]


def _from_labelling(work: UnitOfWork, graph_id: str, erased: set[str]) -> None:
    votes = stored.on_nodes(work, graph_id, erased)
    labels.apply(work, graph_id, rules.of(work, graph_id), votes, deleted=votes, action=None)
    feed.announce(work, graph_id, "erasure", nodes=len(erased))  # First, or SQLite would use a cursor again.
    for table in (EventRow, ReplacementRow, AssignmentRow):
        work.session.connection().execute(
            sa.delete(table).where(table.graph_id == graph_id, among(table.node, erased))
        )
