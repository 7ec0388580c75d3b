"""A table's rows as lines of JSON, which either kind of database can write and the other read.

Tables are taken as the database describes them, so this works at any migration.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

import sqlalchemy as sa

from labelcover.runtime.storage import database

_ROWS_AT_ONCE = 2000
_LARGE_ROWS_AT_ONCE = 4
"""For a table with JSON, where one row may hold a million picks."""
_BYTES_AT_ONCE = 1 << 20


@contextmanager
def snapshot(engine: sa.Engine) -> Iterator[sa.Connection]:
    """Open a connection that sees one moment throughout, and holds up no writer."""
    with database.outage_as_refusal(), engine.connect() as connection:
        if connection.dialect.name == "sqlite":
            connection.exec_driver_sql("BEGIN")
        else:
            connection.execution_options(isolation_level="REPEATABLE READ")
            database.lift_time_limits(connection)
        yield connection


def described(connection: sa.Connection, names: list[str]) -> list[sa.Table]:
    """Give those of these tables that exist, each after the ones that it refers to."""
    metadata = sa.MetaData()
    metadata.reflect(connection, only=lambda name, _: name in names)
    return metadata.sorted_tables


def write(connection: sa.Connection, table: sa.Table, file: IO[bytes]) -> int:
    """Write the columns' names and then each row, and give the number of rows. JSON stays text."""
    columns: list[Any] = [sa.cast(column, sa.Text) if _is_json(column) else column for column in table.c]
    at_once = _LARGE_ROWS_AT_ONCE if any(map(_is_json, table.c)) else _ROWS_AT_ONCE
    file.write(_line(table.c.keys()))
    count = 0
    for rows in connection.execute(sa.select(*columns).execution_options(yield_per=at_once)).partitions():
        file.write(b"".join(_line(list(row)) for row in rows))
        count += len(rows)
    return count


def read(connection: sa.Connection, table: sa.Table, file: IO[bytes]) -> int:
    """Insert what `write` wrote, and give the number of rows."""
    columns = [table.c[name] for name in json.loads(file.readline())]
    for column in filter(_is_json, columns):
        column.type = sa.JSON(none_as_null=True)
    count = 0
    while lines := file.readlines(_BYTES_AT_ONCE):
        rows = [
            {column.name: _value(column, cell) for column, cell in zip(columns, cells, strict=True)}
            for cells in map(json.loads, lines)
        ]
        connection.execute(sa.insert(table), rows)
        count += len(rows)
    _continue_sequences(connection, table)
    return count


def _is_json(column: sa.Column) -> bool:
    return isinstance(column.type, sa.JSON)


def _line(cells: list[Any]) -> bytes:
    return json.dumps(cells, separators=(",", ":")).encode() + b"\n"


def _value(column: sa.Column, cell: Any) -> Any:
    """SQL's NULL and JSON's null stay apart, since queries tell them apart."""
    if cell is None or not _is_json(column):
        return cell
    value = json.loads(cell)
    return sa.JSON.NULL if value is None else value


def _continue_sequences(connection: sa.Connection, table: sa.Table) -> None:
    """Make PostgreSQL count on from the highest number, as SQLite does by itself."""
    if connection.dialect.name == "sqlite":
        return
    for column in table.c:
        if isinstance(column.type, sa.Integer):
            sequence = sa.func.pg_get_serial_sequence(table.name, column.name)
            if connection.scalar(sa.select(sequence)):
                connection.execute(sa.select(sa.func.setval(sequence, sa.func.max(column))))
