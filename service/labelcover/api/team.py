"""/graphs/{id}/next, /queue, /leases, /annotators and /invitations, and /me"""

from typing import Any

from flask import g
from marshmallow import fields

from labelcover.api import access
from labelcover.api.common import PageQuery, page_of, row_page
from labelcover.api.fields import (
    Choice,
    Flag,
    Input,
    Name,
    Number,
    Output,
    ReadyList,
    Text,
    Time,
    Warned,
    Whole,
    about,
    ignored,
    mapping,
    several,
)
from labelcover.api.routing import Reply, Routes
from labelcover.labels.votes import SOURCES
from labelcover.project.annotators import agreement, invitations
from labelcover.project.annotators.tables import InvitationRow
from labelcover.project.assignments import leases
from labelcover.project.items.tables import GraphRow
from labelcover.project.queue import serving
from labelcover.project.queue.settings import SCORES
from labelcover.project.votes import team
from labelcover.runtime.errors import BadInput
from labelcover.runtime.storage.store import UnitOfWork
from labelcover.selection.registry import STRATEGIES

routes = Routes("Team")


class Asking(Input):
    annotator = Name("Who asks. An invitation says it itself")
    k = Whole("How many items to hold", 1, serving.MOST_AT_ONCE, load_default=1)
    tab = Text("Any name for one of the person's windows. Each window then has items of its own", 100)


class Suggestion(Output):
    label = fields.String(allow_none=True)
    labels = several()
    confidence = fields.Float()


class QueueItem(Output):
    node = fields.String()
    data = mapping("Its row of the node table")
    reason = fields.String(
        **about("`conflict`, `review`, `remainder`, a model's `guess`, or the queue's strategy")
    )
    suggestion = fields.Nested(Suggestion, allow_none=True)
    until = Time(**about("When the lease ends"))


class QueueItems(Output):
    items = fields.List(fields.Nested(QueueItem))
    note = fields.String(allow_none=True, **about("Why there are fewer than `k`"))


class QueueInput(Input):
    strategy = Choice(
        "How to pick (default `soft_cover`)", [one.name for one in STRATEGIES.values() if not one.revisits]
    )
    wanted = Name("The class to `find`", data_key="class")
    overlap = Number("The share of items that are a second vote (default 0)", minimum=0, maximum=1)
    review = Number("The share that are likely wrong labels (default 0)", minimum=0, maximum=1)
    lease = Number("Seconds for which an item is held (default 600)", exclusiveMinimum=0)
    acceptance = Text("Serve what this acceptance leaves over. Setting `strategy` alone ends that")
    label_studio_score = Choice(
        "`order` makes Label Studio's backend score tasks by their place here", SCORES
    )
    leases = ignored()
    warnings = ignored()
    warning_codes = ignored()


class LeaseSchema(Output):
    node = fields.String()
    annotator = fields.String(attribute="holder")
    until = Time()


class QueueSchema(Warned):
    strategy = fields.String()
    wanted = fields.String(data_key="class", allow_none=True)
    overlap = fields.Float()
    review = fields.Float()
    lease = fields.Float()
    acceptance = fields.String(allow_none=True)
    label_studio_score = fields.String()
    leases = fields.List(fields.Nested(LeaseSchema), **about("Who holds what"))


class LeaseQuery(Input):
    annotator = Name("Only this person's. An invitation says it itself")
    tab = Text("Only those of this window", 100)


class AnnotatorSchema(Output):
    name = fields.String()
    kind = fields.String(metadata={"enum": list(SOURCES)})
    votes = fields.Integer(**about("Those with a label"))
    skips = fields.Integer()
    shared = fields.Integer(**about("Those on nodes that another person has labelled too"))
    agreement = fields.Float(allow_none=True, **about("The share of others' votes there that are the same"))
    reliability = fields.Float(allow_none=True, **about("The estimated share of their votes that are right"))
    interval = fields.List(fields.Float(), allow_none=True, **about("Its 95% interval"))


class Annotators(Warned):
    items = ReadyList(AnnotatorSchema, **about("The most reliable first"))
    next = fields.String(allow_none=True, dump_default=None)
    alpha = fields.Float(
        allow_none=True, **about("Krippendorff's: 1 is full agreement, and 0 that of chance")
    )
    shared = fields.Integer(**about("The nodes that several people have labelled"))


class Inviting(Input):
    annotator = Name("The name that their votes get", required=True)
    kind = Choice("A `person`, the default, or a `model`, whose votes are guesses", SOURCES)
    replace = Flag("Revoke this name's invitation, if it has one, as when a link is lost")


class InvitationSchema(Output):
    id = fields.String()
    graph_id = fields.String()
    annotator = fields.String()
    kind = fields.String(metadata={"enum": list(SOURCES)})
    created_at = Time()


class NewInvitation(InvitationSchema):
    token = fields.String(allow_none=True, **about("A bearer key. It is shown only this once"))


class Me(Output):
    workspace = fields.String()
    graph_id = fields.String(allow_none=True)
    graph_name = fields.String(allow_none=True)
    annotator = fields.String(allow_none=True)


@routes("POST /graphs/{id}/next", {200: QueueItems()}, json=Asking(), creates=True, invited=True)
def next_items(work: UnitOfWork, id: str, body: dict[str, Any]) -> dict[str, Any]:
    """Get an annotator's next items.

    They are that person's until they vote, skip, or stop work for as long as the lease. Asking again gives
    the same ones.
    """
    if (annotator := access.annotator(body.get("annotator"))) is None:
        raise BadInput("next_needs_annotator")
    items = serving.next_items(work, id, annotator, body["k"], body.get("tab", ""), g.waits)
    note = "Nothing more is left for you: every other node is labelled, held by someone, or has your vote."
    return {"items": items, "note": note if len(items) < body["k"] else None}


@routes("GET /graphs/{id}/queue", {200: QueueSchema()})
def get_queue(work: UnitOfWork, id: str) -> dict[str, Any]:
    """Get what `next` serves, and who holds what."""
    return serving.describe(work, id)


@routes("PUT /graphs/{id}/queue", {200: QueueSchema()}, json=QueueInput())
def set_queue(work: UnitOfWork, id: str, body: dict[str, Any]) -> dict[str, Any]:
    """Set what `next` serves.

    Open audits and conflicts always come first. A field that is left out stays as it is.
    """
    serving.update(
        work,
        id,
        **{
            name: value for name, value in body.items() if name not in ("leases", "warnings", "warning_codes")
        },
    )
    return serving.describe(work, id)


@routes("DELETE /graphs/{id}/leases", {204: None}, query=LeaseQuery(), invited=True)
def free_leases(work: UnitOfWork, id: str, query: dict[str, Any]) -> None:
    """Give held items back to the queue, as when someone stops work. Votes on them are still taken."""
    leases.give_back(
        work, work.get(GraphRow, id).id, access.annotator(query.get("annotator")), query.get("tab")
    )


@routes("GET /graphs/{id}/annotators", {200: Annotators()})
def list_annotators(work: UnitOfWork, id: str) -> agreement.Team:
    """Get how well each annotator agrees with the others."""
    return team.assess(work, work.get(GraphRow, id).id)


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
    where = {"graph_id": graph and graph.id, "graph_name": graph and graph.name}
    return {"workspace": work.workspace, **where, "annotator": access.invited()}
