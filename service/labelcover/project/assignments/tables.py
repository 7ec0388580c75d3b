"""The table of assignments."""

from typing import Literal

from sqlalchemy import Index
from sqlalchemy.orm import Mapped, mapped_column

from labelcover.runtime.storage.base import Base, Key, PartOfGraph, part_of


class PickRow(Base):
    """A pick that binds: someone holds it, or it is an audit's. Others are advice, kept in their result."""

    __tablename__ = "picks"
    __table_args__ = (Index(None, "graph_id", "audit"), Index(None, "graph_id", "held_until"))
    recommendation_id: Mapped[str] = part_of("recommendations", primary_key=True)
    node: Mapped[Key]
    graph_id: Mapped[str] = part_of("graphs")
    workspace: Mapped[str]
    holder: Mapped[str | None]
    """The annotator, if the request named one."""
    held_until: Mapped[float | None]
    strategy: Mapped[str]
    audit: Mapped[bool]
    restricted: Mapped[bool]
    """Whether the request's own lists of nodes narrowed what it was drawn from."""


class PreparedRow(PartOfGraph):
    """A pick that waits for an annotator."""

    __tablename__ = "prepared_picks"
    kind: Mapped[Literal["first", "overlap", "review"]] = mapped_column(primary_key=True)
    rank: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    node: Mapped[str]
    label: Mapped[str | None]
    confidence: Mapped[float | None]


class LeaseRow(PartOfGraph):
    """A node that the queue has given to someone, with all that they were shown."""

    __tablename__ = "leases"
    node: Mapped[Key]
    annotator: Mapped[str]
    until: Mapped[float]
    rank: Mapped[int]
    """Its place among that person's."""
    reason: Mapped[str]
    label: Mapped[str | None]
    confidence: Mapped[float | None]
