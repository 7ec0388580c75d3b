"""A graph's class list and consensus rule. A process keeps them, so a vote's cost does not grow with them."""

import json
import threading
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple

import sqlalchemy as sa

from labelcover.ingest.recipe import Recipe
from labelcover.labels.classes import ClassList
from labelcover.labels.consensus import Choose, majority_of_each
from labelcover.labels.weighted import Weights
from labelcover.project.items.tables import GraphRow
from labelcover.project.votes.tables import ClassListRow
from labelcover.runtime.storage.base import new_id
from labelcover.runtime.storage.statements import parameters, upsert
from labelcover.runtime.storage.store import UnitOfWork

MOST_KEPT = 256


class Rules(NamedTuple):
    classes: ClassList = ClassList()
    weights: Weights = Weights()
    stamp: str = ""

    @property
    def is_weighted(self) -> bool:
        return self.classes.consensus == "weighted" and not self.classes.multi_label

    @property
    def choose(self) -> Choose:
        if self.classes.multi_label:
            return majority_of_each
        return (self.weights if self.is_weighted else Weights()).choose


class Version(NamedTuple):
    """What a vote or `next` needs of a graph's row. Making a whole `GraphRow` takes a fifth of their time."""

    id: str
    blob: str
    version: int
    recipe: Recipe


@lru_cache(MOST_KEPT)
def _recipe(text: str) -> Recipe:
    return Recipe(**json.loads(text))


_kept: dict[str, Rules] = {}
"""By graph. The one that was used last comes last."""
_guard = threading.Lock()
_graph, _owner, _stamp = parameters("graph", "owner", "stamp")
_IF_CHANGED = [
    sa.case((ClassListRow.stamp != _stamp, column)) for column in (ClassListRow.classes, ClassListRow.weights)
]
_TABLE = GraphRow.__table__
WITH_RULES = (
    sa.select(
        _TABLE.c.blob, _TABLE.c.version, sa.cast(_TABLE.c.recipe, sa.Text), *_IF_CHANGED, ClassListRow.stamp
    )
    .outerjoin_from(_TABLE, ClassListRow)
    .where(GraphRow.id == _graph, GraphRow.workspace == _owner)
)
"""Add columns to it, to read more in the same statement."""


def read(
    work: UnitOfWork, graph_id: str, statement: sa.Select = WITH_RULES, more: Mapping[str, Any] = {}
) -> tuple[Version, Rules, tuple[Any, ...]]:
    """A graph, its rules, and the further columns of `statement`, whose parameters are `more`."""
    rules = _kept.get(graph_id, Rules())
    given = {**more, "graph": graph_id, "owner": work.workspace, "stamp": rules.stamp}
    work.session.flush()
    row = work.session.connection().execute(statement, given).first() if graph_id.isalnum() else None
    if row is None:
        return read(work, work.get(GraphRow, graph_id).id, statement, more)  # `get` words the refusal.
    blob, version, recipe, classes, weights, stamp, *rest = row
    work.used.add((GraphRow, graph_id))
    if stamp != rules.stamp:
        rules = Rules(classes, weights, stamp) if stamp else Rules()
    with _guard:
        _kept.pop(graph_id, None)
        _kept[graph_id] = rules
        if len(_kept) > MOST_KEPT:
            del _kept[next(iter(_kept))]
    return Version(graph_id, blob, version, _recipe(recipe)), rules, tuple(rest)


def of(work: UnitOfWork, graph_id: str) -> Rules:
    return read(work, graph_id)[1]


def class_list(work: UnitOfWork, graph_id: str) -> ClassList:
    return of(work, graph_id).classes


def save(work: UnitOfWork, graph_id: str, rules: Rules) -> Rules:
    """Only under the lock on all of the graph's votes."""
    rules = rules._replace(stamp=new_id())
    row = {"graph_id": graph_id, "workspace": work.workspace, **rules._asdict()}
    work.session.connection().execute(upsert(work.store.engine.dialect.name, ClassListRow), row)
    return rules
