"""Who may call: the holders of API keys or, with no keys set, this machine alone; and the invited."""

import hashlib
import ipaddress
from urllib.parse import urlsplit

from flask import g, request

from labelcover.project.annotators import invitations
from labelcover.project.annotators.tables import InvitationRow
from labelcover.runtime.errors import Forbidden, Unauthorized
from labelcover.runtime.storage.store import Store

OPEN_WORKSPACE = "default"


def is_loopback(host: str) -> bool:
    try:
        return host.lower() == "localhost" or ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return False


def _digest(key: str) -> bytes:
    """Keys are looked up by their hashes, so the time of a lookup tells nothing of them."""
    return hashlib.sha256(key.encode(errors="replace")).digest()


class Access:
    def __init__(self, store: Store) -> None:
        self._store, settings = store, store.settings
        self._workspaces = {_digest(key): name for key, name in settings.workspaces().items()}
        self._any_host, self._public_host = settings.allow_open, urlsplit(settings.public_url).netloc.lower()

    def check_origin(self) -> None:
        """Without keys, keep out other sites' pages, which a browser on this machine would let in."""
        if self._workspaces:
            return
        host = request.host
        if not self._any_host and not (is_loopback(host) or is_loopback(host.rpartition(":")[0])):
            raise Forbidden("host_not_local")
        if request.origin is not None and request.origin.partition("://")[2].lower() not in (
            host.lower(),
            self._public_host or host,
        ):
            raise Forbidden("origin_not_local")

    def caller(self) -> tuple[str, InvitationRow | None]:
        """The workspace, and the invitation if the key is the token of one."""
        scheme, _, token = request.headers.get("Authorization", "").partition(" ")
        given = request.authorization
        key = token.strip() if scheme.lower() == "bearer" else given and given.password
        if key and (name := self._workspaces.get(_digest(key))):
            return name, None
        if key and key.startswith(invitations.PREFIX):
            if invitation := invitations.find(self._store, key):
                return invitation.workspace, invitation
            raise Unauthorized("invitation_revoked")
        if not self._workspaces:
            return OPEN_WORKSPACE, None
        raise Unauthorized("unknown_key") if key else Unauthorized("key_needed")


def check_invitation(invitation: InvitationRow, route_allows: bool, graph_id: str | None) -> None:
    if not route_allows or graph_id not in (None, invitation.graph_id):
        raise Forbidden("beyond_invitation")


def invited() -> str | None:
    """The annotator, where the caller has an invitation and not the workspace's key."""
    return g.invitation and g.invitation.annotator


def annotator(named: object) -> str | None:
    """Who a request speaks for: the person that it names, who with an invitation can only be its holder."""
    holder = invited()
    if holder is not None and named is not None and str(named) != holder:
        raise Forbidden("invitation_of_another", annotator=holder)
    return holder or (None if named is None else str(named))
