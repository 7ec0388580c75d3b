"""Restoring a backup into an empty place, whole or not at all."""

import shutil
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from zipfile import ZipFile

import sqlalchemy as sa
from sqlalchemy.orm import Session

from labelcover.project.runs.tables import RunRow
from labelcover.project.upkeep import backup_file, verify
from labelcover.project.upkeep.backup_file import Manifest
from labelcover.project.upkeep.upgrade import upgrade
from labelcover.runtime.errors import BadInput, Conflict, Refusal, full_disk_as_refusal
from labelcover.runtime.jobs import durable
from labelcover.runtime.settings import Settings
from labelcover.runtime.storage import database, migrate, rows
from labelcover.runtime.storage.base import UNFINISHED, new_id
from labelcover.runtime.storage.blobs import CHECKSUM
from labelcover.runtime.storage.store import Store
from labelcover.runtime.storage.tables import JobRow, TrashRow, WorkerRow

GROUP = 25
"""The most items of a batch that go back on the queue together."""


def restore(settings: Settings, path: Path) -> Manifest:
    """Do all of it in one transaction, which a service that starts meanwhile waits for."""
    with backup_file.opened(path) as (archive, manifest):
        store = Store(settings)
        try:
            _look_first(store, manifest)
            durable.migrate_queue(store)
            with full_disk_as_refusal(), migrate.migrating(store) as connection:
                _require_empty(store, connection, manifest)
                _restore_rows(connection, archive, manifest, path)
                _queue_jobs(connection)
                _restore_blobs(store, archive, manifest)
            upgrade(store)
        finally:
            store.engine.dispose()
    return manifest


def _marker(manifest: Manifest) -> str:
    """Name the blob that marks an unfinished restore of this backup, which may be done again over it."""
    return f"restoring/{manifest['id']}"


def _look_first(store: Store, manifest: Manifest) -> None:
    """Refuse a place before even the queue's tables are made there."""
    try:
        with store.session() as session:
            _require_empty(store, session.connection(), manifest)
    except sa.exc.DatabaseError as error:
        raise Conflict("restore_database_not_empty", found=f"what cannot be read ({error.orig})") from error


def _require_empty(store: Store, connection: sa.Connection, manifest: Manifest) -> None:
    """A place where this release has only been started is empty too."""
    if migrate.revision_of(connection) not in (None, migrate.head()):
        raise Conflict("restore_database_not_empty", found="the tables of another release")
    for table in rows.described(connection, backup_file.our_tables()):
        if table.name == WorkerRow.__tablename__:
            _require_no_worker(connection)
        elif connection.scalar(sa.select(sa.exists().select_from(table))):
            raise Conflict("restore_database_not_empty", found=f"rows in `{table.name}`")
    keys = {key for key in store.blobs.backend.listing() if not key.startswith("ready/")}
    if _marker(manifest) in keys:
        own = {_marker(manifest), *manifest["blobs"]}
        keys = {key for key in keys if key.removesuffix(CHECKSUM) not in own and not key.endswith(".partial")}
    if keys:
        raise Conflict("restore_blobs_not_empty", keys=sorted(keys))


def _require_no_worker(connection: sa.Connection) -> None:
    for id in connection.scalars(sa.select(WorkerRow.id)).all():
        with database.lock(connection, id, wait=False) as is_gone:
            if not is_gone:
                raise Conflict("restore_while_running")


def _restore_rows(connection: sa.Connection, archive: ZipFile, manifest: Manifest, path: Path) -> None:
    """Make the tables as the backup's release had them, fill them, and migrate from there."""
    for table in reversed(rows.described(connection, [*backup_file.our_tables(), "alembic_version"])):
        table.drop(connection)
    migrate.upgrade_to(connection, manifest["migration"])
    counts = {}
    try:
        for table in rows.described(connection, list(manifest["tables"])):
            with archive.open(backup_file.rows_entry(table.name)) as entry:
                counts[table.name] = rows.read(connection, table, entry)
    except (KeyError, TypeError, ValueError, sa.exc.IntegrityError, sa.exc.DataError) as error:
        reason = f"a row of `{table.name}` does not fit ({getattr(error, 'orig', error)})"
        raise BadInput("backup_damaged", path=path, reason=reason) from error
    if counts != manifest["tables"]:
        raise BadInput("backup_damaged", path=path, reason="it lacks rows that its manifest counts")
    migrate.upgrade_to(connection, "head")
    backup_file.require_keys(path, verify.needed_blobs(Session(connection)))
    backup_file.require_keys(path, connection.scalars(sa.select(TrashRow.folder)).all())


def _queue_jobs(connection: sa.Connection) -> None:
    """Queue the unfinished jobs. Those that were running start again, and get that attempt back."""
    session = Session(connection)
    session.execute(sa.delete(WorkerRow))
    running = JobRow.status == "running"
    durable.change(session, running, status="queued", progress=0.0, attempts=JobRow.attempts - 1)
    unfinished = JobRow.status.in_(UNFINISHED)
    runs = session.execute(sa.select(RunRow.id, RunRow.config).where(RunRow.job.has(unfinished)))
    need_gpu = {id for id, config in runs if config.device == "cuda"}
    jobs_of = defaultdict(list)
    for job in session.scalars(sa.select(JobRow).where(unfinished).order_by(JobRow.id)):
        jobs_of[job.workspace, job.owner_id].append(job.id)
    for (workspace, owner_id), ids in jobs_of.items():
        queue = "gpu" if owner_id in need_gpu else "cpu"
        for first in range(0, len(ids), GROUP):
            durable.put_on_queue(connection, workspace, ids[first : first + GROUP], queue, new_id())


def _restore_blobs(store: Store, archive: ZipFile, manifest: Manifest) -> None:
    backend, file = store.blobs.backend, store.scratch / new_id()
    try:
        file.touch()
        backend.put({_marker(manifest): file})
        for key in manifest["blobs"]:
            with archive.open(backup_file.blob_entry(key)) as entry, file.open("wb") as copy:
                shutil.copyfileobj(entry, copy, backup_file.BLOCK_BYTES)
            store.blobs.put(key, file)
            backend.forget(key)
            backend.forget(key + CHECKSUM)
        for key in backend.listing():
            if key.endswith(".partial"):
                backend.drop(key)
        backend.remove("restoring")
    except BaseException:
        with suppress(Refusal):  # If the store is down, the marker stays.
            for key in manifest["blobs"]:
                store.blobs.drop(key)
            backend.remove("restoring")
        raise
    finally:
        file.unlink(missing_ok=True)
