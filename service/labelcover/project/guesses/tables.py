"""The table of guesses."""

from sqlalchemy import Index, false
from sqlalchemy.orm import Mapped, mapped_column

from labelcover.labels.votes import VoteStatus
from labelcover.runtime.storage.base import Key, PartOfGraph


class GuessRow(PartOfGraph):
    """A `Vote` whose source is a model. Without a label, the model has abstained."""

    __tablename__ = "guesses"
    __table_args__ = (Index(None, "graph_id", "annotator", "node"),)

    node: Mapped[Key]
    annotator: Mapped[Key]
    status: Mapped[VoteStatus]
    label: Mapped[str | None]
    confidence: Mapped[float | None]
    holdout: Mapped[bool]
    updated_at: Mapped[float]
    outdated: Mapped[bool] = mapped_column(server_default=false())
