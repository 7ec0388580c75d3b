"""/previews"""

from typing import Any, get_args

from marshmallow import fields

from labelcover.api.fields import Choice, CodeSchema, File, Input, Text, Warned, about, mapping, strings
from labelcover.api.options import option_fields, take_options
from labelcover.api.routing import Heavy, Routes
from labelcover.ingest.roles import Role
from labelcover.project.items import previews
from labelcover.runtime.storage.store import UnitOfWork

routes = Routes("Graphs")
_READING = ("two_mode", "id_column", "text_column")


class PreviewForm(Input):
    class Meta:
        include = option_fields("table", "file") | {
            name: field for name, field in option_fields("shape", "nodes").items() if name in _READING
        }

    file = File("One file of an upload, or the start of a text file", required=True)
    role = Choice("The upload's field that it is for. By default this is guessed", get_args(Role))
    graph_id = Text("The graph that it is to be added to")


class PreviewSchema(Warned):
    role = fields.String(**about("The upload's field that it is for", enum=list(get_args(Role))))
    columns = strings(f"A table's first {previews.COLUMNS}: each one's name, or else its number from 1")
    rows = fields.List(fields.List(fields.String()), **about(f"The first {previews.ROWS}, cut short"))
    text_column = fields.String(allow_none=True, **about("The column that seems to hold texts"))
    read_as = mapping("What was assumed in reading it")
    error = fields.String(allow_none=True, **about("Why it would be refused in that field"))
    error_code = fields.Nested(CodeSchema, allow_none=True)


@routes(
    "POST /previews",
    {200: PreviewSchema()},
    form=PreviewForm(),
    heavy=Heavy("upload_seconds", "Send only its first rows."),
)
def preview_file(work: UnitOfWork, body: dict[str, Any]) -> previews.Preview:
    """See how a file would be read, and which field of an upload it suits. Nothing is stored."""
    options = take_options(dict(body))
    return previews.preview(work, body["file"], body.get("role"), options, body.get("graph_id"))
