"""Sending and retracting votes, at /graphs/{id}/labels."""

from typing import Any

from flask import g, request

from labelcover.api import access, inputs, outputs
from labelcover.api.graphs import TableOverrides
from labelcover.api.labels import both_labels
from labelcover.api.problems import RejectedRow
from labelcover.api.routing import Heavy, Reply, Routes
from labelcover.labels.consensus import LABEL_STATUSES
from labelcover.labels.votes import LONGEST_NAME, SOURCES, VOTE_STATUSES
from labelcover.project.export.returned import LabelFile
from labelcover.project.queue import serving
from labelcover.project.votes import retracting, votes
from labelcover.runtime.errors import BadInput, Forbidden
from labelcover.runtime.storage.store import UnitOfWork

routes = Routes("Labels")

MOST_CHANGES = 10_000

_NAME = {"type": ["string", "integer", "null"]}
VOTE = {
    "type": "object",
    "properties": {
        "node": inputs.NODE_ID,
        "label": _NAME,
        "annotator": _NAME,
        "holdout": {
            "type": ["boolean", "null"],
            "description": "Keep it out of training, to measure accuracy",
        },
        "version": {
            "type": ["integer", "null"],
            "description": "That of the graph, when its author saw the node",
        },
        "outdated": {"type": ["boolean", "null"], "description": "It is about an earlier text of the node"},
        "status": {"enum": [*VOTE_STATUSES, None]},
        "labels": {
            "type": ["array", "null"],
            "items": inputs.NODE_ID,
            "description": "With `multi_label`. `[]` is none",
        },
        "final": {"type": ["boolean", "null"], "description": "A lead's ruling, which settles the node"},
        "source": {
            "enum": [*SOURCES, None],
            "description": "A model's vote is a guess, which settles nothing",
        },
        "confidence": {"type": ["number", "null"], "minimum": 0, "maximum": 1, "description": "Of a guess"},
    },
    "description": "A vote: `node`, and a `label` or a `status`",
}


class Partial(inputs.Schema):
    partial = inputs.Flag("Store the good rows even if there are bad ones")  # type: ignore[assignment]
    dry_run = inputs.Flag("Store nothing, and say what would happen")


class Sending(Partial):
    annotator = inputs.Text("For the rows that name none (default `anonymous`)", LONGEST_NAME)
    source = inputs.Choice("For the rows that name none. With `model`, they are guesses", SOURCES)
    blind = inputs.Flag(
        "False says that their author chose these nodes, as by a search, or saw predictions for them. "
        "They are then labels like any others, but never the answer to a check"
    )


class VotesJson(Sending):
    labels = inputs.Items("The votes", VOTE, required=True)
    tab = inputs.Text("As sent to `next`. A node that was answered in another tab is then refused", 100)


class VotesForm(Sending, TableOverrides):
    file = inputs.File(
        "A table, JSON, JSON Lines, one of our downloads, or a Label Studio export", required=True
    )
    sheet = inputs.Text("The workbook's sheet")
    id_column = inputs.Text(
        "The column of the nodes. With `none`, or where there is none, their texts find them"
    )
    label_column = inputs.Text("The column of the labels, or the name of Label Studio's tag")
    annotator_column = inputs.Text("The column that says whose each row is")
    annotator_columns = inputs.Text("Columns that each have one person's labels, between commas")
    corrections = inputs.Flag(
        "With our data set: the labels that differ from the project's are your corrections"
    )
    no_label = inputs.Text("Labels that stand for no label, between commas, as in `-1,unknown`")
    verbatim = inputs.Flag(
        "Store each label as it is written, even one that looks like a placeholder or a list"
    )
    prune = inputs.Flag("With Label Studio's full JSON export: drop the project's votes on unlisted tasks")


class ChangeSchema(outputs.Schema):
    node = outputs.text()
    status = outputs.choice(LABEL_STATUSES, "The one that it gets", null=True)
    previous = outputs.text("Its label until now", null=True)
    label = outputs.text(null=True)
    labels = outputs.several()
    previous_labels = outputs.several()


class Stored(outputs.Warned):
    added = outputs.whole()
    changed = outputs.whole()
    unchanged = outputs.whole()
    removed = outputs.whole("Votes that a Label Studio export showed to be deleted")
    rejected = outputs.ready_list(RejectedRow, "The bad rows that `partial` skipped, up to 1,000")
    labels_changed = outputs.whole("How many nodes' labels this changes, first labels included")
    changes = outputs.ready_list(
        ChangeSchema, f"Up to {MOST_CHANGES:,} of them; those that had a label first"
    )
    dry_run = outputs.flag()


class Retraction(inputs.Schema):
    node = inputs.Text("The votes on this node", None)
    annotator = inputs.Text("The votes of this person")
    label = inputs.Text("The votes for this class")
    final = inputs.Flag("Only rulings, or only the others")
    tab = inputs.Text("As sent to `next`. An answer from another tab then stays", 100)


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
    given, invited = query | body, access.invited()
    flags = {flag: given.pop(flag) for flag in ("partial", "prune", "blind") if flag in given}
    sender, dry_run = (
        votes.Sender(bool(invited), given.pop("tab", None), **flags),
        given.pop("dry_run", False),
    )
    if invited:
        _check_ordinary(given, dry_run)
        given |= {"annotator": invited, "source": g.invitation.kind}
    if "labels" in given:
        receipt = votes.store(work, id, votes.from_rows(given.pop("labels"), **given), sender)
    else:
        file, corrections = given.pop("file"), given.pop("corrections", False)
        sent = LabelFile(work, file, given, corrections)
        receipt = votes.store(work, id, sent.read, sender)
        receipt.unchanged += sent.repeated
    if dry_run:
        work.session.rollback()
        work.afterwards.clear()
    else:
        serving.refresh_later(work, id, receipt.has_queue)
    pairs = (
        (node, old and old.label, new and new.label, new and new.status)
        for node, (old, new) in receipt.changes.items()
    )
    moved = sorted((pair for pair in pairs if pair[1] != pair[2]), key=lambda pair: pair[1] is None)
    if invited:  # What others have said would tell an annotator which items are second opinions.
        moved, receipt.warnings = [], []
    changes = [
        {"node": node, "status": status, **both_labels(old, new, receipt.multi_label)}
        for node, old, new, status in moved[:MOST_CHANGES]
    ]
    shown = {"labels_changed": len(moved), "changes": changes, "dry_run": dry_run}
    return Reply(vars(receipt) | shown, 200, {"Cache-Control": "no-store"} if dry_run else {})


def _check_ordinary(given: dict[str, Any], dry_run: bool) -> None:
    for row in [given, *(row for row in given.get("labels", ()) if isinstance(row, dict))]:
        access.annotator(row.get("annotator"))
        is_special = row.get("final") or row.get("holdout") is not None
        if is_special or row.get("source") not in (None, g.invitation.kind) or "file" in given or dry_run:
            raise Forbidden("invitation_votes_only")


@routes("DELETE /graphs/{id}/labels", {204: None}, query=Retraction(), invited=True)
def retract_votes(work: UnitOfWork, id: str, query: dict[str, Any]) -> None:
    """Retract the votes on a node, of a person, for a class, or those that match several of these.

    With `node` and `annotator` it is an undo: if the queue gave them the node, they hold it again.
    """
    if "" in request.args.values():  # An unset variable in a script must not widen what it deletes.
        raise BadInput("retraction_field_empty")
    if access.invited() and ("node" not in query or query.get("final")):
        raise Forbidden("invitation_retracts_one")
    match = retracting.Match(query.get("node"), access.annotator(query.get("annotator")), query.get("label"))
    retracting.retract(work, id, match, False if access.invited() else query.get("final"), query.get("tab"))
    serving.refresh_later(work, id)
