"""Connecting to SQLite or PostgreSQL, and locks that hold across every process on the same database."""

import fcntl
import hashlib
import json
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
_READ_ONLY = "25006"
_OUTAGES = (_READ_ONLY, "25P03", "25P04")
"""The SQLSTATEs of outages that the driver does not call operational: read-only, and two time limits."""

# Both ends notice a dead peer within about 20 s, which frees the locks of a machine that vanished.
_POSTGRES_OPTIONS = {
    "connect_timeout": 5,
    "keepalives_idle": 5,
    "keepalives_interval": 5,
    "keepalives_count": 3,
    "tcp_user_timeout": 20_000,
    "options": (
        "-c tcp_keepalives_idle=5 -c tcp_keepalives_interval=5 -c tcp_keepalives_count=3 "
        "-c idle_in_transaction_session_timeout=0"  # A job's transaction is idle while it computes.
    ),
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
    common: dict[str, Any] = {
        "pool_size": 40,  # More than the light requests at once, since a new connection must plan anew.
        "pool_use_lifo": True,
        "max_overflow": -1,
        "hide_parameters": True,
        "json_serializer": _to_json,
        "json_deserializer": _from_json,
    }
    if url.drivername != "sqlite":
        options = {name: value for name, value in _POSTGRES_OPTIONS.items() if name not in url.query}
        engine = sa.create_engine(url, pool_pre_ping=True, connect_args=options, **common)
        sa.event.listen(engine, "checkin", _close_if_read_only)
        return engine

    # The driver begins a transaction at the first write, so readers never hold the one write lock.
    engine = sa.create_engine(url, connect_args={"timeout": 30, "isolation_level": "IMMEDIATE"}, **common)

    @sa.event.listens_for(engine, "connect")
    def configure(connection: Any, record: Any) -> None:
        Path(f"{url.database}-locks").mkdir(exist_ok=True)
        connection.execute("PRAGMA foreign_keys = ON")
        connection.execute("PRAGMA synchronous = FULL")  # A stored label outlives a power cut.
        connection.execute("PRAGMA secure_delete = ON")  # What is erased does not stay in free pages.

    # SQLite's waiting writers sleep and retry, so under load some starve for seconds. A file lock wakes them.
    @sa.event.listens_for(engine, "before_cursor_execute")
    def wait_for_turn(connection: sa.Connection, cursor: Any, statement: str, *rest: Any) -> None:
        if statement.startswith(("INSERT", "UPDATE", "DELETE")) and "turn" not in connection.info:
            connection.info["turn"] = Path(f"{url.database}-turn").open("ab", buffering=0)  # noqa: SIM115
            fcntl.flock(connection.info["turn"], fcntl.LOCK_EX)

    @sa.event.listens_for(engine, "checkin")
    @sa.event.listens_for(engine, "invalidate")
    def pass_turn(connection: Any, record: Any, *error: Any) -> None:
        if turn := record.info.pop("turn", None):
            turn.close()

    return engine


def _to_json(value: Any) -> str:
    """JSON has no NaN or Infinity, and PostgreSQL refuses them, so they are stored as null."""
    try:
        return json.dumps(value, allow_nan=False)
    except ValueError:
        return json.dumps(_from_json(json.dumps(value)))


def _from_json(text: str | bytes) -> Any:
    """SQLite takes any text, so its older rows may have NaN or Infinity. Those are read as null."""
    return json.loads(text, parse_constant=lambda _: None)


def _close_if_read_only(connection: Any, record: Any) -> None:
    """A connection to a standby would stay there after a failover, so it is not kept for later."""
    flags = ("in_hot_standby", "default_transaction_read_only")
    if connection and not connection.closed and "on" in map(connection.info.parameter_status, flags):
        record.invalidate()


@sa.event.listens_for(sa.Engine, "handle_error")
def _reconnect_if_read_only(context: Any) -> None:
    """This holds for the job queue's engine too, which waits and tries again only after a lost connection."""
    if getattr(context.original_exception, "sqlstate", None) == _READ_ONLY:
        context.is_disconnect = True


def lift_time_limits(connection: sa.Connection) -> None:
    """Let this transaction last, whatever limits the server sets for ordinary ones."""
    if connection.dialect.name != "sqlite":
        for limit in ("idle_in_transaction_session_timeout", "statement_timeout", "lock_timeout"):
            connection.exec_driver_sql(f"SET LOCAL {limit} = 0")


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
    except sa.exc.DBAPIError as error:
        code = code_of(error)
        if not isinstance(error, sa.exc.OperationalError | sa.exc.InterfaceError) and code not in _OUTAGES:
            raise
        log.warning("The database failed: %s", error.orig)
        if code in ("SQLITE_FULL", "SQLITE_IOERR_SHMSIZE", "53100"):
            raise disk_full() from error
        if code == _READ_ONLY:
            raise Unavailable("database_read_only") from error
        raise Unavailable("database_unavailable") from error


@contextmanager
def lock(connection: sa.Connection, name: str, wait: bool = True, shared: bool = False) -> Iterator[bool]:
    """Hold a named lock, and say whether it was taken. The lock dies with its process.

    Any number may hold it `shared`, and so keep out only those who want it alone.
    On PostgreSQL it lasts as long as the connection's transaction, so end the two together.
    """
    digest = hashlib.sha256(name.encode()).digest()[:8]
    if connection.dialect.name == "sqlite":
        with _file_lock(
            Path(f"{connection.engine.url.database}-locks/{digest.hex()}"), wait, shared
        ) as taken:
            yield taken
    else:
        function = "pg_advisory_xact_lock" if wait else "pg_try_advisory_xact_lock"
        statement = f"SELECT {function}{'_shared' * shared}(%s::bigint)"
        yield (
            connection.exec_driver_sql(statement, (int.from_bytes(digest, signed=True),)).scalar()
            is not False
        )


@contextmanager
def _file_lock(path: Path, wait: bool, shared: bool) -> Iterator[bool]:
    mode = fcntl.LOCK_SH if shared else fcntl.LOCK_EX
    while True:
        with path.open("ab", buffering=0) as file:
            try:
                fcntl.flock(file, mode if wait else mode | fcntl.LOCK_NB)
            except BlockingIOError:
                break
            # A sole holder removes the file, so a waiter may wake up holding one that is gone.
            if os.fstat(file.fileno()).st_nlink:
                try:
                    yield True
                finally:
                    if not shared:
                        path.unlink()
                return
    yield False
