"""/graphs/{id}/next, /queue, /leases, /annotators and /invitations, and /me"""

from typing import Any

from flask import g

from labelcover.api import access, inputs, outputs
from labelcover.api.common import PageQuery, page_of, row_page
from labelcover.api.routing import Reply, Routes
from labelcover.labels.votes import SOURCES
from labelcover.project.annotators import invitations
from labelcover.project.annotators.tables import InvitationRow
from labelcover.project.assignments import leases
from labelcover.project.items.tables import GraphRow
from labelcover.project.progress import labellers
from labelcover.project.queue import serving
from labelcover.project.queue.settings import DEPTH, SCORES
from labelcover.runtime.errors import BadInput
from labelcover.runtime.storage.store import UnitOfWork
from labelcover.selection.registry import STRATEGIES

routes = Routes("Team")


class Asking(inputs.Schema):
    annotator = inputs.Name("Who asks. An invitation says it itself")
    k = inputs.Whole("How many items to hold", 1, DEPTH, load_default=1)
    tab = inputs.Text("Any name for one of the person's windows. Each window then has items of its own", 100)


class Suggestion(outputs.Schema):
    label = outputs.text(null=True)
    labels = outputs.several()
    confidence = outputs.number()


class QueueItem(outputs.Schema):
    node = outputs.text()
    data = outputs.mapping("Its row of the node table")
    reason = outputs.text(
        "`conflict`, `review`, `remainder`, `finish`, a model's `guess`, or the queue's strategy"
    )
    suggestion = outputs.nested(Suggestion, null=True)
    until = outputs.time("When the lease ends")


class QueueItems(outputs.Schema):
    items = outputs.list_of(QueueItem)
    note = outputs.text("Why there are fewer than `k`", null=True)


class QueueInput(inputs.Schema):
    strategy = inputs.Choice(
        "How to pick (default `soft_cover`)", [one.name for one in STRATEGIES.values() if not one.revisits]
    )
    wanted = inputs.Name("The class to `find`", data_key="class")
    overlap = inputs.Number("The share of items that are a second vote (default 0)", minimum=0, maximum=1)
    review = inputs.Number("The share that are likely wrong labels (default 0)", minimum=0, maximum=1)
    lease = inputs.Number("Seconds for which an item is held (default 600)", exclusiveMinimum=0)
    acceptance = inputs.Text("Serve what this acceptance leaves over. Setting `strategy` alone ends that")
    label_studio_score = inputs.Choice(
        "`order` makes Label Studio's backend score tasks by their place here", SCORES
    )
    finishing = inputs.Ignored()
    leases = inputs.Ignored()
    warnings = inputs.Ignored()
    warning_codes = inputs.Ignored()


class LeaseSchema(outputs.Schema):
    node = outputs.text()
    annotator = outputs.text(attribute="holder")
    until = outputs.time()


class QueueSchema(outputs.Warned):
    strategy = outputs.text()
    wanted = outputs.text(null=True, data_key="class")
    overlap = outputs.number()
    review = outputs.number()
    lease = outputs.number()
    acceptance = outputs.text(null=True)
    label_studio_score = outputs.text()
    finishing = outputs.flag("Whether it serves the graph's finish, in place of `strategy` or `acceptance`")
    leases = outputs.list_of(LeaseSchema, "Who holds what")


class LeaseQuery(inputs.Schema):
    annotator = inputs.Name("Only this person's. An invitation says it itself")
    tab = inputs.Text("Only those of this window", 100)


class UsualError(outputs.Schema):
    guess = outputs.text()
    label = outputs.text("People's")
    share = outputs.number("Of all its guesses")


class AnnotatorSchema(outputs.Schema):
    name = outputs.text()
    kind = outputs.choice(SOURCES)
    votes = outputs.whole("Those with a label")
    skips = outputs.whole()
    shared = outputs.whole("Those on nodes that another person has labelled too")
    agreement = outputs.number("The share of others' votes there that are the same", null=True)
    reliability = outputs.number("The estimated share of their votes that are right", null=True)
    accuracy = outputs.number("A model's: the share of its guesses that people's labels bear out", null=True)
    interval = outputs.list_of(outputs.number(), "The 95% interval of either", null=True)
    measured_on = outputs.whole("The fairly drawn labels that a model has a guess for")
    confusions = outputs.list_of(UsualError, "A model's commonest errors")


class Annotators(outputs.Warned):
    items = outputs.ready_list(AnnotatorSchema, "The most reliable first")
    next = outputs.text(null=True, dump_default=None)
    alpha = outputs.number("Krippendorff's: 1 is full agreement, and 0 that of chance", null=True)
    shared = outputs.whole("The nodes that several people have labelled")


class Inviting(inputs.Schema):
    annotator = inputs.Name("The name that their votes get", required=True)
    kind = inputs.Choice("A `person`, the default, or a `model`, whose votes are guesses", SOURCES)
    replace = inputs.Flag("Revoke this name's invitation, if it has one, as when a link is lost")


class InvitationSchema(outputs.Schema):
    id = outputs.text()
    graph_id = outputs.text()
    annotator = outputs.text()
    kind = outputs.choice(SOURCES)
    created_at = outputs.time()


class NewInvitation(InvitationSchema):
    token = outputs.text("A bearer key. It is shown only this once", null=True)


class Me(outputs.Schema):
    workspace = outputs.text()
    graph_id = outputs.text(null=True)
    graph_name = outputs.text(null=True)
    annotator = outputs.text(null=True)
    text_column = outputs.text("Of an invitation's graph", null=True)
    linked_by_likeness = outputs.flag("Whether labelcover made that graph's edges, between similar nodes")
    needs_key = outputs.flag("False on a service without keys, where anyone who reaches it may do anything")


@routes(
    "POST /graphs/{id}/next", {200: QueueItems()}, json=Asking(), creates=True, invited=True, head_start=2
)
def next_items(work: UnitOfWork, id: str, body: dict[str, Any]) -> dict[str, Any]:
    """Get an annotator's next items.

    They are that person's until they vote, skip, or stop work for as long as the lease. Asking again gives
    the same ones.
    """
    if (annotator := access.annotator(body.get("annotator"))) is None:
        raise BadInput("next_needs_annotator")
    asked = annotator, body["k"], body.get("tab", "")
    items, note = serving.next_items(work, id, *asked, g.waits, bool(g.invitation))
    return {"items": items, "note": note}


@routes("GET /graphs/{id}/queue", {200: QueueSchema()})
def get_queue(work: UnitOfWork, id: str) -> dict[str, Any]:
    """Get what `next` serves, and who holds what."""
    return serving.describe(work, id)


@routes("PUT /graphs/{id}/queue", {200: QueueSchema()}, json=QueueInput())
def set_queue(work: UnitOfWork, id: str, body: dict[str, Any]) -> dict[str, Any]:
    """Set what `next` serves.

    Open audits and conflicts always come first. A field that is left out stays as it is.
    """
    serving.update(work, id, **body)
    return serving.describe(work, id)


@routes("DELETE /graphs/{id}/leases", {204: None}, query=LeaseQuery(), invited=True)
def free_leases(work: UnitOfWork, id: str, query: dict[str, Any]) -> None:
    """Give held items back to the queue, as when someone stops work. Votes on them are still taken."""
    leases.give_back(
        work, work.get(GraphRow, id).id, access.annotator(query.get("annotator")), query.get("tab")
    )


@routes("GET /graphs/{id}/annotators", {200: Annotators()})
def list_annotators(work: UnitOfWork, id: str) -> dict[str, Any]:
    """Get how well each person agrees with the others, and how often each model is right."""
    return labellers.assess(work, work.get(GraphRow, id).id)


@routes("POST /graphs/{id}/invitations", {201: NewInvitation()}, json=Inviting(), creates=True)
def invite(work: UnitOfWork, id: str, body: dict[str, Any]) -> Reply:
    """Invite an annotator.

    The token allows only that person's `next` and own ordinary votes, and reading this graph's classes and
    the nodes that they were given. A name has one invitation at a time. Only the token's hash is stored, so
    the answer to a repeated `Idempotency-Key` has a null `token`.
    """
    row, token = invitations.create(work, id, **body)
    return Reply(vars(row) | {"token": token}, 201, {"Location": f"/invitations/{row.id}"})


@routes("GET /graphs/{id}/invitations", {200: page_of(InvitationSchema)}, query=PageQuery())
def list_invitations(work: UnitOfWork, id: str, query: dict[str, Any]) -> dict[str, Any]:
    """List a graph's invitations, newest first."""
    return row_page(work, InvitationRow, query | {"graph_id": id})


@routes("GET /invitations/{id}", {200: InvitationSchema()})
def get_invitation(work: UnitOfWork, id: str) -> InvitationRow:
    """Get an invitation, without its token."""
    return work.get(InvitationRow, id)


@routes("DELETE /invitations/{id}", {204: None})
def revoke_invitation(work: UnitOfWork, id: str) -> None:
    """Revoke an invitation. Its votes stay."""
    invitations.revoke(work, id)


@routes("GET /me", {200: Me()}, invited=True)
def get_me(work: UnitOfWork) -> dict[str, Any]:
    """Say whose key this is: a workspace's, or an annotator's of one graph."""
    graph = g.invitation and work.get(GraphRow, g.invitation.graph_id)
    return {
        "workspace": work.workspace,
        "graph_id": graph and graph.id,
        "graph_name": graph and graph.name,
        "annotator": access.invited(),
        "text_column": graph and graph.recipe.text_column,
        "linked_by_likeness": bool(graph and graph.recipe.neighbours),
        "needs_key": bool(work.settings.workspaces()),
    }
