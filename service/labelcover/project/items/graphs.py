"""Storing, reading and deleting graphs."""

import filecmp
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import sqlalchemy as sa

from labelcover.features import embedding, updating
from labelcover.graph.core import Graph
from labelcover.ingest.changes import Changes
from labelcover.ingest.draft import Reading
from labelcover.ingest.given import GraphInput
from labelcover.ingest.labelling import Sheet
from labelcover.ingest.recipe import Recipe
from labelcover.ingest.upload import read_graph
from labelcover.messages import Message
from labelcover.project.items import graph_file, locks
from labelcover.project.items.tables import GraphRow
from labelcover.runtime.errors import Damaged
from labelcover.runtime.progress import Progress, silent
from labelcover.runtime.settings import Settings
from labelcover.runtime.storage import arrays
from labelcover.runtime.storage.store import UnitOfWork
from labelcover.runtime.storage.tables import ERASED, ReplyRow, use_of
from labelcover.selection import score

FILE = "graph.arrow"
EMBEDDING = f"embedding-{embedding.VERSION}.arrow"
DERIVED = ("embedding", "names")
"""What the names start with of the files that can be made again from a version."""
WARM_BYTES = 200_000
"""Smaller uploads are encoded where an encoder is loaded. Larger ones would hold up its predictions."""


OPEN_SECONDS = 1
_open: dict[Path, Graph] = {}


class Facts(NamedTuple):
    """The columns of a graph's row that reading it gives."""

    nodes: int
    edges: int
    components: int
    isolated: int
    features: int
    recipe: Recipe
    read_as: dict[str, Any]
    warnings: list[Message]


class Prepared(NamedTuple):
    """A version whose blob is stored, and whose row is still to be written."""

    blob: str
    facts: Facts
    changes: Changes
    sheet: Sheet | None


def prepare(
    work: UnitOfWork,
    given: GraphInput,
    folder: str,
    base: GraphRow | None = None,
    progress: Progress = silent,
) -> Prepared:
    """Read a graph, and store its blob under `folder`."""
    file = work.scratch()
    earlier = (path(work, base.blob), base.recipe, base.read_as) if base else None
    encodes = given.encoder or (base and base.recipe.encoder)
    is_small = sum(one.path.stat().st_size for one in given.files.values()) < WARM_BYTES
    compute = work.compute_warm if encodes and is_small else work.compute
    facts, changes, sheet = compute(_read_into, file, given, work.settings, earlier, progress)
    if base and filecmp.cmp(file, path(work, base.blob), shallow=False):
        return Prepared(base.blob, facts, changes, sheet)
    files = {FILE: file}
    if base and (embedded := stored(work, f"{base.blob}/{EMBEDDING}")):
        carried = work.scratch()
        if work.compute(_carry_over, carried, embedded, path(work, base.blob), file):
            files[EMBEDDING] = carried
    return Prepared(work.put(folder, files), facts, changes, sheet)


def _carry_over(file: Path, embedded: Path, old: Path, new: Path) -> bool:
    before = embedding.Embedding.from_arrays(arrays.read_arrays(embedded))
    if after := updating.updated(before, graph_file.read_graph(old), graph_file.read_graph(new)):
        arrays.write_arrays(file, {**after.as_arrays()})
    return after is not None


def _read_into(
    file: Path,
    given: GraphInput,
    settings: Settings,
    earlier: tuple[Path, Recipe, dict] | None,
    progress: Progress,
) -> tuple[Facts, Changes, Sheet | None]:
    base = Reading(graph_file.read_graph(earlier[0]), *earlier[1:], warnings=[]) if earlier else None
    reading = read_graph(given, settings, base, progress)
    graph = reading.graph
    graph_file.write_graph(file, graph)
    facts = Facts(**sizes(graph), recipe=reading.recipe, read_as=reading.read_as, warnings=reading.warnings)
    return facts, reading.changes, reading.sheet


def sizes(graph: Graph) -> dict[str, Any]:
    return {
        "nodes": graph.n,
        "edges": graph.edge_count,
        "components": graph.component_count,
        "isolated": graph.n - int(np.count_nonzero(graph.degrees)),
        "features": 0 if graph.features is None else int(graph.features.shape[1]),
    }


def new_row(prepared: Prepared, id: str, name: str) -> GraphRow:
    return GraphRow(id=id, name=name, version=1, blob=prepared.blob, **prepared.facts._asdict())


def usual_name(given: GraphInput) -> str:
    return next((source.name for source in given.files.values()), "graph")


def in_use(work: UnitOfWork, id: str) -> GraphRow:
    """Give a graph from which nothing is erased until the work ends. This lock comes before all others."""
    work.lock(use_of(work.get(GraphRow, id).id), shared=True)
    return work.get(GraphRow, id, anew=True)


def delete(work: UnitOfWork, id: str) -> None:
    """Delete a graph, and with it its votes, recommendations, runs and their jobs."""
    locks.lock_votes(work, id)  # Votes and leases lock their rows in the other order, and could deadlock.
    locks.lock_assignments(work, id)
    work.session.execute(sa.delete(GraphRow).where(GraphRow.id == work.get(GraphRow, id).id))
    work.session.execute(sa.update(ReplyRow).filter_by(graph_id=id).values(status=ERASED, body=""))
    work.discard(f"graphs/{id}")


def path(work: UnitOfWork, blob: str) -> Path:
    return work.blobs.path(f"{blob}/{FILE}")


def derived(work: UnitOfWork, key: str, make: Callable[[UnitOfWork, Path], object]) -> Path:
    """A file that follows from a version of a graph. It is made when first needed, and again if damaged."""
    used = set(work.used)

    def task(own: UnitOfWork) -> None:
        own.used |= used
        if not stored(own, key):
            make(own, file := own.scratch())
            add_file(own, key, file)

    if not (found := stored(work, key)):
        work.share(key, task)
    return found or work.blobs.path(key)


def stored(work: UnitOfWork, key: str) -> Path | None:
    with suppress(Damaged):
        return work.blobs.path(key)
    return None


def add_file(work: UnitOfWork, key: str, file: Path) -> None:
    """Store a file beside a version of a graph. If that was deleted meanwhile, the file goes too."""
    id, version = key.split("/")[1], key.rpartition("/")[0]
    try:
        work.blobs.put(key, file)
    finally:
        # A batch's graph has no row until its job ends, and is not among those that the work has read.
        if (GraphRow, id) in work.used and not work.session.scalar(sa.select(GraphRow.id).filter_by(id=id)):
            work.blobs.remove(f"graphs/{id}")
        elif not work.blobs.backend.path(f"{version}/{FILE}"):
            work.blobs.remove(version)


def load(work: UnitOfWork, blob: str) -> Graph:
    """A graph stays open for a moment, since each vote and each `next` needs it."""
    file = path(work, blob)
    if (graph := _open.get(file)) is None:
        graph = _open[file] = graph_file.read_graph(file)
        closing = threading.Timer(OPEN_SECONDS, _open.pop, [file, None])
        closing.daemon = True
        closing.start()
    return graph


def curves(
    work: UnitOfWork, id: str, radii: Sequence[int], k: int, weighing: dict[str, Any]
) -> list[score.Curve]:
    return work.compute(_curves, path(work, work.get(GraphRow, id).blob), radii, k, weighing)


def _curves(file: Path, radii: Sequence[int], k: int, weighing: dict[str, Any]) -> list[score.Curve]:
    graph = graph_file.read_graph(file)
    return [score.curve(graph, r, k, **weighing) for r in radii]


def evaluate(work: UnitOfWork, id: str, sets: Sequence[Sequence[str]], r: int) -> list[score.Score]:
    return work.compute(_evaluate, path(work, work.get(GraphRow, id).blob), sets, r)


def _evaluate(file: Path, sets: Sequence[Sequence[str]], r: int) -> list[score.Score]:
    graph = graph_file.read_graph(file)
    positions = [graph.positions(ids, f"sets[{place}]") for place, ids in enumerate(sets)]
    return score.evaluate(graph, positions, r)
