"""Bringing the database up to this release."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from alembic.util import CommandError

from labelcover.runtime.errors import Conflict
from labelcover.runtime.storage.database import lift_time_limits, lock, outage_as_refusal
from labelcover.runtime.storage.store import Store


def alembic_config() -> Config:
    package = Path(__file__).resolve().parents[2]
    in_wheel, in_checkout = package / "migrations", package.parent.parent / "migrations"
    config = Config()
    folder = in_wheel if in_wheel.is_dir() else in_checkout
    config.set_main_option("script_location", str(folder).replace("%", "%%"))
    return config


def head() -> str | None:
    return ScriptDirectory.from_config(alembic_config()).get_current_head()


def is_known(revision: str) -> bool:
    scripts = ScriptDirectory.from_config(alembic_config()).walk_revisions()
    return any(script.revision == revision for script in scripts)


def revision_of(connection: sa.Connection) -> str | None:
    return MigrationContext.configure(connection).get_current_revision()


def require_current(connection: sa.Connection) -> None:
    if revision_of(connection) != head():
        raise Conflict("database_not_migrated")


def migrate(store: Store) -> None:
    """Safe to repeat, and to run from several machines at once. It applies whole or not at all."""
    with migrating(store) as connection:
        upgrade_to(connection, "head")


@contextmanager
def migrating(store: Store) -> Iterator[sa.Connection]:
    """Open the one transaction that may change tables. It is committed if the block ends well."""
    with outage_as_refusal(), store.engine.connect() as connection:
        lift_time_limits(connection)
        with lock(connection, "migrate"):
            if connection.dialect.name == "sqlite":
                connection.exec_driver_sql("PRAGMA journal_mode = WAL")
                # Altering a table on SQLite copies and drops it, which must not cascade.
                connection.exec_driver_sql("PRAGMA foreign_keys = OFF")
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            try:
                yield connection
                connection.commit()
            finally:
                connection.invalidate()


def upgrade_to(connection: sa.Connection, revision: str) -> None:
    config = alembic_config()
    config.attributes.update(connection=connection, upgrading=True)
    try:
        command.upgrade(config, revision)
    except CommandError as error:
        raise Conflict("database_too_new", reason=error) from error
