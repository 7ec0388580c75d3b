"""The SQL tables. Every row of users' data belongs to a workspace. A change here needs a new migration."""

import secrets
import time
from typing import Annotated, Any

from sqlalchemy import JSON, BigInteger, Double, ForeignKey, Index, MetaData, Text
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column, relationship

UNFINISHED = ("queued", "running")
STATUSES = (*UNFINISHED, "succeeded", "failed", "cancelled")


def new_id() -> str:
    """Ids sort by age, so that a list can be paged by id."""
    return f"{time.time_ns() // 1000:014x}{secrets.token_hex(7)}"


def _part_of(table: str, **options: Any) -> Any:
    return mapped_column(ForeignKey(f"{table}.id", ondelete="CASCADE"), **options)


Key = Annotated[str, mapped_column(primary_key=True)]
Now = Annotated[float, mapped_column(default=time.time)]
"""Times are seconds since 1970, which both databases store and compare alike."""


class Base(DeclarativeBase):
    type_annotation_map = {str: Text, int: BigInteger, float: Double, dict[str, Any]: JSON, list[Any]: JSON}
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


class GraphRow(Resource):
    __tablename__ = "graphs"
    name: Mapped[str]
    version: Mapped[int]
    blob: Mapped[str]
    nodes: Mapped[int]
    edges: Mapped[int]
    components: Mapped[int]
    isolated: Mapped[int]
    features: Mapped[int]
    read_as: Mapped[dict[str, Any]]
    warnings: Mapped[list[Any]]


class Job(Resource):
    """The state of one piece of long work: a recommendation or a run with the same id, or a batch's item."""

    __tablename__ = "jobs"
    __table_args__ = (Index(None, "status", "workspace"),)
    kind: Mapped[str]
    owner_id: Mapped[str] = mapped_column(index=True)
    """The resource that the job works for: its batch, or else the one with the job's id."""
    graph_id: Mapped[str | None] = _part_of("graphs", index=True)
    status: Mapped[str] = mapped_column(default="queued")
    progress: Mapped[float] = mapped_column(default=0.0)
    error: Mapped[str | None]
    attempts: Mapped[int] = mapped_column(default=0)
    worker_id: Mapped[str | None]


class LongWork:
    """Gives a row the state of its job. A row without one was finished when it was made."""

    job: Mapped[Job | None]

    @property
    def status(self) -> str:
        return self.job.status if self.job else "succeeded"

    @property
    def progress(self) -> float:
        return self.job.progress if self.job else 1.0

    @property
    def error(self) -> str | None:
        return self.job.error if self.job else None


def _job_of(name: str) -> Any:
    # Joined, so that a row and its status come from one snapshot.
    return relationship(Job, primaryjoin=f"foreign(Job.id) == {name}.id", viewonly=True, lazy="joined")


class Recommendation(Resource, LongWork):
    __tablename__ = "recommendations"
    __table_args__ = (Index(None, "graph_id", "audit"), Index(None, "graph_id", "reserved_until"))
    graph_id: Mapped[str | None] = _part_of("graphs")
    graph_version: Mapped[int | None]
    sent: Mapped[dict[str, Any] | None]
    """For a graph that came with an asynchronous request: its `blob`, `read_as` and `warnings`."""
    request: Mapped[dict[str, Any]]
    answer: Mapped[dict[str, Any] | None]
    audit: Mapped[bool] = mapped_column(default=False)
    reserved_until: Mapped[float | None]
    job: Mapped[Job | None] = _job_of("Recommendation")


class Vote(Base):
    __tablename__ = "votes"
    graph_id: Mapped[str] = _part_of("graphs", primary_key=True)
    node: Mapped[Key]
    annotator: Mapped[Key]
    annotation_id: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    """Label Studio's id for the annotation, or 0. Its deletions name only annotations or tasks."""
    task_id: Mapped[int | None]
    project_id: Mapped[int | None]
    workspace: Mapped[str]
    status: Mapped[str]
    """`labelled`, `skipped` or `unlabelable`; `empty` or `withdrawn` is an annotation that is no vote."""
    label: Mapped[str | None]
    holdout: Mapped[bool]
    updated_at: Mapped[float]
    """When the annotator voted: by Label Studio's clock for its votes, else by ours."""


class Run(Resource, LongWork):
    __tablename__ = "runs"
    graph_id: Mapped[str] = _part_of("graphs", index=True)
    graph_version: Mapped[int]
    graph_blob: Mapped[str]
    settings: Mapped[dict[str, Any]]
    labels: Mapped[list[Any]] = mapped_column(deferred=True)
    classes: Mapped[list[Any]]
    warnings: Mapped[list[Any]]
    blob: Mapped[str | None]
    """The folder of its weights and predictions."""
    device: Mapped[str | None]
    versions: Mapped[dict[str, Any] | None]
    losses: Mapped[list[Any] | None] = mapped_column(deferred=True)
    metrics: Mapped[dict[str, Any] | None]
    report: Mapped[dict[str, Any] | None] = mapped_column(deferred=True)
    job: Mapped[Job | None] = _job_of("Run")


class Batch(Resource):
    __tablename__ = "batches"
    request: Mapped[dict[str, Any]]
    reading: Mapped[dict[str, Any]]
    """The overrides that its files are read with."""


class BatchItem(Resource, LongWork):
    __tablename__ = "batch_items"
    batch_id: Mapped[str] = _part_of("batches", index=True)
    name: Mapped[str]
    blob: Mapped[str]
    entry: Mapped[int | None]
    """Its place in the blob, where that is a zip."""
    graph_id: Mapped[str | None] = mapped_column(ForeignKey("graphs.id", ondelete="SET NULL"), index=True)
    recommendation_id: Mapped[str | None] = mapped_column(
        ForeignKey("recommendations.id", ondelete="SET NULL"), index=True
    )
    job: Mapped[Job | None] = _job_of("BatchItem")


class Reply(Base):
    """The answer to a request with an Idempotency-Key, to give again."""

    __tablename__ = "replies"
    workspace: Mapped[Key]
    key: Mapped[Key]
    fingerprint: Mapped[str]
    status: Mapped[int]
    headers: Mapped[dict[str, Any]]
    body: Mapped[str]
    created_at: Mapped[Now] = mapped_column(index=True)


class Trash(Resource):
    """A folder of blobs to remove. The row outlasts a crash or an outage, so nothing is left behind."""

    __tablename__ = "trash"
    folder: Mapped[str]
    after_owner_id: Mapped[str | None]
    """Wait until this resource has no unfinished job."""


class Worker(Base):
    __tablename__ = "workers"
    id: Mapped[Key]
    queues: Mapped[list[Any]]
    trains: Mapped[bool]
    """Whether it has the `train` extra."""
