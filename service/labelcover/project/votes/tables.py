"""The tables of a graph's classes, votes, labels and history."""

from typing import Any

from sqlalchemy import JSON, BigInteger, Index, Integer, false, true
from sqlalchemy.orm import Mapped, mapped_column

from labelcover.labels.classes import ClassList
from labelcover.labels.consensus import LabelStatus
from labelcover.labels.votes import Source, VoteStatus
from labelcover.labels.weighted import Weights
from labelcover.runtime.storage.base import Base, Key, PartOfGraph, Stored, part_of


class ClassListRow(PartOfGraph):
    __tablename__ = "class_lists"

    classes: Mapped[ClassList] = mapped_column(Stored(ClassList))
    weights: Mapped[Weights] = mapped_column(Stored(Weights))
    stamp: Mapped[str] = mapped_column(server_default="-")
    """New with each change, so that a process can keep the other two until then."""


class VoteRow(PartOfGraph):
    """A person's `Vote`. Change these only by `labels.apply`, which keeps the next three tables in step."""

    __tablename__ = "votes"
    __table_args__ = (Index(None, "graph_id", "annotator", "node"),)

    node: Mapped[Key]
    annotator: Mapped[Key]
    annotation_id: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    final: Mapped[bool] = mapped_column(primary_key=True)
    task_id: Mapped[int | None]
    project_id: Mapped[int | None]
    status: Mapped[VoteStatus]
    label: Mapped[str | None]
    holdout: Mapped[bool]
    updated_at: Mapped[float]
    outdated: Mapped[bool] = mapped_column(server_default=false())


class LabelRow(PartOfGraph):
    """The `Consensus` of a node that has votes or guesses."""

    __tablename__ = "labels"
    # Picking reads all of a graph's labels, grouped by consensus, from the first index alone.
    __table_args__ = (
        Index("ix_labels_consensus", "graph_id", "status", "label", "holdout", "final", "guess", "node"),
        Index(None, "graph_id", "revision"),
    )

    node: Mapped[Key]
    status: Mapped[LabelStatus]
    label: Mapped[str | None]
    holdout: Mapped[bool]
    final: Mapped[bool]
    guess: Mapped[str | None]
    revision: Mapped[int]


class RevisionRow(PartOfGraph):
    """It tells a reader which of a graph's labels have changed since it last looked.

    A change updates this row just before it writes. So changes commit in the order of their revisions.
    """

    __tablename__ = "label_revisions"

    latest: Mapped[int]
    """The count of all changes so far. A label's `revision` is that count just after its votes changed."""
    removed: Mapped[int]
    """The last revision in which a label was removed, which leaves no row to tell of it."""
    unweighed: Mapped[int] = mapped_column(server_default="0")
    """Changes on nodes with several votes since the annotators' weights were fitted."""


class EventRow(Base):
    """An entry of a graph's feed: a vote's `Event`, a change of a label, or news with `details`.

    A graph's are written under its `RevisionRow`, so their ids rise as they commit.
    """

    __tablename__ = "history"
    __table_args__ = (Index(None, "graph_id", "id"), Index(None, "graph_id", "node", "id"))
    id: Mapped[int] = mapped_column(BigInteger().with_variant(Integer, "sqlite"), primary_key=True)
    graph_id: Mapped[str] = part_of("graphs")
    workspace: Mapped[str]
    at: Mapped[float]
    node: Mapped[str]
    annotator: Mapped[str]
    action: Mapped[str]
    """What happened to a vote, or else the entry's type."""
    status: Mapped[str | None]
    label: Mapped[str | None]
    previous: Mapped[str | None]
    final: Mapped[bool]
    source: Mapped[Source]
    blind: Mapped[bool] = mapped_column(server_default=true())
    details: Mapped[dict[str, Any] | None] = mapped_column(JSON(none_as_null=True))


class ReplacementRow(PartOfGraph):
    """When a node's text was last replaced."""

    __tablename__ = "replacements"

    node: Mapped[Key]
    version: Mapped[int]
    at: Mapped[float]
