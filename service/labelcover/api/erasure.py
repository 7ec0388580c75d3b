"""DELETE /graphs/{id}/nodes and /graphs/{id}/annotators/{name}"""

from typing import Any

from flask import request

from labelcover.api import inputs
from labelcover.api.routing import Heavy, Routes
from labelcover.project.erasure import items, people
from labelcover.runtime.errors import BadInput
from labelcover.runtime.storage.store import UnitOfWork

routes = Routes("Erasure")

ERASING = Heavy("upload_seconds", "Raise that limit.", stores_rows=True, is_bulky=True)


class ErasedNodes(inputs.Schema):
    node = inputs.List(inputs.Text("A node's id", None), "Repeat it to erase several at once", required=True)


class ErasedVotes(inputs.Schema):
    votes = inputs.Flag("Erase their votes too, and the history of those")


@routes("DELETE /graphs/{id}/nodes", {204: None}, query=ErasedNodes(), heavy=ERASING, creates=True)
def erase_nodes(work: UnitOfWork, id: str, query: dict[str, Any]) -> None:
    """Erase items for good: their ids, cells, features, edges and votes, in every version, run and download.

    Other labels, runs and promises stay. It waits for the graph's running jobs.
    """
    if "" in request.args.getlist("node"):  # An unset variable in a script must not pass for done.
        raise BadInput("erasure_field_empty")
    items.erase(work, id, query["node"])


@routes(
    "DELETE /graphs/{id}/annotators/{name}", {204: None}, query=ErasedVotes(), heavy=ERASING, creates=True
)
def erase_annotator(work: UnitOfWork, id: str, name: str, query: dict[str, Any]) -> None:
    """Replace an annotator's name by a pseudonym everywhere in a graph, and revoke their invitation."""
    people.erase(work, id, name, query.get("votes", False))
