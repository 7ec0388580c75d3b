"""/scorings"""

from typing import Any

from flask import Response

from labelcover.api import common, inputs, outputs
from labelcover.api.common import PARQUET, GraphPageQuery, LongWorkSchema, page_of, row_page
from labelcover.api.options import option_fields, take_options
from labelcover.api.routing import Reply, Routes
from labelcover.api.waiting import PREFER_WAIT
from labelcover.project.runs import scorings
from labelcover.project.runs.tables import ScoringRow
from labelcover.runtime.storage.store import UnitOfWork

routes = Routes("Scorings")


class ScoringForm(inputs.Schema):
    class Meta:
        include = option_fields("table")

    run_id = inputs.Text("A run of `auto` that learnt from a table", required=True)
    nodes = inputs.File("A table with the columns that the run learnt from", required=True)
    sheet = inputs.Text("The workbook's sheet")
    id_column = inputs.Text("The column that names the rows, if it is not the graph's. `none` numbers them")
    probabilities = inputs.Flag("Add a column `p(NAME)` for each class")


class ScoringSchema(LongWorkSchema, outputs.Warned):
    run_id = outputs.text()
    graph_id = outputs.text()
    name = outputs.text("The file's")
    rows = outputs.whole("Null until the table has been read", null=True)


@routes("POST /scorings", {202: ScoringSchema()}, form=ScoringForm(), heavy=common.PACKING, creates=True)
def create_scoring(work: UnitOfWork, body: dict[str, Any]) -> Reply:
    """Have all workers predict the rows of a table of any length. The rows join no graph."""
    options = take_options(body)
    row = scorings.submit(work, body["run_id"], body["nodes"], options, body.get("probabilities", False))
    return Reply(row, 202, {"Location": f"/scorings/{row.id}"})


@routes("GET /scorings", {200: page_of(ScoringSchema)}, query=GraphPageQuery())
def list_scorings(work: UnitOfWork, query: dict[str, Any]) -> dict[str, Any]:
    """List scorings, newest first."""
    return row_page(work, ScoringRow, query)


@routes("GET /scorings/{id}", {200: ScoringSchema()}, headers=PREFER_WAIT)
def get_scoring(work: UnitOfWork, id: str) -> ScoringRow:
    """Get a scoring's progress."""
    return common.job(work, ScoringRow, id)


@routes("GET /scorings/{id}/result", {200: None}, media=(PARQUET,))
def download_scoring(work: UnitOfWork, id: str) -> Response:
    """Download each row's `node`, its `label` or `labels`, and its `confidence`, in the table's order."""
    return common.download(scorings.result(work, id), f"scoring-{id}.parquet", PARQUET)


@routes("POST /scorings/{id}/cancel", {200: ScoringSchema()})
def cancel_scoring(work: UnitOfWork, id: str) -> ScoringRow:
    """Stop a scoring."""
    row = work.get(ScoringRow, id)
    common.cancel(work, id, row.status)
    return row


@routes("DELETE /scorings/{id}", {204: None})
def delete_scoring(work: UnitOfWork, id: str) -> None:
    """Delete a scoring with its result, and stop it."""
    scorings.delete(work, work.get(ScoringRow, id))
