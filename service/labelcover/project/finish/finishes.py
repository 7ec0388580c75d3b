"""Reading a graph's finish: its stored ledger, and where that stands with today's graph and votes."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from labelcover.graph.core import Graph
from labelcover.labels import judging
from labelcover.labels.classes import ClassList
from labelcover.learning.answers import Answers
from labelcover.project.finish.tables import LEDGER, FinishRow
from labelcover.project.finish.witnesses import witnessed
from labelcover.project.items import graphs
from labelcover.project.items.tables import GraphRow
from labelcover.project.votes import outdating, rules
from labelcover.project.votes.known import node_labels
from labelcover.runtime.errors import NotFound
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

    @property
    def answered(self) -> int:
        return int(self.status.known.having(lambda one: one.is_answered).sum())

    @property
    def predictions(self) -> tuple[np.ndarray, Answers]:
        """Each node's place among them, which is its own or -1, and the predictions."""
        ledger = self.status.ledger
        return np.where(ledger.is_blank, -1, np.arange(self.graph.n)), ledger.predicted

    def shown(self) -> dict[str, Any]:
        """The forecast was made with the last plan, and the labels since then are taken off it."""
        assert self.row
        since = self.answered - self.row.answered
        shown = report(self.status, Forecast(*(max(1, count - since) for count in self.row.forecast)))
        return shown | {"warnings": self.row.warnings + shown["warnings"]}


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
    work.session.refresh(owner := work.get(GraphRow, graph_id))  # It must be no older than the ledger.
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
    goal = replace(goal, min_recall={classes.current(name): r for name, r in goal.min_recall.items()})
    return Finish(
        owner, graph, classes, row, Status.of(goal, ledger, known, findings.judged(ledger, known, histories))
    )


def _ledger(work: UnitOfWork, row: FinishRow, graph: Graph, classes: ClassList) -> Ledger:
    stored = arrays.read_arrays(work.blobs.path(f"{row.blob}/{LEDGER}"))
    ledger = Ledger.from_arrays(stored).renamed(lambda label: classes.since(label, row.planned_at))
    if not graph.ids.equals(stored["ids"]):
        ledger = ledger.moved(graph.find(stored["ids"].to_pylist()), graph.n)
    replaced = graph.find([*outdating.replaced_since(work, row.graph_id, row.graph_version)])
    return replace(ledger, is_blank=ledger.is_blank | np.isin(np.arange(graph.n), replaced))
