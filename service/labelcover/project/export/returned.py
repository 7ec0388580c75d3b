"""Files of labels as their project reads them. Our data set, sent back, is compared with what it gave."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from labelcover.graph.core import Graph
from labelcover.ingest.formats.source import Source
from labelcover.ingest.formats.votes.submission import Submission
from labelcover.labels import sets
from labelcover.labels.classes import ClassList
from labelcover.labels.consensus import Consensus
from labelcover.labels.votes import ANONYMOUS, Vote
from labelcover.learning.answers import Answers
from labelcover.messages import Message
from labelcover.project.annotators import roster
from labelcover.project.finish import finishes
from labelcover.project.items import graphs
from labelcover.project.runs.predictions import Predictions
from labelcover.project.runs.tables import RunRow
from labelcover.project.votes import checks, history, outdating, stored, votes
from labelcover.project.votes.known import node_labels
from labelcover.project.votes.rules import Version
from labelcover.runtime.storage.store import UnitOfWork
from labelcover.runtime.storage.tables import JobRow

_MOST_RUNS = 20
"""The latest, among which the one that made a data set is looked for."""
_SAMPLE = 200
_ROUNDING = 1e-5


class _Given(NamedTuple):
    """What a run predicts for the node of a row."""

    label: str
    confidence: float

    def is_as_sure(self, row: Vote) -> bool:
        return row.confidence is not None and abs(row.confidence - self.confidence) < _ROUNDING


@dataclass
class LabelFile:
    """Its `read` is what `votes.store` takes."""

    work: UnitOfWork
    file: Source
    options: dict[str, Any]
    corrections: bool = False
    """Whether the labels in a data set that differ from the project's are its sender's answers."""
    repeated: int = 0
    """The rows of a data set that say what people's votes add up to already."""

    def read(self, row: Version, classes: ClassList) -> Submission:
        project = {
            "recipe": row.recipe,
            "in_use": [*stored.class_counts(self.work, row.id)],
            "people": [*roster.kinds(self.work, row.id)],
            "replaced": outdating.replaced(self.work, row.id),
        }
        submission = votes.from_file(self.work, self.file, **project, **self.options)(row, classes)
        if submission.is_dataset:
            answered, predicted = (
                checks.renamed(v, classes) for v in (submission.votes, submission.predicted)
            )
            graph = graphs.load(self.work, row.blob)
            known = node_labels(self.work, row.id, graph)
            ids = [vote.node for vote in answered + predicted]
            places = zip(ids, graph.find(ids).tolist(), strict=True)
            now = {node: known.kinds[known.which[at]] for node, at in places if at >= 0}
            given = _likeliest_run(self.work, row.id, classes, predicted)
            # The rows that came after an acceptance have a later run's predictions.
            added = [v for v in predicted if not (v.node in given and given[v.node].is_as_sure(v))]
            later = _likeliest_run(self.work, row.id, classes, added)
            given |= {v.node: later[v.node] for v in added if v.node in later and later[v.node].is_as_sure(v)}
            answered += self._corrected(predicted, given, now, submission)
            if nodes := [vote.node for vote in answered if vote.outdated]:
                submission.warnings.append(Message("dataset_rows_outdated", nodes=nodes))
            # Its rows show predictions, so their answers are no evidence on those.
            answered = [vote._replace(blind=False) for vote in answered if not vote.outdated]
            submission.votes = list(self._new(row.id, answered, now, submission))
        return submission

    def _corrected(
        self, rows: list[Vote], given: dict[str, _Given], now: dict[str, Consensus | None], sent: Submission
    ) -> list[Vote]:
        """Find the predictions that someone has typed over. The others are left out."""
        found, left_out = [], 0
        for row in rows:
            run, votes_say = given.get(row.node), now.get(row.node)
            expected = {run and run.label, votes_say and votes_say.guess} - {None}
            if row.label in expected or not expected:
                left_out += 1
            elif not (run and run.is_as_sure(row)):  # Another model may have said so.
                sent.reject(row.place, Message("prediction_unknown", node=row.node, label=_named(row.label)))
            elif self.corrections:
                name = self.options.get("annotator") or ANONYMOUS
                found.append(row._replace(source="person", confidence=None, annotator=name))
            else:
                sent.reject(row.place, _differs(row, run.label))
        if left_out:
            sent.warnings.append(Message("predictions_left_out", file=self.file.name, count=left_out))
        return found

    def _new(
        self, graph_id: str, rows: list[Vote], now: dict[str, Consensus | None], sent: Submission
    ) -> Iterator[Vote]:
        """A correction is a ruling, since one more vote would only tie with the one that it corrects."""
        answered = {node: said for node, said in now.items() if said and said.is_answered}
        events = history.of_nodes(self.work, graph_id, {row.node for row in rows} - answered.keys(), 0)
        retracted = {(one.node, one.previous) for one in events if one.source == "person"}
        for row in rows:
            said = answered.get(row.node)
            if not said and (row.node, row.label) in retracted and not self.corrections:
                sent.reject(row.place, _differs(row, None))
            elif not said:
                yield row
            elif said.label == row.label:
                self.repeated += 1
            elif self.corrections:
                yield row._replace(final=True, unsigned=False)
            else:
                sent.reject(row.place, _differs(row, said.label))


def _named(label: str | None) -> str:
    return ", ".join(sets.split(label))


def _differs(row: Vote, ours: str | None) -> Message:
    if ours is None:
        return Message("dataset_label_unsettled", node=row.node, label=_named(row.label))
    return Message("dataset_label_differs", node=row.node, label=_named(row.label), ours=_named(ours))


def _likeliest_run(
    work: UnitOfWork, graph_id: str, classes: ClassList, rows: list[Vote]
) -> dict[str, _Given]:
    """Give the predictions of the run or finish that agrees best with these rows, confidences included."""
    if not rows:
        return {}
    finished = work.select(RunRow).where(
        RunRow.graph_id == graph_id, RunRow.job.has(JobRow.status == "succeeded")
    )
    runs = (
        Predictions(work, run)
        for run in work.session.scalars(finished.order_by(RunRow.id.desc()).limit(_MOST_RUNS)).all()
    )
    sources = [partial(_given, one.graph, partial(one.answers, classes)) for one in runs]
    if row := finishes.row_of(work, graph_id):
        finish = finishes.read(work, graph_id, row, row.goal)
        places, answers = finish.predictions
        sources += [partial(_given, finish.graph, answers.of)] * bool(places.max() >= 0)
    sample = rows[:: len(rows) // _SAMPLE + 1]

    def agreement(source: Callable[[list[Vote]], dict[str, _Given]]) -> int:
        given = source(sample)
        pairs = ((row, given[row.node]) for row in sample if row.node in given)
        return sum(one.is_as_sure(row) + (one.label == row.label) for row, one in pairs)

    return max(sources, key=agreement)(rows) if sources else {}


def _given(graph: Graph, predict: Callable[[np.ndarray], Answers], rows: list[Vote]) -> dict[str, _Given]:
    found = graph.find([row.node for row in rows])
    if not len(nodes := np.unique(found[found >= 0])):
        return {}
    said = predict(nodes)
    each = zip(graph.names(nodes), said.codes.tolist(), said.confidence.tolist(), strict=True)
    return {node: _Given(said.labels[code], confidence) for node, code, confidence in each}
