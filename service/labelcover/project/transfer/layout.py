"""What a project's pack holds. Every later release must import it, so add only what has a default."""

from typing import Any

import pyarrow as pa
import sqlalchemy as sa

from labelcover.project import tables

KIND, FORMAT = "project", 1
TABLES = (
    "graphs",
    "class_lists",
    "annotators",
    "votes",
    "guesses",
    "labels",
    "label_revisions",
    "history",
    "replacements",
    "runs",
    "recommendations",
    "assignments",
    "acceptances",
    "finishes",
    "label_queues",
)
"""Each comes after those that it refers to."""
FINISH = "finish"
_OF_ONE_SERVICE = {"workspace", "graph_id", "blob", "graph_blob", "previous_blob", "sent"}
_TYPES = {str: pa.large_string(), int: pa.int64(), float: pa.float64(), bool: pa.bool_()}


def table(name: str) -> sa.Table:
    return tables.every().tables[name]


def entry(name: str) -> str:
    return f"tables/{name}.parquet"


def version(number: int) -> str:
    return f"versions/{number}"


def columns(name: str) -> list[sa.Column]:
    return [column for column in table(name).c if column.name not in _OF_ONE_SERVICE]


def is_json(column: sa.Column) -> bool:
    return isinstance(getattr(column.type, "impl_instance", column.type), sa.JSON)


def schema(name: str) -> pa.Schema:
    """JSON is written as its text."""
    kinds: list[Any] = [str if is_json(column) else column.type.python_type for column in columns(name)]
    return pa.schema([(column.name, _TYPES[kind]) for column, kind in zip(columns(name), kinds, strict=True)])
