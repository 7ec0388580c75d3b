"""The tables of a graph's classes, votes, labels and history."""

from typing import Literal

from sqlalchemy import BigInteger, Index, Integer, false
from sqlalchemy.orm import Mapped, mapped_column

from labelcover.labels.classes import ClassList
from labelcover.labels.consensus import LabelStatus
from labelcover.labels.history import Action
from labelcover.labels.votes import Source, VoteStatus
from labelcover.labels.weighted import Weights
from labelcover.runtime.storage.base import Base, Key, PartOfGraph, Stored, part_of


class ClassListRow(PartOfGraph):
    __tablename__ = "class_lists"
    classes: Mapped[ClassList] = mapped_column(Stored(ClassList))
    weights: Mapped[Weights] = mapped_column(Stored(Weights), deferred=True)


class VoteRow(PartOfGraph):
    """A `Vote`. Change these only within `operations.labels.changing`, which keeps the next four in step."""

    __tablename__ = "votes"
    node: Mapped[Key]
    annotator: Mapped[Key]
    annotation_id: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    task_id: Mapped[int | None]
    project_id: Mapped[int | None]
    status: Mapped[VoteStatus]
    label: Mapped[str | None]
    holdout: Mapped[bool]
    updated_at: Mapped[float]
    final: Mapped[bool] = mapped_column(server_default=false())
    source: Mapped[Source] = mapped_column(server_default="person")


class LabelRow(PartOfGraph):
    """The `Consensus` of a node that has votes. Whether it is an audit pick is in `picks`."""

    __tablename__ = "labels"
    # Picking reads all of a graph's labels, grouped by consensus, from this index alone.
    __table_args__ = (
        Index("ix_labels_consensus", "graph_id", "status", "label", "holdout", "basis", "node"),
        Index(None, "graph_id", "revision"),
    )
    node: Mapped[Key]
    status: Mapped[LabelStatus]
    label: Mapped[str | None]
    holdout: Mapped[bool]
    basis: Mapped[str] = mapped_column(server_default="person")
    revision: Mapped[int] = mapped_column(server_default="0")


class RevisionRow(PartOfGraph):
    """It tells a reader which of a graph's labels have changed since it last looked."""

    __tablename__ = "label_revisions"
    latest: Mapped[int]
    """The count of all changes so far. A label's `revision` is that count just after it was written."""
    removed: Mapped[int]
    """The last revision in which a label was removed, which leaves no row to tell of it."""


class VoteCountRow(PartOfGraph):
    """How many of a graph's labelled votes are for one class, or by one annotator."""

    __tablename__ = "vote_counts"
    kind: Mapped[Literal["class", "annotator"]] = mapped_column(primary_key=True)
    name: Mapped[Key]
    votes: Mapped[int]


class EventRow(Base):
    """An `Event`. A graph's are written under one lock, so their ids rise in the order of their commits."""

    __tablename__ = "history"
    __table_args__ = (Index(None, "graph_id", "id"), Index(None, "graph_id", "node", "id"))
    id: Mapped[int] = mapped_column(BigInteger().with_variant(Integer, "sqlite"), primary_key=True)
    graph_id: Mapped[str] = part_of("graphs")
    workspace: Mapped[str]
    at: Mapped[float]
    node: Mapped[str]
    annotator: Mapped[str]
    action: Mapped[Action]
    status: Mapped[VoteStatus | None]
    label: Mapped[str | None]
    previous: Mapped[str | None]
    final: Mapped[bool]
    source: Mapped[Source]
