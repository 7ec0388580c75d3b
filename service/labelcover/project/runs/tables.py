"""The tables of runs and of their scorings."""

from typing import Any, NotRequired, TypedDict

from sqlalchemy import JSON, false
from sqlalchemy.orm import Mapped, mapped_column

from labelcover.ingest.recipe import Recipe
from labelcover.labels.classes import Class
from labelcover.labels.guesses import Said
from labelcover.learning.config import Config
from labelcover.learning.evaluation.locality import Report
from labelcover.learning.evaluation.metrics import Metrics
from labelcover.messages import Message
from labelcover.runtime.storage.base import Resource, Stored, part_of
from labelcover.runtime.storage.tables import JobRow, LongWork, job_of


class UsedLabel(TypedDict):
    node: str
    label: str
    holdout: bool
    labels: NotRequired[list[str]]
    """Only where a node may have several classes. `label` then has them between commas."""


class RunRow(Resource, LongWork):
    __tablename__ = "runs"
    graph_id: Mapped[str] = part_of("graphs", index=True)
    graph_version: Mapped[int]
    graph_blob: Mapped[str]
    recipe: Mapped[Recipe] = mapped_column(Stored(Recipe))
    """That version's."""
    multi_label: Mapped[bool] = mapped_column(server_default=false())
    described: Mapped[list[Class] | None] = mapped_column(JSON, deferred=True)
    """The class list, where an encoder can start from its names."""
    config: Mapped[Config] = mapped_column("settings", Stored(Config))
    labels: Mapped[list[UsedLabel]] = mapped_column(JSON, deferred=True)
    guesses: Mapped[list[Said] | None] = mapped_column(JSON(none_as_null=True), deferred=True)
    """Those that came with its labels. Without any list, it takes the graph's when its job starts."""
    classes: Mapped[list[str]]
    warnings: Mapped[list[Message]]
    blob: Mapped[str | None]
    """The folder of its weights and predictions."""
    portable: Mapped[bool] = mapped_column(server_default=false())
    """Whether that folder also has what new items need."""
    device: Mapped[str | None]
    versions: Mapped[dict[str, str] | None] = mapped_column(JSON)
    losses: Mapped[list[float] | None] = mapped_column(JSON, deferred=True)
    metrics: Mapped[Metrics | None] = mapped_column(JSON)
    report: Mapped[Report | None] = mapped_column(Stored(dict), deferred=True)
    job: Mapped[JobRow | None] = job_of("RunRow")


class ScoringRow(Resource, LongWork):
    """A table that a run is to predict. Its shards have the result."""

    __tablename__ = "scorings"
    run_id: Mapped[str] = part_of("runs", index=True)
    graph_id: Mapped[str] = part_of("graphs", index=True)
    name: Mapped[str]
    blob: Mapped[str]
    """The key of the table, which is kept until the job ends."""
    options: Mapped[dict[str, Any]]
    probabilities: Mapped[bool]
    rows: Mapped[int | None]
    warnings: Mapped[list[Message]]
    job: Mapped[JobRow | None] = job_of("ScoringRow")

    @property
    def folder(self) -> str:
        return f"graphs/{self.graph_id}/runs/{self.run_id}/scorings/{self.id}"
