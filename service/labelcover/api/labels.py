"""/graphs/{id}/labels"""

from itertools import islice
from typing import Any

from flask import Response, request
from marshmallow import fields
from werkzeug.exceptions import Forbidden

from labelcover.api import access
from labelcover.api.common import PageQuery, download, page, page_of
from labelcover.api.fields import (
    NODE_ID,
    Choice,
    File,
    Flag,
    Input,
    Items,
    Output,
    ReadyList,
    Text,
    Time,
    Warned,
    Whole,
    about,
    iso_time,
    several,
)
from labelcover.api.graphs import TableOverrides
from labelcover.api.problems import RejectedRow
from labelcover.api.routing import Heavy, Reply, Routes
from labelcover.ingest.formats.tables.export import write_csv
from labelcover.ingest.formats.votes.headings import EXPORT_COLUMNS
from labelcover.labels import sets
from labelcover.labels.consensus import LABEL_STATUSES
from labelcover.labels.history import ACTIONS, Event
from labelcover.labels.votes import LONGEST_NAME, SOURCES, VOTE_STATUSES, Vote
from labelcover.project.items.nodes import with_data
from labelcover.project.items.tables import GraphRow
from labelcover.project.queue import serving
from labelcover.project.votes import history, labels, votes
from labelcover.runtime.errors import BadInput
from labelcover.runtime.storage.store import UnitOfWork

routes = Routes("Labels")

MOST_CHANGES = 10_000

_NAME = {"type": ["string", "integer", "null"]}
VOTE = {
    "type": "object",
    "properties": {
        "node": NODE_ID,
        "label": _NAME,
        "annotator": _NAME,
        "holdout": {
            "type": ["boolean", "null"],
            "description": "Keep it out of training, to measure accuracy",
        },
        "status": {"enum": [*VOTE_STATUSES, None]},
        "labels": {
            "type": ["array", "null"],
            "items": NODE_ID,
            "description": "With `multi_label`. `[]` is none",
        },
        "final": {"type": ["boolean", "null"], "description": "A lead's ruling, which settles the node"},
        "source": {"enum": [*SOURCES, None], "description": "Any person's vote beats a model's"},
    },
    "description": "A vote: `node`, and a `label` or a `status`",
}


class Partial(Input):
    partial = Flag("Store the good rows even if there are bad ones")  # type: ignore[assignment]
    dry_run = Flag("Store nothing, and say what would happen")


class VotesJson(Partial):
    labels = Items("The votes", VOTE, required=True)
    annotator = Text("For the rows that name none (default `anonymous`)", LONGEST_NAME)


class VotesForm(Partial, TableOverrides):
    file = File("A table, JSON, JSON Lines, or a Label Studio export as saved", required=True)
    annotator = Text("For the rows that name none (default `anonymous`)", LONGEST_NAME)
    id_column = Text("The column of the nodes")
    label_column = Text("The column of the labels, or the name of Label Studio's Choices tag")
    no_label = Text("Labels that stand for no label, between commas, as in `-1,unknown`")
    verbatim = Flag("Store each label as it is written, even one that looks like a placeholder or a list")
    prune = Flag("With Label Studio's full JSON export: drop the project's votes on unlisted tasks")


class ChangeSchema(Output):
    node = fields.String()
    previous = fields.String(allow_none=True, **about("Its label until now"))
    label = fields.String(allow_none=True)
    labels = several()
    previous_labels = several()


class Stored(Warned):
    added = fields.Integer()
    changed = fields.Integer()
    unchanged = fields.Integer()
    removed = fields.Integer(**about("Votes that a Label Studio export showed to be deleted"))
    rejected = ReadyList(RejectedRow, **about("The bad rows that `partial` skipped, up to 1,000"))
    labels_changed = fields.Integer(**about("How many nodes' labels this changes, first labels included"))
    changes = ReadyList(
        ChangeSchema, **about(f"Up to {MOST_CHANGES:,} of them; those that had a label first")
    )
    dry_run = fields.Boolean()


class VoteSchema(Output):
    annotator = fields.String()
    status = fields.String(metadata={"enum": list(VOTE_STATUSES)})
    label = fields.String(allow_none=True)
    labels = several()
    final = fields.Boolean(**about("Only on a lead's ruling", sometimes=True))
    source = fields.String(**about("Only on a model's vote", enum=["model"], sometimes=True))


class LabelSchema(Output):
    node = fields.String()
    label = fields.String(allow_none=True, **about("The class with the most votes"))
    labels = several()
    status = fields.String(metadata={"enum": list(LABEL_STATUSES)})
    holdout = fields.Boolean()
    votes = fields.List(fields.Nested(VoteSchema))
    data = fields.Dict(**about("With `with_data`: its row of the node table", sometimes=True))


class LabelQuery(PageQuery):
    node = Text("Only this node", None)
    status = Choice("Only those with this status", LABEL_STATUSES)
    label = Text("Only those of this class")
    annotator = Text("Only those that this person has voted on")
    with_data = Flag("Give each one's row of the node table")
    format = Choice("`csv` gives all their votes in one file, which can be uploaded again", ("json", "csv"))


class VoteEventSchema(Output):
    at = Time()
    node = fields.String()
    annotator = fields.String(**about("Whose vote it is"))
    action = fields.String(metadata={"enum": list(ACTIONS)})
    status = fields.String(allow_none=True)
    label = fields.String(allow_none=True)
    previous = fields.String(allow_none=True, **about("The vote's label until then"))
    labels = several()
    previous_labels = several()
    final = fields.Boolean()
    source = fields.String(metadata={"enum": list(SOURCES)})


class HistoryQuery(PageQuery):
    after = Whole("Where the page starts; `next` has it filled in", 0, 2**63 - 1)  # type: ignore[assignment]
    node = Text("Only this node's", None)
    annotator = Text("Only this person's")
    format = Choice("`csv` gives all in one file", ("json", "csv"))


class Retraction(Input):
    node = Text("The votes on this node", None)
    annotator = Text("The votes of this person")
    label = Text("The votes for this class")


@routes(
    "POST /graphs/{id}/labels",
    {200: Stored()},
    json=VotesJson(),
    form=VotesForm(),
    query=Partial(),
    heavy=Heavy("upload_seconds", "Send the labels in several files.", stores_rows=True, light_as_json=True),
    creates=True,
    invited=True,
)
def add_votes(work: UnitOfWork, id: str, body: dict[str, Any], query: dict[str, Any]) -> Reply:
    """Send votes.

    A person's new vote on a node replaces their earlier one, so this is safe to repeat.
    """
    given = query | body
    partial, prune, dry_run = (given.pop(flag, False) for flag in ("partial", "prune", "dry_run"))
    if access.invited():
        _check_ordinary(access.invited(), given, dry_run)
    if "labels" in given:
        submission = votes.from_rows(work, id, given["labels"], access.invited() or given.get("annotator"))
    else:
        submission = votes.from_file(work, id, given.pop("file"), **given)
    submission.by_invitation = bool(access.invited())
    receipt = votes.store(work, id, submission, partial, prune)
    if dry_run:
        work.session.rollback()
    else:
        serving.refresh_later(work, id)
    # What others have said would tell an annotator which items are second opinions.
    moved, warnings = ([], []) if access.invited() else (receipt.changes, receipt.warnings)
    changes = [
        {"node": node, **_both(old and old.label, new and new.label, receipt.multi_label)}
        for node, old, new in moved[:MOST_CHANGES]
    ]
    shown = {"labels_changed": len(moved), "changes": changes, "warnings": warnings, "dry_run": dry_run}
    return Reply(vars(receipt) | shown, 200, {"Cache-Control": "no-store"} if dry_run else {})


def _check_ordinary(invited: str, given: dict[str, Any], dry_run: bool) -> None:
    rows = [row for row in given.get("labels", ()) if isinstance(row, dict)]
    for row in [given, *rows]:
        access.annotator(invited, row.get("annotator"))
    special = (
        row.get("final") or row.get("holdout") is not None or row.get("source") == "model" for row in rows
    )
    if "file" in given or dry_run or any(special):
        raise Forbidden(
            "An invitation allows ordinary votes as JSON: no file, `final`, `holdout`, `source` or `dry_run`."
        )


def _both(previous: str | None, label: str | None, multi_label: bool) -> dict[str, Any]:
    old = sets.shown(previous, multi_label)
    earlier = {"previous_labels": old["labels"]} if multi_label else {}
    return {"previous": old["label"], **earlier, **sets.shown(label, multi_label)}


def _shown(vote: Vote, multi_label: bool) -> dict[str, Any]:
    special: dict[str, Any] = (
        {"final": True} if vote.final else {"source": "model"} if vote.source == "model" else {}
    )
    return {
        "annotator": vote.annotator,
        "status": vote.status,
        **sets.shown(vote.label, multi_label),
        **special,
    }


@routes(
    "GET /graphs/{id}/labels",
    {200: page_of(LabelSchema, ready=True)},
    query=LabelQuery(),
    media=("text/csv",),
)
def list_labels(work: UnitOfWork, id: str, query: dict[str, Any]) -> dict[str, Any] | Response:
    """List the nodes that have votes, and what those add up to."""
    graph = work.get(GraphRow, id)
    which = {name: query[name] for name in ("after", "node", "status", "label", "annotator") if name in query}
    found = labels.listed(work, id, **which, at_once=query["limit"] + 1)
    multi_label = labels.class_list(work, id).multi_label
    if query.get("format") == "csv":
        rows = [
            (node, sets.cell(v.label, multi_label), v.annotator, v.status, one.holdout, v.final, v.source)
            for node, one, cast in found
            for v in cast
        ]
        return download(write_csv(EXPORT_COLUMNS, rows), f"labels-{id}.csv")
    items = [
        {
            "node": node,
            "status": one.status,
            **sets.shown(one.label, multi_label),
            "holdout": one.holdout,
            "votes": [_shown(vote, multi_label) for vote in cast],
        }
        for node, one, cast in islice(found, query["limit"] + 1)
    ]
    if query.get("with_data"):
        items = list(with_data(work, graph.blob, items))
    return page(items, query["limit"], lambda item: {"after": item["node"]})


@routes(
    "GET /graphs/{id}/labels/history",
    {200: page_of(VoteEventSchema)},
    query=HistoryQuery(),
    media=("text/csv",),
)
def list_history(work: UnitOfWork, id: str, query: dict[str, Any]) -> dict[str, Any] | Response:
    """List every vote, correction, retraction and merge, oldest first."""
    multi_label = labels.class_list(work, work.get(GraphRow, id).id).multi_label
    matching = {name: query[name] for name in ("node", "annotator") if name in query}
    events = history.read(work.store, id, query.get("after", 0), **matching)
    if query.get("format") == "csv":
        rows = (
            [iso_time(one.at), *one[1:5], *(sets.cell(label, multi_label) for label in one[5:7]), *one[7:-1]]
            for one in events
        )
        return download(write_csv(Event._fields[:-1], rows), f"history-{id}.csv")
    items = [
        one._asdict() | _both(one.previous, one.label, multi_label)
        for one in islice(events, query["limit"] + 1)
    ]
    return page(items, query["limit"], lambda item: {"after": item["id"]})


@routes("DELETE /graphs/{id}/labels", {204: None}, query=Retraction(), invited=True)
def retract_votes(work: UnitOfWork, id: str, query: dict[str, Any]) -> None:
    """Retract the votes on a node, of a person, for a class, or those that match several of these."""
    if "" in request.args.values():  # An unset variable in a script must not widen what it deletes.
        raise BadInput("`node`, `annotator` or `label` is empty. Leave it out to retract for all of them.")
    if access.invited() and "node" not in query:
        raise Forbidden("An invitation retracts one vote at a time. Give `node`.")
    annotator = access.annotator(access.invited(), query.get("annotator"))
    votes.retract(
        work,
        work.get(GraphRow, id).id,
        query.get("node"),
        annotator,
        query.get("label"),
        bool(access.invited()),
    )
    serving.refresh_later(work, id)
