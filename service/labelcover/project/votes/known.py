"""A graph's labels and picks, placed on its nodes.

A process remembers the labels that it has read lately, and then asks only for those of a later revision.
"""

import threading
import time
from dataclasses import replace
from typing import TypedDict

import numpy as np
import sqlalchemy as sa

from labelcover.graph.core import Graph
from labelcover.labels.classes import ClassList
from labelcover.labels.consensus import Consensus
from labelcover.labels.guesses import Guesses
from labelcover.labels.node_labels import Groups, NodeLabels
from labelcover.labels.state import LabelState
from labelcover.project.assignments import assignments
from labelcover.project.assignments.tables import AssignmentRow
from labelcover.project.items import graphs
from labelcover.project.items.tables import GraphRow
from labelcover.project.votes import class_vectors, labels, stored
from labelcover.project.votes.tables import LabelRow, VoteRow
from labelcover.runtime.storage.statements import gathered, parameters
from labelcover.runtime.storage.store import UnitOfWork

MOST_REMEMBERED = 20_000_000
"""Nodes, over all graphs. Each takes five bytes."""
MOST_GRAPHS = 64
MOST_CHANGES = 5_000
"""After more of them, all labels are read again: in groups, which is far quicker for each."""


class Priors(TypedDict, total=False):
    name_vectors: dict[str, np.ndarray]
    guesses: Guesses | None


_graph, _now, _person, _since = parameters("graph", "now", "person", "since")
_CHANGED = sa.select(LabelRow.node, *labels.CONSENSUS).where(
    LabelRow.graph_id == _graph, LabelRow.revision > _since
)
_remembered: dict[tuple[str, int, int], tuple[int, NodeLabels]] = {}
"""By a graph's id, its size and the checksum of its ids. The one that was used last comes last."""
_guard = threading.Lock()


def node_labels(work: UnitOfWork, graph_id: str, graph: Graph) -> NodeLabels:
    # The revision is read first. Labels that come meanwhile are read now, and to no harm again later.
    revision, key = labels.revision(work, graph_id), (graph_id, graph.n, graph.checksum)
    since, known = _remembered.get(key, (0, None))
    if known is None or not max(revision.removed, revision.latest - MOST_CHANGES) <= since <= revision.latest:
        known = NodeLabels.of(graph, _all(work, graph_id))
    elif since < revision.latest:
        known = known.changed(graph, _changed(work, graph_id, since))
    if not labels.has_changed(work):  # Such work may yet be rolled back.
        _remember(key, revision.latest, known)
    return replace(known, subjects=graph.subjects)


def _all(work: UnitOfWork, graph_id: str) -> Groups:
    groups = (
        sa.select(gathered(LabelRow.node), *labels.CONSENSUS)
        .where(LabelRow.graph_id == graph_id)
        .group_by(*labels.CONSENSUS)
    )
    return {Consensus(*row[1:]): row[0] for row in work.session.execute(groups)}


def _changed(work: UnitOfWork, graph_id: str, since: int) -> Groups:
    groups: dict[Consensus, list[str]] = {}
    for node, *consensus in work.session.connection().execute(_CHANGED, {"graph": graph_id, "since": since}):
        groups.setdefault(Consensus(*consensus), []).append(node)
    return groups


def _remember(key: tuple[str, int, int], revision: int, known: NodeLabels) -> None:
    with _guard:
        _remembered.pop(key, None)
        _remembered[key] = revision, known
        while len(_remembered) > MOST_GRAPHS or sum(n for _, n, _ in _remembered) > MOST_REMEMBERED:
            del _remembered[next(iter(_remembered))]


def _nodes(*which: sa.ColumnElement[bool]) -> sa.ScalarSelect:
    return sa.select(gathered(AssignmentRow.node)).where(*which).scalar_subquery()


_is_labelled = sa.exists().where(
    LabelRow.graph_id == _graph, LabelRow.node == AssignmentRow.node, LabelRow.status == "labelled"
)
_ASSIGNED = sa.select(
    stored.nodes_of(_graph, _person)
    .where(~VoteRow.outdated)
    .with_only_columns(gathered(VoteRow.node))
    .scalar_subquery(),
    _nodes(assignments.is_held(_graph, _now)),
    _nodes(assignments.is_audit(_graph), (AssignmentRow.purpose == "audit") | ~_is_labelled),
)


def state(
    work: UnitOfWork, graph_id: str, graph: Graph, classes: ClassList, annotator: str | None = None
) -> LabelState:
    """Labels are read last, so a node that passes from reserved to labelled meanwhile is seen as either."""
    voted, held, audited = work.session.execute(
        _ASSIGNED, {"graph": graph_id, "now": time.time(), "person": annotator}
    ).one()
    known = node_labels(work, graph_id, graph)
    return replace(
        LabelState.of(graph, known, voted, held, audited, classes.multi_label), listed=classes.names
    )


def to_learn_from(work: UnitOfWork, owner: GraphRow, classes: ClassList, wanted: str | None = None) -> Priors:
    """Give the fields of a `LabelState` that only a learner needs."""
    said = (one for one in stored.guesses(work, owner.id) if classes.allows(one[1]))
    guesses = Guesses.of(graphs.load(work, owner.blob), said)
    return Priors(name_vectors=class_vectors.of_classes(work, owner, classes, wanted), guesses=guesses)
