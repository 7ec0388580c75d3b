"""The tables of those who label."""

from sqlalchemy.orm import Mapped, mapped_column

from labelcover.runtime.storage.base import Resource, part_of


class InvitationRow(Resource):
    __tablename__ = "invitations"
    graph_id: Mapped[str] = part_of("graphs", index=True)
    annotator: Mapped[str]
    digest: Mapped[str] = mapped_column(index=True, unique=True)
    """The SHA-256 of its token."""
