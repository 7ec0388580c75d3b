"""The finished data set: every node with its best label, in the order of the upload."""

import math
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from labelcover.graph.cells import shown
from labelcover.graph.core import Graph
from labelcover.ingest.formats.tables import workbook
from labelcover.ingest.formats.tables.export import write_csv
from labelcover.ingest.formats.tables.streams import write_json_lines, write_parquet
from labelcover.labels import sets
from labelcover.labels.node_labels import NodeLabels
from labelcover.learning.answers import Answers
from labelcover.project.acceptances import verdicts
from labelcover.project.acceptances.tables import AcceptanceRow
from labelcover.project.acceptances.verdicts import Verdict
from labelcover.project.finish.finishes import Finish
from labelcover.project.items import graphs
from labelcover.project.items.tables import GraphRow
from labelcover.project.runs import predictions
from labelcover.project.runs.tables import RunRow
from labelcover.project.votes import rules
from labelcover.project.votes.known import node_labels
from labelcover.runtime.errors import BadInput
from labelcover.runtime.storage.store import UnitOfWork

SOURCES = ("vote", "accepted", "predicted")
_BYTES_AT_ONCE = 1 << 22


class Predictor(NamedTuple):
    places: np.ndarray
    """Each node's place among some predictions, or -1."""
    predict: Callable[[np.ndarray], Answers]
    """Gives the answers for some places, so that a page costs only its own rows."""


def read(
    work: UnitOfWork, graph_id: str, acceptance: str | None, run_id: str | None, finish: Finish | None = None
) -> "Dataset":
    """Unless one is named, each node's prediction comes from the first of these that has one: a finish that
    is done, the acceptance in force, any other finish, and the latest run."""
    row, classes = work.get(GraphRow, graph_id), rules.class_list(work, graph_id)
    finish = None if acceptance or run_id else finish
    is_done = finish and finish.status.state == "done"
    if acceptance:
        accepting = _own(work.get(AcceptanceRow, acceptance), graph_id, "acceptance")
        if run_id not in (None, accepting.run_id):
            raise BadInput("acceptance_has_its_run", run=accepting.run_id)
        found: Verdict | None = verdicts.require_decided(verdicts.verdict(work, accepting))
    else:
        found = None if run_id or is_done else verdicts.in_force(work, graph_id)
    run = (
        _own(work.get(RunRow, run_id), graph_id, "run") if run_id else predictions.latest_run(work, graph_id)
    )
    if run and run_id and not acceptance:
        predictions.require_current(work, run)
    graph = graphs.load(work, row.blob)
    known = found.known if found else finish.status.known if finish else node_labels(work, graph_id, graph)
    frozen = [(found.places, found.answers)] if found and found.shown["accepted"] else []
    frozen += [finish.predictions] if finish else []
    predictors = [Predictor(places, answers.of) for places, answers in frozen]
    several = classes.multi_label or any(
        _has_several(answers.labels) for at, answers in frozen if at.max() >= 0
    )
    if run and not any(one.places.min() >= 0 for one in predictors):
        predict = partial(predictions.Predictions(work, run).answers, classes)
        predictors.append(Predictor(predictions.places(work, run, graph), predict))
        # A run from before `multi_label` was switched off may still predict several classes.
        several = several or (run.multi_label and _has_several(predict().labels))
    accepted = finish.accepted if finish and is_done else found.accepted if found else None
    return Dataset(graph, known, predictors, accepted, several)


def _has_several(labels: Iterable[str | None]) -> bool:
    return any(label == "" or sets.SEPARATOR in (label or "") for label in labels)


def _own(row: Any, graph_id: str, what: str) -> Any:
    if row.graph_id != graph_id:
        raise BadInput("of_another_graph", what=what, graph_id=row.graph_id)
    return row


class Dataset:
    """It outlives the work that opened it."""

    def __init__(
        self,
        graph: Graph,
        known: NodeLabels,
        predictors: list[Predictor],
        accepted: np.ndarray | None,
        multi_label: bool,
    ) -> None:
        self.graph, self.order = graph, graph.upload_order[known.in_data_set[graph.upload_order]]
        self.labels, self.codes, self.predictors = (
            [one and one.best for one in known.kinds],
            known.which,
            predictors,
        )
        self.multi_label = multi_label or _has_several(self.labels)
        has_label = known.having(lambda one: one.best is not None)
        is_settled = known.having(lambda one: one.is_settled)
        accepted = np.zeros(graph.n, bool) if accepted is None else accepted
        is_open = accepted | ~known.having(lambda one: one.is_answered)  # A conflict has none.
        self.predictor = np.full(graph.n, -1, np.int8)
        for number, one in reversed([*enumerate(predictors)]):
            self.predictor[is_open & (one.places >= 0)] = number
        cases = [
            is_settled & has_label,
            accepted,
            (self.predictor >= 0) | has_label,
        ]  # A guess stands in where there is no prediction.
        self.sources = np.select(cases, list(range(len(SOURCES))), len(SOURCES))

    def keep(self, ids: list[str]) -> None:
        self.order = self.order[np.isin(self.order, self.graph.positions(ids, "node"))]

    def _parts(self, start: int, end: int, most: int) -> Iterator[np.ndarray]:
        row_bytes = 100 + (self.graph.data.nbytes // self.graph.n if self.graph.data else 0)
        for first in range(
            start, min(end, len(self.order)), step := max(1, min(most, _BYTES_AT_ONCE // row_bytes))
        ):
            yield self.order[first : min(first + step, end)]

    def _columns(self, nodes: np.ndarray) -> tuple[list[Any], ...]:
        labels = [self.labels[code] for code in self.codes[nodes].tolist()]
        confidence: list[float | None] = [None] * len(nodes)
        for number, one in enumerate(self.predictors):
            if not len(rows := np.flatnonzero(self.predictor[nodes] == number)):
                continue
            found = one.predict(one.places[nodes[rows]])
            for at, code, sure in zip(rows, found.codes.tolist(), found.confidence.tolist(), strict=True):
                labels[at], confidence[at] = found.labels[code], None if math.isnan(sure) else sure
        sources = (*SOURCES, None)
        return (
            self.graph.names(nodes),
            labels,
            [sources[at] for at in self.sources[nodes].tolist()],
            confidence,
        )

    def rows(self, start: int, count: int) -> Iterator[dict[str, Any]]:
        for nodes in self._parts(start, start + count, 2000):
            for node, label, source, confidence, data in zip(
                *self._columns(nodes), self.graph.rows(nodes), strict=True
            ):
                yield {
                    "node": node,
                    **sets.shown(label, self.multi_label),
                    "source": source,
                    "confidence": confidence,
                    "data": data,
                }

    @property
    def names(self) -> list[str]:
        """Of a table's columns. One of the user's own that has a name of ours gets a prefix."""
        names = ["node", "labels" if self.multi_label else "label", "source", "confidence"]
        for name in self.graph.data_columns:
            while name.lower() in names[:4] or name in names:
                name = f"data_{name}"
            names.append(name)
        return names

    def _schema(self, label_type: pa.DataType) -> pa.Schema:
        own = self.graph.data.schema.types if self.graph.data else []
        return pa.schema(
            zip(self.names, [pa.string(), label_type, pa.string(), pa.float64(), *own], strict=True)
        )

    def _tables(self, schema: pa.Schema, most: int) -> Iterator[pa.Table]:
        as_lists = pa.types.is_list(schema.types[1])
        for nodes in self._parts(0, self.graph.n, most):
            names, labels, *others = self._columns(nodes)
            if as_lists:
                labels = [None if label is None else sets.split(label) for label in labels]
            elif self.multi_label:
                labels = [sets.cell(label, True) for label in labels]
            own = self.graph.data.take(nodes).columns if self.graph.data else []
            yield pa.table([names, labels, *others, *own], schema=schema)

    def jsonl(self) -> Iterator[str]:
        return write_json_lines(self.rows(0, self.graph.n))

    def csv(self) -> Iterator[str]:
        def rows(table: pa.Table) -> Iterator[tuple]:
            return zip(*(shown(column).to_pylist() for column in table.columns), strict=True)

        tables = self._tables(self._schema(pa.string()), 2000)
        return write_csv(self.names, chain.from_iterable(map(rows, tables)))

    def parquet(self) -> Iterator[bytes]:
        schema = self._schema(pa.list_(pa.string()) if self.multi_label else pa.string())
        return write_parquet(schema, self._tables(schema, 50_000))

    def xlsx(self) -> Iterator[bytes]:
        """Refuse what Excel cannot hold before the first byte is sent."""
        names, rows, ids = self.names, len(self.order), self.graph.ids
        workbook.check_size(rows, len(names))
        size = workbook.measure("node", ids, ids) + rows * max(len(label or "") for label in self.labels)
        size += sum(workbook.measure(name, self.graph.column(name), ids) for name in self.graph.data_columns)
        return workbook.write_workbook(names, self._tables(self._schema(pa.string()), 2000), rows, size)
