"""Reading labels, their votes and their history, at /graphs/{id}/labels."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from flask import Response

from labelcover.api import access, inputs, outputs
from labelcover.api.common import PageQuery, download, page, page_of
from labelcover.api.routing import Download, Routes
from labelcover.ingest.formats.tables.export import write_csv
from labelcover.ingest.formats.votes.headings import EXPORT_COLUMNS
from labelcover.labels import sets
from labelcover.labels.consensus import LABEL_STATUSES
from labelcover.labels.history import ACTIONS, Event
from labelcover.labels.votes import SOURCES, VOTE_STATUSES, Vote
from labelcover.project.items.nodes import with_data
from labelcover.project.votes import history, listing, rules
from labelcover.runtime.storage.store import UnitOfWork

routes = Routes("Labels")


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
