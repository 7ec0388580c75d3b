"""What people have found of frozen predictions, by the rule of `labels/judging.py`."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

import numpy as np

from labelcover.labels import judging
from labelcover.labels.judging import Answer, Judgement
from labelcover.labels.node_labels import NodeLabels
from labelcover.selection.finish.ledger import LOOSE, Ledger


class Finding(NamedTuple):
    """Of a node that has a blind answer."""

    label: str | None
    """The label that counts against the prediction, or else the prediction itself."""
    judgement: Judgement


def contradicted(ledger: Ledger, known: NodeLabels) -> np.ndarray:
    """Give the frozen nodes that people have answered, and have not given the predicted label."""
    nodes = np.flatnonzero((ledger.parts != LOOSE) & known.having(lambda one: one.is_answered))
    place = {label: at for at, label in enumerate(ledger.predicted.labels)}
    said = np.array(
        [place.get(one.label, -1) if one and one.label is not None else -1 for one in known.kinds]
    )
    predicted = np.array([place[label] for label in ledger.predicted.labels])[ledger.predicted.codes[nodes]]
    return nodes[said[known.which[nodes]] != predicted]


def to_judge(ledger: Ledger, known: NodeLabels) -> np.ndarray:
    """Give the nodes whose answers bear on the evidence."""
    return np.union1d(ledger.taken[ledger.chances > 0], contradicted(ledger, known))


def judged(
    ledger: Ledger, known: NodeLabels, histories: Mapping[int, Collection[Answer]]
) -> dict[int, Finding]:
    """The team that the rule counts on is everyone who was the first to answer a draw, if they are three."""
    standing = {node: judging.blind_answers(history) for node, history in histories.items()}
    drawn = ledger.taken[ledger.chances > 0].tolist()
    team, found = {next(iter(standing[node])) for node in drawn if standing.get(node)}, {}
    team = team if len(team) > judging.TO_OVERTURN else set()
    for node, prediction in zip(standing, ledger.predictions(np.array([*standing], int)), strict=True):
        if standing[node]:
            judgement, said = judging.judge(prediction, histories[node], team), known.kinds[known.which[node]]
            if judgement != "right":
                found[node] = Finding(next(iter(standing[node].values())), judgement)
            else:  # People may yet have overruled it, which then counts against it too.
                found[node] = Finding(said.label if said and said.is_settled else prediction, judgement)
    return found
