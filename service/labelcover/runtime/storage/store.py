"""The database and the blob store together, and the unit of work on them."""

import logging
import random
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar
from weakref import WeakValueDictionary

import sqlalchemy as sa
from sqlalchemy.orm import Session

from labelcover.runtime.errors import (
    BadInput,
    Broken,
    Busy,
    Conflict,
    NotFound,
    Unavailable,
    full_disk_as_refusal,
)
from labelcover.runtime.settings import Settings
from labelcover.runtime.storage import database, rows
from labelcover.runtime.storage.backends import open_backend
from labelcover.runtime.storage.base import Base, Resource, new_id
from labelcover.runtime.storage.blobs import Blobs
from labelcover.runtime.storage.dispatch import Dispatch, Task
from labelcover.runtime.storage.headroom import Headroom
from labelcover.runtime.storage.tables import ReplyRow, TrashRow
from labelcover.runtime.waiting import FairSemaphore

log = logging.getLogger(__name__)

R = TypeVar("R", bound=Resource)

REPLY_SECONDS = 7 * 86400
SCRATCH_SECONDS = 86400
LOCK_POLL_SECONDS = 0.004
_UNCONDITIONAL = TrashRow.after_owner_id.is_(None)
_KEEP_BLOBS = "keep blobs"
"""The lock that a backup holds alone, and that those who remove blobs share."""


class Store:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.scratch = Path(settings.data_dir).resolve() / "scratch"
        try:
            self.scratch.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise BadInput("data_folder_unusable", reason=error) from error
        self.engine = database.connect(settings)
        self.blobs = Blobs(open_backend(settings), self._remove_blobs)
        self.headroom = Headroom(self.scratch.parent)
        self._mutexes: WeakValueDictionary[str, FairSemaphore] = WeakValueDictionary()
        self._guard = threading.Lock()
        self.run_jobs: Callable[[list[str]], None] | None = None
        """Takes the ids of new jobs, where this process runs them itself in place of the durable queue."""

    def __reduce__(self) -> tuple:
        """A child process that is sent a store opens its own, once."""
        return _open, (self.settings,)

    def mutex(self, lock: str) -> FairSemaphore:
        """Get what the threads of this process queue on when they want a lock."""
        with self._guard:
            return self._mutexes.setdefault(lock, FairSemaphore(1))

    @contextmanager
    def session(self) -> Iterator[Session]:
        """A transaction, committed if the block ends well."""
        with database.outage_as_refusal(), Session(self.engine, expire_on_commit=False) as session:
            yield session
            session.commit()

    @contextmanager
    def work(self, workspace: str, dispatch: Dispatch | None = None) -> Iterator["UnitOfWork"]:
        """Everything that the block stores is kept if it ends well, and nothing otherwise."""
        work = None
        try:
            with full_disk_as_refusal(), ExitStack() as held, self.session() as session, _race_as_refusal():
                work = UnitOfWork(self, session, workspace, dispatch or Dispatch(), held)
                yield work
                if work.new_folders:
                    session.execute(sa.delete(TrashRow).where(TrashRow.id.in_(work.new_folders)))
                session.flush()
        except BaseException as error:
            # Waiting for a store that does not answer would only delay saying so. A worker removes them.
            if work and work.new_folders and not isinstance(error, Unavailable):
                self._try_to_empty_trash()
            if work and isinstance(error, Broken | Conflict | Unavailable):
                self._blame_deletion(work)
            raise
        if work.has_trash:
            self._try_to_empty_trash()

    @contextmanager
    def snapshot(self, workspace: str) -> Iterator["UnitOfWork"]:
        """Give a unit of work that only reads, and sees one moment throughout."""
        with ExitStack() as held, rows.snapshot(self.engine) as connection, Session(connection) as session:
            yield UnitOfWork(self, session, workspace, Dispatch(), held)

    def run_task(self, workspace: str, name: str, task: Task, dispatch: Dispatch) -> None:
        with self.work(workspace, dispatch) as work:
            work.lock(name)  # Other processes may have been asked too.
            task(work)

    def _blame_deletion(self, work: "UnitOfWork") -> None:
        """Where a row that the work used has since been deleted, that is why it failed."""
        with suppress(Unavailable), self.session() as session:
            for table, id in work.used:
                if not session.scalar(sa.select(table.id).where(table.id == id)):
                    raise _unknown(table, id)

    def _try_to_empty_trash(self) -> None:
        with suppress(Broken, Unavailable):  # A worker tries again.
            self.empty_trash()

    def empty_trash(self, which: sa.ColumnElement[bool] = _UNCONDITIONAL) -> None:
        """Remove the folders of the chosen rows. By default those are the ones that wait for nothing."""
        with self.session() as session:
            due = session.execute(sa.select(TrashRow.id, TrashRow.folder).where(which)).all()
        for id, folder in due:
            with self.session() as session, database.lock(session.connection(), folder, wait=False) as idle:
                if idle and (row := session.get(TrashRow, id)):  # Its work may have just committed.
                    if not self._try_to_remove(session, folder):
                        return
                    session.execute(sa.delete(TrashRow).where(TrashRow.id == row.id))

    def _remove_blobs(self, folder: str) -> None:
        with self.session() as session:
            if not self._try_to_remove(session, folder):
                session.add(TrashRow(id=new_id(), workspace="", folder=folder))

    def _try_to_remove(self, session: Session, folder: str) -> bool:
        with database.lock(session.connection(), _KEEP_BLOBS, wait=False, shared=True) as allowed:
            if allowed:
                self.blobs.backend.remove(folder)
            return allowed

    @contextmanager
    def keeping_blobs(self) -> Iterator[None]:
        """Keep every process from removing blobs meanwhile. What they delete waits in the trash."""
        with self.session() as session:
            database.lift_time_limits(session.connection())
            with database.lock(session.connection(), _KEEP_BLOBS):
                yield

    def keep_cache_clean(self) -> None:
        """From now on, see to it that nothing which was erased stays long in this machine's cache."""

        def clean() -> None:
            while True:
                with suppress(Broken, Unavailable, OSError):
                    self.blobs.backend.forget_removed(self.settings.idle_seconds)
                time.sleep(min(self.settings.idle_seconds, 10))

        threading.Thread(target=clean, daemon=True).start()

    def forget_old(self) -> None:
        """Drop expired idempotency keys, and the scratch files of processes that were killed."""
        with self.session() as session:
            session.execute(sa.delete(ReplyRow).where(ReplyRow.created_at < time.time() - REPLY_SECONDS))
        for path in self.scratch.iterdir():
            with suppress(OSError):
                if path.stat().st_mtime < time.time() - SCRATCH_SECONDS:
                    path.unlink()


@cache
def _open(settings: Settings) -> Store:
    return Store(settings)


@contextmanager
def _race_as_refusal() -> Iterator[None]:
    try:
        yield
    except (sa.exc.DBAPIError, sa.orm.exc.StaleDataError, sa.orm.exc.ObjectDeletedError) as error:
        if isinstance(error, sa.exc.DBAPIError) and not database.is_race(error):
            raise
        log.warning("A write lost a race: %s", error)
        raise Conflict("write_lost_race") from error


_insert = cache(sa.insert)


@cache
def _by_id(table: type[Resource]) -> sa.Select:
    return sa.select(table).where(table.workspace == sa.bindparam("owner"), table.id == sa.bindparam("id"))


def _unknown(table: type[Resource], id: str) -> NotFound:
    name = table.__name__.removesuffix("Row").lower().replace("llm", "llm ")
    listing = "/graphs/{id}" * (name == "invitation") + f"/{table.__tablename__.replace('_', '-')}"
    return NotFound("not_found", resource=name, id=id, listing=listing)


class UnitOfWork:
    """One request's or one job's access to one workspace.

    Take locks first, then compute, then store blobs, and write rows last: SQLite has a single writer.
    """

    def __init__(self, store: Store, session: Session, workspace: str, dispatch: Dispatch, held: ExitStack):
        self.store, self.settings, self.blobs = store, store.settings, store.blobs
        self.session, self.workspace = session, workspace
        self.compute, self.compute_warm = dispatch.compute, dispatch.compute_warm
        self.check, self.afterwards = dispatch.check, dispatch.afterwards
        self.used: set[tuple[type[Resource], str]] = set()
        self.new_folders: list[str] = []
        """The ids of their rows in the trash."""
        self.has_trash = False
        self._dispatch, self._held = dispatch, held
        self._locks: set[str] = set()

    def share(self, name: str, task: Task) -> None:
        """Have a task done, once for all who ask under its name. A request waits, and then starts again."""
        if self._dispatch.share:
            self._dispatch.share(name, task)
        else:
            self.store.run_task(self.workspace, name, task, self._dispatch)

    def select(self, table: type[R]) -> sa.Select:
        return sa.select(table).where(table.workspace == self.workspace)

    def get(self, table: type[R], id: str, anew: bool = False) -> R:
        """Another workspace's row is as unknown as one that never was.

        `anew` replaces what this work has read of the row before.
        """
        key, options = {"owner": self.workspace, "id": id}, {"populate_existing": anew}
        row = self.session.scalar(_by_id(table), key, execution_options=options) if id.isalnum() else None
        if row is None:
            raise _unknown(table, id)
        self.used.add((table, id))
        return row

    def add(self, row: R) -> R:
        self.add_all([row])
        return row

    def add_all(self, rows: Sequence[Resource]) -> None:
        for row in rows:
            row.id, row.workspace = row.id or new_id(), self.workspace
        self.session.add_all(rows)
        self.session.flush()

    def insert(self, table: type[Base], rows: Sequence[Mapping[str, Any]]) -> None:
        """Many rows at once, without making an object of each."""
        if rows:
            self.session.connection().execute(_insert(table), rows)

    def lock(self, name: str, shared: bool = False) -> None:
        """Keep out everyone else who asks for this name, until the work has been committed.

        Those who ask for it `shared` keep out only those who do not.
        """
        name, seconds = f"{self.workspace} {name}", self._dispatch.lock_seconds
        if name in self._locks:
            return
        deadline = time.monotonic() + seconds
        if not shared:
            self._queue_for(name, seconds)
        while not self._try_lock(name, shared):
            if time.monotonic() > deadline:
                raise Busy("lock_busy")
            self.check()
            time.sleep(LOCK_POLL_SECONDS)

    def _queue_for(self, name: str, seconds: float) -> None:
        """Threads queue, and only the first of each process asks the database, all equally often."""
        mutex = self.store.mutex(name)
        waited = not mutex.take("")
        if waited and not mutex.take("", seconds, self.check):
            raise Busy("lock_busy")
        self._held.callback(mutex.give_back, "")
        if waited:
            time.sleep(random.uniform(0, LOCK_POLL_SECONDS))  # Or this process would keep it from the others.

    def _try_lock(self, name: str, shared: bool = False) -> bool:
        with ExitStack() as attempt:
            if attempt.enter_context(database.lock(self.session.connection(), name, False, shared)):
                self._held.push(attempt.pop_all())
                self._locks.add(name)
        return name in self._locks

    def scratch(self) -> Path:
        """A free path on the local disk. Whatever is still there at the end is removed."""
        path = self.store.scratch / new_id()
        self._held.callback(path.unlink, missing_ok=True)
        return path

    def put(self, parent: str, files: dict[str, Path]) -> str:
        """Store files in a new folder under `parent`, and return the folder.

        The folder is this work's alone, so a second attempt at a job cannot overwrite the first's result.
        It starts out in the trash, where a lock shields it, and the commit takes it out. So it is removed
        even if this process is killed.
        """
        id = new_id()
        folder = f"{parent}/{id}"
        self._try_lock(folder)
        with self.store.session() as session:
            session.add(TrashRow(id=id, workspace=self.workspace, folder=folder))
        self.new_folders.append(id)
        for name, path in files.items():
            self.blobs.put(f"{folder}/{name}", path)
        return folder

    def discard(self, folder: str, after_owner_id: str | None = None) -> None:
        """Remove a folder of blobs once this work is committed, and that resource has no more use for it."""
        self.add(TrashRow(folder=folder, after_owner_id=after_owner_id))
        self.has_trash |= after_owner_id is None
