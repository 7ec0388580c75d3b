"""The finished data set: every node with its best label, in the order of the upload."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from labelcover.graph.cells import shown
from labelcover.graph.core import Graph
from labelcover.ingest.formats.tables.export import write_csv
from labelcover.ingest.formats.tables.streams import write_parquet
from labelcover.labels import sets
from labelcover.labels.node_labels import NodeLabels
from labelcover.learning.answers import Answers
from labelcover.project.finish import verdicts
from labelcover.project.finish.tables import AcceptanceRow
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


def read(work: UnitOfWork, graph_id: str, acceptance: str | None, run_id: str | None) -> "Dataset":
    """By default the predictions are those of the latest run, if that is of this version of the graph."""
    row, classes = work.get(GraphRow, graph_id), rules.class_list(work, graph_id)
    if acceptance:
        accepting = _own(work.get(AcceptanceRow, acceptance), graph_id, "acceptance")
        if run_id not in (None, accepting.run_id):
            raise BadInput("acceptance_has_its_run", run=accepting.run_id)
        found = verdicts.require_decided(verdicts.verdict(work, accepting))
        return Dataset(found.graph, found.known, found.answers, found.accepted, classes.multi_label)
    run = (
        _own(work.get(RunRow, run_id), graph_id, "run") if run_id else predictions.latest_run(work, graph_id)
    )
    graph, answers = graphs.load(work, row.blob), None
    if run and (run_id or run.graph_version == row.version):
        predictions.require_current(work, run)
        answers = predictions.Predictions(work, run).answers(classes)
    return Dataset(graph, node_labels(work, graph_id, graph), answers, None, classes.multi_label)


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
        answers: Answers | None,
        accepted: np.ndarray | None,
        multi_label: bool,
    ) -> None:
        self.graph, self.order = graph, graph.upload_order[known.in_data_set[graph.upload_order]]
        self.labels = [*(one and one.best for one in known.kinds), *(answers.labels if answers else ())]
        # A run from before `multi_label` was switched off may still predict several classes.
        self.multi_label = multi_label or any(
            label == "" or sets.SEPARATOR in (label or "") for label in self.labels
        )
        has_label = known.having(lambda one: one.best is not None)
        is_settled = known.having(lambda one: one.is_settled)
        accepted = np.zeros(graph.n, bool) if accepted is None else accepted
        self.codes, self.confidence = known.which, np.full(graph.n, np.nan)
        guessed = (accepted | ~(has_label | is_settled)) & bool(answers)
        if answers:
            self.codes = np.where(guessed, len(known.kinds) + answers.codes, known.which)
            self.confidence[guessed] = answers.confidence[guessed]
        cases = [is_settled & has_label, accepted, guessed | has_label]  # A guess is a prediction.
        self.sources = np.select(cases, list(range(len(SOURCES))), len(SOURCES))

    def _parts(self, start: int, end: int, most: int) -> Iterator[np.ndarray]:
        row_bytes = 100 + (self.graph.data.nbytes // self.graph.n if self.graph.data else 0)
        for first in range(
            start, min(end, len(self.order)), step := max(1, min(most, _BYTES_AT_ONCE // row_bytes))
        ):
            yield self.order[first : min(first + step, end)]

    def _columns(self, nodes: np.ndarray) -> tuple[list[Any], ...]:
        sources, confidence = (*SOURCES, None), self.confidence[nodes].tolist()
        return (
            self.graph.names(nodes),
            [self.labels[code] for code in self.codes[nodes].tolist()],
            [sources[source] for source in self.sources[nodes].tolist()],
            [None if value != value else value for value in confidence],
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

    def _own_columns(self, nodes: np.ndarray) -> list[pa.ChunkedArray]:
        return self.graph.data.take(nodes).columns if self.graph.data else []

    def csv(self) -> Iterator[str]:
        def cells(nodes: np.ndarray) -> Iterator[tuple]:
            names, found, *others = self._columns(nodes)
            own = (shown(column).to_pylist() for column in self._own_columns(nodes))
            return zip(
                names, (sets.cell(label, self.multi_label) for label in found), *others, *own, strict=True
            )

        return write_csv(
            self.names, (row for nodes in self._parts(0, self.graph.n, 2000) for row in cells(nodes))
        )

    def parquet(self) -> Iterator[bytes]:
        kinds = [
            pa.string(),
            pa.list_(pa.string()) if self.multi_label else pa.string(),
            pa.string(),
            pa.float64(),
        ]
        schema = pa.schema(
            zip(self.names, [*kinds, *(self.graph.data.schema.types if self.graph.data else ())], strict=True)
        )

        def table(nodes: np.ndarray) -> pa.Table:
            names, found, *others = self._columns(nodes)
            found = (
                [None if label is None else sets.split(label) for label in found]
                if self.multi_label
                else found
            )
            return pa.table([names, found, *others, *self._own_columns(nodes)], schema=schema)

        return write_parquet(schema, map(table, self._parts(0, self.graph.n, 50_000)))
