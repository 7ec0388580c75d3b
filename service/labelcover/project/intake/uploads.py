"""Uploads as long work: the files are stored as they came, and a job reads them."""

import json
from typing import Any

from labelcover.ingest.formats.source import Source
from labelcover.ingest.given import Edges, GraphInput, Upload
from labelcover.ingest.upload import check
from labelcover.project.intake import intake, sharding
from labelcover.project.items import graphs
from labelcover.project.items.tables import GraphRow, UploadRow
from labelcover.runtime.jobs import durable, shards
from labelcover.runtime.progress import Progress, silent
from labelcover.runtime.storage.base import new_id
from labelcover.runtime.storage.store import UnitOfWork
from labelcover.runtime.storage.tables import JobRow

EDGES = "edges"
"""The file that holds a JSON body's edges and nodes."""


def submit(
    work: UnitOfWork, given: GraphInput, name: str | None, graph_id: str | None = None, dry_run: bool = False
) -> UploadRow:
    """With `graph_id`, it adds to that graph."""
    base = work.get(GraphRow, graph_id) if graph_id else None
    durable.check_room(work)
    check(given, work.settings, base.recipe if base else None)
    files = given.files
    if isinstance(given, Edges):
        files = {EDGES: Source(work.scratch(), EDGES)}
        files[EDGES].path.write_text(json.dumps(vars(given)))
    row = UploadRow(id=new_id(), graph_id=graph_id, name=name or (None if base else graphs.usual_name(given)))
    row.options, row.dry_run = given.as_dict(), dry_run
    encodes = row.options.get("encoder") or (base and base.recipe.encoder)
    return enqueue(work, row, files, "upload", durable.queue_for_encoding(work) if encodes else "cpu")


def enqueue(
    work: UnitOfWork, row: UploadRow, files: dict[str, Source], kind: str, queue: str = "cpu"
) -> UploadRow:
    row.files = {field: one.name for field, one in files.items()}
    row.blob = work.put(f"uploads/{row.id}", {field: one.path for field, one in files.items()})
    work.add(row)
    work.discard(f"uploads/{row.id}", after_owner_id=row.id)
    durable.enqueue(work, [JobRow(id=row.id, kind=kind, owner_id=row.id, graph_id=row.graph_id)], queue)
    return row


def files_of(work: UnitOfWork, row: UploadRow) -> dict[str, Source]:
    return {field: Source(work.blobs.path(f"{row.blob}/{field}"), name) for field, name in row.files.items()}


def run_job(work: UnitOfWork, job: JobRow, progress: Progress) -> None:
    if shards.resume(work, job):
        return
    row = work.get(UploadRow, job.id)
    files = files_of(work, row)
    fields: dict[str, Any] = (
        json.loads(files[EDGES].path.read_text()) if EDGES in files else files | row.options
    )
    given = Edges(**fields) if EDGES in files else Upload(**fields)
    with sharding.shared(work, job):
        progress = silent if job.progress else progress  # Its shards have done most.
        if row.graph_id:
            outcome = intake.grow(work, row.graph_id, given, row.name, row.dry_run, progress)
        else:
            outcome = intake.create(work, given, str(row.name), row.id, progress)
        row.graph_id, row.counts = outcome.graph["id"], outcome.counts
        durable.succeed(work, job)


def delete(work: UnitOfWork, id: str) -> None:
    """Delete an upload, and stop it. What it has already made stays."""
    row = work.get(UploadRow, id)
    durable.delete(work, row)
