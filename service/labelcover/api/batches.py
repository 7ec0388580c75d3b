"""/batches"""

from typing import Any

from flask import Response

from labelcover.api import common, inputs, outputs
from labelcover.api.common import LongWorkSchema, PageQuery, download, page_of, row_page
from labelcover.api.graphs import READING
from labelcover.api.options import option_fields, take_options
from labelcover.api.recommendations import RequestFields
from labelcover.api.routing import Reply, Routes
from labelcover.api.waiting import PREFER_WAIT, until_ended
from labelcover.project.batches import batches
from labelcover.project.batches.tables import BatchItemRow, BatchRow
from labelcover.runtime.storage.base import JOB_STATUSES
from labelcover.runtime.storage.store import UnitOfWork
from labelcover.selection.request import Request

routes = Routes("Batches")


class BatchForm(RequestFields):
    class Meta:
        include = option_fields("table", "file", "shape", "nodes", "hidden")

    files = inputs.List(inputs.File("A graph"), "Graph files, or one zip of them", required=True)


class BatchSchema(LongWorkSchema):
    total = outputs.whole()
    done = outputs.whole("Items that succeeded")
    failed = outputs.whole()


class Item(outputs.Schema):
    name = outputs.text()
    status = outputs.choice(JOB_STATUSES)
    graph_id = outputs.text(null=True)
    recommendation_id = outputs.text(null=True)
    error = outputs.text(null=True)
    error_code = outputs.nested(outputs.CodeSchema, null=True)


class ItemQuery(PageQuery):
    status = inputs.Choice("Only those with this status", JOB_STATUSES)


@routes("POST /batches", {202: BatchSchema()}, form=BatchForm(), heavy=READING, creates=True)
def create_batch(work: UnitOfWork, body: dict[str, Any]) -> Reply:
    """Store many graphs, and recommend for each. A broken file fails alone."""
    asked = dict(body)
    files, options = asked.pop("files"), take_options(asked)
    batch = batches.submit(work, files, Request(**asked).checked(), options)
    return Reply(batches.describe(work, batch), 202, {"Location": f"/batches/{batch.id}"})


@routes("GET /batches", {200: page_of(BatchSchema)}, query=PageQuery())
def list_batches(work: UnitOfWork, query: dict[str, Any]) -> dict[str, Any]:
    """List batches, newest first."""
    page = row_page(work, BatchRow, query)
    return page | {"items": [batches.describe(work, batch) for batch in page["items"]]}


@routes("GET /batches/{id}", {200: BatchSchema()}, headers=PREFER_WAIT)
def get_batch(work: UnitOfWork, id: str) -> batches.BatchState:
    """Get a batch's state. It has succeeded once every item has ended, unless they all failed."""
    state = batches.describe(work, work.get(BatchRow, id))
    until_ended(state["status"])
    return state


@routes("GET /batches/{id}/items", {200: page_of(Item)}, query=ItemQuery())
def list_items(work: UnitOfWork, id: str, query: dict[str, Any]) -> dict[str, Any]:
    """List a batch's items, in the order sent."""
    which = [BatchItemRow.batch_id == work.get(BatchRow, id).id]
    if "status" in query:
        which.append(BatchItemRow.job.has(status=query["status"]))
    return row_page(work, BatchItemRow, query, *which, newest_first=False)


@routes("GET /batches/{id}/results", {200: None}, media=("text/csv",))
def get_results(work: UnitOfWork, id: str) -> Response:
    """Download the picks of every item that has succeeded so far, as one CSV."""
    return download(batches.results(work, id), f"batch-{id}.csv")


@routes("POST /batches/{id}/cancel", {200: BatchSchema()})
def cancel_batch(work: UnitOfWork, id: str) -> batches.BatchState:
    """Stop the items that have not ended."""
    row = work.get(BatchRow, id)
    common.cancel(work, id, batches.describe(work, row)["status"])
    return batches.describe(work, row)


@routes("DELETE /batches/{id}", {204: None})
def delete_batch(work: UnitOfWork, id: str) -> None:
    """Delete a batch. The graphs that it has stored stay."""
    batches.delete(work, id)
