"""The tables of those who label."""

from sqlalchemy.orm import Mapped, mapped_column

from labelcover.labels.votes import Source
from labelcover.runtime.storage.base import Key, Now, PartOfGraph, Resource, part_of


class AnnotatorRow(PartOfGraph):
    """Whoever has a vote or an invitation. Votes, guesses and assignments know them by name."""

    __tablename__ = "annotators"

    name: Mapped[Key]
    kind: Mapped[Source]
    created_at: Mapped[Now]


class InvitationRow(Resource):
    __tablename__ = "invitations"

    graph_id: Mapped[str] = part_of("graphs", index=True)
    annotator: Mapped[str]
    kind: Mapped[Source] = mapped_column(server_default="person")
    digest: Mapped[str] = mapped_column(index=True, unique=True)
    """The SHA-256 of its token."""
