"""Invitations: tokens that each reach one graph, as one annotator."""

import hashlib
import secrets

import sqlalchemy as sa

from labelcover.project.annotators.tables import InvitationRow
from labelcover.project.assignments.tables import LeaseRow
from labelcover.project.items.tables import GraphRow
from labelcover.runtime.storage.store import Store, UnitOfWork

PREFIX = "lcinv_"


def _digest(token: str) -> str:
    """A token is random and long, so a plain hash protects it."""
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def create(work: UnitOfWork, graph_id: str, annotator: str) -> tuple[InvitationRow, str]:
    token = PREFIX + secrets.token_urlsafe(32)
    row = InvitationRow(graph_id=work.get(GraphRow, graph_id).id, annotator=annotator, digest=_digest(token))
    return work.add(row), token


def find(store: Store, token: str) -> InvitationRow | None:
    with store.session() as session:
        return session.scalar(sa.select(InvitationRow).filter_by(digest=_digest(token)))


def revoke(work: UnitOfWork, id: str) -> None:
    """The person's votes stay. The nodes that they hold are freed, unless they have another invitation."""
    row = work.get(InvitationRow, id)
    work.session.delete(row)
    theirs = {"graph_id": row.graph_id, "annotator": row.annotator}
    if not work.session.scalar(work.select(InvitationRow).filter_by(**theirs).limit(1)):
        work.session.execute(sa.delete(LeaseRow).filter_by(**theirs))
