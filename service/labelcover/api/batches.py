"""/batches"""

from typing import Any

from flask import Response
from marshmallow import fields

from labelcover.api import common
from labelcover.api.common import LongWork, PageQuery, download, page_of, row_page
from labelcover.api.fields import Choice, File, Output, about
from labelcover.api.graphs import READING, Overrides
from labelcover.api.recommendations import Order
from labelcover.api.routing import Result, Routes
from labelcover.operations import batches
from labelcover.storage import tables
from labelcover.storage.store import Work

routes = Routes("Batches")


class BatchForm(Overrides, Order):
    files = fields.List(File("A graph"), required=True, **about("Graph files, or one zip of them"))


class Batch(LongWork):
    total = fields.Integer()
    done = fields.Integer(**about("Items that succeeded"))
    failed = fields.Integer()


class Item(Output):
    name = fields.String()
    status = fields.String(metadata={"enum": list(tables.STATUSES)})
    graph_id = fields.String(allow_none=True)
    recommendation_id = fields.String(allow_none=True)
    error = fields.String(allow_none=True)


class ItemQuery(PageQuery):
    status = Choice("Only those with this status", tables.STATUSES)


@routes("POST /batches", {202: Batch()}, form=BatchForm(), heavy=READING, creates=True)
def create_batch(work: Work, body: dict[str, Any]) -> Result:
    """Store many graphs, and recommend for each. A broken file fails alone."""
    order = dict(body)
    files = order.pop("files")
    reading = {name: order.pop(name) for name in Overrides().fields if name in order}
    batch = batches.submit(work, files, order, reading)
    return Result(batches.describe(work, batch), 202, {"Location": f"/batches/{batch.id}"})


@routes("GET /batches", {200: page_of(Batch)}, query=PageQuery())
def list_batches(work: Work, query: dict[str, Any]) -> dict[str, Any]:
    """List batches, newest first."""
    page = row_page(work, tables.Batch, query)
    return page | {"items": [batches.describe(work, batch) for batch in page["items"]]}


@routes("GET /batches/{id}", {200: Batch()})
def get_batch(work: Work, id: str) -> dict[str, Any]:
    """Get a batch's state. It has succeeded once every item has ended, unless they all failed."""
    return batches.describe(work, work.get(tables.Batch, id))


@routes("GET /batches/{id}/items", {200: page_of(Item)}, query=ItemQuery())
def list_items(work: Work, id: str, query: dict[str, Any]) -> dict[str, Any]:
    """List a batch's items, in the order sent."""
    which = [tables.BatchItem.batch_id == work.get(tables.Batch, id).id]
    if "status" in query:
        which.append(tables.BatchItem.job.has(status=query["status"]))
    return row_page(work, tables.BatchItem, query, *which, newest_first=False)


@routes("GET /batches/{id}/results", {200: None}, media=("text/csv",))
def get_results(work: Work, id: str) -> Response:
    """Download the picks of every item that has succeeded so far, as one CSV."""
    return download(batches.results(work, id), f"batch-{id}.csv")


@routes("POST /batches/{id}/cancel", {200: Batch()})
def cancel_batch(work: Work, id: str) -> dict[str, Any]:
    """Stop the items that have not ended."""
    common.cancel(work, id, get_batch(work, id)["status"])
    return get_batch(work, id)


@routes("DELETE /batches/{id}", {204: None})
def delete_batch(work: Work, id: str) -> None:
    """Delete a batch. The graphs that it has stored stay."""
    batches.delete(work, id)
