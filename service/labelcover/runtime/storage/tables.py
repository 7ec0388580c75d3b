"""The tables of the service's own bookkeeping."""

from typing import Any

from sqlalchemy import JSON, Index
from sqlalchemy.orm import Mapped, mapped_column, relationship

from labelcover.messages import Code, code_of
from labelcover.runtime.storage.base import Base, Key, Now, Resource, part_of


class JobRow(Resource):
    """The state of one piece of long work: a recommendation or a run with the same id, or a batch's item."""

    __tablename__ = "jobs"
    __table_args__ = (Index(None, "status", "workspace"),)
    kind: Mapped[str]
    owner_id: Mapped[str] = mapped_column(index=True)
    """The resource that the job works for: its batch, or else the one with the job's id."""
    graph_id: Mapped[str | None] = part_of("graphs", index=True)
    status: Mapped[str] = mapped_column(default="queued")
    progress: Mapped[float] = mapped_column(default=0.0)
    error: Mapped[str | None]
    error_code: Mapped[Code | None] = mapped_column(JSON(none_as_null=True))
    attempts: Mapped[int] = mapped_column(default=0)
    worker_id: Mapped[str | None]


class ShardRow(Resource):
    """A part of a job's work, for any worker. Once it is its turn, it gets a job with the same id."""

    __tablename__ = "shards"
    __table_args__ = (Index(None, "owner_id", "is_queued", "id"),)
    owner_id: Mapped[str] = part_of("jobs")
    queue: Mapped[str]
    share: Mapped[float]
    """Of its owner's progress."""
    is_queued: Mapped[bool]
    source: Mapped[str]
    result: Mapped[str | None]
    """The keys of two blobs."""


def use_of(graph_id: str) -> str:
    """Name the lock that all share who may store a graph's ids or cells. An erasure takes it alone."""
    return f"use {graph_id}"


class LongWork:
    """Gives a row the state of its job. A row without one was finished when it was made."""

    job: Mapped[JobRow | None]

    @property
    def status(self) -> str:
        return self.job.status if self.job else "succeeded"

    @property
    def progress(self) -> float:
        return self.job.progress if self.job else 1.0

    @property
    def error(self) -> str | None:
        return self.job.error if self.job else None

    @property
    def error_code(self) -> Code | None:
        return (self.job.error_code or code_of(self.job.error)) if self.job and self.job.error else None


def job_of(name: str) -> Any:
    # Joined, so that a row and its status come from one snapshot.
    return relationship(JobRow, primaryjoin=f"foreign(JobRow.id) == {name}.id", viewonly=True, lazy="joined")


ERASED = 410
"""The status of a reply whose body is no longer kept."""


class ReplyRow(Base):
    """The answer to a request with an Idempotency-Key, to give again."""

    __tablename__ = "replies"
    workspace: Mapped[Key]
    key: Mapped[Key]
    fingerprint: Mapped[str]
    status: Mapped[int]
    headers: Mapped[dict[str, str]] = mapped_column(JSON)
    body: Mapped[str]
    graph_id: Mapped[str | None]
    """The graph that it tells of, where that is known."""
    created_at: Mapped[Now] = mapped_column(index=True)


class TrashRow(Resource):
    """A folder of blobs to remove. The row outlasts a crash or an outage, so nothing is left behind."""

    __tablename__ = "trash"
    folder: Mapped[str]
    after_owner_id: Mapped[str | None]
    """Wait until this resource has no unfinished job. For a graph, also until no run needs the folder."""


class WorkerRow(Base):
    __tablename__ = "workers"
    id: Mapped[Key]
    queues: Mapped[list[str]]
    trains: Mapped[bool]
    """Whether it has the `train` extra."""
