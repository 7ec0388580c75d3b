"""Sharing one job among all workers.

The job cuts its work into shards, and lets go of its worker. Each shard is a job of its own, so only a lost
one is done again. The last to end puts their owner back on the queue, which then finds the results.
"""

from collections.abc import Callable, Sequence
from pathlib import Path

import sqlalchemy as sa

from labelcover.runtime.jobs import durable
from labelcover.runtime.storage.base import UNFINISHED
from labelcover.runtime.storage.store import UnitOfWork
from labelcover.runtime.storage.tables import JobRow, ShardRow, WorkerRow

SUFFIX = "_shard"
"""After the kind of a job, it gives that of its shards."""


def cut(work: UnitOfWork, job: JobRow, folder: str, files: Sequence[Path], queue: str) -> None:
    """Store each file under `folder` as a shard's source, and queue the first."""
    blob = work.put(folder, {str(number): file for number, file in enumerate(files)})
    shared = {"workspace": work.workspace, "owner_id": job.id, "queue": queue, "share": 1 / len(files)}
    rows = [{"id": f"{job.id}{at:08}", "source": f"{blob}/{at}"} for at in range(len(files))]
    if not _let_go(work, job, 0):
        raise durable.Superseded
    work.insert(ShardRow, [shared | row | {"is_queued": False} for row in rows])
    _go_on(work, job, queue)


def resume(work: UnitOfWork, job: JobRow) -> bool:
    """Say whether a job is still waiting for its shards, as it may be after a crash or a restore."""
    work.lock(f"shards {job.id}")
    left = sa.select(sa.func.sum(ShardRow.share)).filter_by(owner_id=job.id, result=None)
    if share := work.session.scalar(left):
        _let_go(work, job, 1 - share)
    return bool(share)


def results(work: UnitOfWork, owner_id: str) -> list[str]:
    keys = sa.select(ShardRow.result).filter_by(owner_id=owner_id).order_by(ShardRow.id)
    return [key for key in work.session.scalars(keys) if key]


def do(work: UnitOfWork, job: JobRow, folder: str, make: Callable[[Path, Path], None]) -> None:
    """Do a shard's job. `make` reads its source, and writes its result, which is stored under `folder`."""
    shard = work.get(ShardRow, job.id)
    make(work.blobs.path(shard.source), file := work.scratch())
    blob = work.put(folder, {"result": file})
    work.lock(f"shards {job.owner_id}")
    is_wanted = durable.change(
        work.session, JobRow.id == job.owner_id, progress=JobRow.progress + 0.99 * shard.share
    )
    durable.succeed(work, job)
    work.session.execute(sa.delete(JobRow).filter_by(id=job.id))
    shard.result = f"{blob}/result"
    if is_wanted:
        _go_on(work, work.get(JobRow, job.owner_id), shard.queue)


def _let_go(work: UnitOfWork, job: JobRow, done: float) -> bool:
    return durable.change(work.session, JobRow.id == job.id, worker_id=None, attempts=0, progress=0.99 * done)


def _go_on(work: UnitOfWork, owner: JobRow, queue: str) -> None:
    """Queue only as many as keep the workers busy, so that other jobs get their turn between them."""
    workers = sum(queue in queues for queues in work.session.scalars(sa.select(WorkerRow.queues)))
    theirs = JobRow.owner_id == owner.id, JobRow.id != owner.id, JobRow.status.in_(UNFINISHED)
    going = work.session.scalar(sa.select(sa.func.count()).where(*theirs)) or 0
    room = max(workers, 1) * (work.settings.job_slots if queue == "cpu" else 1) + 1 - going
    waiting = sa.select(ShardRow).filter_by(owner_id=owner.id, is_queued=False).order_by(ShardRow.id)
    chosen = work.session.scalars(waiting.limit(max(room, 0))).all()
    for shard in chosen:
        shard.is_queued = True
        job = JobRow(id=shard.id, kind=owner.kind + SUFFIX, owner_id=owner.id, graph_id=owner.graph_id)
        durable.enqueue(work, [job], queue)
    if not (going or chosen):
        durable.dispatch(work, [owner.id], queue)
