"""Having all workers encode an upload's texts. Its job reads the files once to find them, and once after."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import sqlalchemy as sa

from labelcover.features.encoder import Encoder
from labelcover.features.encoding import encode
from labelcover.ingest.texts import ENCODE
from labelcover.project.items import text_shards
from labelcover.runtime.jobs import shards
from labelcover.runtime.progress import Progress, silent
from labelcover.runtime.settings import Settings
from labelcover.runtime.storage import arrays
from labelcover.runtime.storage.store import UnitOfWork
from labelcover.runtime.storage.tables import JobRow, ShardRow


class _HandedOver(Exception):
    """The job goes on once its shards have ended."""


@contextmanager
def shared(work: UnitOfWork, job: JobRow) -> Iterator[None]:
    """Leave the block if it meets many texts without vectors. It must have written no row by then."""
    keys = shards.results(work, job.id)

    def by_shards(
        encoder: Encoder, texts: pa.Array, settings: Settings, progress: Progress = silent
    ) -> tuple[np.ndarray, np.ndarray]:
        if keys:
            return _gathered(
                [arrays.read_arrays(work.blobs.path(key)) for key in keys], encoder, texts, settings
            )
        distinct, queue = texts.unique(), text_shards.queue_for(work, encoder)
        if len(parts := text_shards.slices(distinct, queue)) == 1:
            return encode(encoder, texts, settings, progress)
        files = [work.scratch() for _ in parts]
        for file, part in zip(files, parts, strict=True):
            arrays.write_arrays(file, {"encoder": pa.array([json.dumps(encoder)]), "texts": distinct[part]})
        shards.cut(work, job, f"uploads/{job.id}", files, queue)
        raise _HandedOver

    before = ENCODE.set(by_shards)
    try:
        yield
        work.session.execute(sa.delete(ShardRow).filter_by(owner_id=job.id))
    except _HandedOver:
        pass
    finally:
        ENCODE.reset(before)


def _gathered(
    parts: list[dict], encoder: Encoder, texts: pa.Array, settings: Settings
) -> tuple[np.ndarray, np.ndarray]:
    """The graph may have changed since the shards were cut, so some texts may still need encoding."""
    if _encoder_of(parts[0]) != encoder:
        return encode(encoder, texts, settings)
    rows = pc.index_in(texts, pa.concat_arrays([part["texts"] for part in parts])).fill_null(-1).to_numpy()
    vectors, is_cut = (np.concatenate([part[name] for part in parts])[rows] for name in ("vectors", "cut"))
    is_cut = is_cut.astype(bool)
    if len(new := np.flatnonzero(rows < 0)):
        vectors[new], is_cut[new] = encode(encoder, texts.take(new), settings)
    return vectors, is_cut


def _encoder_of(part: dict) -> Encoder:
    return Encoder(*json.loads(part["encoder"][0].as_py()))


def run_job(work: UnitOfWork, job: JobRow, progress: Progress) -> None:
    def make(source: Path, result: Path) -> None:
        part = arrays.read_arrays(source)
        vectors, is_cut = encode(_encoder_of(part), part["texts"], work.settings)
        arrays.write_arrays(result, part | {"vectors": vectors, "cut": is_cut.astype(np.uint8)})

    shards.do(work, job, f"uploads/{job.owner_id}", make)
