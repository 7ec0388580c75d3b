"""/graphs/{id}/labels"""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from flask import Response, g, request

from labelcover.api import access, inputs, outputs
from labelcover.api.common import PageQuery, download, page, page_of
from labelcover.api.graphs import TableOverrides
from labelcover.api.problems import RejectedRow
from labelcover.api.routing import Download, Heavy, Reply, Routes
from labelcover.ingest.formats.tables.export import write_csv
from labelcover.ingest.formats.votes.headings import EXPORT_COLUMNS
from labelcover.labels import sets
from labelcover.labels.consensus import LABEL_STATUSES
from labelcover.labels.history import ACTIONS, Event
from labelcover.labels.votes import LONGEST_NAME, SOURCES, VOTE_STATUSES, Vote
from labelcover.project.export.returned import LabelFile
from labelcover.project.items.nodes import with_data
from labelcover.project.queue import serving
from labelcover.project.votes import history, listing, retracting, rules, votes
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


class VoteSchema(outputs.Schema):
    annotator = outputs.text()
    status = outputs.choice(VOTE_STATUSES)
    label = outputs.text(null=True)
    labels = outputs.several()
    final = outputs.flag("Only on a lead's ruling", sometimes=True)
    outdated = outputs.flag("Only where the node's text was replaced since", sometimes=True)
    source = outputs.choice(["model"], "Only on a guess", sometimes=True)
    confidence = outputs.number("Only on a guess that gave one", sometimes=True)


class LabelSchema(outputs.Schema):
    node = outputs.text()
    label = outputs.text("What people's votes add up to", null=True)
    labels = outputs.several()
    status = outputs.choice(LABEL_STATUSES)
    holdout = outputs.flag()
    votes = outputs.list_of(VoteSchema)
    data = outputs.mapping("With `with_data`: its row of the node table", sometimes=True)


class LabelFilter(inputs.Schema):
    node = inputs.Text("Only this node", None)
    status = inputs.Choice("Only those with this status", LABEL_STATUSES)
    label = inputs.Text("Only those of this class")
    annotator = inputs.Text("Only those that this person has voted on")


class LabelQuery(PageQuery, LabelFilter):
    with_data = inputs.Flag("Give each one's row of the node table")
    format = inputs.Choice("`csv` gives all their votes in one file, as `/download` does", ("json", "csv"))


class VoteEventSchema(outputs.Schema):
    at = outputs.time()
    node = outputs.text()
    annotator = outputs.text("Whose vote it is")
    action = outputs.choice(ACTIONS)
    status = outputs.text(null=True)
    label = outputs.text(null=True)
    previous = outputs.text("The vote's label until then", null=True)
    labels = outputs.several()
    previous_labels = outputs.several()
    final = outputs.flag()
    source = outputs.choice(SOURCES)


class HistoryFilter(inputs.Schema):
    node = inputs.Text("Only this node's", None)
    annotator = inputs.Text("Only this person's")


class HistoryQuery(PageQuery, HistoryFilter):
    after = inputs.Whole("Where the page starts; `next` has it filled in", 0, 2**63 - 1)  # type: ignore[assignment]
    format = inputs.Choice("`csv` gives all in one file, as `/download` does", ("json", "csv"))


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


def both_labels(previous: str | None, label: str | None, multi_label: bool) -> dict[str, Any]:
    old = sets.shown(previous, multi_label)
    earlier = {"previous_labels": old["labels"]} if multi_label else {}
    return {"previous": old["label"], **earlier, **sets.shown(label, multi_label)}


def _shown(vote: Vote, multi_label: bool) -> dict[str, Any]:
    special = {
        "final": vote.final or None,
        "source": None if vote.source == "person" else vote.source,
        "confidence": vote.confidence,
        "outdated": vote.outdated or None,
    }
    shown = {"annotator": vote.annotator, "status": vote.status, **sets.shown(vote.label, multi_label)}
    return shown | {name: value for name, value in special.items() if value is not None}


def _exported(found: Iterable[listing.Label], multi_label: bool, version: int) -> Iterator[tuple]:
    """Rulings come last, in the order of time, so that the same one counts when the file is sent back."""
    for node, one, cast in found:
        for v in sorted(cast, key=lambda vote: vote.updated_at or 0 if vote.is_ruling else 0):
            label = sets.cell(v.label, multi_label)
            more = v.final, v.source, v.confidence, v.outdated or None, version
            yield node, label, v.annotator, v.status, one.holdout, *more


@routes(
    "GET /graphs/{id}/labels",
    {200: page_of(LabelSchema, ready=True)},
    query=LabelQuery(),
    media=("text/csv",),
    download=Download(
        "download_votes", "Download the votes as CSV, which can be uploaded again.", LabelFilter()
    ),
    invited=True,
)
def list_labels(work: UnitOfWork, id: str, query: dict[str, Any]) -> dict[str, Any] | Response:
    """List the nodes that have votes or guesses, and what those add up to.

    An invitation gets its own votes, as if they were the only ones.
    """
    (graph, rule, _), invited = rules.read(work, id), access.invited()
    given = {name: query[name] for name in listing.Filter._fields if name in query}
    which = listing.Filter(**given)._replace(annotator=access.annotator(query.get("annotator")))
    read, multi_label = listing.own if invited else listing.labels, rule.classes.multi_label
    if query.get("format") == "csv":
        rows = list(_exported(read(work, id, which), multi_label, graph.version))
        return download(write_csv(EXPORT_COLUMNS, rows), f"labels-{id}.csv")
    found = read(work, id, which, query["limit"] + 1)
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
        items = list(with_data(work, graph.blob, items, graph.recipe.hidden if invited else ()))
    return page(items, query["limit"], lambda item: {"after": item["node"]})


@routes(
    "GET /graphs/{id}/labels/history",
    {200: page_of(VoteEventSchema)},
    query=HistoryQuery(),
    download=Download("download_history", "Download the history of the votes as CSV.", HistoryFilter()),
    media=("text/csv",),
)
def list_history(work: UnitOfWork, id: str, query: dict[str, Any]) -> dict[str, Any] | Response:
    """List every vote, correction, retraction and merge, oldest first."""
    multi_label = rules.class_list(work, id).multi_label
    matching = {name: query[name] for name in ("node", "annotator") if name in query}
    events = history.read(work.store, id, query.get("after", 0), **matching)
    if query.get("format") == "csv":
        rows = (
            [
                outputs.iso_time(one.at),
                *one[1:5],
                *(sets.cell(label, multi_label) for label in one[5:7]),
                *one[7:9],
            ]
            for one in events
        )
        return download(write_csv(Event._fields[:9], rows), f"history-{id}.csv")
    items = [
        one._asdict() | both_labels(one.previous, one.label, multi_label)
        for one in islice(events, query["limit"] + 1)
    ]
    return page(items, query["limit"], lambda item: {"after": item["id"]})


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
