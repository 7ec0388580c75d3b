"""The table of recommendations."""

from typing import Any, TypedDict

from sqlalchemy import Index
from sqlalchemy.orm import Mapped, mapped_column

from labelcover.messages import Message
from labelcover.runtime.storage.base import Resource, Stored, part_of
from labelcover.runtime.storage.tables import JobRow, LongWork, job_of
from labelcover.selection.request import Request
from labelcover.selection.result import Result


class InlineGraph(TypedDict):
    """A graph that came with an asynchronous request."""

    blob: str
    read_as: dict[str, Any]
    warnings: list[Message]


class RecommendationRow(Resource, LongWork):
    __tablename__ = "recommendations"
    __table_args__ = (Index(None, "graph_id", "audit"),)
    graph_id: Mapped[str | None] = part_of("graphs")
    graph_version: Mapped[int | None]
    inline: Mapped[InlineGraph | None] = mapped_column("sent", Stored(dict))
    request: Mapped[Request] = mapped_column(Stored(Request))
    result: Mapped[Result | None] = mapped_column("answer", Stored(Result))
    audit: Mapped[bool] = mapped_column(default=False)
    reserved_until: Mapped[float | None]
    job: Mapped[JobRow | None] = job_of("RecommendationRow")
