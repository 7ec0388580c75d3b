"""Invitations: tokens that each reach one graph, as one annotator."""

import hashlib
import secrets

import sqlalchemy as sa

from labelcover.labels.votes import ANONYMOUS, Source
from labelcover.project.annotators import roster
from labelcover.project.annotators.tables import InvitationRow
from labelcover.project.assignments import leases
from labelcover.project.items.tables import GraphRow
from labelcover.runtime.errors import BadInput, Conflict
from labelcover.runtime.storage.store import Store, UnitOfWork

PREFIX = "lcinv_"


def _digest(token: str) -> str:
    """A token is random and long, so a plain hash protects it."""
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def create(
    work: UnitOfWork, graph_id: str, annotator: str, kind: Source = "person", replace: bool = False
) -> tuple[InvitationRow, str]:
    """A name has one invitation at a time, or two people would vote as one. `replace` revokes the earlier."""
    if annotator == ANONYMOUS:
        raise BadInput("anonymous_is_reserved")
    work.lock(f"invite {work.get(GraphRow, graph_id).id}")
    theirs = {"graph_id": graph_id, "annotator": annotator}
    if replace:
        work.session.execute(sa.delete(InvitationRow).filter_by(**theirs))
    elif work.session.scalar(work.select(InvitationRow).filter_by(**theirs).limit(1)):
        raise Conflict("annotator_already_invited", annotator=annotator)
    roster.enrol(work, graph_id, {annotator: kind})
    token = PREFIX + secrets.token_urlsafe(32)
    return work.add(InvitationRow(**theirs, kind=kind, digest=_digest(token))), token


def find(store: Store, token: str) -> InvitationRow | None:
    with store.session() as session:
        return session.scalar(sa.select(InvitationRow).filter_by(digest=_digest(token)))


def revoke(work: UnitOfWork, id: str) -> None:
    """The person's votes stay, and the nodes that they hold are freed."""
    row = work.get(InvitationRow, id)
    leases.give_back(work, row.graph_id, row.annotator)
    work.session.delete(row)
