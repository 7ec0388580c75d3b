"""The model of the labels as they stand, for those that cannot wait for a run: strategies and the queue."""

from dataclasses import replace

import numpy as np

from labelcover.labels.state import LabelState
from labelcover.learning import fusion, stack
from labelcover.learning.items import Nodes
from labelcover.learning.member import Task, one_hot
from labelcover.learning.names import stacked
from labelcover.learning.trust import PlacedGuesses


def fit(among: Nodes, state: LabelState) -> tuple[list[str], stack.Fit | None]:
    """The classes, and their model. It is None until there are classes to tell apart.

    The classes are `state.names`, followed by those without a label that have a vector or a guess.
    """
    unlabelled = state.name_vectors.keys() - state.names
    names = [*state.names, *(name for name in state.listed if name in unlabelled)]
    names += sorted({*state.guesses.classes} - {*names}) if state.guesses else []
    if len(names) < (2 if state.members is None else 1):
        return names, None
    if state.members is None:
        targets = one_hot(state.classes, len(names))
    else:
        targets = np.pad(state.members, ((0, 0), (0, len(names) - len(state.names)))).astype(np.float32)
    task = Task(among, state.nodes, targets, state.members is None, stacked(state.name_vectors, names))
    return names, fusion.fit(task, PlacedGuesses.of(state.guesses, names, among.graph.n))


def thinned(state: LabelState, most: int = 10_000) -> LabelState:
    """Keep a sample of the labels, for those that need no score for each label, and cannot wait."""
    if len(state.nodes) <= most:
        return state
    kept = np.sort(np.random.default_rng(0).choice(len(state.nodes), most, replace=False))
    members = None if state.members is None else state.members[kept]
    return replace(state, nodes=state.nodes[kept], classes=state.classes[kept], members=members)
