"""`labelcover.Finish`: the loop that finishes a data set, with no server."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from labelcover.features.embedding import embed
from labelcover.labels import sets
from labelcover.labels.consensus import Consensus
from labelcover.labels.judging import Answer
from labelcover.labels.node_labels import NodeLabels
from labelcover.labels.state import LabelState
from labelcover.learning.items import Nodes
from labelcover.library import arguments
from labelcover.library.reading import options_in, read
from labelcover.messages import Message
from labelcover.selection.finish import findings, model, planning
from labelcover.selection.finish.goal import Goal, Scope
from labelcover.selection.finish.ledger import Ledger
from labelcover.selection.finish.planning import Forecast
from labelcover.selection.finish.report import ClassReport, report
from labelcover.selection.finish.status import State, Status
from labelcover.selection.request import Request


@dataclass(frozen=True, eq=False)
class Finished:
    """Where a `Finish` stands. The fields after `sources` are those of GET /graphs/{id}/finish."""

    labels: dict[Any, Any]
    """Each node's class, or its list of classes, or None."""
    sources: dict[Any, str | None]
    """`vote` for a label that was told. A prediction is `accepted` once it is done, and else `predicted`."""
    state: State
    labelled: int
    forecast: Forecast
    accepted: int
    error_bound: float | None
    promise: str | None
    classes: list[ClassReport]
    warnings: list[Message]


class Finish:
    """Label what it asks for, until at most `max_error` of the data set is wrong with this `confidence`.

    The graph, `labels` and the other keywords are as for `recommend`, and the target is as in
    PUT /graphs/{id}/finish. `classes` may name those that `min_recall` needs, with no encoder.
    Answer without looking at the predictions, or the promise means nothing. Bad
    input raises `ValueError`.

    >>> rows = [[side, side, i / 1000] for side in (0, 1) for i in range(300)]
    >>> finish = Finish(None, features=np.array(rows), max_error=0.1)
    >>> while nodes := finish.ask():
    ...     finish.tell({node: "low" if node < 300 else "high" for node in nodes})
    >>> result = finish.result()
    >>> result.state, result.labels[599], result.labelled < 100
    ('done', 'high', True)
    """

    def __init__(
        self,
        graph: Any,
        labels: Any = None,
        *,
        max_error: float = 0.05,
        confidence: float = 0.95,
        scope: Scope = "dataset",
        min_recall: Mapping[Any, float] | None = None,
        seed: int = 0,
        guesses: Any = None,
        features: Any = None,
        texts: Iterable[str] | None = None,
        text_column: str | None = None,
        feature_columns: Iterable[str] | None = None,
        id_column: str | None = None,
        encoder: str | None = None,
        classes: Iterable[Any] | Mapping[str, str] = (),
        two_mode: bool | None = None,
        weight_column: Any = None,
        directed: bool | None = None,
        partial_features: bool = False,
    ) -> None:
        reading = options_in(locals())
        recalls = {str(name): share for name, share in dict(min_recall or {}).items()}
        self._goal = Goal(
            max_error, confidence, scope, recalls, Request(1, seed=seed).checked().seed
        ).checked()
        self._given = read(graph, labels, features, texts, reading)
        own = self._given.graph
        classes = classes if isinstance(classes, Mapping) else arguments.listed("classes", classes)
        self._start, names = arguments.state_of(self._given, None, classes if encoder else (), None, guesses)
        self._names = {str(name): name for name in classes} | names
        self._known, self._multi_label = NodeLabels.of(own, {}), self._start.members is not None
        self._ledger, self._forecast = Ledger.empty(own.n), Forecast(0, 0, 0)
        self._planned_at, self._asked = -1, 0
        if labels is not None:
            self.tell(labels)
        self._goal.require_classes(self._names)
        self._among = Nodes(own, embed(own))

    def ask(self, k: int | None = None) -> list[Any]:
        """Give up to `k` nodes to label next. There are none once it is done, or held up by skips."""
        status = self._planned(0 if k is None else Request(k).checked().count)
        nodes = status.wanted[~status.is_skipped[status.wanted]][:k]
        return [self._given.nodes[id] for id in self._given.graph.names(nodes)]

    def tell(self, labels: Any) -> None:
        """Take the classes of any nodes, as `labels` does. A node's new label replaces its earlier one."""
        groups, names, multi_label = arguments.read_labels(self._given, labels)
        self._known = self._known.changed(self._given.graph, groups)
        self._names, self._multi_label = self._names | names, self._multi_label or multi_label

    def skip(self, nodes: Iterable[Any], unlabelable: bool = False) -> None:
        """Leave nodes without a label. Each counts as an error, but `unlabelable` ones are left out."""
        ids = arguments.ids_of(self._given, "nodes", arguments.listed("nodes", nodes))
        self._given.graph.positions(ids, "nodes")
        said = Consensus("unlabelable" if unlabelable else "skipped", None, holdout=False)
        self._known = self._known.changed(self._given.graph, {said: ids})

    def result(self) -> Finished:
        """Give every node's best label so far, and the promise once it is done."""
        status, given = self._planned(0), self._given
        shown = report(status, self._forecast.after(self._answered - self._planned_at))
        nodes = given.graph.find(given.subjects)
        labels: dict[Any, Any] = dict.fromkeys(given.nodes[id] for id in given.subjects)
        sources = labels.copy()
        for own, node, prediction in zip(sources, nodes, status.ledger.predictions(nodes), strict=True):
            if (said := self._known.kinds[self._known.which[node]]) and said.is_answered:
                label, source = said.label, "vote"
            else:
                label = None if status.ledger.is_blank[node] else prediction
                source = "accepted" if status.state == "done" else "predicted"
            if label is not None:
                classes = [self._names[name] for name in sets.split(label)]
                labels[own], sources[own] = classes if self._multi_label else classes[0], source
        shown |= {"forecast": Forecast(**shown["forecast"]), "warnings": given.warnings + shown["warnings"]}
        return Finished(labels, sources, **{name: shown[name] for name in [*Finished.__annotations__][2:]})

    def _planned(self, batch: int) -> Status:
        known, ledger = self._known, self._ledger
        said = {node: known.kinds[known.which[node]] for node in findings.to_judge(ledger, known).tolist()}
        histories = {node: [Answer("", one.label)] for node, one in said.items() if one and one.is_answered}
        status = Status(self._goal, ledger, known, findings.judged(ledger, known, histories))
        since = self._answered - self._planned_at
        is_stocked = since <= 2 * self._asked and (~status.is_skipped[status.wanted]).any()
        if status.state == "done" or (is_stocked and not status.is_refuted):
            return status
        labels = LabelState.of(self._given.graph, known, multi_label=self._multi_label)
        start = self._start
        labels = replace(labels, listed=start.listed, name_vectors=start.name_vectors, guesses=start.guesses)
        fitted = model.fit(self._among, labels, self._goal.seed)
        planner = planning.plan(status, fitted, np.zeros(len(known.which), bool), planning.Demand(batch))
        self._ledger, self._forecast = planner.ledger, planner.forecast()
        self._planned_at, self._asked = self._answered, len(planner.status.wanted)
        return planner.status

    @property
    def _answered(self) -> int:
        return int(np.count_nonzero(self._known.which))
