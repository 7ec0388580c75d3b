"""The tables of graphs, and of the uploads that jobs read."""

from typing import Any

from sqlalchemy import JSON, false
from sqlalchemy.orm import Mapped, mapped_column

from labelcover.ingest.recipe import Recipe
from labelcover.messages import Message
from labelcover.runtime.storage.base import Resource, Stored, part_of
from labelcover.runtime.storage.tables import JobRow, LongWork, job_of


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
    recipe: Mapped[Recipe] = mapped_column(Stored(Recipe), server_default="{}")
    read_as: Mapped[dict[str, Any]]
    warnings: Mapped[list[Message]]
    tries: Mapped[int] = mapped_column(server_default="0")
    """Its acceptances, with those that were deleted after their audit had begun."""
    risk: Mapped[float] = mapped_column(server_default="0")
    """The sum of those tries' chances of a broken promise."""
    outdated: Mapped[bool] = mapped_column(server_default=false())
    """Whether `upkeep.upgrade` has yet to bring what it stores up to this release."""


class UploadRow(Resource, LongWork):
    """A new graph, or a new version of one, that a job reads."""

    __tablename__ = "uploads"
    graph_id: Mapped[str | None] = part_of("graphs", index=True)
    """The graph that it adds to, or that it has made."""
    name: Mapped[str | None]
    blob: Mapped[str]
    files: Mapped[dict[str, str]] = mapped_column(JSON)
    """The name of the file in each field. `blob` holds them, under the fields' names."""
    options: Mapped[dict[str, Any]]
    dry_run: Mapped[bool] = mapped_column(server_default=false())
    counts: Mapped[dict[str, Any] | None]
    """What it has added and replaced, or would."""
    job: Mapped[JobRow | None] = job_of("UploadRow")
