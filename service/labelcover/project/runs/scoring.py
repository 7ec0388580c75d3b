"""The jobs of a scoring: one cuts its table into shards, and others predict them."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from labelcover.ingest.formats.source import Source
from labelcover.ingest.new_items import NewItems, item_parts
from labelcover.ingest.options import ReadOptions
from labelcover.ingest.recipe import Recipe
from labelcover.ingest.traits import texts_of
from labelcover.labels import sets
from labelcover.learning.answers import answers
from labelcover.messages import Message
from labelcover.project.items import text_shards
from labelcover.project.runs.bundle import Bundle
from labelcover.project.runs.tables import RunRow, ScoringRow
from labelcover.project.runs.unseen import Stored
from labelcover.runtime.jobs import durable, shards
from labelcover.runtime.progress import Progress
from labelcover.runtime.storage import arrays
from labelcover.runtime.storage.store import UnitOfWork
from labelcover.runtime.storage.tables import JobRow

MOST_ROWS = 100_000
"""In a shard."""
ROWS_AT_ONCE = 5000


def run_job(work: UnitOfWork, job: JobRow, progress: Progress) -> None:
    if shards.resume(work, job):
        return
    row = work.get(ScoringRow, job.id)
    if row.rows is not None:
        durable.succeed(work, job)
        return
    recipe, count, files = work.get(RunRow, row.run_id).recipe, 0, []
    warnings: dict[str, Message] = {}
    source, queue = Source(work.blobs.path(row.blob), row.name), text_shards.queue_for(work, recipe.encoder)
    for items in item_parts(recipe, source, ReadOptions(**row.options), work.settings):
        cells = pa.table(items.data)
        for part in _slices(cells, recipe, queue):
            files.append(work.scratch())
            columns = {f"data {name}": column[part] for name, column in (items.data or {}).items()}
            arrays.write_arrays(files[-1], {"ids": items.ids[part], **columns})
        count += len(cells)
        warnings = {one.code: one for one in items.warnings} | warnings
    shards.cut(work, job, f"{row.folder}/table", files, queue)
    row.rows, row.warnings = count, [*warnings.values()]


def _slices(cells: pa.Table, recipe: Recipe, queue: str) -> list[slice]:
    if recipe.encoder:
        return text_shards.slices(texts_of(cells, recipe), queue)
    step = -(-len(cells) // -(-len(cells) // MOST_ROWS))
    return [slice(first, first + step) for first in range(0, len(cells), step)]


def run_shard(work: UnitOfWork, job: JobRow, progress: Progress) -> None:
    row = work.get(ScoringRow, job.owner_id)
    model = Stored.of(work, work.get(RunRow, row.run_id)).opened()

    def make(source: Path, result: Path) -> None:
        stored = arrays.read_arrays(source)
        ids = stored.pop("ids")
        items = NewItems.of(
            model.recipe, ids, {name.removeprefix("data "): one for name, one in stored.items()}, []
        )
        parts = (items.part(slice(at, at + ROWS_AT_ONCE)) for at in range(0, len(ids), ROWS_AT_ONCE))
        found = (
            _columns(model, model.predict(*part, [None] * part[0], work.settings), row.probabilities)
            for part in parts
        )
        pq.write_table(pa.concat_tables(found).add_column(0, "node", ids), result)

    shards.do(work, job, f"{row.folder}/results", make)


def _columns(model: Bundle, rows: np.ndarray, probabilities: bool) -> pa.Table:
    found = answers(rows, model.classes, model.multi_label)
    if model.multi_label:
        labels = {
            "labels": pa.array([*map(sets.split, found.labels)], pa.list_(pa.string())).take(found.codes)
        }
    else:
        labels = {"label": pa.array(found.labels).take(found.codes)}
    shares = {f"p({name})": rows[:, at] for at, name in enumerate(model.classes) if probabilities}
    return pa.table(labels | {"confidence": found.confidence} | shares)
