"""/graphs/{id}/answers"""

from typing import Any

from labelcover.api import access, common, inputs, outputs
from labelcover.api.routing import Routes
from labelcover.labels import sets
from labelcover.labels.votes import VOTE_STATUSES
from labelcover.project.items.nodes import with_data
from labelcover.project.votes import listing, rules
from labelcover.runtime.errors import BadInput
from labelcover.runtime.storage.store import UnitOfWork

routes = Routes("Team")


class AnswerQuery(common.NodePageQuery):
    annotator = inputs.Name("Whose answers. An invitation says it itself")
    status = inputs.Choice("Only those with this status", VOTE_STATUSES)


class AnswerSchema(outputs.Schema):
    node = outputs.text()
    at = outputs.time()
    status = outputs.choice(VOTE_STATUSES)
    label = outputs.text(null=True)
    labels = outputs.several()
    data = outputs.mapping("Its row of the node table, without the hidden columns")


class AnswerPage(outputs.Schema):
    items = outputs.ready_list(AnswerSchema)
    next = outputs.text("The URL of the next page", null=True)
    total = outputs.whole("The answers on all pages")


@routes("GET /graphs/{id}/answers", {200: AnswerPage()}, query=AnswerQuery(), invited=True)
def list_answers(work: UnitOfWork, id: str, query: dict[str, Any]) -> dict[str, Any]:
    """List one person's own votes and skips, the latest first. To correct one, send another vote."""
    graph, rule, _ = rules.read(work, id)
    if (annotator := access.annotator(query.get("annotator"))) is None:
        raise BadInput("answers_need_annotator")
    asked = annotator, query.get("status"), query.get("offset", 0), query["limit"]
    votes, total = listing.latest_of(work, id, *asked)
    items = [
        {"node": vote.node, "at": outputs.iso_time(vote.updated_at), "status": vote.status}
        | sets.shown(vote.label, rule.classes.multi_label)
        for vote in votes
    ]
    shown = with_data(work, graph.blob, items, graph.recipe.hidden)
    return common.node_page(lambda *_: shown, total, query) | {"total": total}
