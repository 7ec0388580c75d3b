"""Writing a project as a pack, as of one moment, while its labelling goes on."""

from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import sqlalchemy as sa

from labelcover.graph.core import Graph
from labelcover.graph.edges import IN
from labelcover.ingest.formats import packs
from labelcover.ingest.formats.tables.streams import write_parquet
from labelcover.project.acceptances import verdicts
from labelcover.project.acceptances.tables import FILE, AcceptanceRow
from labelcover.project.export import dataset
from labelcover.project.finish import finishes
from labelcover.project.finish.tables import LEDGER
from labelcover.project.items import graphs
from labelcover.project.items.tables import GraphRow
from labelcover.project.runs import predictions, runs, unseen
from labelcover.project.runs.tables import RunRow
from labelcover.project.transfer import layout
from labelcover.project.votes import rules
from labelcover.runtime.storage import arrays
from labelcover.runtime.storage.store import Store, UnitOfWork
from labelcover.runtime.storage.tables import JobRow

_ROWS_AT_ONCE, _LARGE_ROWS_AT_ONCE = 20_000, 16


def export(work: UnitOfWork, graph_id: str) -> Path:
    """Give a file that lasts as long as the work."""
    graphs.in_use(work, graph_id)
    work.compute(_write, file := work.scratch(), work.store, work.workspace, graph_id)
    return file


def _write(file: Path, store: Store, workspace: str, graph_id: str) -> None:
    with store.snapshot(workspace) as work:
        row, finish = work.get(GraphRow, graph_id), finishes.current(work, graph_id)
        stored, data = _files(work, row), dataset.read(work, graph_id, None, None, finish)
        accepting = verdicts.in_force(work, graph_id)
        promise = (finish and finish.shown()["promise"]) or (accepting and accepting.shown["promise"])
        about = {
            "name": row.name,
            "exported_at": datetime.now(UTC).isoformat(timespec="seconds"),
            "classes": rules.class_list(work, graph_id).items,
            "promise": promise,
        }
        with packs.writing(file, layout.KIND, layout.FORMAT, about) as pack:
            pack.chunks("dataset.parquet", data.parquet())
            pack.table("edges.parquet", _edges(data.graph))
            for name in layout.TABLES:
                pack.chunks(
                    layout.entry(name), write_parquet(layout.schema(name), _rows(work, name, graph_id))
                )
            for name, content in stored.items():
                if isinstance(content, dict):
                    pack.arrays(name, content)
                else:
                    pack.chunks(name, [content])


def _files(work: UnitOfWork, graph: GraphRow) -> dict[str, dict | bytes]:
    """Open them all at once, since a file that is open may be deleted to no harm."""
    paths = {f"{layout.version(graph.version)}/{graphs.FILE}": graphs.path(work, graph.blob)}
    if finish := finishes.row_of(work, graph.id):
        paths[f"{layout.FINISH}/{LEDGER}"] = work.blobs.path(f"{finish.blob}/{LEDGER}")
    for row in work.session.scalars(sa.select(AcceptanceRow).filter_by(graph_id=graph.id)):
        paths[f"acceptances/{row.id}/{FILE}"] = work.blobs.path(f"{row.blob}/{FILE}")
    for run in work.session.scalars(
        sa.select(RunRow).where(RunRow.graph_id == graph.id, RunRow.blob.is_not(None))
    ):
        version = layout.version(run.graph_version)
        paths[f"{version}/{graphs.FILE}"] = graphs.path(work, run.graph_blob)
        paths |= {
            f"runs/{run.id}/{name}": predictions.path(work, run, name) for name in runs.files(run.portable)
        }
        if run.portable:
            name, path = unseen.embedding_of(work, run)
            paths[f"{version}/{name}"] = path
    return {
        name.removesuffix(".arrow"): arrays.read_arrays(path)
        if name.endswith(".arrow")
        else path.read_bytes()
        for name, path in paths.items()
    }


def _edges(graph: Graph) -> pa.Table:
    """List each edge once or, where they have directions, once for each."""
    sources = np.repeat(np.arange(graph.n), graph.degrees)
    is_listed = sources < graph.indices
    if graph.directions is not None:
        is_listed = np.where(graph.directions, graph.directions != IN, is_listed)
    columns = {
        "source": graph.ids.take(sources[is_listed]),
        "target": graph.ids.take(graph.indices[is_listed]),
    }
    return pa.table(columns | ({} if graph.weights is None else {"weight": graph.weights[is_listed]}))


def _rows(work: UnitOfWork, name: str, graph_id: str) -> Iterator[pa.Table]:
    """Work that has not succeeded is left out, and so are the picks that the queue has prepared."""
    table, schema = layout.table(name), layout.schema(name)
    columns: list[Any] = [
        sa.cast(one, sa.Text) if layout.is_json(one) else one for one in layout.columns(name)
    ]
    chosen = sa.select(*columns).where(table.c["id" if name == "graphs" else "graph_id"] == graph_id)
    is_large = name in ("runs", "recommendations")
    if is_large:
        chosen = chosen.where(~sa.exists().where(JobRow.id == table.c.id, JobRow.status != "succeeded"))
    if name == "assignments":
        chosen = chosen.where(table.c.kind != "prepared")
    chosen = chosen.order_by(*table.primary_key).execution_options(
        yield_per=_LARGE_ROWS_AT_ONCE if is_large else _ROWS_AT_ONCE
    )
    for rows in work.session.connection().execute(chosen).partitions():
        yield pa.table([*map(list, zip(*rows, strict=True))], schema=schema)
