"""Storing and retracting votes."""

import time
from collections import defaultdict
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from labelcover.errors import BadInput, BadRows, NotFound, quoted
from labelcover.formats import labels
from labelcover.formats.ballots import Ballot, Ballots
from labelcover.formats.source import Source
from labelcover.graph.core import Graph
from labelcover.operations import graphs
from labelcover.settings import Settings
from labelcover.storage import arrays
from labelcover.storage.store import Work
from labelcover.storage.tables import GraphRow, Vote

_KEY = ("node", "annotator", "annotation_id")
_IN_ONE_QUERY = 5000


def from_rows(rows: list[Any], annotator: str | None = None) -> Ballots:
    return labels.read_rows(((f"labels[{at}]", row) for at, row in enumerate(rows)), annotator)


def from_file(work: Work, graph_id: str, source: Source, **overrides: Any) -> Ballots:
    graph = graphs.path(work, work.get(GraphRow, graph_id).blob)
    return work.compute(_read_file, graph, source, work.settings, overrides)


def _read_file(graph: Path, source: Source, settings: Settings, overrides: dict[str, Any]) -> Ballots:
    return labels.read_file(source, settings, shown_columns(arrays.read_graph(graph)).values(), **overrides)


def shown_columns(graph: Graph) -> dict[str, str]:
    """The name that exports give each column of node data, such that none is read back as a vote's field."""
    taken = labels.RESERVED | {"rank", "gain", "covered"}
    names = graph.data.column_names if graph.data is not None else []
    return {name: f"data_{name}" if name.lower() in taken else name for name in names}


def checked(graph: Graph, ballots: Ballots, partial: bool) -> list[Ballot]:
    """The good votes, each once. Unless `partial`, any bad row refuses them all."""
    kept: dict[tuple, Ballot] = {}
    for ballot, found in zip(ballots.votes, graph.find([vote.node for vote in ballots.votes]), strict=True):
        if found < 0:
            reason = (
                f"the graph has no node {quoted([ballot.node])}. Ids must match exactly, so 007 is not 7."
            )
            ballots.reject(ballot.place, reason)
            continue
        first = kept.setdefault(_key(ballot), ballot)
        if (first.status, first.label) != (ballot.status, ballot.label):
            reason = (
                f"node {quoted([ballot.node])} has another vote by {ballot.annotator!r} at {first.place}."
            )
            ballots.reject(ballot.place, f"{reason} Keep one, or give each its `annotator`.")
    if ballots.rejected and not partial:
        raise BadRows(ballots.rejected, "Mend these rows, or set `partial=true` to skip them.")
    return list(kept.values())


def store(work: Work, graph_id: str, ballots: Ballots, partial: bool = False, prune: bool = False) -> dict:
    """Add votes. A person's new vote on a node replaces their earlier one."""
    if prune and not ballots.whole_tasks:
        raise BadInput("`prune` goes with Label Studio's full JSON export only. Leave it out.")
    work.lock(f"votes {graph_id}")
    votes = checked(graphs.load(work, work.get(GraphRow, graph_id).blob), ballots, partial)
    stored = {_key(vote): vote for vote in _votes_on(work, graph_id, {vote.node for vote in votes})}
    gone, absent = _missing_from_export(work, graph_id, ballots, prune)

    counts = {"added": 0, "changed": 0, "unchanged": 0}
    inserts, updates, now = [], [], time.time()
    for ballot in votes:
        old = stored.get(_key(ballot))
        row = {name: getattr(ballot, name) for name in (*_KEY, "task_id", "status", "label")}
        row |= {"graph_id": graph_id, "workspace": work.workspace, "updated_at": ballot.updated_at or now}
        row["holdout"] = bool(old and old.holdout) if ballot.holdout is None else ballot.holdout
        if old is None:
            inserts.append(row)
            counts["added"] += ballot.status != "void"
        elif _is_stale(ballot, old):
            counts["unchanged"] += 1
        else:
            updates.append(row)
            same = all(getattr(old, name) == row[name] for name in ("status", "label", "holdout"))
            counts["unchanged" if same else "changed"] += 1
    for statement, rows in ((sa.insert(Vote), inserts), (sa.update(Vote), updates)):
        if rows:
            work.session.execute(statement, rows)
    for vote in gone:
        work.session.delete(vote)

    warnings = ballots.warnings + _lookalikes(work, graph_id)
    if absent:
        warnings.append(
            f"{absent:,} stored votes are on Label Studio tasks that this export does not list. They were "
            "kept. If those tasks or annotations were deleted, upload it again with `prune=true`."
        )
    return counts | {"removed": len(gone), "rejected": ballots.rejected, "warnings": warnings}


def _key(vote: Ballot | Vote) -> tuple:
    return tuple(getattr(vote, name) for name in _KEY)


def _votes_on(work: Work, graph_id: str, nodes: Collection[str]) -> Iterator[Any]:
    listed = list(nodes)
    for first in range(0, len(listed), _IN_ONE_QUERY):
        among = Vote.node.in_(listed[first : first + _IN_ONE_QUERY])
        yield from work.session.execute(sa.select(Vote.__table__).where(Vote.graph_id == graph_id, among))


def _is_stale(ballot: Ballot, old: Vote) -> bool:
    """Whether Label Studio has already told us better, as when an old export follows a webhook."""
    if ballot.updated_at is None:
        return False
    # A flat export shows a copied prediction as a label. Only a later edit makes it one.
    return ballot.updated_at < old.updated_at or (
        ballot.updated_at == old.updated_at and old.status == "void"
    )


def _missing_from_export(work: Work, graph_id: str, ballots: Ballots, prune: bool) -> tuple[list[Vote], int]:
    """The votes that a full export shows to be deleted, and the count of those that it says nothing of."""
    if not ballots.whole_tasks:
        return [], 0
    older = sa.select(Vote).where(
        Vote.graph_id == graph_id, Vote.task_id.is_not(None), Vote.updated_at <= ballots.as_of
    )
    present = {vote.annotation_id for vote in ballots.votes}
    missing = [vote for vote in work.session.scalars(older) if vote.annotation_id not in present]
    gone = [vote for vote in missing if prune or vote.task_id in ballots.whole_tasks]
    return gone, len(missing) - len(gone)


def _lookalikes(work: Work, graph_id: str) -> list[str]:
    names = sa.select(Vote.label).where(Vote.graph_id == graph_id, Vote.label.is_not(None)).distinct()
    return lookalike_warnings([name for name in work.session.scalars(names) if name])


def lookalike_warnings(classes: Collection[str]) -> list[str]:
    alike = defaultdict(list)
    for name in sorted(classes):
        alike["".join(name.casefold().split())].append(name)
    return [
        f"The classes {quoted(names)} differ only in case or spacing, and count as different. "
        "If they are one class, send those labels again with one spelling."
        for names in alike.values()
        if len(names) > 1
    ]


def retract(work: Work, graph_id: str, node: str | None, annotator: str | None) -> None:
    if node is None and annotator is None:
        raise BadInput("Say whose votes to retract: give `node`, `annotator` or both.")
    given = {"node": node, "annotator": annotator}
    which = [getattr(Vote, name) == value for name, value in given.items() if value is not None]
    if not remove(work, graph_id, sa.and_(Vote.status != "void", *which)):
        raise NotFound("No vote matches. GET the graph's labels to see each vote's node and annotator.")


def remove(work: Work, graph_id: str, which: sa.ColumnElement[bool]) -> int:
    work.lock(f"votes {graph_id}")
    chosen = sa.delete(Vote).where(Vote.graph_id == work.get(GraphRow, graph_id).id, which)
    return work.session.connection().execute(chosen).rowcount
