"""The table of queues."""

from sqlalchemy import false
from sqlalchemy.orm import Mapped, mapped_column

from labelcover.messages import Message
from labelcover.project.queue.settings import QueueSettings
from labelcover.runtime.storage.base import PartOfGraph, Stored


class QueueRow(PartOfGraph):
    __tablename__ = "label_queues"  # On SQLite, DBOS has a table `queues` beside ours.
    settings: Mapped[QueueSettings] = mapped_column(Stored(QueueSettings))
    prepared_from: Mapped[str] = mapped_column(default="")
    """Stands for the settings and the class list that the prepared picks came from."""
    prepared_version: Mapped[int] = mapped_column(server_default="0")
    """The version of the graph that they came from. They are served on a later one until others are ready."""
    prepared_after: Mapped[int] = mapped_column(default=0)
    """The revision of the labels that they know of."""
    has_all: Mapped[bool] = mapped_column(default=False)
    """Whether they were all that could be picked."""
    may_end: Mapped[bool] = mapped_column(server_default=false())
    """Whether the next few answers may complete a finish or an audit, which makes the picks needless."""
    warnings: Mapped[list[Message]] = mapped_column(default=list)
