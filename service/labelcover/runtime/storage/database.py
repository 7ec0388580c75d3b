"""Connecting to SQLite or PostgreSQL, and locks that hold across every process on the same database."""

import fcntl
import hashlib
import logging
import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from labelcover.runtime.errors import BadInput, Unavailable, disk_full
from labelcover.runtime.settings import Settings

log = logging.getLogger(__name__)

_PARAMETERS = 5000

# Both ends notice a dead peer within about 20 s, which frees the locks of a machine that vanished.
_POSTGRES_OPTIONS = {
    "connect_timeout": 5,
    "keepalives_idle": 5,
    "keepalives_interval": 5,
    "keepalives_count": 3,
    "tcp_user_timeout": 20_000,
    "options": "-c tcp_keepalives_idle=5 -c tcp_keepalives_interval=5 -c tcp_keepalives_count=3",
}


def database_url(settings: Settings) -> sa.URL:
    if not settings.database_url:
        return sa.URL.create("sqlite", database=str(Path(settings.data_dir).resolve() / "labelcover.db"))
    scheme = settings.database_url.partition("://")[0].partition("+")[0]
    if scheme not in ("sqlite", "postgresql", "postgres"):
        raise BadInput("database_url_malformed")
    url = sa.make_url(settings.database_url)
    return url.set(drivername="sqlite" if scheme == "sqlite" else "postgresql+psycopg")


def connect(settings: Settings) -> sa.Engine:
    url = database_url(settings)
    pool: dict[str, Any] = {"pool_size": 8, "max_overflow": -1, "hide_parameters": True}
    if url.drivername != "sqlite":
        options = {name: value for name, value in _POSTGRES_OPTIONS.items() if name not in url.query}
        return sa.create_engine(url, pool_pre_ping=True, connect_args=options, **pool)

    # The driver begins a transaction at the first write, so readers never hold the one write lock.
    engine = sa.create_engine(url, connect_args={"timeout": 30, "isolation_level": "IMMEDIATE"}, **pool)

    @sa.event.listens_for(engine, "connect")
    def configure(connection: Any, record: Any) -> None:
        connection.execute("PRAGMA foreign_keys = ON")
        connection.execute("PRAGMA synchronous = FULL")  # A stored label outlives a power cut.

    # SQLite's waiting writers sleep and retry, so under load some starve for seconds. A file lock wakes them.
    @sa.event.listens_for(engine, "before_cursor_execute")
    def wait_for_turn(connection: sa.Connection, cursor: Any, statement: str, *rest: Any) -> None:
        if statement.startswith(("INSERT", "UPDATE", "DELETE")) and "turn" not in connection.info:
            connection.info["turn"] = Path(f"{url.database}-turn").open("a")  # noqa: SIM115
            fcntl.flock(connection.info["turn"], fcntl.LOCK_EX)

    @sa.event.listens_for(engine, "checkin")
    @sa.event.listens_for(engine, "invalidate")
    def pass_turn(connection: Any, record: Any, *error: Any) -> None:
        if turn := record.info.pop("turn", None):
            turn.close()

    return engine


def in_parts(column: Any, values: Collection[Any]) -> Iterator[sa.ColumnElement[bool]]:
    """`column IN values` as several conditions, since a statement takes only so many parameters."""
    listed = list(values)
    return (column.in_(listed[at : at + _PARAMETERS]) for at in range(0, len(listed), _PARAMETERS))


def json_array(dialect: str, column: Any) -> sa.ColumnElement[str]:
    """A group's values as JSON text, which is many times quicker to fetch than a row for each."""
    aggregate = sa.func.json_group_array if dialect == "sqlite" else sa.func.json_agg
    return sa.func.coalesce(sa.cast(aggregate(column), sa.Text), "[]")


def code_of(error: sa.exc.DBAPIError) -> str | None:
    """SQLite's name for an error, or PostgreSQL's SQLSTATE."""
    return getattr(error.orig, "sqlite_errorname", None) or getattr(error.orig, "sqlstate", None)


def is_race(error: sa.exc.DBAPIError) -> bool:
    """Say whether another transaction got in the way, by a constraint or by a deadlock."""
    return isinstance(error, sa.exc.IntegrityError) or code_of(error) == "40P01"


@contextmanager
def outage_as_refusal() -> Iterator[None]:
    try:
        yield
    except (sa.exc.OperationalError, sa.exc.InterfaceError) as error:
        log.warning("The database failed: %s", error.orig)
        if code_of(error) in ("SQLITE_FULL", "SQLITE_IOERR_SHMSIZE", "53100"):
            raise disk_full() from error
        raise Unavailable("database_unavailable") from error


@contextmanager
def lock(connection: sa.Connection, name: str, wait: bool = True) -> Iterator[bool]:
    """Hold a named lock, and say whether it was taken. The lock dies with its process.

    On PostgreSQL it lasts as long as the connection's transaction, so end the two together.
    """
    digest = hashlib.sha256(name.encode()).digest()[:8]
    if connection.dialect.name == "sqlite":
        folder = Path(f"{connection.engine.url.database}-locks")
        folder.mkdir(exist_ok=True)
        with _file_lock(folder / digest.hex(), wait) as taken:
            yield taken
    else:
        take = sa.func.pg_advisory_xact_lock if wait else sa.func.pg_try_advisory_xact_lock
        key = sa.cast(int.from_bytes(digest, signed=True), sa.BigInteger)
        yield connection.scalar(sa.select(take(key))) is not False


@contextmanager
def _file_lock(path: Path, wait: bool) -> Iterator[bool]:
    while True:
        with path.open("a") as file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                break
            # Each holder removes the file, so a waiter may wake up holding one that is gone.
            if os.fstat(file.fileno()).st_nlink:
                try:
                    yield True
                finally:
                    path.unlink()
                return
    yield False
