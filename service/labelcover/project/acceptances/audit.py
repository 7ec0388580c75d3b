"""What people have found in an acceptance's frozen predictions, by the rule of `labels/judging.py`."""

import math
from collections.abc import Collection
from functools import partial
from itertools import compress
from operator import attrgetter, itemgetter
from typing import NamedTuple, TypedDict

import numpy as np
import pyarrow as pa

from labelcover.labels import judging
from labelcover.labels.history import Event
from labelcover.labels.judging import FailedCheck, Judgement
from labelcover.learning.answers import Answers
from labelcover.messages import quoted
from labelcover.project.acceptances.tables import FILE, AcceptanceRow
from labelcover.project.finish.witnesses import witnessed
from labelcover.project.items import graphs
from labelcover.project.runs.tables import RunRow
from labelcover.project.votes import labels, outdating, rules
from labelcover.runtime.storage import arrays
from labelcover.runtime.storage.store import UnitOfWork


class Reopening(TypedDict):
    at: float
    reason: str


class Erased(NamedTuple):
    """What is kept of erased nodes, so that erasing them changes no decision."""

    ranks: np.ndarray = np.empty(0, np.int64)
    """Of those that were in the audit."""
    errors: np.ndarray = np.empty(0, np.int8)
    """Whether each of those counted against the run."""
    counts: np.ndarray = np.zeros(2, np.int64)
    """All of them that the data set had, and those whose accepted prediction people had contradicted."""
    said: pa.Array = pa.array([], pa.large_string())
    predicted: pa.Array = said
    """The labels that people and the run gave to those in the audit."""

    def as_arrays(self) -> dict[str, np.ndarray | pa.Array]:
        return {f"erased_{name}": array for name, array in self._asdict().items()}


class Audit:
    """Its nodes are places in the run's version of the graph, and its labels have their present names.

    Its `ranking` has -1 for an erased node, and its `ranks` are of the others.
    """

    def __init__(self, work: UnitOfWork, row: AcceptanceRow) -> None:
        self.work, self.row, self.run = work, row, work.get(RunRow, row.run_id)
        self.classes, self.graph = (
            rules.class_list(work, row.graph_id),
            graphs.load(work, self.run.graph_blob),
        )
        frozen = arrays.read_arrays(work.blobs.path(f"{row.blob}/{FILE}"))
        names = [self.classes.since(name, row.created_at) for name in frozen["labels"].to_pylist()]
        self.answers = Answers(names, frozen["codes"], frozen["confidence"])
        self.ranking, self.ranks = frozen["ranking"], frozen["audit"]
        self.erased = Erased(*(frozen.get(name, none) for name, none in Erased().as_arrays().items()))
        self.predicted = self.predictions(self.ranking[self.ranks])
        # Before the history, which then has every vote behind these.
        self.said = labels.consensus(work, row.graph_id, [*self.predicted])
        self.events = self.histories([*self.predicted])
        self.open = [id for id in self.predicted if id not in self.said or not self.said[id].is_answered]

    def predictions(self, nodes: np.ndarray) -> dict[str, str]:
        codes = self.answers.codes[nodes].tolist()
        return {
            id: self.answers.labels[code] for id, code in zip(self.graph.names(nodes), codes, strict=True)
        }

    def pairs(self) -> list[tuple[str, str]]:
        """People's label and the prediction, for each of the audit's nodes and then each erased one."""
        said = {id: one.label or "" for id, one in self.said.items()}
        since = partial(self.classes.since, start=self.row.created_at)
        erased = (map(since, labels.to_pylist()) for labels in (self.erased.said, self.erased.predicted))
        return [
            *((said.get(id, ""), label) for id, label in self.predicted.items()),
            *zip(*erased, strict=True),
        ]

    def histories(self, ids: Collection[str]) -> dict[str, list[Event]]:
        replaced = outdating.replaced_since(self.work, self.row.graph_id, self.run.graph_version)
        return witnessed(self.work, self.row.graph_id, ids, replaced, self.row.after_event)

    def judge(self, prediction: str, events: list[Event], team: Collection[str] | None = None) -> Judgement:
        return judging.judge(prediction, judging.answers(events, self.classes), team)

    def errors(self) -> np.ndarray:
        """Whether each counts against the run: all that the rule has not found right, or people overrule.

        So the rule's errors are among these whenever anyone looks, whichever second opinions are still out.
        """
        return np.array(
            [
                self.judge(label, self.events[id]) != "right" or self.said[id].label not in (None, label)
                for id, label in self.predicted.items()
            ],
            bool,
        )

    def failed_checks(self) -> list[FailedCheck]:
        """Give the nodes of `errors`. While the audit is open there are none, so that it stays blind."""
        wrong = [] if self.open else compress(self.predicted.items(), self.errors())
        return [FailedCheck(id, prediction, self.said[id].label) for id, prediction in wrong]

    def waiting(self) -> tuple[list[str], list[str]]:
        """The answered nodes that need someone else: for a first blind answer, and for a second opinion."""
        unseen: list[str] = []
        disputed: list[str] = []
        for id, said in self.said.items():
            answers = judging.answers(self.events[id], self.classes)
            is_overruled = said.final and said.label != self.predicted[id]
            if (
                said.is_answered
                and not is_overruled
                and judging.judge(self.predicted[id], answers) == "waiting"
            ):
                (disputed if judging.blind_answers(answers) else unseen).append(id)
        return unseen, disputed

    def decided_at(self) -> float | None:
        """When the last node got its first answer."""
        firsts = [
            next((event.at for event in events if event.status in ("labelled", "unlabelable")), math.inf)
            for events in self.events.values()
        ]
        last = max(firsts, default=self.row.created_at)
        return last if last < math.inf else None

    def reopened(self) -> list[Reopening]:
        """What has changed since then."""
        decided, changes = self.decided_at() or math.inf, []
        for id, events in self.events.items():
            for at, event in enumerate(events):
                if event.at > decided:
                    was, now = (
                        self.judge(self.predicted[id], events[:end]) == "right" for end in (at, at + 1)
                    )
                    if was != now or (event.action != "vote" and event.label != event.previous):
                        changes.append(event)
        reasons = [
            (
                one.at,
                f"The audit node {quoted([one.node])} got a {one.action} from {quoted([one.annotator])}.",
            )
            for one in sorted(changes, key=attrgetter("id"))
        ] + [
            (merge["at"], f"{quoted(merge['names'])} became {quoted([merge['to']])}.")
            for merge in self.classes.merges
            if merge["at"] > decided
        ]
        return [Reopening(at=at, reason=reason) for at, reason in sorted(reasons, key=itemgetter(0))]
