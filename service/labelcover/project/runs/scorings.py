"""Scorings: asking for a run's predictions of a whole table, and reading them."""

from collections.abc import Iterator

import pyarrow as pa
import pyarrow.parquet as pq

from labelcover.ingest import traits
from labelcover.ingest.formats.source import Source
from labelcover.ingest.formats.tables.streams import write_parquet
from labelcover.ingest.options import ReadOptions
from labelcover.project.items import graphs
from labelcover.project.runs import predictions, unseen
from labelcover.project.runs.tables import RunRow, ScoringRow
from labelcover.runtime.errors import Conflict
from labelcover.runtime.jobs import durable, shards
from labelcover.runtime.storage.base import new_id
from labelcover.runtime.storage.store import UnitOfWork
from labelcover.runtime.storage.tables import JobRow


def submit(
    work: UnitOfWork, run_id: str, table: Source, options: ReadOptions, probabilities: bool
) -> ScoringRow:
    run = work.get(RunRow, run_id)
    unseen.require_portable(run)
    has_columns = run.recipe.text_columns or run.recipe.feature_columns
    if not has_columns or traits.sent_features(graphs.load(work, run.graph_blob), run.recipe) is not None:
        raise Conflict("run_reads_no_table")
    durable.check_room(work)
    row = ScoringRow(id=new_id(), run_id=run.id, graph_id=run.graph_id, name=table.name, warnings=[])
    row.options, row.probabilities = options.as_dict(), probabilities
    row.blob = work.put(f"{row.folder}/table", {"file": table.path}) + "/file"
    work.add(row)
    work.discard(f"{row.folder}/table", after_owner_id=row.id)
    durable.enqueue(work, [JobRow(id=row.id, kind="scoring", owner_id=row.id, graph_id=row.graph_id)])
    return row


def result(work: UnitOfWork, id: str) -> Iterator[bytes]:
    """Give the shards' results as one file of Parquet, a shard at a time. It outlives the work."""
    predictions.require_succeeded(work.get(ScoringRow, id), "scoring")
    keys, blobs = shards.results(work, id), work.blobs

    def read(key: str) -> pa.Table:
        return pq.ParquetFile(blobs.path(key)).read(use_threads=False)

    return write_parquet(read(keys[0]).schema, map(read, keys))


def delete(work: UnitOfWork, row: ScoringRow) -> None:
    durable.delete(work, row)
    work.discard(row.folder)
