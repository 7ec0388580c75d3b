"""/previews"""

from typing import Any, get_args

from labelcover.api import inputs, outputs
from labelcover.api.options import option_fields, take_options
from labelcover.api.routing import Heavy, Routes
from labelcover.ingest.label_columns import SHOWN_CLASSES
from labelcover.ingest.roles import Role
from labelcover.project.items import previews
from labelcover.runtime.storage.store import UnitOfWork

routes = Routes("Graphs")
_READING = ("two_mode", "directed", "id_column", "text_column")


class PreviewForm(inputs.Schema):
    class Meta:
        include = option_fields("table", "file") | {
            name: field for name, field in option_fields("shape", "nodes").items() if name in _READING
        }

    file = inputs.File("One file of an upload, or the start of a text file", required=True)
    role = inputs.Choice("The upload's field that it is for. By default this is guessed", get_args(Role))
    graph_id = inputs.Text("The graph that it is to be added to")


class LabelColumnSchema(outputs.Schema):
    name = outputs.text()
    named = outputs.flag("Whether its name says that it holds labels")
    filled = outputs.whole("Its cells that are not empty")
    class_count = outputs.whole("How many different cells those are")
    classes = outputs.list_of(outputs.text(), f"The commonest {SHOWN_CLASSES}")


class PreviewSchema(outputs.Warned):
    role = outputs.choice(get_args(Role), "The upload's field that it is for")
    columns = outputs.list_of(
        outputs.text(), f"A table's first {previews.COLUMNS}: each one's name, or else its number from 1"
    )
    rows = outputs.list_of(outputs.list_of(outputs.text()), f"The first {previews.ROWS}, cut short")
    row_count = outputs.whole("Of all that was sent")
    text_column = outputs.text("The column that seems to hold texts", null=True)
    label_columns = outputs.ready_list(LabelColumnSchema, "Those that may hold labels, the likeliest first")
    read_as = outputs.mapping("What was assumed in reading it")
    error = outputs.text("Why it would be refused in that field", null=True)
    error_code = outputs.nested(outputs.CodeSchema, null=True)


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
