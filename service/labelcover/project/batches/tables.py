"""The tables of batches."""

from typing import Any

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from labelcover.runtime.storage.base import Resource, Stored, part_of
from labelcover.runtime.storage.tables import JobRow, LongWork, job_of
from labelcover.selection.request import Request


class BatchRow(Resource):
    __tablename__ = "batches"
    request: Mapped[Request] = mapped_column(Stored(Request))
    overrides: Mapped[dict[str, Any]] = mapped_column("reading")
    """The `ReadOptions` that were set."""


class BatchItemRow(Resource, LongWork):
    __tablename__ = "batch_items"
    batch_id: Mapped[str] = part_of("batches", index=True)
    name: Mapped[str]
    blob: Mapped[str]
    entry: Mapped[int | None]
    """Its place in the blob, where that is a zip."""
    graph_id: Mapped[str | None] = mapped_column(ForeignKey("graphs.id", ondelete="SET NULL"), index=True)
    recommendation_id: Mapped[str | None] = mapped_column(
        ForeignKey("recommendations.id", ondelete="SET NULL"), index=True
    )
    job: Mapped[JobRow | None] = job_of("BatchItemRow")
