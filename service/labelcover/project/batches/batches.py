"""Batches: many graphs under one request. Each item is a job of its own, so it fails or ends alone."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, TypedDict

import sqlalchemy as sa

from labelcover.ingest.formats import archive
from labelcover.ingest.formats.source import Source
from labelcover.ingest.formats.tables.export import write_csv
from labelcover.ingest.formats.votes.headings import PICK_COLUMNS
from labelcover.ingest.options import ReadOptions
from labelcover.ingest.recipe import check_options
from labelcover.ingest.upload import of_one_file
from labelcover.messages import Code, Message, code_of
from labelcover.project.batches.tables import BatchItemRow, BatchRow
from labelcover.project.items import graphs
from labelcover.project.picks import recommendations
from labelcover.project.picks.tables import RecommendationRow
from labelcover.runtime.errors import BadInput
from labelcover.runtime.jobs import durable
from labelcover.runtime.progress import Progress
from labelcover.runtime.storage.base import UNFINISHED, new_id
from labelcover.runtime.storage.store import Store, UnitOfWork
from labelcover.runtime.storage.tables import JobRow
from labelcover.selection.request import Request
from labelcover.selection.result import weighted_columns

GROUP = 25
"""The most items that one worker takes at once. A slot starts only one group per poll of the queue."""
FEWEST_GROUPS = 8
"""A small batch is still split this far, so that several workers can share it."""


def submit(work: UnitOfWork, files: Sequence[Source], request: Request, options: ReadOptions) -> BatchRow:
    durable.check_room(work)
    check_options(options, work.settings, None, has_edges=True, has_features=False)
    id = new_id()
    entries = [
        (number, name, entry)
        for number, file in enumerate(files)
        for name, entry in _graphs_in(work, file, alone=len(files) == 1)
    ]
    if not entries:
        raise BadInput("batch_without_files")
    work.settings.check("max_batch_files", len(entries), "The number of graphs in the batch")
    folder = work.put(f"batches/{id}", {str(number): file.path for number, file in enumerate(files)})

    batch = work.add(BatchRow(id=id, request=request, overrides=options.as_dict()))
    items = [
        BatchItemRow(id=f"{id}{at:08}", batch_id=id, name=name, blob=f"{folder}/{number}", entry=entry)
        for at, (number, name, entry) in enumerate(entries)
    ]
    work.add_all(items)
    size = min(GROUP, -(-len(items) // FEWEST_GROUPS))
    for first in range(0, len(items), size):
        durable.enqueue(
            work, [JobRow(id=item.id, kind="item", owner_id=id) for item in items[first : first + size]]
        )
    work.discard(f"batches/{id}", after_owner_id=id)
    return batch


def _graphs_in(work: UnitOfWork, file: Source, alone: bool) -> list[tuple[str, int | None]]:
    try:
        names = archive.entries(file, work.settings)
    except BadInput:
        if alone:
            raise
        names = None  # Among other files a broken one fails alone, when its job reads it.
    return [(file.name, None)] if names is None else [(name, at) for at, name in enumerate(names)]


def run_job(work: UnitOfWork, job: JobRow, progress: Progress) -> None:
    item = work.get(BatchItemRow, job.id)
    batch = work.get(BatchRow, item.batch_id)
    source = Source(work.blobs.path(item.blob), item.name)
    if item.entry is not None:
        source = archive.extract(source, item.entry, work.scratch(), work.settings)
    upload = of_one_file(source, ReadOptions(**batch.overrides), work.settings)
    # The item's id, so that the blobs of an attempt that was killed go when the graph is deleted.
    graph = graphs.new_row(graphs.prepare(work, upload, f"graphs/{item.id}"), item.id, item.name)
    result = recommendations.compute(work, graph, batch.request, progress)
    durable.succeed(work, job)
    item.graph_id = work.add(graph).id
    recommendation = RecommendationRow(request=batch.request, audit=batch.request.audit)
    recommendations.finish(work, recommendation, graph, result)
    item.recommendation_id = recommendation.id


class BatchState(TypedDict):
    id: str
    created_at: float
    status: str
    progress: float
    error: str | None
    error_code: Code | None
    total: int
    done: int
    failed: int


def describe(work: UnitOfWork, batch: BatchRow) -> BatchState:
    by_status = (
        sa.select(JobRow.status, sa.func.count()).where(JobRow.owner_id == batch.id).group_by(JobRow.status)
    )
    counts = Counter(dict(work.session.execute(by_status).all()))
    total, waiting = counts.total(), sum(counts[status] for status in UNFINISHED)
    if waiting:
        status = "queued" if counts["queued"] == total else "running"
    else:
        status = "cancelled" if counts["cancelled"] else "succeeded" if counts["succeeded"] else "failed"
    error = Message("batch_failed") if status == "failed" else None
    return {
        "id": batch.id,
        "created_at": batch.created_at,
        "status": status,
        "progress": (counts["succeeded"] + counts["failed"]) / max(total, 1),
        "error": error,
        "error_code": code_of(error) if error else None,
        "total": total,
        "done": counts["succeeded"],
        "failed": counts["failed"],
    }


def results(work: UnitOfWork, id: str) -> Iterator[str]:
    """The picks of the items that have succeeded so far, as CSV. It outlives the work."""
    batch = work.get(BatchRow, id)
    weighted = weighted_columns(batch.request)
    columns = ("name", "graph_id", "recommendation_id", *PICK_COLUMNS, *weighted)
    return write_csv(columns, _picks(work.store, batch.id, ["id", "gain", "covered", *weighted]))


def _picks(store: Store, id: str, fields: list[str]) -> Iterator[list[Any]]:
    finished = sa.select(BatchItemRow.id, BatchItemRow.name, RecommendationRow).where(
        BatchItemRow.batch_id == id
    )
    finished = finished.join(RecommendationRow, RecommendationRow.id == BatchItemRow.recommendation_id)
    last = ""
    while True:
        with store.session() as session:
            rows = session.execute(
                finished.where(BatchItemRow.id > last).order_by(BatchItemRow.id).limit(50)
            ).all()
        if not rows:
            return
        last = rows[-1][0]
        for _, name, row in rows:
            for rank, pick in enumerate(row.result.rows() if row.result else [], 1):
                yield [name, row.graph_id, row.id, rank, *map(pick.get, fields)]


def delete(work: UnitOfWork, id: str) -> None:
    """Delete a batch, and stop what is left of it. The graphs that it has made stay."""
    batch = work.get(BatchRow, id)
    durable.delete(work, batch)
