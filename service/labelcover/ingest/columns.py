"""The type, role and visibility of each column of a graph's nodes: guessed once, and changed on request."""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from labelcover.graph.core import Graph
from labelcover.ingest import edge_columns
from labelcover.ingest.formats.nodes.features import DATE
from labelcover.ingest.formats.nodes.screening import LABEL_NAMES
from labelcover.ingest.formats.tables.layout import key
from labelcover.ingest.options import ColumnChange, ColumnType, ReadOptions
from labelcover.ingest.recipe import Column, Recipe, labelling_of
from labelcover.runtime.errors import BadInput

_PATTERNS: dict[ColumnType, str] = {
    "boolean": r"(?i)^(true|false)$",
    "number": r"^[+-]?((0|[1-9][0-9]*)([.,][0-9]*)?|[.,][0-9]+)([eE][+-]?[0-9]+)?$",  # 007 is a code.
    "date": DATE,
}
_SAMPLE = 1000


def settled(recipe: Recipe, graph: Graph, feature_names: Collection[str] | None = None) -> Recipe:
    """Give the recipe a column for each of the graph's. Those that it has keep their type and visibility.

    `feature_names` are the keys of the features' columns, where the features are all new.
    """
    known = {column["name"]: column for column in recipe.columns if column["role"] != "id"}
    columns = (
        [Column(name=recipe.id_column, type="text", role="id", hidden=False)] if recipe.id_column else []
    )
    for name in graph.data_columns:
        column = known[name].copy() if name in known else _guessed(name, graph, recipe)
        if name == recipe.text_column:
            column["role"] = "text"
        elif recipe.text_column and column["role"] == "text":
            column["role"] = None
        if feature_names is not None and column["role"] in (None, "feature"):
            column["role"] = "feature" if key(name) in feature_names else None
        columns.append(column)
    return replace(recipe, columns=columns)


def _guessed(name: str, graph: Graph, recipe: Recipe) -> Column:
    if name == recipe.text_column:
        return Column(name=name, type="text", role="text", hidden=False)
    is_label = bool(re.fullmatch(rf"{LABEL_NAMES}|.*_labels?", key(name))) and not _names_nodes(
        name, graph, recipe
    )
    return Column(
        name=name, type=_type_of(filled(graph, name)), role="label" if is_label else None, hidden=is_label
    )


def _names_nodes(name: str, graph: Graph, recipe: Recipe) -> bool:
    """Gephi's tables call a node's name `Label`, and graph files `label`. Unlike classes, names differ."""
    has_table = recipe.id_column or recipe.numbered
    if name != "Label" and (name != "label" or has_table):
        return False
    return len(filled(graph, name).unique()) >= 0.9 * graph.subjects.sum()


def filled(graph: Graph, name: str) -> pa.ChunkedArray:
    return graph.column(name).drop_null()


def _type_of(cells: pa.ChunkedArray) -> ColumnType:
    if not len(cells):
        return "text"
    sample = cells[:: len(cells) // _SAMPLE + 1]
    for kind in _PATTERNS:
        if not len(_misfits(sample, kind)):
            return kind
    return "category" if len(sample.unique()) <= len(sample) / 2 else "text"


def _misfits(cells: pa.ChunkedArray, kind: ColumnType) -> pa.ChunkedArray:
    texts = cells.cast(pa.large_string())
    return texts.filter(pc.invert(pc.match_substring_regex(texts, _PATTERNS.get(kind, ""))))


def labelled(recipe: Recipe, graph: Graph, options: ReadOptions, name: str | None) -> Recipe:
    """Make a column the one whose cells are votes. It becomes hidden when it is first named."""
    if name is None:
        return recipe
    columns = [column.copy() for column in recipe.columns]
    column = _named(name, columns)
    if column["role"] in ("id", "text"):
        raise BadInput("label_column_has_role", column=column["name"], role=column["role"])
    if options.label_column:
        _change(column, ColumnChange(name=name, role="label", hidden=True), graph)
    return replace(recipe, columns=columns, labelling=labelling_of(options, column["name"], recipe.labelling))


def changed(recipe: Recipe, graph: Graph, options: ReadOptions) -> Recipe:
    """Apply `hidden_columns`, and then `columns`."""
    columns = [column.copy() for column in recipe.columns]
    recipe, names = edge_columns.hide(recipe, graph, list(_hidden_names(options, columns)))
    changes = [ColumnChange(name=name, hidden=True) for name in names]
    for change in [*changes, *(options.columns or ())]:
        column = _named(change["name"], columns)
        if change.get("role") == "text":
            for other in columns:
                if other["role"] == "text":
                    other["role"] = None
        _change(column, change, graph)
    if recipe.text_column and _named(recipe.text_column, columns)["role"] != "text":
        raise BadInput("text_role_needed", column=recipe.text_column)
    has_labels = recipe.labelling and _named(recipe.labelling["column"], columns)["role"] == "label"
    return replace(recipe, columns=columns, labelling=recipe.labelling if has_labels else None)


def _hidden_names(options: ReadOptions, columns: list[Column]) -> Iterator[str]:
    """A form may list several between commas."""
    names = {column["name"] for column in columns}
    for given in options.hidden_columns or ():
        yield from [given] if given in names else map(str.strip, given.split(","))


def _named(name: str, columns: list[Column]) -> Column:
    """Find a column by its name, or else in any letter case. Node data wins over ids of the same name."""
    for spelled in (str, key):
        for column in reversed(columns):
            if spelled(column["name"]) == spelled(name):
                return column
    if not columns:
        raise BadInput("graph_without_columns", column=name)
    raise BadInput("unknown_graph_column", column=name, columns=[column["name"] for column in columns])


def _change(column: Column, change: ColumnChange, graph: Graph) -> None:
    name, role = column["name"], change.get("role", column["role"])
    kind, hidden = change.get("type") or column["type"], change.get("hidden")
    if "id" in (role, column["role"]) and (role != column["role"] or kind != column["type"] or hidden):
        raise BadInput("id_column_fixed", column=name)
    if role != column["role"] and "feature" in (role, column["role"]):
        raise BadInput("feature_role_fixed", column=name)
    if kind != column["type"] and len(misfits := _misfits(filled(graph, name), kind)):
        raise BadInput("cells_not_of_type", column=name, type=kind, cells=misfits)
    if hidden is None:
        hidden = column["hidden"] or (role == "label" and column["role"] != "label")
    column.update({"type": kind, "role": role, "hidden": hidden})
