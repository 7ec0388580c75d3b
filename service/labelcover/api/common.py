"""What several resources share: pages of lists, the state of long work, and downloads."""

import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import urlencode

import sqlalchemy as sa
from flask import Response, request, send_file
from marshmallow import Schema

from labelcover.api import inputs, outputs, waiting
from labelcover.api.routing import Heavy, service
from labelcover.project.items.tables import GraphRow, UploadRow
from labelcover.project.picks.tables import RecommendationRow
from labelcover.project.runs.tables import RunRow, ScoringRow
from labelcover.runtime.errors import Conflict
from labelcover.runtime.jobs import durable
from labelcover.runtime.storage.base import JOB_STATUSES
from labelcover.runtime.storage.store import UnitOfWork

Job = TypeVar("Job", RunRow, UploadRow, RecommendationRow, ScoringRow)

BYTES, ZIP, PARQUET = "application/octet-stream", "application/zip", "application/vnd.apache.parquet"
PACKING = Heavy("upload_seconds", "Raise that limit.")
ASYNC = "respond-async"
PREFER = {"Prefer": f"`{ASYNC}` answers 202 at once, and leaves the work to a job"}


def prefers_async() -> bool:
    return ASYNC in re.split(r"[\s,;]+", request.headers.get("Prefer", "").lower())


class PageQuery(inputs.Schema):
    limit = inputs.Whole("Items on a page", 1, 10_000, load_default=1000)
    after = inputs.Text("Where the page starts; `next` has it filled in", None)


class GraphPageQuery(PageQuery):
    graph_id = inputs.Text("Only those of this graph")


class NodePageQuery(inputs.Schema):
    limit = inputs.Whole("Items on a page", 1, 10_000, load_default=1000)
    offset = inputs.Whole("Items to skip; `next` has it filled in", 0, 2**31 - 1)


def page_of(item: type[outputs.Schema], ready: bool = False) -> Schema:
    """The schema of a list. `ready` items are dictionaries that need no converting."""
    items = outputs.ready_list(item) if ready else outputs.list_of(item)
    following = outputs.text("The URL of the next page", null=True)
    return outputs.Schema.from_dict(
        {"items": items, "next": following}, name=item.__name__.removesuffix("Schema") + "Page"
    )()


def page(rows: list[Any], limit: int, cursor: Callable[[Any], dict[str, Any]]) -> dict[str, Any]:
    """A page from up to `limit` + 1 rows. `cursor` gives the query that goes on after a row."""
    return {"items": rows[:limit], "next": url_with(cursor(rows[limit - 1])) if len(rows) > limit else None}


def node_page(read: Callable[[int, int], Iterable[Any]], count: int, query: dict[str, Any]) -> dict[str, Any]:
    """A page of `count` nodes. `read` takes the first one's place, and how many."""
    start, limit = query.get("offset", 0), query["limit"]
    return {
        "items": read(start, limit),
        "next": url_with({"offset": start + limit}) if start + limit < count else None,
    }


def url_with(cursor: dict[str, Any]) -> str:
    root = service().settings.public_url or request.root_url
    return f"{root.rstrip('/')}{request.path}?{urlencode(request.args.to_dict() | cursor)}"


def row_page(
    work: UnitOfWork, table: Any, query: dict[str, Any], *which: Any, newest_first: bool = True
) -> dict:
    chosen: sa.Select = work.select(table).where(*which)
    if "graph_id" in query:
        chosen = chosen.where(table.graph_id == work.get(GraphRow, query["graph_id"]).id)
    if "after" in query:
        chosen = chosen.where(table.id < query["after"] if newest_first else table.id > query["after"])
    chosen = chosen.order_by(table.id.desc() if newest_first else table.id).limit(query["limit"] + 1)
    return page(list(work.session.scalars(chosen)), query["limit"], lambda row: {"after": row.id})


class LongWorkSchema(outputs.Schema):
    id = outputs.text()
    status = outputs.choice(JOB_STATUSES)
    progress = outputs.number("From 0 to 1")
    error = outputs.text("Why it failed, or what it is waiting out", null=True)
    error_code = outputs.nested(
        outputs.CodeSchema, "The code and the values of `error`", null=True, dump_default=None
    )
    created_at = outputs.time()


def job(work: UnitOfWork, table: type[Job], id: str) -> Job:
    """Give the row of some long work, once it has ended if the caller prefers to wait."""
    row = work.get(table, id)
    waiting.until_ended(row.status)
    return row


def cancel(work: UnitOfWork, id: str, status: str) -> bool:
    if status in ("succeeded", "failed"):
        raise Conflict("already_ended", status=status)
    return durable.cancel(work, id)


def download(
    content: Path | Iterable[str] | Iterable[bytes], name: str, mimetype: str = "text/csv"
) -> Response:
    """`name` is made of our own ids, never of users' text. A caller may ask to have it as mere bytes."""
    if isinstance(content, Path):
        response = send_file(content, conditional=False, etag=False)
    else:
        response = Response(content)
    response.mimetype = BYTES if request.accept_mimetypes.best_match([mimetype, BYTES]) == BYTES else mimetype
    response.headers["Content-Disposition"] = f'attachment; filename="{name}"'
    return response
