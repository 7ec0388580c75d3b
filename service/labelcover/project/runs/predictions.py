"""Reading what a finished run predicts."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NotRequired, TypedDict

import numpy as np

from labelcover.graph.core import Graph
from labelcover.graph.search import UNREACHABLE
from labelcover.ingest.formats.tables.export import write_csv
from labelcover.labels import sets
from labelcover.labels.classes import ClassList
from labelcover.learning.answers import Answers, answers
from labelcover.learning.evaluation.influence import influence
from labelcover.messages.hints import suggestion
from labelcover.project.items import graphs
from labelcover.project.items.tables import GraphRow
from labelcover.project.runs.tables import RunRow
from labelcover.project.votes import outdating
from labelcover.runtime.errors import BadInput, Conflict
from labelcover.runtime.storage import arrays
from labelcover.runtime.storage.base import UNFINISHED
from labelcover.runtime.storage.store import UnitOfWork
from labelcover.runtime.storage.tables import JobRow, LongWork

FILE = "predictions.arrow"
ORDERS = ("node", "upload", "confidence", "-confidence")
VALUES_AT_ONCE = 10_000
AUTO_STEPS = 4
"""The length of the walks that stand for the reach of a model with no `layers`."""


def require_succeeded(row: LongWork, what: str) -> None:
    """`what` is the kind of resource, as its route names it."""
    if row.status in UNFINISHED:
        raise Conflict("result_not_ready", resource=what, status=row.status)
    if row.status == "cancelled":
        raise Conflict("result_cancelled", resource=what)
    if row.status == "failed":
        raise Conflict("result_failed", resource=what, error=row.error)


def latest_run(work: UnitOfWork, graph_id: str) -> RunRow | None:
    finished = work.select(RunRow).where(
        RunRow.graph_id == graph_id, RunRow.job.has(JobRow.status == "succeeded")
    )
    return work.session.scalar(finished.order_by(RunRow.id.desc()).limit(1))


def require_current(work: UnitOfWork, run: RunRow) -> None:
    require_succeeded(run, "run")
    if (version := work.get(GraphRow, run.graph_id).version) != run.graph_version:
        raise Conflict("run_outdated", trained_on=run.graph_version, version=version)


def places(work: UnitOfWork, run: RunRow, graph: Graph) -> np.ndarray:
    """Each node's place among a run's predictions, or -1 if it was added or its text replaced since."""
    then = graphs.load(work, run.graph_blob)
    found = np.arange(graph.n) if then.n == graph.n else then.find(graph.ids.to_pylist())
    replaced = graph.find([*outdating.replaced_since(work, run.graph_id, run.graph_version)])
    found[replaced[replaced >= 0]] = -1
    return found


def path(work: UnitOfWork, run: RunRow, file: str = FILE) -> Path:
    require_succeeded(run, "run")
    return work.blobs.path(f"{run.blob}/{file}")


class Influence(TypedDict):
    node: str
    label: str
    influence: float


class Prediction(TypedDict):
    node: str | None
    label: str
    confidence: float
    probabilities: dict[str, float]
    hops: int | None
    labels: NotRequired[list[str]]
    influence: NotRequired[list[Influence]]


def of_probabilities(
    rows: np.ndarray, classes: list[str], multi_label: bool, names: Sequence[str | None], hops: np.ndarray
) -> list[Prediction]:
    """With several classes, `label` is the likeliest one, and `confidence` is that of all `labels`."""
    found = answers(rows, classes, True) if multi_label else None
    shares = rows.astype(float).round(6).tolist()
    columns = (names, rows.argmax(axis=1).tolist(), shares, hops.tolist())
    made: list[Prediction] = [
        {
            "node": name,
            "label": classes[best],
            "confidence": row[best],
            "probabilities": dict(zip(classes, row, strict=True)),
            "hops": None if steps == UNREACHABLE else steps,
        }
        for name, best, row, steps in zip(*columns, strict=True)
    ]
    if found:
        for one, code, confidence in zip(made, found.codes, found.confidence.tolist(), strict=True):
            one["labels"], one["confidence"] = sets.split(found.labels[code]), confidence
    return made


class Predictions:
    """Memory-mapped, so it outlives the work that opened it."""

    def __init__(self, work: UnitOfWork, run: RunRow) -> None:
        stored = arrays.read_arrays(path(work, run))
        self.probabilities, self.hops = stored["probabilities"], stored["hops"]
        self.multi_label = run.multi_label
        self.graph = graphs.load(work, run.graph_blob)
        self.run = run
        self.outgrown = work.get(GraphRow, run.graph_id).version > run.graph_version

    def answers(self, classes: ClassList, nodes: np.ndarray | slice = slice(None)) -> Answers:
        """Under the names that the classes have now."""
        now = partial(classes.since, start=self.run.created_at)
        return answers(self.probabilities[nodes], self.run.classes, self.multi_label, now)

    def of(self, nodes: np.ndarray) -> list[Prediction]:
        return of_probabilities(
            self.probabilities[nodes],
            self.run.classes,
            self.multi_label,
            self.graph.names(nodes),
            self.hops[nodes],
        )

    def chosen(
        self,
        label: str | None = None,
        min_confidence: float = 0,
        max_confidence: float = 1,
        order: str = "node",
    ) -> np.ndarray:
        nodes = self.graph.upload_order if order == "upload" else np.arange(self.graph.n, dtype=np.int32)
        if self.graph.described is not None:
            nodes = nodes[self.graph.subjects[nodes]]
        if label is None and (min_confidence, max_confidence) == (0, 1) and "confidence" not in order:
            return nodes
        if not 0 <= min_confidence <= max_confidence <= 1:
            raise BadInput("confidence_out_of_range")
        if label is not None and label not in self.run.classes:
            raise BadInput("class_not_in_run", label=label, suggestion=suggestion(label, self.run.classes))
        found = self.answers(ClassList())
        wanted = (min_confidence <= found.confidence) & (found.confidence <= max_confidence)
        nodes = nodes[(wanted if label is None else wanted & found.having(label))[nodes]]
        sign = {"confidence": 1, "-confidence": -1}.get(order)
        return nodes[np.argsort(sign * found.confidence[nodes], kind="stable")] if sign else nodes

    def page(self, nodes: np.ndarray) -> Iterator[Prediction]:
        """Made a few at a time, since a row may have thousands of classes."""
        for first in range(0, len(nodes), step := max(1, VALUES_AT_ONCE // len(self.run.classes))):
            yield from self.of(nodes[first : first + step])

    def position(self, name: str) -> np.ndarray:
        if self.outgrown and self.graph.find([name])[0] < 0:
            raise BadInput("node_not_in_run", version=self.run.graph_version, id=name)
        return self.graph.positions([name], "node")

    def explained(self, name: str) -> Prediction:
        """One node's prediction, with the labelled nodes that influence it most."""
        node = self.position(name)
        label_of = {row["node"]: row["label"] for row in self.run.labels if not row["holdout"]}
        steps = self.run.config.layers or AUTO_STEPS
        found = influence(self.graph, int(node[0]), self.graph.find(list(label_of)), steps)
        names = self.graph.names(np.array([source for source, _ in found], np.int64))
        sources: list[Influence] = [
            {"node": source, "label": label_of[source], "influence": weight}
            for source, (_, weight) in zip(names, found, strict=True)
        ]
        return self.of(node)[0] | {"influence": sources}

    def csv(self, nodes: np.ndarray) -> Iterator[str]:
        def cells(row: Prediction) -> list[object]:
            several = [sets.cell(sets.join(row["labels"]), True)] if self.multi_label else []
            return [
                row["node"],
                row["label"],
                row["confidence"],
                row["hops"],
                *row["probabilities"].values(),
                *several,
            ]

        shares = [f"p({name})" for name in self.run.classes]
        columns = ["node", "label", "confidence", "hops", *shares, *["labels"] * self.multi_label]
        return write_csv(columns, map(cells, self.page(nodes)))
