"""What a caller says of nodes: lists of them, their labels, their costs, and the classes' names."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import compress
from numbers import Real
from typing import Any

import numpy as np
import pyarrow as pa

from labelcover.graph.core import Graph
from labelcover.ingest.texts import with_names
from labelcover.labels import sets
from labelcover.labels.classes import MOST_CLASSES, Class
from labelcover.labels.consensus import Consensus
from labelcover.labels.guesses import Guesses, Said
from labelcover.labels.node_labels import Groups, NodeLabels
from labelcover.labels.state import LabelState
from labelcover.library.graphs import is_data, is_frame, plain
from labelcover.library.reading import Given
from labelcover.runtime.errors import BadInput
from labelcover.runtime.settings import Settings

_SEVERAL = list | tuple | set | frozenset


def listed(name: str, items: Iterable[Any]) -> list[Any]:
    if isinstance(items, str) or not isinstance(items, Iterable):
        raise BadInput("nodes_not_list", field=name)
    return list(items)


def ids_of(given: Given, name: str, nodes: list[Any]) -> list[str]:
    """Of a list of nodes, or of those that a mask such as PyG's `train_mask` marks."""
    nodes = plain(nodes)
    if not nodes or set(map(type, nodes)) != {bool} or str(nodes[0]) in given.nodes:
        return list(map(given.id, nodes))
    for ids in (given.nodes, given.subjects):
        if len(ids) == len(nodes):
            return list(compress(ids, nodes))
    raise BadInput("mask_of_other_length", field=name, length=len(nodes), count=len(given.subjects))


def state_of(
    given: Given, labels: Any, classes: Any, wanted: str | None, guesses: Any = None
) -> tuple[LabelState, dict[str, Any]]:
    """Also gives what the caller knows each class as."""
    state, own = LabelState(), dict[str, Any]()
    if labels is not None:
        groups, own, multi_label = read_labels(given, labels)
        state = LabelState.of(given.graph, NodeLabels.of(given.graph, groups), multi_label=multi_label)
    if guesses is not None:
        state, own = _with_guesses(given, state, own, guesses)
    described = classes if isinstance(classes, Mapping) else dict.fromkeys(listed("classes", classes), "")
    if described or given.recipe.encoder:
        items = [Class(name=str(name), description=text) for name, text in described.items()]
        state = with_names(state, given.graph, given.recipe, items, wanted, Settings.from_env())
    return state, {str(name): name for name in described} | own


def read_labels(given: Given, labels: Any) -> tuple[Groups, dict[str, Any], bool]:
    """Give the ids with each label, what the caller knows each class as, and whether a node has several."""
    if isinstance(labels, str):
        cells = given.attribute("labels", labels)
        if is_data(given.source) and cells and isinstance(cells[0], list):
            cells = _ticked(cells, range(len(cells[0])))
        labels = dict(zip(given.nodes, cells, strict=True))
    elif is_frame(labels):
        rows = labels.dropna(how="all")
        labels = dict(zip(rows.index, _ticked(rows.to_numpy().tolist(), rows.columns), strict=True))
    if not hasattr(labels, "items"):
        raise BadInput("labels_not_mapping")
    pairs = (labels.dropna() if hasattr(labels, "dropna") else labels).items()
    found = {given.id(node): plain(label) for node, label in pairs}
    found = {id: label for id, label in found.items() if label not in (None, "") and label == label}
    given.graph.positions(list(found), "labels")
    multi_label = any(isinstance(label, _SEVERAL) for label in found.values())
    groups, own = defaultdict(list), {}
    for id, label in found.items():
        names = {str(name): name for name in (label if isinstance(label, _SEVERAL) else [label])}
        groups[Consensus("labelled", sets.join(names), holdout=False)].append(id)
        own.update(names)
    if len(own) > MOST_CLASSES:
        raise BadInput("labels_have_too_many_classes", count=len(own), most=MOST_CLASSES)
    return groups, own, multi_label


def _with_guesses(
    given: Given, state: LabelState, own: dict[str, Any], guesses: Any
) -> tuple[LabelState, dict[str, Any]]:
    if not isinstance(guesses, Mapping) or not all(hasattr(one, "items") for one in guesses.values()):
        raise BadInput("guesses_not_mapping")
    said: list[Said] = []
    for labeller, labels in guesses.items():
        sureness = {}
        if is_frame(labels) and "label" in labels.columns:
            sureness = {given.id(node): value for node, value in labels.get("confidence", {}).items()}
            labels = labels["label"]
        groups, names, multi_label = read_labels(given, labels)
        said += [
            (str(labeller), str(one.label), ids, [*map(sureness.get, ids)]) for one, ids in groups.items()
        ]
        own = names | own
        if multi_label and state.members is None:
            state = replace(state, members=np.eye(len(state.names), dtype=bool)[state.classes])
    return replace(state, guesses=Guesses.of(given.graph, said)), own


def _ticked(rows: list[list[Any]], classes: Iterable[Any]) -> list[list[Any]]:
    """From a column for each class."""
    if odd := [cell for row in rows for cell in row if not isinstance(cell, Real) or cell not in (0, 1)]:
        raise BadInput("labels_table_not_flags", value=odd[0])
    return [list(compress(classes, row)) for row in rows]


def with_amounts(given: Given, columns: Mapping[str, tuple[str, Any]]) -> Graph:
    """The graph with these costs and importances as its data. Each has its field, under its column's name."""
    if not columns:
        return given.graph
    order = given.graph.find(list(given.nodes))
    table = pa.table({name: _amounts(given, *column) for name, column in columns.items()})
    return replace(given.graph, data=table.take(np.argsort(order)), listed=order)


def _amounts(given: Given, field: str, column: Any) -> pa.Array:
    """One for each node. Whether they are sound is checked where they are read."""
    ids, subjects = list(given.nodes), given.subjects
    if isinstance(column, str):
        column = given.attribute(field, column)
    elif hasattr(column, "items"):
        by_id = {given.id(node): value for node, value in column.items()}
        by_position = hasattr(column, "iloc") and list(column.index) == list(range(len(column)))
        if not by_position or by_id.keys() >= set(subjects):
            column = [by_id.get(id) for id in ids]
    cells = list(plain(column)) if isinstance(plain(column), Iterable) else []
    if len(cells) not in (len(ids), len(subjects)):
        raise BadInput("amounts_of_other_length", field=field, count=len(subjects))
    if len(cells) < len(ids):
        cells = list(map(dict(zip(subjects, cells, strict=True)).get, ids))
    if all(cell is None or (isinstance(cell, Real) and not isinstance(cell, bool)) for cell in cells):
        return pa.array(np.array(cells, float))
    return pa.array([None if cell is None else str(cell) for cell in cells], pa.string())
