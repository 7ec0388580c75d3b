"""Reading a graph's finish: its stored ledger, and where that stands with today's graph and votes."""

from dataclasses import dataclass, replace
from operator import itemgetter
from typing import Any

import numpy as np

from labelcover.graph.core import Graph
from labelcover.labels import judging
from labelcover.labels.classes import ClassList
from labelcover.labels.consensus import counted
from labelcover.labels.judging import FailedCheck
from labelcover.labels.node_labels import NodeLabels
from labelcover.learning.answers import Answers
from labelcover.project.finish.tables import LEDGER, FinishRow
from labelcover.project.finish.witnesses import witnessed
from labelcover.project.items import graphs
from labelcover.project.items.tables import GraphRow
from labelcover.project.votes import outdating, rules, stored
from labelcover.project.votes.known import node_labels
from labelcover.runtime.errors import Conflict, NotFound
from labelcover.runtime.storage import arrays
from labelcover.runtime.storage.store import UnitOfWork
from labelcover.selection.finish import findings
from labelcover.selection.finish.goal import Goal
from labelcover.selection.finish.ledger import Ledger
from labelcover.selection.finish.planning import Forecast
from labelcover.selection.finish.report import report
from labelcover.selection.finish.status import Status


@dataclass(frozen=True)
class Finish:
    owner: GraphRow
    graph: Graph
    classes: ClassList
    row: FinishRow | None
    """None before its first plan."""
    status: Status
    guesses: int
    """How many the graph has. Each time that they double, it is planned anew."""

    @property
    def answered(self) -> int:
        return int(self.status.known.having(lambda one: one.is_answered).sum())

    @property
    def predictions(self) -> tuple[np.ndarray, Answers]:
        """Each node's place among them, which is its own or -1, and the predictions. See `Status.ties`."""
        ledger, ties = self.status.ledger, self.status.ties
        places, codes = np.where(ledger.is_blank, -1, np.arange(self.graph.n)), ledger.predicted.codes.copy()
        places[[*ties]], codes[[*ties]] = [*ties], len(ledger.predicted.labels) + np.arange(len(ties))
        confidence = ledger.predicted.confidence.copy()
        confidence[[*ties]] = np.nan  # The label is a person's.
        return places, Answers([*ledger.predicted.labels, *ties.values()], codes, confidence)

    @property
    def accepted(self) -> np.ndarray | None:
        status = self.status
        return (
            status.is_open | np.isin(np.arange(self.graph.n), [*status.ties])
            if status.state == "done"
            else None
        )

    def shown(self) -> dict[str, Any]:
        """The forecast was made with the last plan, and the labels since then are taken off it."""
        assert self.row
        shown = report(self.status, Forecast(*self.row.forecast).after(self.answered - self.row.answered))
        names = ("labelled", *Forecast._fields)
        forecasts = [dict(zip(names, one, strict=True)) for one in self.row.forecasts or ()]
        return shown | {"forecasts": forecasts, "warnings": self.row.warnings + shown["warnings"]}

    def failed_checks(self) -> list[FailedCheck]:
        """Give the draws whose prediction the rule has found wrong, the latest first."""
        ledger, found = self.status.ledger, self.status.findings
        drawn = ledger.taken[ledger.chances > 0].tolist()[::-1]
        nodes = np.array([v for v in drawn if v in found and found[v].judgement == "wrong"], int)
        said = (found[node].label for node in nodes.tolist())
        return [*map(FailedCheck, self.graph.names(nodes), ledger.predictions(nodes), said)]


def row_of(work: UnitOfWork, graph_id: str) -> FinishRow | None:
    """Give it even if it is not set."""
    return work.session.get(FinishRow, work.get(GraphRow, graph_id).id, populate_existing=True)


def current(work: UnitOfWork, graph_id: str) -> Finish | None:
    row = row_of(work, graph_id)
    return read(work, graph_id, row, row.goal) if row and row.is_set else None


def required(work: UnitOfWork, graph_id: str) -> Finish:
    if found := current(work, graph_id):
        return found
    raise NotFound("finish_not_set")


def read(work: UnitOfWork, graph_id: str, row: FinishRow | None, goal: Goal) -> Finish:
    owner = work.get(GraphRow, graph_id, anew=True)  # It must be no older than the ledger.
    graph, classes = graphs.load(work, owner.blob), rules.class_list(work, graph_id)
    ledger = _ledger(work, row, graph, classes) if row else Ledger.empty(graph.n)
    # Before the history, which then has every vote behind these.
    known = node_labels(work, graph_id, graph)
    nodes = findings.to_judge(ledger, known)
    ids, blank = graph.names(nodes), graph.names(nodes[ledger.is_blank[nodes]])
    replaced = outdating.replaced_since(work, graph_id, 0) if blank else {}
    events = witnessed(work, graph_id, ids, {id: replaced.get(id, 0) for id in blank})
    histories = {
        node: judging.answers(events[id], classes) for node, id in zip(nodes.tolist(), ids, strict=True)
    }
    recalls = sorted(goal.min_recall.items(), key=itemgetter(1))  # Of merged classes, the greatest stays.
    goal = replace(goal, min_recall={classes.current(name): share for name, share in recalls})
    found, deadlocks = (
        findings.judged(ledger, known, histories),
        _deadlocks(work, graph_id, graph, ledger, known),
    )
    return Finish(
        owner,
        graph,
        classes,
        row,
        Status(goal, ledger, known, found, deadlocks),
        stored.guess_count(work, graph_id),
    )


def _deadlocks(
    work: UnitOfWork, graph_id: str, graph: Graph, ledger: Ledger, known: NodeLabels
) -> dict[int, str]:
    """Each falls back on its prediction if a person agrees with that, and else on a person's label."""
    nodes, found = np.flatnonzero(known.having(lambda one: one.status == "conflict")), {}
    ids = graph.names(nodes)
    votes = counted(stored.on_nodes(work, graph_id, ids)) if ids else {}
    for node, id, prediction in zip(nodes.tolist(), ids, ledger.predictions(nodes), strict=True):
        cast = [vote for vote in votes.get(id, ()) if vote.source == "person" and not vote.outdated]
        said = [vote.label for vote in cast if vote.label is not None]
        if said and sum(vote.status != "skipped" for vote in cast) > judging.TO_OVERTURN:
            found[node] = prediction if prediction in said else said[0]
    return found


def _ledger(work: UnitOfWork, row: FinishRow, graph: Graph, classes: ClassList) -> Ledger:
    kept = arrays.read_arrays(work.blobs.path(f"{row.blob}/{LEDGER}"))
    later = replace(classes, merges=classes.merges[row.merges :])
    ledger = Ledger.from_arrays(kept).renamed(lambda label: later.since(label, 0))
    if not graph.ids.equals(kept["ids"]):
        if (places := graph.find(kept["ids"].to_pylist())).min() < 0:  # An erasure came between the two.
            raise Conflict("write_lost_race")
        ledger = ledger.moved(places, graph.n)
    return ledger.replacing(graph.find([*outdating.replaced_since(work, row.graph_id, row.graph_version)]))
