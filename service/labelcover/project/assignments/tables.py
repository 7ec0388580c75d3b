"""The table of assignments."""

from typing import Literal

from sqlalchemy import BigInteger, Index, Integer, false
from sqlalchemy.orm import Mapped, mapped_column

from labelcover.runtime.storage.base import Base, Now, part_of

Kind = Literal["prepared", "lease", "pick"]
"""A pick that waits in the queue; one that the queue has given to someone; or one of a recommendation."""
Purpose = Literal["label", "overlap", "review", "conflict", "audit", "acceptance"]
"""A first vote; a second at random, on a doubtful label or on a tie; or a held-out one. An acceptance's
audit leans to confident predictions, so it measures no accuracy."""


class AssignmentRow(Base):
    """A node that is set aside for some purpose, and perhaps for someone.

    A lease's row outlasts it, to tell what a person was given and why. A recommendation's picks have rows
    only where they bind, so that an answer of a million picks is not written twice.
    """

    __tablename__ = "assignments"
    __table_args__ = (
        Index(None, "graph_id", "node"),
        Index(None, "graph_id", "until"),
        Index(None, "graph_id", "holder", "until"),
        Index(None, "graph_id", "kind", "purpose", "id"),
    )

    id: Mapped[int] = mapped_column(BigInteger().with_variant(Integer, "sqlite"), primary_key=True)
    """Prepared picks, and a person's leases, are served in this order."""
    graph_id: Mapped[str] = part_of("graphs")
    workspace: Mapped[str]
    created_at: Mapped[Now]
    node: Mapped[str]
    kind: Mapped[Kind]
    purpose: Mapped[Purpose]

    holder: Mapped[str | None]
    tab: Mapped[str] = mapped_column(server_default="")
    """Which of the holder's windows has the lease, or has answered it."""
    until: Mapped[float | None]
    """Nobody else gets the node before then. A lease that has been answered has none."""
    seconds: Mapped[float | None]
    """How long a lease lasts after its holder was last at work."""
    reason: Mapped[str | None]
    """With `label` and `confidence`, which are the suggestion: what the holder was shown."""
    label: Mapped[str | None]
    confidence: Mapped[float | None]

    recommendation_id: Mapped[str | None] = part_of("recommendations", index=True)
    restricted: Mapped[bool] = mapped_column(server_default=false())
    """Whether the request's own lists of nodes narrowed what it was drawn from."""
