"""The state of the service as a whole."""

from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import sqlalchemy as sa

from labelcover.graph.build import numbered
from labelcover.graph.waves import load_wave_kernels
from labelcover.labels.state import LabelState
from labelcover.runtime.storage.base import new_id
from labelcover.runtime.storage.store import Store
from labelcover.runtime.storage.tables import JobRow, WorkerRow
from labelcover.selection.cover.optimise.improve import load_kernels
from labelcover.selection.registry import STRATEGIES
from labelcover.selection.request import Request
from labelcover.selection.select import select


def check(store: Store) -> dict[str, Any]:
    """Refuse unless the disk has room, and both the database and the blob store can be written."""
    store.headroom.refuse_if_full()
    store.headroom.keep()
    with store.session() as session:
        if store.engine.dialect.name != "sqlite":  # There it would queue behind every other write.
            session.execute(sa.delete(WorkerRow).where(sa.false()))
        workers = session.scalar(sa.select(sa.func.count(WorkerRow.id)))
    probe = store.scratch / new_id()
    try:
        probe.write_text("ready")
        store.blobs.backend.put({"ready/probe": probe})
    finally:
        probe.unlink(missing_ok=True)
    return {"status": "ready", "workers": workers}


def load_rare_kernels() -> None:
    """Compile, into the cache on disk, what would otherwise slow the first request that needs it."""
    ring = numbered(9, np.arange(9), np.roll(np.arange(9), 1))
    select(ring, Request(g=1, engine="compiled"))
    load_kernels()
    select(ring, Request(k=2, engine="sampled"))
    load_wave_kernels(ring.csr)
    select(replace(ring, data=pa.table({"cost": np.arange(9)})), Request(g=1, cost_column="cost"))
    for strategy in STRATEGIES.values():
        select(ring, Request(k=2, strategy=strategy.name, wanted="any" if strategy.needs_class else None))
    table = numbered(12, np.arange(12), np.zeros(12, int), np.eye(12, 3, dtype=np.float32).cumsum(axis=0))
    select(table, Request(k=1, strategy="review"), LabelState(np.arange(12), np.arange(12) % 2, "ab"))


def counts(store: Store) -> tuple[list[Any], list[Any]]:
    """The jobs of each kind and status, and each live worker's queues. These span all machines."""
    jobs = sa.select(JobRow.kind, JobRow.status, sa.func.count()).group_by(JobRow.kind, JobRow.status)
    with store.session() as session:
        return list(session.execute(jobs)), list(session.scalars(sa.select(WorkerRow.queues)))
