"""Every error as an RFC 9457 problem."""

import logging
from http import HTTPStatus
from typing import Any

from flask import Response, g, jsonify, request
from marshmallow import fields
from werkzeug.exceptions import (
    ClientDisconnected,
    HTTPException,
    MethodNotAllowed,
    NotFound,
    RequestEntityTooLarge,
)

from labelcover.api.fields import CodeSchema, ReadyList, about
from labelcover.messages import code_of
from labelcover.runtime.errors import NO_ROOM, BadRows, Refusal, Unauthorized, Unavailable, disk_full

log = logging.getLogger(__name__)

MEDIA_TYPE = "application/problem+json"


class RejectedRow(CodeSchema):
    place = fields.String()
    reason = fields.String()


class Problem(CodeSchema):
    type = fields.String()
    title = fields.String()
    status = fields.Integer()
    detail = fields.String(**about("The cause, the place and the remedy"))
    request_id = fields.String(**about("Finds the request in the service's log", sometimes=True))
    rejected = ReadyList(RejectedRow, **about("Each bad row of an upload of labels", sometimes=True))


def respond(error: Exception) -> Response:
    if isinstance(error, OSError):
        log.warning("The local disk failed: %s", error)
        unusable = Unavailable(f"The service cannot use its data folder: {error.strerror}. Try again later.")
        error = disk_full() if error.errno in NO_ROOM else unusable
    if isinstance(error, Refusal):
        extra = {"rejected": error.rows} if isinstance(error, BadRows) else {}
        response = _problem(error.status, error.message, **extra)
        if error.retry_after:
            response.headers["Retry-After"] = str(error.retry_after)
        if isinstance(error, Unauthorized):
            # No Basic challenge: a browser would remember the key, and send it for other sites' forms.
            response.headers["WWW-Authenticate"] = "Bearer"
        return response
    if isinstance(error, HTTPException):
        response = _problem(error.code or 500, _detail(error))
        response.headers.extend(header for header in error.get_headers() if header[0] != "Content-Type")
        return response
    log.error("The request met a fault", exc_info=error)
    return _problem(500, "labelcover met a fault of its own. Its log has the cause under this `request_id`.")


def _detail(error: HTTPException) -> str:
    if isinstance(error, NotFound):
        return "There is nothing at this path. /docs lists every route."
    if isinstance(error, MethodNotAllowed):
        return (
            f"This path does not take {request.method}. Use {', '.join(sorted(error.valid_methods or ()))}."
        )
    if isinstance(error, RequestEntityTooLarge):
        return (
            f"The body is past a limit: {request.max_content_length:,} bytes (LABELCOVER_MAX_UPLOAD_BYTES; "
            f"LABELCOVER_MAX_JSON_BYTES for JSON or a form's text), or {request.max_form_parts:,} parts of a "
            "form. Send less, pack it with gzip or zip, or raise the limit."
        )
    if isinstance(error, ClientDisconnected):
        return (
            "The body stalled (LABELCOVER_STALL_SECONDS) or was cut short. Nothing was stored. Send it again."
        )
    return error.description or ""


def document(status: int, detail: str) -> dict[str, Any]:
    title = HTTPStatus(status).phrase
    return {"type": "about:blank", "title": title, "status": status, "detail": detail, **code_of(detail)}


def _problem(status: int, detail: str, **extra: Any) -> Response:
    response = jsonify(**document(status, detail), request_id=g.request_id, **extra)
    response.status_code, response.content_type = status, MEDIA_TYPE
    return response
