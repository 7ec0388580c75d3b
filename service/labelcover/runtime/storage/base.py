"""What all tables share."""

import secrets
import time
from collections.abc import Callable
from typing import Annotated, Any, Literal

from sqlalchemy import JSON, BigInteger, Double, ForeignKey, MetaData, Text, TypeDecorator
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column

from labelcover.messages import Message, from_stored, to_stored

UNFINISHED = ("queued", "running")
JOB_STATUSES = (*UNFINISHED, "succeeded", "failed", "cancelled")


def new_id() -> str:
    """Ids sort by age, so that a list can be paged by id."""
    return f"{time.time_ns() // 1000:014x}{secrets.token_hex(7)}"


def part_of(table: str, **options: Any) -> Any:
    return mapped_column(ForeignKey(f"{table}.id", ondelete="CASCADE"), **options)


Key = Annotated[str, mapped_column(primary_key=True)]
Now = Annotated[float, mapped_column(default=time.time)]
"""Times are seconds since 1970, which both databases store and compare alike."""


class Messages(TypeDecorator):
    """A list of messages as JSON, with their codes."""

    impl, cache_ok = JSON, True

    def process_bind_param(self, value: Any, dialect: Any) -> Any:
        return list(map(to_stored, value))

    def process_result_value(self, value: Any, dialect: Any) -> Any:
        return list(map(from_stored, value or ()))


class Stored(TypeDecorator):
    """A dataclass or a dict as JSON. It was checked on its way in, and is not checked on its way out."""

    impl, cache_ok = JSON, True

    def __init__(self, kind: type) -> None:
        super().__init__()
        self.kind = kind

    def process_bind_param(self, value: Any, dialect: Any) -> Any:
        if value is not None and self.kind is not dict:
            value = value.as_dict() if hasattr(value, "as_dict") else vars(value)
        return value and _with_warnings(value, to_stored)

    def process_result_value(self, value: Any, dialect: Any) -> Any:
        return None if value is None else self.kind(**_with_warnings(value, from_stored))


def _with_warnings(fields: dict[str, Any], convert: Callable[[Any], Any]) -> dict[str, Any]:
    return fields | {"warnings": list(map(convert, fields["warnings"]))} if "warnings" in fields else fields


class Base(DeclarativeBase):
    type_annotation_map: dict[Any, Any] = {
        str: Text,
        int: BigInteger,
        float: Double,
        Literal: Text,
        dict[str, Any]: JSON,
        list[str]: JSON,
        list[Message]: Messages,
    }
    metadata = MetaData(
        naming_convention={
            "pk": "pk_%(table_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        }
    )


class Resource(Base):
    """A row that the API addresses by id."""

    __abstract__ = True
    id: Mapped[Key]
    workspace: Mapped[str] = mapped_column(index=True)
    created_at: Mapped[Now]


class PartOfGraph(Base):
    """A row that the API addresses through its graph."""

    __abstract__ = True
    graph_id: Mapped[str] = part_of("graphs", primary_key=True, sort_order=-1)
    workspace: Mapped[str]
