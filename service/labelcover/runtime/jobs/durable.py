"""Putting jobs on the durable queue, and the changes of state that their rows go through.

A job's row is the truth about it. DBOS only makes sure that some worker looks at it, at least once.
"""

from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

import sqlalchemy as sa
from sqlalchemy.orm import Session

from labelcover.messages import code_of
from labelcover.runtime.errors import Busy
from labelcover.runtime.storage import database
from labelcover.runtime.storage.base import UNFINISHED, Resource, new_id
from labelcover.runtime.storage.store import Store, UnitOfWork
from labelcover.runtime.storage.tables import JobRow, WorkerRow

if TYPE_CHECKING:
    from dbos import DBOSClient

QUEUES = ("cpu", "gpu")
WORKFLOW = "run_jobs"
APPLICATION_VERSION = "1"
"""Never change this: workers take only the workflows of their own version, and would strand the rest."""


class Superseded(Exception):
    """The job was cancelled, deleted or finished by another attempt. This attempt stores nothing."""


def migrate_queue(store: Store) -> None:
    from dbos import DBOS

    with database.outage_as_refusal():
        DBOS.migrate(store.engine.url.render_as_string(hide_password=False))


@cache
def _client(engine: sa.Engine) -> "DBOSClient":
    from dbos import DBOSClient, DBOSPortableJSONSerializer

    return DBOSClient(system_database_engine=engine, serializer=DBOSPortableJSONSerializer(), lazy=True)


def check_room(work: UnitOfWork) -> None:
    """Refuse new work while the workspace's queue is full."""
    query = sa.select(sa.func.count()).where(
        JobRow.workspace == work.workspace, JobRow.status.in_(UNFINISHED)
    )
    waiting = work.session.scalar(query) or 0
    if waiting >= work.settings.max_queued_jobs:
        raise Busy("job_queue_full", waiting=waiting, most=work.settings.max_queued_jobs)


def queue_for_encoding(work: UnitOfWork) -> str:
    """Choose the queue of a job that runs a sentence encoder: gpu, where a worker takes that."""
    has_gpu = any("gpu" in queues for queues in work.session.scalars(sa.select(WorkerRow.queues)))
    return "gpu" if has_gpu else "cpu"


def enqueue(work: UnitOfWork, jobs: Sequence[JobRow], queue: str = "cpu") -> None:
    """Have one worker run the jobs in turn. They leave only if the work is committed."""
    work.add_all(jobs)
    dispatch(work, [job.id for job in jobs], queue)


def dispatch(work: UnitOfWork, ids: list[str], queue: str) -> None:
    if run_here := work.store.run_jobs:
        sa.event.listen(work.session, "after_commit", lambda _: run_here(ids), once=True)
        return
    put_on_queue(work.session.connection(), work.workspace, ids, queue, new_id())


def put_on_queue(
    connection: sa.Connection, workspace: str, ids: list[str], queue: str, workflow_id: str
) -> None:
    """Queue jobs that have their rows. A second call with the same `workflow_id` adds nothing."""
    _client(connection.engine).enqueue_in_transaction(
        connection,
        {
            "workflow_name": WORKFLOW,
            "queue_name": queue,
            "queue_partition_key": workspace,
            "workflow_id": workflow_id,
            "app_version": APPLICATION_VERSION,
        },
        ids,
    )


def change(session: Session, which: sa.ColumnElement[bool], **values: Any) -> bool:
    """Update the chosen jobs that are unfinished, and say whether there were any. An end is final."""
    if "error" in values:
        values["error_code"] = values["error"] and code_of(values["error"])
    update = sa.update(JobRow).where(which, JobRow.status.in_(UNFINISHED)).values(values)
    return session.connection().execute(update).rowcount > 0


def cancel(work: UnitOfWork, owner_id: str) -> bool:
    """End a resource's jobs, and say whether any had not ended. Their workers kill the processes."""
    had_any = change(work.session, JobRow.owner_id == owner_id, status="cancelled", error=None)
    work.session.expire_all()
    return had_any


def delete(work: UnitOfWork, owner: Resource) -> None:
    """Delete a resource with its jobs, which stops them as `cancel` does."""
    work.session.execute(sa.delete(JobRow).where(JobRow.owner_id == owner.id))
    work.session.delete(owner)


def succeed(work: UnitOfWork, job: JobRow) -> None:
    """End a job in the transaction that stores its result, so that it ends exactly once."""
    if not change(work.session, JobRow.id == job.id, status="succeeded", progress=1.0, error=None):
        raise Superseded
