"""/uploads: graphs that were sent with `Prefer: respond-async`."""

from typing import Any

from labelcover.api import common
from labelcover.api.common import GraphPageQuery, page_of, row_page
from labelcover.api.graphs import UploadSchema
from labelcover.api.routing import Routes
from labelcover.api.waiting import PREFER_WAIT
from labelcover.project.intake import uploads
from labelcover.project.items.tables import UploadRow
from labelcover.runtime.storage.store import UnitOfWork

routes = Routes("Graphs")


@routes("GET /uploads", {200: page_of(UploadSchema)}, query=GraphPageQuery())
def list_uploads(work: UnitOfWork, query: dict[str, Any]) -> dict[str, Any]:
    """List asynchronous uploads, newest first."""
    return row_page(work, UploadRow, query)


@routes("GET /uploads/{id}", {200: UploadSchema()}, headers=PREFER_WAIT)
def get_upload(work: UnitOfWork, id: str) -> UploadRow:
    """Get an upload's progress. Once it has succeeded, its graph has the warnings."""
    return common.job(work, UploadRow, id)


@routes("POST /uploads/{id}/cancel", {200: UploadSchema()})
def cancel_upload(work: UnitOfWork, id: str) -> UploadRow:
    """Stop an upload. Nothing of it is stored."""
    upload = work.get(UploadRow, id)
    common.cancel(work, id, upload.status)
    return upload


@routes("DELETE /uploads/{id}", {204: None})
def delete_upload(work: UnitOfWork, id: str) -> None:
    """Delete an upload, and stop it. A graph that it has made stays."""
    uploads.delete(work, id)
