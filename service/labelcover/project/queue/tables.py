"""The table of queues."""

from sqlalchemy.orm import Mapped, mapped_column

from labelcover.messages import Message
from labelcover.project.queue.settings import QueueSettings
from labelcover.runtime.storage.base import PartOfGraph, Stored


class QueueRow(PartOfGraph):
    __tablename__ = "label_queues"  # On SQLite, DBOS has a table `queues` beside ours.
    settings: Mapped[QueueSettings] = mapped_column(Stored(QueueSettings))
    prepared_from: Mapped[str] = mapped_column(default="")
    """Stands for the settings, class list and version of the graph that the prepared picks came from."""
    prepared_after: Mapped[int] = mapped_column(default=0)
    """The last event of the history that they know of."""
    has_all: Mapped[bool] = mapped_column(default=False)
    """Whether they were all that could be picked."""
    warnings: Mapped[list[Message]] = mapped_column(default=list)
