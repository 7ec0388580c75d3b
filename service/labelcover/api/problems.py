"""Every error as an RFC 9457 problem."""

import logging
from http import HTTPStatus
from typing import Any

from flask import Response, g, jsonify, request
from werkzeug.exceptions import (
    ClientDisconnected,
    HTTPException,
    MethodNotAllowed,
    NotFound,
    RequestEntityTooLarge,
)

from labelcover.api import outputs
from labelcover.messages import Message, code_of
from labelcover.runtime.errors import NO_ROOM, BadRows, Refusal, Unauthorized, Unavailable, disk_full

log = logging.getLogger(__name__)

MEDIA_TYPE = "application/problem+json"


class RejectedRow(outputs.CodeSchema):
    place = outputs.text()
    reason = outputs.text()


class Problem(outputs.CodeSchema):
    type = outputs.text()
    title = outputs.text()
    status = outputs.whole()
    detail = outputs.text("The cause, the place and the remedy")
    request_id = outputs.text("Finds the request in the service's log", sometimes=True)
    rejected = outputs.ready_list(RejectedRow, "Each bad row of an upload of labels", sometimes=True)


def respond(error: Exception) -> Response:
    if isinstance(error, OSError):
        log.warning("The local disk failed: %s", error)
        unusable = Unavailable("data_folder_failed", reason=error.strerror)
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
    return _problem(500, Message("internal_error"))


def _detail(error: HTTPException) -> Message:
    if isinstance(error, NotFound):
        return Message("unknown_path")
    if isinstance(error, MethodNotAllowed):
        return Message("wrong_method", method=request.method, allowed=sorted(error.valid_methods or ()))
    if isinstance(error, RequestEntityTooLarge):
        return Message("body_too_large", bytes=request.max_content_length, parts=request.max_form_parts)
    if isinstance(error, ClientDisconnected):
        return Message("body_cut_short")
    return Message("http_error", reason=error.description)


def document(status: int, detail: Message) -> dict[str, Any]:
    title = HTTPStatus(status).phrase
    return {"type": "about:blank", "title": title, "status": status, "detail": detail, **code_of(detail)}


def _problem(status: int, detail: Message, **extra: Any) -> Response:
    response = jsonify(**document(status, detail), request_id=g.request_id, **extra)
    response.status_code, response.content_type = status, MEDIA_TYPE
    return response
