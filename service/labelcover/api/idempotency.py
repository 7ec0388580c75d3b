"""Idempotency-Key: a request that is sent again gets its first answer, and creates nothing new."""

import hashlib
import json
from collections.abc import Callable
from typing import Any

from flask import Response, request

from labelcover.api import access
from labelcover.ingest.formats.source import Source
from labelcover.project.items.tables import GraphRow
from labelcover.runtime.errors import BadInput, Conflict
from labelcover.runtime.storage.store import UnitOfWork
from labelcover.runtime.storage.tables import ERASED, ReplyRow

LONGEST_KEY = 255


def once(work: UnitOfWork, given: dict[str, Any], answer: Callable[[], Response]) -> Response:
    """The reply is stored in the transaction that creates the resource, so neither exists alone."""
    key = request.headers.get("Idempotency-Key")
    if not key:
        return answer()
    if len(key) > LONGEST_KEY:
        raise BadInput("idempotency_key_too_long", most=LONGEST_KEY)
    asked = json.dumps([request.method, request.path, given], sort_keys=True, default=_file_digest)
    fingerprint = hashlib.sha256(asked.encode()).hexdigest()
    annotator = access.invited()
    key = hashlib.sha256((key if annotator is None else f"{annotator}\0{key}").encode()).hexdigest()

    work.lock(f"reply {key}")  # A twin that arrives at once waits here, then finds the reply.
    if reply := work.session.get(ReplyRow, (work.workspace, key)):
        if reply.fingerprint != fingerprint:
            raise BadInput("idempotency_key_reused")
        if reply.status == ERASED:
            raise Conflict("reply_erased")
        return Response(reply.body, reply.status, reply.headers | {"Idempotency-Replayed": "true"})
    response = answer()
    if not response.cache_control.no_store:
        sent = {
            "status": response.status_code,
            "headers": dict(response.headers),
            "body": response.get_data(True),
        }
        if response.status_code == 201 and "token" in (body := json.loads(response.get_data())):
            sent["body"] = json.dumps(body | {"token": None})  # A secret is shown once, and never stored.
        made = response.headers.get("Location", "").partition("/graphs/")[2] or None
        sent["graph_id"] = next((id for table, id in work.used if table is GraphRow), made)
        work.session.add(ReplyRow(workspace=work.workspace, key=key, fingerprint=fingerprint, **sent))
    return response


def _file_digest(source: Source) -> list[str]:
    with source.path.open("rb") as file:
        return [source.name, hashlib.file_digest(file, "sha256").hexdigest()]
