"""/graphs/{id}/export and /graphs/import"""

from dataclasses import replace
from typing import Any

from flask import Response

from labelcover.api import common, inputs
from labelcover.api.graphs import READING, GraphSchema, UploadSchema, accepted
from labelcover.api.routing import Reply, Routes
from labelcover.project.transfer import exporting, importing
from labelcover.runtime.storage.base import new_id
from labelcover.runtime.storage.store import UnitOfWork

routes = Routes("Graphs")


class ImportForm(inputs.Schema):
    file = inputs.File("An export of any labelcover service", required=True)
    name = inputs.Text("A name for people; by default, the one that it had")


@routes("GET /graphs/{id}/export", {200: None}, media=(common.ZIP,), heavy=common.PACKING)
def export_graph(work: UnitOfWork, id: str) -> Response:
    """Download a whole project as one zip of Parquet and JSON, as of one moment."""
    return common.download(exporting.export(work, id), f"project-{id}.zip", common.ZIP)


@routes(
    "POST /graphs/import",
    {201: GraphSchema(), 202: UploadSchema()},
    form=ImportForm(),
    heavy=replace(READING, is_bulky=True),
    headers=common.PREFER,
    creates=True,
)
def import_graph(work: UnitOfWork, body: dict[str, Any]) -> Reply:
    """Make a new graph of an export, with its votes, history, runs and promises. Invite its people anew."""
    if common.prefers_async():
        return accepted(importing.submit(work, body["file"], body.get("name")))
    row = importing.create(work, body["file"], body.get("name"), new_id())
    return Reply(row, 201, {"Location": f"/graphs/{row.id}"})
