"""The part of an upgrade that SQL cannot do. A migration marks graphs as `outdated` for it."""

import logging
import shutil
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace

import sqlalchemy as sa

from labelcover.graph.core import Graph
from labelcover.ingest import columns
from labelcover.ingest.formats.tables.layout import key as column_key
from labelcover.ingest.recipe import Recipe
from labelcover.project.items import graph_file, graphs
from labelcover.project.items.tables import GraphRow
from labelcover.project.runs.tables import RunRow
from labelcover.project.upkeep import first_release, verify
from labelcover.project.votes import labels
from labelcover.runtime.errors import Broken, Damaged, Unavailable
from labelcover.runtime.storage.blobs import CHECKSUM
from labelcover.runtime.storage.store import Store, UnitOfWork
from labelcover.runtime.storage.tables import TrashRow

log = logging.getLogger(__name__)


def upgrade(store: Store) -> None:
    """Upgrade each graph in a transaction of its own, so that one that was killed goes on where it stopped.

    A graph with a missing or damaged file stays outdated, and is finished once that file is restored.
    """
    with store.session() as session:
        outdated = session.execute(sa.select(GraphRow.workspace, GraphRow.id).filter_by(outdated=True)).all()
        inputs = verify.job_inputs(session)
    keys_of = defaultdict(set)
    for key in store.blobs.backend.listing() if outdated else ():
        keys_of["/".join(key.split("/")[:2])].add(key)
    with suppress(Broken, Unavailable), store.work("") as work:  # An outage must not stop a plain restart.
        for key in inputs:
            first_release.add_checksum(work, key)
    for workspace, id in outdated:
        with store.work(workspace) as work:
            work.lock(f"grow {id}")
            row = work.session.get(GraphRow, id)
            if row and row.outdated:  # Another machine may have been quicker.
                _upgrade_graph(work, row, keys_of[f"graphs/{id}"])


def _upgrade_graph(work: UnitOfWork, row: GraphRow, keys: set[str]) -> None:
    runs = work.session.scalars(work.select(RunRow).filter_by(graph_id=row.id)).all()
    needed = {f"{row.blob}/{graphs.FILE}"}.union(*map(verify.files_of, runs))
    faults = [key for key in sorted(needed) if not first_release.add_checksum(work, key)]
    for key in keys:
        is_derived = key.rpartition("/")[2].startswith(graphs.DERIVED) and not key.endswith(CHECKSUM)
        if is_derived and key + CHECKSUM not in keys:  # It is made again when it is needed.
            work.blobs.drop(key)

    recipe, moved = row.recipe, {}
    # Only the current version is ever linked again.
    recipes = {run.graph_blob: replace(run.recipe, neighbours=None) for run in runs} | {row.blob: row.recipe}
    for blob, own in recipes.items():
        try:
            graph = graphs.load(work, blob)
            recipe = _with_columns(row, graph) if blob == row.blob else recipe
            moved[blob] = _completed(work, row.id, blob, graph, own)
        except Damaged:
            faults.append(f"{blob}/{graphs.FILE}")

    labels.tally_again(work, row.id)
    row.recipe, row.blob, row.outdated = recipe, moved.get(row.blob, row.blob), bool(faults)
    for run in runs:
        run.graph_blob = moved.get(run.graph_blob, run.graph_blob)
    stored = {key.rpartition("/")[0] for key in keys if key.endswith(graphs.FILE)}
    in_trash = work.session.scalars(sa.select(TrashRow.folder).filter_by(after_owner_id=row.id)).all()
    for version in stored.union(moved.values()) - {row.blob, *in_trash}:
        work.discard(version, after_owner_id=row.id)
    for key in sorted({*faults}):
        log.warning("%s is missing or damaged. Restore it, and run `labelcover migrate` again.", key)


def _with_columns(row: GraphRow, graph: Graph) -> Recipe:
    """Settle the columns. The ids were in the column that the last upload reported."""
    if row.recipe.columns:
        return row.recipe
    table = row.read_as.get("nodes") or row.read_as.get("features", {})
    id_column = table.get("id_column")
    recipe = replace(row.recipe, id_column=id_column, numbered="nodes" in row.read_as and not id_column)
    return columns.settled(recipe, graph, set(map(column_key, recipe.first_columns)))


def _completed(work: UnitOfWork, id: str, blob: str, graph: Graph, recipe: Recipe) -> str:
    """Give the folder of a version that has all that this release stores. A blob never changes in place."""
    complete = graph
    if recipe.text_column and not recipe.encoder and not graph.vocabulary:
        complete = first_release.with_vocabulary(complete, recipe.text_column)
    if recipe.neighbours and graph.sent_edges is None:
        complete = first_release.with_sent_edges(complete, recipe.neighbours)
    if complete is graph:
        return blob
    files = {graphs.FILE: work.scratch()}
    graph_file.write_graph(files[graphs.FILE], complete)
    with suppress(Damaged):  # Runs go on with the embedding that they were trained on.
        name = "embedding-4.arrow"
        files[name] = shutil.copyfile(work.blobs.path(f"{blob}/{name}"), work.scratch())
    return work.put(f"graphs/{id}", files)
