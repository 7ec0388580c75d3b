"""The database and the blob store together, and the unit of work on them."""

import logging
import math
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
from labelcover.runtime.storage import database
from labelcover.runtime.storage.backends import open_backend
from labelcover.runtime.storage.base import Base, Resource, new_id
from labelcover.runtime.storage.blobs import Blobs
from labelcover.runtime.storage.headroom import Headroom
from labelcover.runtime.storage.tables import ReplyRow, TrashRow
from labelcover.runtime.waiting import FairSemaphore, never_gone

log = logging.getLogger(__name__)

R = TypeVar("R", bound=Resource)
Compute = Callable[..., Any]
"""Calls its first argument with the rest, wherever heavy work belongs."""
Task = Callable[["UnitOfWork"], None]
"""Makes something that is stored, unless it finds that done."""

REPLY_SECONDS = 7 * 86400
SCRATCH_SECONDS = 86400
LOCK_POLL_SECONDS = 0.004
_UNCONDITIONAL = TrashRow.after_owner_id.is_(None)


def _here(function: Callable[..., Any], *args: Any) -> Any:
    """The `Compute` of a process that is itself meant for heavy work."""
    return function(*args)


class Store:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.scratch = Path(settings.data_dir).resolve() / "scratch"
        try:
            self.scratch.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise BadInput(f"Cannot use the data folder: {error}. Set LABELCOVER_DATA_DIR.") from error
        self.engine = database.connect(settings)
        self.blobs = Blobs(open_backend(settings))
        self.headroom = Headroom(self.scratch.parent)
        self._lines: WeakValueDictionary[str, FairSemaphore] = WeakValueDictionary()
        self._guard = threading.Lock()
        self.run_jobs: Callable[[list[str]], None] | None = None
        """Takes the ids of new jobs, where this process runs them itself in place of the durable queue."""

    def __reduce__(self) -> tuple:
        """A child process that is sent a store opens its own, once."""
        return _open, (self.settings,)

    def line(self, lock: str) -> FairSemaphore:
        """The threads of this process that want a lock."""
        with self._guard:
            return self._lines.setdefault(lock, FairSemaphore(1))

    @contextmanager
    def session(self) -> Iterator[Session]:
        """A transaction, committed if the block ends well."""
        with database.outage_as_refusal(), Session(self.engine, expire_on_commit=False) as session:
            yield session
            session.commit()

    @contextmanager
    def work(self, workspace: str) -> Iterator["UnitOfWork"]:
        """Everything that the block stores is kept if it ends well, and nothing otherwise."""
        work = None
        try:
            with full_disk_as_refusal(), ExitStack() as held, self.session() as session, _race_as_refusal():
                work = UnitOfWork(self, session, workspace, held)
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
                    self.blobs.remove(folder)
                    session.execute(sa.delete(TrashRow).where(TrashRow.id == row.id))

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
        deadlock = isinstance(error, sa.exc.DBAPIError) and database.code_of(error) == "40P01"
        if isinstance(error, sa.exc.DBAPIError) and not (
            deadlock or isinstance(error, sa.exc.IntegrityError)
        ):
            raise
        log.warning("A write lost a race: %s", error)
        raise Conflict("Another request deleted or changed what this one works on. Send it again.") from error


_insert = cache(sa.insert)


@cache
def _by_id(table: type[Resource]) -> sa.Select:
    return sa.select(table).where(table.workspace == sa.bindparam("owner"), table.id == sa.bindparam("id"))


def _unknown(table: type[Resource], id: str) -> NotFound:
    name = table.__name__.removesuffix("Row").lower()
    listing = "/graphs/{id}" * (name == "invitation") + f"/{table.__tablename__}"
    return NotFound(f"There is no {name} {id[:80]!r}. GET {listing} lists those that exist.")


class UnitOfWork:
    """One request's or one job's access to one workspace.

    Take locks first, then compute, then store blobs, and write rows last: SQLite has a single writer.
    """

    def __init__(self, store: Store, session: Session, workspace: str, held: ExitStack):
        self.store, self.settings, self.blobs = store, store.settings, store.blobs
        self.session, self.workspace = session, workspace
        self.compute: Compute = _here
        self.compute_warm: Compute = _here
        """For what needs an encoder, which takes seconds to load."""
        self.share: Callable[[str, Task], None] = self._share_here
        """Have a task done, once for all who ask under its name. A request waits, and then starts again."""
        self.afterwards: dict[str, Task] = {}
        """Tasks that nobody waits for. Only the web process starts them, so none may be the only way."""
        self.used: set[tuple[type[Resource], str]] = set()
        self.new_folders: list[str] = []
        """The ids of their rows in the trash."""
        self.has_trash = False
        self.patience = math.inf
        """Seconds to wait for a lock."""
        self.check: Callable[[], None] = never_gone
        """Raises if nobody waits for the work any more."""
        self._held = held
        self._locks: set[str] = set()

    def _share_here(self, name: str, task: Task) -> None:
        with self.store.work(self.workspace) as own:
            own.compute, own.compute_warm = self.compute, self.compute_warm
            own.lock(name)
            task(own)

    def select(self, table: type[R]) -> sa.Select:
        return sa.select(table).where(table.workspace == self.workspace)

    def get(self, table: type[R], id: str) -> R:
        """Another workspace's row is as unknown as one that never was."""
        row = (
            self.session.scalar(_by_id(table), {"owner": self.workspace, "id": id}) if id.isalnum() else None
        )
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

    def lock(self, name: str) -> None:
        """Keep out everyone else who asks for this name, until the work has been committed."""
        name, deadline = f"{self.workspace} {name}", time.monotonic() + self.patience
        if name in self._locks:
            return
        busy = Busy("Another request or job on the same thing is still running. Try again shortly.")
        # Threads wait in line, and only the first of each process asks the database, all equally often.
        line = self.store.line(name)
        waited = not line.take("")
        if waited and not line.take("", self.patience, self.check):
            raise busy
        self._held.callback(line.give_back, "")
        if waited:
            time.sleep(random.uniform(0, LOCK_POLL_SECONDS))  # Or this process would keep it from the others.
        while not self._try_lock(name):
            if time.monotonic() > deadline:
                raise busy
            self.check()
            time.sleep(LOCK_POLL_SECONDS)

    def _try_lock(self, name: str) -> bool:
        with ExitStack() as attempt:
            if attempt.enter_context(database.lock(self.session.connection(), name, wait=False)):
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
        folder = f"{parent}/{(id := new_id())}"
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
